/* The tuning parameters that both stages annotate with. params.c has the values. A change to one
 * changes the weights, so check it with the benchmark. */
#ifndef TP_SUMMARY_ANNOTATE_PARAMS_H
#define TP_SUMMARY_ANNOTATE_PARAMS_H

#include "summary/model/body.h"

struct tp_annotate_params {
    /* Observation weights. The unit is the weight of one line's count at a store or a branch. */

    /* A line's count, by the kind of instruction. The code generator hoists and sinks arithmetic
     * and loads, and duplicates returns into their predecessors. Probes never move. */
    double site_weights[TP_SITE_KIND_COUNT];
    /* A head count or the sum of a call's targets. Both count taken branches, so are exact. */
    double measured_weight;
    /* The entry count of an inlined context, which is estimated from its first location. */
    double estimated_weight;
    /* A function's entry count without head samples. Its first location may be inside a loop. */
    double unmeasured_entry_weight;
    /* The zero count of a block that ends in `unreachable` and has no call. LLVM assumes that it
     * never runs, whatever the weights say. */
    double unreachable_weight;
    /* The count at line 0, as an upper bound on a block that has no count. */
    double upper_bound_weight;

    /* Factors on an observation's weight, from 0 to 1. */

    /* Samples from the callee's base profile, which averages over all of its callers. */
    double base_profile_factor;
    /* The zero count of an inlined frame that the profile does not mention. */
    double never_executed_factor;
    /* An equal count in the same block, which mostly comes from the same machine block. */
    double duplicate_factor;
    /* A count that equals that of the branch above, which suggests speculated code. */
    double speculated_factor;
    /* The jump into a loop, whose line may belong to a remainder loop that never ran. */
    double preheader_factor;
    /* Code behind a new fast path, whose profiled count is too high. */
    double bypassed_factor;
    /* A sum over peeled iterations, which was distributed by weights from the same samples. */
    double peeled_factor;
    /* Such a sum, if it includes the loop's guard or lacks the peeled iterations. */
    double partial_sum_factor;

    /* Relative errors beyond sampling noise, as fractions of the count. */

    double relative_error;              /* of every count, from skid and address attribution */
    double base_profile_relative_error; /* added for samples that describe other callers too */

    /* Thresholds on fractions, from 0 to 1. */

    /* An entry count gets measured_weight if more than this much of it comes from head samples, */
    double min_measured_entry_fraction;
    /* and otherwise estimated_weight if more than this much does. */
    double min_estimated_entry_fraction;
    /* A call's count is only an estimate if inlined contexts add more than this much to it. */
    double max_inlined_call_fraction;
    /* Of the dominating branch's count, from which a block may have been speculated. It is below 1
     * because of sampling noise. */
    double min_speculated_fraction;
    /* The sampling noise accepted in the count of code that runs once per call. */
    double once_per_call_tolerance;

    /* Branch weights, in executions. */

    double min_execution_count;     /* below it a block's count rounds to 0: it gets no weights */
    double min_hint_override_count; /* fewer executions are too noisy to override a hint */
    /* The largest count that the weights give a block that never ran. LLVM rounds a count to the
     * nearest integer, and this leaves a factor of 2 for the errors of its block frequencies. */
    double max_unexecuted_count;

    /* Call counts. A count above factor * its upper bound + margin is not noise, but belongs to
     * other calls. The bound is the callee's head count, or the count of the calls. */

    double max_call_count_factor;
    double max_call_count_margin; /* in calls */

    /* Indirect calls. */

    /* Of the calls that remain indirect. A failed comparison costs far less than an indirect call,
     * but every later target pays for it. */
    double min_promotion_fraction;
    /* Of the hot threshold. A block's count is divided among the targets of its call. */
    double min_promotion_hotness;
    /* Of a call's count, which estimated targets must exceed to be used. Otherwise most calls go
     * to functions outside the profiled binary. */
    double min_estimated_target_fraction;

    /* Inlining. */

    /* Another module may fail to inline a function's hot contexts, and cannot tell the function's
     * module. They count towards its out-of-line instance if they have this many times the samples
     * of its base profile. Wrongly including them then costs far less than wrongly omitting them.
     */
    double min_remote_context_ratio;
    /* Instructions added to every module's size, so that a small one can inline its few callees. */
    uint32_t budget_base_size;
    /* The fraction of locations that are not hot, which is seldom lower in a real profile. Below
     * it the budget shrinks in proportion, */
    double typical_non_hot_fraction;
    /* down to this factor. */
    double min_budget_factor;
    /* Instructions that a call costs, and that inlining therefore removes. */
    uint32_t call_size;
    /* An inlined frame with this many sites always has samples of its own if it ran. */
    uint32_t min_visible_site_count;

    /* The model of LLVM's inliner, which runs after a stage. */

    /* In instructions: the largest callees that it inlines at an ordinary and at a hot call. They
     * follow from its thresholds of 225 and 3000, at a cost of 5 per instruction. */
    uint32_t max_inlined_size, max_hot_inlined_size;
    /* Instructions that it may inline at a hot call, for each multiple of the hot threshold in the
     * call's count. docs/internals/stages.md has the measurements. */
    uint32_t hot_inlined_size_per_hot_count;
    /* Its budget at hot calls, as a multiple of a stage's. It is meant to bind only for a profile
     * in which too much is hot. */
    uint32_t hot_call_budget_factor;
    /* In instructions: the largest imported bodies that are kept for an ordinary and for a hot
     * call. They are twice the sizes above, since many instructions cost nothing: box2d has a
     * callee of 830 that LLVM inlines. */
    uint32_t max_ordinary_import_size, max_hot_import_size;
    /* Imported instructions beyond the module's own size, above which the simulation alone decides
     * which bodies are kept. */
    uint32_t free_import_size;
};

extern const struct tp_annotate_params tp_annotate_params;

/* Whether `call_count` is so far above `max_count` that sampling noise cannot explain it. */
static inline bool tp_call_count_exceeds_noise(double call_count, double max_count)
{
    return call_count > (tp_annotate_params.max_call_count_factor * max_count) +
                            tp_annotate_params.max_call_count_margin;
}

#endif
