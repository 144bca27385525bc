/* The digest is a sum of one hash per distinct query, which makes it independent of their order.
 * The serialized form is a ULEB128 count, then each query's kind and length-prefixed argument. */
#include "io/index/query_log.h"

#include "io/base/buffer.h"
#include "io/base/cursor.h"
#include "io/base/hash.h"
#include "io/base/map.h"

#include <endian.h>
#include <stdlib.h>

constexpr size_t QUERY_MIN_BYTES = 2;

struct tp_query_log {
    struct tp_arena *arena;
    struct tp_query_evaluator evaluator;
    struct tp_map entry_indices; /* by the hash of the query */
    struct tp_logged_query *entries;
    uint32_t entry_count;
    uint64_t digest;
};

struct tp_query_log *tp_query_log_new(struct tp_arena *arena, struct tp_query_evaluator evaluator)
{
    struct tp_query_log *log = TP_NEW(arena, struct tp_query_log, 1);
    log->arena = log->entry_indices.arena = arena;
    log->evaluator = evaluator;
    return log;
}

void *tp_query_log_get_result(struct tp_query_log *log, uint32_t kind, struct tp_span argument)
{
    /* `kind` is not the seed: XXH3 XORs a seed into short input, so small seeds collide. */
    uint64_t query_hash = tp_hash_add(kind, tp_hash_bytes(0, argument));
    uint32_t index = tp_map_get(&log->entry_indices, query_hash);
    if (index != TP_NONE)
        return log->entries[index].result;

    argument.data = TP_COPY(log->arena, char, argument.data, argument.size);
    struct tp_logged_query entry = {
        .query = {kind, argument},
        .result = tp_arena_alloc(log->arena, 1, log->evaluator.result_size_bytes),
        .query_hash = query_hash};
    entry.result_hash = log->evaluator.evaluate(log->evaluator.context, entry.query, entry.result);
    log->digest += tp_hash_add(query_hash, entry.result_hash);
    *TP_PUSH(log->arena, log->entries, log->entry_count) = entry;
    *tp_map_get_or_insert(&log->entry_indices, query_hash) = log->entry_count - 1;
    return entry.result;
}

void *tp_query_log_get_result_u64(struct tp_query_log *log, uint32_t kind, uint64_t argument)
{
    const uint64_t bytes = htole64(argument);
    return tp_query_log_get_result(log, kind, (struct tp_span){(const char *)&bytes, sizeof bytes});
}

uint64_t tp_query_get_u64(struct tp_query query)
{
    struct tp_cursor in = tp_cursor_create("query", query.argument);
    return tp_cursor_read_fixed(&in, sizeof(uint64_t));
}

const struct tp_logged_query *tp_query_log_get_entries(const struct tp_query_log *log,
                                                       uint32_t *entry_count)
{
    *entry_count = log->entry_count;
    return log->entries;
}

uint64_t tp_query_log_get_digest(const struct tp_query_log *log)
{
    return log->digest;
}

static int compare_entries(const void *left, const void *right)
{
    const struct tp_query *a = &((const struct tp_logged_query *)left)->query;
    const struct tp_query *b = &((const struct tp_logged_query *)right)->query;
    if (a->kind != b->kind)
        return TP_COMPARE(b->kind, a->kind);
    if (a->argument.size != b->argument.size)
        return TP_COMPARE(a->argument.size, b->argument.size);
    return memcmp(a->argument.data, b->argument.data, a->argument.size);
}

struct tp_span tp_query_log_encode(const struct tp_query_log *log)
{
    struct tp_logged_query *entries =
        TP_COPY(log->arena, struct tp_logged_query, log->entries, log->entry_count);
    qsort(entries, log->entry_count, sizeof *entries, compare_entries);
    struct tp_buffer *out = tp_buffer_new(log->arena);
    tp_buffer_write_uleb(out, log->entry_count);
    for (uint32_t i = 0; i < log->entry_count; i++) {
        tp_buffer_write_uleb(out, entries[i].query.kind);
        tp_buffer_write_span(out, entries[i].query.argument);
    }
    return tp_buffer_get_span(out);
}

bool tp_query_log_replay(struct tp_query_log *log, struct tp_span queries)
{
    struct tp_cursor in = tp_cursor_create("queries", queries);
    for (size_t count = tp_cursor_read_count(&in, QUERY_MIN_BYTES); count && !in.failed; count--) {
        uint32_t kind = (uint32_t)tp_cursor_read_bounded(&in, log->evaluator.kind_count);
        struct tp_span argument = tp_cursor_read_span(&in);
        if (!in.failed)
            tp_query_log_get_result(log, kind, argument);
    }
    return !in.failed && !tp_cursor_get_remaining(&in);
}
