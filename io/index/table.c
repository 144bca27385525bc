/* The file consists of a header, the values, the buckets, and a directory of the buckets' offsets.
 * A bucket's checksum is seeded with its number, so a corrupt directory is not mistaken for an
 * absent key. */
#include "io/index/table.h"

#include "io/base/count.h"
#include "io/base/cursor.h"
#include "io/base/hash.h"

#include <inttypes.h>

static const char magic[] = "TPINDEX\n";

constexpr size_t U32_BYTES = 4;
constexpr size_t U64_BYTES = 8;
constexpr size_t HEADER_BYTES = 40;
/* On average. A bucket is then one or two cache lines, and its overhead 4 bytes per entry. */
constexpr uint64_t ENTRIES_PER_BUCKET = 4;
/* Enough to amortize a system call, and small enough to stay in the processor's cache. */
constexpr size_t FLUSH_THRESHOLD_BYTES = 256 << 10;

uint64_t tp_profile_flags_pack(const struct tp_profile_flags *flags)
{
    return (uint64_t)(flags->probes | flags->contexts << 1 | flags->preinlined << 2 |
                      flags->fs_discriminators << 3 | flags->partial << 4 | flags->md5_names << 5 |
                      flags->symbol_list << 6 | flags->unique_names << 7);
}

static struct tp_profile_flags unpack_profile_flags(uint64_t bits)
{
    return (struct tp_profile_flags){.probes = bits & 1,
                                     .contexts = bits >> 1 & 1,
                                     .preinlined = bits >> 2 & 1,
                                     .fs_discriminators = bits >> 3 & 1,
                                     .partial = bits >> 4 & 1,
                                     .md5_names = bits >> 5 & 1,
                                     .symbol_list = bits >> 6 & 1,
                                     .unique_names = bits >> 7 & 1};
}

/* Objects and stored summaries contain records' digests, so the seed is the same in all versions.
 */
static uint64_t compute_digest(struct tp_span value)
{
    uint64_t digest = tp_hash_bytes(1, value);
    return digest ? digest : 1;
}

static struct tp_span make_span(const char *data, uint64_t start, uint64_t end)
{
    return (struct tp_span){data + start, end - start};
}

/* The key is hashed because an MD5 name in a profile can be any number. */
static uint64_t select_bucket(uint64_t key, uint64_t bucket_count)
{
    return tp_hash_add(key, 0) % bucket_count;
}

enum tp_status tp_table_fail_corrupt(const char *name, struct tp_error *err)
{
    return tp_fail(err, TP_CORRUPT,
                   "%s: the profile's index is corrupt; delete it and run 'thinprof flags' again",
                   name);
}

enum tp_status tp_table_open(struct tp_arena *arena, struct tp_input input,
                             const struct tp_index **index, struct tp_error *err)
{
    struct tp_cursor in = tp_cursor_create(input.name, input.bytes);
    if (!tp_span_equals(tp_cursor_read_bytes(&in, U64_BYTES), tp_span_from_string(magic)))
        return tp_fail(err, TP_CORRUPT,
                       "%s: not a thinprof index; run 'thinprof flags' again to regenerate it",
                       input.name);
    uint64_t version = tp_cursor_read_fixed(&in, U32_BYTES);
    if (!in.failed && (version == 0 || version > TP_INDEX_VERSION))
        return tp_fail(err, TP_UNSUPPORTED,
                       "%s: an index of version %" PRIu64 ", and this thinprof reads up to %d; "
                       "use the thinprof that wrote it, or a newer one",
                       input.name, version, TP_INDEX_VERSION);
    struct tp_index *table = TP_NEW(arena, struct tp_index, 1);
    table->file = (struct tp_input){tp_arena_printf(arena, "%s", input.name), input.bytes};
    table->profile_flags = unpack_profile_flags(tp_cursor_read_fixed(&in, U32_BYTES));
    table->bucket_count = tp_cursor_read_fixed(&in, U64_BYTES);
    table->directory_offset = tp_cursor_read_fixed(&in, U64_BYTES);
    uint64_t checksum = compute_digest(make_span(input.bytes.data, 0, in.pos));
    if (tp_cursor_read_fixed(&in, U64_BYTES) != checksum || table->bucket_count == 0 ||
        table->bucket_count >= in.size / U64_BYTES ||
        table->directory_offset != in.size - (table->bucket_count + 1) * U64_BYTES)
        return tp_table_fail_corrupt(input.name, err);
    *index = table;
    return TP_OK;
}

