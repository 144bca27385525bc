/* Indexes made from profile text, and their records as text that a test can compare. */
#ifndef TP_TESTS_SUPPORT_INDEXES_H
#define TP_TESTS_SUPPORT_INDEXES_H

#include "io/index/build.h"

struct tp_span unit_index_bytes(struct tp_arena *arena, struct tp_span profile,
                                const char *remapping);
struct tp_lookup *unit_lookup_over(struct tp_arena *arena, struct tp_span index);

/* `remapping` may be NULL. */
struct tp_lookup *unit_lookup(struct tp_arena *arena, const char *profile, const char *remapping);

/* The record to which `name` binds, or NULL. */
const struct tp_record *unit_record(struct tp_lookup *lookup, const char *name);

/* A node as `f entry=3 {1:3 2.1:9 >g:9 | 4: h inline entry~5 {1:5}}`, where `=` marks a measured
 * entry count. Only one-letter names are spelled out; NULL is `-`. */
const char *unit_node_text(struct tp_arena *arena, const struct tp_node *node);

#endif
