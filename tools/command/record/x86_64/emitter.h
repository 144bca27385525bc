/* Appends x86-64 instructions to the code cache. None of them changes the flags or uses the stack.
 *
 * Operands in the shared memory are addressed relative to the instruction pointer, so the code is
 * valid wherever that memory is mapped. The caller ensures that the cache has enough capacity. */
#ifndef TP_TOOLS_COMMAND_RECORD_X86_64_EMITTER_H
#define TP_TOOLS_COMMAND_RECORD_X86_64_EMITTER_H

#include "tools/command/record/shadow/protocol.h"

struct tp_emitter {
    struct tp_shadow_memory *memory;
    uint32_t offset; /* in memory->code */
};

void tp_emitter_add_bytes(struct tp_emitter *emitter, const void *bytes, size_t size);
#define TP_EMIT(emitter, ...)                                                                      \
    tp_emitter_add_bytes(emitter, (const uint8_t[]){__VA_ARGS__},                                  \
                         sizeof((const uint8_t[]){__VA_ARGS__}))
void tp_emitter_add_u32(struct tp_emitter *emitter, uint32_t value);

/* `field` is in the shared memory. */
void tp_emitter_load(struct tp_emitter *emitter, enum tp_register destination, const void *field);
void tp_emitter_load_address(struct tp_emitter *emitter, enum tp_register destination,
                             const void *field);
void tp_emitter_store(struct tp_emitter *emitter, const void *field, enum tp_register source);
void tp_emitter_jump_through(struct tp_emitter *emitter, const void *field);

/* To and from the register's element of tp_guest_state. */
void tp_emitter_spill(struct tp_emitter *emitter, enum tp_register source);
void tp_emitter_reload(struct tp_emitter *emitter, enum tp_register destination);

void tp_emitter_add_constant(struct tp_emitter *emitter, enum tp_register destination,
                             int64_t addend);

/* These return a link: the offset of a 32-bit branch displacement, for tp_emitter_patch_link(). */
uint32_t tp_emitter_add_link(struct tp_emitter *emitter);
uint32_t tp_emitter_jump(struct tp_emitter *emitter);
void tp_emitter_patch_link(struct tp_emitter *emitter, uint32_t link, uint32_t target_offset);

#endif
