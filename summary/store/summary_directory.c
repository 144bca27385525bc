/* Every file is written by rename, and a module list after the files that it refers to. Readers and
 * writers hold a shared lock on the directory; files are removed only under an exclusive one. */
#include "summary/store/summary_directory.h"

#include "io/base/file.h"
#include "io/base/hash.h"
#include "io/base/map.h"
#include "io/base/path.h"
#include "summary/codec/codec.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define LATEST_PROFILE_PATH "%s/latest-profile"

struct name_list {
    const char **items;
    size_t count;
};

static void close_directory(void *stream)
{
    closedir(stream);
}

static DIR *open_directory(struct tp_arena *arena, const char *path)
{
    DIR *stream = opendir(path);
    if (stream)
        tp_arena_defer(arena, close_directory, stream);
    return stream;
}

/* Holds the lock as long as `arena` lives. Returns false if the file system has no locks, or if
 * `operation` has LOCK_NB and another process holds a conflicting lock. */
static bool lock_directory(struct tp_arena *arena, const char *path, int operation)
{
    DIR *stream = open_directory(arena, path);
    return stream && flock(dirfd(stream), operation) == 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct name_list list_matching_files(struct tp_arena *arena, const char *path,
                                            const char *pattern)
{
    struct name_list matches = {};
    DIR *stream = open_directory(arena, path);
    for (struct dirent *entry; stream && (entry = readdir(stream));)
        if (fnmatch(pattern, entry->d_name, FNM_PERIOD | FNM_EXTMATCH) == 0)
            *TP_PUSH(arena, matches.items, matches.count) =
                tp_arena_printf(arena, "%s", entry->d_name);
    if (matches.count)
        qsort((void *)matches.items, matches.count, sizeof *matches.items, compare_names);
    return matches;
}

static const char *get_layout_path(struct tp_arena *arena, const char *list_path)
{
    return tp_path_replace_suffix(arena, list_path, ".layout");
}

static void read_lists(struct tp_arena *arena, const char *program_name,
                       struct tp_summary_directory *directory)
{
    const char *subdirectory = tp_arena_printf(arena, "%s/programs", directory->path);
    const char *pattern =
        program_name ? tp_arena_printf(
                           arena, "%s.+([0-9a-f]).list",
                           tp_module_list_sanitize_name(arena, tp_span_from_string(program_name)))
                     : "*.list";
    struct name_list lists = list_matching_files(arena, subdirectory, pattern);
    for (size_t i = 0; i < lists.count; i++) {
        const char *path = tp_arena_printf(arena, "%s/%s", subdirectory, lists.items[i]);
        struct tp_listed_program program;
        struct tp_span bytes;
        struct tp_error err;
        if (tp_file_read(arena, path, &bytes, &err) ||
            tp_module_list_decode(arena, path, bytes, &program, &err)) {
            *TP_PUSH(arena, directory->errors, directory->error_count) =
                tp_arena_printf(arena, "%s", err.message);
            continue;
        }
        program.layout_path = get_layout_path(arena, path);
        *TP_PUSH(arena, directory->programs, directory->program_count) = program;
        for (size_t m = 0; m < program.module_count; m++)
            *TP_PUSH(arena, directory->modules, directory->module_count) = program.modules[m];
    }
    directory->module_count = tp_module_list_sort(directory->modules, directory->module_count);
}

enum tp_status tp_summary_directory_check_lists(const struct tp_summary_directory *directory,
                                                struct tp_error *err)
{
    return directory->error_count ? tp_fail(err, TP_CORRUPT, "%s", directory->errors[0]) : TP_OK;
}

static enum tp_status fail_unknown_program(struct tp_arena *arena, const char *path,
                                           const char *program, struct tp_error *err)
{
    struct tp_summary_directory all = {.path = path};
    read_lists(arena, nullptr, &all);
    const char *names = all.program_count ? all.programs[0].name : "none";
    for (size_t i = 1; i < all.program_count && strlen(names) < sizeof err->message; i++)
        if (strcmp(all.programs[i].name, all.programs[i - 1].name) != 0)
            names = tp_arena_printf(arena, "%s, %s", names, all.programs[i].name);
    return tp_fail(err, TP_NOT_FOUND, "%s: no program is called '%s'; the programs are: %s", path,
                   program, names);
}

enum tp_status tp_summary_directory_open(struct tp_arena *arena, const char *path,
                                         const char *program,
                                         struct tp_summary_directory *directory,
                                         struct tp_error *err)
{
    *directory = (struct tp_summary_directory){.path = path};
    if (!open_directory(arena, path))
        return tp_fail(err, errno == ENOENT ? TP_NOT_FOUND : TP_IO,
                       "%s: cannot read: %s; name the directory of a build with --summaries DIR",
                       path, strerror(errno));
    lock_directory(arena, path, LOCK_SH);
    read_lists(arena, program, directory);
    if (directory->program_count)
        return TP_OK;
    if (directory->error_count)
        return tp_summary_directory_check_lists(directory, err);
    if (program)
        return fail_unknown_program(arena, path, program, err);
    return tp_fail(err, TP_NOT_FOUND,
                   "%s: no link has written summaries here; give --summaries to the link too",
                   path);
}

struct tp_latest_profile tp_summary_directory_read_latest_profile(struct tp_arena *arena,
                                                                  const char *path)
{
    struct tp_span bytes;
    struct tp_error ignored;
    if (tp_file_read(arena, tp_arena_printf(arena, LATEST_PROFILE_PATH, path), &bytes, &ignored))
        return (struct tp_latest_profile){};
    char *rest = nullptr, *text = tp_arena_printf(arena, "%.*s", TP_SPAN_ARGS(bytes));
    const char *index_name = strtok_r(text, "\r\n", &rest);
    return (struct tp_latest_profile){index_name, strtok_r(nullptr, "\r\n", &rest)};
}

uint64_t tp_summary_directory_compute_digest(const struct tp_summary_directory *directory)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < directory->module_count; i++)
        if (tp_listed_module_is_in_baseline(&directory->modules[i]))
            digest = tp_hash_add(digest, directory->modules[i].hashes[TP_STAGE_PRELINK]);
    return digest;
}

