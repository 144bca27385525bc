/* The Linux system call convention of x86-64. Other processors have no shadow engine, so they never
 * reach these functions. */
#include "tools/command/record/system_call.h"

#ifdef __x86_64__

#include <linux/audit.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

enum {
    USER_CODE_SEGMENT_64 = 0x33,
    RESUME_FLAG = 1 << 16, /* set in the saved flags by a fault, and inside a string instruction */
    REP_PREFIX = 0xf3
};

bool tp_system_call_is_native(uint32_t arch)
{
    return arch == AUDIT_ARCH_X86_64;
}

bool tp_system_call_creates_task(uint64_t number)
{
    return number == SYS_clone || number == SYS_clone3 || number == SYS_fork || number == SYS_vfork;
}

static bool read_registers(pid_t tid, struct user_regs_struct *registers)
{
    return ptrace(PTRACE_GETREGS, tid, nullptr, registers) == 0 &&
           registers->cs == USER_CODE_SEGMENT_64;
}

static bool is_in_system_call(const struct user_regs_struct *registers)
{
    return (int64_t)registers->orig_rax >= 0;
}

/* SYSCALL leaves its return address in RCX. To restart a call, the kernel moves RIP back to that
 * instruction and puts the call's number in RAX, after which the thread may stop once more. */
static bool is_rewound(const struct user_regs_struct *registers)
{
    return registers->rip != registers->rcx;
}

bool tp_system_call_read(pid_t tid, struct tp_system_call *call)
{
    struct user_regs_struct registers;
    if (!read_registers(tid, &registers) || !is_in_system_call(&registers) ||
        is_rewound(&registers))
        return false;
    *call = (struct tp_system_call){
        registers.orig_rax,
        {registers.rdi, registers.rsi, registers.rdx, registers.r10, registers.r8, registers.r9},
        (int64_t)registers.rax};
    return true;
}

void tp_system_call_write(pid_t tid, const struct tp_system_call *call)
{
    struct user_regs_struct registers;
    if (!read_registers(tid, &registers))
        return;
    registers.rip = registers.rcx;
    registers.orig_rax = call->number;
    registers.rdi = call->arguments[0];
    registers.rsi = call->arguments[1];
    registers.rdx = call->arguments[2];
    registers.r10 = call->arguments[3];
    registers.r8 = call->arguments[4];
    registers.r9 = call->arguments[5];
    registers.rax = (uint64_t)call->result;
    ptrace(PTRACE_SETREGS, tid, nullptr, &registers);
}

/* MOVS or STOS with a REP prefix and an optional REX prefix. */
static bool is_repeated_string_instruction(uint64_t code)
{
    if ((code & 0xff) != REP_PREFIX)
        return false;
    code >>= (code & 0xf000) == 0x4000 ? 16 : 8;
    return (code & 0xfe) == 0xa4 || (code & 0xfe) == 0xaa;
}

bool tp_thread_was_in_user_mode(pid_t tid)
{
    struct user_regs_struct registers;
    if (!read_registers(tid, &registers) || is_in_system_call(&registers))
        return false;
    return !(registers.eflags & RESUME_FLAG) || is_repeated_string_instruction((uint64_t)ptrace(
                                                    PTRACE_PEEKTEXT, tid, registers.rip, nullptr));
}

#else

bool tp_system_call_is_native(uint32_t)
{
    return false;
}

bool tp_system_call_creates_task(uint64_t)
{
    return false;
}

bool tp_system_call_read(pid_t, struct tp_system_call *)
{
    return false;
}

void tp_system_call_write(pid_t, const struct tp_system_call *)
{
}

bool tp_thread_was_in_user_mode(pid_t)
{
    return false;
}

#endif
