/* Command lines as lists of arguments: building them, quoting them, and response files. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_ARGS_H
#define TP_TOOLS_COMMAND_LAUNCHER_ARGS_H

#include "io/base/buffer.h"

/* Initialise one as `{.arena = arena}`. It borrows its strings. One that refers to part of another
 * list's `items` must not be added to. */
struct tp_args {
    struct tp_arena *arena;
    const char **items;
    size_t count;
};

void tp_args_add(struct tp_args *args, const char *argument);

#define TP_ARGS_ADDF(args, ...) tp_args_add(args, tp_arena_printf((args)->arena, __VA_ARGS__))

void tp_args_append(struct tp_args *args, const char *const *items, size_t count);
void tp_args_extend(struct tp_args *args, const struct tp_args *other);

/* Adds the arguments in `text`, which is quoted as a response file is. */
void tp_args_split(struct tp_args *args, const char *text);

/* The arguments, with each @FILE replaced by the arguments in it. A file that cannot be read, or
 * that includes itself, stays for the compiler to report. */
struct tp_args tp_args_expand_response_files(struct tp_arena *arena, const char *const *items,
                                             size_t count);

/* Writes `argument` so that a shell or a response file reads it back, quoted only if necessary. */
void tp_arg_write_quoted(struct tp_buffer *out, const char *argument);

/* The arguments, quoted and separated by spaces. */
const char *tp_args_join(const struct tp_args *args);

/* If `command` is too long to execute, moves its arguments from `first_index` on into a response
 * file, which is removed with the command's arena. */
enum tp_status tp_args_spill_to_response_file(struct tp_args *command, size_t first_index,
                                              struct tp_error *err);

/* What follows `prefix` in `argument`, or NULL if it does not start with `prefix`. */
const char *tp_arg_strip_prefix(const char *argument, const char *prefix);

/* The same as a predicate: sets `*suffix` only if `argument` starts with `prefix`. */
bool tp_arg_match_prefix(const char *argument, const char *prefix, const char **suffix);

/* Whether `argument` is in `patterns`, which ends in NULL. A pattern that ends in `*` is a prefix.
 */
bool tp_arg_is_in_list(const char *argument, const char *const *patterns);

/* Whether any of `args` is. */
bool tp_args_contains_any(const struct tp_args *args, const char *const *patterns);

#endif
