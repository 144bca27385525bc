/* The functions of the profiled build, as one mapped file that is made from its prelink summaries.
 * A compile reads only the entries that it queries. docs/internals/stale-matching.md has the
 * format. */
#ifndef TP_SUMMARY_MATCH_BASELINE_H
#define TP_SUMMARY_MATCH_BASELINE_H

#include "summary/model/summary.h"

/* Must be part of the key under which a baseline file is cached. */
enum {
    TP_BASELINE_VERSION = 1
};

struct tp_baseline;
struct tp_baseline_builder;

/* The builder lives as long as `arena`. */
struct tp_baseline_builder *tp_baseline_builder_create(struct tp_arena *arena);

/* Adds the definitions of a prelink summary, and borrows nothing. Ignores a postlink summary. */
void tp_baseline_add_summary(struct tp_baseline_builder *builder, const struct tp_summary *summary);

/* Returns the file's bytes, in the builder's arena. They do not depend on the summaries' order. */
struct tp_span tp_baseline_encode(struct tp_baseline_builder *builder);

/* Both take constant time, and fail with TP_UNSUPPORTED or TP_CORRUPT for a bad header. The result
 * lives as long as `arena`. It logs its queries, so each run and each thread needs its own. The
 * second function borrows `bytes`, and uses `name` in messages. */
enum tp_status tp_baseline_open(struct tp_arena *arena, const char *path,
                                const struct tp_baseline **baseline, struct tp_error *err);
enum tp_status tp_baseline_open_bytes(struct tp_arena *arena, const char *name,
                                      struct tp_span bytes, const struct tp_baseline **baseline,
                                      struct tp_error *err);

/* The queries so far: a digest of them and their results, their encoding, and their replay on
 * another baseline, which returns false if `queries` is corrupt. */
uint64_t tp_baseline_get_digest(const struct tp_baseline *baseline);
struct tp_span tp_baseline_encode_queries(const struct tp_baseline *baseline);
bool tp_baseline_replay_queries(const struct tp_baseline *baseline, struct tp_span queries);

/* Returns TP_CORRUPT if a query has read a corrupt entry, which it then treated as absent. */
enum tp_status tp_baseline_get_status(const struct tp_baseline *baseline, struct tp_error *err);

#endif
