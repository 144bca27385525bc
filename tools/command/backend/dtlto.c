#include "tools/command/backend/dtlto.h"

#include "io/base/file.h"
#include "io/base/path.h"
#include "tools/command/backend/clang_backend_args.h"
#include "tools/command/backend/lld_args.h"

#include <dirent.h>
#include <fnmatch.h>
#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>

#define REMEDY "; expected the JSON that lld writes for a distributor"

static constexpr int MAX_ANCESTORS = 4;

static void release_json(void *json)
{
    json_decref(json);
}

static bool parse_args(const json_t *array, struct tp_args *args)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *arg = json_string_value(json_array_get(array, i));
        if (!arg)
            return false;
        tp_args_add(args, arg);
    }
    return args->count > 0;
}

static enum tp_status parse_jobs(const char *name, const json_t *jobs, struct tp_dtlto *dtlto,
                                 struct tp_error *err)
{
    struct tp_arena *arena = dtlto->common_args.arena;
    dtlto->job_count = json_array_size(jobs);
    dtlto->jobs = TP_NEW(arena, struct tp_backend_files, dtlto->job_count);
    for (size_t i = 0; i < dtlto->job_count; i++) {
        struct tp_args args = {.arena = arena};
        if (!parse_args(json_object_get(json_array_get(jobs, i), "args"), &args) ||
            !tp_clang_backend_get_files(&args, &dtlto->jobs[i]))
            return tp_fail(err, TP_CORRUPT, "%s: job %zu lacks its module, shard or output" REMEDY,
                           name, i + 1);
    }
    return TP_OK;
}

enum tp_status tp_dtlto_parse_json(struct tp_arena *arena, const char *name, struct tp_span json,
                                   struct tp_dtlto *dtlto, struct tp_error *err)
{
    json_error_t json_error;
    json_t *root = json_loadb(json.size ? json.data : "", json.size, 0, &json_error);
    if (!root)
        return tp_fail(err, TP_CORRUPT, "%s:%d: %s" REMEDY, name, json_error.line, json_error.text);
    tp_arena_defer(arena, release_json, root);
    const json_t *common = json_object_get(root, "common"), *jobs = json_object_get(root, "jobs");
    const char *output = json_string_value(json_object_get(common, "linker_output"));
    struct tp_args command = {.arena = arena};
    if (!output || !json_is_array(jobs) || !parse_args(json_object_get(common, "args"), &command))
        return tp_fail(err, TP_CORRUPT, "%s lacks common.linker_output, common.args or jobs" REMEDY,
                       name);
    *dtlto = (struct tp_dtlto){.output = output,
                               .compiler = command.items[0],
                               .common_args = {arena, command.items + 1, command.count - 1}};
    return parse_jobs(name, jobs, dtlto, err);
}

/* Returns /proc/PID/NAME, followed by a NUL. It is empty if it cannot be read. */
static struct tp_span read_proc_file(struct tp_arena *arena, pid_t pid, const char *name)
{
    struct tp_span bytes = {};
    struct tp_error ignored;
    struct tp_buffer *out = tp_buffer_new(arena);
    if (!tp_file_read(arena, tp_arena_printf(arena, "/proc/%d/%s", pid, name), &bytes, &ignored))
        tp_buffer_write_bytes(out, bytes.data, bytes.size);
    tp_buffer_write_bytes(out, "", 1);
    return (struct tp_span){out->data, out->size - 1};
}

static struct tp_dtlto_linker read_process(struct tp_arena *arena, pid_t pid)
{
    struct tp_span line = read_proc_file(arena, pid, "cmdline");
    struct tp_args args = {.arena = arena};
    for (size_t offset = strlen(line.data) + 1; offset < line.size;
         offset += strlen(line.data + offset) + 1)
        tp_args_add(&args, line.data + offset);
    return (struct tp_dtlto_linker){pid, tp_path_get_basename(line.data),
                                    tp_args_expand_response_files(arena, args.items, args.count)};
}

static pid_t get_parent_pid(struct tp_arena *arena, pid_t pid)
{
    static constexpr char label[] = "\nPPid:";
    const char *field = strstr(read_proc_file(arena, pid, "status").data, label);
    return field ? (pid_t)strtol(field + strlen(label), nullptr, 10) : 0;
}

struct tp_dtlto_linker tp_dtlto_find_linker(struct tp_arena *arena)
{
    pid_t pid = getppid();
    for (int depth = 0; depth < MAX_ANCESTORS && pid > 0; depth++) {
        struct tp_dtlto_linker process = read_process(arena, pid);
        if (tp_lld_parse_command(&process.args).has_distributor)
            return process;
        pid = get_parent_pid(arena, pid);
    }
    return (struct tp_dtlto_linker){.args = {.arena = arena}};
}

void tp_dtlto_remove_temporary_files(struct tp_arena *arena, const char *output, pid_t pid)
{
    const char *patterns[] = {
        tp_arena_printf(arena, "*.[0-9]*.%d.native.o", pid),
        tp_arena_printf(arena, "*.[0-9]*.%d.native.o.thinlto.bc", pid),
        tp_arena_printf(arena, "*.%d.dist-file.json", pid),
        tp_arena_printf(arena, "*(* at [0-9]*).[0-9]*.%X.o", (unsigned)pid), /* archive members */
    };
    DIR *directory = opendir(tp_path_get_directory(arena, output));
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));)
        for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
            if (fnmatch(patterns[i], entry->d_name, 0) == 0)
                unlinkat(dirfd(directory), entry->d_name, 0);
    closedir(directory);
}