static const char *format_module_path(struct tp_arena *arena, const char *path,
                                      const struct tp_listed_module *module, enum tp_stage stage)
{
    return tp_arena_printf(arena, "%s/modules/%s", path,
                           tp_module_list_format_file_name(arena, module, stage));
}

enum tp_status tp_summary_directory_read(struct tp_arena *arena,
                                         const struct tp_summary_directory *directory,
                                         const struct tp_listed_module *module, enum tp_stage stage,
                                         struct tp_span *bytes, struct tp_error *err)
{
    const char *path = format_module_path(arena, directory->path, module, stage);
    enum tp_status status = tp_file_read(arena, path, bytes, err);
    if (status == TP_NOT_FOUND)
        return tp_fail(err, status, "%s: the summary is missing; link again to restore it", path);
    if (status == TP_OK && tp_hash_bytes(0, *bytes) != module->hashes[stage])
        return tp_fail(err, TP_CORRUPT, "%s: the summary is corrupt; link again to restore it",
                       path);
    return status;
}

enum tp_status tp_summary_directory_load(struct tp_arena *arena,
                                         const struct tp_summary_directory *directory,
                                         const struct tp_listed_module *module, enum tp_stage stage,
                                         struct tp_summary **summary, struct tp_error *err)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    const char *path = format_module_path(scratch, directory->path, module, stage);
    struct tp_span bytes;
    enum tp_status status =
        tp_summary_directory_read(scratch, directory, module, stage, &bytes, err);
    if (status == TP_OK)
        status = tp_summary_decode(arena, path, bytes, summary, err);
    if (status == TP_OK && (*summary)->stage != stage)
        status = tp_fail(err, TP_CORRUPT, "%s: a summary of the other stage; link again", path);
    tp_arena_free(scratch);
    return status;
}

enum file_state {
    FILE_MISSING,
    FILE_DIFFERENT,
    FILE_IDENTICAL
};

static enum file_state compare_file(struct tp_arena *arena, const char *path, struct tp_span bytes)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct tp_span contents;
    struct tp_error ignored;
    enum file_state state = tp_file_read(scratch, path, &contents, &ignored) ? FILE_MISSING
                            : tp_span_equals(contents, bytes)                ? FILE_IDENTICAL
                                                                             : FILE_DIFFERENT;
    tp_arena_free(scratch);
    return state;
}

