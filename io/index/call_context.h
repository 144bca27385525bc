/* A call context: the part of a function's counts that ran under one out-of-line call to it.
 *
 * The index stores only counts, each under a hash of its location's inline stack in the callee.
 * They get their structure from the callee's base profile when a stage asks for them.
 * docs/internals/index-format.md gives the layout. */
#ifndef TP_IO_INDEX_CALL_CONTEXT_H
#define TP_IO_INDEX_CALL_CONTEXT_H

#include "io/base/buffer.h"
#include "io/index/samples.h"

struct tp_path_count {
    uint64_t path, count;
};

struct tp_call_context {
    uint64_t callee_guid, entry_count;
    uint32_t location_count;
    struct tp_path_count *counts; /* by path, once encoded or decoded */
};

/* The path of `location` in the function `guid`, which is inlined at `parent_path`. For the callee
 * itself, `parent_path` is 0. */
uint64_t tp_call_context_extend_path(uint64_t parent_path, uint64_t guid, uint64_t location);

/* Sorts the counts, sums those with equal paths, and appends the context to `out`. */
void tp_call_context_encode(struct tp_buffer *out, struct tp_call_context *context);

/* Returns false if `bytes` are corrupt. */
bool tp_call_context_decode(struct tp_arena *arena, struct tp_span bytes,
                            struct tp_call_context *context);

/* Returns a copy of the callee's `base_profile` with the counts of `context`. Call targets and
 * recorded values keep their share of their location's count. */
const struct tp_node *tp_call_context_apply(struct tp_arena *arena,
                                            const struct tp_call_context *context,
                                            const struct tp_node *base_profile);

#endif
