#include "tools/command/launcher/layout_files.h"

#include "io/base/path.h"
#include "io/cache/key.h"
#include "io/profile/read.h"
#include "postlink/params.h"
#include "tools/command/launcher/function_order.h"
#include "tools/command/launcher/process.h"

#include <stdlib.h>

struct ranked_function {
    const struct tp_recorded_function *function;
    uint64_t executed_bytes;
    uint32_t index; /* in the recording, which breaks ties */
};

struct entry_list {
    uint32_t count;
    struct tp_layout_entry *items;
    bool has_block_counts;
};

enum tp_status tp_layout_recording_load(struct tp_arena *arena, const char *path,
                                        struct tp_recording_section *section, struct tp_error *err)
{
    struct tp_input input;
    struct tp_profile *profile = nullptr;
    struct tp_packed_samples samples;
    *section = (struct tp_recording_section){.arena = arena};
    enum tp_status status = tp_profile_read_file(arena, path, &input, err);
    if (!status)
        status = tp_profile_read_packed(arena, input, TP_INPUT_DISCARD, &profile, &samples, err);
    if (status || !profile->recording_section.size)
        return status;
    return tp_recording_section_decode(arena, (struct tp_input){path, profile->recording_section},
                                       section, err);
}

static int compare_by_descending_bytes(const void *left, const void *right)
{
    const struct ranked_function *a = left, *b = right;
    return a->executed_bytes != b->executed_bytes ? TP_COMPARE(b->executed_bytes, a->executed_bytes)
                                                  : TP_COMPARE(a->index, b->index);
}

static struct ranked_function *rank_functions(const struct tp_recording_section *section,
                                              uint32_t *count)
{
    struct ranked_function *ranked = nullptr;
    for (uint32_t i = 0; i < section->object_count; i++)
        for (uint32_t k = 0; k < section->objects[i].functions.count; k++) {
            const struct tp_recorded_function *function = &section->objects[i].functions.items[k];
            struct ranked_function item = {
                function, tp_recorded_function_get_executed_bytes(function), *count};
            *TP_PUSH(section->arena, ranked, *count) = item;
        }
    if (ranked)
        qsort(ranked, *count, sizeof *ranked, compare_by_descending_bytes);
    return ranked;
}

/* The result descends by executed bytes. */
static struct entry_list list_entries(const struct tp_recording_section *section)
{
    struct entry_list list = {};
    const struct ranked_function *ranked = rank_functions(section, &list.count);
    list.items = TP_NEW(section->arena, struct tp_layout_entry, list.count);
    double total_bytes = 0, covered_bytes = 0;
    for (uint32_t i = 0; i < list.count; i++)
        total_bytes += (double)ranked[i].executed_bytes;
    for (uint32_t i = 0; i < list.count; i++) {
        list.items[i] = (struct tp_layout_entry){
            *ranked[i].function, covered_bytes < tp_postlink_params.hot_code_share * total_bytes};
        covered_bytes += (double)ranked[i].executed_bytes;
        list.has_block_counts |= ranked[i].function->code_hash != 0;
    }
    return list;
}

static enum tp_status write_contents(void *contents, const char *path, struct tp_error *err)
{
    return tp_file_write(path, *(const struct tp_span *)contents, err);
}

static enum tp_status store_file(struct tp_arena *arena, struct tp_cache *cache,
                                 struct tp_span contents, const char *extension, const char **path,
                                 struct tp_error *err)
{
    const char *digest = tp_digest_format_hex(arena, tp_digest_compute(contents));
    return tp_cache_ensure_file(cache, tp_arena_printf(arena, "%.32s.%s", digest, extension),
                                write_contents, &contents, path, err);
}

static const char *explain_missing_counts(const struct tp_recording_section *section,
                                          const struct entry_list *entries)
{
    if (entries->count == 0)
        return "has no machine-level counts, so the layout is unchanged; give --layout a file that "
               "'thinprof record' wrote, in the format extbinary";
    if (section->method == TP_RECORDING_ADDRESS_SAMPLES)
        return "has only address samples, so only functions are ordered; record with --method "
               "trace, or with branch records";
    return "has no block counts, so only functions are ordered; record a program that was linked "
           "with LTO, and with --profile or --recordable";
}

enum tp_status tp_layout_files_prepare(struct tp_arena *arena, struct tp_cache *cache,
                                       const char *recording_path, struct tp_layout_files *files,
                                       struct tp_error *err)
{
    *files =
        (struct tp_layout_files){.recording_path = tp_path_make_absolute(arena, recording_path)};
    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct tp_recording_section section;
    enum tp_status status = tp_layout_recording_load(scratch, recording_path, &section, err);
    if (!status && !tp_path_is_file(recording_path))
        status = tp_fail(err, TP_USAGE, "%s: a link reads its recording twice; save it in a file",
                         recording_path);
    struct entry_list entries = status ? (struct entry_list){} : list_entries(&section);
    if (entries.count)
        status = store_file(scratch, cache,
                            tp_function_order_compute(scratch, entries.items, entries.count),
                            "order", &files->order_path, err);
    if (!status && entries.has_block_counts)
        status = store_file(scratch, cache,
                            tp_layout_index_encode(scratch, entries.items, entries.count), "layout",
                            &files->index_path, err);
    else if (!status)
        tp_warning_print(nullptr, tp_arena_printf(scratch, "%s %s", recording_path,
                                                  explain_missing_counts(&section, &entries)));
    tp_arena_free(scratch);
    return status;
}
