/* Estimates where an edit has inserted pseudo-probes, and how many. Probe ids follow source order,
 * so a new statement is a range of ids that has a single entry in the control flow graph. */
#ifndef TP_SUMMARY_MATCH_PROBE_INSERTION_H
#define TP_SUMMARY_MATCH_PROBE_INSERTION_H

#include "summary/infer/infer.h"
#include "summary/match/ir_locations.h"
#include "summary/match/sequence_alignment.h"

enum {
    TP_MAX_SIDE_EXITS = 8
};

struct tp_probe_insertion_model;

/* The IR items from `first` up to `end` are new. `cost` is in the unit of alignment scores. */
struct tp_probe_insertion {
    uint32_t first, end;
    int32_t cost;
};

/* The model borrows `ir`, and lives as long as `arena`. */
const struct tp_probe_insertion_model *
tp_probe_insertion_model_create(struct tp_arena *arena, const struct tp_ir_locations *ir);

/* Returns the likeliest range of `growth` new ids among the IR items from `first` up to `end`; the
 * item `end` must exist. The range is empty and free if `growth` is not positive or too large. */
struct tp_probe_insertion tp_probe_insertion_find(const struct tp_probe_insertion_model *model,
                                                  uint32_t first, uint32_t end, int64_t growth);

/* Lists the edges by which `insertion` bypasses the code that follows it, and returns their number.
 * The profiled program did not have these edges. */
uint32_t tp_probe_insertion_list_side_exits(const struct tp_probe_insertion_model *model,
                                            struct tp_probe_insertion insertion,
                                            struct tp_code_copy exits[TP_MAX_SIDE_EXITS]);

/* Sets the growth bounds of `aligner` from a function's two probe checksums. */
void tp_probe_insertion_bound_growth(uint64_t profiled_checksum, uint64_t current_checksum,
                                     struct tp_aligner *aligner);

#endif
