/* The payload is each summary with its length. Summaries are already compressed. */
#include "summary/store/summary_archive.h"

#include "io/base/container.h"

static const struct tp_container_format archive_format = {
    .magic = "TPPK", .version = 1, .description = "summary archive", .remedy = "publish it again"};

enum tp_status tp_summary_archive_encode(struct tp_arena *arena,
                                         const struct tp_summary_directory *directory,
                                         struct tp_span *archive, struct tp_error *err)
{
    struct tp_buffer *out = tp_container_begin(arena, &archive_format);
    struct tp_arena *scratch = tp_arena_new_child(arena);
    enum tp_status status = tp_summary_directory_check_lists(directory, err);
    for (size_t i = 0; i < directory->module_count && status == TP_OK; i++) {
        const struct tp_listed_module *module = &directory->modules[i];
        if (!tp_listed_module_is_in_baseline(module))
            continue;
        struct tp_span summary;
        status =
            tp_summary_directory_read(scratch, directory, module, TP_STAGE_PRELINK, &summary, err);
        if (status == TP_OK)
            tp_buffer_write_span(out, summary);
        tp_arena_reset(scratch);
    }
    tp_arena_free(scratch);
    *archive = tp_container_finish(out);
    return status;
}

enum tp_status tp_summary_archive_extract(struct tp_arena *arena, const char *name,
                                          struct tp_span archive, const char *path,
                                          struct tp_error *err)
{
    struct tp_container container;
    enum tp_status status = tp_container_open(&archive_format, name, archive, &container, err);
    if (status != TP_OK)
        return status;
    struct tp_cursor *in = &container.payload;
    struct tp_linked_module *modules = nullptr;
    size_t module_count = 0;
    while (tp_cursor_get_remaining(in))
        TP_PUSH(arena, modules, module_count)->summaries[TP_STAGE_PRELINK] =
            tp_cursor_read_span(in);
    if (in->failed)
        return tp_fail(err, TP_CORRUPT, "%s: corrupt summary archive at byte %zu; %s", name,
                       in->pos, archive_format.remedy);
    struct tp_linked_program program = {.output = tp_arena_printf(arena, "%s/baseline", path),
                                        .modules = modules,
                                        .module_count = module_count};
    return tp_summary_directory_write(arena, path, &program, err);
}
