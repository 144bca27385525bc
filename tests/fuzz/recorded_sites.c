/* Any recording section in one fixed profile: it is indexed, and every call context is applied. */
#include "io/base/hash.h"
#include "io/index/build.h"
#include "tests/support/fuzzing.h"
#include "tests/support/profiles.h"

#include <assert.h>

static const char profile_text[] =
    "f:1000:1\n 1: 1000 g:1000\n"
    "g:12000:4000\n 0: 4000\n 1: 2000 f:2000\n 2: f:6000\n  0: 3000\n";

static void apply_call_contexts(struct tp_lookup *lookup, const char *caller, const char *callee)
{
    const struct tp_node *node =
        tp_lookup_get_record(lookup, tp_guid_compute(tp_span_from_string(caller)))->base_profile;
    const struct tp_record *record =
        tp_lookup_get_record(lookup, tp_guid_compute(tp_span_from_string(callee)));
    for (uint32_t i = 0; i < node->value_count; i++)
        tp_lookup_get_call_context(lookup, node->values[i].value, record);
}

static void index_section(struct tp_arena *arena, struct tp_span input, struct tp_error *err)
{
    struct tp_profile *profile = unit_profile(arena, tp_span_from_string(profile_text));
    profile->recording_section = input;
    struct tp_input file = {"profile", unit_profile_extbinary(profile, false)};
    const struct tp_index *index = nullptr;
    if (tp_index_build(arena, file, nullptr, &file.bytes, err) != TP_OK)
        return;
    enum tp_status status = tp_index_open_memory(arena, file, &index, err);
    struct tp_lookup *lookup = tp_lookup_new(arena, index);
    apply_call_contexts(lookup, "f", "g");
    apply_call_contexts(lookup, "g", "f");
    assert(status == TP_OK && tp_lookup_get_status(lookup, err) == TP_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, index_section);
}
