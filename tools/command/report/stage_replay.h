/* Runs a stage again on a stored summary, with the same code as the plugin but without LLVM, and
 * compares the results of two runs. */
#ifndef TP_TOOLS_COMMAND_REPORT_STAGE_REPLAY_H
#define TP_TOOLS_COMMAND_REPORT_STAGE_REPLAY_H

#include "io/index/lookup.h"
#include "summary/model/summary.h"
#include "tools/plugin/interface/settings.h"

/* Read-only, so threads may share it. */
struct tp_replay_inputs {
    const struct tp_index *index;       /* or NULL */
    struct tp_span baseline;            /* encoded, or empty */
    const struct tp_settings *settings; /* explicit ones override a summary's options; or NULL */
};

struct tp_replay_result {
    struct tp_summary *summary; /* borrows the bodies of the stored summary */
    struct tp_lookup *lookup;
    bool is_estimate; /* a real build could give other counts; see struct tp_run */
};

/* Does not modify `stored`, which must outlive the result in `arena`. For a postlink summary,
 * `prelink` is the module's prelink summary, or NULL. Fails if an input is corrupt, or if only one
 * of the profile and the summary uses pseudo-probes. */
enum tp_status tp_stage_replay(struct tp_arena *arena, const struct tp_replay_inputs *inputs,
                               const struct tp_summary *stored, const struct tp_summary *prelink,
                               struct tp_replay_result *result, struct tp_error *err);

/* Whether two runs on one summary made the same edits and inferred the same counts. */
bool tp_replay_is_identical(const struct tp_summary *a, const struct tp_summary *b);

/* `a` and `b` are counts of `body`, or NULL. */
bool tp_replay_has_same_counts(const struct tp_counts *a, const struct tp_counts *b,
                               const struct tp_body *body);

/* Whether two matches, which may be NULL, encode to the same match metadata. */
bool tp_replay_has_same_match(struct tp_arena *arena, const struct tp_match *a,
                              const struct tp_match *b);

/* Returns the snapshot whose counts the stage passed to the optimiser. */
static inline enum tp_snapshot tp_function_get_final_snapshot(const struct tp_function *function)
{
    return function->counts[TP_SNAPSHOT_POST_INLINE] ? TP_SNAPSHOT_POST_INLINE
                                                     : TP_SNAPSHOT_INITIAL;
}

/* Returns the counts of `snapshot`, or NULL if it has none or its entry count is unknown. */
static inline const struct tp_counts *
tp_function_get_known_counts(const struct tp_function *function, enum tp_snapshot snapshot)
{
    const struct tp_counts *counts = function->counts[snapshot];
    return counts && counts->entry != TP_UNKNOWN ? counts : nullptr;
}

/* Whether the module defines the function, other than as an imported copy. */
static inline bool tp_function_is_own_definition(const struct tp_function *function)
{
    return (function->flags & (TP_FUNCTION_DEFINED | TP_FUNCTION_IMPORTED)) == TP_FUNCTION_DEFINED;
}

#endif
