#include "tools/command/launcher/layout_result.h"

#include "io/base/container.h"
#include "io/base/map.h"
#include "io/base/path.h"
#include "tools/command/launcher/elf_file.h"
#include "tools/plugin/interface/address_map.h"

static const struct tp_container_format format = {.magic = "\x89TPlayo",
                                                  .version = 1,
                                                  .description = "result of a layout relink",
                                                  .remedy = "link again"};

constexpr size_t FUNCTION_MIN_BYTES = 3;

static void add_status(void *status_by_hash, const struct tp_address_map_entry *function)
{
    uint32_t *status = tp_map_get_or_insert(status_by_hash, function->code_hash);
    if (*status != TP_LAYOUT_APPLIED) /* static functions in several modules may be equal */
        *status = function->is_laid_out ? TP_LAYOUT_APPLIED : TP_LAYOUT_SKIPPED;
}

static enum tp_layout_status get_status(const struct tp_map *status_by_hash,
                                        const struct tp_recorded_function *function)
{
    uint32_t status = tp_map_get(status_by_hash, function->code_hash);
    return !function->code_hash ? TP_LAYOUT_UNMAPPED
           : status == TP_NONE  ? TP_LAYOUT_CHANGED
                                : (enum tp_layout_status)status;
}

/* The executed bytes of the object's functions that the output still has. */
static uint64_t sum_matching_bytes(const struct tp_map *status_by_hash,
                                   const struct tp_recorded_object *object)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < object->functions.count; i++)
        if (tp_map_get(status_by_hash, object->functions.items[i].code_hash) != TP_NONE)
            sum = tp_count_add(
                sum, tp_recorded_function_get_executed_bytes(&object->functions.items[i]));
    return sum;
}

/* A recording may also cover libraries and other programs, and the output may have been renamed.
 * An object of the same name is preferred, and then the one with the most matching code. Returns
 * NULL if none has either. */
static const struct tp_recorded_object *find_object(const struct tp_map *status_by_hash,
                                                    const struct tp_recording_section *section,
                                                    const char *output_path)
{
    struct tp_span name = tp_span_from_string(tp_path_get_basename(output_path));
    const struct tp_recorded_object *best = nullptr;
    bool best_has_name = false;
    uint64_t best_bytes = 0;
    for (uint32_t i = 0; i < section->object_count; i++) {
        const struct tp_recorded_object *object = &section->objects[i];
        bool has_name = tp_span_equals(object->name, name);
        uint64_t bytes = sum_matching_bytes(status_by_hash, object);
        if (has_name == best_has_name ? bytes > best_bytes : has_name) {
            best = object;
            best_has_name = has_name;
            best_bytes = bytes;
        }
    }
    return best;
}

struct tp_layout_result tp_layout_result_compute(struct tp_arena *arena, const char *recording_path,
                                                 const struct tp_recording_section *section,
                                                 struct tp_input output)
{
    struct tp_map status_by_hash = {.arena = arena};
    struct tp_span address_map;
    if (tp_elf_find_section(output.bytes, TP_ADDRESS_MAP_SECTION, &address_map))
        tp_address_map_visit(arena, address_map, add_status, &status_by_hash);
    const struct tp_recorded_object *object = find_object(&status_by_hash, section, output.name);
    struct tp_layout_result result = {.recording_path = tp_span_from_string(recording_path)};
    for (uint32_t i = 0; object && i < object->functions.count; i++) {
        const struct tp_recorded_function *function = &object->functions.items[i];
        *TP_PUSH(arena, result.functions, result.function_count) =
            (struct tp_function_layout_result){tp_span_from_string(function->names.data),
                                               get_status(&status_by_hash, function),
                                               tp_recorded_function_get_executed_bytes(function)};
    }
    return result;
}

struct tp_layout_totals tp_layout_result_get_totals(const struct tp_layout_result *result)
{
    struct tp_layout_totals totals = {};
    for (size_t i = 0; i < result->function_count; i++) {
        const struct tp_function_layout_result *function = &result->functions[i];
        totals.function_counts[function->status]++;
        totals.executed_bytes[function->status] =
            tp_count_add(totals.executed_bytes[function->status], function->executed_bytes);
        totals.all_executed_bytes =
            tp_count_add(totals.all_executed_bytes, function->executed_bytes);
    }
    return totals;
}

struct tp_span tp_layout_result_encode(struct tp_arena *arena,
                                       const struct tp_layout_result *result)
{
    struct tp_buffer *out = tp_container_begin(arena, &format);
    tp_buffer_write_span(out, result->recording_path);
    tp_buffer_write_uleb(out, result->function_count);
    for (size_t i = 0; i < result->function_count; i++) {
        tp_buffer_write_span(out, result->functions[i].name);
        tp_buffer_write_uleb(out, result->functions[i].status);
        tp_buffer_write_uleb(out, result->functions[i].executed_bytes);
    }
    return tp_container_finish(out);
}

enum tp_status tp_layout_result_decode(struct tp_arena *arena, struct tp_input input,
                                       struct tp_layout_result *result, struct tp_error *err)
{
    struct tp_container container;
    enum tp_status status = tp_container_open(&format, input.name, input.bytes, &container, err);
    if (status)
        return status;
    struct tp_cursor *in = &container.payload;
    result->recording_path = tp_cursor_read_span(in);
    result->function_count = tp_cursor_read_count(in, FUNCTION_MIN_BYTES);
    result->functions = TP_NEW(arena, struct tp_function_layout_result, result->function_count);
    for (size_t i = 0; i < result->function_count; i++) {
        result->functions[i].name = tp_cursor_read_span(in);
        result->functions[i].status =
            (enum tp_layout_status)tp_cursor_read_bounded(in, TP_LAYOUT_STATUS_COUNT);
        result->functions[i].executed_bytes = tp_cursor_read_uleb(in);
    }
    return in->failed || tp_cursor_get_remaining(in)
               ? tp_fail(err, TP_CORRUPT, "%s: the %s is corrupt at byte %zu; %s", input.name,
                         format.description, in->pos, format.remedy)
               : TP_OK;
}
