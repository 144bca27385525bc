#include "tools/command/report/recording_dump.h"

#include "io/base/hash.h"
#include "io/base/map.h"
#include "io/profile/read.h"
#include "io/profile/recording_section.h"
#include "tools/command/report/format.h"

#include <inttypes.h>

struct printer {
    FILE *out;
    const struct tp_profile *profile;
    struct tp_map name_indexes; /* by GUID */
};

static void print_frame(const struct printer *printer, struct tp_recorded_frame frame)
{
    uint32_t index = tp_map_get(&printer->name_indexes, frame.guid);
    if (index == TP_NONE || printer->profile->flags.md5_names)
        fprintf(printer->out, "%" PRIu64, frame.guid);
    else
        fputs(tp_format_printable(printer->profile->arena, printer->profile->names[index].text),
              printer->out);
    fprintf(printer->out, ":%" PRIu32, tp_location_get_line(frame.location));
    if (tp_location_get_discriminator(frame.location))
        fprintf(printer->out, ".%" PRIu32, tp_location_get_discriminator(frame.location));
}

static void print_site(const struct printer *printer, const struct tp_recorded_site *site)
{
    fputs("site ", printer->out);
    for (uint32_t i = 0; i < site->frame_count; i++) {
        if (i)
            fputs(i == site->caller_frame_count ? " -> " : " @ ", printer->out);
        print_frame(printer, site->frames[i]);
    }
    fprintf(printer->out, " %s %" PRIu64 ": %" PRIu64 "\n",
            tp_recorded_site_kind_get_name(site->kind), site->value, site->count);
}

static void print_address(FILE *out, uint64_t address)
{
    if (address == UINT64_MAX)
        fputs(" external", out);
    else
        fprintf(out, " %" PRIx64, address);
}

static void print_function(const struct printer *printer,
                           const struct tp_recorded_function *function)
{
    fprintf(printer->out, "  function %s, code hash %" PRIx32 ": %" PRIu64 " bytes executed\n",
            tp_format_printable(printer->profile->arena, tp_span_from_string(function->names.data)),
            function->code_hash, tp_recorded_function_get_executed_bytes(function));
    for (uint32_t i = 0; i < function->item_count; i++) {
        const struct tp_machine_count *item = &function->items[i];
        if (item->kind == TP_MACHINE_COUNT_BLOCK)
            fprintf(printer->out, "    block %" PRIu32 ": %" PRIu64 "\n", item->source,
                    item->count);
        else if (item->kind == TP_MACHINE_COUNT_EDGE)
            fprintf(printer->out, "    edge %" PRIu32 " %" PRIu64 ": %" PRIu64 "\n", item->source,
                    item->target, item->count);
    }
}

static void print_object(const struct printer *printer, const struct tp_recorded_object *object)
{
    static const char *const kinds[TP_MACHINE_EDGE_KIND_COUNT] = {"range", "jump", "call"};
    struct tp_arena *arena = printer->profile->arena;
    fprintf(printer->out, "object %s, build id %s\n", tp_format_printable(arena, object->name),
            object->build_id.size ? tp_format_printable(arena, object->build_id) : "none");
    for (uint32_t i = 0; i < object->edge_count; i++) {
        const struct tp_machine_edge *edge = &object->edges[i];
        fprintf(printer->out, "  %s", kinds[edge->kind]);
        print_address(printer->out, edge->source);
        print_address(printer->out, edge->target);
        fprintf(printer->out, ": %" PRIu64 "\n", edge->count);
    }
    for (uint32_t i = 0; i < object->functions.count; i++)
        print_function(printer, &object->functions.items[i]);
}

static bool has_function(const struct tp_recorded_site *site, uint64_t guid)
{
    for (uint32_t i = 0; i < site->frame_count; i++)
        if (site->frames[i].guid == guid)
            return true;
    return false;
}

static size_t print_section(const struct printer *printer,
                            const struct tp_recording_section *section, const char *symbol)
{
    uint64_t guid = symbol ? tp_guid_compute(tp_span_from_string(symbol)) : 0;
    size_t site_count = 0;
    if (!symbol)
        fprintf(printer->out, "method %s\nruns %" PRIu64 "\nobserved-instructions %" PRIu64 "\n",
                tp_recording_method_get_name(section->method), section->run_count,
                section->observed_instruction_count);
    if (!symbol && section->method == TP_RECORDING_TRACE)
        fprintf(printer->out, "estimated-instructions %" PRIu64 " +- %" PRIu64 "\n",
                section->estimated_instruction_count, section->error_instruction_count);
    for (uint32_t i = 0; i < section->site_count; i++)
        if (!symbol || has_function(&section->sites[i], guid)) {
            print_site(printer, &section->sites[i]);
            site_count++;
        }
    for (uint32_t i = 0; !symbol && i < section->object_count; i++)
        print_object(printer, &section->objects[i]);
    return site_count;
}

enum tp_status tp_recording_dump(struct tp_arena *arena, FILE *out, struct tp_input input,
                                 const char *symbol, size_t *site_count, struct tp_error *err)
{
    struct tp_profile *profile = nullptr;
    enum tp_status status = tp_profile_read(arena, input, &profile, err);
    if (status != TP_OK)
        return status;
    if (!profile->recording_section.size)
        return tp_fail(err, TP_NOT_FOUND,
                       "%s: the profile has no recording section; print its samples with "
                       "'thinprof convert --format text'",
                       input.name);
    struct tp_recording_section section;
    status = tp_recording_section_decode(
        arena, (struct tp_input){input.name, profile->recording_section}, &section, err);
    if (status != TP_OK)
        return status;
    struct printer printer = {out, profile, {.arena = arena}};
    for (uint32_t i = 0; i < profile->name_count; i++)
        *tp_map_get_or_insert(&printer.name_indexes, profile->names[i].guid) = i;
    *site_count += print_section(&printer, &section, symbol);
    return TP_OK;
}
