/* Reads baseline files, and decodes only the entries that are queried. */
#include "summary/match/baseline.h"

#include "io/base/cursor.h"
#include "io/base/file.h"
#include "io/base/hash.h"
#include "io/index/query_log.h"
#include "summary/match/baseline_format.h"
#include "summary/match/baseline_query.h"

#include <endian.h>

#define REMEDY "delete it, and run 'thinprof flags' again to regenerate it"

/* The only kind of query. Its argument is a row key in 8 bytes, and a maximum count in 4. */
enum {
    QUERY_FIND,
    QUERY_KIND_COUNT
};

struct tp_baseline {
    struct tp_arena *arena;
    const char *name;
    struct tp_span bytes;
    size_t row_count;
    struct tp_query_log *query_log;
    size_t corrupt_row_offset; /* of the first row whose entry was corrupt, or 0 */
};

struct row {
    uint64_t key, entry_offset;
};

static size_t get_row_offset(size_t row_index)
{
    return TP_BASELINE_HEADER_BYTES + (row_index * TP_BASELINE_ROW_BYTES);
}

static struct row read_row(const struct tp_baseline *baseline, size_t row_index)
{
    struct tp_cursor in = tp_cursor_create(baseline->name, baseline->bytes);
    in.pos = get_row_offset(row_index);
    uint64_t key = tp_cursor_read_fixed(&in, TP_BASELINE_WORD_BYTES);
    return (struct row){key, tp_cursor_read_fixed(&in, TP_BASELINE_WORD_BYTES)};
}

