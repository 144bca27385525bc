/* Only commands of one frontend job are cached, as compiler caches handle no others.
 *
 * Most of a build's compiles differ only in file names and macros, so they share one entry under a
 * generic key that omits those. The file names are then derived from the command. A listing is
 * stored under that key only if the derived names equal the driver's; any other has an exact key.
 *
 * An entry is the listing, after a digest of the listing and of the configuration that it names. */
#include "tools/command/launcher/job_cache.h"

#include "io/base/file.h"
#include "io/base/path.h"
#include "tools/command/launcher/debug_log.h"
#include "tools/command/launcher/toolchain.h"

#include <stdlib.h>
#include <unistd.h>

struct lookup {
    struct tp_cache *cache;
    const struct tp_compiler_command *command;
    struct tp_clang_job_files derived_files;
    const char *generic_name, *exact_name; /* of the entries; NULL if the command has none */
};

/* Whether the generic key omits the value of `arg`. */
static bool is_per_file_option(const struct tp_clang_arg *arg)
{
    switch (arg->option) {
    case TP_CLANG_OPT_INPUT:
    case TP_CLANG_OPT_o:
    case TP_CLANG_OPT_D:
    case TP_CLANG_OPT_MF:
    case TP_CLANG_OPT_MQ:
    case TP_CLANG_OPT_MT:
        return true;
    default:
        return false;
    }
}

/* The input, or NULL unless there is exactly one and no response file is left unexpanded. */
static const char *find_only_input(const struct tp_compiler_command *command)
{
    static const char *const response_files[] = {"@*", nullptr};
    size_t input_count = 0;
    for (size_t i = 0; i < command->options.count; i++)
        input_count += command->options.items[i].option == TP_CLANG_OPT_INPUT;
    if (input_count != 1 || tp_args_contains_any(&command->arguments, response_files))
        return nullptr;
    return tp_clang_args_get_value(&command->options, TP_CLANG_OPT_INPUT);
}

static struct tp_clang_job_files derive_files(const struct tp_compiler_command *command,
                                              const char *input)
{
    const char *output = tp_clang_args_get_value(&command->options, TP_CLANG_OPT_o);
    const char *depfile = tp_clang_args_get_value(&command->options, TP_CLANG_OPT_MF);
    if (!output)
        output = tp_path_replace_suffix(command->arena, tp_path_get_basename(input), ".o");
    if (!depfile)
        depfile = tp_path_replace_suffix(command->arena, output, ".d");
    return (struct tp_clang_job_files){input, output, depfile};
}

/* A script that stands in for clang may read any variable. */
static void add_environment_to_key(struct tp_arena *arena, const char *compiler,
                                   struct tp_cache_key *key)
{
    static const char *const driver_variables[] = {"PATH=*", "CCC_*", "CLANG_*", nullptr};
    struct tp_span contents = {};
    struct tp_error ignored;
    bool is_script = tp_file_map(arena, compiler, &contents, &ignored) ||
                     (contents.size && contents.data[0] == '#');
    for (char **variable = environ; *variable; variable++)
        if (is_script || tp_arg_is_in_list(*variable, driver_variables))
            tp_cache_key_add_string(key, "variable", *variable);
}

static const char *format_entry_name(struct tp_arena *arena, const struct tp_cache_key *key)
{
    return tp_arena_printf(arena, "%.32s.jobs",
                           tp_digest_format_hex(arena, tp_cache_key_get_digest(key)));
}

static void add_args_to_key(const struct tp_args *args, struct tp_cache_key *key)
{
    for (size_t i = 0; i < args->count; i++)
        tp_cache_key_add_string(key, "argument", args->items[i]);
}

static struct lookup create_lookup(struct tp_cache *cache,
                                   const struct tp_compiler_command *command)
{
    struct tp_arena *arena = command->arena;
    struct lookup lookup = {.cache = cache, .command = command};
    const char *input = find_only_input(command);
    const char *compiler = tp_path_find_program(arena, command->compiler);
    if (!input || !compiler)
        return lookup;
    lookup.derived_files = derive_files(command, input);
    struct tp_cache_key key = tp_cache_key_create("jobs 1");
    struct tp_args query = tp_compiler_command_create_query(command, command->compiler);
    add_args_to_key(&query, &key);
    tp_toolchain_add_file_status_to_key(arena, compiler, &key);
    add_environment_to_key(arena, compiler, &key);
    tp_cache_key_add_string(&key, "directory", tp_path_make_absolute(arena, "."));
    tp_cache_key_add_string(&key, "suffix", tp_path_get_suffix(input));
    for (size_t i = 0; i < command->options.count; i++) {
        const struct tp_clang_arg *arg = &command->options.items[i];
        if (is_per_file_option(arg))
            tp_cache_key_add_u64(&key, "option", arg->option);
        else
            add_args_to_key(&arg->spelling, &key);
    }
    lookup.generic_name = format_entry_name(arena, &key);
    add_args_to_key(&command->arguments, &key);
    lookup.exact_name = format_entry_name(arena, &key);
    return lookup;
}

