#include "io/profile/call_count_scaling.h"

/* A ratio. Counts that differ by more are so small that their ratio is only noise. */
constexpr double MAX_FACTOR = 2.0;

static uint64_t scale_count(uint64_t count, double factor)
{
    if (!count || factor == 1)
        return count;
    factor = TP_MIN(TP_MAX(factor, 1 / MAX_FACTOR), MAX_FACTOR);
    return TP_MAX(tp_count_round((double)count * factor), 1);
}

void tp_call_count_scaling_keep_callee(struct tp_call_count_scaling *scaling,
                                       const struct tp_function_samples *old_tree,
                                       const struct tp_function_samples *new_tree)
{
    if (old_tree && new_tree && old_tree->head && new_tree->head)
        scaling->callees[old_tree->name].factor =
            (double)old_tree->head / ((double)new_tree->head * scaling->scale);
}

static void add_calls(struct tp_call_count_scaling *scaling, const struct tp_function_samples *tree,
                      double weight)
{
    for (uint32_t i = 0; tree && i < tree->call_count; i++)
        scaling->callees[tree->calls[i].name].extra_calls += weight * (double)tree->calls[i].count;
    for (uint32_t i = 0; tree && i < tree->child_count; i++)
        add_calls(scaling, &tree->children[i], weight);
}

void tp_call_count_scaling_keep_caller(struct tp_call_count_scaling *scaling,
                                       const struct tp_function_samples *old_tree,
                                       const struct tp_function_samples *new_tree)
{
    add_calls(scaling, old_tree, 1);
    add_calls(scaling, new_tree, -scaling->scale);
}

uint64_t tp_call_count_scaling_adjust_call(const struct tp_call_count_scaling *scaling,
                                           uint32_t callee, uint64_t count)
{
    double factor = scaling->callees[callee].factor;
    return factor > 0 ? scale_count(count, factor) : count;
}

uint64_t tp_call_count_scaling_adjust_head(const struct tp_call_count_scaling *scaling,
                                           uint32_t callee, uint64_t head)
{
    return head ? scale_count(head, 1 + (scaling->callees[callee].extra_calls / (double)head)) : 0;
}
