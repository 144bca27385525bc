#include "io/index/build.h"

#include "io/index/index_writer.h"
#include "io/index/record.h"
#include "io/index/table.h"

#include <stdlib.h>

enum tp_status tp_index_build(struct tp_arena *arena, struct tp_input profile,
                              const struct tp_input *remapping, struct tp_span *bytes,
                              struct tp_error *err)
{
    const struct tp_index_inputs inputs = {
        .profile = profile, .remapping = remapping ? *remapping : (struct tp_input){}};
    return tp_index_write(arena, inputs, nullptr, bytes, err);
}

enum tp_status tp_index_open_memory(struct tp_arena *arena, struct tp_input input,
                                    const struct tp_index **index, struct tp_error *err)
{
    return tp_table_open(arena, input, index, err);
}

enum tp_status tp_index_load(struct tp_arena *arena, const char *profile_path,
                             const char *remapping_path, const struct tp_index **index,
                             struct tp_error *err)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct tp_index_inputs inputs;
    struct tp_input table = {.name = profile_path};
    enum tp_status status =
        tp_index_inputs_read(scratch, profile_path, remapping_path, &inputs, err);
    if (status == TP_OK)
        status = tp_index_write(arena, inputs, nullptr, &table.bytes, err);
    tp_arena_free(scratch);
    return status == TP_OK ? tp_table_open(arena, table, index, err) : status;
}

/* An extracted index may contain a record's entry without its value. */
static bool add_record_info(void *records, enum tp_entry_kind kind, struct tp_span value)
{
    if (kind != TP_ENTRY_RECORD || !value.size)
        return true;
    struct tp_record record;
    bool is_valid = tp_record_decode(nullptr, value, &record);
    const struct tp_record_info info = {record.function, record.name, record.self_samples};
    tp_buffer_write_bytes(records, &info, sizeof info);
    return is_valid;
}

static int compare_by_guid(const void *left, const void *right)
{
    const struct tp_record_info *a = left, *b = right;
    return TP_COMPARE(a->function.guid, b->function.guid);
}

enum tp_status tp_index_list_records(struct tp_arena *arena, const struct tp_index *index,
                                     struct tp_record_table *table, struct tp_error *err)
{
    struct tp_buffer *records = tp_buffer_new(arena);
    tp_buffer_reserve(records, 1); /* so that an empty array is not a null pointer */
    bool is_valid = !index || tp_table_visit_entries(index, add_record_info, records);
    *table = (struct tp_record_table){
        .records = (struct tp_record_info *)records->data,
        .record_count = (uint32_t)(records->size / sizeof(struct tp_record_info))};
    for (uint32_t i = 0; i < table->record_count; i++)
        table->total_samples = tp_count_add(table->total_samples, table->records[i].self_samples);
    qsort(table->records, table->record_count, sizeof *table->records, compare_by_guid);
    return is_valid ? TP_OK : tp_table_fail_corrupt(index->file.name, err);
}
