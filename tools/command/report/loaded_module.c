/* Replays each stage with the build's profile, and copies the unserialized results into the stored
 * summary wherever the replay agrees with it. */
#include "tools/command/report/loaded_module.h"

#include "io/index/suffix.h"
#include "tools/command/report/stage_replay.h"

static void copy_unserialized_counts(struct tp_function *stored, const struct tp_function *replayed)
{
    for (enum tp_snapshot snapshot = 0; snapshot < TP_SNAPSHOT_COUNT; snapshot++) {
        struct tp_counts *counts = stored->counts[snapshot];
        const struct tp_counts *replayed_counts = replayed->counts[snapshot];
        if (!counts || !replayed_counts)
            continue;
        counts->samples = replayed_counts->samples;
        if (tp_replay_has_same_counts(counts, replayed_counts, stored->bodies[snapshot]))
            counts->weights = replayed_counts->weights;
    }
}

static enum tp_status complete_summary(const struct tp_loaded_module *module,
                                       struct tp_summary *stored, struct tp_error *err)
{
    struct tp_replay_inputs inputs = {.index = module->coverage->set->index,
                                      .baseline = module->coverage->set->baseline};
    const struct tp_summary *prelink =
        stored->stage == TP_STAGE_POSTLINK && stored->pipeline != TP_PIPELINE_FULL_LTO
            ? module->summaries[TP_STAGE_PRELINK]
            : nullptr;
    struct tp_replay_result result;
    enum tp_status status = tp_stage_replay(module->arena, &inputs, stored, prelink, &result, err);
    for (uint32_t i = 0; i < stored->function_count && status == TP_OK; i++) {
        const struct tp_function *replayed = result.summary->functions[i];
        /* The matches differ if the compile had another profile or baseline. */
        if (tp_replay_has_same_match(module->arena, stored->functions[i]->match, replayed->match))
            copy_unserialized_counts(stored->functions[i], replayed);
    }
    return status;
}

enum tp_status tp_module_load_summaries(struct tp_arena *arena,
                                        const struct tp_sample_coverage *coverage,
                                        size_t module_index, struct tp_loaded_module *module,
                                        struct tp_error *err)
{
    const char *ignored_errors[TP_STAGE_COUNT]; /* collecting the coverage has reported them */
    struct tp_module_task task = {.set = coverage->set,
                                  .module_index = module_index,
                                  .module = &coverage->set->directory.modules[module_index],
                                  .scratch = arena,
                                  .result_arena = arena,
                                  .load_errors = ignored_errors};
    *module =
        (struct tp_loaded_module){.arena = arena, .coverage = coverage, .name = task.module->name};
    enum tp_status status = TP_OK;
    for (enum tp_stage stage = 0; stage <= TP_STAGE_POSTLINK && status == TP_OK; stage++) {
        module->summaries[stage] = tp_module_task_load_summary(&task, stage);
        if (module->summaries[stage])
            status = complete_summary(module, module->summaries[stage], err);
    }
    return status;
}

static const struct tp_listed_program *find_program(const struct tp_summary_directory *directory,
                                                    uint64_t prelink_hash)
{
    for (size_t p = 0; p < directory->program_count; p++)
        for (size_t m = 0; m < directory->programs[p].module_count; m++) {
            const uint64_t *hashes = directory->programs[p].modules[m].hashes;
            if (hashes[TP_STAGE_PRELINK] == prelink_hash && !hashes[TP_STAGE_POSTLINK])
                return &directory->programs[p];
        }
    return nullptr;
}

enum tp_status tp_module_load_merged_summary(struct tp_loaded_module *module, size_t module_index,
                                             struct tp_error *err)
{
    const struct tp_summary_directory *directory = &module->coverage->set->directory;
    const struct tp_listed_program *program =
        find_program(directory, directory->modules[module_index].hashes[TP_STAGE_PRELINK]);
    for (size_t i = 0;
         program && !module->summaries[TP_STAGE_POSTLINK] && i < program->module_count; i++) {
        struct tp_summary *summary = nullptr;
        struct tp_error ignored; /* collecting the coverage has reported it */
        if (program->modules[i].hashes[TP_STAGE_PRELINK] ||
            tp_summary_directory_load(module->arena, directory, &program->modules[i],
                                      TP_STAGE_POSTLINK, &summary, &ignored) != TP_OK ||
            summary->pipeline != TP_PIPELINE_FULL_LTO)
            continue;
        module->summaries[TP_STAGE_POSTLINK] = summary;
        return complete_summary(module, summary, err);
    }
    return TP_OK;
}

static bool is_defined(const struct tp_function *function)
{
    return (function->flags | function->pre_codegen_flags) & TP_FUNCTION_DEFINED;
}

static const struct tp_function *find_by_name(const struct tp_summary *summary,
                                              struct tp_span symbol)
{
    for (uint32_t i = 0; summary && i < summary->function_count; i++) {
        const struct tp_function *function = summary->functions[i];
        if (is_defined(function) &&
            tp_span_equals(tp_name_strip_link_suffixes(function->name), symbol))
            return function;
    }
    return nullptr;
}

/* Merging renames a static function to NAME.N if another module has its name. It still carries the
 * match of `original`, its definition in the prelink summary. */
static const struct tp_function *find_renamed_static(const struct tp_loaded_module *module,
                                                     const struct tp_function *original)
{
    const struct tp_summary *merged = module->summaries[TP_STAGE_POSTLINK];
    for (uint32_t i = 0; i < merged->function_count; i++) {
        const struct tp_function *function = merged->functions[i];
        const char *dot = memrchr(function->name.data, '.', function->name.size);
        if (!dot || !is_defined(function) || !function->prelink_match_count ||
            !tp_span_equals(original->name, (struct tp_span){function->name.data,
                                                             (size_t)(dot - function->name.data)}))
            continue;
        if (tp_replay_has_same_match(module->arena, original->match,
                                     &merged->prelink_matches[function->prelink_match_indexes[0]]))
            return function;
    }
    return nullptr;
}

const struct tp_function *tp_module_find_definition(const struct tp_loaded_module *module,
                                                    enum tp_stage stage, struct tp_span symbol)
{
    const struct tp_summary *summary = module->summaries[stage];
    bool is_merged =
        summary && stage == TP_STAGE_POSTLINK && summary->pipeline == TP_PIPELINE_FULL_LTO;
    const struct tp_function *original =
        is_merged ? find_by_name(module->summaries[TP_STAGE_PRELINK], symbol) : nullptr;
    const struct tp_function *renamed = original ? find_renamed_static(module, original) : nullptr;
    return renamed ? renamed : find_by_name(summary, symbol);
}
