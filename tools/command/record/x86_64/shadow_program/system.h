/* The shadow program's interface to the kernel. The program has no C library, because the guest
 * owns the thread pointer, the vector registers and nearly the whole address space. */
#ifndef TP_TOOLS_COMMAND_RECORD_X86_64_SHADOW_PROGRAM_SYSTEM_H
#define TP_TOOLS_COMMAND_RECORD_X86_64_SHADOW_PROGRAM_SYSTEM_H

#include "tools/command/record/shadow/protocol.h"

#include <signal.h>
#include <sys/syscall.h>

#pragma GCC visibility push(hidden)

/* tp_system_initialize() maps the recorder's memory over this. */
extern struct tp_shadow_memory tp_shared;

/* Returns a negated error number on failure. */
int64_t tp_system_call(const uint64_t number_and_arguments[static 7]);
#define TP_SYSTEM_CALL(...) tp_system_call((const uint64_t[7]){__VA_ARGS__})

[[noreturn]] void tp_system_exit(void);

/* Maps `tp_shared`, installs `handler` on its own stack for the timer and all faults, unmaps all
 * but the program itself, and restricts system calls. Exits on failure. */
void tp_system_initialize(void (*handler)(int signal, siginfo_t *info, void *context));

/* Unmaps every address outside the program, which includes the initial stack. */
void tp_system_unmap_guest(void);

uint64_t tp_system_get_cpu_ns(void);

/* Raises SIGALRM every `period_ns`, which is less than a second; 0 stops the timer. */
void tp_system_set_timer(uint64_t period_ns);

/* Sends `event` and returns the reply. If that carries a descriptor, it replaces `*memory_fd`.
 * Exits if the recorder has gone. */
enum tp_shadow_command tp_system_exchange(enum tp_shadow_event event, int *memory_fd);

#pragma GCC visibility pop

#endif
