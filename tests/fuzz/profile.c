/* Any bytes as a profile. What is accepted must survive both writers, a refresh and the index. */
#include "io/index/build.h"
#include "io/profile/formats.h"
#include "io/profile/read.h"
#include "io/profile/refresh.h"
#include "tests/support/fuzzing.h"

#include <assert.h>

static struct tp_profile *read_valid_profile(struct tp_arena *arena, struct tp_span bytes)
{
    struct tp_profile *profile = nullptr;
    struct tp_error err;
    enum tp_status status =
        tp_profile_read(arena, (struct tp_input){"fuzz", bytes}, &profile, &err);
    assert(status == TP_OK);
    return profile;
}

static struct tp_span encode_extbinary(struct tp_profile *profile)
{
    struct tp_buffer *out = tp_buffer_new(profile->arena);
    tp_extbinary_profile_write(profile, false, out);
    return tp_buffer_get_span(out);
}

static void check_index(struct tp_arena *arena, struct tp_input input, struct tp_error *err)
{
    struct tp_input built = {.name = "fuzz"};
    const struct tp_index *index = nullptr;
    struct tp_record_table record_table;
    bool listed = tp_index_build(arena, input, nullptr, &built.bytes, err) == TP_OK &&
                  tp_index_open_memory(arena, built, &index, err) == TP_OK &&
                  tp_index_list_records(arena, index, &record_table, err) == TP_OK;
    assert(listed);
    struct tp_lookup *lookup = tp_lookup_new(arena, index);
    for (uint32_t i = 0; i < record_table.record_count; i++) {
        tp_lookup_get_record(lookup, record_table.records[i].function.guid);
        tp_lookup_resolve_name(lookup, record_table.records[i].name);
    }
    tp_lookup_get_thresholds(lookup);
    assert(tp_lookup_get_status(lookup, err) == TP_OK);
}

static void check_profile(struct tp_arena *arena, struct tp_span bytes, struct tp_error *err)
{
    const struct tp_input input = {"fuzz", bytes};
    struct tp_profile *profile = nullptr;
    if (tp_profile_read(arena, input, &profile, err) != TP_OK)
        return;
    struct tp_span binary = encode_extbinary(profile);
    assert(tp_span_equals(encode_extbinary(read_valid_profile(arena, binary)), binary));
    struct tp_buffer *text = tp_buffer_new(arena);
    if (tp_text_profile_write(profile, text, err) == TP_OK)
        assert(read_valid_profile(arena, tp_buffer_get_span(text))->name_count ==
               profile->name_count);
    if (!profile->recording_section.size && !profile->retained_section.size) /* or may be corrupt */
        check_index(arena, input, err);

    struct tp_profile *other =
        read_valid_profile(arena, tp_span_from_string("main:90:1\n 1: 90 parse:50\n"));
    tp_profile_refresh(other, read_valid_profile(arena, binary),
                       &(struct tp_refresh_options){.tolerance_percent = 10});
    other = read_valid_profile(arena, tp_span_from_string("main:90:1\n 3: parse:90\n  0: 90\n"));
    tp_profile_refresh(read_valid_profile(arena, binary), other,
                       &(struct tp_refresh_options){.tolerance_percent = 10});
    read_valid_profile(arena, encode_extbinary(other));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, check_profile);
}
