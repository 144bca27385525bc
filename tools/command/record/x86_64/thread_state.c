#include "tools/command/record/x86_64/thread_state.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

enum {
    USER_CODE_SELECTOR = 0x33,
    TRAP_FLAG = 0x100,
    /* The kernel's ERESTARTSYS to ERESTART_RESTARTBLOCK. */
    FIRST_RESTART_ERROR = 512,
    LAST_RESTART_ERROR = 516,
};

bool tp_processor_is_supported(void)
{
    unsigned eax, ebx, ecx = 0, edx;
    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_OSXSAVE);
}

static bool is_restarting(const struct user_regs_struct *registers)
{
    return (int64_t)registers->orig_rax >= 0 && -registers->rax >= FIRST_RESTART_ERROR &&
           -registers->rax <= LAST_RESTART_ERROR;
}

enum tp_thread_state tp_thread_read_state(pid_t tid, struct tp_guest_state *guest)
{
    struct user_regs_struct state;
    if (ptrace(PTRACE_GETREGS, tid, nullptr, &state) != 0 || state.cs != USER_CODE_SELECTOR)
        return TP_THREAD_UNREADABLE;
    if (is_restarting(&state))
        return TP_THREAD_IN_SYSTEM_CALL;
    struct iovec extended_state = {guest->extended_state, sizeof guest->extended_state};
    if (ptrace(PTRACE_GETREGSET, tid, (uintptr_t)NT_X86_XSTATE, &extended_state) != 0)
        return TP_THREAD_UNREADABLE;
    const uint64_t registers[TP_REGISTER_COUNT] = {
        state.rax, state.rcx, state.rdx, state.rbx, state.rsp, state.rbp, state.rsi, state.rdi,
        state.r8,  state.r9,  state.r10, state.r11, state.r12, state.r13, state.r14, state.r15};
    memcpy(guest->registers, registers, sizeof registers);
    guest->flags = state.eflags & ~(uint64_t)TRAP_FLAG;
    guest->fs_base = state.fs_base;
    guest->gs_base = state.gs_base;
    guest->target = state.rip;
    return TP_THREAD_IN_USER_CODE;
}

#else

bool tp_processor_is_supported(void)
{
    return false;
}

enum tp_thread_state tp_thread_read_state(pid_t, struct tp_guest_state *)
{
    return TP_THREAD_UNREADABLE;
}

#endif
