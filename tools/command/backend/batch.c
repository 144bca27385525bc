/* Every job's result goes to a temporary file first. Outputs are written only from those, so a
 * cache hit and a cold run take the same path from there on. */
#include "tools/command/backend/batch.h"

#include "io/base/file.h"
#include "io/base/hash.h"
#include "io/base/path.h"
#include "tools/command/backend/interrupt.h"
#include "tools/command/backend/object_cache.h"
#include "tools/command/backend/optimized_module.h"
#include "tools/command/backend/placeholder_names.h"
#include "tools/command/backend/profile_warnings.h"
#include "tools/command/launcher/debug_log.h"
#include "tools/command/launcher/flags.h"
#include "tools/command/launcher/output_file.h"
#include "tools/plugin/interface/stage_inputs.h"

#include <stdlib.h>

struct batch {
    struct tp_arena *arena;
    const struct tp_batch_request *request;
    struct tp_batch_result *result;
    struct tp_settings settings; /* for the backends' plugin */
    struct tp_args options;      /* of the backend program, without the plugin's settings */
    const char *codegen_profile; /* if the code generator's loaders read the profile; else NULL */
    const char *identity;
    struct tp_digest common_key;
    struct tp_keyed_job *jobs;
};

static bool contains_option(const struct tp_args *options, const char *option)
{
    for (size_t i = 0; i < options->count; i++)
        if (strcmp(options->items[i], option) == 0)
            return true;
    return false;
}

static void choose_options(struct batch *batch)
{
    const struct tp_build_config *config = &batch->result->config;
    struct tp_args required = tp_flags_get_llvm_options(config);
    struct tp_args given = tp_codegen_get_backend_options(&batch->request->codegen);
    batch->options = (struct tp_args){.arena = batch->arena};
    /* A link with thinprof's flags has these already. LLVM uses the last occurrence of each. */
    for (size_t i = 0; i < required.count; i++)
        if (!contains_option(&given, required.items[i]))
            tp_args_add(&batch->options, required.items[i]);
    tp_args_append(&batch->options, given.items, given.count);
    for (size_t i = 0; i < batch->options.count; i++)
        if (strstr(batch->options.items[i], "enable-fs-discriminator"))
            batch->codegen_profile = config->settings.profile;
    batch->settings = tp_build_config_get_pinned_settings(config);
    batch->settings.payload_directory = nullptr;
}

static enum tp_status prepare_batch(struct batch *batch, struct tp_error *err)
{
    const struct tp_batch_request *request = batch->request;
    struct tp_build_config *config = &batch->result->config;
    if (request->codegen.unsupported_option)
        return tp_fail(err, TP_UNSUPPORTED,
                       "'%s' is not supported in a distributed backend; remove it, or link in "
                       "process with the flags of 'thinprof flags --link'",
                       request->codegen.unsupported_option);
    struct tp_build_options build = request->build;
    enum tp_status status = tp_codegen_merge_settings(&request->codegen, &build.settings, err);
    if (!status)
        status =
            tp_build_config_prepare(batch->arena, &build, request->compiler, false, config, err);
    /* A link that has thinprof's flags has already decided on the address map. */
    if (!status && (build.layout || request->codegen.plugin_settings.count == 0))
        status = tp_build_config_prepare_link(config, build.layout, true, err);
    tp_build_config_add_link_settings(config, &config->settings);
    if (!status)
        status = tp_backend_get_identity(batch->arena, &config->toolchain, &batch->identity, err);
    if (!status)
        choose_options(batch);
    return status;
}

