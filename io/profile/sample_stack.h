/* Accumulates the lines and targets of instances that are being read or merged.
 *
 * Instances nest, so their samples form a stack: a range starts at the top, and is popped before
 * the range that encloses it grows again. The memory is reused, so it is bounded by the largest
 * instance and not by the profile. A stack belongs to one thread. */
#ifndef TP_IO_PROFILE_SAMPLE_STACK_H
#define TP_IO_PROFILE_SAMPLE_STACK_H

#include "io/base/buffer.h"
#include "io/profile/sample_types.h"

struct tp_sample_stack {
    struct tp_buffer *lines;           /* of struct tp_body_sample */
    struct tp_buffer *calls, *vtables; /* of struct tp_target_count */
    struct tp_buffer *sort_space;
};

/* The samples from these byte offsets to the top of the stack. */
struct tp_sample_range {
    size_t lines_start, calls_start, vtables_start;
    size_t normalized_bytes; /* the range's size when it was last normalized */
};

struct tp_sample_arrays {
    uint32_t line_count, call_count, vtable_count;
    struct tp_body_sample *lines;
    struct tp_target_count *calls, *vtables;
};

/* A packed instance, with the location and name under which it is to be sorted or merged. */
struct tp_instance_ref {
    uint64_t location;
    /* A profile can have a reference for every few bytes, so these share one word. */
    uint64_t offset : 36;  /* 8 times TP_FILE_MAX_BYTES */
    uint32_t name : 27;    /* twice TP_MAX_NAMES, for the union of two profiles */
    bool ignores_head : 1; /* a merge leaves out its head samples */
};

static inline struct tp_instance_ref tp_instance_ref_create(uint64_t location, uint32_t name,
                                                            uint64_t offset)
{
    return (struct tp_instance_ref){.location = location,
                                    .offset = offset & (((uint64_t)1 << 36) - 1),
                                    .name = name & ((1U << 27) - 1)};
}

/* The stack lives as long as `arena`. */
struct tp_sample_stack tp_sample_stack_create(struct tp_arena *arena);

/* Starts an empty range at the top. */
struct tp_sample_range tp_sample_stack_begin_range(const struct tp_sample_stack *stack);

static inline void tp_sample_stack_push_line(struct tp_sample_stack *stack,
                                             struct tp_body_sample line)
{
    tp_buffer_write_bytes(stack->lines, &line, sizeof line);
}

/* `targets` is a stack's `calls` or `vtables`. */
static inline void tp_sample_stack_push_target(struct tp_buffer *targets,
                                               struct tp_target_count target)
{
    tp_buffer_write_bytes(targets, &target, sizeof target);
}

/* The range's samples as they were pushed. The arrays are valid until the next push. */
struct tp_sample_arrays tp_sample_stack_get_arrays(const struct tp_sample_stack *stack,
                                                   const struct tp_sample_range *range);

/* The same, after sorting the range and summing its duplicates. */
struct tp_sample_arrays tp_sample_stack_normalize(struct tp_sample_stack *stack,
                                                  struct tp_sample_range *range);

/* Normalizes the range if it has doubled since the last time. Calling this after each addition
 * keeps a sum of many instances proportional to its distinct locations. */
void tp_sample_stack_compact(struct tp_sample_stack *stack, struct tp_sample_range *range);

void tp_sample_stack_pop_range(struct tp_sample_stack *stack, const struct tp_sample_range *range);

/* A stable sort by location and name, which keeps duplicates. It uses the stack's `sort_space`. */
void tp_sample_stack_sort_refs(struct tp_sample_stack *stack, struct tp_instance_ref *refs,
                               size_t count);

#endif
