/* Assigns records that have no function to functions that have no record. A candidate pair is
 * assigned only if its rank clearly exceeds that of every other candidate for its function and for
 * its record. The functions of tied candidates are ambiguous. */
#ifndef TP_SUMMARY_MATCH_RENAME_ASSIGNMENT_H
#define TP_SUMMARY_MATCH_RENAME_ASSIGNMENT_H

#include "io/base/map.h"
#include "summary/match/baseline_query.h"
#include "summary/match/match_params.h"
#include "summary/match/stale_state.h"

/* Its memory is in `state->arena`. */
struct tp_rename_assignment {
    struct tp_stale_state *state;
    struct tp_map function_by_record; /* by GUID; filled on first use */
    struct tp_map candidate_by_pair;  /* by the hash of a function index and a GUID */
    uint32_t candidate_count, renamed_count;
    struct tp_rename_candidate *candidates;
    uint32_t *renamed_functions; /* in the order of assignment */
    int64_t alignment_budget;    /* in locations */
};

struct tp_rename_assignment tp_rename_assignment_create(struct tp_stale_state *state);

/* Returns the confidence of `alignment` in percent, or 0 if it does not meet `requirement`. */
uint32_t tp_rename_requirement_check(const struct tp_rename_requirement *requirement,
                                     const struct tp_function_alignment *alignment);

/* Whether no function that the module defines or declares has the record `guid`. */
bool tp_rename_assignment_is_unassigned(struct tp_rename_assignment *assignment, uint64_t guid);

/* Aligns `function_index` with the record `guid` and adds the pair as a candidate. Does nothing if
 * the record is already assigned. A declaration is added without alignment. `baseline_entry` is the
 * record's, or NULL if the caller does not know it. */
void tp_rename_assignment_add_candidate(struct tp_rename_assignment *assignment,
                                        uint32_t function_index, uint64_t guid,
                                        const struct tp_baseline_entry *baseline_entry,
                                        enum tp_candidate_source source);

/* Assigns the record of each candidate that has no close competitor. */
void tp_rename_assignment_assign_records(struct tp_rename_assignment *assignment);

/* Marks the definitions whose candidates are still tied as ambiguous. */
void tp_rename_assignment_finish(struct tp_rename_assignment *assignment);

#endif
