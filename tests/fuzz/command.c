/* The text of a build: command lines with a word on each line, lld's JSON, the linker plugin's
 * jobs, and dependency files. */
#include "tests/support/fuzzing.h"
#include "tools/command/backend/clang_backend_args.h"
#include "tools/command/backend/dtlto.h"
#include "tools/command/backend/lld_args.h"
#include "tools/command/backend/plugin_distributor.h"
#include "tools/command/launcher/depfile.h"
#include "tools/command/launcher/plan.h"

static void target(struct tp_arena *arena, struct tp_span input, struct tp_error *err)
{
    struct tp_args words = {.arena = arena};
    for (char *rest = tp_arena_printf(arena, "%.*s", TP_SPAN_ARGS(input)); rest;)
        tp_args_add(&words, strsep(&rest, "\n"));
    struct tp_compiler_command command;
    struct tp_clang_jobs jobs =
        tp_clang_jobs_parse(arena, tp_arena_printf(arena, "%.*s", TP_SPAN_ARGS(input)));
    /* Response files and configuration files would name other files on this machine. */
    jobs.config_files.count = 0;
    if (!memchr(input.data, '@', input.size) && !tp_compiler_command_parse(&words, &command, err))
        tp_plan_create(&command, &jobs);
    tp_depfile_extend(input, &words, true);
    struct tp_backend_files *plugin_jobs = nullptr;
    size_t plugin_job_count = 0;
    tp_plugin_distributor_parse_jobs("input", input, &(struct tp_args){.arena = arena},
                                     &plugin_jobs, &plugin_job_count, err);

    if (memchr(input.data, '@', input.size))
        return;
    struct tp_lld_command line = tp_lld_parse_command(&words);
    struct tp_backend_files backend;
    struct tp_dtlto dtlto;
    struct tp_settings settings = tp_settings_create_default();
    tp_clang_backend_get_files(&words, &backend);
    tp_dtlto_parse_json(arena, "input", input, &dtlto, err);
    tp_codegen_merge_settings(&line.codegen, &settings, err);
    struct tp_args options = tp_codegen_get_backend_options(&line.codegen);
    tp_args_join(&options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, target);
}
