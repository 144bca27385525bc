/* Loads, replays and prints summaries that are named by their paths, outside a summary directory.
 */
#include "tools/command/report/summary_file.h"

#include "io/base/file.h"
#include "io/profile/formats.h"
#include "io/profile/read.h"
#include "summary/codec/codec.h"
#include "tools/command/launcher/output_file.h"
#include "tools/command/report/format.h"
#include "tools/command/report/recording_dump.h"
#include "tools/command/report/summary_dump.h"
#include "tools/plugin/interface/stage_payload.h"

static enum tp_status decode_file(struct tp_arena *arena, const char *path, struct tp_span bytes,
                                  struct tp_summary **summary, struct tp_error *err)
{
    struct tp_cursor cursor = tp_cursor_create(path, bytes);
    struct tp_stage_payload payload;
    if (!tp_summary_read_module_name(bytes).size && tp_stage_payload_find_next(&cursor, &payload) &&
        payload.prelink.size)
        bytes = payload.prelink;
    return tp_summary_decode(arena, path, bytes, summary, err);
}

enum tp_status tp_summary_load_file(struct tp_arena *arena, const char *path,
                                    struct tp_summary **summary, struct tp_error *err)
{
    struct tp_span bytes;
    enum tp_status status = tp_file_read(arena, path, &bytes, err);
    return status == TP_OK ? decode_file(arena, path, bytes, summary, err) : status;
}

static enum tp_status load_stage_file(struct tp_arena *arena, const char *path, enum tp_stage stage,
                                      struct tp_summary **summary, struct tp_error *err)
{
    enum tp_status status = tp_summary_load_file(arena, path, summary, err);
    if (status == TP_OK && (*summary)->stage != stage)
        return tp_fail(err, TP_USAGE, "%s: this is a %s summary; pass the module's %s summary",
                       path, tp_format_stage((*summary)->stage), tp_format_stage(stage));
    return status;
}

enum tp_status tp_summary_replay_file(struct tp_arena *arena, const struct tp_file_replay *replay,
                                      const struct tp_replay_inputs *inputs, struct tp_error *err)
{
    struct tp_summary *stored = nullptr;
    struct tp_summary *prelink = nullptr;
    struct tp_replay_result result;
    enum tp_status status =
        load_stage_file(arena, replay->summary_path, replay->stage, &stored, err);
    if (status == TP_OK && replay->prelink_path)
        status = load_stage_file(arena, replay->prelink_path, TP_STAGE_PRELINK, &prelink, err);
    if (status == TP_OK)
        status = tp_stage_replay(arena, inputs, stored, prelink, &result, err);
    if (status != TP_OK)
        return status;
    if (result.is_estimate)
        fprintf(stderr,
                "thinprof: warning: %s: the counts are estimates, since a real build would "
                "inline differently or annotate other functions\n",
                replay->summary_path);
    if (replay->output_path)
        return tp_output_file_save(replay->output_path, tp_summary_encode(arena, result.summary),
                                   err);
    tp_summary_dump(arena, stdout, result.summary, nullptr);
    return TP_OK;
}

static bool is_profile(struct tp_arena *arena, struct tp_input input)
{
    struct tp_profile *profile;
    struct tp_error ignored;
    return tp_binary_profile_has_magic(input.bytes) ||
           tp_profile_read(arena, input, &profile, &ignored) == TP_OK;
}

/* Adds the number of printed functions or sites to `*item_count`. */
static enum tp_status dump_file(struct tp_arena *arena, const char *path, const char *symbol,
                                size_t *item_count, struct tp_error *err)
{
    struct tp_input input = {.name = path};
    struct tp_summary *summary = nullptr;
    enum tp_status status = tp_file_read(arena, path, &input.bytes, err);
    if (status == TP_OK && is_profile(arena, input))
        return tp_recording_dump(arena, stdout, input, symbol, item_count, err);
    if (status == TP_OK)
        status = decode_file(arena, path, input.bytes, &summary, err);
    if (status == TP_OK)
        *item_count += tp_summary_dump(arena, stdout, summary, symbol);
    return status;
}

enum tp_status tp_summary_dump_files(struct tp_arena *arena, char *const *paths, size_t path_count,
                                     const char *symbol, bool *has_errors, struct tp_error *err)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    size_t function_count = 0;
    for (size_t i = 0; i < path_count; i++) {
        if (i && !symbol)
            putchar('\n');
        if (dump_file(scratch, paths[i], symbol, &function_count, err) != TP_OK) {
            fprintf(stderr, "thinprof: error: %s\n", err->message);
            *has_errors = true;
        }
        tp_arena_reset(scratch);
    }
    if (symbol && !function_count)
        return tp_fail(err, TP_NOT_FOUND, "no function has the symbol '%s'; pass its mangled name",
                       symbol);
    return TP_OK;
}
