#include "tools/command/launcher/clang_jobs.h"

#include "io/base/file.h"
#include "tools/command/launcher/process.h"

/* The driver passes -L to the linker only, so this identifies the link whatever its program is. */
#define LINK_MARKER "-L/thinprof-link-marker"

enum tp_status tp_clang_jobs_query(const struct tp_compiler_command *command, const char **listing,
                                   bool *is_accepted, struct tp_error *err)
{
    /* -v adds the directories of configuration files. */
    static const char *const query_options[] = {"-###", "-v", "--start-no-unused-arguments",
                                                LINK_MARKER, "--end-no-unused-arguments"};
    struct tp_process driver = {.command =
                                    tp_compiler_command_create_query(command, command->compiler),
                                .stdout_path = "/dev/null",
                                .error_output = tp_buffer_new(command->arena)};
    tp_args_append(&driver.command, query_options, sizeof query_options / sizeof *query_options);
    size_t first_index = driver.command.count;
    tp_args_extend(&driver.command, &command->arguments);
    enum tp_status status = tp_args_spill_to_response_file(&driver.command, first_index, err);
    if (!status)
        status = tp_process_run(&driver, err);
    if (!status && driver.exit_status > TP_SIGNAL_STATUS_BASE)
        status = tp_process_check_status(&driver, err);
    tp_buffer_write_bytes(driver.error_output, "", 1);
    *listing = driver.error_output->data;
    *is_accepted = driver.exit_status == 0;
    return status;
}

/* Reads a job's line, ` "A" "B"`, and moves `*text` past it. A backslash escapes one character, and
 * a newline may occur inside the quotes. */
static struct tp_args parse_quoted_arguments(struct tp_arena *arena, char **text)
{
    struct tp_args command = {.arena = arena};
    char *in = *text;
    while (tp_arg_strip_prefix(in, " \"")) {
        char *out = in += 2;
        tp_args_add(&command, out);
        for (; *in && *in != '"'; in++) {
            in += in[0] == '\\' && in[1];
            *out++ = *in;
        }
        in += *in == '"';
        *out = '\0';
    }
    *text = in;
    return command;
}

static struct tp_clang_job create_job(struct tp_args command)
{
    struct tp_clang_job job = {.kind = TP_CLANG_JOB_OTHER, .command = command};
    if (command.count > 1 && strcmp(command.items[1], "-cc1") == 0) {
        struct tp_args arguments = {command.arena, command.items + 2, command.count - 2};
        job.kind = TP_CLANG_JOB_FRONTEND;
        job.options = tp_clang_args_parse(&arguments, TP_CLANG_CC1);
        job.files.input = tp_clang_args_get_value(&job.options, TP_CLANG_OPT_INPUT);
        job.files.output = tp_clang_args_get_value(&job.options, TP_CLANG_OPT_o);
        job.files.depfile = tp_clang_args_get_value(&job.options, TP_CLANG_OPT_dependency_file);
        return job;
    }
    for (size_t i = 1; i < command.count; i++)
        if (strcmp(command.items[i], LINK_MARKER) == 0)
            job.kind = TP_CLANG_JOB_LINK;
    return job;
}

static void parse_header_line(struct tp_clang_jobs *jobs, const char *line)
{
    const char *path = nullptr;
    if (tp_arg_match_prefix(line, "Configuration file: ", &path))
        tp_args_add(&jobs->config_files, path);
    else if (tp_arg_match_prefix(line, "InstalledDir: ", &path) ||
             tp_arg_match_prefix(line, "System configuration file directory: ", &path) ||
             tp_arg_match_prefix(line, "User configuration file directory: ", &path))
        tp_args_add(&jobs->config_directories, path);
}

struct tp_clang_jobs tp_clang_jobs_parse(struct tp_arena *arena, const char *listing)
{
    struct tp_clang_jobs jobs = {.config_files.arena = arena, .config_directories.arena = arena};
    for (char *text = tp_arena_printf(arena, "%s", listing); text;) {
        struct tp_args command = parse_quoted_arguments(arena, &text);
        if (command.count)
            *TP_PUSH(arena, jobs.items, jobs.count) = create_job(command);
        parse_header_line(&jobs, strsep(&text, "\n"));
    }
    return jobs;
}

const struct tp_clang_job *tp_clang_jobs_find(const struct tp_clang_jobs *jobs,
                                              enum tp_clang_job_kind kind)
{
    for (size_t i = 0; i < jobs->count; i++)
        if (jobs->items[i].kind == kind)
            return &jobs->items[i];
    return nullptr;
}

struct tp_args tp_clang_jobs_read_config_files(const struct tp_clang_jobs *jobs)
{
    struct tp_arena *arena = jobs->config_files.arena;
    struct tp_args arguments = {.arena = arena};
    for (size_t i = 0; i < jobs->config_files.count; i++) {
        struct tp_span contents;
        struct tp_error ignored; /* the compiler reports it */
        if (tp_file_read(arena, jobs->config_files.items[i], &contents, &ignored))
            continue;
        for (char *text = tp_arena_printf(arena, "%.*s", TP_SPAN_ARGS(contents)); text;) {
            const char *line = strsep(&text, "\n");
            if (line[strspn(line, " \t")] != '#')
                tp_args_split(&arguments, line);
        }
    }
    return arguments;
}
