/* Replays a build, and attributes any difference to its cause.
 *
 * A difference comes from the inputs (the profile, options or baseline), or from the algorithm, if
 * another version of thinprof produced the summaries. Where both are possible, a control replay
 * with the build's own profile and options separates them: what it changes is due to the algorithm.
 */
#include "tools/command/report/replay.h"

#include "io/cache/cache.h"
#include "tools/command/launcher/baseline_source.h"
#include "tools/command/report/build_replay.h"
#include "tools/command/report/coverage_report.h"
#include "tools/command/report/profile_report.h"

enum change_cause {
    CAUSE_NONE,
    CAUSE_INPUTS,
    CAUSE_ALGORITHM,
    CAUSE_BOTH
};

/* Uses a build's index of the profile if the local cache has one, but adds none to it. */
static enum tp_status load_index(struct tp_arena *arena, const struct tp_settings *settings,
                                 const struct tp_index **index, struct tp_error *err)
{
    struct tp_cache *cache;
    if (tp_cache_open(arena, &(struct tp_cache_options){}, &cache, err) == TP_OK)
        *index = tp_index_find_cached(arena, settings->profile, settings->remapping,
                                      tp_cache_get_file_directory(cache));
    return *index ? TP_OK
                  : tp_index_load(arena, settings->profile, settings->remapping, index, err);
}

enum tp_status tp_replay_load_inputs(struct tp_arena *arena, struct tp_build_options *options,
                                     struct tp_replay_inputs *inputs, struct tp_error *err)
{
    struct tp_settings *settings = &options->settings;
    *inputs = (struct tp_replay_inputs){.settings = settings};
    if (settings->remapping && !settings->profile)
        return tp_fail(err, TP_USAGE, "--remapping-file requires --profile");
    enum tp_status status = tp_settings_read_lists(arena, settings, err);
    if (status == TP_OK && settings->profile)
        status = load_index(arena, settings, &inputs->index, err);
    if (status != TP_OK || !options->baseline)
        return status;
    struct tp_summary_directory directory;
    status = tp_summary_directory_open(arena, options->baseline, nullptr, &directory, err);
    return status ? status : tp_baseline_source_encode(arena, &directory, &inputs->baseline, err);
}

/* Whether `inputs` names a profile or options, which may differ from the build's. */
static bool has_overrides(const struct tp_summary_set *set, const struct tp_replay_inputs *inputs)
{
    const struct tp_settings *settings = inputs->settings;
    return inputs->index != set->index ||
           (set->baseline.size && !tp_span_equals(inputs->baseline, set->baseline)) ||
           (settings && (settings->explicit_mask || settings->only || settings->exclude));
}

static size_t count_outcomes(const struct tp_summary_set *set)
{
    return set->directory.module_count * TP_STAGE_COUNT;
}

/* Whether the replay changes a summary that another version of thinprof produced. */
static bool changes_foreign_summary(const struct tp_summary_set *set,
                                    const struct tp_build_replay *replay)
{
    struct tp_span producer = tp_span_from_string(tp_get_producer_version());
    for (size_t i = 0; i < count_outcomes(set); i++)
        if (replay->outcomes[i].is_changed &&
            !tp_span_equals(replay->outcomes[i].producer, producer))
            return true;
    return false;
}

static bool has_same_edits(const struct tp_summary_set *set, const struct tp_build_replay *a,
                           const struct tp_build_replay *b)
{
    for (size_t i = 0; i < count_outcomes(set); i++)
        if (a->outcomes[i].plan_digest != b->outcomes[i].plan_digest)
            return false;
    return true;
}

