/* Each step frees what later steps do not need, so the peak memory is that of the largest step. */
#include "io/index/index_writer.h"

#include "io/index/record_builder.h"
#include "io/index/recorded_sites.h"
#include "io/index/retained_records.h"
#include "io/profile/profile_summary.h"
#include "io/profile/read.h"

struct parsed_inputs {
    struct tp_profile *profile;
    struct tp_packed_samples samples;
    struct tp_remapping *remapping;        /* or NULL */
    struct tp_recording_section recording; /* if the profile has such a section */
    struct tp_retained_records retained;
};

enum tp_status tp_index_inputs_read(struct tp_arena *arena, const char *profile_path,
                                    const char *remapping_path, struct tp_index_inputs *inputs,
                                    struct tp_error *err)
{
    *inputs = (struct tp_index_inputs){.remapping.name = remapping_path,
                                       .profile_arena = tp_arena_new_child(arena)};
    enum tp_status status =
        tp_profile_read_file(inputs->profile_arena, profile_path, &inputs->profile, err);
    if (status == TP_OK && remapping_path)
        status = tp_file_read(arena, remapping_path, &inputs->remapping.bytes, err);
    return status;
}

static enum tp_status parse_inputs(struct tp_arena *arena, const struct tp_index_inputs *inputs,
                                   struct parsed_inputs *parsed, struct tp_error *err)
{
    enum tp_status status = TP_OK;
    if (inputs->remapping.name)
        status = tp_remapping_read(arena, inputs->remapping, &parsed->remapping, err);
    if (status == TP_OK)
        status = tp_profile_read_packed(arena, inputs->profile,
                                        inputs->profile_arena ? TP_INPUT_DISCARD : TP_INPUT_KEEP,
                                        &parsed->profile, &parsed->samples, err);
    if (status == TP_OK && parsed->profile->recording_section.size)
        status = tp_recording_section_decode(
            arena, (struct tp_input){inputs->profile.name, parsed->profile->recording_section},
            &parsed->recording, err);
    if (status == TP_OK)
        status = tp_retained_records_decode(
            arena, (struct tp_input){inputs->profile.name, parsed->profile->retained_section},
            &parsed->retained, err);
    if (status == TP_OK && parsed->remapping && parsed->profile->flags.md5_names)
        return tp_fail(err, TP_USAGE,
                       "%s: its names are MD5 hashes, which %s cannot remap; use a profile with "
                       "names, or no remapping file",
                       inputs->profile.name, inputs->remapping.name);
    return status;
}

static void write_entries(struct tp_table_writer *writer, const struct parsed_inputs *parsed,
                          struct tp_span remapping_text)
{
    struct tp_index_builder builder = tp_index_builder_create(parsed->profile, parsed->samples);
    tp_index_builder_attribute_samples(&builder);
    builder.retained = &parsed->retained;

    tp_thresholds_encode(writer->out, &builder.thresholds);
    tp_table_add(writer, TP_ENTRY_THRESHOLDS, 0);
    tp_retained_records_write(&parsed->retained, writer);
    if (parsed->remapping) {
        tp_buffer_write_bytes(writer->out, remapping_text.data, remapping_text.size);
        tp_table_add(writer, TP_ENTRY_REMAPPING, 0);
    }
    if (parsed->profile->recording_section.size)
        builder.recorded_sites = tp_recorded_sites_write(&builder, &parsed->recording, writer);
    struct tp_name_table_builder callers = tp_name_table_create(parsed->profile->arena);
    tp_index_builder_write_records(&builder, writer, &callers);
    tp_name_tables_write(writer, &builder, callers, parsed->remapping);
}

enum tp_status tp_index_write(struct tp_arena *arena, struct tp_index_inputs inputs,
                              struct tp_file_writer *file, struct tp_span *bytes,
                              struct tp_error *err)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct tp_arena *parsed_arena = tp_arena_new_child(scratch);
    struct parsed_inputs parsed = {};
    enum tp_status status = parse_inputs(parsed_arena, &inputs, &parsed, err);
    tp_arena_free(inputs.profile_arena);
    if (status == TP_OK) {
        struct tp_table_writer writer = tp_table_begin(file ? scratch : arena, scratch);
        writer.file = file;
        if (inputs.spill_directory)
            writer.spill = tp_spill_file_new(scratch, inputs.spill_directory);
        write_entries(&writer, &parsed, inputs.remapping.bytes);
        const struct tp_profile_flags flags = parsed.profile->flags;
        tp_arena_free(parsed_arena);
        struct tp_span table = tp_table_finish(&writer, &flags);
        if (!file)
            *bytes = table;
        if (writer.spill)
            status = tp_spill_file_get_status(writer.spill, err);
    }
    tp_arena_free(scratch);
    return status;
}
