/* A project gives one profile to all of its links, and most of those make generators and tests that
 * have no samples. The warning about a wrong profile is only for a program that could have been the
 * profiled one. That follows from the link's own inputs, so the order of the links does not matter.
 */
#include "tools/command/backend/profile_warnings.h"

#include "io/base/map.h"
#include "io/index/lookup.h"
#include "summary/codec/codec.h"
#include "tools/command/backend/input_symbols.h"
#include "tools/command/launcher/process.h"

/* A profile is assumed to be of another program if at most one in this many samples matches. */
static constexpr uint64_t MIN_MATCHED_SAMPLE_DIVISOR = 100;

void tp_profile_warnings_check_presence(const struct tp_link_summaries *summaries,
                                        const char *program)
{
    if (summaries->lacks_profile)
        tp_warning_print(
            nullptr, tp_arena_printf(summaries->arena, "%s: " TP_MISSING_PROFILE_WARNING, program));
}

static uint64_t count_definitions(struct tp_arena *arena, struct tp_span encoded_summary)
{
    struct tp_summary *summary = nullptr;
    struct tp_error ignored;
    if (tp_summary_decode(arena, "", encoded_summary, &summary, &ignored) != TP_OK)
        return 0;
    uint64_t definition_count = 0;
    for (uint32_t i = 0; i < summary->function_count; i++)
        definition_count += (summary->functions[i]->flags &
                             (TP_FUNCTION_DEFINED | TP_FUNCTION_IMPORTED)) == TP_FUNCTION_DEFINED;
    return definition_count;
}

static bool has_more_functions(const struct tp_link_summaries *summaries, uint64_t limit)
{
    struct tp_arena *scratch = tp_arena_new_child(summaries->arena);
    uint64_t function_count = 0;
    for (size_t i = 0; function_count <= limit && i < summaries->module_count; i++) {
        const struct tp_span *encoded = summaries->modules[i].summaries;
        enum tp_stage stage = encoded[TP_STAGE_PRELINK].size ? TP_STAGE_PRELINK : TP_STAGE_POSTLINK;
        function_count += count_definitions(scratch, encoded[stage]);
        tp_arena_reset(scratch);
    }
    tp_arena_free(scratch);
    return function_count > limit;
}

static uint64_t count_input_samples(const struct tp_build_config *config,
                                    const struct tp_lld_command *command, struct tp_lookup *lookup)
{
    struct tp_args names = tp_input_symbols_list(&config->toolchain, command);
    struct tp_map counted_records = {.arena = config->arena};
    uint64_t sample_count = 0;
    for (size_t i = 0; i < names.count; i++) {
        uint64_t guid =
            tp_lookup_resolve_name(lookup, tp_span_from_string(names.items[i])).function_id.guid;
        const struct tp_record *record = tp_lookup_get_record(lookup, guid);
        if (record && tp_map_get(&counted_records, guid) == TP_NONE) {
            *tp_map_get_or_insert(&counted_records, guid) = 0;
            sample_count = tp_count_add(sample_count, record->self_samples);
        }
    }
    return sample_count;
}

enum tp_status tp_profile_warnings_check_coverage(const struct tp_build_config *config,
                                                  const struct tp_link_summaries *summaries,
                                                  const struct tp_lld_command *command,
                                                  const char *program, struct tp_error *err)
{
    if (!config->index.path || config->settings.only || summaries->module_count == 0)
        return TP_OK;
    const struct tp_index *index = nullptr;
    enum tp_status status = tp_index_open(config->arena, config->index.path, &index, err);
    if (status)
        return status;
    struct tp_lookup *lookup = tp_lookup_new(config->arena, index);
    const struct tp_thresholds *profile = tp_lookup_get_thresholds(lookup);
    uint64_t limit = profile->total / MIN_MATCHED_SAMPLE_DIVISOR;
    if (summaries->sample_count <= limit &&
        has_more_functions(summaries, profile->function_count) &&
        count_input_samples(config, command, lookup) <= limit)
        tp_warning_print(nullptr,
                         tp_arena_printf(config->arena,
                                         "%s: under 1%% of the samples in %s belong to its code; "
                                         "check that the profile is of this project",
                                         program, config->settings.profile));
    return TP_OK;
}
