/* The encoding of match metadata, and how postlink recovers prelink's matches from it. */
#include "summary/codec/match_metadata.h"
#include "summary/match/match.h"
#include "tests/support/modules.h"
#include "tests/support/unit.h"

#define MOVED "f 3>a | 4>b | 8>c\n"
#define PROFILE "f:9:9\n 1: 9 a:9\n 2: 8 b:8\n 6: 7 c:7\n"
#define NEWER_PROFILE "f:9:9\n 2: 9 a:9\n 3: 8 b:8\n 7: 7 c:7\n"

static struct tp_match generate_random_match(struct tp_arena *arena, uint64_t seed)
{
    struct tp_match match = {.state = (uint8_t)unit_draw_random(&seed, TP_MATCH_STATE_COUNT),
                             .record_digest = seed | 1};
    match.confidence_percent = (uint8_t)unit_draw_random(&seed, 101);
    match.renamed = unit_draw_random(&seed, 2);
    match.name_guid = seed;
    match.record.guid = seed + unit_draw_random(&seed, 2);
    match.record.canonical_guid = match.record.guid + unit_draw_random(&seed, 2);
    match.total_samples = seed;
    match.applied_samples = match.total_samples / (1 + unit_draw_random(&seed, 3));
    for (uint64_t location = 0; unit_draw_random(&seed, 8);) {
        location += tp_key(unit_draw_random(&seed, 2) * 300, 1 + unit_draw_random(&seed, 300));
        uint64_t profiled = unit_draw_random(&seed, 4) ? seed : TP_NO_LOCATION;
        uint64_t callee = unit_draw_random(&seed, 4) ? 0 : seed;
        *TP_PUSH(arena, match.mappings, match.mapping_count) =
            (struct tp_location_mapping){location, profiled, callee};
    }
    return match;
}

static void metadata_round_trips_and_no_truncation_decodes(struct tp_arena *arena)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct tp_match match = generate_random_match(arena, seed), decoded;
        struct tp_span metadata = tp_match_metadata_encode(arena, &match);
        for (size_t size = 0; size < metadata.size; size++)
            assert_false(
                tp_match_metadata_decode(arena, (struct tp_span){metadata.data, size}, &decoded));
        assert_true(tp_match_metadata_decode(arena, metadata, &decoded));
        assert_true(decoded.name_guid == match.name_guid &&
                    decoded.record_digest == match.record_digest);
        assert_memory_equal(&decoded.record, &match.record, sizeof match.record);
        assert_true(decoded.state == match.state &&
                    decoded.confidence_percent == match.confidence_percent);
        assert_true(decoded.renamed == match.renamed &&
                    decoded.mapping_count == match.mapping_count);
        assert_true(decoded.total_samples == match.total_samples &&
                    decoded.applied_samples == match.applied_samples);
        for (uint32_t m = 0; m < match.mapping_count; m++)
            assert_memory_equal(&decoded.mappings[m], &match.mappings[m],
                                sizeof(struct tp_location_mapping));
    }
}

static void a_function_without_a_record_has_no_metadata(struct tp_arena *arena)
{
    struct tp_run *run = module_match(arena, nullptr, MOVED "g 1", PROFILE);
    assert_int_equal(tp_match_metadata_encode(arena, module_get_match(run, "g")).size, 0);
}

/* Attaches the metadata of `match` to the function `name` of a postlink run. */
static uint32_t attach_metadata(struct tp_run *run, const char *name, const struct tp_match *match)
{
    struct tp_summary *summary = run->summary;
    uint32_t index = module_ensure_function(run->arena, summary, name);
    struct tp_function *function = summary->functions[index];
    summary->stage = TP_STAGE_POSTLINK;
    *TP_PUSH(run->arena, function->prelink_match_indexes, function->prelink_match_count) =
        summary->prelink_match_count;
    struct tp_match *decoded =
        TP_PUSH(run->arena, summary->prelink_matches, summary->prelink_match_count);
    assert_true(
        tp_match_metadata_decode(run->arena, tp_match_metadata_encode(run->arena, match), decoded));
    return index;
}

static uint32_t get_profiled_line(struct tp_run *run, const char *name, uint32_t line)
{
    return tp_location_get_line(
        tp_match_map_location(module_get_match(run, name), tp_key(line, 0)).profiled_location);
}

static void metadata_applies_to_promoted_cloned_and_inlined_copies(struct tp_arena *arena)
{
    const struct tp_match *match =
        module_get_match(module_match(arena, nullptr, MOVED, PROFILE), "f");
    const char *const copies[] = {"f", "f.llvm.123", "f.specialized.1"};
    for (size_t c = 0; c < 3; c++) {
        struct tp_run *run = module_create_run(arena, module_parse(arena, "a.c", ""), PROFILE);
        assert_false(tp_match_is_outdated(run, attach_metadata(run, copies[c], match)));
        assert_int_equal(get_profiled_line(run, copies[c], 3), 1);
    }
    struct tp_run *run = module_create_run(arena, module_parse(arena, "b.c", "caller 1"), PROFILE);
    attach_metadata(run, "caller", match);
    assert_int_equal(get_profiled_line(run, "f", 3), 1);
    assert_string_equal(module_format_match(run, "caller"), "none");
}

