#include "tools/command/backend/link_summaries.h"

#include "io/base/file.h"
#include "io/base/path.h"
#include "tools/command/launcher/elf_file.h"
#include "tools/command/launcher/process.h"
#include "tools/plugin/interface/sections.h"

#include <dirent.h>
#include <errno.h>

enum tp_status tp_link_summaries_add_payloads(struct tp_link_summaries *summaries, const char *name,
                                              struct tp_span bytes, struct tp_error *err)
{
    struct tp_span copy = {TP_COPY(summaries->arena, char, bytes.data, bytes.size), bytes.size};
    struct tp_cursor in = tp_cursor_create(name, copy);
    while (tp_cursor_get_remaining(&in)) {
        size_t offset = in.pos;
        struct tp_stage_payload payload;
        if (!tp_stage_payload_decode(&in, &payload))
            return tp_fail(err, TP_CORRUPT,
                           "%s: postlink's summaries are corrupt at byte %zu; clear lld's ThinLTO "
                           "cache and link again",
                           name, offset);
        *TP_PUSH(summaries->arena, summaries->modules, summaries->module_count) =
            (struct tp_linked_module){{payload.prelink, payload.postlink}};
        summaries->sample_count = tp_count_add(summaries->sample_count, payload.sample_count);
        summaries->lacks_profile |= payload.lacks_profile;
    }
    return TP_OK;
}

static void close_directory(void *stream)
{
    closedir(stream);
}

enum tp_status tp_link_summaries_add_directory(struct tp_link_summaries *summaries,
                                               const char *directory, struct tp_error *err)
{
    DIR *stream = opendir(directory);
    if (!stream)
        return tp_fail(err, TP_IO, "%s: cannot list this temporary directory: %s; link again",
                       directory, strerror(errno));
    tp_arena_defer(summaries->arena, close_directory, stream);
    struct tp_arena *scratch = tp_arena_new_child(summaries->arena);
    enum tp_status status = TP_OK;
    for (const struct dirent *entry; !status && (entry = readdir(stream));) {
        if (entry->d_name[0] == '.')
            continue;
        tp_arena_reset(scratch);
        const char *path = tp_arena_printf(scratch, "%s/%s", directory, entry->d_name);
        struct tp_span bytes;
        status = tp_file_read(scratch, path, &bytes, err);
        if (!status)
            status = tp_link_summaries_add_payloads(summaries, path, bytes, err);
    }
    tp_arena_free(scratch);
    return status;
}

enum tp_status tp_link_summaries_add_section(struct tp_link_summaries *summaries, const char *path,
                                             struct tp_error *err)
{
    struct tp_span file, section;
    enum tp_status status = tp_file_map(summaries->arena, path, &file, err);
    if (status || !tp_elf_find_section(file, TP_SUMMARIES_SECTION, &section))
        return status;
    return tp_link_summaries_add_payloads(summaries, path, section, err);
}

const char *tp_link_summaries_explain_absence(const struct tp_codegen *codegen)
{
    return codegen->opt_level == 0
               ? "postlink does not run at -O0; link with -O1 or higher"
               : "postlink ran on no module; compile with thinprof and -O1 or higher";
}

enum tp_status tp_link_summaries_write(const struct tp_link_summaries *summaries,
                                       const char *directory, const char *program,
                                       const char *index_path, const char *absence_reason,
                                       struct tp_error *err)
{
    if (summaries->module_count == 0) {
        tp_warning_print(nullptr, tp_arena_printf(summaries->arena,
                                                  "%s: no summaries were written to %s, because %s",
                                                  program, directory, absence_reason));
        return TP_OK;
    }
    struct tp_linked_program linked = {program,
                                       index_path,
                                       summaries->modules,
                                       summaries->module_count,
                                       summaries->baseline_path,
                                       summaries->layout_result,
                                       summaries->profile_path};
    /* Only replay reads the baseline, so its eviction from the cache must not fail the link. */
    if (linked.baseline_path && !tp_path_is_file(linked.baseline_path))
        linked.baseline_path = nullptr;
    return tp_summary_directory_write(summaries->arena, directory, &linked, err);
}
