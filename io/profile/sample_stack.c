/* Normalizing is a natural merge sort that sums equal items as it meets them. It takes linear time
 * on sorted input, and on the concatenation of many instances that have the same locations. */
#include "io/profile/sample_stack.h"

#include "io/base/pages.h"

/* Gives each item type its own copy of the sort, without indirect calls. */
#define SPECIALIZED [[gnu::always_inline]] static inline

/* A smaller range fits the processor's cache, so compacting it early gains nothing. */
constexpr size_t MIN_COMPACTED_BYTES = 64 << 10;

struct item_type {
    size_t size_bytes;
    int (*compare)(const void *left, const void *right);
    void (*add)(void *sum, const void *item); /* NULL if equal items stay separate */
};

static int compare_lines(const void *left, const void *right)
{
    const struct tp_body_sample *a = left, *b = right;
    return TP_COMPARE(a->location, b->location);
}

static int compare_targets(const void *left, const void *right)
{
    const struct tp_target_count *a = left, *b = right;
    return TP_COMPARE_LOCATION_AND_NAME(a, b);
}

/* Never returns 0: `left` comes first if they are equal, which makes the sort stable. */
static int compare_refs(const void *left, const void *right)
{
    const struct tp_instance_ref *a = left, *b = right;
    return TP_COMPARE_LOCATION_AND_NAME(a, b) > 0 ? 1 : -1;
}

static void add_line(void *sum, const void *item)
{
    struct tp_body_sample *line = sum;
    line->count = tp_count_add(line->count, ((const struct tp_body_sample *)item)->count);
}

static void add_target(void *sum, const void *item)
{
    struct tp_target_count *target = sum;
    target->count = tp_count_add(target->count, ((const struct tp_target_count *)item)->count);
}

/* The end of the strictly ascending run that begins at `start`. */
SPECIALIZED const char *find_run_end(struct item_type type, const char *start, const char *end)
{
    if (start == end)
        return end;
    const char *item = start + type.size_bytes;
    while (item < end && type.compare(item - type.size_bytes, item) < 0)
        item += type.size_bytes;
    return item;
}

/* Merges each pair of runs from `start` to `end` into `out`. Returns the end of the output. */
SPECIALIZED char *merge_run_pairs(struct item_type type, const char *start, const char *end,
                                  char *out)
{
    while (start < end) {
        const char *left = start, *middle = find_run_end(type, start, end), *right = middle;
        start = find_run_end(type, middle, end);
        for (; left < middle || right < start; out += type.size_bytes) {
            int order = left == middle ? 1 : right == start ? -1 : type.compare(left, right);
            memcpy(out, order <= 0 ? left : right, type.size_bytes);
            if (order == 0 && type.add)
                type.add(out, right);
            left += order <= 0 ? type.size_bytes : 0;
            right += order >= 0 ? type.size_bytes : 0;
        }
    }
    return out;
}

/* Sorts `size_bytes` of `items` in place, and returns their new size. */
SPECIALIZED size_t sort_items(struct item_type type, char *items, size_t size_bytes,
                              struct tp_buffer *sort_space)
{
    char *source = items;
    while (find_run_end(type, source, source + size_bytes) != source + size_bytes) {
        char *target = source == items ? tp_buffer_reserve(sort_space, size_bytes) : items;
        size_bytes = (size_t)(merge_run_pairs(type, source, source + size_bytes, target) - target);
        source = target;
    }
    if (source != items)
        memcpy(items, source, size_bytes);
    return size_bytes;
}

SPECIALIZED void normalize_tail(struct item_type type, struct tp_buffer *items, size_t start,
                                struct tp_buffer *sort_space)
{
    if (items->size - start > type.size_bytes)
        items->size =
            start + sort_items(type, items->data + start, items->size - start, sort_space);
}

static struct tp_buffer *create_allocated_buffer(struct tp_arena *arena)
{
    struct tp_buffer *buffer = tp_buffer_new(arena);
    tp_buffer_reserve(buffer, 1); /* so that an empty array is not a null pointer */
    return buffer;
}

struct tp_sample_stack tp_sample_stack_create(struct tp_arena *arena)
{
    return (struct tp_sample_stack){.lines = create_allocated_buffer(arena),
                                    .calls = create_allocated_buffer(arena),
                                    .vtables = create_allocated_buffer(arena),
                                    .sort_space = tp_buffer_new(arena)};
}

struct tp_sample_range tp_sample_stack_begin_range(const struct tp_sample_stack *stack)
{
    return (struct tp_sample_range){.lines_start = stack->lines->size,
                                    .calls_start = stack->calls->size,
                                    .vtables_start = stack->vtables->size};
}

struct tp_sample_arrays tp_sample_stack_get_arrays(const struct tp_sample_stack *stack,
                                                   const struct tp_sample_range *range)
{
    const size_t line_bytes = sizeof(struct tp_body_sample);
    const size_t target_bytes = sizeof(struct tp_target_count);
    return (struct tp_sample_arrays){
        .line_count = (uint32_t)((stack->lines->size - range->lines_start) / line_bytes),
        .call_count = (uint32_t)((stack->calls->size - range->calls_start) / target_bytes),
        .vtable_count = (uint32_t)((stack->vtables->size - range->vtables_start) / target_bytes),
        .lines = (struct tp_body_sample *)(stack->lines->data + range->lines_start),
        .calls = (struct tp_target_count *)(stack->calls->data + range->calls_start),
        .vtables = (struct tp_target_count *)(stack->vtables->data + range->vtables_start)};
}

static size_t get_range_bytes(const struct tp_sample_stack *stack,
                              const struct tp_sample_range *range)
{
    return (stack->lines->size - range->lines_start) + (stack->calls->size - range->calls_start) +
           (stack->vtables->size - range->vtables_start);
}

struct tp_sample_arrays tp_sample_stack_normalize(struct tp_sample_stack *stack,
                                                  struct tp_sample_range *range)
{
    const struct item_type lines = {sizeof(struct tp_body_sample), compare_lines, add_line};
    const struct item_type targets = {sizeof(struct tp_target_count), compare_targets, add_target};
    normalize_tail(lines, stack->lines, range->lines_start, stack->sort_space);
    normalize_tail(targets, stack->calls, range->calls_start, stack->sort_space);
    normalize_tail(targets, stack->vtables, range->vtables_start, stack->sort_space);
    range->normalized_bytes = get_range_bytes(stack, range);
    return tp_sample_stack_get_arrays(stack, range);
}

void tp_sample_stack_compact(struct tp_sample_stack *stack, struct tp_sample_range *range)
{
    if (get_range_bytes(stack, range) > 2 * range->normalized_bytes + MIN_COMPACTED_BYTES)
        tp_sample_stack_normalize(stack, range);
}

void tp_sample_stack_pop_range(struct tp_sample_stack *stack, const struct tp_sample_range *range)
{
    stack->lines->size = range->lines_start;
    stack->calls->size = range->calls_start;
    stack->vtables->size = range->vtables_start;
}

void tp_sample_stack_sort_refs(struct tp_sample_stack *stack, struct tp_instance_ref *refs,
                               size_t count)
{
    const struct item_type type = {sizeof *refs, compare_refs, nullptr};
    if (count > 1)
        sort_items(type, (char *)refs, count * sizeof *refs, stack->sort_space);
    tp_pages_discard(stack->sort_space->data,
                     TP_MIN(stack->sort_space->capacity, count * sizeof *refs));
}