/* A new configuration file changes the status of its directory. */
static const char *encode_entry(struct tp_arena *arena, const char *listing,
                                const struct tp_clang_jobs *jobs)
{
    struct tp_cache_key key = tp_cache_key_create("job listing");
    struct tp_args config_arguments = tp_clang_jobs_read_config_files(jobs);
    tp_cache_key_add_string(&key, "listing", listing);
    add_args_to_key(&config_arguments, &key);
    for (size_t i = 0; i < jobs->config_directories.count; i++)
        tp_toolchain_add_file_status_to_key(arena, jobs->config_directories.items[i], &key);
    return tp_arena_printf(arena, "%s\n%s",
                           tp_digest_format_hex(arena, tp_cache_key_get_digest(&key)), listing);
}

static const char *get_entry_path(const struct lookup *lookup, const char *name)
{
    return tp_arena_printf(lookup->command->arena, "%s/%s",
                           tp_cache_get_file_directory(lookup->cache), name);
}

/* False if the entry is missing, corrupt or outdated. */
static bool load_entry(const struct lookup *lookup, const char *name, struct tp_clang_jobs *jobs)
{
    struct tp_arena *arena = lookup->command->arena;
    struct tp_span contents;
    struct tp_error ignored;
    if (!name || tp_file_read(arena, get_entry_path(lookup, name), &contents, &ignored))
        return false;
    const char *entry = tp_arena_printf(arena, "%.*s", TP_SPAN_ARGS(contents));
    const char *digest_end = strchr(entry, '\n');
    if (!digest_end)
        return false;
    *jobs = tp_clang_jobs_parse(arena, digest_end + 1);
    return jobs->count == 1 && strcmp(entry, encode_entry(arena, digest_end + 1, jobs)) == 0;
}

static enum tp_status write_entry(void *entry, const char *path, struct tp_error *err)
{
    return tp_file_write(path, tp_span_from_string(entry), err);
}

static bool mentions_file(const struct tp_args *args, const struct tp_clang_job_files *files)
{
    for (size_t i = 0; i < args->count; i++)
        if (strstr(args->items[i], files->output) || strstr(args->items[i], files->depfile))
            return true;
    return false;
}

/* Whether derive_files() gives the job's files, and not by coincidence as in `-Wp,-MD,a.d a.c`. */
static bool has_derived_files(const struct lookup *lookup, const struct tp_clang_job_files *actual,
                              const struct tp_args *config_arguments)
{
    const struct tp_clang_job_files *derived = &lookup->derived_files;
    const struct tp_clang_args *options = &lookup->command->options;
    for (size_t i = 0; i < options->count; i++)
        if (!is_per_file_option(&options->items[i]) &&
            mentions_file(&options->items[i].spelling, derived))
            return false;
    return !mentions_file(config_arguments, derived) && actual->input && actual->output &&
           strcmp(actual->input, derived->input) == 0 &&
           strcmp(actual->output, derived->output) == 0 &&
           (!actual->depfile || strcmp(actual->depfile, derived->depfile) == 0);
}

/* The driver does not list the files that a configuration file includes. */
static bool includes_other_files(const struct tp_args *config_arguments)
{
    static const char *const inclusions[] = {"@*", "--config*", nullptr};
    return tp_args_contains_any(config_arguments, inclusions);
}

static void store_entry(const struct lookup *lookup, const char *listing,
                        const struct tp_clang_jobs *jobs)
{
    struct tp_args config_arguments = tp_clang_jobs_read_config_files(jobs);
    if (!lookup->exact_name || jobs->count != 1 || jobs->items->kind != TP_CLANG_JOB_FRONTEND ||
        includes_other_files(&config_arguments))
        return;
    const char *name = has_derived_files(lookup, &jobs->items->files, &config_arguments)
                           ? lookup->generic_name
                           : lookup->exact_name;
    const char *entry = encode_entry(lookup->command->arena, listing, jobs), *path = nullptr;
    struct tp_error ignored;
    unlink(get_entry_path(lookup, name)); /* it may be outdated */
    (void)tp_cache_ensure_file(lookup->cache, name, write_entry, (void *)entry, &path, &ignored);
}

enum tp_status tp_job_cache_get_jobs(struct tp_cache *cache,
                                     const struct tp_compiler_command *command,
                                     struct tp_clang_jobs *jobs, struct tp_error *err)
{
    struct lookup lookup = create_lookup(cache, command);
    if (load_entry(&lookup, lookup.exact_name, jobs))
        return TP_OK;
    if (load_entry(&lookup, lookup.generic_name, jobs)) {
        if (!jobs->items->files.depfile)
            lookup.derived_files.depfile = nullptr;
        jobs->items->files = lookup.derived_files;
        return TP_OK;
    }
    tp_debug_log("running '%s -###': the command's jobs are not cached", command->compiler);
    const char *listing = nullptr;
    bool is_accepted = false;
    enum tp_status status = tp_clang_jobs_query(command, &listing, &is_accepted, err);
    if (status)
        return status;
    *jobs = tp_clang_jobs_parse(command->arena, listing);
    jobs->is_rejected = !is_accepted;
    if (is_accepted)
        store_entry(&lookup, listing, jobs);
    return TP_OK;
}
