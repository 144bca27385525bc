/* Shadow execution: counts what a stopped thread is about to execute, without modifying it.
 *
 * A segment starts from the thread's registers and runs ahead in a separate process, on private
 * copies of the program's pages, until the next system call, a fault or a time limit. The caller
 * then resumes the thread, which executes the same instructions itself.
 * docs/internals/shadow-execution.md describes the method.
 *
 * An engine and its shadows belong to the thread that is the ptrace tracer. The shadow process is
 * its child, so a caller of waitpid(-1) must ignore process ids that it does not trace. */
#ifndef TP_TOOLS_COMMAND_RECORD_SHADOW_H
#define TP_TOOLS_COMMAND_RECORD_SHADOW_H

#include "tools/command/record/execution_counts.h"

#include <sys/types.h>

struct tp_object_set;

/* What all address spaces of a recording share. It lives as long as its arena. */
struct tp_shadow_engine;

/* The shadow of one address space: threads share one, and fork() or exec() needs a new one. */
struct tp_shadow;

enum tp_segment_end {
    /* The next instruction is a system call, or the thread is inside one that will restart. */
    TP_SEGMENT_SYSTEM_CALL,
    /* `limit_ns` or `max_delay_ns` has been reached, or the limit on copied memory. */
    TP_SEGMENT_LIMIT,
    /* The thread is spinning until another thread or process writes to memory. */
    TP_SEGMENT_SPIN,
    /* The next instruction raises a signal, or cannot run in a shadow. */
    TP_SEGMENT_FAULT,
    /* The thread could not be read, or the shadow process crashed or hung. */
    TP_SEGMENT_LOST,
};

struct tp_segment_request {
    pid_t tid;             /* in a ptrace stop other than a system call's entry */
    double weight;         /* multiplies the counts */
    uint64_t limit_ns;     /* estimated native time */
    uint64_t max_delay_ns; /* wall time, at most INT64_MAX; one message may take longer */
};

struct tp_segment_result {
    enum tp_segment_end end;
    uint64_t instruction_count; /* in recordable objects */
    uint64_t block_count;       /* in all code */
    uint64_t native_ns;         /* the estimated user time that the thread will need for them */
    uint64_t cost_ns;           /* CPU time of the shadow process, which is not the caller's own */
};

/* Creates an engine that adds to `counts` what runs in the recordable objects of `objects`.
 * `program_path` is the shadow program, or NULL for the one installed with this command. Fails with
 * TP_UNSUPPORTED on a processor other than x86-64, and TP_NOT_FOUND if the program is missing. */
enum tp_status tp_shadow_engine_new(struct tp_arena *arena, const char *program_path,
                                    struct tp_object_set *objects,
                                    struct tp_execution_counts *counts,
                                    struct tp_shadow_engine **engine, struct tp_error *err);

/* Creates the shadow of process `pid`, which must be traced. This is cheap, since all shadows
 * share one process and its translations. */
struct tp_shadow *tp_shadow_new(struct tp_shadow_engine *engine, pid_t pid);

/* Flushes and releases `shadow`, whose process may have exited. Accepts NULL. */
void tp_shadow_free(struct tp_shadow *shadow);

/* Whether a recordable object is mapped. It reads /proc/PID/maps on the first call, and again only
 * after tp_shadow_invalidate_mappings(). */
bool tp_shadow_has_recordable_code(struct tp_shadow *shadow);

/* Declares that mappings may have changed. Call it after a system call for which
 * tp_system_call_may_change_code() holds, and after the process has run unobserved. */
void tp_shadow_invalidate_mappings(struct tp_shadow *shadow);

/* Whether the system call with this number and these arguments can change mappings. */
bool tp_system_call_may_change_code(uint64_t number, const uint64_t arguments[static 6]);

/* Runs one segment, and returns when it has ended. Other threads of the process may be running. */
struct tp_segment_result tp_shadow_run_segment(struct tp_shadow *shadow,
                                               struct tp_segment_request request);

/* Reports that segments with a total `native_ns` of `estimated_ns` took the thread `actual_ns` of
 * user time. Later estimates are corrected accordingly. */
void tp_shadow_calibrate(struct tp_shadow *shadow, uint64_t estimated_ns, uint64_t actual_ns);

/* Adds the counters of all earlier segments to the engine's execution counts. */
void tp_shadow_flush(struct tp_shadow *shadow);

#endif
