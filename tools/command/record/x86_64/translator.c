/* Instructions are copied unless they depend on their own address. Guest addresses are computed
 * from the module's base at run time, and the guest's stack holds the guest's return addresses.
 *
 * An indirect branch jumps to the entry point that the lookup cache has for its target's low bits,
 * and the entry point compares the target with its own address. So each branch keeps its own
 * history in the processor's predictor, and the cache never needs to be invalidated. */
#include "tools/command/record/x86_64/translator.h"

#include "io/profile/profile_types.h"
#include "tools/command/record/x86_64/instruction.h"

#include <assert.h>
#include <string.h>

static_assert(TP_MAX_BLOCK_INSTRUCTION_COUNT * TP_MAX_INSTRUCTION_BYTES <= TP_MAX_BLOCK_BYTES);
static_assert(4 + TP_MAX_BLOCK_INSTRUCTION_COUNT + 8 < TP_MAX_RECORD_BYTES);

struct block_translator {
    struct tp_emitter *emitter;
    struct tp_guest_state *guest;
    const struct tp_code_module *module;
    uint32_t block_index;
    struct tp_block_translation *block;
    bool has_guest_r11; /* otherwise r11 is the trace cursor */
};

static void emit_guest_address(struct tp_emitter *emitter, const struct tp_code_module *module,
                               enum tp_register destination, int64_t offset)
{
    tp_emitter_load(emitter, destination, &emitter->memory->modules[module->index].base);
    tp_emitter_add_constant(emitter, destination, offset);
}

/* The target is in rcx, whose guest value has been spilled. */
static void emit_indirect_jump(struct tp_emitter *emitter)
{
    tp_emitter_spill(emitter, TP_R10);
    tp_emitter_store(emitter, &emitter->memory->guest.target, TP_RCX);
    TP_EMIT(emitter, 0x0f, 0xb7, 0xc9); /* movzwl %cx, %ecx */
    tp_emitter_load_address(emitter, TP_R10, emitter->memory->lookup_cache);
    TP_EMIT(emitter, 0x41, 0xff, 0x24, 0xca); /* jmp *(%r10,%rcx,8) */
}

void tp_translator_emit_lookup(struct tp_emitter *emitter, const struct tp_code_module *module,
                               int64_t offset)
{
    tp_emitter_spill(emitter, TP_RCX);
    emit_guest_address(emitter, module, TP_RCX, offset);
    emit_indirect_jump(emitter);
}

static void emit_jump_unless_rcx_is_zero(struct tp_emitter *emitter, const uint64_t *handler)
{
    TP_EMIT(emitter, 0xe3, 6); /* jrcxz, over the next instruction */
    tp_emitter_jump_through(emitter, handler);
}

static void emit_code_check(struct tp_emitter *emitter, struct tp_span expected_code)
{
    tp_emitter_load(emitter, TP_R10, &emitter->memory->guest.target);
    for (uint32_t offset = 0, size = 0; offset < expected_code.size; offset += size) {
        uint32_t expected = 0;
        size = expected_code.size - offset >= sizeof expected ? sizeof expected : 1;
        memcpy(&expected, expected_code.data + offset, size);
        if (size == 1)
            TP_EMIT(emitter, 0x41, 0x0f, 0xb6, 0x8a); /* movzbl disp32(%r10), %ecx */
        else
            TP_EMIT(emitter, 0x41, 0x8b, 0x8a); /* mov disp32(%r10), %ecx */
        tp_emitter_add_u32(emitter, offset);
        TP_EMIT(emitter, 0x8d, 0x89); /* lea disp32(%rcx), %ecx */
        tp_emitter_add_u32(emitter, -expected);
        emit_jump_unless_rcx_is_zero(emitter, &emitter->memory->guest.stale_handler);
    }
}

