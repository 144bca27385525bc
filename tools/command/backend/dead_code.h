/* Recovers a link that fails because its profile names a dead function.
 *
 * To the thin link, a function that prelink asks to import, or lists as a call target, is live. If
 * nothing else refers to it, it and its callees may refer to undefined symbols. No plugin can see
 * or change that analysis, so such a link runs again without promotion, which leaves the function
 * unreferenced, and with --gc-sections, which removes it. */
#ifndef TP_TOOLS_COMMAND_BACKEND_DEAD_CODE_H
#define TP_TOOLS_COMMAND_BACKEND_DEAD_CODE_H

#include "tools/command/backend/lld_args.h"

struct tp_dead_code_link {
    const struct tp_lld_command *command;
    const struct tp_args *args; /* the build's own */
    /* `linker_args` are for any linker, and `postlink_args` are spelt as for lld. */
    enum tp_status (*run_link)(void *context, const struct tp_args *linker_args,
                               const struct tp_args *postlink_args, int *exit_status,
                               struct tp_error *err);
    void *context;
};

/* Whether the link has a profile, can run twice, and computes the same with --gc-sections. */
bool tp_dead_code_can_retry(const struct tp_dead_code_link *link);

/* Links once or twice, with captured output. Only one attempt prints its output and sets
 * `*exit_status`: the second, with a warning, if it succeeds, and otherwise the first. */
enum tp_status tp_dead_code_link_with_retry(const struct tp_dead_code_link *link, int *exit_status,
                                            struct tp_error *err);

#endif
