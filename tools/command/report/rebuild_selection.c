/* A job stays cached only if all of its changes are held, and one change may invalidate many jobs.
 * So each change's error is divided among its jobs in proportion to their costs. That gives each
 * job a price, in error per cost, and the jobs are kept in order of price while the limit allows.
 */
#include "tools/command/report/rebuild_selection.h"

#include <stdlib.h>

/* A job is not worth keeping at a price at which the whole limit would save less than this fraction
 * of the build. */
constexpr double MIN_SAVED_FRACTION = 0.1;

struct priced_job {
    double price;
    uint32_t job_index;
};

static int compare_by_price(const void *left, const void *right)
{
    const struct priced_job *a = left, *b = right;
    return a->price != b->price ? TP_COMPARE(a->price, b->price)
                                : TP_COMPARE(a->job_index, b->job_index);
}

/* Returns all jobs, the cheapest first. */
static struct priced_job *price_jobs(const struct tp_rebuild_model *model)
{
    double *dependent_costs = TP_NEW(model->arena, double, model->change_count);
    const struct tp_rebuild_job *jobs = model->jobs;
    for (uint32_t j = 0; j < model->job_count; j++)
        for (uint32_t i = 0; i < jobs[j].change_count; i++)
            dependent_costs[jobs[j].change_indexes[i]] += jobs[j].cost;
    struct priced_job *priced = TP_NEW(model->arena, struct priced_job, model->job_count);
    for (uint32_t j = 0; j < model->job_count; j++) {
        priced[j].job_index = j;
        for (uint32_t i = 0; i < jobs[j].change_count; i++)
            priced[j].price += model->changes[jobs[j].change_indexes[i]].error /
                               dependent_costs[jobs[j].change_indexes[i]];
    }
    qsort(priced, model->job_count, sizeof *priced, compare_by_price);
    return priced;
}

/* Holds the job's changes if the total error then is at most `max_error`. */
static void try_keep_job(struct tp_rebuild_model *model, const struct tp_rebuild_job *job,
                         double max_error, struct tp_rebuild_selection *selection)
{
    double error = selection->error;
    for (uint32_t i = 0; i < job->change_count; i++)
        if (!model->changes[job->change_indexes[i]].is_held)
            error += model->changes[job->change_indexes[i]].error;
    if (job->is_unavoidable || error > max_error)
        return;
    selection->error = error;
    for (uint32_t i = 0; i < job->change_count; i++)
        model->changes[job->change_indexes[i]].is_held = true;
}

static bool is_rebuilt(const struct tp_rebuild_model *model, const struct tp_rebuild_job *job)
{
    for (uint32_t i = 0; i < job->change_count; i++)
        if (!model->changes[job->change_indexes[i]].is_held)
            return true;
    return job->is_unavoidable;
}

struct tp_rebuild_selection tp_rebuild_model_select_changes(struct tp_rebuild_model *model,
                                                            double max_error)
{
    struct tp_rebuild_selection selection = {};
    double total_cost = 0;
    for (uint32_t j = 0; j < model->job_count; j++)
        total_cost += model->jobs[j].cost;
    const struct priced_job *priced = price_jobs(model);
    for (uint32_t j = 0;
         j < model->job_count && priced[j].price * total_cost * MIN_SAVED_FRACTION <= max_error;
         j++)
        try_keep_job(model, &model->jobs[priced[j].job_index], max_error, &selection);
    for (uint32_t i = 0; i < model->change_count; i++)
        selection.held_count += model->changes[i].is_held;
    for (uint32_t j = 0; j < model->job_count; j++) {
        const struct tp_rebuild_job *job = &model->jobs[j];
        selection.job_counts[job->kind]++;
        if (!is_rebuilt(model, job))
            continue;
        selection.rebuilt_counts[job->kind]++;
        selection.rebuilt_fraction += job->cost / total_cost;
    }
    return selection;
}
