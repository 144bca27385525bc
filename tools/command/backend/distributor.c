#include "tools/command/backend/distributor.h"

#include "io/base/file.h"
#include "io/base/hash.h"
#include "io/base/map.h"
#include "tools/command/backend/batch.h"
#include "tools/command/backend/clang_backend_args.h"
#include "tools/command/backend/dtlto.h"
#include "tools/command/backend/interrupt.h"
#include "tools/command/backend/lld_args.h"
#include "tools/command/backend/profile_warnings.h"
#include "tools/command/backend/shard.h"

#include <signal.h>
#include <sys/prctl.h>

struct distribution {
    struct tp_arena *arena;
    const struct tp_distributor *distributor;
    struct tp_dtlto dtlto;
    struct tp_dtlto_linker linker;
    struct tp_lld_command command;
    struct tp_batch_result result;
    const char *renamed_module; /* one that is not named on lld's command line, or NULL */
    bool has_engine_failed;
};

/* lld's cache is keyed by lld's own command line, which does not cover a distributor's options. */
static enum tp_status check_linker_cache(const struct distribution *distribution,
                                         struct tp_error *err)
{
    const struct tp_build_options *build = &distribution->distributor->build;
    bool has_options = build->summaries || build->layout ||
                       *tp_settings_format(distribution->arena, &build->settings);
    if (!distribution->command.has_cache ||
        (distribution->command.codegen.plugin_settings.count && !has_options))
        return TP_OK;
    return tp_fail(err, TP_USAGE,
                   "lld's --thinlto-cache-dir would return objects made with an older profile; "
                   "remove it, as 'thinprof distribute' has its own cache");
}

/* A member of an archive, also of a thin one, has another identifier than in process. */
static const char *find_renamed_module(const struct distribution *distribution)
{
    const struct tp_args *inputs = &distribution->command.inputs;
    struct tp_map input_set = {.arena = distribution->arena};
    for (size_t i = 0; i < inputs->count; i++)
        *tp_map_get_or_insert(&input_set, tp_hash_bytes(0, tp_span_from_string(inputs->items[i]))) =
            0;
    for (size_t i = 0; i < distribution->dtlto.job_count; i++) {
        const char *module = distribution->dtlto.jobs[i].module;
        if (tp_map_get(&input_set, tp_hash_bytes(0, tp_span_from_string(module))) == TP_NONE)
            return module;
    }
    return nullptr;
}

static enum tp_status read_link(struct distribution *distribution, struct tp_error *err)
{
    struct tp_arena *arena = distribution->arena;
    const char *json_path = distribution->distributor->json_path;
    distribution->linker = tp_dtlto_find_linker(arena);
    distribution->command = tp_lld_parse_command(&distribution->linker.args);
    struct tp_span json;
    enum tp_status status = tp_file_read(arena, json_path, &json, err);
    if (!status)
        status = tp_dtlto_parse_json(arena, json_path, json, &distribution->dtlto, err);
    if (status)
        return status;
    distribution->renamed_module = find_renamed_module(distribution);
    for (size_t i = 0; !status && i < distribution->dtlto.job_count; i++)
        status = tp_shard_check_path(distribution->dtlto.jobs[i].module,
                                     distribution->dtlto.jobs[i].module, err);
    return status ? status : check_linker_cache(distribution, err);
}

static enum tp_status make_request(const struct distribution *distribution,
                                   struct tp_batch_request *request, struct tp_error *err)
{
    const struct tp_lld_command *command = &distribution->command;
    const struct tp_dtlto *dtlto = &distribution->dtlto;
    *request = (struct tp_batch_request){.build = distribution->distributor->build,
                                         .codegen = command->codegen,
                                         .engine = distribution->distributor->engine,
                                         .diagnostics = command->diagnostics,
                                         .compiler = dtlto->compiler,
                                         .program = dtlto->output,
                                         .jobs = dtlto->jobs,
                                         .job_count = dtlto->job_count};
    request->diagnostics.program = distribution->linker.program;
    if (!request->engine.job_count && request->engine.kind == TP_ENGINE_LOCAL)
        request->engine.job_count = command->job_count;
    /* The JSON's arguments are a partial translation of lld's own, plus the remote compiler's. */
    const struct tp_args *clang_args =
        distribution->linker.pid ? &command->remote_compiler_args : &dtlto->common_args;
    return clang_args->count
               ? tp_clang_backend_apply_options(dtlto->compiler, clang_args, &request->codegen, err)
               : TP_OK;
}

