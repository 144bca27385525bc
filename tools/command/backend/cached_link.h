/* Links with thinprof's cached backends, by making `thinprof distribute` lld's DTLTO distributor.
 * That is only an attempt: lld's output is captured, and is discarded unless it is known to be what
 * an in-process link gives. */
#ifndef TP_TOOLS_COMMAND_BACKEND_CACHED_LINK_H
#define TP_TOOLS_COMMAND_BACKEND_CACHED_LINK_H

#include "tools/command/backend/lld_args.h"

struct tp_cached_link {
    const char *thinprof; /* the path of this program */
    const char *compiler;
    struct tp_args distributor_options;
};

/* Returns why running the link a second time could give another result, or NULL. */
const char *tp_cached_link_explain_unrepeatable(const struct tp_lld_command *command);

/* Attempts the link `lld_command`, of which `command` is the parsed form. Either it sets
 * `*exit_status` and prints lld's output, or it sets `*in_process_reason`, prints nothing, and
 * leaves the link to the caller. Call it inside tp_interrupt_guard(). */
enum tp_status tp_cached_link_try(const struct tp_cached_link *link,
                                  const struct tp_args *lld_command,
                                  const struct tp_lld_command *command, int *exit_status,
                                  const char **in_process_reason, struct tp_error *err);

#endif