void tp_translator_emit_entry(struct tp_emitter *emitter, const struct tp_code_module *module,
                              uint32_t offset, struct tp_span expected_code)
{
    tp_emitter_load(emitter, TP_RCX, &emitter->memory->guest.target);
    tp_emitter_load(emitter, TP_R10, &emitter->memory->modules[module->index].negated_base);
    TP_EMIT(emitter, 0x4a, 0x8d, 0x8c, 0x11); /* lea disp32(%rcx,%r10), %rcx */
    tp_emitter_add_u32(emitter, -offset);
    emit_jump_unless_rcx_is_zero(emitter, &emitter->memory->guest.miss_handler);
    if (expected_code.size)
        emit_code_check(emitter, expected_code);
    tp_emitter_reload(emitter, TP_RCX);
    tp_emitter_reload(emitter, TP_R10);
}

static void switch_to_trace_cursor(struct block_translator *translator)
{
    if (!translator->has_guest_r11)
        return;
    tp_emitter_spill(translator->emitter, TP_R11);
    tp_emitter_load(translator->emitter, TP_R11, &translator->guest->trace_cursor);
    translator->has_guest_r11 = false;
}

static void load_guest_r11_if_used(struct block_translator *translator,
                                   const struct tp_guest_instruction *instruction)
{
    if (translator->has_guest_r11 || !(instruction->register_mask >> TP_R11 & 1))
        return;
    tp_emitter_store(translator->emitter, &translator->guest->trace_cursor, TP_R11);
    tp_emitter_reload(translator->emitter, TP_R11);
    translator->has_guest_r11 = true;
}

/* A register that the instruction does not use, and can name as its base without another prefix. */
static enum tp_register select_base_register(const struct tp_guest_instruction *instruction)
{
    unsigned unavailable = instruction->register_mask | 1U << TP_RSP | 1U << TP_R11 | 1U << TP_R12;
    unsigned candidate = instruction->has_extended_base ? TP_R15 : TP_RDI;
    while (unavailable >> candidate & 1)
        candidate--;
    assert((candidate >= TP_R8) == instruction->has_extended_base);
    return (enum tp_register)candidate;
}

/* Replaces the instruction pointer by a register that holds the guest's value of it. */
static void emit_rip_relative(struct block_translator *translator,
                              const struct tp_guest_instruction *instruction)
{
    struct tp_emitter *emitter = translator->emitter;
    enum tp_register base = select_base_register(instruction);
    uint8_t bytes[TP_MAX_INSTRUCTION_BYTES];
    memcpy(bytes, instruction->bytes, instruction->length);
    uint8_t *modrm = &bytes[instruction->modrm_offset];
    *modrm = (uint8_t)(0x80 | (*modrm & 0x38) | base % 8);
    tp_emitter_spill(emitter, base);
    emit_guest_address(emitter, translator->module, base, translator->block->end_offset);
    tp_emitter_add_bytes(emitter, bytes, instruction->length);
    tp_emitter_reload(emitter, base);
}

/* An odd condition code is the negation of the even one before it. */
static uint8_t get_relation(uint8_t condition)
{
    static const uint8_t relations[] = {TP_RELATION_COUNT /* o */, TP_RELATION_LESS /* b */,
                                        TP_RELATION_EQUAL /* e */, TP_RELATION_LESS /* be */,
                                        TP_RELATION_LESS /* s */,  TP_RELATION_COUNT /* p */,
                                        TP_RELATION_LESS /* l */,  TP_RELATION_LESS /* le */};
    return relations[condition / 2] ^ (condition & 1);
}

static void emit_move_condition(struct block_translator *translator,
                                const struct tp_guest_instruction *instruction)
{
    struct tp_block_translation *block = translator->block;
    switch_to_trace_cursor(translator);
    TP_EMIT(translator->emitter, 0x41, 0x0f, 0x90 | instruction->condition, 0x43,
            (uint8_t)(sizeof(uint32_t) + block->move_count)); /* setcc disp8(%r11) */
    block->move_relations[block->move_count] = get_relation(instruction->condition);
    block->move_offsets[block->move_count++] = block->last_offset;
}

