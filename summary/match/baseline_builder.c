/* Writes baseline files. An inline function that many modules define is stored once. */
#include "summary/match/baseline.h"

#include "io/base/buffer.h"
#include "io/base/hash.h"
#include "io/base/map.h"
#include "summary/match/baseline_format.h"
#include "summary/match/baseline_query.h"
#include "summary/match/fingerprint.h"
#include "summary/model/opcode.h"

#include <stdlib.h>

struct row {
    uint64_t key, entry_hash;
};

struct tp_baseline_builder {
    struct tp_arena *arena;
    struct tp_map entry_by_hash;
    uint32_t entry_count;
    struct tp_span *entries; /* encoded */
    size_t row_count;
    struct row *rows;
};

uint64_t tp_baseline_hash_module(const struct tp_summary *summary)
{
    return tp_hash_bytes(0, summary->module) | 1;
}

struct tp_baseline_builder *tp_baseline_builder_create(struct tp_arena *arena)
{
    struct tp_baseline_builder *builder = TP_NEW(arena, struct tp_baseline_builder, 1);
    builder->arena = builder->entry_by_hash.arena = arena;
    return builder;
}

static void encode_location(struct tp_buffer *out, const struct tp_ir_location *item)
{
    struct tp_location_hashes hashes = item->hashes;
    tp_buffer_write_uleb(out, tp_location_get_line(item->location));
    tp_buffer_write_uleb(out, tp_location_get_discriminator(item->location));
    tp_buffer_write_fixed(out, item->kind | (hashes.callee ? TP_BASELINE_HAS_CALLEE : 0U), 1);
    tp_buffer_write_fixed(out, hashes.instructions, sizeof hashes.instructions);
    tp_buffer_write_fixed(out, hashes.block, sizeof hashes.block);
    tp_buffer_write_fixed(out, hashes.neighbors, sizeof hashes.neighbors);
    if (hashes.callee)
        tp_buffer_write_fixed(out, hashes.callee, sizeof hashes.callee);
}

static struct tp_span encode_entry(struct tp_arena *arena, const struct tp_summary *summary,
                                   const struct tp_function *function, bool omit_opcodes)
{
    const struct tp_body *body = function->bodies[TP_SNAPSHOT_INITIAL];
    struct tp_ir_locations ir = tp_ir_locations_collect(arena, body);
    tp_ir_locations_compute_hashes(arena, summary, &ir, omit_opcodes);
    struct tp_buffer *out = tp_buffer_new(arena);
    bool is_shared = function->flags & (TP_FUNCTION_WEAK_FOR_LINKER | TP_FUNCTION_IMPORTED);
    tp_buffer_write_span(out, function->name);
    tp_buffer_write_fixed(out, is_shared ? 0 : tp_baseline_hash_module(summary),
                          TP_BASELINE_WORD_BYTES);
    tp_buffer_write_fixed(out, tp_fingerprint_function(summary, body), TP_BASELINE_WORD_BYTES);
    tp_buffer_write_uleb(out, function->checksum);
    tp_buffer_write_uleb(out, ir.count);
    for (uint32_t i = 0; i < ir.count; i++)
        encode_location(out, &ir.items[i]);
    if (omit_opcodes)
        tp_buffer_write_fixed(out, 1, 1);
    return tp_buffer_get_span(out);
}

static void add_row(struct tp_baseline_builder *builder, enum tp_baseline_column column,
                    uint64_t value, uint64_t entry_hash)
{
    *TP_PUSH(builder->arena, builder->rows, builder->row_count) =
        (struct row){tp_hash_add(column, value), entry_hash};
}

static void add_function(struct tp_baseline_builder *builder, struct tp_arena *scratch,
                         const struct tp_summary *summary, const struct tp_function *function,
                         bool omit_opcodes)
{
    struct tp_span entry = encode_entry(scratch, summary, function, omit_opcodes);
    uint64_t entry_hash = tp_hash_bytes(0, entry);
    add_row(builder, TP_BASELINE_MODULE, tp_baseline_hash_module(summary), entry_hash);
    uint32_t *entry_index = tp_map_get_or_insert(&builder->entry_by_hash, entry_hash);
    if (*entry_index != TP_NONE)
        return;
    *entry_index = builder->entry_count;
    entry.data = TP_COPY(builder->arena, char, entry.data, entry.size);
    *TP_PUSH(builder->arena, builder->entries, builder->entry_count) = entry;
    add_row(builder, TP_BASELINE_NAME, tp_fingerprint_name(function->name), entry_hash);
    add_row(builder, TP_BASELINE_STRUCTURE,
            tp_fingerprint_structure(function->bodies[TP_SNAPSHOT_INITIAL]), entry_hash);
}

