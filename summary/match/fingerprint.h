/* Hashes of code that do not change when its lines move. They cover the kinds and opcodes of sites,
 * the names of callees, and terminators. They are derived from a body, so no summary stores them.
 * These functions allocate nothing, and any thread may call them. */
#ifndef TP_SUMMARY_MATCH_FINGERPRINT_H
#define TP_SUMMARY_MATCH_FINGERPRINT_H

#include "summary/model/summary.h"

/* Hashes `name` without its suffixes, because a `.__uniq.` suffix changes with the source path. */
uint64_t tp_fingerprint_name(struct tp_span name);

/* `body` belongs to a function of `summary`. If `summary` is NULL, callee names are left out. */
uint64_t tp_fingerprint_block(const struct tp_summary *summary, const struct tp_body *body,
                              uint32_t block_index);

/* Hashes the blocks, in order, and the edges between them. */
uint64_t tp_fingerprint_function(const struct tp_summary *summary, const struct tp_body *body);

/* The structural hash: the same without callee names, so that renaming a callee preserves it. */
uint64_t tp_fingerprint_structure(const struct tp_body *body);

#endif
