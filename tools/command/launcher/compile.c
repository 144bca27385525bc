/* The flags hold a result key in place of paths and digests, and the settings go in the
 * environment, which compiler caches do not hash. A first compile's result key covers the whole
 * profile. Later compiles reuse that key while the profile dependencies of the first are current.
 *
 * Reuse is speculative: the sources may have changed, so that the cache's entry under the key was
 * made with any of the profiles that the key was used with. It is safe because every object carries
 * its own dependencies. An object whose dependencies are outdated is discarded, with its
 * diagnostics, and another key is tried. */
#include "tools/command/launcher/compile.h"

#include "io/base/file.h"
#include "io/base/hash.h"
#include "io/base/path.h"
#include "tools/command/launcher/ccache.h"
#include "tools/command/launcher/debug_log.h"
#include "tools/command/launcher/elf_file.h"
#include "tools/command/launcher/flags.h"
#include "tools/command/launcher/manifest.h"
#include "tools/command/launcher/miss_log.h"
#include "tools/command/launcher/process.h"
#include "tools/plugin/interface/sections.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

enum {
    /* Result keys of this profile that may be reused with others. The next one never is. */
    REUSABLE_KEY_COUNT = 3
};

struct compile {
    const struct tp_compile_request *request;
    struct tp_arena *arena;
    uint64_t unhashed_inputs_hash;
    struct tp_buffer *diagnostics; /* of the latest run, or NULL to print them directly */
    bool keeps_static_names;       /* -funique-internal-linkage-names has failed */
    int exit_status;
};

static uint64_t hash_file(struct tp_arena *arena, const char *path)
{
    struct tp_span contents = {};
    struct tp_error ignored; /* the compiler reports it */
    if (!tp_path_is_file(path) || tp_file_read(arena, path, &contents, &ignored))
        return 0;
    return tp_hash_bytes(0, contents);
}

/* Of a file, or of the precompiled modules in a directory, in any order. */
static uint64_t hash_input(struct tp_arena *arena, const char *path)
{
    DIR *directory = opendir(path);
    if (!directory)
        return hash_file(arena, path);
    uint64_t sum = 0;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (strcmp(tp_path_get_suffix(entry->d_name), ".pcm") == 0)
            sum += tp_hash_add_span(
                hash_file(arena, tp_arena_printf(arena, "%s/%s", path, entry->d_name)),
                tp_span_from_string(entry->d_name));
    closedir(directory);
    return sum;
}

static uint64_t hash_inputs(const struct tp_args *paths)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < paths->count; i++) {
        struct tp_arena *scratch = tp_arena_new_child(paths->arena);
        hash = tp_hash_add(hash, hash_input(scratch, paths->items[i]));
        tp_arena_free(scratch);
    }
    return hash;
}

/* LLVM's code generator has a loader of its own for flow-sensitive discriminators. */
static bool does_codegen_read_profile(const struct tp_compile_request *request)
{
    return request->plan->emits_native_code &&
           (request->config->index.profile_flags.fs_discriminators ||
            request->plan->enables_fs_discriminators);
}

static void add_compile_flags(const struct compile *compile, const struct tp_digest *result_key,
                              struct tp_args *command)
{
    const struct tp_build_config *config = compile->request->config;
    struct tp_cache_key key = tp_cache_key_create("launcher");
    tp_cache_key_add_bytes(&key, "result key", result_key->bytes, sizeof result_key->bytes);
    tp_cache_key_add_u64(&key, "unhashed inputs", compile->unhashed_inputs_hash);
    struct tp_settings settings = {
        .launcher = tp_digest_format_hex(compile->arena, tp_cache_key_get_digest(&key))};
    /* ccache hashes the whole placeholder, so it is empty unless a code generator may read it. */
    const char *placeholder_profile =
        does_codegen_read_profile(compile->request)
            ? config->settings.profile
            : tp_arena_printf(compile->arena, "%s/empty.prof", config->toolchain.directory);
    tp_flags_add_compile(config, &settings, placeholder_profile, command);
    if (compile->keeps_static_names)
        tp_args_add(command, "-fno-unique-internal-linkage-names");
}

