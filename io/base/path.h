/* Operations on file paths. A result lives as long as `arena`, or borrows from an argument. */
#ifndef TP_IO_BASE_PATH_H
#define TP_IO_BASE_PATH_H

#include "io/base/arena.h"

const char *tp_path_get_basename(const char *path);
const char *tp_path_get_directory(struct tp_arena *arena, const char *path);

/* The last dot of the base name and what follows it; empty if there is none. */
const char *tp_path_get_suffix(const char *path);

const char *tp_path_replace_suffix(struct tp_arena *arena, const char *path, const char *suffix);

/* Keeps symbolic links, so that the result follows one that is later retargeted. Returns `path`
 * itself if it is NULL or the working directory is unknown. */
const char *tp_path_make_absolute(struct tp_arena *arena, const char *path);

/* The absolute path without symbolic links, or NULL if the file does not exist. */
const char *tp_path_resolve(struct tp_arena *arena, const char *path);

/* Whether `path` is a regular file, and whether `a` and `b` are one existing file. */
bool tp_path_is_file(const char *path);
bool tp_path_is_same(const char *a, const char *b);

/* The program that a shell would run for `name`, or NULL. */
const char *tp_path_find_program(struct tp_arena *arena, const char *name);

/* $TMPDIR, or /tmp if that is unset or empty. */
const char *tp_path_get_temp_root(void);

/* Creates a directory with a unique name under `parent`, or under tp_path_get_temp_root() if that
 * is NULL. It is removed with its contents when `arena` is released. */
enum tp_status tp_path_create_temp_directory(struct tp_arena *arena, const char *parent,
                                             const char **path, struct tp_error *err);

#endif
