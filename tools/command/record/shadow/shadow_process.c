#include "tools/command/record/shadow/shadow_process.h"

#include "tools/command/record/shadow/params.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The tracer's waitpid(-1) may have reaped the process, so its id could belong to another. */
static void release_process(void *resource)
{
    struct tp_shadow_process *process = resource;
    if (process->process_fd >= 0) {
        syscall(SYS_pidfd_send_signal, process->process_fd, SIGKILL, nullptr, 0);
        siginfo_t info;
        while (waitid(P_PIDFD, (id_t)process->process_fd, &info, WEXITED) != 0 && errno == EINTR)
            ;
        close(process->process_fd);
    }
    if (process->socket_fd >= 0)
        close(process->socket_fd); /* without a pidfd, this makes the process exit */
    if (process->memory != MAP_FAILED)
        munmap(process->memory, sizeof *process->memory);
    if (process->shared_fd >= 0)
        close(process->shared_fd);
}

/* The process gets its own session, so that signals from the terminal do not reach it. Returns an
 * error number. */
static int spawn_program(const char *path, int socket_fd, int memory_fd, pid_t *pid)
{
    /* Through descriptors that the two final ones cannot overwrite. */
    int spare_fd = (socket_fd > memory_fd ? socket_fd : memory_fd) + TP_SHADOW_MEMORY_FD;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawn_file_actions_adddup2(&actions, memory_fd, spare_fd);
    posix_spawn_file_actions_adddup2(&actions, socket_fd, TP_SHADOW_SOCKET_FD);
    posix_spawn_file_actions_adddup2(&actions, spare_fd, TP_SHADOW_MEMORY_FD);
    posix_spawn_file_actions_addclosefrom_np(&actions, TP_SHADOW_MEMORY_FD + 1);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addclose(&actions, fd);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    int error = posix_spawn(pid, path, &actions, &attributes, (char *[]){(char *)path, nullptr},
                            (char *[]){nullptr});
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Returns an error number. */
static int connect_program(struct tp_shadow_process *process, const char *path)
{
    int sockets[2];
    int memory_fd = process->shared_fd = memfd_create("thinprof-shadow", MFD_CLOEXEC);
    if (memory_fd < 0 || ftruncate(memory_fd, sizeof *process->memory) != 0)
        return errno;
    process->memory =
        mmap(nullptr, sizeof *process->memory, PROT_READ | PROT_WRITE, MAP_SHARED, memory_fd, 0);
    if (process->memory == MAP_FAILED ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return errno;
    process->socket_fd = sockets[0];
    pid_t pid = 0;
    int error = spawn_program(path, sockets[1], memory_fd, &pid);
    close(sockets[1]);
    if (!error)
        process->process_fd = (int)syscall(SYS_pidfd_open, pid, 0);
    return error;
}

static bool receive_event(const struct tp_shadow_process *process, enum tp_shadow_event *event)
{
    struct pollfd request = {.fd = process->socket_fd, .events = POLLIN};
    int ready_count;
    do
        ready_count = poll(&request, 1, TP_SHADOW_PARAMS.hang_timeout_ms);
    while (ready_count < 0 && errno == EINTR);
    return ready_count == 1 && read(process->socket_fd, event, sizeof *event) == sizeof *event;
}

enum tp_status tp_shadow_process_start(struct tp_arena *arena, const char *program_path,
                                       struct tp_shadow_process **process, struct tp_error *err)
{
    *process = TP_NEW(arena, struct tp_shadow_process, 1);
    **process = (struct tp_shadow_process){MAP_FAILED, -1, -1, -1};
    tp_arena_defer(arena, release_process, *process);
    int error = connect_program(*process, program_path);
    if (error)
        return tp_fail(err, TP_IO, "cannot start %s: %s", program_path, strerror(error));
    enum tp_shadow_event event;
    if (!receive_event(*process, &event) || event != TP_SHADOW_READY)
        return tp_fail(err, TP_UNSUPPORTED,
                       "%s exited at startup; the system must allow executable shared memory and "
                       "unmapping the vDSO",
                       program_path);
    return TP_OK;
}

bool tp_shadow_process_exchange(const struct tp_shadow_process *process,
                                enum tp_shadow_command command, int memory_fd,
                                enum tp_shadow_event *event)
{
    struct iovec data = {&command, sizeof command};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof memory_fd)] = {};
    if (memory_fd >= 0) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        header->cmsg_len = CMSG_LEN(sizeof memory_fd);
        header->cmsg_level = SOL_SOCKET;
        header->cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(header), &memory_fd, sizeof memory_fd);
    }
    return sendmsg(process->socket_fd, &message, MSG_NOSIGNAL) == sizeof command &&
           receive_event(process, event);
}

bool tp_shadow_process_transfer_page(const struct tp_shadow_process *process, uint64_t address)
{
    /* A sanitizer would intercept pwrite(), and inspect the page. */
    return syscall(SYS_pwrite64, process->shared_fd, address, (size_t)TP_PAGE_BYTES,
                   offsetof(struct tp_shadow_memory, transfer)) == TP_PAGE_BYTES;
}