/* With no `result_key`, the command gets no compile flags. */
static enum tp_status run_compiler(struct compile *compile, const struct tp_digest *result_key,
                                   struct tp_error *err)
{
    const struct tp_compile_request *request = compile->request;
    struct tp_process process = {.command = {.arena = compile->arena},
                                 .error_output = compile->diagnostics,
                                 .emulates_terminal = true};
    tp_args_extend(&process.command, &request->command->launchers);
    tp_args_add(&process.command, request->command->compiler);
    size_t first_index = process.command.count;
    if (result_key)
        add_compile_flags(compile, result_key, &process.command);
    tp_args_extend(&process.command, &request->extra_flags);
    tp_args_extend(&process.command, &request->plan->arguments);
    if (compile->diagnostics)
        compile->diagnostics->size = 0;
    enum tp_status status = tp_args_spill_to_response_file(&process.command, first_index, err);
    if (!status)
        status = tp_process_run(&process, err);
    compile->exit_status = process.exit_status;
    return status;
}

static bool can_omit_unique_names(const struct compile *compile)
{
    return tp_flags_has_unique_names(compile->request->config) && !compile->keeps_static_names &&
           !compile->request->plan->reads_stream;
}

/* The attributes `alias` and `ifunc` name their target in a string, which clang does not change
 * when -funique-internal-linkage-names renames a static target. Such a source is compiled without
 * it. */
static enum tp_status run_compiler_with_retry(struct compile *compile,
                                              const struct tp_digest *result_key,
                                              struct tp_error *err)
{
    enum tp_status status = run_compiler(compile, result_key, err);
    if (status || !compile->exit_status || !can_omit_unique_names(compile) ||
        !tp_process_output_contains(tp_buffer_get_span(compile->diagnostics),
                                    " must point to a defined "))
        return status;
    tp_debug_log("compiling again without unique names: an alias or ifunc names a static function");
    compile->keeps_static_names = true;
    return run_compiler(compile, result_key, err);
}

static void export_settings(struct tp_arena *arena, const struct tp_settings *settings)
{
    const char **values = tp_settings_format(arena, settings);
    /* The NULL after the last value removes any inherited variable of that index. */
    for (size_t i = 0; i == 0 || values[i - 1]; i++)
        tp_process_set_variable(arena, tp_arena_printf(arena, TP_SETTING_VARIABLE, i), values[i]);
}

/* The result key of that `index` among those that cover the whole profile and baseline. */
static struct tp_digest compute_result_key(const struct tp_build_config *config, unsigned index)
{
    struct tp_cache_key key = tp_cache_key_create("result");
    tp_build_config_add_to_key(config, &key);
    tp_cache_key_add_string(&key, "profile", config->index.digest);
    tp_cache_key_add_string(&key, "baseline",
                            config->baseline_digest ? config->baseline_digest : "");
    tp_cache_key_add_u64(&key, "index", index);
    return tp_cache_key_get_digest(&key);
}

static struct tp_digest compute_settings_key(const struct tp_build_config *config)
{
    struct tp_cache_key key = tp_cache_key_create("settings");
    tp_build_config_add_to_key(config, &key);
    return tp_cache_key_get_digest(&key);
}

static uint64_t hash_string(const char *string)
{
    return string ? tp_hash_bytes(0, tp_span_from_string(string)) : 0;
}

