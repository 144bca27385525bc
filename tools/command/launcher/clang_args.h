/* Splits clang's arguments into options as clang does, with clang's own option table. An option's
 * spellings and aliases all give one identifier. What the options mean is not decided here. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_CLANG_ARGS_H
#define TP_TOOLS_COMMAND_LAUNCHER_CLANG_ARGS_H

#include "tools/command/launcher/args.h"

/* Options and groups, named as in clang's Options.td: TP_CLANG_OPT_o, TP_CLANG_OPT_flto_EQ. */
enum tp_clang_option {
    TP_CLANG_OPT_INVALID,
#define OPTION(prefixes, name, id, ...) TP_CLANG_OPT_##id,
#include <clang_options.inc>
#undef OPTION
    TP_CLANG_OPTION_COUNT
};

/* Which program's options to accept. The values are bits of the table's visibility mask. */
enum tp_clang_program {
    TP_CLANG_DRIVER = 1,
    TP_CLANG_CC1 = 2
};

struct tp_clang_arg {
    /* TP_CLANG_OPT_INPUT for a file. TP_CLANG_OPT_UNKNOWN for an option that is not in the table or
     * lacks its value. Never an alias. */
    enum tp_clang_option option;
    const char *value;       /* the input, or the option's first value; empty if there is none */
    struct tp_args spelling; /* the arguments that it spans */
};

struct tp_clang_args {
    struct tp_clang_arg *items;
    size_t count;
};

/* `args` lacks the program's name. The result borrows from it, and lives as long as its arena. */
struct tp_clang_args tp_clang_args_parse(const struct tp_args *args, enum tp_clang_program program);

/* Whether `arg` is `option`, or belongs to `option` if that is a group. */
bool tp_clang_arg_matches(const struct tp_clang_arg *arg, enum tp_clang_option option);

/* The level, 0 to 3, that an -O option selects in LLVM's pipelines; -1 for any other argument. */
int tp_clang_arg_get_opt_level(const struct tp_clang_arg *arg);

/* The last argument that matches `option`, or NULL. */
const struct tp_clang_arg *tp_clang_args_find_last(const struct tp_clang_args *args,
                                                   enum tp_clang_option option);

/* Its value, or NULL. */
const char *tp_clang_args_get_value(const struct tp_clang_args *args, enum tp_clang_option option);

/* Whether `positive` is present, with no `negative` after it. */
bool tp_clang_args_has_flag(const struct tp_clang_args *args, enum tp_clang_option positive,
                            enum tp_clang_option negative);

#endif