/* Requires that `replay`, which used `inputs`, differs from the build. */
static enum tp_status find_cause(struct tp_summary_set *set, const struct tp_replay_inputs *inputs,
                                 const struct tp_build_replay *replay, enum change_cause *cause,
                                 struct tp_error *err)
{
    *cause = CAUSE_INPUTS;
    if (!set->index || !changes_foreign_summary(set, replay))
        return TP_OK;
    struct tp_build_replay control = *replay;
    const struct tp_replay_inputs control_inputs = {
        set->index, set->baseline.size ? set->baseline : inputs->baseline, nullptr};
    enum tp_status status = has_overrides(set, inputs)
                                ? tp_build_replay_run(set, &control_inputs, &control, err)
                                : TP_OK;
    if (status == TP_OK && changes_foreign_summary(set, &control))
        *cause = has_same_edits(set, replay, &control) ? CAUSE_ALGORITHM : CAUSE_BOTH;
    return status;
}

/* Returns the distinct producers of the build's summaries, in module order. */
static json_t *list_build_producers(const struct tp_summary_set *set,
                                    const struct tp_build_replay *replay)
{
    json_t *producers = json_array();
    json_t *listed_names = json_object();
    for (size_t i = 0; i < count_outcomes(set); i++) {
        const struct tp_stage_outcome *outcome = &replay->outcomes[i];
        json_t *name = outcome->producer.size ? tp_json_make_string(set->arena, outcome->producer)
                                              : json_string("unknown");
        if (outcome->is_present && !json_object_get(listed_names, json_string_value(name))) {
            json_object_set_new(listed_names, json_string_value(name), json_true());
            json_array_append_new(producers, name);
        }
    }
    return producers;
}

static void warn_about_cause(const struct tp_summary_set *set,
                             const struct tp_replay_inputs *inputs, enum change_cause cause)
{
    if (cause == CAUSE_ALGORITHM || cause == CAUSE_BOTH)
        tp_json_report_add_warning(
            set->arena, set->document,
            tp_arena_printf(set->arena,
                            "another version of thinprof produced these summaries, and this one "
                            "(%s) gives different results even with the build's profile and "
                            "options; rebuild to compare profiles alone%s",
                            tp_get_producer_version(),
                            inputs->baseline.size ? "" : ", or pass --baseline if the build did"));
    else if (cause == CAUSE_INPUTS && !has_overrides(set, inputs) && !inputs->baseline.size)
        tp_json_report_add_warning(
            set->arena, set->document,
            "the build's own profile and options give different results with the same version of "
            "thinprof, so the build has objects older than its profile, or only its compiles had "
            "--baseline");
}

enum tp_status tp_replay_build_report(struct tp_summary_set *set,
                                      const struct tp_replay_inputs *inputs, size_t max_rows,
                                      struct tp_sample_coverage **coverage, struct tp_error *err)
{
    static const char *const cause_names[] = {"none", "inputs", "algorithm", "both"};
    struct tp_replay_inputs resolved = *inputs;
    resolved.index = inputs->index ? inputs->index : set->index;
    resolved.baseline = inputs->baseline.size ? inputs->baseline : set->baseline;
    if (!resolved.index)
        return tp_fail(err, TP_USAGE, "%s: this build had no profile; pass --profile FILE",
                       set->directory.path);
    struct tp_build_replay replay;
    enum tp_status status = tp_build_replay_run(set, &resolved, &replay, err);
    if (status != TP_OK)
        return status;
    tp_json_add_members(set->document, "{sb}", "built_with_profile", set->index != nullptr);
    tp_profile_report_add(set, resolved.index,
                          inputs->settings ? inputs->settings->profile : nullptr);
    *coverage = replay.coverage;
    tp_coverage_add_totals(replay.coverage);
    bool is_identical = tp_replay_diff_add_lists(replay.diff, max_rows) == 0;
    enum change_cause cause = CAUSE_NONE;
    if (!is_identical)
        status = find_cause(set, &resolved, &replay, &cause, err);
    tp_json_add_members(set->document, "{sb ss ss so}", "identical", is_identical, "cause",
                        cause_names[cause], "producer", tp_get_producer_version(),
                        "build_producers", list_build_producers(set, &replay));
    warn_about_cause(set, &resolved, cause);
    return status;
}
