/* Decodes a guest instruction with Zydis, into what translation needs to know about it. */
#ifndef TP_TOOLS_COMMAND_RECORD_X86_64_INSTRUCTION_H
#define TP_TOOLS_COMMAND_RECORD_X86_64_INSTRUCTION_H

#include "io/base/span.h"
#include "tools/command/record/x86_64/guest_state.h"

enum {
    TP_MAX_INSTRUCTION_BYTES = 15
};

enum tp_instruction_kind : uint8_t {
    TP_INSTRUCTION_PLAIN,
    TP_INSTRUCTION_CONDITIONAL_MOVE,
    TP_INSTRUCTION_PAUSE,
    TP_INSTRUCTION_LOAD_ADDRESS, /* a 64-bit `lea` relative to the instruction pointer */
    /* These end a block. */
    TP_INSTRUCTION_CONDITIONAL_JUMP,
    TP_INSTRUCTION_COUNTER_JUMP, /* `loop` and `jrcxz`, which have only 8-bit displacements */
    TP_INSTRUCTION_JUMP,
    TP_INSTRUCTION_CALL,
    TP_INSTRUCTION_RETURN,
    TP_INSTRUCTION_SYSTEM_CALL,
    /* Invalid, truncated, or able to leave translated code or to reach outside the process. */
    TP_INSTRUCTION_UNSUPPORTED,
};

struct tp_guest_instruction {
    const uint8_t *bytes;
    enum tp_instruction_kind kind;
    uint8_t length;
    uint8_t condition;      /* the low 4 bits of the opcode of jcc, cmovcc and setcc */
    uint8_t modrm_offset;   /* 0 if there is no ModRM byte */
    uint8_t segment_prefix; /* for FS or GS; otherwise 0 */
    bool has_short_address; /* has an address-size prefix */
    /* The REX.X and REX.B bits, or their equivalents in a VEX, XOP or EVEX prefix. */
    bool has_extended_index, has_extended_base;
    bool is_rip_relative; /* has such a memory operand */
    bool writes_memory;
    uint16_t register_mask;       /* the general-purpose registers that it reads or writes */
    enum tp_register destination; /* of TP_INSTRUCTION_LOAD_ADDRESS */
    /* From the next instruction to a relative operand or branch target; or what a return pops. */
    int32_t displacement;
};

/* Decodes the first instruction of `code`, from which the result borrows. */
struct tp_guest_instruction tp_guest_instruction_decode(struct tp_span code);

#endif
