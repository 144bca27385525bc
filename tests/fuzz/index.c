/* Any bytes as an index, as stored queries, and as each value of an index with valid checksums. */
#include "io/base/hash.h"
#include "io/index/build.h"
#include "io/index/provenance.h"
#include "io/index/table.h"
#include "tests/support/fuzzing.h"

static void query_index(struct tp_arena *arena, struct tp_span input, struct tp_span bytes,
                        struct tp_error *err)
{
    const struct tp_index *index = nullptr;
    if (tp_index_open_memory(arena, (struct tp_input){"fuzz", bytes}, &index, err) != TP_OK)
        return;
    struct tp_record_table record_table;
    tp_index_list_records(arena, index, &record_table, err);
    struct tp_lookup *lookup = tp_lookup_new(arena, index);
    const struct tp_record *record =
        tp_lookup_get_record(lookup, tp_guid_compute(tp_span_from_string("f")));
    tp_lookup_get_call_context(lookup, 0, record ? record : &(struct tp_record){});
    tp_index_read_provenance(arena, index, &(struct tp_recording_section){}, err);
    tp_lookup_resolve_name(lookup, tp_span_from_string("g.__uniq.1"));
    tp_lookup_get_thresholds(lookup);
    tp_lookup_replay_queries(lookup, input);
    tp_lookup_extract_index(lookup);
}

static void check_index(struct tp_arena *arena, struct tp_span input, struct tp_error *err)
{
    query_index(arena, input, input, err);
    const struct tp_entry entries[] = {
        {.kind = TP_ENTRY_RECORD, .key = tp_guid_compute(tp_span_from_string("f"))},
        {.kind = TP_ENTRY_SUFFIXED, .key = tp_guid_compute(tp_span_from_string("g"))},
        {.kind = TP_ENTRY_UNIQ, .key = tp_guid_compute(tp_span_from_string("g"))},
        {.kind = TP_ENTRY_THRESHOLDS},
        {.kind = TP_ENTRY_PROVENANCE},
        {.kind = TP_ENTRY_CALL_CONTEXT}};
    struct tp_table_writer writer = tp_table_begin(arena, arena);
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
        tp_buffer_write_bytes(writer.out, input.data, input.size);
        tp_table_add(&writer, entries[i].kind, entries[i].key);
    }
    query_index(arena, input, tp_table_finish(&writer, &(struct tp_profile_flags){}), err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, check_index);
}