static enum tp_status add_options_to_key(const struct batch *batch,
                                         struct tp_job_key_builder *builder, struct tp_error *err)
{
    const struct tp_build_config *config = &batch->result->config;
    struct tp_cache_key *key = &builder->common_key;
    tp_cache_key_add_string(key, "tools", batch->identity);
    tp_build_config_add_to_key(config, key);
    tp_cache_key_add_u64(key, "summaries section", batch->settings.keep != nullptr);
    tp_cache_key_add_string(key, "whole profile",
                            batch->codegen_profile ? config->index.digest : "");
    enum tp_status status = TP_OK;
    for (size_t i = 0; !status && i < batch->options.count; i++) {
        const char *option = batch->options.items[i], *equals = strchr(option, '=');
        tp_cache_key_add_string(key, "option", option);
        /* Some LLVM options name an input file. */
        const char *value = equals ? equals + 1 : option;
        if (tp_path_is_file(value))
            status = tp_job_key_add_file(builder, value, err);
    }
    return status;
}

static enum tp_status make_jobs(struct batch *batch, struct tp_error *err)
{
    const struct tp_batch_request *request = batch->request;
    struct tp_job_key_builder builder = tp_job_key_create_builder(batch->arena);
    const char *directory = nullptr;
    enum tp_status status = add_options_to_key(batch, &builder, err);
    batch->common_key = tp_cache_key_get_digest(&builder.common_key);
    if (!status)
        status = tp_path_create_temp_directory(batch->arena, nullptr, &directory, err);
    for (size_t i = 0; i < request->job_count; i++)
        tp_job_key_register_module(&builder, &request->jobs[i]);
    batch->jobs = TP_NEW(batch->arena, struct tp_keyed_job, request->job_count);
    for (size_t i = 0; !status && i < request->job_count; i++) {
        status = tp_job_key_make_job(&builder, &request->jobs[i], &batch->jobs[i], err);
        batch->jobs[i].job.result_path = tp_arena_printf(batch->arena, "%s/%zu", directory, i);
    }
    return status;
}

static struct tp_backend_invocation make_invocation(const struct batch *batch,
                                                    const struct tp_settings *settings,
                                                    const char *codegen_profile)
{
    struct tp_backend_invocation invocation = {.toolchain = &batch->result->config.toolchain,
                                               .options = {.arena = batch->arena},
                                               .thread_count = batch->request->engine.job_count};
    for (const char **setting = tp_settings_format(batch->arena, settings); *setting; setting++)
        TP_ARGS_ADDF(&invocation.options, TP_SETTING_FLAG "%s", *setting);
    if (settings->index)
        TP_ARGS_ADDF(&invocation.options, "-backend-profile=%s",
                     codegen_profile ? codegen_profile : "/dev/null");
    tp_args_append(&invocation.options, batch->options.items, batch->options.count);
    return invocation;
}

static enum tp_status run_remotely(const struct batch *batch, const struct tp_backend_job *jobs,
                                   size_t job_count, struct tp_error *err)
{
    const struct tp_engine *engine = &batch->request->engine;
    struct tp_settings settings = batch->settings;
    const char *profile = batch->codegen_profile;
    struct tp_exchange exchange;
    enum tp_status status =
        tp_engine_create_exchange(engine, batch->request->program, &exchange, err);
    static const char *const names[] = {"index", "only", "exclude", "layout", "profile"};
    const char **paths[] = {&settings.index, &settings.only, &settings.exclude, &settings.layout,
                            &profile};
    for (size_t i = 0; !status && i < sizeof names / sizeof *names; i++)
        status = tp_remote_add_shared_file(&exchange, names[i], paths[i], err);
    struct tp_backend_invocation invocation = make_invocation(batch, &settings, profile);
    if (!status)
        status =
            tp_remote_write_jobs(&exchange, &invocation, batch->identity, jobs, job_count, err);
    if (!status)
        status = tp_engine_run_jobs(engine, &exchange, invocation.toolchain, job_count, err);
    return status ? status : tp_remote_read_results(&exchange, jobs, job_count, err);
}

static int compare_by_descending_size(const void *left_item, const void *right_item)
{
    const struct tp_keyed_job *left = left_item, *right = right_item;
    return left->module_size_bytes != right->module_size_bytes
               ? TP_COMPARE(right->module_size_bytes, left->module_size_bytes)
               : strcmp(left->job.result_path, right->job.result_path);
}

