/* The output of `thinprof cache`. Write errors are left on the stream for the caller to check. */
#ifndef TP_TOOLS_COMMAND_REPORT_CACHE_REPORT_H
#define TP_TOOLS_COMMAND_REPORT_CACHE_REPORT_H

#include "io/cache/eviction.h"

#include <stdio.h>

/* These print the local directory's disk usage and statistics. `arena` is for scratch. */
void tp_cache_report_print_table(struct tp_arena *arena, const struct tp_cache_settings *settings,
                                 FILE *out);
void tp_cache_report_print_json(struct tp_arena *arena, const struct tp_cache_settings *settings,
                                FILE *out);

/* Prints the result of tp_eviction_clean(). */
void tp_cache_report_print_eviction(const struct tp_cache_usage *usage, FILE *out);

#endif
