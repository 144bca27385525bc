/* Selects the programs of a summary directory that share one profile, and visits their modules. A
 * corrupt summary becomes an error of the report, and does not stop it. */
#include "tools/command/report/summary_set.h"

#include "io/base/clock.h"
#include "io/base/file.h"
#include "io/base/parallel.h"
#include "summary/store/module_list.h"

#include <unistd.h>

constexpr int64_t PROGRESS_DELAY_MS = 500;
constexpr int64_t PROGRESS_PERIOD_MS = 100;

struct module_loop {
    const struct tp_summary_set *set;
    const char *activity;
    tp_module_visitor *visitor;
    void *context;
    const char **load_errors; /* per module and stage */
    /* Only worker 0 uses these. */
    int64_t next_progress_ms; /* 0 if standard error is not a terminal */
    bool has_shown_progress;
};

static bool has_same_profile(const struct tp_listed_program *a, const struct tp_listed_program *b)
{
    return a->index_name && b->index_name ? strcmp(a->index_name, b->index_name) == 0
                                          : a->index_name == b->index_name;
}

/* Returns the first program that was linked with the profile that covers most modules. */
static const struct tp_listed_program *
find_majority_program(const struct tp_summary_directory *directory)
{
    const struct tp_listed_program *programs = directory->programs;
    const struct tp_listed_program *best = programs;
    size_t best_score = 0;
    for (size_t i = 0; i < directory->program_count; i++) {
        if (!programs[i].index_name || (best_score && has_same_profile(&programs[i], best)))
            continue;
        size_t score = 1; /* so that any profile is preferred to none */
        for (size_t j = 0; j < directory->program_count; j++)
            score += has_same_profile(&programs[i], &programs[j]) ? programs[j].module_count : 0;
        if (score > best_score) {
            best_score = score;
            best = &programs[i];
        }
    }
    return best;
}

/* Returns the first program that has the profile of the latest link, if the directory records it.
 */
static const struct tp_listed_program *
find_reference_program(struct tp_arena *arena, const struct tp_summary_directory *directory)
{
    const struct tp_listed_program latest = {
        .index_name = tp_summary_directory_read_latest_profile(arena, directory->path).index_name};
    for (size_t i = 0; latest.index_name && i < directory->program_count; i++)
        if (has_same_profile(&directory->programs[i], &latest))
            return &directory->programs[i];
    return find_majority_program(directory);
}

static void add_program(struct tp_summary_set *set, const struct tp_listed_program *program)
{
    struct tp_summary_directory *directory = &set->directory;
    *TP_PUSH(set->arena, directory->programs, directory->program_count) = *program;
    for (size_t i = 0; i < program->module_count; i++)
        *TP_PUSH(set->arena, directory->modules, directory->module_count) = program->modules[i];
}

/* Samples of different profiles cannot be added, so only one profile's programs are selected. */
static void select_programs(struct tp_summary_set *set,
                            const struct tp_summary_directory *directory)
{
    const struct tp_listed_program *reference = find_reference_program(set->arena, directory);
    set->directory = (struct tp_summary_directory){.path = directory->path};
    for (size_t i = 0; i < directory->program_count; i++) {
        const struct tp_listed_program *program = &directory->programs[i];
        if (has_same_profile(program, reference))
            add_program(set, program);
        else
            tp_json_report_add_warning(
                set->arena, set->document,
                tp_arena_printf(set->arena,
                                "'%s' is omitted, since it was not linked with the same profile "
                                "as '%s'; link it again, or report on it with --program",
                                program->name, reference->name));
    }
    set->directory.module_count =
        tp_module_list_sort(set->directory.modules, set->directory.module_count);
}

static void describe_programs(const struct tp_summary_set *set)
{
    json_t *names = json_array();
    for (size_t i = 0; i < set->directory.program_count; i++)
        json_array_append_new(names, json_string(set->directory.programs[i].name));
    size_t distinct_module_count = 0;
    for (size_t i = 0; i < set->directory.module_count; i++)
        distinct_module_count += set->directory.modules[i].has_distinct_prelink;
    tp_json_add_members(set->document, "{so so}", "programs", names, "modules",
                        tp_json_make_count(distinct_module_count));
}

static enum tp_status open_index(struct tp_summary_set *set, struct tp_error *err)
{
    const char *index_name = set->directory.programs[0].index_name;
    if (!index_name)
        return TP_OK;
    const char *path =
        tp_arena_printf(set->arena, "%s/profiles/%s", set->directory.path, index_name);
    enum tp_status status = tp_index_open(set->arena, path, &set->index, err);
    if (status == TP_NOT_FOUND)
        return tp_fail(err, status, "%s: the build's profile is missing; link again to restore it",
                       path);
    return status;
}