static void emit_body_instruction(struct block_translator *translator,
                                  const struct tp_guest_instruction *instruction)
{
    struct tp_block_translation *block = translator->block;
    block->has_pause |= instruction->kind == TP_INSTRUCTION_PAUSE;
    block->writes_memory |= instruction->writes_memory;
    if (instruction->kind == TP_INSTRUCTION_CONDITIONAL_MOVE && translator->module->object_path)
        emit_move_condition(translator, instruction);
    load_guest_r11_if_used(translator, instruction);
    if (instruction->kind == TP_INSTRUCTION_LOAD_ADDRESS)
        emit_guest_address(translator->emitter, translator->module, instruction->destination,
                           (int64_t)block->end_offset + instruction->displacement);
    else if (instruction->is_rip_relative)
        emit_rip_relative(translator, instruction);
    else
        tp_emitter_add_bytes(translator->emitter, instruction->bytes, instruction->length);
}

/* Advancing the cursor comes last, so the trace has only whole records. The first store to each
 * page of the trace is within one record of the cursor, where the guard page expects it. */
static void emit_trace_record(struct block_translator *translator)
{
    struct tp_emitter *emitter = translator->emitter;
    struct tp_block_translation *block = translator->block;
    switch_to_trace_cursor(translator);
    uint8_t word_count = (uint8_t)(1 + (block->move_count + 3) / 4);
    if (block->has_size) {
        TP_EMIT(emitter, 0x49, 0x89, 0x53, (uint8_t)(4 * word_count)); /* mov %rdx, disp8(%r11) */
        word_count += 2;
    }
    TP_EMIT(emitter, 0x41, 0xc7, 0x03); /* movl $imm32, (%r11) */
    tp_emitter_add_u32(emitter, translator->block_index);
    TP_EMIT(emitter, 0x4d, 0x8d, 0x5b, (uint8_t)(4 * word_count)); /* lea disp8(%r11), %r11 */
    block->payload_word_count = word_count - 1;
}

/* Turns `jmp *OPERAND` or `call *OPERAND` into `mov OPERAND, %rcx`. */
static void emit_target_load(struct block_translator *translator,
                             const struct tp_guest_instruction *instruction)
{
    struct tp_emitter *emitter = translator->emitter;
    const uint8_t *modrm = instruction->bytes + instruction->modrm_offset;
    load_guest_r11_if_used(translator, instruction);
    tp_emitter_spill(emitter, TP_RCX);
    if (instruction->is_rip_relative)
        emit_guest_address(emitter, translator->module, TP_RCX, translator->block->end_offset);
    if (instruction->segment_prefix)
        TP_EMIT(emitter, instruction->segment_prefix);
    if (instruction->has_short_address)
        TP_EMIT(emitter, 0x67);
    if (instruction->is_rip_relative)
        TP_EMIT(emitter, 0x48, 0x8b, 0x89); /* mov disp32(%rcx), %rcx */
    else
        TP_EMIT(
            emitter,
            (uint8_t)(0x48 | instruction->has_extended_index << 1 | instruction->has_extended_base),
            0x8b, (uint8_t)((*modrm & 0xc7) | TP_RCX << 3));
    tp_emitter_add_bytes(emitter, modrm + 1, instruction->length - instruction->modrm_offset - 1U);
}

static void emit_return_address_push(struct block_translator *translator)
{
    struct tp_emitter *emitter = translator->emitter;
    tp_emitter_spill(emitter, TP_R10);
    emit_guest_address(emitter, translator->module, TP_R10, translator->block->end_offset);
    TP_EMIT(emitter, 0x41, 0x52); /* push %r10 */
    tp_emitter_reload(emitter, TP_R10);
}

static void emit_jump_or_call(struct block_translator *translator,
                              const struct tp_guest_instruction *instruction)
{
    struct tp_block_translation *block = translator->block;
    block->exit = instruction->kind == TP_INSTRUCTION_CALL ? TP_EXIT_CALL : TP_EXIT_JUMP;
    block->is_indirect = instruction->modrm_offset != 0;
    block->has_size =
        (!block->is_indirect || instruction->is_rip_relative) &&
        tp_code_module_is_memory_function(translator->module, block->last_offset,
                                          (int64_t)instruction->length + instruction->displacement);
    if (block->is_indirect)
        emit_target_load(translator, instruction);
    if (block->exit == TP_EXIT_CALL)
        emit_return_address_push(translator);
    emit_trace_record(translator);
    if (block->is_indirect)
        emit_indirect_jump(translator->emitter);
    else
        block->link = tp_emitter_jump(translator->emitter);
}

