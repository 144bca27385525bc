/* Links with ld.bfd, gold or mold. The linker runs once, on its own command line, with thinprof's
 * linker plugin in place of LLVMgold.so. */
#ifndef TP_TOOLS_COMMAND_BACKEND_GNU_LINK_H
#define TP_TOOLS_COMMAND_BACKEND_GNU_LINK_H

#include "tools/command/backend/cached_link.h"

struct tp_gnu_link {
    const char *linker, *linker_plugin;
    struct tp_args args;          /* from clang, with response files expanded */
    struct tp_args postlink_args; /* thinprof's own, as lld spells them */
    const struct tp_cached_link *cached_link;
};

/* Runs the linker, and sets `*exit_status` to its status. `*is_in_process` tells whether an
 * option has ruled out the cached backends. Call it inside tp_interrupt_guard(). */
enum tp_status tp_gnu_link_run(const struct tp_gnu_link *link, int *exit_status,
                               bool *is_in_process, struct tp_error *err);

/* Runs the linker again, without code generation or lasting output, and sets `*trace` to the list
 * of the files and archive members that it loads, mixed with any other messages. */
enum tp_status tp_gnu_link_trace_inputs(const struct tp_gnu_link *link, struct tp_span *trace,
                                        struct tp_error *err);

/* The file in the job directory that has the link's LTO options, as a response file for lld. */
const char *tp_gnu_link_get_options_path(struct tp_arena *arena, const char *job_directory);

#endif