/* Lists the inputs of a compile that thinprof's key covers, except for the profile. */
static struct tp_miss describe_compile(const struct compile *compile,
                                       const struct tp_manifest *manifest)
{
    const struct tp_plan *plan = compile->request->plan;
    const struct tp_build_config *config = compile->request->config;
    struct tp_digest settings_key = compute_settings_key(config);
    struct tp_miss miss = {
        .manifest = manifest, .kind = "compile", .output = plan->object, .name = plan->source};
    tp_miss_add_input(&miss, "its source file", hash_file(compile->arena, plan->source));
    tp_miss_add_input(&miss, "its arguments", hash_string(tp_args_join(&plan->arguments)));
    tp_miss_add_input(&miss, "thinprof's options or version",
                      tp_hash_bytes(0, tp_digest_get_span(&settings_key)));
    tp_miss_add_input(&miss, "the baseline", hash_string(config->baseline_digest));
    return miss;
}

/* It holds no paths. Two compiles with the same manifest key cost each other only a cache miss. */
static struct tp_digest compute_manifest_key(const struct compile *compile)
{
    const struct tp_plan *plan = compile->request->plan;
    struct tp_cache_key key = tp_cache_key_create("compile");
    tp_build_config_add_to_key(compile->request->config, &key);
    tp_cache_key_add_u64(&key, "source", hash_file(compile->arena, plan->source));
    tp_cache_key_add_string(&key, "name", tp_path_get_basename(plan->source));
    for (size_t i = 0; i < plan->arguments.count; i++)
        if (!strchr(plan->arguments.items[i], '/'))
            tp_cache_key_add_string(&key, "argument", plan->arguments.items[i]);
    return tp_cache_key_get_digest(&key);
}

/* False unless the object holds exactly one stage payload. That of a fat object's native code has
 * the dependencies of its bitcode too. */
static bool read_dependencies(struct tp_arena *arena, const char *object,
                              struct tp_profile_dependencies *dependencies)
{
    struct tp_span contents;
    struct tp_error ignored;
    if (tp_file_read(arena, object, &contents, &ignored))
        return false;
    struct tp_span section;
    bool is_native = tp_elf_find_section(contents, TP_SUMMARIES_SECTION, &section);
    struct tp_cursor in = tp_cursor_create(object, is_native ? section : contents);
    struct tp_stage_payload payload, second_payload;
    if (!tp_stage_payload_find_next(&in, &payload) ||
        tp_stage_payload_find_next(&in, &second_payload))
        return false;
    *dependencies = payload.dependencies;
    return true;
}

enum attempt_outcome {
    ATTEMPT_FINAL, /* the object is current, or the compile failed */
    ATTEMPT_OUTDATED,
    ATTEMPT_UNVERIFIABLE
};

/* Checks the object of a compile with `result_key`, and records it in `manifest` if it is current.
 * `cached` is the manifest's entry with that key and current dependencies, or NULL. */
static enum attempt_outcome verify_object(const struct compile *compile,
                                          const struct tp_manifest *manifest,
                                          const struct tp_digest *result_key,
                                          const struct tp_manifest_entry *cached)
{
    const char *object = compile->request->plan->object;
    struct tp_manifest_entry entry = {.result_key = *result_key};
    if (!read_dependencies(compile->arena, object, &entry.dependencies))
        return ATTEMPT_UNVERIFIABLE;
    if (cached && entry.dependencies.results_digest == cached->dependencies.results_digest)
        return ATTEMPT_FINAL;
    if (tp_manifest_are_dependencies_current(manifest, &entry.dependencies)) {
        tp_manifest_add_result(manifest, &entry);
        struct tp_miss miss = describe_compile(compile, manifest);
        tp_miss_add_dependencies(&miss, &entry.dependencies);
        tp_miss_log_changes(&miss, "its manifest was evicted");
        return ATTEMPT_FINAL;
    }
    tp_debug_log("%s: the compiler cache's object was made with another profile", object);
    unlink(object);
    return ATTEMPT_OUTDATED;
}

