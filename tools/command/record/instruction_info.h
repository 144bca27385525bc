/* What symbolisation needs to know about a machine instruction in a file. */
#ifndef TP_TOOLS_COMMAND_RECORD_INSTRUCTION_INFO_H
#define TP_TOOLS_COMMAND_RECORD_INSTRUCTION_INFO_H

#include "tools/command/record/object_file.h"

struct tp_instruction_info {
    uint32_t size_bytes; /* at least 1 */
    bool is_call, is_return;
    bool is_jump;            /* conditional or not */
    bool is_terminator;      /* a return or an unconditional jump, which never falls through */
    uint64_t target_address; /* of a direct jump or call, or else 0 */
};

/* Decodes the instruction at `address`. One that is invalid, or not x86-64, is described as an
 * ordinary instruction. */
struct tp_instruction_info tp_instruction_get_info(const struct tp_object_file *file,
                                                   uint64_t address);

#endif
