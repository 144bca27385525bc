/* Running other programs. Only one thread may do so at a time, as signal handlers are global. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_PROCESS_H
#define TP_TOOLS_COMMAND_LAUNCHER_PROCESS_H

#include "tools/command/launcher/args.h"

#include <sys/types.h>

enum {
    TP_SIGNAL_STATUS_BASE = 128 /* plus the signal's number is the status of a killed process */
};

struct tp_process {
    struct tp_args command; /* its first argument is looked up in PATH */
    const char *directory;  /* its working directory, or NULL */
    /* At most one of these may be set, to receive its standard output or its standard error. */
    struct tp_buffer *output, *error_output;
    /* If the stream that is captured was a terminal, the process still sees one. */
    bool emulates_terminal;
    /* Files that are created for its standard output and standard error, or NULL. */
    const char *stdout_path, *stderr_path;

    /* The results. */
    int exit_status; /* as a shell gives it */
    pid_t pid;
};

/* Runs `process` until it exits, and forwards termination signals to it. Fails only if it cannot be
 * started. */
enum tp_status tp_process_run(struct tp_process *process, struct tp_error *err);

/* Fails if the exit status of `process`, which has run, is not 0. */
enum tp_status tp_process_check_status(const struct tp_process *process, struct tp_error *err);

/* Both of the above. */
enum tp_status tp_process_run_checked(struct tp_process *process, struct tp_error *err);

/* Whether the captured `output` of a process contains `text`. */
bool tp_process_output_contains(struct tp_span output, const char *text);

/* Replaces this process with `command`. Returns only if that cannot be started. */
enum tp_status tp_process_exec(const struct tp_args *command, struct tp_error *err);

/* Sets an environment variable for later processes, or removes it if `value` is NULL. */
void tp_process_set_variable(struct tp_arena *arena, const char *name, const char *value);

/* Prints one of thinprof's warnings. It has the type of tp_cache_options.warn. */
void tp_warning_print(void *unused, const char *message);

#endif