static enum tp_status write_module(struct tp_arena *arena, const char *path,
                                   const struct tp_linked_module *module,
                                   struct tp_listed_module *listed, struct tp_error *err)
{
    const struct tp_span *summaries = module->summaries;
    listed->name = tp_module_list_sanitize_name(
        arena, tp_summary_read_module_name(summaries[summaries[0].size ? 0 : 1]));
    enum tp_status status = TP_OK;
    for (enum tp_stage stage = 0; stage <= TP_STAGE_POSTLINK && status == TP_OK; stage++) {
        if (!summaries[stage].size)
            continue;
        listed->hashes[stage] = tp_hash_bytes(0, summaries[stage]);
        const char *file = format_module_path(arena, path, listed, stage);
        if (compare_file(arena, file, summaries[stage]) != FILE_IDENTICAL)
            status = tp_file_write(file, summaries[stage], err);
    }
    return status;
}

static const char *get_sanitized_basename(struct tp_arena *arena, const char *path)
{
    return tp_module_list_sanitize_name(arena, tp_span_from_string(tp_path_get_basename(path)));
}

/* Links or copies the file `source_path` into profiles/, and sets `*name` to its name there. */
static enum tp_status store_cached_file(struct tp_arena *arena, const char *path,
                                        const char *source_path, const char **name,
                                        struct tp_error *err)
{
    *name = get_sanitized_basename(arena, source_path);
    const char *file = tp_arena_printf(arena, "%s/profiles/%s", path, *name);
    if (link(source_path, file) == 0 || tp_path_is_same(source_path, file))
        return TP_OK;
    struct tp_span bytes;
    enum tp_status status = tp_file_read(arena, source_path, &bytes, err);
    if (status == TP_OK && compare_file(arena, file, bytes) != FILE_IDENTICAL)
        status = tp_file_write(file, bytes, err);
    return status;
}

/* Distinguishes outputs with the same base name by their paths relative to the directory `path`,
 * which stay the same when the whole build tree is moved. */
static uint64_t hash_relative_path(struct tp_arena *arena, const char *path, const char *output)
{
    const char *resolved_directory = tp_path_resolve(arena, path);
    const char *output_directory = tp_path_resolve(arena, tp_path_get_directory(arena, output));
    if (!resolved_directory || !output_directory)
        return tp_hash_bytes(0, tp_span_from_string(output));
    const char *directory_path = tp_arena_printf(arena, "%s/", resolved_directory);
    const char *output_path =
        tp_arena_printf(arena, "%s/%s", output_directory, tp_path_get_basename(output));
    size_t common_length = 0;
    for (size_t i = 0; directory_path[i] && directory_path[i] == output_path[i]; i++)
        if (directory_path[i] == '/')
            common_length = i + 1;
    uint64_t parent_count = 0;
    for (const char *character = directory_path + common_length; *character; character++)
        parent_count += *character == '/';
    return tp_hash_add_span(parent_count, tp_span_from_string(output_path + common_length));
}

/* `file` may be NULL. */
static void add_referenced_file(struct tp_map *referenced, const char *file)
{
    if (file)
        *tp_map_get_or_insert(referenced, tp_hash_bytes(0, tp_span_from_string(file))) = 0;
}

static void remove_unreferenced_files(const struct tp_map *referenced, const char *subdirectory,
                                      const char *pattern)
{
    struct name_list files = list_matching_files(referenced->arena, subdirectory, pattern);
    for (size_t i = 0; i < files.count; i++)
        if (tp_map_get(referenced, tp_hash_bytes(0, tp_span_from_string(files.items[i]))) ==
            TP_NONE)
            unlink(tp_arena_printf(referenced->arena, "%s/%s", subdirectory, files.items[i]));
}

/* Removes the files that no list refers to, unless another process has the directory open. Only
 * names that match thinprof's patterns are considered. */
