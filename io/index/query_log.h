/* Records what a stage read from a large input, such as an index or a baseline, so that a cache can
 * depend on those parts alone.
 *
 * A query is a kind and an argument. The log evaluates each distinct query once, and keeps a digest
 * of the queries and their results. If replaying the queries on another input gives the same
 * digest, the stage would produce the same output from that input. A log belongs to one thread. */
#ifndef TP_IO_INDEX_QUERY_LOG_H
#define TP_IO_INDEX_QUERY_LOG_H

#include "io/base/arena.h"
#include "io/base/span.h"

#include <stdint.h>

struct tp_query_log;

struct tp_query {
    uint32_t kind;
    struct tp_span argument;
};

struct tp_logged_query {
    struct tp_query query;
    void *result;
    uint64_t query_hash, result_hash;
};

struct tp_query_evaluator {
    /* Fills in `result`, which is zeroed, and returns a hash of it. After a replay,
     * `query.argument` may be any bytes. It must not use the log. */
    uint64_t (*evaluate)(void *context, struct tp_query query, void *result);
    void *context;
    size_t result_size_bytes;
    uint32_t kind_count; /* every query's `kind` is below this */
};

/* The log and all of its results live as long as `arena`. */
struct tp_query_log *tp_query_log_new(struct tp_arena *arena, struct tp_query_evaluator evaluator);

/* Returns the query's result, and evaluates it on first use. `argument` is copied. */
void *tp_query_log_get_result(struct tp_query_log *log, uint32_t kind, struct tp_span argument);

/* The same for an integer argument, which tp_query_get_u64() returns to the evaluator. */
void *tp_query_log_get_result_u64(struct tp_query_log *log, uint32_t kind, uint64_t argument);
uint64_t tp_query_get_u64(struct tp_query query);

/* The distinct queries, in the order of their first use. They are valid until the next query. */
const struct tp_logged_query *tp_query_log_get_entries(const struct tp_query_log *log,
                                                       uint32_t *entry_count);

/* A digest of the distinct queries and their results, independent of their order. 0 for none. */
uint64_t tp_query_log_get_digest(const struct tp_query_log *log);

/* Serializes the distinct queries, independently of their order: the highest kind is first. */
struct tp_span tp_query_log_encode(const struct tp_query_log *log);

/* Evaluates the output of tp_query_log_encode(). Returns false if `queries` is corrupt. */
bool tp_query_log_replay(struct tp_query_log *log, struct tp_span queries);

#endif