static void emit_conditional_jump(struct block_translator *translator,
                                  const struct tp_guest_instruction *instruction)
{
    struct tp_emitter *emitter = translator->emitter;
    translator->block->exit = TP_EXIT_CONDITIONAL_JUMP;
    emit_trace_record(translator);
    if (instruction->kind == TP_INSTRUCTION_CONDITIONAL_JUMP) {
        TP_EMIT(emitter, 0x0f, 0x80 | instruction->condition);
        translator->block->link = tp_emitter_add_link(emitter);
        return;
    }
    /* If taken, it skips a short jump over the link. */
    tp_emitter_add_bytes(emitter, instruction->bytes, instruction->length - 1U);
    TP_EMIT(emitter, 2, 0xeb, 5);
    translator->block->link = tp_emitter_jump(emitter);
}

static void emit_return(struct block_translator *translator,
                        const struct tp_guest_instruction *instruction)
{
    translator->block->exit = TP_EXIT_RETURN;
    tp_emitter_spill(translator->emitter, TP_RCX);
    TP_EMIT(translator->emitter, 0x59); /* pop %rcx */
    tp_emitter_add_constant(translator->emitter, TP_RSP, instruction->displacement);
    emit_trace_record(translator);
    emit_indirect_jump(translator->emitter);
}

static void emit_segment_end(struct block_translator *translator, const uint64_t *handler)
{
    translator->block->exit = TP_EXIT_SEGMENT_END;
    emit_trace_record(translator);
    tp_emitter_jump_through(translator->emitter, handler);
}

/* Returns whether the block continues. */
static bool emit_instruction(struct block_translator *translator,
                             const struct tp_guest_instruction *instruction)
{
    switch (instruction->kind) {
    case TP_INSTRUCTION_CONDITIONAL_JUMP:
    case TP_INSTRUCTION_COUNTER_JUMP:
        emit_conditional_jump(translator, instruction);
        return false;
    case TP_INSTRUCTION_JUMP:
    case TP_INSTRUCTION_CALL:
        emit_jump_or_call(translator, instruction);
        return false;
    case TP_INSTRUCTION_RETURN:
        emit_return(translator, instruction);
        return false;
    case TP_INSTRUCTION_SYSTEM_CALL:
        emit_segment_end(translator, &translator->guest->system_call_handler);
        return false;
    default:
        emit_body_instruction(translator, instruction);
        return true;
    }
}

void tp_translator_emit_block(struct tp_emitter *emitter, const struct tp_code_module *module,
                              uint32_t offset, uint32_t block_index, struct tp_span code,
                              struct tp_block_translation *translation)
{
    struct tp_block_translation *block = translation;
    *block = (struct tp_block_translation){.last_offset = offset, .end_offset = offset};
    struct block_translator translator = {
        emitter, &emitter->memory->guest, module, block_index, block, false};
    while (block->instruction_count < TP_MAX_BLOCK_INSTRUCTION_COUNT) {
        struct tp_guest_instruction instruction = tp_guest_instruction_decode(code);
        /* It may only be truncated, so it gets a block of its own. */
        if (instruction.kind == TP_INSTRUCTION_UNSUPPORTED)
            break;
        block->instruction_count++;
        block->last_offset = block->end_offset;
        block->end_offset += instruction.length;
        block->target_offset = (int64_t)block->end_offset + instruction.displacement;
        code = (struct tp_span){code.data + instruction.length, code.size - instruction.length};
        if (!emit_instruction(&translator, &instruction))
            return;
    }
    if (block->instruction_count)
        emit_trace_record(&translator);
    else
        emit_segment_end(&translator, &translator.guest->unsupported_handler);
}
