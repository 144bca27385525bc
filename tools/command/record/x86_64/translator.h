/* Translates one block of guest code into code that has the same effect on registers, flags and
 * memory, appends a record to the trace, and can branch only to other translated code.
 *
 * The record is the block's index; then one byte for the condition of each conditional move, padded
 * to whole words; then, if the block calls a memory function, its size argument in two words. */
#ifndef TP_TOOLS_COMMAND_RECORD_X86_64_TRANSLATOR_H
#define TP_TOOLS_COMMAND_RECORD_X86_64_TRANSLATOR_H

#include "io/base/span.h"
#include "tools/command/record/shadow/code_module.h"
#include "tools/command/record/x86_64/emitter.h"

enum {
    TP_MAX_BLOCK_INSTRUCTION_COUNT = 64,
    TP_MAX_BLOCK_BYTES = 1024, /* of guest code */
    TP_MAX_TRANSLATION_BYTES = 16384,
};

enum tp_block_exit : uint8_t {
    TP_EXIT_FALL_THROUGH,
    TP_EXIT_CONDITIONAL_JUMP,
    TP_EXIT_JUMP,
    TP_EXIT_CALL,
    TP_EXIT_RETURN,
    TP_EXIT_SEGMENT_END,
};

/* Offsets are in the module. */
struct tp_block_translation {
    enum tp_block_exit exit;
    bool is_indirect; /* a jump or call whose target is computed */
    bool has_size, has_pause;
    bool writes_memory; /* other than a return address */
    uint8_t instruction_count, move_count, payload_word_count;
    uint32_t last_offset, end_offset;
    /* For a direct branch: the link that the caller must patch, or else 0; and its target. */
    uint32_t link;
    int64_t target_offset;
    uint32_t move_offsets[TP_MAX_BLOCK_INSTRUCTION_COUNT];
    uint8_t move_relations[TP_MAX_BLOCK_INSTRUCTION_COUNT]; /* enum tp_relation */
};

/* Translates the block at `offset`, whose bytes start `code`. If the block can fall through, so
 * does its translation. */
void tp_translator_emit_block(struct tp_emitter *emitter, const struct tp_code_module *module,
                              uint32_t offset, uint32_t block_index, struct tp_span code,
                              struct tp_block_translation *translation);

/* Emits an entry point for indirect branches to `offset`, which falls through if the branch's
 * target is that address and the guest has `expected_code` there. */
void tp_translator_emit_entry(struct tp_emitter *emitter, const struct tp_code_module *module,
                              uint32_t offset, struct tp_span expected_code);

/* Emits a jump to `offset` by way of its entry point, which need not exist yet. */
void tp_translator_emit_lookup(struct tp_emitter *emitter, const struct tp_code_module *module,
                               int64_t offset);

#endif
