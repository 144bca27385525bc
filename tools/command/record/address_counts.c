#include "tools/command/record/address_counts.h"

#include "tools/command/record/instruction_info.h"

#include <math.h>
#include <stdlib.h>

/* The start of a range, or with a negative `change` its end. */
struct boundary {
    uint64_t address;
    double change;
};

static int compare_boundaries(const void *left, const void *right)
{
    const struct boundary *a = left, *b = right;
    return a->address != b->address ? TP_COMPARE(a->address, b->address)
                                    : TP_COMPARE(a->change, b->change);
}

static size_t list_boundaries(const struct tp_object_file *file, const struct tp_event *events,
                              size_t event_count, struct boundary *boundaries)
{
    size_t count = 0;
    for (const struct tp_event *event = events; event < events + event_count; event++) {
        if (event->kind != TP_EVENT_RANGE || event->operand < event->address || !(event->count > 0))
            continue;
        uint64_t end =
            tp_count_add(event->operand, tp_instruction_get_info(file, event->operand).size_bytes);
        boundaries[count++] = (struct boundary){event->address, event->count};
        boundaries[count++] = (struct boundary){end, -event->count};
    }
    qsort(boundaries, count, sizeof *boundaries, compare_boundaries);
    return count;
}

struct tp_address_counts tp_address_counts_create(struct tp_arena *arena,
                                                  const struct tp_object_file *file,
                                                  const struct tp_event *events, size_t event_count)
{
    struct boundary *boundaries = TP_NEW(arena, struct boundary, 2 * event_count);
    size_t boundary_count = list_boundaries(file, events, event_count, boundaries);
    struct tp_address_counts counts = {};
    long double sum = 0;
    ptrdiff_t open_count = 0;
    for (size_t i = 0; i + 1 < boundary_count; i++) {
        open_count += boundaries[i].change > 0 ? 1 : -1;
        /* Rounding errors must not leave a count on code that never ran. */
        sum = open_count ? sum + boundaries[i].change : 0;
        if (sum > 0 && boundaries[i].address < boundaries[i + 1].address)
            *TP_PUSH(arena, counts.intervals, counts.interval_count) = (struct tp_counted_interval){
                boundaries[i].address, boundaries[i + 1].address, (double)sum};
    }
    return counts;
}

/* The index of the first interval that ends after `address`. */
static uint32_t find_interval(const struct tp_address_counts *counts, uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t high = counts->interval_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (counts->intervals[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool tp_address_counts_has_any(const struct tp_address_counts *counts, uint64_t start, uint64_t end)
{
    uint32_t index = find_interval(counts, start);
    return index < counts->interval_count && counts->intervals[index].start < end;
}

struct tp_interval_totals tp_address_counts_get_totals(const struct tp_address_counts *counts,
                                                       uint64_t start, uint64_t end)
{
    struct tp_interval_totals totals = {};
    for (uint32_t i = find_interval(counts, start);
         i < counts->interval_count && counts->intervals[i].start < end; i++) {
        const struct tp_counted_interval *interval = &counts->intervals[i];
        uint64_t overlap_bytes = TP_MIN(end, interval->end) - TP_MAX(start, interval->start);
        totals.max_count = fmax(totals.max_count, interval->count);
        totals.byte_executions += interval->count * (double)overlap_bytes;
    }
    return totals;
}

double tp_address_counts_get(const struct tp_address_counts *counts, uint64_t address)
{
    return tp_address_counts_get_totals(counts, address, address + 1).max_count;
}
