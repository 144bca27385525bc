/* The processor state that the recorder, translated code and the shadow program share. */
#ifndef TP_TOOLS_COMMAND_RECORD_X86_64_GUEST_STATE_H
#define TP_TOOLS_COMMAND_RECORD_X86_64_GUEST_STATE_H

#include <stdint.h>

/* General-purpose registers, numbered as in instruction encodings. */
enum tp_register {
    TP_RAX,
    TP_RCX,
    TP_RDX,
    TP_RBX,
    TP_RSP,
    TP_RBP,
    TP_RSI,
    TP_RDI,
    TP_R8,
    TP_R9,
    TP_R10,
    TP_R11,
    TP_R12,
    TP_R13,
    TP_R14,
    TP_R15,
    TP_REGISTER_COUNT
};

/* The recorder stores a thread's registers here. While translated code runs, this is where it
 * spills them, since it must leave the guest's stack and red zone alone. r11 holds the trace
 * cursor, so the guest's r11 lives here except around the instructions that use it. */
struct tp_guest_state {
    uint64_t registers[TP_REGISTER_COUNT];
    uint64_t flags, fs_base, gs_base;
    uint64_t target;       /* the guest address that is being looked up */
    uint64_t trace_cursor; /* valid while r11 holds the guest's value */
    /* Addresses in the shadow program. The first two expect rcx and r10 to be spilled. */
    uint64_t miss_handler;  /* `target` is not in the lookup cache */
    uint64_t stale_handler; /* the generated code at `target` differs from its translation */
    uint64_t system_call_handler, unsupported_handler;
    /* In the standard format of XSAVE. */
    alignas(64) uint8_t extended_state[16384];
};

#endif
