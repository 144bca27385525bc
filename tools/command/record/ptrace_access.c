#include "tools/command/record/ptrace_access.h"

#include "tools/command/record/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

int tp_ptrace_seize(pid_t tid, bool follows_children)
{
    long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE |
                   (follows_children ? PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK : 0);
    return ptrace(PTRACE_SEIZE, tid, nullptr, options) == 0 ? 0 : errno;
}

void tp_ptrace_interrupt(pid_t tid)
{
    ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr);
}

static int read_yama_scope(void)
{
    char digit = '0';
    int fd = open("/proc/sys/kernel/yama/ptrace_scope", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t size = read(fd, &digit, 1);
    close(fd);
    return size == 1 ? digit - '0' : 0;
}

/* No process has pid 0, so any other error than ESRCH comes from a filter. */
static bool is_ptrace_filtered(void)
{
    return ptrace(PTRACE_SEIZE, 0, nullptr, nullptr) != 0 && errno != ESRCH;
}

static pid_t get_tracer(pid_t pid)
{
    return (pid_t)tp_procfs_read_field(pid, "status", "TracerPid:", 10);
}

enum tp_status tp_ptrace_fail_attach(pid_t pid, int error_number, struct tp_error *err)
{
    if (is_ptrace_filtered())
        return tp_fail(err, TP_UNSUPPORTED,
                       "a seccomp filter forbids ptrace; start the container with "
                       "--cap-add=SYS_PTRACE, or add ptrace to the service's SystemCallFilter");
    if (get_tracer(pid) != 0)
        return tp_fail(err, TP_UNSUPPORTED,
                       "process %d is already traced by process %d; detach that debugger first",
                       pid, get_tracer(pid));
    int scope = read_yama_scope();
    if (scope == 3)
        return tp_fail(err, TP_UNSUPPORTED,
                       "kernel.yama.ptrace_scope is 3, which forbids ptrace until the next boot; "
                       "record on another machine");
    if (scope > 0 && tp_procfs_read_field(pid, "status", "Uid:", 10) == geteuid())
        return tp_fail(err, TP_UNSUPPORTED,
                       "cannot trace process %d: kernel.yama.ptrace_scope is %d; run with "
                       "CAP_SYS_PTRACE, or 'sysctl kernel.yama.ptrace_scope=%d'",
                       pid, scope, scope - 1);
    return tp_fail(
        err, TP_UNSUPPORTED,
        "cannot trace process %d: %s; a process of another user, or one that has changed "
        "its credentials, requires CAP_SYS_PTRACE",
        pid, strerror(error_number));
}

static int open_memory(pid_t tid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", tid);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* Opening a process's memory takes the same permission as attaching to it. */
enum tp_status tp_ptrace_check_access(pid_t pid, struct tp_error *err)
{
    int fd = open_memory(pid), error_number = errno;
    if (fd >= 0)
        close(fd);
    else if (error_number == ENOENT || error_number == ESRCH)
        return tp_fail(err, TP_NOT_FOUND, "process %d does not exist; check --pid", pid);
    if (fd < 0 || is_ptrace_filtered() || get_tracer(pid) != 0)
        return tp_ptrace_fail_attach(pid, error_number, err);
    return TP_OK;
}

static bool read_path(pid_t tid, uint64_t address, char path[static PATH_MAX])
{
    int fd = open_memory(tid);
    if (fd < 0)
        return false;
    ssize_t size = pread(fd, path, PATH_MAX, (off_t)address);
    close(fd);
    return size > 0 && memchr(path, '\0', (size_t)size);
}

/* The kernel ignores set-ID bits and file capabilities when a tracee executes the file. */
static bool is_privileged_program(pid_t tid, int directory_fd, uint64_t name_address)
{
    char name[PATH_MAX], path[PATH_MAX + 64];
    if (!read_path(tid, name_address, name))
        return false;
    if (name[0] == '/' || directory_fd == AT_FDCWD)
        snprintf(path, sizeof path, "/proc/%d/%s/%s", tid, name[0] == '/' ? "root" : "cwd", name);
    else
        snprintf(path, sizeof path, "/proc/%d/fd/%d%s%s", tid, directory_fd, name[0] ? "/" : "",
                 name);
    struct stat status;
    return stat(path, &status) == 0 && ((status.st_mode & (S_ISUID | S_ISGID)) ||
                                        getxattr(path, "security.capability", nullptr, 0) > 0);
}

pid_t tp_ptrace_find_conflict(pid_t tid, const struct tp_system_call *call)
{
    const uint64_t *arguments = call->arguments;
    switch (call->number) {
    case SYS_execve:
        return is_privileged_program(tid, AT_FDCWD, arguments[0]) ? tid : 0;
    case SYS_execveat:
        return is_privileged_program(tid, (int)arguments[0], arguments[1]) ? tid : 0;
    case SYS_prctl: /* LeakSanitizer's tracer is an untraced clone, so only this announces it */
        return (int)arguments[0] == PR_SET_PTRACER ? tid : 0;
    case SYS_ptrace:
        if (arguments[0] == PTRACE_ATTACH || arguments[0] == PTRACE_SEIZE)
            return (pid_t)arguments[1];
        return arguments[0] == PTRACE_TRACEME ? tid : 0;
    default:
        return 0;
    }
}
