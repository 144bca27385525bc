#include "tools/command/record/procfs.h"

#include "io/base/clock.h"
#include "io/base/hash.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_PATH_BYTES = 96,
    MAX_FILE_BYTES = 8192
};

/* The field numbers of proc_pid_stat(5). */
enum {
    STAT_STATE = 3,
    STAT_MINOR_FAULTS = 10,
    STAT_THREAD_COUNT = 20,
    STAT_VIRTUAL_SIZE = 23,
    STAT_CODE_START = 26,
    STAT_CODE_END = 27,
    STAT_STACK_START = 28,
    STAT_PROCESSOR = 39
};

/* /proc/TID/stat would sum over all threads, so the path goes through task/. */
static int open_thread_file(pid_t tid, const char *name)
{
    char path[MAX_PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", tid, tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static bool read_thread_file(pid_t tid, const char *name, char text[static MAX_FILE_BYTES])
{
    int fd = open_thread_file(tid, name);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, text, MAX_FILE_BYTES - 1);
    close(fd);
    text[size > 0 ? size : 0] = '\0';
    return size > 0;
}

bool tp_procfs_read_stat(pid_t tid, struct tp_thread_stat *stat)
{
    char text[MAX_FILE_BYTES];
    /* The command name may contain any character, so the fields start after the last ')'. */
    char *cursor = read_thread_file(tid, "stat", text) ? strrchr(text, ')') : nullptr;
    if (!cursor || strlen(cursor) < sizeof ") R")
        return false;
    char state = cursor[2];
    cursor += sizeof ") R" - 1;
    uint64_t fields[STAT_PROCESSOR + 1];
    for (int field = STAT_STATE + 1; field <= STAT_PROCESSOR; field++)
        fields[field] = strtoull(cursor, &cursor, 10);
    uint64_t code_hash = tp_hash_add(fields[STAT_CODE_START], fields[STAT_CODE_END]);
    *stat = (struct tp_thread_stat){.state = state,
                                    .thread_count = (uint32_t)fields[STAT_THREAD_COUNT],
                                    .processor = (uint32_t)fields[STAT_PROCESSOR],
                                    .page_fault_count = fields[STAT_MINOR_FAULTS],
                                    .virtual_size_bytes = fields[STAT_VIRTUAL_SIZE],
                                    .image_id = tp_hash_add(code_hash, fields[STAT_STACK_START])};
    return true;
}

struct tp_thread_times tp_procfs_read_times(pid_t tid)
{
    char text[MAX_FILE_BYTES], *cursor = text;
    struct tp_thread_times times = {};
    if (read_thread_file(tid, "schedstat", text)) {
        times.run_ns = strtoll(cursor, &cursor, 10);
        times.wait_ns = strtoll(cursor, &cursor, 10);
    }
    return times;
}

/* Returns the value in the line that starts with `key`, or an empty string. */
static const char *find_value(const char *text, const char *key)
{
    for (const char *match = text; (match = strstr(match, key)); match++)
        if (match == text || match[-1] == '\n')
            return match + strlen(key) + strspn(match + strlen(key), " :");
    return "";
}

uint64_t tp_procfs_read_field(pid_t tid, const char *name, const char *key, int base)
{
    char text[MAX_FILE_BYTES];
    return read_thread_file(tid, name, text) ? strtoull(find_value(text, key), nullptr, base) : 0;
}

uint64_t tp_procfs_read_transfer_count(pid_t tid)
{
    char text[MAX_FILE_BYTES];
    if (!read_thread_file(tid, "io", text))
        return 0;
    return strtoull(find_value(text, "syscr:"), nullptr, 10) +
           strtoull(find_value(text, "syscw:"), nullptr, 10);
}

/* The file has the number and the arguments; or -1 outside a call; or the word "running". */
bool tp_procfs_read_blocked_call(pid_t tid, struct tp_system_call *call)
{
    char text[MAX_FILE_BYTES], *cursor = text;
    if (!read_thread_file(tid, "syscall", text) || text[0] < '0' || text[0] > '9')
        return false;
    *call = (struct tp_system_call){.number = strtoull(cursor, &cursor, 10)};
    for (size_t i = 0; i < sizeof call->arguments / sizeof *call->arguments; i++)
        call->arguments[i] = strtoull(cursor, &cursor, 16);
    return true;
}

/* Here `start_ns` is when the thread ran last, on the scheduler's clock of its processor. */
static bool read_last_run(pid_t tid, struct tp_sleep *sleep)
{
    char text[MAX_FILE_BYTES];
    if (!read_thread_file(tid, "sched", text))
        return false;
    sleep->start_ns = (int64_t)(strtod(find_value(text, "se.exec_start"), nullptr) * 1e6);
    sleep->voluntary_switch_count =
        strtoull(find_value(text, "nr_voluntary_switches"), nullptr, 10);
    return sleep->start_ns > 0;
}

/* Each processor's clock omits its own interrupts and stolen time, so it must be read there. */
static bool read_scheduler_clock(uint32_t processor, int64_t *time_ns)
{
    cpu_set_t allowed, selected = {};
    CPU_SET(processor, &selected);
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 ||
        sched_setaffinity(0, sizeof selected, &selected) != 0)
        return false;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &(struct timespec){}); /* updates se.exec_start */
    struct tp_sleep own = {};
    bool is_valid = read_last_run(gettid(), &own);
    sched_setaffinity(0, sizeof allowed, &allowed);
    *time_ns = own.start_ns;
    return is_valid;
}

bool tp_procfs_read_sleep(pid_t tid, struct tp_sleep *sleep)
{
    struct tp_thread_stat stat;
    int64_t clock_ns;
    if (!read_last_run(tid, sleep) || !tp_procfs_read_stat(tid, &stat) ||
        !read_scheduler_clock(stat.processor, &clock_ns))
        return false;
    int64_t elapsed_ns = clock_ns > sleep->start_ns ? clock_ns - sleep->start_ns : 0;
    sleep->start_ns = tp_clock_get_monotonic_ns() - elapsed_ns;
    return true;
}

bool tp_procfs_has_children(pid_t tid)
{
    char text[MAX_FILE_BYTES];
    return read_thread_file(tid, "children", text);
}

void tp_procfs_visit_children(pid_t tid, void (*visit)(void *context, pid_t child), void *context)
{
    int fd = open_thread_file(tid, "children");
    if (fd < 0)
        return;
    char text[MAX_FILE_BYTES];
    pid_t child = 0;
    for (ssize_t size; (size = read(fd, text, sizeof text)) > 0;)
        for (ssize_t i = 0; i < size; i++) {
            if (text[i] == ' ')
                visit(context, child);
            child = text[i] == ' ' ? 0 : child * 10 + (text[i] - '0');
        }
    close(fd);
}

bool tp_procfs_is_signal_ignored(pid_t tid, int signal_number)
{
    uint64_t bit = UINT64_C(1) << (signal_number - 1);
    if (signal_number == SIGCHLD || signal_number == SIGCONT || signal_number == SIGURG ||
        signal_number == SIGWINCH)
        return !(tp_procfs_read_field(tid, "status", "SigCgt:", 16) & bit);
    return tp_procfs_read_field(tid, "status", "SigIgn:", 16) & bit;
}
