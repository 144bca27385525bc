/* What clang's driver would run for a command, as `clang -###` prints it. The driver alone knows
 * which inputs it compiles, whether it links, and where its outputs go. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_CLANG_JOBS_H
#define TP_TOOLS_COMMAND_LAUNCHER_CLANG_JOBS_H

#include "tools/command/launcher/compiler_command.h"

enum tp_clang_job_kind {
    TP_CLANG_JOB_FRONTEND, /* clang -cc1 */
    TP_CLANG_JOB_LINK,
    TP_CLANG_JOB_OTHER /* an assembler, an archiver or objcopy */
};

/* Relative to the directory of -working-directory, if that is given. Each may be NULL. */
struct tp_clang_job_files {
    const char *input, *output, *depfile;
};

struct tp_clang_job {
    enum tp_clang_job_kind kind;
    struct tp_args command;
    /* These two are empty unless it is a frontend job. Read file names from `files` only. */
    struct tp_clang_args options;
    struct tp_clang_job_files files;
};

struct tp_clang_jobs {
    struct tp_clang_job *items;
    size_t count;
    struct tp_args config_files;       /* that the driver read */
    struct tp_args config_directories; /* in which it looked for them */
    bool is_rejected;                  /* it reported an error; the caller of the query sets this */
};

/* Runs the driver, and sets `*listing` to what it prints. A command that the driver rejects may
 * still have jobs. Fails only if the driver cannot start or is killed. */
enum tp_status tp_clang_jobs_query(const struct tp_compiler_command *command, const char **listing,
                                   bool *is_accepted, struct tp_error *err);

/* Accepts any text. The result lives as long as `arena`. */
struct tp_clang_jobs tp_clang_jobs_parse(struct tp_arena *arena, const char *listing);

/* The first job of that kind, or NULL. */
const struct tp_clang_job *tp_clang_jobs_find(const struct tp_clang_jobs *jobs,
                                              enum tp_clang_job_kind kind);

/* The arguments in the configuration files, which the driver puts before the command's own. */
struct tp_args tp_clang_jobs_read_config_files(const struct tp_clang_jobs *jobs);

#endif
