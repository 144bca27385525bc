/* `thinprof backend`: one ThinLTO backend, for build systems that schedule backends themselves. */
#ifndef TP_TOOLS_COMMAND_BACKEND_SINGLE_BACKEND_H
#define TP_TOOLS_COMMAND_BACKEND_SINGLE_BACKEND_H

#include "tools/command/launcher/args.h"
#include "tools/command/launcher/options.h"

struct tp_single_backend {
    struct tp_build_options build;
    struct tp_args command; /* of `clang -fthinlto-index=`, with or without the compiler's name */
    const char *remote_job; /* if not NULL, run this file of remote.h instead of `command` */
};

/* Runs the backend. If the shard is empty, this process executes `command` instead. */
enum tp_status tp_single_backend_run(struct tp_arena *arena, struct tp_single_backend *backend,
                                     struct tp_error *err);

#endif
