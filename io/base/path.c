#include "io/base/path.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *tp_path_get_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *tp_path_get_directory(struct tp_arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : tp_arena_printf(arena, "%.*s", (int)(slash - path), path);
}

const char *tp_path_get_suffix(const char *path)
{
    const char *dot = strrchr(tp_path_get_basename(path), '.');
    return dot ? dot : path + strlen(path);
}

const char *tp_path_replace_suffix(struct tp_arena *arena, const char *path, const char *suffix)
{
    return tp_arena_printf(arena, "%.*s%s", (int)(tp_path_get_suffix(path) - path), path, suffix);
}

const char *tp_path_make_absolute(struct tp_arena *arena, const char *path)
{
    char working_directory[PATH_MAX];
    if (!path || path[0] == '/' || !getcwd(working_directory, sizeof working_directory))
        return path;
    return tp_arena_printf(arena, "%s/%s", working_directory, path);
}

const char *tp_path_resolve(struct tp_arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? tp_arena_printf(arena, "%s", resolved) : nullptr;
}

bool tp_path_is_file(const char *path)
{
    struct stat metadata;
    return stat(path, &metadata) == 0 && S_ISREG(metadata.st_mode);
}

bool tp_path_is_same(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool is_executable_file(const char *path)
{
    return tp_path_is_file(path) && access(path, X_OK) == 0;
}

const char *tp_path_find_program(struct tp_arena *arena, const char *name)
{
    if (strchr(name, '/'))
        return is_executable_file(name) ? name : nullptr;
    const char *search_path = getenv("PATH");
    for (search_path = search_path ? search_path : "/bin:/usr/bin";; search_path++) {
        int length = (int)strcspn(search_path, ":");
        const char *path =
            tp_arena_printf(arena, "%.*s%s/%s", length, search_path, length ? "" : ".", name);
        if (is_executable_file(path))
            return path;
        search_path += length;
        if (!*search_path)
            return nullptr;
    }
}

static int remove_directory_entry(const char *path, const struct stat *, int, struct FTW *)
{
    (void)remove(path);
    return 0;
}

static void remove_tree(void *path)
{
    nftw(path, remove_directory_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *tp_path_get_temp_root(void)
{
    const char *directory = getenv("TMPDIR");
    return directory && *directory ? directory : "/tmp";
}

enum tp_status tp_path_create_temp_directory(struct tp_arena *arena, const char *parent,
                                             const char **path, struct tp_error *err)
{
    if (!parent || !*parent)
        parent = tp_path_get_temp_root();
    char *name = tp_arena_printf(arena, "%s/thinprof-XXXXXX", tp_path_make_absolute(arena, parent));
    if (!mkdtemp(name))
        return tp_fail(err, TP_IO,
                       "%s: cannot make a temporary directory: %s; check its space and permissions",
                       parent, strerror(errno));
    tp_arena_defer(arena, remove_tree, name);
    *path = name;
    return TP_OK;
}