/* Returns a cursor over a bucket's entries, which has failed if the bucket is corrupt. */
static struct tp_cursor open_bucket(const struct tp_index *index, uint64_t bucket)
{
    struct tp_cursor in = tp_cursor_create(index->file.name, index->file.bytes);
    in.pos = index->directory_offset + bucket * U64_BYTES;
    uint64_t start = tp_cursor_read_fixed(&in, U64_BYTES);
    uint64_t end = tp_cursor_read_fixed(&in, U64_BYTES);
    if (end > index->directory_offset || end < U64_BYTES || start > end - U64_BYTES) {
        in.failed = true;
        return in;
    }
    in.pos = end - U64_BYTES;
    uint64_t checksum = tp_cursor_read_fixed(&in, U64_BYTES);
    in.pos = start;
    in.size = end - U64_BYTES;
    in.failed =
        checksum != tp_hash_bytes(bucket, make_span(index->file.bytes.data, in.pos, in.size));
    return in;
}

/* Returns false at the cursor's end, or if it fails. */
static bool read_entry(struct tp_cursor *in, struct tp_entry *entry)
{
    if (!tp_cursor_get_remaining(in))
        return false;
    entry->kind = (enum tp_entry_kind)tp_cursor_read_bounded(in, TP_ENTRY_KIND_COUNT);
    entry->key = tp_cursor_read_fixed(in, U64_BYTES);
    entry->size_bytes = tp_cursor_read_uleb(in);
    entry->offset = entry->size_bytes ? tp_cursor_read_uleb(in) : 0;
    entry->digest = entry->size_bytes ? tp_cursor_read_fixed(in, U64_BYTES) : 1;
    return !in->failed;
}

enum tp_search_result tp_table_find(const struct tp_index *index, enum tp_entry_kind kind,
                                    uint64_t key, struct tp_entry *entry)
{
    struct tp_cursor in = open_bucket(index, select_bucket(key, index->bucket_count));
    while (read_entry(&in, entry))
        if (entry->kind == kind && entry->key == key)
            return TP_SEARCH_FOUND;
    return in.failed ? TP_SEARCH_CORRUPT : TP_SEARCH_ABSENT;
}

bool tp_table_get_value(const struct tp_index *index, const struct tp_entry *entry,
                        struct tp_span *value)
{
    if (tp_count_add(entry->offset, entry->size_bytes) > index->directory_offset)
        return false;
    *value = (struct tp_span){index->file.bytes.data + entry->offset, entry->size_bytes};
    return !value->size || compute_digest(*value) == entry->digest;
}

bool tp_table_visit_entries(const struct tp_index *index,
                            bool (*visit)(void *context, enum tp_entry_kind kind,
                                          struct tp_span value),
                            void *context)
{
    for (uint64_t bucket = 0; bucket < index->bucket_count; bucket++) {
        struct tp_cursor in = open_bucket(index, bucket);
        struct tp_span value;
        for (struct tp_entry entry; read_entry(&in, &entry);)
            in.failed = !tp_table_get_value(index, &entry, &value) ||
                        (visit && !visit(context, entry.kind, value));
        if (in.failed)
            return false;
    }
    return true;
}

struct tp_table_writer tp_table_begin(struct tp_arena *arena, struct tp_arena *scratch)
{
    struct tp_table_writer writer = {.out = tp_buffer_new(arena),
                                     .value_start = HEADER_BYTES,
                                     .entries = tp_buffer_new(scratch)};
    memset(tp_buffer_reserve(writer.out, HEADER_BYTES), 0, HEADER_BYTES);
    writer.out->size = HEADER_BYTES;
    return writer;
}

static void flush_output(struct tp_table_writer *writer)
{
    tp_file_writer_write(writer->file, writer->flushed_bytes, tp_buffer_get_span(writer->out));
    writer->flushed_bytes += writer->out->size;
    writer->out->size = 0;
}

void tp_table_add(struct tp_table_writer *writer, enum tp_entry_kind kind, uint64_t key)
{
    struct tp_span value = make_span(writer->out->data, writer->value_start, writer->out->size);
    tp_buffer_write_uleb(writer->entries, kind);
    tp_buffer_write_fixed(writer->entries, key, U64_BYTES);
    tp_buffer_write_uleb(writer->entries, value.size);
    if (value.size) {
        tp_buffer_write_uleb(writer->entries, writer->flushed_bytes + writer->value_start);
        tp_buffer_write_fixed(writer->entries, compute_digest(value), U64_BYTES);
    }
    writer->entry_count++;
    if (writer->spill && writer->entries->size >= FLUSH_THRESHOLD_BYTES)
        tp_spill_file_append(writer->spill, writer->entries);
    if (writer->file && writer->out->size >= FLUSH_THRESHOLD_BYTES)
        flush_output(writer);
    writer->value_start = writer->out->size;
}

