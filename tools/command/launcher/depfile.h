/* Makefile rules, as compilers and linkers write them for make and ninja. Neither lists the
 * profile, so without thinprof's addition a new profile would rebuild nothing. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_DEPFILE_H
#define TP_TOOLS_COMMAND_LAUNCHER_DEPFILE_H

#include "tools/command/launcher/args.h"

/* Adds `files` to the prerequisites of the first rule, and with `adds_phony_targets` an empty rule
 * for each, as -MP does. The result lives as long as the arena of `files`. */
struct tp_span tp_depfile_extend(struct tp_span rules, const struct tp_args *files,
                                 bool adds_phony_targets);

/* The same for the file at `path`, which is replaced whole. A path that is not a regular file, such
 * as `-`, is skipped. */
enum tp_status tp_depfile_update(const char *path, const struct tp_args *files,
                                 bool adds_phony_targets, struct tp_error *err);

/* Removes the files under `directory` from the rules in the file at `path`, which is skipped in the
 * same cases. Their names must not contain white space after `directory`. */
enum tp_status tp_depfile_remove_directory(struct tp_arena *arena, const char *path,
                                           const char *directory, struct tp_error *err);

#endif