/* Counts the rows with a key below `key`, and if `inclusive`, also those with `key`. */
static size_t count_rows_below(const struct tp_baseline *baseline, uint64_t key, bool inclusive)
{
    size_t low = 0, high = baseline->row_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        uint64_t middle_key = read_row(baseline, middle).key;
        if (middle_key < key || (inclusive && middle_key == key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void decode_location(struct tp_cursor *in, struct tp_ir_location *item)
{
    struct tp_location_hashes *hashes = &item->hashes;
    uint32_t line = (uint32_t)tp_cursor_read_bounded(in, UINT32_MAX);
    item->location = tp_key(line, (uint32_t)tp_cursor_read_bounded(in, (uint64_t)UINT32_MAX + 1));
    uint64_t kind_byte = tp_cursor_read_fixed(in, 1);
    item->kind = (uint8_t)(kind_byte & ~(uint64_t)TP_BASELINE_HAS_CALLEE);
    hashes->instructions = (uint16_t)tp_cursor_read_fixed(in, sizeof hashes->instructions);
    hashes->block = (uint16_t)tp_cursor_read_fixed(in, sizeof hashes->block);
    hashes->neighbors = (uint16_t)tp_cursor_read_fixed(in, sizeof hashes->neighbors);
    if (kind_byte & TP_BASELINE_HAS_CALLEE)
        hashes->callee = (uint32_t)tp_cursor_read_fixed(in, sizeof hashes->callee);
}

/* Returns NULL if the entry is malformed. */
static const struct tp_baseline_entry *decode_entry(struct tp_arena *arena, struct tp_cursor *in)
{
    struct tp_baseline_entry *entry = TP_NEW(arena, struct tp_baseline_entry, 1);
    entry->name = tp_cursor_read_span(in);
    entry->module_hash = tp_cursor_read_fixed(in, TP_BASELINE_WORD_BYTES);
    entry->fingerprint = tp_cursor_read_fixed(in, TP_BASELINE_WORD_BYTES);
    entry->checksum = tp_cursor_read_uleb(in);
    entry->location_count = (uint32_t)tp_cursor_read_count(in, TP_BASELINE_LOCATION_MIN_BYTES);
    struct tp_ir_location *items = TP_NEW(arena, struct tp_ir_location, entry->location_count);
    entry->locations = items;
    for (uint32_t i = 0; i < entry->location_count; i++) {
        decode_location(in, &items[i]);
        if (items[i].kind >= TP_SITE_KIND_COUNT ||
            (i && items[i].location <= items[i - 1].location))
            return nullptr;
    }
    entry->omits_opcodes = tp_cursor_get_remaining(in) && tp_cursor_read_fixed(in, 1);
    return in->failed ? nullptr : entry;
}

/* Returns NULL if the row's entry is corrupt. Extends `digest` by the entry's checksum. */
static const struct tp_baseline_entry *read_entry(const struct tp_baseline *baseline,
                                                  size_t row_index, uint64_t *digest)
{
    struct tp_cursor in = tp_cursor_create(baseline->name, baseline->bytes);
    tp_cursor_read_bytes(&in, get_row_offset(baseline->row_count));
    tp_cursor_read_bytes(&in, read_row(baseline, row_index).entry_offset);
    uint64_t checksum = tp_cursor_read_fixed(&in, TP_BASELINE_WORD_BYTES);
    struct tp_span contents = tp_cursor_read_span(&in);
    if (in.failed || tp_hash_bytes(0, contents) != checksum)
        return nullptr;
    *digest = tp_hash_add(*digest, checksum);
    in = tp_cursor_create(baseline->name, contents);
    return decode_entry(baseline->arena, &in);
}

static uint64_t evaluate_query(void *context, struct tp_query query, void *result)
{
    struct tp_baseline *baseline = context;
    struct tp_baseline_entries *entries = result;
    struct tp_cursor argument = tp_cursor_create(baseline->name, query.argument);
    uint64_t key = tp_cursor_read_fixed(&argument, sizeof key), digest = 0;
    uint64_t max_count = tp_cursor_read_fixed(&argument, sizeof(uint32_t));
    size_t first = count_rows_below(baseline, key, false);
    size_t end = count_rows_below(baseline, key, true);
    for (size_t row = first; row < end && end - first <= max_count; row++) {
        const struct tp_baseline_entry *entry = read_entry(baseline, row, &digest);
        if (entry)
            *TP_PUSH(baseline->arena, entries->items, entries->count) = entry;
        else if (!baseline->corrupt_row_offset)
            baseline->corrupt_row_offset = get_row_offset(row);
    }
    return digest;
}

enum tp_status tp_baseline_open_bytes(struct tp_arena *arena, const char *name,
                                      struct tp_span bytes, const struct tp_baseline **baseline,
                                      struct tp_error *err)
{
    struct tp_cursor in = tp_cursor_create(name, bytes);
    if (!tp_span_equals(tp_cursor_read_bytes(&in, TP_BASELINE_WORD_BYTES),
                        tp_span_from_string(TP_BASELINE_MAGIC)) ||
        tp_cursor_read_fixed(&in, TP_BASELINE_WORD_BYTES) != TP_BASELINE_VERSION)
        return tp_fail(err, TP_UNSUPPORTED, "%s: not a baseline file of version %d; " REMEDY, name,
                       TP_BASELINE_VERSION);
    uint64_t row_count = tp_cursor_read_fixed(&in, TP_BASELINE_WORD_BYTES);
    if (tp_cursor_read_fixed(&in, TP_BASELINE_WORD_BYTES) != bytes.size ||
        row_count > tp_cursor_get_remaining(&in) / TP_BASELINE_ROW_BYTES)
        return tp_fail(err, TP_CORRUPT,
                       "%s: the baseline's header does not match its size of %zu bytes; " REMEDY,
                       name, bytes.size);
    struct tp_baseline *opened = TP_NEW(arena, struct tp_baseline, 1);
    struct tp_query_evaluator evaluator = {evaluate_query, opened,
                                           sizeof(struct tp_baseline_entries), QUERY_KIND_COUNT};
    *opened = (struct tp_baseline){.arena = arena,
                                   .name = tp_arena_printf(arena, "%s", name),
                                   .bytes = bytes,
                                   .row_count = row_count,
                                   .query_log = tp_query_log_new(arena, evaluator)};
    *baseline = opened;
    return TP_OK;
}

enum tp_status tp_baseline_open(struct tp_arena *arena, const char *path,
                                const struct tp_baseline **baseline, struct tp_error *err)
{
    struct tp_span bytes;
    enum tp_status status = tp_file_map(arena, path, &bytes, err);
    return status ? status : tp_baseline_open_bytes(arena, path, bytes, baseline, err);
}

struct tp_baseline_entries tp_baseline_find(const struct tp_baseline *baseline,
                                            enum tp_baseline_column column, uint64_t value,
                                            uint32_t max_count)
{
    uint64_t key = htole64(tp_hash_add(column, value));
    uint32_t limit = htole32(max_count);
    char argument[sizeof key + sizeof limit];
    memcpy(argument, &key, sizeof key);
    memcpy(argument + sizeof key, &limit, sizeof limit);
    const struct tp_baseline_entries *entries = tp_query_log_get_result(
        baseline->query_log, QUERY_FIND, (struct tp_span){argument, sizeof argument});
    return *entries;
}

uint64_t tp_baseline_get_digest(const struct tp_baseline *baseline)
{
    return tp_query_log_get_digest(baseline->query_log);
}

struct tp_span tp_baseline_encode_queries(const struct tp_baseline *baseline)
{
    return tp_query_log_encode(baseline->query_log);
}

bool tp_baseline_replay_queries(const struct tp_baseline *baseline, struct tp_span queries)
{
    return tp_query_log_replay(baseline->query_log, queries);
}

enum tp_status tp_baseline_get_status(const struct tp_baseline *baseline, struct tp_error *err)
{
    if (!baseline->corrupt_row_offset)
        return TP_OK;
    return tp_fail(err, TP_CORRUPT, "%s: the row at byte %zu refers to a corrupt entry; " REMEDY,
                   baseline->name, baseline->corrupt_row_offset);
}