static void open_baseline(struct tp_summary_set *set)
{
    const char *name = nullptr;
    for (size_t i = 0; !name && i < set->directory.program_count; i++)
        name = set->directory.programs[i].baseline_name;
    if (!name)
        return;
    const char *path = tp_arena_printf(set->arena, "%s/profiles/%s", set->directory.path, name);
    struct tp_error err;
    if (tp_file_map(set->arena, path, &set->baseline, &err))
        tp_json_report_add_warning(set->arena, set->document,
                                   tp_arena_printf(set->arena,
                                                   "%s; link again to restore the build's baseline",
                                                   err.message));
}

enum tp_status tp_summary_set_open(struct tp_arena *arena, const char *path, const char *program,
                                   json_t *document, struct tp_summary_set *set,
                                   struct tp_error *err)
{
    *set = (struct tp_summary_set){.arena = arena, .document = document};
    if (!path)
        return tp_fail(err, TP_USAGE, "--summaries DIR is required; pass the build's directory");
    struct tp_summary_directory directory;
    enum tp_status status = tp_summary_directory_open(arena, path, program, &directory, err);
    if (status != TP_OK)
        return status;
    for (size_t i = 0; i < directory.error_count; i++)
        tp_json_report_add_error(arena, document, directory.errors[i]);
    select_programs(set, &directory);
    describe_programs(set);
    set->is_corrupt = tp_arena_alloc(arena, set->directory.module_count, sizeof *set->is_corrupt);
    open_baseline(set);
    return open_index(set, err);
}

struct tp_summary *tp_module_task_load_summary(struct tp_module_task *task, enum tp_stage stage)
{
    if (!task->module->hashes[stage] || task->set->is_corrupt[task->module_index][stage])
        return nullptr;
    struct tp_summary *summary = nullptr;
    struct tp_error err;
    if (tp_summary_directory_load(task->scratch, &task->set->directory, task->module, stage,
                                  &summary, &err) == TP_OK)
        return summary;
    /* A prelink summary that several programs share is reported once. */
    if (stage == TP_STAGE_POSTLINK || task->module->has_distinct_prelink)
        task->load_errors[stage] = tp_arena_printf(task->result_arena, "%s", err.message);
    return nullptr;
}

struct tp_span tp_module_task_copy_text(struct tp_module_task *task, struct tp_span text)
{
    return (struct tp_span){TP_COPY(task->result_arena, char, text.data, text.size), text.size};
}

static void show_progress(struct module_loop *loop, size_t completed_count)
{
    if (!loop->next_progress_ms || tp_clock_get_monotonic_ms() < loop->next_progress_ms)
        return;
    fprintf(stderr, "\r%s: %zu of %zu modules\033[K", loop->activity, completed_count,
            loop->set->directory.module_count);
    loop->next_progress_ms = tp_clock_get_monotonic_ms() + PROGRESS_PERIOD_MS;
    loop->has_shown_progress = true;
}

static enum tp_status visit_module(void *context, struct tp_worker *worker, size_t module_index,
                                   struct tp_error *err)
{
    struct module_loop *loop = context;
    struct tp_module_task task = {.set = loop->set,
                                  .module_index = module_index,
                                  .module = &loop->set->directory.modules[module_index],
                                  .scratch = worker->scratch,
                                  .result_arena = worker->arena,
                                  .load_errors = &loop->load_errors[module_index * TP_STAGE_COUNT]};
    enum tp_status status = loop->visitor(loop->context, &task, err);
    if (worker->index == 0)
        show_progress(loop, module_index + 1);
    return status;
}

static void report_load_errors(struct tp_summary_set *set, const char *const *load_errors)
{
    for (size_t i = 0; i < set->directory.module_count * TP_STAGE_COUNT; i++) {
        if (load_errors[i]) {
            set->is_corrupt[i / TP_STAGE_COUNT][i % TP_STAGE_COUNT] = true;
            tp_json_report_add_error(set->arena, set->document, load_errors[i]);
        }
    }
}

enum tp_status tp_summary_set_for_each_module(struct tp_summary_set *set, const char *activity,
                                              tp_module_visitor *visitor, void *context,
                                              struct tp_error *err)
{
    size_t module_count = set->directory.module_count;
    struct module_loop loop = {
        .set = set,
        .activity = activity,
        .visitor = visitor,
        .context = context,
        .load_errors = TP_NEW(set->arena, const char *, module_count *TP_STAGE_COUNT),
        .next_progress_ms =
            isatty(STDERR_FILENO) ? tp_clock_get_monotonic_ms() + PROGRESS_DELAY_MS : 0};
    enum tp_status status = tp_parallel_for(set->arena, module_count, tp_parallel_get_cpu_count(),
                                            visit_module, &loop, err);
    if (loop.has_shown_progress)
        fputs("\r\033[K", stderr);
    report_load_errors(set, loop.load_errors);
    return status;
}
