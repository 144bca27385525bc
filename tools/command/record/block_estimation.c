#include "tools/command/record/block_estimation.h"

#include "tools/command/record/instruction_info.h"

/* A sample in a block of this many instructions counts as one execution. Most blocks are shorter,
 * so rounding loses little. */
constexpr double REFERENCE_BLOCK_LENGTH = 16;

struct estimator {
    const struct tp_object_file *file;
    struct tp_address_counts samples;
    struct tp_object_counts *blocks;
};

/* For each byte of `function` and the one after it, whether a basic block starts there. */
static bool *find_block_starts(struct tp_arena *arena, const struct tp_object_file *file,
                               const struct tp_symbol *function)
{
    bool *is_start = TP_NEW(arena, bool, function->size_bytes + 1);
    for (uint64_t offset = 0; offset < function->size_bytes;) {
        struct tp_instruction_info info = tp_instruction_get_info(file, function->address + offset);
        offset = TP_MIN(offset + info.size_bytes, function->size_bytes);
        is_start[offset] |= info.is_jump || info.is_return || offset == function->size_bytes;
        if (info.is_jump && info.target_address - function->address < function->size_bytes)
            is_start[info.target_address - function->address] = true;
    }
    return is_start;
}

static void add_block(const struct estimator *estimator, uint64_t start, uint64_t end)
{
    double sample_count = 0, length = 0;
    uint64_t last = start;
    for (uint64_t address = start; address < end;
         address += tp_instruction_get_info(estimator->file, address).size_bytes) {
        sample_count += tp_address_counts_get(&estimator->samples, address);
        length++;
        last = address;
    }
    double count = sample_count * REFERENCE_BLOCK_LENGTH / length;
    tp_object_counts_add(estimator->blocks,
                         (struct tp_event){TP_EVENT_RANGE, start, last, 0, count});
    for (uint64_t address = start; address < end;) {
        struct tp_instruction_info info = tp_instruction_get_info(estimator->file, address);
        if (info.is_call && info.target_address)
            tp_object_counts_add(
                estimator->blocks,
                (struct tp_event){TP_EVENT_CALL, address, info.target_address, 0, count});
        address += info.size_bytes;
    }
}

static void add_function(struct tp_arena *arena, const struct estimator *estimator,
                         const struct tp_symbol *function)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    const bool *is_start = find_block_starts(scratch, estimator->file, function);
    uint64_t start = function->address;
    for (uint64_t offset = 1; offset <= function->size_bytes; offset++) {
        if (!is_start[offset])
            continue;
        if (tp_address_counts_has_any(&estimator->samples, start, function->address + offset))
            add_block(estimator, start, function->address + offset);
        start = function->address + offset;
    }
    tp_arena_free(scratch);
}

void tp_block_counts_estimate(struct tp_arena *arena, const struct tp_object_file *file,
                              const struct tp_object_counts *samples,
                              struct tp_object_counts *blocks)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    const struct estimator estimator = {
        file, tp_address_counts_create(scratch, file, samples->events, samples->event_count),
        blocks};
    uint64_t done_end = 0;
    for (uint32_t i = 0; i < estimator.samples.interval_count; i++) {
        const struct tp_counted_interval *interval = &estimator.samples.intervals[i];
        /* Block boundaries are known only where instructions can be decoded. */
        const struct tp_symbol *function =
            file->is_x86_64 ? tp_object_file_find_function(file, interval->start) : nullptr;
        if (interval->start < done_end)
            continue;
        if (function)
            add_function(scratch, &estimator, function);
        else
            add_block(&estimator, interval->start, interval->end);
        done_end = function ? function->address + function->size_bytes : interval->end;
    }
    tp_arena_free(scratch);
}
