/* lld's side of DTLTO; see "Integrated Distributed ThinLTO" in LLVM's manual. */
#ifndef TP_TOOLS_COMMAND_BACKEND_DTLTO_H
#define TP_TOOLS_COMMAND_BACKEND_DTLTO_H

#include "tools/command/backend/job.h"

#include <sys/types.h>

/* The JSON file that lld passes to a distributor. */
struct tp_dtlto {
    const char *output, *compiler;
    struct tp_args common_args; /* of `compiler`, for every job */
    struct tp_backend_files *jobs;
    size_t job_count;
};

/* `*dtlto` lives in `arena`. `name` is for messages. */
enum tp_status tp_dtlto_parse_json(struct tp_arena *arena, const char *name, struct tp_span json,
                                   struct tp_dtlto *dtlto, struct tp_error *err);

struct tp_dtlto_linker {
    pid_t pid; /* 0 if there is no such process */
    const char *program;
    struct tp_args args; /* with response files expanded */
};

/* Finds the lld that started this process, directly or through scripts. The JSON omits the CPU and
 * the -mllvm options, which include thinprof's settings. The result lives in `arena`. */
struct tp_dtlto_linker tp_dtlto_find_linker(struct tp_arena *arena);

/* Removes the temporary files that the lld process `pid` created beside `output`. lld does not
 * remove them when a signal terminates it. */
void tp_dtlto_remove_temporary_files(struct tp_arena *arena, const char *output, pid_t pid);

#endif
