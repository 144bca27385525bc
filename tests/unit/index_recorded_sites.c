/* The recording section in the index: values, call contexts and provenance. */
#include "io/index/provenance.h"
#include "tests/support/indexes.h"
#include "tests/support/profiles.h"
#include "tests/support/recordings.h"
#include "tests/support/unit.h"

#include <inttypes.h>

/* The context of g at line 1 of f is hot, and that at line 2 is cold. */
static const char inlined_profile[] = "f:100010:10\n 1: g.llvm.7:100000\n  3: 100000\n"
                                      " 2: g:10\n  3: 10\ng:5:5\n 3: 5\n";

/* f and h each call g, which has k inlined. */
static const char called_profile[] = "f:1000:1\n 1: 1000 g:1000\nh:3000:1\n 1: 3000 g:3000\n"
                                     "g:12000:4000\n 0: 4000\n 1: 2000 m:2000\n"
                                     " 2: k:6000\n  0: 3000\n  1: 3000\n";
static const char called_sites[] = "f:1 -> g:0 executions 1: 1000\n"
                                   "f:1 -> g:0 executions 0: 1000\n"
                                   "f:1 -> g:1 executions 0: 500\n"
                                   "f:1 -> g:2 @ k:0 executions 0: 30\n"
                                   "g:1 memory-size 8: 2000\n";

static struct tp_span build_index(struct tp_arena *arena, const char *profile, const char *sites)
{
    return unit_index_bytes(arena, unit_recording_create(arena, profile, sites), nullptr);
}

static const char *format_values(struct tp_arena *arena, const struct tp_node *node)
{
    const char *text = "";
    for (uint32_t i = 0; i < node->value_count; i++)
        text = tp_arena_printf(arena, "%s %u=%" PRIu64 ":%" PRIu64, text,
                               tp_location_get_line(node->values[i].location),
                               node->values[i].value, node->values[i].count);
    return text;
}

static void values_are_attributed_as_samples_are(struct tp_arena *arena)
{
    struct tp_lookup *lookup =
        unit_lookup_over(arena, build_index(arena, inlined_profile,
                                            "f:1 @ g.llvm.7:3 memory-size 16: 100000\n"
                                            "f:2 @ g:3 memory-size 8: 10\n"
                                            "g:3 memory-size 8: 4\n"
                                            "g:3 memory-size 2: 1\n"
                                            "f:9 @ absent:3 memory-size 8: 10\n"));
    const struct tp_record *f = unit_record(lookup, "f"), *g = unit_record(lookup, "g");
    assert_string_equal(format_values(arena, f->base_profile), "");
    assert_string_equal(format_values(arena, &f->base_profile->children[0]), " 3=16:100000");
    assert_string_equal(format_values(arena, g->inlined_profile), " 3=16:100000");
    assert_string_equal(format_values(arena, g->base_profile), " 3=2:1 3=8:14");
}

static void a_value_changes_only_the_digest_of_its_record(struct tp_arena *arena)
{
    struct tp_lookup *old =
        unit_lookup_over(arena, build_index(arena, called_profile, "g:1 memory-size 8: 9"));
    struct tp_lookup *current =
        unit_lookup_over(arena, build_index(arena, called_profile, "g:1 memory-size 4: 9"));
    assert_true(unit_record(old, "f")->digest == unit_record(current, "f")->digest);
    assert_true(unit_record(old, "g")->digest != unit_record(current, "g")->digest);
}

static const struct tp_node *get_call_context(struct tp_lookup *lookup, const char *callee)
{
    const struct tp_node *caller = unit_record(lookup, "f")->base_profile;
    assert_true(caller->value_count == 1 && caller->values->kind == TP_RECORDED_EXECUTIONS);
    return tp_lookup_get_call_context(lookup, caller->values->value, unit_record(lookup, callee));
}