static void same_named_static_functions_keep_their_own_metadata(struct tp_arena *arena)
{
    struct tp_run *run =
        module_create_run(arena, module_parse(arena, "a.c", "f 1\nf.llvm.7 1"), PROFILE);
    attach_metadata(run, "f", module_get_match(module_match(arena, nullptr, MOVED, PROFILE), "f"));
    attach_metadata(run, "f.llvm.7",
                    module_get_match(module_match(arena, nullptr, "f 1>a 2>b 6>c", PROFILE), "f"));
    assert_int_equal(get_profiled_line(run, "f", 3), 1);
    assert_int_equal(get_profiled_line(run, "f.llvm.7", 3), 3);
}

static void postlink_does_not_reassign_the_record_of_a_deleted_function(struct tp_arena *arena)
{
    struct tp_run *prelink = module_match(arena, nullptr, MOVED "sibling 1>a | 2>b | 6>c", PROFILE);
    struct tp_run *run =
        module_create_run(arena, module_parse(arena, "a.c", "sibling 1>a | 2>b | 6>c"), PROFILE);
    run->prelink = prelink->summary;
    tp_match_prepare_postlink(run);
    assert_string_equal(module_format_match(run, "sibling"), "none");
}

static void another_profile_outdates_the_metadata_and_is_matched_again(struct tp_arena *arena)
{
    struct tp_run *prelink = module_match(arena, nullptr, MOVED, PROFILE);
    struct tp_run *run = module_create_run(arena, module_parse(arena, "a.c", MOVED), NEWER_PROFILE);
    run->prelink = prelink->summary;
    assert_true(
        tp_match_is_outdated(run, attach_metadata(run, "f", module_get_match(prelink, "f"))));
    tp_match_prepare_postlink(run);
    assert_string_equal(module_format_match(run, "f"), "moved 2 3 7");
    assert_string_equal(module_format_match(prelink, "f"), "moved 1 2 6");

    run = module_create_run(arena, module_parse(arena, "a.c", MOVED), "g:1:1\n 1: 1\n");
    assert_true(
        tp_match_is_outdated(run, attach_metadata(run, "f", module_get_match(prelink, "f"))));
    assert_string_equal(module_format_match(run, "f"), "none");
}

static void an_import_keeps_its_mappings_only_if_they_fit_the_new_record(struct tp_arena *arena)
{
    const struct tp_match *match =
        module_get_match(module_match(arena, nullptr, MOVED, PROFILE), "f");
    const char *const profiles[] = {"f:5:5\n 1: 5 a:5\n 2: 4 b:4\n 6: 3 c:3\n",
                                    "f:5:5\n 3: 5 a:5\n 4: 4 b:4\n 8: 3 c:3\n"};
    for (size_t p = 0; p < 2; p++) {
        struct tp_run *run =
            module_create_run(arena, module_parse(arena, "b.c", "caller 1"), profiles[p]);
        assert_true(tp_match_is_outdated(run, attach_metadata(run, "caller", match)));
        assert_int_equal(get_profiled_line(run, "f", 3), p ? 3 : 1);
    }
}

static void an_exclusion_holds_at_link_time(struct tp_arena *arena)
{
    struct tp_run *prelink = module_create_run(arena, module_parse(arena, "a.c", MOVED), PROFILE);
    prelink->summary->options.exclude = tp_span_from_string("f");
    tp_match_module(prelink);
    struct tp_run *run =
        module_create_run(arena, module_parse(arena, "b.c", "caller 1"), NEWER_PROFILE);
    attach_metadata(run, "caller", module_get_match(prelink, "f"));
    assert_string_equal(module_format_match(run, "f"), "excluded");

    run = module_create_run(arena, module_parse(arena, "a.c", "f.llvm.1 1"), PROFILE);
    run->summary->options.exclude = tp_span_from_string("f");
    attach_metadata(run, "f.llvm.1",
                    module_get_match(module_match(arena, nullptr, MOVED, PROFILE), "f"));
    assert_string_equal(module_format_match(run, "f.llvm.1"), "excluded");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(metadata_round_trips_and_no_truncation_decodes),
        UNIT(a_function_without_a_record_has_no_metadata),
        UNIT(metadata_applies_to_promoted_cloned_and_inlined_copies),
        UNIT(same_named_static_functions_keep_their_own_metadata),
        UNIT(postlink_does_not_reassign_the_record_of_a_deleted_function),
        UNIT(another_profile_outdates_the_metadata_and_is_matched_again),
        UNIT(an_import_keeps_its_mappings_only_if_they_fit_the_new_record),
        UNIT(an_exclusion_holds_at_link_time),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