/* Lists the cache misses, largest first, so that no long job starts last. */
static struct tp_backend_job *list_misses(const struct batch *batch, size_t *miss_count)
{
    size_t job_count = batch->request->job_count;
    struct tp_keyed_job *sorted =
        TP_COPY(batch->arena, struct tp_keyed_job, batch->jobs, job_count);
    qsort(sorted, job_count, sizeof *sorted, compare_by_descending_size);
    struct tp_backend_job *misses = TP_NEW(batch->arena, struct tp_backend_job, job_count);
    for (size_t i = 0; i < job_count; i++)
        if (!sorted[i].is_cache_hit)
            misses[(*miss_count)++] =
                sorted[i].has_optimized_module
                    ? tp_optimized_module_make_job(batch->arena, &sorted[i].job)
                    : sorted[i].job;
    return misses;
}

/* Importing takes a small part of a backend's time, so it always runs on this machine. */
static enum tp_status find_results_by_imports(const struct batch *batch,
                                              struct tp_object_cache *cache, struct tp_error *err)
{
    struct tp_backend_job *jobs = nullptr;
    size_t job_count = 0;
    for (size_t i = 0; i < batch->request->job_count; i++)
        if (batch->jobs[i].needs_import_digest)
            *TP_PUSH(batch->arena, jobs, job_count) = batch->jobs[i].job;
    if (job_count == 0)
        return TP_OK;
    struct tp_backend_invocation invocation =
        make_invocation(batch, &batch->settings, batch->codegen_profile);
    invocation.is_digest_only = true;
    if (batch->request->engine.kind != TP_ENGINE_LOCAL)
        invocation.thread_count = 0;
    enum tp_status status = tp_backend_run_jobs(&invocation, jobs, job_count, err);
    return status ? status : tp_object_cache_get_by_imports(cache, err);
}

static enum tp_status run_misses(const struct batch *batch, struct tp_error *err)
{
    size_t miss_count = 0;
    const struct tp_backend_job *misses = list_misses(batch, &miss_count);
    tp_debug_log("%s: %zu of %zu backends are cache misses", batch->request->program, miss_count,
                 batch->request->job_count);
    if (miss_count == 0)
        return TP_OK;
    struct tp_backend_invocation invocation =
        make_invocation(batch, &batch->settings, batch->codegen_profile);
    enum tp_status status = batch->request->engine.kind == TP_ENGINE_LOCAL
                                ? tp_backend_run_jobs(&invocation, misses, miss_count, err)
                                : run_remotely(batch, misses, miss_count, err);
    if (status || !batch->codegen_profile)
        return status;
    /* The code generator read the profile itself. Fail if it no longer has the digest in the key.
     */
    struct tp_index_file index;
    return tp_stage_inputs_ensure_index(batch->arena, &batch->result->config.settings, &index, err);
}

static void replace_placeholders(struct tp_arena *arena, const struct tp_keyed_job *keyed,
                                 struct tp_backend_result *result)
{
    if (!tp_diagnostics_has_kind(result->messages, TP_BACKEND_IMPORT_DIGEST))
        return;
    struct tp_placeholder_table table = {arena, keyed->promotion_hashes,
                                         keyed->job.module_ids.count};
    result->object = tp_placeholders_replace_in_object(&table, result->object);
    result->messages = tp_placeholders_replace_in_text(&table, result->messages);
}

