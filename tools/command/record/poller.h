/* One poll: finds the program's processes and running threads through /proc, and interrupts those
 * that the scheduler selects for a window. A sleeping thread is never selected. */
#ifndef TP_TOOLS_COMMAND_RECORD_POLLER_H
#define TP_TOOLS_COMMAND_RECORD_POLLER_H

#include "tools/command/record/tracer.h"

/* Polls the table's processes and their descendants. If `includes_orphans`, it adds the children of
 * this process, which is their subreaper. Returns the number of recordable threads that were
 * running uncounted. */
uint32_t tp_poller_run(struct tp_tracer *tracer, bool includes_orphans);

#endif