/* One pass of a counting sort. It adds each entry's size to its bucket's item of `offsets`. Unless
 * `buckets` is NULL, it first copies the entry to that offset in `buckets`. */
struct distribution {
    uint64_t bucket_count;
    size_t *offsets;
    char *buckets;
};

static void distribute_chunk(void *context, struct tp_span entries)
{
    const struct distribution *pass = context;
    struct tp_cursor in = tp_cursor_create("entries", entries);
    struct tp_entry entry;
    for (size_t start = 0; read_entry(&in, &entry); start = in.pos) {
        size_t *offset = &pass->offsets[select_bucket(entry.key, pass->bucket_count)];
        if (pass->buckets)
            memcpy(pass->buckets + *offset, entries.data + start, in.pos - start);
        *offset += in.pos - start;
    }
}

static void distribute_entries(const struct tp_table_writer *writer, struct distribution pass)
{
    if (writer->spill)
        tp_spill_file_visit_chunks(writer->spill, distribute_chunk, &pass);
    distribute_chunk(&pass, tp_buffer_get_span(writer->entries));
}

/* Appends the buckets to `out`. Returns the offset at which each ends, from the first's start. */
static const size_t *write_buckets(struct tp_table_writer *writer, uint64_t bucket_count)
{
    size_t *offsets = TP_NEW(writer->entries->arena, size_t, bucket_count);
    distribute_entries(writer, (struct distribution){bucket_count, offsets, nullptr});
    size_t total_bytes = 0;
    for (uint64_t bucket = 0; bucket < bucket_count; bucket++) {
        size_t start = total_bytes;
        total_bytes += offsets[bucket] + U64_BYTES;
        offsets[bucket] = start;
    }
    char *buckets = tp_buffer_reserve(writer->out, total_bytes);
    writer->out->size += total_bytes;
    distribute_entries(writer, (struct distribution){bucket_count, offsets, buckets});
    for (uint64_t bucket = 0; bucket < bucket_count; bucket++) {
        size_t start = bucket ? offsets[bucket - 1] : 0;
        uint64_t checksum =
            htole64(tp_hash_bytes(bucket, make_span(buckets, start, offsets[bucket])));
        memcpy(buckets + offsets[bucket], &checksum, U64_BYTES);
        offsets[bucket] += U64_BYTES;
    }
    return offsets;
}

static struct tp_span encode_header(struct tp_arena *arena, const struct tp_profile_flags *flags,
                                    uint64_t bucket_count, uint64_t directory_offset)
{
    struct tp_buffer *header = tp_buffer_new(arena);
    tp_buffer_write_bytes(header, magic, U64_BYTES);
    tp_buffer_write_fixed(header, TP_INDEX_VERSION, U32_BYTES);
    tp_buffer_write_fixed(header, tp_profile_flags_pack(flags), U32_BYTES);
    tp_buffer_write_fixed(header, bucket_count, U64_BYTES);
    tp_buffer_write_fixed(header, directory_offset, U64_BYTES);
    tp_buffer_write_fixed(header, compute_digest(tp_buffer_get_span(header)), U64_BYTES);
    return tp_buffer_get_span(header);
}

struct tp_span tp_table_finish(struct tp_table_writer *writer, const struct tp_profile_flags *flags)
{
    uint64_t bucket_count = writer->entry_count / ENTRIES_PER_BUCKET + 1;
    uint64_t buckets_offset = writer->flushed_bytes + writer->out->size;
    const size_t *bucket_ends = write_buckets(writer, bucket_count);
    struct tp_span header = encode_header(writer->entries->arena, flags, bucket_count,
                                          writer->flushed_bytes + writer->out->size);
    if (writer->file)
        flush_output(writer);
    tp_buffer_write_fixed(writer->out, buckets_offset, U64_BYTES);
    for (uint64_t bucket = 0; bucket < bucket_count; bucket++)
        tp_buffer_write_fixed(writer->out, buckets_offset + bucket_ends[bucket], U64_BYTES);
    if (writer->file) {
        flush_output(writer);
        tp_file_writer_write(writer->file, 0, header);
    } else {
        memcpy(writer->out->data, header.data, header.size);
    }
    return tp_buffer_get_span(writer->out);
}
