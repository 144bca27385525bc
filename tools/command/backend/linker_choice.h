/* Which linker makes the output. A build that names none gets lld, but was written for clang's
 * default linker. No list covers all that only GNU ld accepts, so whatever lld rejects goes there.
 */
#ifndef TP_TOOLS_COMMAND_BACKEND_LINKER_CHOICE_H
#define TP_TOOLS_COMMAND_BACKEND_LINKER_CHOICE_H

#include "tools/command/backend/lld_args.h"

enum tp_linker_choice {
    TP_LINK_WITH_LLD,
    TP_LINK_WITH_DEFAULT_LINKER
};

struct tp_linker_fallback {
    const struct tp_lld_command *command;
    const char *default_linker;
    enum tp_status (*run_linker)(void *context, enum tp_linker_choice choice, int *exit_status,
                                 struct tp_error *err);
    void *context;
};

/* Links with lld, and if necessary again with the default linker. Only one of the two prints its
 * output and sets `*exit_status`. */
enum tp_status tp_linker_choice_try_lld(struct tp_arena *arena,
                                        const struct tp_linker_fallback *fallback, int *exit_status,
                                        struct tp_error *err);

/* Whether `linker` is lld under any name, as its --version tells. */
bool tp_linker_choice_is_lld(struct tp_arena *arena, const char *linker);

#endif
