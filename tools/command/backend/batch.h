/* Runs a set of ThinLTO backends with postlink: from the cache, or else on an engine. It needs only
 * modules and index shards, so it is independent of the linker that wrote them. */
#ifndef TP_TOOLS_COMMAND_BACKEND_BATCH_H
#define TP_TOOLS_COMMAND_BACKEND_BATCH_H

#include "tools/command/backend/codegen.h"
#include "tools/command/backend/diagnostics.h"
#include "tools/command/backend/engine.h"
#include "tools/command/backend/link_summaries.h"
#include "tools/command/launcher/build_config.h"

struct tp_batch_request {
    struct tp_build_options build; /* its settings override those of `codegen` */
    struct tp_codegen codegen;
    struct tp_engine engine;
    struct tp_diagnostic_style diagnostics;
    const char *compiler; /* whose LLVM version wrote the bitcode, or NULL for the newest */
    const char *program;  /* the name under which --summaries records the jobs */
    const struct tp_backend_files *jobs;
    size_t job_count;
    bool writes_messages;  /* to OUTPUT.messages, for the linker to print them */
    bool writes_to_stdout; /* the only job's output is the standard output */
};

struct tp_batch_result {
    struct tp_build_config config;
    struct tp_link_summaries summaries;
    bool has_errors;          /* a backend reported an error, or a warning that is fatal */
    bool has_raw_output;      /* LLVM printed something that is not a diagnostic */
    bool mentions_module_ids; /* a diagnostic contains a module's identifier */
};

/* Prints the jobs' diagnostics, and writes each output atomically. Also fails if
 * `result->has_errors`. `*result` is set even after a failure, and lives in `arena`. */
enum tp_status tp_batch_run(struct tp_arena *arena, const struct tp_batch_request *request,
                            struct tp_batch_result *result, struct tp_error *err);

#endif
