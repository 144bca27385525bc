/* Maps the machine code of the functions that ran to the profile's locations.
 *
 * A location with its inline stack is a frame of the profile (struct tp_context_frame): the frame's
 * `name` and `location` are the innermost, and its `caller` is the inlined call. A map lives as
 * long as its arena, and belongs to one thread. */
#ifndef TP_TOOLS_COMMAND_RECORD_CODE_MAP_H
#define TP_TOOLS_COMMAND_RECORD_CODE_MAP_H

#include "io/profile/profile.h"
#include "tools/command/record/address_counts.h"

struct tp_mapped_function {
    uint64_t entry_address;
    uint32_t name;
    bool is_fragment; /* the cold part of a function with probes; a jump to it is not a call */
};

/* The code of one line table row in one inlined instance, or the first byte after a probe. */
struct tp_code_span {
    uint64_t address;
    uint32_t size_bytes, frame, function_index;
    uint16_t duplication_factor;
    bool is_call_probe;
};

struct tp_code_map {
    struct tp_arena *arena;
    struct tp_profile *profile; /* in which names and frames are interned */
    const struct tp_object_file *file;
    const struct tp_address_counts *counts;

    uint32_t function_count, span_count;
    struct tp_mapped_function *functions;
    struct tp_code_span *spans;     /* by address; only probes overlap */
    struct tp_map checksum_indexes; /* with probes: from a name to its index in `checksums` */
    uint64_t *checksums;
};

/* Each adds unsorted functions and spans to a map whose first four fields are set. Malformed debug
 * information is skipped. Malformed probes make the second return false. */
void tp_code_map_add_lines(struct tp_code_map *map);
bool tp_code_map_add_probes(struct tp_code_map *map);

/* Interns a function's name in the form that the map's profile uses. */
uint32_t tp_code_map_intern_name(struct tp_code_map *map, struct tp_span name);

void tp_code_map_sort_spans(struct tp_code_map *map);

/* The index of the first span that starts after `address`. */
uint32_t tp_code_map_find_upper_bound(const struct tp_code_map *map, uint64_t address);

/* The span of the instruction at `address`, or NULL. With probes, it is the instruction's own call
 * probe, or else the nearest block probe before it in its function. */
const struct tp_code_span *tp_code_map_find_span(const struct tp_code_map *map, uint64_t address);

#endif
