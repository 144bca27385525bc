/* What a command line of ld.lld asks for, and whether thinprof's backends can reproduce it. */
#ifndef TP_TOOLS_COMMAND_BACKEND_LLD_ARGS_H
#define TP_TOOLS_COMMAND_BACKEND_LLD_ARGS_H

#include "tools/command/backend/codegen.h"
#include "tools/command/backend/diagnostics.h"

/* A string is NULL if the command line has no such option. */
struct tp_lld_command {
    struct tp_codegen codegen;
    struct tp_diagnostic_style diagnostics; /* without a program name */
    const char *output;                     /* "a.out" by default */
    const char *depfile;
    const char *plugin;           /* thinprof's pass plugin */
    struct tp_args inputs;        /* the files that are named directly, and so not with -l */
    struct tp_args libraries;     /* the values of -l */
    struct tp_args library_paths; /* the values of -L */
    struct tp_args option_values; /* of the options that are not interpreted here */
    struct tp_args remote_compiler_args;
    unsigned job_count; /* of concurrent backends; 0 for one per core */
    bool has_cache;     /* --thinlto-cache-dir */
    bool has_distributor;
    bool is_query; /* --help or --version, so lld links nothing */
    /* An option that prints or matches the names of LTO's native objects. */
    const char *object_name_option;
};

/* `args` lacks the program name, and has its response files expanded. The result borrows from it,
 * and lives in its arena. Errors in the command line are left for lld to report. */
struct tp_lld_command tp_lld_parse_command(const struct tp_args *args);

#endif
