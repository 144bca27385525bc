#include "tools/command/record/x86_64/shadow_program/system.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <time.h>

#define USER_ADDRESS_END UINT64_C(0x7ffffffff000)
#define KERNEL_SA_RESTORER 0x04000000

struct tp_shadow_memory tp_shared;

/* Defined by program.lds. */
[[gnu::visibility("hidden")]] extern char tp_program_first_byte[], tp_program_end_byte[];

/* The compiler calls these two for copies and initializers. */
void *memcpy(void *restrict destination, const void *restrict source, size_t size)
{
    void *cursor = destination;
    __asm__ volatile("rep movsb" : "+D"(cursor), "+S"(source), "+c"(size) : : "memory");
    return destination;
}

void *memset(void *destination, int value, size_t size)
{
    void *cursor = destination;
    __asm__ volatile("rep stosb" : "+D"(cursor), "+c"(size) : "a"(value) : "memory");
    return destination;
}

int64_t tp_system_call(const uint64_t number_and_arguments[static 7])
{
    const uint64_t *values = number_and_arguments;
    int64_t result;
    __asm__ volatile("mov 32(%1), %%r10; mov 40(%1), %%r8; mov 48(%1), %%r9; syscall"
                     : "=a"(result)
                     : "b"(values), "a"(values[0]), "D"(values[1]), "S"(values[2]), "d"(values[3])
                     : "rcx", "r8", "r9", "r10", "r11", "memory");
    return result;
}

void tp_system_exit(void)
{
    for (;;)
        TP_SYSTEM_CALL(SYS_exit_group, 1);
}

static void exit_on_error(int64_t result)
{
    if (result < 0)
        tp_system_exit();
}

static void map_shared_memory(void)
{
    exit_on_error(TP_SYSTEM_CALL(SYS_mmap, (uintptr_t)&tp_shared, sizeof tp_shared,
                                 PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                                 TP_SHADOW_MEMORY_FD));
    exit_on_error(TP_SYSTEM_CALL(SYS_mprotect, (uintptr_t)tp_shared.trace_guard,
                                 sizeof tp_shared.trace_guard, PROT_NONE));
    exit_on_error(TP_SYSTEM_CALL(SYS_mprotect, (uintptr_t)tp_shared.code, sizeof tp_shared.code,
                                 PROT_READ | PROT_EXEC));
    TP_SYSTEM_CALL(SYS_close, TP_SHADOW_MEMORY_FD);
    /* Page faults in translated code would count as the guest's time. */
    memset(tp_shared.trace, 0, sizeof tp_shared.trace);
    tp_shared.program_start = (uintptr_t)tp_program_first_byte;
    tp_shared.program_end = (uintptr_t)tp_program_end_byte;
}

[[gnu::naked]] static void return_from_signal(void)
{
    __asm__("mov %0, %%eax; syscall" : : "i"(SYS_rt_sigreturn));
}

/* No signal is ever blocked, so a handler may be left without returning from it. */
static void install_handler(void (*handler)(int, siginfo_t *, void *))
{
    static const uint8_t signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGALRM};
    static char signal_stack[256 * 1024];
    stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack};
    exit_on_error(TP_SYSTEM_CALL(SYS_sigaltstack, (uintptr_t)&stack));
    uint64_t empty_mask = 0;
    uint64_t kernel_action[] = {
        (uintptr_t)handler, SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART | KERNEL_SA_RESTORER,
        (uintptr_t)return_from_signal, empty_mask};
    for (size_t i = 0; i < sizeof signals; i++)
        exit_on_error(TP_SYSTEM_CALL(SYS_rt_sigaction, signals[i], (uintptr_t)kernel_action, 0,
                                     sizeof empty_mask));
    exit_on_error(TP_SYSTEM_CALL(SYS_rt_sigprocmask, SIG_SETMASK, (uintptr_t)&empty_mask, 0,
                                 sizeof empty_mask));
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ALLOW(number)                                                                              \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/* Translated code contains no system call, so this is a second line of defense, and a kernel
 * without seccomp is accepted. No descriptor can be opened, and that of the guest's memory is
 * read-only. */
static void restrict_system_calls(void)
{
    static struct sock_filter filter[] = {
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        LOAD(nr),
        ALLOW(SYS_clock_gettime),
        ALLOW(SYS_pread64),
        ALLOW(SYS_mmap),
        ALLOW(SYS_rt_sigreturn),
        ALLOW(SYS_munmap),
        ALLOW(SYS_mprotect),
        ALLOW(SYS_setitimer),
        ALLOW(SYS_write),
        ALLOW(SYS_recvmsg),
        ALLOW(SYS_arch_prctl),
        ALLOW(SYS_close),
        ALLOW(SYS_exit_group),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    TP_SYSTEM_CALL(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1);
    /* Speculation mitigations would distort the guest's timing. */
    TP_SYSTEM_CALL(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                   (uintptr_t)&program);
}

void tp_system_initialize(void (*handler)(int signal, siginfo_t *info, void *context))
{
    /* If the recorder has died already, the first exchange fails. */
    TP_SYSTEM_CALL(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    /* A core dump would contain the guest's memory. */
    TP_SYSTEM_CALL(SYS_prctl, PR_SET_DUMPABLE, 0);
    map_shared_memory();
    install_handler(handler);
    tp_system_unmap_guest();
    restrict_system_calls();
}

void tp_system_unmap_guest(void)
{
    uint64_t end = (uintptr_t)tp_program_end_byte;
    exit_on_error(TP_SYSTEM_CALL(SYS_munmap, 0, (uintptr_t)tp_program_first_byte));
    exit_on_error(TP_SYSTEM_CALL(SYS_munmap, end, USER_ADDRESS_END - end));
}

uint64_t tp_system_get_cpu_ns(void)
{
    struct timespec time = {};
    TP_SYSTEM_CALL(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, (uintptr_t)&time);
    return (uint64_t)time.tv_sec * 1'000'000'000 + (uint64_t)time.tv_nsec;
}

/* Timers on CPU clocks expire only at scheduler ticks, so this one uses real time. */
void tp_system_set_timer(uint64_t period_ns)
{
    struct timeval period = {.tv_usec = (suseconds_t)(period_ns / 1000)};
    struct itimerval timer = {period, period};
    TP_SYSTEM_CALL(SYS_setitimer, ITIMER_REAL, (uintptr_t)&timer);
}

enum tp_shadow_command tp_system_exchange(enum tp_shadow_event event, int *memory_fd)
{
    enum tp_shadow_command command = TP_SHADOW_START;
    struct iovec data = {&command, sizeof command};
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
    struct msghdr message = {.msg_iov = &data,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    if (TP_SYSTEM_CALL(SYS_write, TP_SHADOW_SOCKET_FD, (uintptr_t)&event, sizeof event) != 1 ||
        TP_SYSTEM_CALL(SYS_recvmsg, TP_SHADOW_SOCKET_FD, (uintptr_t)&message) != 1)
        tp_system_exit();
    if (message.msg_controllen) {
        TP_SYSTEM_CALL(SYS_close, (uint64_t)*memory_fd);
        memcpy(memory_fd, CMSG_DATA((struct cmsghdr *)control), sizeof *memory_fd);
    }
    return command;
}
