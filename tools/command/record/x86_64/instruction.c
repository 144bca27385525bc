#include "tools/command/record/x86_64/instruction.h"

#include <Zydis/Zydis.h>

enum {
    LEGACY_SYSTEM_CALL_VECTOR = 0x80,
    FIRST_COUNTER_JUMP_OPCODE = 0xe0,
    FS_PREFIX = 0x64,
    GS_PREFIX = 0x65,
};

static bool is_instruction_pointer(ZydisRegister name)
{
    return ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_IP;
}

static uint16_t get_register_mask(ZydisRegister name)
{
    ZydisRegister enclosing = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    bool is_general = enclosing >= ZYDIS_REGISTER_RAX && enclosing <= ZYDIS_REGISTER_R15;
    return (uint16_t)(is_general ? 1U << (enclosing - ZYDIS_REGISTER_RAX) : 0);
}

/* Returns whether the instruction writes the instruction pointer or a segment register. */
static bool read_operands(const ZydisDecodedOperand *operands, size_t count,
                          struct tp_guest_instruction *instruction)
{
    bool transfers_control = false;
    for (const ZydisDecodedOperand *operand = operands; operand < operands + count; operand++) {
        bool is_written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            instruction->register_mask |= get_register_mask(operand->reg.value);
            transfers_control |=
                is_written && (is_instruction_pointer(operand->reg.value) ||
                               ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_SEGMENT);
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            instruction->register_mask |= get_register_mask(operand->mem.base);
            instruction->register_mask |= get_register_mask(operand->mem.index);
            instruction->is_rip_relative |= is_instruction_pointer(operand->mem.base);
            instruction->writes_memory |= is_written;
        }
    }
    return transfers_control;
}

static bool has_extended_base(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_XOP:
        return !decoded->raw.xop.B;
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
        return decoded->raw.vex.size == 3 && !decoded->raw.vex.B;
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        return !decoded->raw.evex.B;
    default:
        return (decoded->attributes & ZYDIS_ATTRIB_HAS_REX) && decoded->raw.rex.B;
    }
}

static void read_encoding(const ZydisDecodedInstruction *decoded,
                          struct tp_guest_instruction *instruction)
{
    ZydisInstructionAttributes attributes = decoded->attributes;
    instruction->length = decoded->length;
    instruction->condition = decoded->opcode & 0xf;
    instruction->modrm_offset = attributes & ZYDIS_ATTRIB_HAS_MODRM ? decoded->raw.modrm.offset : 0;
    instruction->segment_prefix = attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS   ? FS_PREFIX
                                  : attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS ? GS_PREFIX
                                                                             : 0;
    instruction->has_short_address = decoded->address_width != 64;
    instruction->has_extended_index = (attributes & ZYDIS_ATTRIB_HAS_REX) && decoded->raw.rex.X;
    instruction->has_extended_base = has_extended_base(decoded);
    instruction->displacement = (int32_t)(instruction->modrm_offset ? decoded->raw.disp.value
                                                                    : decoded->raw.imm[0].value.s);
}

/* Hypercalls, port accesses and the like work in user mode on some systems. */
static bool can_reach_outside(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_IO:
    case ZYDIS_CATEGORY_IOSTRINGOP:
    case ZYDIS_CATEGORY_VTX:
    case ZYDIS_CATEGORY_SGX:
    case ZYDIS_CATEGORY_UINTR:
    case ZYDIS_CATEGORY_ENQCMD:
    case ZYDIS_CATEGORY_INTERRUPT:
        return true;
    default:
        return decoded->meta.isa_ext == ZYDIS_ISA_EXT_SVM ||
               decoded->meta.isa_ext == ZYDIS_ISA_EXT_SNP;
    }
}

static enum tp_instruction_kind classify_branch(const ZydisDecodedInstruction *decoded)
{
    bool is_near = decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_NEAR ||
                   decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_SHORT;
    /* Processors disagree about an operand-size prefix, unless REX.W overrides it. */
    if (!is_near || ((decoded->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE) && !decoded->raw.rex.W))
        return TP_INSTRUCTION_UNSUPPORTED;
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return decoded->opcode >= FIRST_COUNTER_JUMP_OPCODE ? TP_INSTRUCTION_COUNTER_JUMP
                                                            : TP_INSTRUCTION_CONDITIONAL_JUMP;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return TP_INSTRUCTION_JUMP;
    case ZYDIS_CATEGORY_CALL:
        return TP_INSTRUCTION_CALL;
    case ZYDIS_CATEGORY_RET:
        return TP_INSTRUCTION_RETURN;
    default:
        return TP_INSTRUCTION_UNSUPPORTED;
    }
}

static enum tp_instruction_kind classify_instruction(const ZydisDecodedInstruction *decoded,
                                                     bool transfers_control, bool is_rip_relative)
{
    if (decoded->mnemonic == ZYDIS_MNEMONIC_SYSCALL ||
        decoded->mnemonic == ZYDIS_MNEMONIC_SYSENTER ||
        (decoded->mnemonic == ZYDIS_MNEMONIC_INT &&
         decoded->raw.imm[0].value.u == LEGACY_SYSTEM_CALL_VECTOR))
        return TP_INSTRUCTION_SYSTEM_CALL;
    /* Only `xbegin` is excluded: glibc's string functions use `xtest` where RTM is available. */
    if (can_reach_outside(decoded) || decoded->mnemonic == ZYDIS_MNEMONIC_XBEGIN ||
        (is_rip_relative && decoded->address_width != 64))
        return TP_INSTRUCTION_UNSUPPORTED;
    if (transfers_control || decoded->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
        return classify_branch(decoded);
    if (decoded->meta.category == ZYDIS_CATEGORY_CMOV)
        return TP_INSTRUCTION_CONDITIONAL_MOVE;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_LEA && is_rip_relative && decoded->operand_width == 64)
        return TP_INSTRUCTION_LOAD_ADDRESS;
    return decoded->mnemonic == ZYDIS_MNEMONIC_PAUSE ? TP_INSTRUCTION_PAUSE : TP_INSTRUCTION_PLAIN;
}

struct tp_guest_instruction tp_guest_instruction_decode(struct tp_span code)
{
    struct tp_guest_instruction instruction = {.bytes = (const uint8_t *)code.data,
                                               .kind = TP_INSTRUCTION_UNSUPPORTED};
    ZydisDecoder decoder;
    ZydisDecoderContext context;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(
            ZydisDecoderDecodeInstruction(&decoder, &context, code.data, code.size, &decoded)) ||
        ZYAN_FAILED(ZydisDecoderDecodeOperands(&decoder, &context, &decoded, operands,
                                               decoded.operand_count)))
        return instruction;
    read_encoding(&decoded, &instruction);
    bool transfers_control = read_operands(operands, decoded.operand_count, &instruction);
    instruction.kind =
        classify_instruction(&decoded, transfers_control, instruction.is_rip_relative);
    if (instruction.kind == TP_INSTRUCTION_LOAD_ADDRESS)
        instruction.destination = (enum tp_register)(operands[0].reg.value - ZYDIS_REGISTER_RAX);
    if (instruction.kind == TP_INSTRUCTION_RETURN)
        instruction.displacement = (uint16_t)instruction.displacement;
    return instruction;
}
