/* Splits the command line of ld.lld into options as lld's own option table does, and classifies
 * each by its effect on ThinLTO backends. Any thread may call these functions. */
#ifndef TP_TOOLS_COMMAND_BACKEND_LLD_OPTIONS_H
#define TP_TOOLS_COMMAND_BACKEND_LLD_OPTIONS_H

#include "tools/command/launcher/args.h"

enum tp_lld_option_kind {
    TP_LLD_UNKNOWN, /* not in the table, or its value is missing */
    TP_LLD_INPUT,
    /* lld applies it the same way wherever the backends run, or it reaches them in their shards. */
    TP_LLD_INDEPENDENT,
    /* It prints or matches the names of LTO's native objects, which DTLTO changes for archive
     * members. */
    TP_LLD_USES_OBJECT_NAMES,
    /* It has a side effect that only an in-process link gives, but does not change the code. */
    TP_LLD_IN_PROCESS_ONLY,
    /* It changes the code in a way that the backend program does not implement. */
    TP_LLD_UNSUPPORTED,

    /* The options that thinprof interprets. */
    TP_LLD_CACHE_DIRECTORY,
    TP_LLD_CODEGEN_LEVEL,
    TP_LLD_COLOR,
    TP_LLD_CPU,
    TP_LLD_DEPFILE,
    TP_LLD_DISTRIBUTOR,
    TP_LLD_FATAL_WARNINGS,
    TP_LLD_JOBS,
    TP_LLD_LIBRARY,
    TP_LLD_LIBRARY_PATH,
    TP_LLD_MLLVM,
    TP_LLD_NO_COLOR,
    TP_LLD_NO_FATAL_WARNINGS,
    TP_LLD_NO_LINK,
    TP_LLD_NO_PIE,
    TP_LLD_NO_WARNINGS,
    TP_LLD_OPT_LEVEL,
    TP_LLD_OUTPUT,
    TP_LLD_PASS_PLUGIN,
    TP_LLD_PIE,
    TP_LLD_PLUGIN_LLVM_OPTION, /* its value lacks the LLVM option's first dash */
    TP_LLD_RELOCATABLE,
    TP_LLD_REMOTE_COMPILER_ARG,
    TP_LLD_SAMPLE_PROFILE,
    TP_LLD_SHARED,
    TP_LLD_THREADS,
    TP_LLD_OPTION_KIND_COUNT
};

struct tp_lld_option {
    enum tp_lld_option_kind kind;
    const char *spelling; /* the first argument, for messages */
    const char *value;    /* NULL for a flag; the path for an input */
};

/* Returns the option at `*index`, which must be below `args->count`, and advances `*index` past it.
 * The strings are borrowed from `args`, or live in its arena. */
struct tp_lld_option tp_lld_read_option(const struct tp_args *args, size_t *index);

#endif