/* Tries the manifest's result key, then the reusable keys of this profile, then the exact key. */
static enum tp_status compile_with_manifest(struct compile *compile,
                                            const struct tp_manifest *manifest,
                                            struct tp_error *err)
{
    const struct tp_manifest_entry *cached = tp_manifest_find_result(manifest);
    tp_debug_log("%s: %s", compile->request->plan->source,
                 cached ? "reusing a result key: the module's profile dependencies are unchanged"
                        : "using a new result key: no earlier compile has current dependencies");
    enum attempt_outcome outcome = ATTEMPT_OUTDATED;
    for (int i = cached ? -1 : 0; outcome == ATTEMPT_OUTDATED && i < REUSABLE_KEY_COUNT; i++) {
        struct tp_digest key =
            i < 0 ? cached->result_key : compute_result_key(compile->request->config, (unsigned)i);
        if (i >= 0 && cached && memcmp(key.bytes, cached->result_key.bytes, sizeof key.bytes) == 0)
            continue;
        enum tp_status status = run_compiler_with_retry(compile, &key, err);
        if (status || compile->exit_status)
            return status;
        outcome = verify_object(compile, manifest, &key, i < 0 ? cached : nullptr);
    }
    if (outcome == ATTEMPT_FINAL)
        return TP_OK;
    tp_debug_log("the key covers the whole profile: no object could be verified");
    struct tp_digest exact_key = compute_result_key(compile->request->config, REUSABLE_KEY_COUNT);
    return run_compiler_with_retry(compile, &exact_key, err);
}

static void log_whole_profile_key(const struct compile *compile, const struct tp_manifest *manifest,
                                  const char *reason)
{
    tp_debug_log("the key covers the whole profile: %s", reason);
    if (!compile->request->plan->source || !compile->request->plan->object)
        return;
    struct tp_miss miss = describe_compile(compile, manifest);
    tp_miss_add_input(
        &miss,
        tp_arena_printf(compile->arena, "the profile, which the key covers whole (%s)", reason),
        hash_string(compile->request->config->index.digest));
    tp_miss_log_changes(&miss, nullptr);
}

static enum tp_status compile_with_prelink(struct compile *compile, struct tp_error *err)
{
    const struct tp_build_config *config = compile->request->config;
    const struct tp_plan *plan = compile->request->plan;
    struct tp_settings settings = tp_build_config_get_pinned_settings(config);
    export_settings(compile->arena, &settings);
    tp_ccache_ignore_installation(compile->request->command, config->toolchain.directory);
    compile->unhashed_inputs_hash = hash_inputs(&plan->unhashed_inputs);
    const char *whole_profile_reason = does_codegen_read_profile(compile->request)
                                           ? "the code generator reads it"
                                           : plan->whole_profile_reason;
    struct tp_manifest manifest = {
        .arena = compile->arena, .cache = config->cache, .settings = &settings};
    if (!config->settings.profile || whole_profile_reason) {
        if (config->settings.profile)
            log_whole_profile_key(compile, &manifest, whole_profile_reason);
        if (can_omit_unique_names(compile))
            compile->diagnostics = tp_buffer_new(compile->arena);
        struct tp_digest exact_key = compute_result_key(config, REUSABLE_KEY_COUNT);
        return run_compiler_with_retry(compile, &exact_key, err);
    }
    manifest.key = compute_manifest_key(compile);
    compile->diagnostics = tp_buffer_new(compile->arena);
    return compile_with_manifest(compile, &manifest, err);
}

enum tp_status tp_compile_run(const struct tp_compile_request *request, int *exit_status,
                              struct tp_error *err)
{
    struct compile compile = {.request = request, .arena = request->config->arena};
    enum tp_status status = request->plan->annotates ? compile_with_prelink(&compile, err)
                                                     : run_compiler(&compile, nullptr, err);
    if (compile.diagnostics && compile.diagnostics->size)
        (void)fwrite(compile.diagnostics->data, 1, compile.diagnostics->size, stderr);
    *exit_status = compile.exit_status;
    return status;
}
