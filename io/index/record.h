/* Encodes and decodes records. A record's bytes depend on nothing outside the record, so their
 * digest identifies it. docs/internals/index-format.md gives the layout. */
#ifndef TP_IO_INDEX_RECORD_H
#define TP_IO_INDEX_RECORD_H

#include "io/index/function_ids.h"
#include "io/profile/sample_stack.h"

enum {
    /* Per location; far more than are ever promoted. In a longer list, the least frequent targets
     * are summed in a last one whose GUID is 0. */
    TP_MAX_TARGETS = 32
};

struct tp_record_encoder {
    struct tp_buffer *out;
    struct tp_function_ids function_ids;
    struct tp_buffer *sort_space;
};

/* A record is encoded as its header, then its base profile, then its inlined profile. Each of those
 * is a node, followed by the location and the node of each child, recursively. The pointers in
 * `record` and `node` other than `values`, and the node's `location` and `sample_count`, are
 * ignored. */
void tp_record_encode_header(const struct tp_record_encoder *encoder,
                             const struct tp_record *record, bool has_base_profile,
                             bool has_inlined_profile);
void tp_record_encode_node(const struct tp_record_encoder *encoder, const struct tp_node *node,
                           const struct tp_sample_arrays *samples);
void tp_record_encode_child_location(const struct tp_record_encoder *encoder, uint64_t location);

/* Sets every field but `digest`; if `arena` is NULL, it does not set the two profiles either. The
 * name borrows from `bytes`. Returns false if `bytes` are corrupt. */
bool tp_record_decode(struct tp_arena *arena, struct tp_span bytes, struct tp_record *record);

#endif