static enum tp_status write_output(struct tp_arena *scratch, const struct batch *batch,
                                   size_t job_index, struct tp_diagnostic_printer *printer,
                                   struct tp_error *err)
{
    const struct tp_backend_files *files = &batch->request->jobs[job_index];
    struct tp_batch_result *total = batch->result;
    struct tp_span bytes;
    struct tp_backend_result result;
    enum tp_status status = tp_backend_result_read(scratch, batch->jobs[job_index].job.result_path,
                                                   &bytes, &result, err);
    if (status)
        return status;
    replace_placeholders(scratch, &batch->jobs[job_index], &result);
    if (batch->request->writes_messages)
        status =
            tp_file_write(tp_arena_printf(scratch, "%s" TP_BACKEND_MESSAGES_SUFFIX, files->output),
                          result.messages, err);
    else
        tp_diagnostics_print(printer, files->module, result.messages);
    total->has_errors |= tp_diagnostics_has_error(result.messages, printer->style);
    total->has_raw_output |= tp_diagnostics_has_kind(result.messages, TP_BACKEND_RAW_OUTPUT);
    total->mentions_module_ids |= result.mentioned_ids.size > 0;
    if (status || total->has_errors)
        return status;
    const char *module_id = files->module_id ? files->module_id : files->module;
    const char *payload_directory = total->config.settings.payload_directory;
    status = tp_link_summaries_add_payloads(&total->summaries, files->module, result.payload, err);
    if (!status && payload_directory && result.payload.size)
        status = tp_file_write(
            tp_stage_payload_get_path(scratch, payload_directory, tp_span_from_string(module_id)),
            result.payload, err);
    if (status)
        return status;
    return batch->request->writes_to_stdout ? tp_output_file_save(files->output, result.object, err)
                                            : tp_file_write(files->output, result.object, err);
}

static enum tp_status write_outputs(const struct batch *batch, struct tp_error *err)
{
    FILE *remark_stream = batch->request->writes_to_stdout ? stderr : stdout;
    struct tp_diagnostic_printer printer = {&batch->request->diagnostics, remark_stream, stderr,
                                            false};
    struct tp_arena *scratch = tp_arena_new_child(batch->arena);
    enum tp_status status = TP_OK;
    for (size_t i = 0; !status && i < batch->request->job_count; i++) {
        tp_arena_reset(scratch);
        status = tp_interrupt_check(err);
        if (!status)
            status = write_output(scratch, batch, i, &printer, err);
    }
    tp_arena_free(scratch);
    if (!status && batch->result->has_errors)
        return tp_fail(err, TP_IO, "%s: a backend failed; see the errors above",
                       batch->request->program);
    return status;
}

static enum tp_status write_summaries(const struct batch *batch, struct tp_error *err)
{
    struct tp_batch_result *result = batch->result;
    result->summaries.profile_path = result->config.settings.profile;
    result->summaries.baseline_path = result->config.baseline_path;
    if (!result->config.summaries || (batch->request->job_count == 1 && batch->jobs->is_unused))
        return TP_OK;
    return tp_link_summaries_write(&result->summaries, result->config.summaries,
                                   batch->request->program, result->config.index.path,
                                   tp_link_summaries_explain_absence(&batch->request->codegen),
                                   err);
}

enum tp_status tp_batch_run(struct tp_arena *arena, const struct tp_batch_request *request,
                            struct tp_batch_result *result, struct tp_error *err)
{
    *result = (struct tp_batch_result){.summaries = {.arena = arena}};
    struct batch batch = {.arena = arena, .request = request, .result = result};
    enum tp_status status = prepare_batch(&batch, err);
    if (!status)
        status = make_jobs(&batch, err);
    struct tp_object_cache cache = {.arena = arena,
                                    .cache = result->config.cache,
                                    .settings = &batch.settings,
                                    .jobs = batch.jobs,
                                    .job_count = request->job_count,
                                    .program = request->program,
                                    .common_hash =
                                        tp_hash_bytes(0, tp_digest_get_span(&batch.common_key))};
    if (!status)
        status = tp_object_cache_get(&cache, err);
    if (!status)
        status = find_results_by_imports(&batch, &cache, err);
    if (!status)
        status = tp_object_cache_get_optimized(&cache, err);
    if (!status)
        status = run_misses(&batch, err);
    if (!status)
        status = tp_object_cache_put(&cache, err);
    if (!status)
        status = write_outputs(&batch, err);
    if (!status)
        tp_profile_warnings_check_presence(&result->summaries, request->program);
    return status ? status : write_summaries(&batch, err);
}