/* Summary format 1 has no producer, and hashes LLVM's own opcode numbers. In LLVM 19 many of those,
 * including that of a call, are 1 less than in enum tp_opcode, and a hash cannot be translated. */
static bool has_llvm_19_opcodes(const struct tp_summary *summary)
{
    for (uint32_t f = 0; !summary->producer.size && f < summary->function_count; f++) {
        const struct tp_body *body = summary->functions[f]->bodies[TP_SNAPSHOT_INITIAL];
        for (uint32_t s = 0; body && s < body->nsites; s++)
            if (tp_site_is_call(&body->sites[s]) &&
                body->sites[s].opcode_hash == TP_OPCODE_Call - 1)
                return true;
    }
    return false;
}

void tp_baseline_add_summary(struct tp_baseline_builder *builder, const struct tp_summary *summary)
{
    if (summary->stage != TP_STAGE_PRELINK)
        return;
    bool omit_opcodes = has_llvm_19_opcodes(summary);
    struct tp_arena *scratch = tp_arena_new_child(builder->arena);
    for (uint32_t f = 0; f < summary->function_count; f++) {
        if (summary->functions[f]->bodies[TP_SNAPSHOT_INITIAL]) {
            tp_arena_reset(scratch);
            add_function(builder, scratch, summary, summary->functions[f], omit_opcodes);
        }
    }
    tp_arena_free(scratch);
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return a->key != b->key ? TP_COMPARE(a->key, b->key) : TP_COMPARE(a->entry_hash, b->entry_hash);
}

/* Entries are written in the order in which the sorted rows first refer to them. */
static void encode_rows(struct tp_baseline_builder *builder, struct tp_buffer *table,
                        struct tp_buffer *entries)
{
    size_t *offsets = TP_NEW(builder->arena, size_t, builder->entry_count);
    bool *is_written = TP_NEW(builder->arena, bool, builder->entry_count);
    const struct row *rows = builder->rows;
    for (size_t r = 0; r < builder->row_count; r++) {
        if (r && compare_rows(&rows[r - 1], &rows[r]) == 0)
            continue;
        uint32_t entry_index = tp_map_get(&builder->entry_by_hash, rows[r].entry_hash);
        if (!is_written[entry_index]) {
            is_written[entry_index] = true;
            offsets[entry_index] = entries->size;
            tp_buffer_write_fixed(entries, rows[r].entry_hash, TP_BASELINE_WORD_BYTES);
            tp_buffer_write_span(entries, builder->entries[entry_index]);
        }
        tp_buffer_write_fixed(table, rows[r].key, TP_BASELINE_WORD_BYTES);
        tp_buffer_write_fixed(table, offsets[entry_index], TP_BASELINE_WORD_BYTES);
    }
}

struct tp_span tp_baseline_encode(struct tp_baseline_builder *builder)
{
    struct tp_buffer *table = tp_buffer_new(builder->arena);
    struct tp_buffer *entries = tp_buffer_new(builder->arena), *out = tp_buffer_new(builder->arena);
    if (builder->row_count)
        qsort(builder->rows, builder->row_count, sizeof *builder->rows, compare_rows);
    encode_rows(builder, table, entries);
    tp_buffer_write_bytes(out, TP_BASELINE_MAGIC, TP_BASELINE_WORD_BYTES);
    tp_buffer_write_fixed(out, TP_BASELINE_VERSION, TP_BASELINE_WORD_BYTES);
    tp_buffer_write_fixed(out, table->size / TP_BASELINE_ROW_BYTES, TP_BASELINE_WORD_BYTES);
    tp_buffer_write_fixed(out, TP_BASELINE_HEADER_BYTES + table->size + entries->size,
                          TP_BASELINE_WORD_BYTES);
    tp_buffer_write_bytes(out, table->data, table->size);
    tp_buffer_write_bytes(out, entries->data, entries->size);
    return tp_buffer_get_span(out);
}
