/* The recorder's end of the shadow process: starting it, exchanging messages, and killing it. */
#ifndef TP_TOOLS_COMMAND_RECORD_SHADOW_SHADOW_PROCESS_H
#define TP_TOOLS_COMMAND_RECORD_SHADOW_SHADOW_PROCESS_H

#include "io/base/arena.h"
#include "tools/command/record/shadow/protocol.h"

struct tp_shadow_process {
    struct tp_shadow_memory *memory;
    int shared_fd, socket_fd, process_fd;
};

/* Starts the shadow program and waits until it is ready. It is killed when `arena` is released,
 * which must happen after a failure too, or when the calling thread exits. */
enum tp_status tp_shadow_process_start(struct tp_arena *arena, const char *program_path,
                                       struct tp_shadow_process **process, struct tp_error *err);

/* Sends `command`, with `memory_fd` unless that is negative, and waits for the next event. Returns
 * false if the process has crashed or hangs. */
bool tp_shadow_process_exchange(const struct tp_shadow_process *process,
                                enum tp_shadow_command command, int memory_fd,
                                enum tp_shadow_event *event);

/* Copies the recorder's page at `address` to the transfer buffer. Returns false if it is
 * unreadable. */
bool tp_shadow_process_transfer_page(const struct tp_shadow_process *process, uint64_t address);

#endif
