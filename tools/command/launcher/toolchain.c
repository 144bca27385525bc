#include "tools/command/launcher/toolchain.h"

#include "io/base/count.h"
#include "io/base/file.h"
#include "io/base/path.h"
#include "tools/command/launcher/elf_file.h"
#include "tools/command/launcher/process.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    MAX_PLUGIN_COUNT = 16
};

/* The LLVM versions for which a plugin is installed, newest first. */
struct plugin_versions {
    size_t count;
    unsigned items[MAX_PLUGIN_COUNT];
};

struct version_query {
    struct tp_arena *arena;
    const char *compiler;
    unsigned version; /* the result, or 0 */
};

/* The decimal number that follows the first `prefix` in `text`, or 0. */
static unsigned parse_number_after(struct tp_span text, const char *prefix)
{
    const char *match = text.size ? memmem(text.data, text.size, prefix, strlen(prefix)) : nullptr;
    if (!match)
        return 0;
    unsigned number = 0;
    for (const char *digit = match + strlen(prefix);
         digit < text.data + text.size && *digit >= '0' && *digit <= '9'; digit++)
        number = number * 10 + (unsigned)(*digit - '0');
    return number;
}

/* The major version in the output of clang's or lld's --version, or 0. */
static unsigned parse_version(struct tp_span output)
{
    unsigned version = parse_number_after(output, "clang version ");
    return version ? version : parse_number_after(output, "LLD ");
}

/* Runs the compiler with --version, and writes its output to `path` unless that is NULL. */
static enum tp_status run_version_query(void *context, const char *path, struct tp_error *err)
{
    struct version_query *query = context;
    struct tp_process process = {.command = {.arena = query->arena},
                                 .output = tp_buffer_new(query->arena)};
    tp_args_add(&process.command, query->compiler);
    tp_args_add(&process.command, "--version");
    enum tp_status status = tp_process_run_checked(&process, err);
    if (status)
        return status;
    query->version = parse_version(tp_buffer_get_span(process.output));
    if (!query->version)
        return tp_fail(err, TP_UNSUPPORTED,
                       "%s is not clang; thinprof runs only clang, clang++ and ld.lld",
                       query->compiler);
    return path ? tp_file_write(path, tp_buffer_get_span(process.output), err) : TP_OK;
}

void tp_toolchain_add_file_status_to_key(struct tp_arena *arena, const char *path,
                                         struct tp_cache_key *key)
{
    struct stat status = {};
    (void)stat(path, &status);
    tp_cache_key_add_string(key, "path", tp_path_make_absolute(arena, path));
    tp_cache_key_add_u64(key, "inode", status.st_ino);
    tp_cache_key_add_u64(key, "size", (uint64_t)status.st_size);
    tp_cache_key_add_u64(key, "seconds", (uint64_t)status.st_ctim.tv_sec);
    tp_cache_key_add_u64(key, "nanoseconds", (uint64_t)status.st_ctim.tv_nsec);
}

/* Starting clang takes longer than everything else that `flags` does, so its output is cached. */
static enum tp_status get_version(struct tp_cache *cache, struct version_query *query,
                                  struct tp_error *err)
{
    struct tp_cache_key key = tp_cache_key_create("compiler");
    tp_toolchain_add_file_status_to_key(query->arena, query->compiler, &key);
    const char *digest = tp_digest_format_hex(query->arena, tp_cache_key_get_digest(&key));
    const char *name = tp_arena_printf(query->arena, "%.32s.version", digest), *path = nullptr;
    struct tp_span output;
    if (!tp_cache_ensure_file(cache, name, run_version_query, query, &path, err) &&
        !tp_file_read(query->arena, path, &output, err))
        query->version = parse_version(output);
    return query->version ? TP_OK : run_version_query(query, nullptr, err);
}

static int compare_descending(const void *a, const void *b)
{
    return TP_COMPARE(*(const unsigned *)b, *(const unsigned *)a);
}

static struct plugin_versions list_plugins(const char *path)
{
    struct plugin_versions versions = {};
    DIR *directory = opendir(path);
    if (!directory)
        return versions;
    for (struct dirent *entry; versions.count < MAX_PLUGIN_COUNT && (entry = readdir(directory));) {
        unsigned version = parse_number_after(tp_span_from_string(entry->d_name), "thinprof-llvm");
        if (version && strcmp(tp_path_get_suffix(entry->d_name), ".so") == 0)
            versions.items[versions.count++] = version;
    }
    closedir(directory);
    qsort(versions.items, versions.count, sizeof *versions.items, compare_descending);
    return versions;
}

/* Sets the toolchain's `command` and `directory`. */
static enum tp_status find_own_files(struct tp_arena *arena, struct tp_toolchain *toolchain,
                                     struct tp_error *err)
{
    toolchain->command = tp_path_resolve(arena, "/proc/self/exe");
    if (!toolchain->command)
        return tp_fail(err, TP_IO, "cannot find where thinprof is installed; mount /proc");
    const char *prefix =
        tp_path_get_directory(arena, tp_path_get_directory(arena, toolchain->command));
    toolchain->directory = tp_arena_printf(arena, "%s/lib/thinprof", prefix);
    return TP_OK;
}

enum tp_status tp_toolchain_find_directory(struct tp_arena *arena, const char **directory,
                                           struct tp_error *err)
{
    struct tp_toolchain toolchain = {};
    enum tp_status status = find_own_files(arena, &toolchain, err);
    *directory = toolchain.directory;
    return status;
}

