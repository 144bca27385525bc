/* A run without a host reads the bodies and legality results that the summary recorded. */
#include "tools/command/report/stage_replay.h"

#include "postlink/postlink.h"
#include "prelink/prelink.h"
#include "summary/codec/match_metadata.h"
#include "summary/match/baseline.h"
#include "tools/command/report/format.h"

static enum tp_status run_prelink(struct tp_run *run, struct tp_span baseline, struct tp_error *err)
{
    enum tp_status status = TP_OK;
    if (baseline.size)
        status = tp_baseline_open_bytes(run->arena, "the baseline", baseline, &run->baseline, err);
    return status ? status : tp_prelink_run(run, err);
}

static enum tp_status run_postlink(struct tp_run *run, struct tp_error *err)
{
    enum tp_status status = tp_postlink_run(run, err);
    return status ? status : tp_postlink_repair(run, err);
}

static bool has_bodies(const struct tp_summary *summary)
{
    for (uint32_t i = 0; i < summary->function_count; i++)
        if (summary->functions[i]->bodies[TP_SNAPSHOT_INITIAL])
            return true;
    return false;
}

static enum tp_status fail_location_mismatch(struct tp_arena *arena,
                                             const struct tp_summary *stored, struct tp_error *err)
{
    bool uses_probes = stored->uses_probes;
    return tp_fail(
        err, TP_UNSUPPORTED,
        "%s: the summary uses %s, but the profile uses %s; rebuild %s "
        "-fpseudo-probe-for-profiling",
        tp_format_printable(arena, stored->module), uses_probes ? "pseudo-probes" : "line offsets",
        uses_probes ? "line offsets" : "pseudo-probes", uses_probes ? "without" : "with");
}

enum tp_status tp_stage_replay(struct tp_arena *arena, const struct tp_replay_inputs *inputs,
                               const struct tp_summary *stored, const struct tp_summary *prelink,
                               struct tp_replay_result *result, struct tp_error *err)
{
    struct tp_run run = {.arena = arena,
                         .summary = tp_summary_copy(arena, stored),
                         .lookup = tp_lookup_new(arena, inputs->index),
                         .prelink = prelink};
    if (inputs->index && tp_lookup_get_profile_flags(run.lookup)->probes != stored->uses_probes &&
        has_bodies(stored))
        return fail_location_mismatch(arena, stored, err);
    if (inputs->settings)
        tp_settings_override_options(inputs->settings, &run.summary->options);
    enum tp_status status = stored->stage == TP_STAGE_PRELINK
                                ? run_prelink(&run, inputs->baseline, err)
                                : run_postlink(&run, err);
    *result = (struct tp_replay_result){run.summary, run.lookup, run.estimated};
    return status;
}

static struct tp_span encode_match(struct tp_arena *arena, const struct tp_match *match)
{
    return match ? tp_match_metadata_encode(arena, match) : (struct tp_span){};
}

bool tp_replay_has_same_match(struct tp_arena *arena, const struct tp_match *a,
                              const struct tp_match *b)
{
    return tp_span_equals(encode_match(arena, a), encode_match(arena, b));
}

bool tp_replay_has_same_counts(const struct tp_counts *a, const struct tp_counts *b,
                               const struct tp_body *body)
{
    if (!a || !b)
        return a == b;
    return a->entry == b->entry &&
           memcmp(a->blocks, b->blocks, body->nblocks * sizeof *a->blocks) == 0 &&
           memcmp(a->edges, b->edges, body->nedges * sizeof *a->edges) == 0;
}

bool tp_replay_is_identical(const struct tp_summary *a, const struct tp_summary *b)
{
    for (uint32_t i = 0; i < a->function_count; i++) {
        const struct tp_function *function = a->functions[i];
        for (enum tp_snapshot snapshot = 0; snapshot < TP_SNAPSHOT_COUNT; snapshot++)
            if (!tp_replay_has_same_counts(function->counts[snapshot],
                                           b->functions[i]->counts[snapshot],
                                           function->bodies[snapshot]))
                return false;
    }
    return a->plan_digest == b->plan_digest;
}
