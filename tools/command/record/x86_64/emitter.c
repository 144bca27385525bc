#include "tools/command/record/x86_64/emitter.h"

#include <assert.h>
#include <string.h>

enum {
    REX_W = 0x48,
    REX_R = 0x04,
    REX_B = 0x01,
    OPCODE_STORE = 0x89,
    OPCODE_LOAD = 0x8b,
    OPCODE_LEA = 0x8d,
    MODRM_RIP_RELATIVE = 0x05,
    MODRM_DISPLACEMENT_32 = 0x80,
};

void tp_emitter_add_bytes(struct tp_emitter *emitter, const void *bytes, size_t size)
{
    assert(emitter->offset + size <= TP_CODE_CACHE_BYTES);
    memcpy(&emitter->memory->code[emitter->offset], bytes, size);
    emitter->offset += (uint32_t)size;
}

void tp_emitter_add_u32(struct tp_emitter *emitter, uint32_t value)
{
    tp_emitter_add_bytes(emitter, &value, sizeof value);
}

/* The displacement must be the instruction's last field. */
static void add_displacement(struct tp_emitter *emitter, const void *field)
{
    uintptr_t instruction_end =
        (uintptr_t)&emitter->memory->code[emitter->offset + sizeof(uint32_t)];
    tp_emitter_add_u32(emitter, (uint32_t)((uintptr_t)field - instruction_end));
}

static void add_field_instruction(struct tp_emitter *emitter, uint8_t opcode,
                                  enum tp_register operand, const void *field)
{
    TP_EMIT(emitter, operand >= TP_R8 ? REX_W | REX_R : REX_W, opcode,
            (uint8_t)(operand % 8 << 3 | MODRM_RIP_RELATIVE));
    add_displacement(emitter, field);
}

void tp_emitter_load(struct tp_emitter *emitter, enum tp_register destination, const void *field)
{
    add_field_instruction(emitter, OPCODE_LOAD, destination, field);
}

void tp_emitter_load_address(struct tp_emitter *emitter, enum tp_register destination,
                             const void *field)
{
    add_field_instruction(emitter, OPCODE_LEA, destination, field);
}

void tp_emitter_store(struct tp_emitter *emitter, const void *field, enum tp_register source)
{
    add_field_instruction(emitter, OPCODE_STORE, source, field);
}

void tp_emitter_jump_through(struct tp_emitter *emitter, const void *field)
{
    TP_EMIT(emitter, 0xff, 0x25); /* jmp *disp32(%rip) */
    add_displacement(emitter, field);
}

void tp_emitter_spill(struct tp_emitter *emitter, enum tp_register source)
{
    tp_emitter_store(emitter, &emitter->memory->guest.registers[source], source);
}

void tp_emitter_reload(struct tp_emitter *emitter, enum tp_register destination)
{
    tp_emitter_load(emitter, destination, &emitter->memory->guest.registers[destination]);
}

static void add_displacement_lea(struct tp_emitter *emitter, enum tp_register operand,
                                 int32_t addend)
{
    TP_EMIT(emitter, operand >= TP_R8 ? REX_W | REX_R | REX_B : REX_W, OPCODE_LEA,
            (uint8_t)(MODRM_DISPLACEMENT_32 | operand % 8 << 3 | operand % 8));
    if (operand % 8 == TP_RSP)
        TP_EMIT(emitter, 0x24); /* a SIB byte without an index */
    tp_emitter_add_u32(emitter, (uint32_t)addend);
}

void tp_emitter_add_constant(struct tp_emitter *emitter, enum tp_register destination,
                             int64_t addend)
{
    while (addend) {
        int64_t part = addend > INT32_MAX ? INT32_MAX : addend < INT32_MIN ? INT32_MIN : addend;
        add_displacement_lea(emitter, destination, (int32_t)part);
        addend -= part;
    }
}

uint32_t tp_emitter_add_link(struct tp_emitter *emitter)
{
    uint32_t link = emitter->offset;
    tp_emitter_add_u32(emitter, 0);
    return link;
}

uint32_t tp_emitter_jump(struct tp_emitter *emitter)
{
    TP_EMIT(emitter, 0xe9);
    return tp_emitter_add_link(emitter);
}

void tp_emitter_patch_link(struct tp_emitter *emitter, uint32_t link, uint32_t target_offset)
{
    uint32_t displacement = target_offset - (link + (uint32_t)sizeof displacement);
    memcpy(&emitter->memory->code[link], &displacement, sizeof displacement);
}
