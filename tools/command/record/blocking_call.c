#include "tools/command/record/blocking_call.h"

#include "tools/command/record/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/major.h>
#include <poll.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

static constexpr struct tp_call_timeout NO_TIMEOUT = {.duration_ns = -1};

/* Longer timeouts, of 30 years, would overflow a deadline. */
static constexpr int64_t MAX_TIMEOUT_SECONDS = 1'000'000'000;

/* The kernel's MAX_RW_COUNT: no call transfers more. */
static constexpr uint64_t MAX_TRANSFER_BYTES = 0x7fff'f000;

static bool read_memory(pid_t tid, uint64_t address, void *value, size_t size_bytes)
{
    struct iovec local = {value, size_bytes};
    struct iovec remote = {(void *)address, size_bytes}; // NOLINT(performance-no-int-to-ptr)
    return process_vm_readv(tid, &local, 1, &remote, 1, 0) == (ssize_t)size_bytes;
}

/* Returns a descriptor of this process, or -1. */
static int duplicate_descriptor(pid_t tid, uint64_t descriptor)
{
    int process = pidfd_open((pid_t)tp_procfs_read_field(tid, "status", "Tgid:", 10), 0);
    if (process < 0)
        return -1;
    int copy = pidfd_getfd(process, (int)descriptor, 0);
    close(process);
    return copy;
}

static struct tp_call_timeout make_timeout(struct timespec duration, int64_t result)
{
    if (duration.tv_sec < 0 || duration.tv_sec > MAX_TIMEOUT_SECONDS)
        return NO_TIMEOUT;
    return (struct tp_call_timeout){duration.tv_sec * 1'000'000'000 + duration.tv_nsec, result};
}

static struct tp_call_timeout read_timespec_timeout(pid_t tid, uint64_t address, int64_t result)
{
    struct timespec duration;
    return read_memory(tid, address, &duration, sizeof duration) ? make_timeout(duration, result)
                                                                 : NO_TIMEOUT;
}

static struct tp_call_timeout read_socket_timeout(pid_t tid, uint64_t descriptor, int option,
                                                  int64_t result)
{
    struct timeval duration = {};
    int copy = duplicate_descriptor(tid, descriptor);
    if (copy >= 0) {
        getsockopt(copy, SOL_SOCKET, option, &duration, &(socklen_t){sizeof duration});
        close(copy);
    }
    if (duration.tv_sec == 0 && duration.tv_usec == 0)
        return NO_TIMEOUT;
    return make_timeout((struct timespec){duration.tv_sec, duration.tv_usec * 1000}, result);
}

static struct tp_call_timeout read_io_uring_timeout(pid_t tid, const uint64_t *arguments)
{
    struct io_uring_getevents_arg extended;
    if ((arguments[3] & ~(uint64_t)IORING_ENTER_REGISTERED_RING) !=
            (IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG) ||
        !read_memory(tid, arguments[4], &extended, sizeof extended))
        return NO_TIMEOUT;
    return read_timespec_timeout(tid, extended.ts, -ETIME);
}

struct tp_call_timeout tp_blocking_call_get_timeout(pid_t tid, const struct tp_system_call *call)
{
    const uint64_t *arguments = call->arguments;
    switch (call->number) {
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
        return (struct tp_call_timeout){(int32_t)arguments[3] * INT64_C(1'000'000), 0};
    case SYS_epoll_pwait2:
        return read_timespec_timeout(tid, arguments[3], 0);
    case SYS_io_getevents:
        return read_timespec_timeout(tid, arguments[4], 0);
    case SYS_io_uring_enter:
        return read_io_uring_timeout(tid, arguments);
    case SYS_rt_sigtimedwait:
        return read_timespec_timeout(tid, arguments[2], -EAGAIN);
    case SYS_semtimedop:
        return read_timespec_timeout(tid, arguments[3], -EAGAIN);
    case SYS_accept:
    case SYS_accept4:
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
        return read_socket_timeout(tid, arguments[0], SO_RCVTIMEO, -EAGAIN);
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_sendfile:
        return read_socket_timeout(tid, arguments[0], SO_SNDTIMEO, -EAGAIN);
    case SYS_connect:
        return read_socket_timeout(tid, arguments[0], SO_SNDTIMEO, -EINPROGRESS);
    default:
        return NO_TIMEOUT;
    }
}

/* These may return after part of their work in a way that no further call can complete. */
bool tp_blocking_call_can_restart(const struct tp_system_call *call)
{
    switch (call->number) {
    case SYS_close:
    case SYS_connect:
    case SYS_copy_file_range:
    case SYS_ioctl:
    case SYS_io_getevents:
    case SYS_io_pgetevents:
    case SYS_io_uring_enter:
    case SYS_recvmmsg:
    case SYS_sendmmsg:
    case SYS_splice:
        return false;
    default:
        return true;
    }
}

/* Advances the buffer whose address and size are `arguments[0]` and `arguments[1]`. */
static bool advance_buffer(uint64_t *arguments, uint64_t transferred_bytes)
{
    if (transferred_bytes >= arguments[1])
        return false;
    arguments[0] += transferred_bytes;
    arguments[1] -= transferred_bytes;
    return true;
}

/* Sets `arguments[0]` and `arguments[1]` to the first part of an iovec array that is left. */
static bool advance_vector(pid_t tid, uint64_t address, uint64_t count, uint64_t transferred_bytes,
                           uint64_t *arguments)
{
    struct iovec parts[UIO_MAXIOV];
    if (count > UIO_MAXIOV || !read_memory(tid, address, parts, count * sizeof *parts))
        return false;
    for (uint64_t i = 0; i < count; transferred_bytes -= parts[i++].iov_len) {
        arguments[0] = (uint64_t)parts[i].iov_base;
        arguments[1] = parts[i].iov_len;
        if (advance_buffer(arguments, transferred_bytes))
            return true;
    }
    return false;
}

/* Turns sendmsg() or recvmsg() into sendto() or recvfrom() without an address. */
static bool advance_message(pid_t tid, struct tp_system_call *call, uint64_t transferred_bytes)
{
    struct msghdr message;
    if (!read_memory(tid, call->arguments[1], &message, sizeof message))
        return false;
    *call =
        (struct tp_system_call){.number = call->number == SYS_sendmsg ? SYS_sendto : SYS_recvfrom,
                                .arguments = {call->arguments[0], 0, 0, call->arguments[2]}};
    return advance_vector(tid, (uint64_t)message.msg_iov, message.msg_iovlen, transferred_bytes,
                          &call->arguments[1]);
}

static bool waits_for_all_bytes(uint64_t receive_flags)
{
    return (receive_flags & (MSG_WAITALL | MSG_DONTWAIT | MSG_PEEK)) == MSG_WAITALL;
}

static bool stat_descriptor(pid_t tid, uint64_t descriptor, struct stat *status)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, (int)descriptor);
    return stat(path, status) == 0;
}