static void collect_garbage(struct tp_arena *arena, const char *path)
{
    struct tp_summary_directory directory = {.path = path};
    if (!lock_directory(arena, path, LOCK_EX | LOCK_NB))
        return;
    read_lists(arena, nullptr, &directory);
    if (directory.error_count)
        return;
    struct tp_map referenced = {.arena = arena};
    for (size_t i = 0; i < directory.program_count; i++) {
        add_referenced_file(&referenced, directory.programs[i].index_name);
        add_referenced_file(&referenced, directory.programs[i].baseline_name);
    }
    for (size_t i = 0; i < directory.module_count; i++)
        for (enum tp_stage stage = 0; stage <= TP_STAGE_POSTLINK; stage++)
            add_referenced_file(
                &referenced, tp_module_list_format_file_name(arena, &directory.modules[i], stage));
    remove_unreferenced_files(&referenced, tp_arena_printf(arena, "%s/modules", path),
                              "*.+([0-9a-f]).@(prelink|postlink)?(.*.tmp)");
    remove_unreferenced_files(&referenced, tp_arena_printf(arena, "%s/profiles", path),
                              "+([0-9a-f]).@(tpi|baseline)?(.*.tmp)");
    remove_unreferenced_files(&referenced, tp_arena_printf(arena, "%s/programs", path),
                              "*.@(list|layout).*.tmp");
}

static enum tp_status write_files(struct tp_arena *arena, const char *path,
                                  const struct tp_linked_program *program,
                                  struct tp_listed_program *listed, struct tp_error *err)
{
    enum tp_status status = TP_OK;
    for (size_t i = 0; i < program->module_count && status == TP_OK; i++) {
        const struct tp_linked_module *module = &program->modules[i];
        if (module->summaries[0].size || module->summaries[1].size)
            status = write_module(arena, path, module,
                                  TP_PUSH(arena, listed->modules, listed->module_count), err);
    }
    listed->module_count = tp_module_list_sort(listed->modules, listed->module_count);
    if (status == TP_OK && program->index_path)
        status = store_cached_file(arena, path, program->index_path, &listed->index_name, err);
    if (status == TP_OK && program->baseline_path)
        status =
            store_cached_file(arena, path, program->baseline_path, &listed->baseline_name, err);
    return status;
}

/* Modification times would not survive copying the directory. */
static enum tp_status write_latest_profile(struct tp_arena *arena, const char *path,
                                           const char *index_name, const char *profile_path,
                                           struct tp_error *err)
{
    const char *text = tp_arena_printf(arena, "%s\n%s\n", index_name,
                                       profile_path ? tp_path_get_basename(profile_path) : "");
    return tp_file_write(tp_arena_printf(arena, LATEST_PROFILE_PATH, path),
                         tp_span_from_string(text), err);
}

static enum tp_status write_layout_result(const char *path, struct tp_span result,
                                          struct tp_error *err)
{
    if (result.size)
        return tp_file_write(path, result, err);
    unlink(path);
    return TP_OK;
}

enum tp_status tp_summary_directory_write(struct tp_arena *arena, const char *path,
                                          const struct tp_linked_program *program,
                                          struct tp_error *err)
{
    static const char *const subdirectories[] = {"programs", "modules", "profiles"};
    enum tp_status status = TP_OK;
    for (size_t i = 0; i < sizeof subdirectories / sizeof *subdirectories && status == TP_OK; i++)
        status =
            tp_file_make_directory(tp_arena_printf(arena, "%s/%s", path, subdirectories[i]), err);
    if (status != TP_OK)
        return status;

    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct tp_listed_program listed = {.name = get_sanitized_basename(scratch, program->output)};
    const char *file =
        tp_arena_printf(scratch, "%s/programs/%s.%016" PRIx64 ".list", path, listed.name,
                        hash_relative_path(scratch, path, program->output));
    enum file_state state = FILE_MISSING;
    lock_directory(scratch, path, LOCK_SH);
    status = write_files(scratch, path, program, &listed, err);
    if (status == TP_OK) {
        struct tp_span list = tp_module_list_encode(scratch, &listed);
        state = compare_file(scratch, file, list);
        status = tp_file_write(file, list, err);
    }
    if (status == TP_OK)
        status = write_layout_result(get_layout_path(scratch, file), program->layout_result, err);
    if (status == TP_OK && listed.index_name)
        status = write_latest_profile(scratch, path, listed.index_name, program->profile_path, err);
    tp_arena_reset(scratch);
    if (state == FILE_DIFFERENT)
        collect_garbage(scratch, path);
    tp_arena_free(scratch);
    return status;
}