static enum tp_status run_jobs(struct distribution *distribution, struct tp_error *err)
{
    struct tp_batch_request request;
    enum tp_status status = make_request(distribution, &request, err);
    if (status)
        return status;
    status = tp_batch_run(distribution->arena, &request, &distribution->result, err);
    distribution->has_engine_failed =
        status && request.engine.kind != TP_ENGINE_LOCAL && !distribution->result.has_errors;
    /* With lld's cache, the jobs are only some of the link's modules. */
    if (status || distribution->command.has_cache)
        return status;
    return tp_profile_warnings_check_coverage(
        &distribution->result.config, &distribution->result.summaries, &distribution->command,
        distribution->dtlto.output, err);
}

/* Runs the jobs, but fails where the user could tell the link from one in process. */
static enum tp_status run_jobs_transparently(struct distribution *distribution,
                                             struct tp_error *err)
{
    const char *renamed = distribution->renamed_module;
    const char *option = distribution->command.object_name_option;
    if (renamed && option)
        return tp_fail(err, TP_UNSUPPORTED, "'%s' uses the names of objects, and DTLTO renames %s",
                       option, renamed);
    enum tp_status status = run_jobs(distribution, err);
    if (distribution->result.has_errors)
        return tp_fail(err, TP_UNSUPPORTED, "a backend reported an error");
    if (!status && distribution->result.has_raw_output)
        return tp_fail(err, TP_UNSUPPORTED, "a backend printed output that is not a diagnostic");
    if (!status && renamed && distribution->result.mentions_module_ids)
        return tp_fail(err, TP_UNSUPPORTED, "a diagnostic names a module, and DTLTO renames %s",
                       renamed);
    return status;
}

static const char *get_outcome_path(struct tp_arena *arena, const char *directory)
{
    return tp_arena_printf(arena, "%s/outcome", directory);
}

void tp_distributor_lock_directory(struct tp_arena *arena, const char *directory)
{
    tp_file_lock(arena, tp_arena_printf(arena, "%s/lock", directory));
}

static void write_outcome(const struct distribution *distribution, const char *failure)
{
    struct tp_arena *arena = distribution->arena;
    enum tp_distribution_outcome outcome =
        distribution->has_engine_failed ? TP_DISTRIBUTION_ENGINE_FAILED
        : failure                       ? TP_DISTRIBUTION_DECLINED
        : distribution->renamed_module  ? TP_DISTRIBUTION_COMPLETE_RENAMED
                                        : TP_DISTRIBUTION_COMPLETE;
    const char *text = tp_arena_printf(arena, "%c%s", outcome, failure ? failure : "");
    struct tp_error ignored; /* the wrapper then reads TP_DISTRIBUTION_NONE */
    tp_file_write(get_outcome_path(arena, distribution->distributor->outcome_directory),
                  tp_span_from_string(text), &ignored);
}

enum tp_distribution_outcome tp_distributor_read_outcome(struct tp_arena *arena,
                                                         const char *outcome_directory,
                                                         const char **reason)
{
    tp_distributor_lock_directory(arena, outcome_directory);
    struct tp_span text;
    struct tp_error ignored;
    if (tp_file_read(arena, get_outcome_path(arena, outcome_directory), &text, &ignored) ||
        text.size == 0)
        return TP_DISTRIBUTION_NONE;
    *reason = tp_arena_printf(arena, "%.*s", (int)text.size - 1, text.data + 1);
    return text.data[0];
}

static enum tp_status distribute_jobs(struct tp_arena *arena, void *context, struct tp_error *err)
{
    struct distribution distribution = {.arena = arena, .distributor = context};
    bool is_wrapped = distribution.distributor->outcome_directory != nullptr;
    enum tp_status status = read_link(&distribution, err);
    if (!status && distribution.dtlto.job_count)
        status =
            is_wrapped ? run_jobs_transparently(&distribution, err) : run_jobs(&distribution, err);
    if (is_wrapped)
        write_outcome(&distribution, status ? err->message : nullptr);
    if (distribution.linker.pid && distribution.dtlto.output && tp_interrupt_check(err)) {
        tp_dtlto_remove_temporary_files(arena, distribution.dtlto.output, distribution.linker.pid);
        return TP_IO;
    }
    return status;
}

enum tp_status tp_distributor_run(struct tp_arena *arena, struct tp_distributor *distributor,
                                  struct tp_error *err)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM); /* lld does not pass signals on */
    if (distributor->outcome_directory)
        tp_distributor_lock_directory(arena, distributor->outcome_directory);
    return tp_interrupt_guard(arena, distribute_jobs, distributor, err);
}
