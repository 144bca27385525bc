/* The processes of the recorded program, and those of their threads that are traced or have been.
 * Entries are released when their thread or process is gone, so memory does not grow with the
 * number of processes that a run starts. A table belongs to the tracer's thread. */
#ifndef TP_TOOLS_COMMAND_RECORD_PROCESS_TABLE_H
#define TP_TOOLS_COMMAND_RECORD_PROCESS_TABLE_H

#include "tools/command/record/call_calibration.h"
#include "tools/command/record/call_restart.h"
#include "tools/command/record/procfs.h"
#include "tools/command/record/shadow.h"
#include "tools/command/record/window_scheduler.h"

#include <dirent.h>
#include <sys/queue.h>

enum tp_trace_mode {
    TP_TRACE_DETACHED,
    TP_TRACE_EXACT,   /* attached, with its future children; segments have weight 1 */
    TP_TRACE_SAMPLED, /* attached for one window */
    TP_TRACE_GUARDED, /* attached while a sibling is counted; see signal_guard.h */
};

/* How much of a thread's future a segment has counted already. */
struct tp_coverage {
    enum {
        TP_COVERAGE_NONE,       /* it is in a system call, after which a segment can start */
        TP_COVERAGE_UNTIL_CALL, /* up to its next system call */
        TP_COVERAGE_UNTIL_TIME, /* until `end_wall_ns` */
    } kind;
    int64_t end_wall_ns;
    /* If not 0, the thread's run time at the estimated end of a long segment. It outlasts `kind`.
     */
    int64_t end_run_ns;
};

/* A long segment whose estimated time is compared with the real one when the thread completes it.
 */
struct tp_calibration {
    int64_t estimated_ns; /* 0 if there is none */
    int64_t start_run_ns;
    uint64_t start_page_fault_count;
    bool is_partial; /* it ended before the system call, so the real time is only an upper bound */
};

/* Trace `limit_ns` of native time, and multiply the counts by `weight`. */
struct tp_window {
    double weight;
    int64_t limit_ns;
    int64_t segment_ns; /* of the last segment; deducted once the thread has reached its call */
    double instruction_count; /* so far, weighted */
};

/* Measures for how much of its exposure a thread has had a processor. */
struct tp_processor_share {
    struct tp_thread_times times;             /* at its last window */
    uint64_t switch_count;                    /* context switches until then */
    uint64_t voluntary_switch_count;          /* until then, plus ptrace stops since */
    uint64_t transfer_count;                  /* reads and writes until then */
    int64_t exposure_ns;                      /* since then */
    bool has_exact_segment;                   /* since then */
    double recent_run_ns, recent_runnable_ns; /* moving sums */
};

struct tp_traced_thread {
    pid_t tid;
    struct tp_traced_process *process;
    enum tp_trace_mode mode;
    bool is_in_call; /* between the entry stop and the exit stop */
    struct tp_system_call call;
    struct tp_call_restart restart;
    struct tp_coverage coverage, coverage_before_signal;
    struct tp_calibration calibration;

    bool has_children;    /* or has had, or is creating one */
    bool needs_interrupt; /* a guard has attached it */
    struct tp_sleep
        sleep; /* until its first stop, the wait with a timeout in which that found it */

    int64_t selected_ns;  /* during a poll, what its next window is to represent */
    int64_t requested_ns; /* if not 0, it has been interrupted for a window that represents this */
    struct tp_window window; /* `limit_ns` is what is left of it */
    struct tp_call_sample call_sample;
    int64_t carried_exposure_ns; /* corrects its next exposure; negative for time spent stopped */
    struct tp_processor_share share;
    int64_t detached_run_ns; /* its CPU time when it was last detached */

    LIST_ENTRY(tp_traced_thread) in_process, in_bucket;
};

struct tp_traced_process {
    pid_t pid;
    DIR *task_directory; /* refers to this process even if its pid is reused */
    struct tp_shadow *shadow;
    struct tp_thread_stat last_stat; /* `image_id` is 0 if it has not been read for this shadow */
    bool is_multithreaded;           /* or has been */
    bool has_guard;                  /* some thread stays attached for another */
    struct tp_call_calibration call_calibration;
    int64_t excluded_until_ns; /* another tracer may attach until then */
    LIST_HEAD(, tp_traced_thread) threads;
    TAILQ_ENTRY(tp_traced_process) in_table;
    LIST_ENTRY(tp_traced_process) in_bucket;
};

enum {
    TP_PROCESS_TABLE_BUCKET_COUNT = 1024
};

struct tp_process_table {
    struct tp_arena *arena;
    struct tp_shadow_engine *engine;
    TAILQ_HEAD(, tp_traced_process) processes;
    LIST_HEAD(, tp_traced_process) process_buckets[TP_PROCESS_TABLE_BUCKET_COUNT];
    LIST_HEAD(, tp_traced_thread) thread_buckets[TP_PROCESS_TABLE_BUCKET_COUNT];
};

/* Call tp_process_table_clear() before `engine` is released. */
struct tp_process_table *tp_process_table_new(struct tp_arena *arena,
                                              struct tp_shadow_engine *engine);

/* Removes all entries, which flushes their shadows. */
void tp_process_table_clear(struct tp_process_table *table);

/* Returns the entry of `pid`, which is appended if it is new, or NULL if the process is gone. */
struct tp_traced_process *tp_process_table_add_process(struct tp_process_table *table, pid_t pid);
void tp_process_table_remove_process(struct tp_process_table *table,
                                     struct tp_traced_process *process);

/* Returns the next thread in `process->task_directory`, or 0 after the last. */
pid_t tp_process_read_next_tid(struct tp_traced_process *process);

/* Returns NULL if `tid` has no entry. */
struct tp_traced_thread *tp_process_table_find_thread(const struct tp_process_table *table,
                                                      pid_t tid);

/* Adds a detached thread, and replaces any entry that `tid` had. */
struct tp_traced_thread *tp_process_table_add_thread(struct tp_process_table *table,
                                                     struct tp_traced_process *process, pid_t tid);
void tp_process_table_remove_thread(struct tp_traced_thread *thread);

/* Gives the process a new shadow, after execve(). */
void tp_process_table_reset_image(struct tp_process_table *table,
                                  struct tp_traced_process *process);

#endif
