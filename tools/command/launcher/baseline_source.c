#include "tools/command/launcher/baseline_source.h"

#include "io/base/file.h"
#include "io/cache/named_baseline.h"
#include "summary/match/baseline.h"
#include "summary/store/summary_archive.h"

enum tp_status tp_baseline_source_encode(struct tp_arena *arena,
                                         const struct tp_summary_directory *directory,
                                         struct tp_span *baseline, struct tp_error *err)
{
    struct tp_baseline_builder *builder = tp_baseline_builder_create(arena);
    struct tp_arena *scratch = tp_arena_new_child(arena);
    enum tp_status status = tp_summary_directory_check_lists(directory, err);
    for (size_t i = 0; i < directory->module_count && status == TP_OK; i++) {
        const struct tp_listed_module *module = &directory->modules[i];
        if (!tp_listed_module_is_in_baseline(module))
            continue;
        struct tp_summary *summary = nullptr;
        status =
            tp_summary_directory_load(scratch, directory, module, TP_STAGE_PRELINK, &summary, err);
        if (status == TP_OK)
            tp_baseline_add_summary(builder, summary);
        tp_arena_reset(scratch);
    }
    if (status == TP_OK)
        *baseline = tp_baseline_encode(builder);
    return status;
}

enum tp_status tp_baseline_source_publish(struct tp_arena *arena, struct tp_cache *cache,
                                          const char *name, const char *path, struct tp_error *err)
{
    struct tp_summary_directory directory;
    struct tp_span archive;
    enum tp_status status = tp_summary_directory_open(arena, path, nullptr, &directory, err);
    if (status == TP_OK)
        status = tp_summary_archive_encode(arena, &directory, &archive, err);
    return status == TP_OK ? tp_named_baseline_publish(cache, name, archive, err) : status;
}

enum tp_status tp_baseline_source_fetch(struct tp_arena *arena, struct tp_cache *cache,
                                        const char *name, const char *path, struct tp_error *err)
{
    const char *archive_path = nullptr;
    struct tp_span archive;
    enum tp_status status = tp_named_baseline_fetch(cache, arena, name, &archive_path, err);
    if (status == TP_OK)
        status = tp_file_read(arena, archive_path, &archive, err);
    return status == TP_OK ? tp_summary_archive_extract(arena, archive_path, archive, path, err)
                           : status;
}
