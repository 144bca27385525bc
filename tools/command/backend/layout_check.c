#include "tools/command/backend/layout_check.h"

#include "tools/command/launcher/layout_files.h"
#include "tools/command/launcher/layout_result.h"
#include "tools/command/launcher/process.h"

static void warn_if_unused(struct tp_arena *arena, const struct tp_layout_result *result,
                           const char *output_path)
{
    struct tp_layout_totals totals = tp_layout_result_get_totals(result);
    uint64_t changed_bytes = totals.executed_bytes[TP_LAYOUT_CHANGED];
    if (result->function_count && changed_bytes <= totals.all_executed_bytes / 2)
        return;
    const char *problem =
        result->function_count
            ? tp_arena_printf(
                  arena,
                  "is %.0f%% of functions that have changed, and those keep their usual layout",
                  100 * (double)changed_bytes / (double)totals.all_executed_bytes)
            : "is of another program, so no blocks were reordered";
    tp_warning_print(nullptr,
                     tp_arena_printf(arena,
                                     "%s: the recording %.*s %s; record the program that this link "
                                     "makes without --layout",
                                     output_path, TP_SPAN_ARGS(result->recording_path), problem));
}

enum tp_status tp_layout_check_output(struct tp_arena *arena, const char *recording_path,
                                      const char *output_path, struct tp_span *encoded_result,
                                      struct tp_error *err)
{
    struct tp_recording_section section;
    struct tp_input output = {.name = output_path};
    enum tp_status status = tp_layout_recording_load(arena, recording_path, &section, err);
    if (!status)
        status = tp_file_map(arena, output_path, &output.bytes, err);
    if (status)
        return status;
    struct tp_layout_result result =
        tp_layout_result_compute(arena, recording_path, &section, output);
    warn_if_unused(arena, &result, output_path);
    *encoded_result = tp_layout_result_encode(arena, &result);
    return TP_OK;
}
