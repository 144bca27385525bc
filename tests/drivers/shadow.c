/* driver_shadow SHADOW_PROGRAM OUTPUT LIMIT_NS KILL_SEGMENT COMMAND [ARGUMENT...]
 *
 * Runs COMMAND under ptrace, with one segment of weight 1 after exec() and after each system call
 * of each thread and process. Writes these lines to OUTPUT: segment END INSTRUCTIONS NATIVE_NS
 * COST_NS event OBJECT KIND ADDRESS OPERAND CALLER COUNT It kills the shadow process before segment
 * number KILL_SEGMENT, unless that is 0. */
#include "tools/command/record/shadow.h"

#include "io/base/path.h"
#include "tools/command/record/recordable_object.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_THREAD_COUNT = 256
};

/* Threads get separate shadows too, which is correct but slower. */
struct thread {
    pid_t tid;
    struct tp_shadow *shadow;
};

struct driver {
    struct tp_arena *arena;
    char **argv;
    FILE *output;
    struct tp_shadow_engine *engine;
    uint64_t limit_ns, kill_segment, segment_count;
    uint32_t thread_count;
    struct thread threads[MAX_THREAD_COUNT];
    int exit_status;
};

static struct thread *get_thread(struct driver *driver, pid_t tid)
{
    for (uint32_t i = 0; i < driver->thread_count; i++)
        if (driver->threads[i].tid == tid)
            return &driver->threads[i];
    if (driver->thread_count == MAX_THREAD_COUNT)
        abort();
    driver->threads[driver->thread_count] =
        (struct thread){tid, tp_shadow_new(driver->engine, tid)};
    return &driver->threads[driver->thread_count++];
}

/* The shadow process is this program's first child. */
static void kill_shadow_process(struct tp_arena *arena)
{
    char line[256] = "";
    FILE *file = fopen(tp_arena_printf(arena, "/proc/self/task/%d/children", getpid()), "r");
    if (!file || !fgets(line, sizeof line, file) || strtol(line, nullptr, 10) <= 0)
        abort();
    (void)fclose(file);
    kill((pid_t)strtol(line, nullptr, 10), SIGKILL);
}

static void run_segment(struct driver *driver, const struct thread *thread)
{
    static const char *const end_names[] = {"system_call", "limit", "spin", "fault", "lost"};
    if (++driver->segment_count == driver->kill_segment)
        kill_shadow_process(driver->arena);
    struct tp_segment_result result = tp_shadow_run_segment(
        thread->shadow, (struct tp_segment_request){thread->tid, 1, driver->limit_ns, INT64_MAX});
    fprintf(driver->output, "segment %s %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
            end_names[result.end], result.instruction_count, result.native_ns, result.cost_ns);
}

static void handle_system_call(struct driver *driver, const struct thread *thread)
{
    struct __ptrace_syscall_info info = {};
    ptrace(PTRACE_GET_SYSCALL_INFO, thread->tid, sizeof info, &info);
    if (info.op == PTRACE_SYSCALL_INFO_EXIT)
        run_segment(driver, thread);
    else if (tp_system_call_may_change_code(info.entry.nr, info.entry.args))
        tp_shadow_invalidate_mappings(thread->shadow);
}

/* Returns the signal to deliver. */
static int handle_stop(struct driver *driver, struct thread *thread, int status)
{
    if (WSTOPSIG(status) == (SIGTRAP | 0x80)) {
        handle_system_call(driver, thread);
    } else if (status >> 16 == PTRACE_EVENT_EXEC) {
        tp_shadow_free(thread->shadow);
        thread->shadow = tp_shadow_new(driver->engine, thread->tid);
    } else if (WSTOPSIG(status) == SIGSTOP) { /* a new thread or process */
        run_segment(driver, thread);
    } else if (status >> 16 == 0) {
        return WSTOPSIG(status);
    }
    return 0;
}

static pid_t start_command(char **command)
{
    pid_t pid = fork();
    if (pid == 0) {
        ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
        (void)raise(SIGSTOP);
        execvp(command[0], command);
        _exit(127);
    }
    waitpid(pid, nullptr, 0);
    ptrace(PTRACE_SETOPTIONS, pid, nullptr,
           (long)(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK |
                  PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL));
    ptrace(PTRACE_CONT, pid, nullptr, nullptr);
    return pid;
}

static void trace_command(struct driver *driver, char **command)
{
    pid_t pid = start_command(command);
    int status = 0;
    for (pid_t tid; (tid = waitpid(-1, &status, __WALL)) != pid || WIFSTOPPED(status);)
        if (WIFSTOPPED(status))
            ptrace(PTRACE_SYSCALL, tid, nullptr,
                   (long)handle_stop(driver, get_thread(driver, tid), status));
    driver->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    for (uint32_t i = 0; i < driver->thread_count; i++)
        tp_shadow_free(driver->threads[i].shadow);
}

static void print_events(FILE *output, const char *name, const struct tp_object_counts *object)
{
    static const char *const kind_names[] = {
        "range", "jump", "call", "size", "relation", "move_prediction", "branch_prediction"};
    for (uint32_t i = 0; i < object->event_count; i++) {
        const struct tp_event *event = &object->events[i];
        fprintf(output, "event %s %s %" PRIu64 " %" PRIu64 " %" PRIu64 " %.0f\n",
                tp_path_get_basename(name), kind_names[event->kind], event->address, event->operand,
                event->caller, event->count);
    }
}

static enum tp_status run_driver(void *context, struct tp_error *err)
{
    struct driver *driver = context;
    struct tp_execution_counts counts = {.arena = driver->arena};
    struct tp_object_set *objects = tp_object_set_new(driver->arena);
    enum tp_status status = tp_shadow_engine_new(driver->arena, driver->argv[1], objects, &counts,
                                                 &driver->engine, err);
    if (status)
        return status;
    trace_command(driver, driver->argv + 5);
    const struct tp_recordable_object *object;
    for (uint32_t i = 0; (object = tp_object_set_get(objects, i)); i++)
        if (object->is_recordable)
            print_events(driver->output, object->name,
                         tp_execution_counts_get_object(&counts, object->path));
    return TP_OK;
}

int main(int argc, char **argv)
{
    if (argc < 6)
        return 2;
    struct driver driver = {.arena = tp_arena_new(),
                            .argv = argv,
                            .output = fopen(argv[2], "we"),
                            .limit_ns = strtoull(argv[3], nullptr, 10),
                            .kill_segment = strtoull(argv[4], nullptr, 10)};
    if (!driver.arena || !driver.output)
        return 2;
    struct tp_error err;
    if (tp_arena_guard(driver.arena, run_driver, &driver, &err)) {
        fprintf(stderr, "%s\n", err.message);
        driver.exit_status = 1;
    }
    tp_arena_free(driver.arena);
    return fclose(driver.output) == 0 ? driver.exit_status : 2;
}