/* /dev/zero and /dev/urandom fill the whole buffer unless a signal is pending. */
static bool is_memory_device(pid_t tid, uint64_t descriptor)
{
    struct stat status;
    return stat_descriptor(tid, descriptor, &status) && S_ISCHR(status.st_mode) &&
           major(status.st_rdev) == MEM_MAJOR && minor(status.st_rdev) < 10;
}

bool tp_blocking_call_get_remainder(pid_t tid, const struct tp_system_call *call,
                                    uint64_t transferred_bytes, struct tp_system_call *remainder)
{
    *remainder = *call;
    uint64_t *arguments = remainder->arguments;
    if (transferred_bytes >= MAX_TRANSFER_BYTES)
        return false;
    switch (call->number) {
    case SYS_getrandom:
        return advance_buffer(arguments, transferred_bytes);
    case SYS_read:
        return advance_buffer(arguments + 1, transferred_bytes) &&
               is_memory_device(tid, arguments[0]);
    case SYS_write:
        return advance_buffer(arguments + 1, transferred_bytes);
    case SYS_writev:
        remainder->number = SYS_write;
        return advance_vector(tid, arguments[1], arguments[2], transferred_bytes, arguments + 1);
    case SYS_sendto:
        return !(arguments[3] & MSG_DONTWAIT) && advance_buffer(arguments + 1, transferred_bytes);
    case SYS_recvfrom:
        return waits_for_all_bytes(arguments[3]) &&
               advance_buffer(arguments + 1, transferred_bytes);
    case SYS_sendmsg:
        return !(arguments[2] & MSG_DONTWAIT) && advance_message(tid, remainder, transferred_bytes);
    case SYS_recvmsg:
        return waits_for_all_bytes(arguments[2]) &&
               advance_message(tid, remainder, transferred_bytes);
    case SYS_sendfile: /* the kernel has advanced the file offset */
        arguments[3] -= transferred_bytes;
        return transferred_bytes < call->arguments[3];
    default:
        return false;
    }
}

/* A socket that cannot be inspected counts as one: a datagram is never sent in part. */
static bool is_connected_stream(pid_t tid, uint64_t descriptor, bool is_receiving)
{
    struct pollfd copy = {.fd = duplicate_descriptor(tid, descriptor)};
    if (copy.fd < 0)
        return !is_receiving;
    int type = 0;
    getsockopt(copy.fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    poll(&copy, 1, 0);
    close(copy.fd);
    return type == SOCK_STREAM && !(copy.revents & (is_receiving ? POLLERR : POLLERR | POLLHUP));
}

bool tp_blocking_call_would_have_waited(pid_t tid, const struct tp_system_call *call)
{
    if (call->number == SYS_getrandom || call->number == SYS_read)
        return true;
    char name[32];
    snprintf(name, sizeof name, "fdinfo/%d", (int)call->arguments[0]);
    struct stat status;
    if ((tp_procfs_read_field(tid, name, "flags:", 8) & O_NONBLOCK) ||
        !stat_descriptor(tid, call->arguments[0], &status))
        return false;
    if (S_ISSOCK(status.st_mode))
        return is_connected_stream(tid, call->arguments[0],
                                   call->number == SYS_recvfrom || call->number == SYS_recvmsg);
    /* sendfile() stops at a full pipe by itself, and between two chunks for a signal. */
    if (call->number == SYS_sendfile)
        return S_ISREG(status.st_mode);
    return S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode);
}
