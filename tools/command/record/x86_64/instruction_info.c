/* Zydis runs on any host, so a perf recording from x86-64 can be converted anywhere. */
#include "tools/command/record/instruction_info.h"

#include <Zydis/Zydis.h>

constexpr uint32_t FIXED_INSTRUCTION_BYTES =
    4; /* of AArch64 and POWER, which have branch records */

struct tp_instruction_info tp_instruction_get_info(const struct tp_object_file *file,
                                                   uint64_t address)
{
    if (!file->is_x86_64)
        return (struct tp_instruction_info){.size_bytes = FIXED_INSTRUCTION_BYTES};
    struct tp_span code = tp_object_file_get_code(file, address);
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data, code.size, &decoded)))
        return (struct tp_instruction_info){.size_bytes = 1};
    ZydisInstructionCategory category = decoded.meta.category;
    return (struct tp_instruction_info){
        .size_bytes = decoded.length,
        .is_call = category == ZYDIS_CATEGORY_CALL,
        .is_return = category == ZYDIS_CATEGORY_RET,
        .is_jump = category == ZYDIS_CATEGORY_UNCOND_BR || category == ZYDIS_CATEGORY_COND_BR,
        .is_terminator = category == ZYDIS_CATEGORY_RET || category == ZYDIS_CATEGORY_UNCOND_BR,
        .target_address = decoded.raw.imm[0].is_relative
                              ? address + decoded.length + (uint64_t)decoded.raw.imm[0].value.s
                              : 0};
}