static enum tp_status find_installation(struct tp_arena *arena, struct tp_toolchain *toolchain,
                                        struct plugin_versions *versions, struct tp_error *err)
{
    enum tp_status status = find_own_files(arena, toolchain, err);
    if (status)
        return status;
    *versions = list_plugins(toolchain->directory);
    if (versions->count == 0)
        return tp_fail(err, TP_NOT_FOUND, "%s holds no plugin; install thinprof again",
                       toolchain->directory);
    return TP_OK;
}

/* `name` may be NULL. */
static bool is_clang_of_version(struct tp_arena *arena, struct tp_cache *cache, const char *name,
                                unsigned llvm_version)
{
    struct version_query query = {arena, name ? tp_path_find_program(arena, name) : nullptr, 0};
    struct tp_error ignored;
    return query.compiler && !get_version(cache, &query, &ignored) && query.version == llvm_version;
}

/* The newest plugin whose clang is installed, or else the newest. An older `clang` or $CC does not
 * take precedence over a newer clang-N: flags do not say which of them will run. */
static unsigned select_default_version(struct tp_arena *arena, struct tp_cache *cache,
                                       const struct plugin_versions *versions)
{
    for (size_t i = 0; versions->count > 1 && i < versions->count; i++) {
        unsigned version = versions->items[i];
        if (tp_path_find_program(arena, tp_arena_printf(arena, "clang-%u", version)) ||
            is_clang_of_version(arena, cache, "clang", version) ||
            is_clang_of_version(arena, cache, getenv("CC"), version))
            return version;
    }
    return versions->items[0];
}

enum tp_status tp_toolchain_read_build_id(struct tp_arena *arena, const char *path, const char **id,
                                          struct tp_error *err)
{
    struct tp_span bytes;
    enum tp_status status = tp_file_map(arena, path, &bytes, err);
    if (status)
        return status;
    *id = tp_build_id_read(arena, bytes);
    return *id ? TP_OK
               : tp_fail(err, TP_CORRUPT, "%s has no build id; install thinprof again", path);
}

/* Sets the toolchain's `plugin` and `plugin_id` from its `llvm_version`. */
static enum tp_status select_plugin(struct tp_arena *arena, const struct plugin_versions *versions,
                                    struct tp_toolchain *toolchain, struct tp_error *err)
{
    toolchain->plugin = tp_arena_printf(arena, "%s/thinprof-llvm%u.so", toolchain->directory,
                                        toolchain->llvm_version);
    if (tp_path_is_file(toolchain->plugin))
        return tp_toolchain_read_build_id(arena, toolchain->plugin, &toolchain->plugin_id, err);
    const char *supported = "";
    for (size_t i = 0; i < versions->count; i++)
        supported =
            tp_arena_printf(arena, "%s%s%u", supported, i ? " or " : "", versions->items[i]);
    return tp_fail(err, TP_UNSUPPORTED,
                   "%s is version %u, but this thinprof was built for LLVM %s; use clang and "
                   "lld of that version",
                   toolchain->compiler ? toolchain->compiler : "LLVM", toolchain->llvm_version,
                   supported);
}

enum tp_status tp_toolchain_find_by_version(struct tp_arena *arena, unsigned llvm_version,
                                            struct tp_toolchain *toolchain, struct tp_error *err)
{
    *toolchain = (struct tp_toolchain){.llvm_version = llvm_version};
    struct plugin_versions versions = {};
    enum tp_status status = find_installation(arena, toolchain, &versions, err);
    return status ? status : select_plugin(arena, &versions, toolchain, err);
}

enum tp_status tp_toolchain_find(struct tp_arena *arena, struct tp_cache *cache,
                                 const char *compiler, struct tp_toolchain *toolchain,
                                 struct tp_error *err)
{
    struct version_query query = {arena, compiler ? tp_path_find_program(arena, compiler) : nullptr,
                                  0};
    if (compiler && !query.compiler)
        return tp_fail(err, TP_NOT_FOUND, "%s: no such compiler; check its name and PATH",
                       compiler);
    *toolchain = (struct tp_toolchain){.compiler = query.compiler};
    struct plugin_versions versions = {};
    enum tp_status status = find_installation(arena, toolchain, &versions, err);
    if (!status && compiler)
        status = get_version(cache, &query, err);
    if (status)
        return status;
    toolchain->llvm_version =
        compiler ? query.version : select_default_version(arena, cache, &versions);
    return select_plugin(arena, &versions, toolchain, err);
}

const char *tp_toolchain_find_program(struct tp_arena *arena, const struct tp_toolchain *toolchain,
                                      const char *name)
{
    const char *compiler =
        toolchain->compiler ? tp_path_resolve(arena, toolchain->compiler) : nullptr;
    const char *path = nullptr;
    /* If the compiler is a symbolic link to ccache, LLVM's programs are not in its directory. */
    if (compiler && tp_arg_strip_prefix(tp_path_get_basename(compiler), "clang"))
        path = tp_path_find_program(
            arena, tp_arena_printf(arena, "%s/%s", tp_path_get_directory(arena, compiler), name));
    if (!path)
        path = tp_path_find_program(arena,
                                    tp_arena_printf(arena, "%s-%u", name, toolchain->llvm_version));
    return path ? path : name;
}
