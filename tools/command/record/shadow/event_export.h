/* Converts the counters of blocks and sites into events at ELF addresses. */
#ifndef TP_TOOLS_COMMAND_RECORD_SHADOW_EVENT_EXPORT_H
#define TP_TOOLS_COMMAND_RECORD_SHADOW_EVENT_EXPORT_H

#include "tools/command/record/execution_counts.h"
#include "tools/command/record/shadow/trace_counter.h"

/* Adds the counts of `counter` and of its code cache to `counts`, and resets them to zero. */
void tp_trace_counter_export(struct tp_trace_counter *counter, struct tp_execution_counts *counts);

#endif