static void a_call_context_has_only_its_callers_counts(struct tp_arena *arena)
{
    struct tp_lookup *lookup =
        unit_lookup_over(arena, build_index(arena, called_profile, called_sites));
    static const char expected[] =
        "g entry=1000 {0:1000 1:500 >m:500 | 2: k inline entry~30 {0:30 1:0}}";
    assert_null(get_call_context(lookup, "h"));
    assert_string_equal(unit_node_text(arena, get_call_context(lookup, "g")), expected);
    assert_string_equal(format_values(arena, get_call_context(lookup, "g")), " 1=8:500");
    struct tp_lookup *extracted = unit_lookup_over(arena, tp_lookup_extract_index(lookup));
    assert_string_equal(unit_node_text(arena, get_call_context(extracted, "g")), expected);
}

static void replayed_queries_detect_a_changed_call_context(struct tp_arena *arena)
{
    struct tp_span index = build_index(arena, called_profile, called_sites);
    struct tp_lookup *lookup = unit_lookup_over(arena, index);
    get_call_context(lookup, "g");
    struct tp_lookup *same = unit_lookup_over(arena, index);
    const char *sites = tp_arena_printf(arena, "%sf:1 -> g:2 @ k:1 executions 0: 1", called_sites);
    struct tp_lookup *changed = unit_lookup_over(arena, build_index(arena, called_profile, sites));
    assert_true(tp_lookup_replay_queries(same, tp_lookup_encode_queries(lookup)));
    assert_true(tp_lookup_replay_queries(changed, tp_lookup_encode_queries(lookup)));
    assert_true(tp_lookup_get_digest(same) == tp_lookup_get_digest(lookup));
    assert_true(tp_lookup_get_digest(changed) != tp_lookup_get_digest(lookup));
}

static enum tp_status read_provenance(struct tp_arena *arena, struct tp_span bytes,
                                      struct tp_recording_section *provenance)
{
    const struct tp_index *index = nullptr;
    struct tp_error err;
    assert_int_equal(tp_index_open_memory(arena, (struct tp_input){"p", bytes}, &index, &err),
                     TP_OK);
    return tp_index_read_provenance(arena, index, provenance, &err);
}

static void provenance_omits_sites_and_edges(struct tp_arena *arena)
{
    struct tp_recording_section provenance;
    assert_int_equal(
        read_provenance(arena, build_index(arena, called_profile, called_sites), &provenance),
        TP_OK);
    assert_true(provenance.run_count == 2 && provenance.observed_instruction_count == 1000);
    assert_true(provenance.site_count == 0 && provenance.object_count == 1);
    assert_true(tp_span_equals(provenance.objects->build_id, tp_span_from_string("c0de")));
    assert_int_equal(provenance.objects->edge_count, 0);
    struct tp_span sampled = unit_index_bytes(arena, tp_span_from_string(called_profile), nullptr);
    assert_int_equal(read_provenance(arena, sampled, &provenance), TP_NOT_FOUND);
}

static void a_corrupt_section_is_an_error_that_names_the_profile(struct tp_arena *arena)
{
    struct tp_profile *profile = unit_profile(arena, tp_span_from_string(called_profile));
    profile->recording_section = tp_span_from_string("\x01\x7f");
    struct tp_input input = {"app.afdo", unit_profile_extbinary(profile, false)};
    struct tp_span bytes;
    struct tp_error err;
    assert_int_equal(tp_index_build(arena, input, nullptr, &bytes, &err), TP_CORRUPT);
    assert_non_null(strstr(err.message, "app.afdo: the recording section"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(values_are_attributed_as_samples_are),
        UNIT(a_value_changes_only_the_digest_of_its_record),
        UNIT(a_call_context_has_only_its_callers_counts),
        UNIT(replayed_queries_detect_a_changed_call_context),
        UNIT(provenance_omits_sites_and_edges),
        UNIT(a_corrupt_section_is_an_error_that_names_the_profile),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
