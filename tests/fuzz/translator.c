/* Guest code. Its translation must be valid, and must contain no instruction that could leave the
 * code cache. */
#include "tools/command/record/x86_64/translator.h"
#include "tests/support/fuzzing.h"
#include "tools/command/record/x86_64/instruction.h"

#include <assert.h>
#include <sys/mman.h>

static void check_translation(struct tp_span code)
{
    assert(code.size <= TP_MAX_TRANSLATION_BYTES / 2);
    while (code.size) {
        struct tp_guest_instruction instruction = tp_guest_instruction_decode(code);
        assert(instruction.kind != TP_INSTRUCTION_UNSUPPORTED &&
               instruction.kind != TP_INSTRUCTION_SYSTEM_CALL &&
               instruction.kind != TP_INSTRUCTION_CALL &&
               instruction.kind != TP_INSTRUCTION_RETURN);
        code = (struct tp_span){code.data + instruction.length, code.size - instruction.length};
    }
}

static void translate_input(struct tp_arena *, struct tp_span input, struct tp_error *)
{
    static struct tp_shadow_memory *memory;
    if (!memory)
        memory = mmap(nullptr, sizeof *memory, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                      -1, 0);
    assert(memory != MAP_FAILED);
    struct tp_file_range segment = {.size = input.size};
    struct tp_code_module module = {
        .object_path = "input", .segment_count = 1, .segments = &segment};
    for (uint32_t offset = 0; offset < input.size; offset++) {
        struct tp_emitter emitter = {memory, 0};
        struct tp_block_translation block;
        tp_translator_emit_block(&emitter, &module, offset, 1,
                                 (struct tp_span){input.data + offset, input.size - offset},
                                 &block);
        assert(block.end_offset <= input.size && block.end_offset - offset <= TP_MAX_BLOCK_BYTES);
        check_translation((struct tp_span){(const char *)memory->code, emitter.offset});
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, translate_input);
}
