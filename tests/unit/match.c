/* Binding by name, and aligning locations. tests/support/modules.h explains the notation. */
#include "summary/match/match.h"
#include "io/base/buffer.h"
#include "io/base/map.h"
#include "summary/codec/match_metadata.h"
#include "tests/support/modules.h"
#include "tests/support/unit.h"

static const char *match_with_profile(struct tp_arena *arena, const char *current,
                                      const char *profile)
{
    return module_format_match(module_match(arena, nullptr, current, profile), "f");
}

static const char *match_with_baseline(struct tp_arena *arena, const char *profiled,
                                       const char *current, const char *profile)
{
    return module_format_match(module_match(arena, profiled, current, profile), "f");
}

static const char CALLS[] = "f:900:100\n 1: 100\n 2: 80 a:80\n 3: 80\n 5: 20 b:20\n 6: 100\n";

static void an_exact_name_wins_and_a_tie_is_ambiguous(struct tp_arena *arena)
{
    const char *profile = "f:10:1\n 1: 10\n";
    struct tp_run *run = module_match(arena, nullptr, "f.llvm.1.part.0 1\nf 1\ng 1", profile);
    assert_string_equal(module_format_match(run, "f"), "fresh");
    assert_string_equal(module_format_match(run, "f.llvm.1.part.0"), "ambiguous");
    assert_string_equal(module_format_match(run, "g"), "none");
    run = module_match(arena, nullptr, "f.part.0 1\nf.part.1 1\nf.part.2 1", profile);
    assert_string_equal(module_format_match(run, "f.part.0"), "ambiguous");
    assert_string_equal(module_format_match(run, "f.part.1"), "ambiguous");
    assert_string_equal(module_format_match(run, "f.part.2"), "ambiguous");
}

static void flags_and_options_exclude(struct tp_arena *arena)
{
    const char *profile = "f:10:1\n 1: 10\n";
    assert_string_equal(match_with_profile(arena, "f/x 1", profile), "excluded");
    assert_string_equal(match_with_profile(arena, "f/n", profile), "no-debug-info");
    struct tp_run *run = module_create_run(arena, module_parse(arena, "a.c", "f 1"), profile);
    run->summary->options.exclude = tp_span_from_string("f\n");
    tp_match_module(run);
    assert_string_equal(module_format_match(run, "f"), "excluded");
}

static void optimization_artifacts_are_not_staleness(struct tp_arena *arena)
{
    /* A prologue, a call that lost its discriminator, lines without samples, and line 0. */
    struct tp_run *run =
        module_match(arena, nullptr, "f 2 3 | 4.1>a | 4.2>a | 5 6* 7 8",
                     "f:9:9\n 0: 9\n 3: 9\n 4: 9 a:9\n 6: 9 b:5 c:4\n 8: 9\n 65526: 9\n");
    const struct tp_match *match = module_get_match(run, "f");
    assert_int_equal(match->state, TP_MATCH_FRESH);
    assert_int_equal(match->applied_samples, match->total_samples);
}

static void function_start_and_calls_anchor_other_locations(struct tp_arena *arena)
{
    assert_string_equal(match_with_profile(arena, "f 1 | 4>a 5 | 9>b | 10", CALLS),
                        "moved 1 2 3 5 6");
}

static void locations_move_in_a_function_without_calls(struct tp_arena *arena)
{
    assert_string_equal(
        match_with_profile(arena, "f 1 2 | 7 7.1 8 | 11 | 14",
                           "f:9:9\n 1: 90\n 2: 90\n 4: 9\n 4.1: 9\n 5: 9\n 8: 81\n 11: 90\n"),
        "moved 1 2 4 4.1 5 8 11");
}

static void calls_may_be_added_removed_repeated_or_indirect(struct tp_arena *arena)
{
    assert_string_equal(match_with_profile(arena, "f 1 2>new | 3>a 4 | 6>b | 7", CALLS),
                        "moved 1 - 2 3 5 6");
    assert_string_equal(match_with_profile(arena, "f 1 | 2>b | 3", CALLS), "moved 1 5 6");
    assert_string_equal(match_with_profile(arena, "f 1 | 4* 5 | 7>b | 8", CALLS),
                        "moved 1 2 3 5 6");
    assert_string_equal(match_with_profile(arena, "f 3>a | 4>a | 8>a | 10>a",
                                           "f:9:9\n 1: 9 a:9\n 2: 8 a:8\n 6: 7 a:7\n 8: 6 a:6\n"),
                        "moved 1 2 6 8");
}

static void a_function_that_was_only_inlined_is_aligned(struct tp_arena *arena)
{
    assert_string_equal(
        match_with_profile(arena, "f 3 | 4>a | 7",
                           "main:900:1\n 1: f:900\n  1: 300\n  2: a:300\n   1: 300\n  5: 300\n"),
        "moved 1 2 5");
}

static void unmapped_locations_get_the_preceding_shift(struct tp_arena *arena)
{
    const struct tp_match *match =
        module_get_match(module_match(arena, nullptr, "f 1 | 4>a 5 | 9>b | 10", CALLS), "f");
    assert_true(tp_match_map_location(match, tp_key(0, 0)).profiled_location == tp_key(0, 0));
    assert_true(tp_match_map_location(match, tp_key(5, 3)).profiled_location == tp_key(3, 3));
    assert_true(tp_match_map_location(match, tp_key(12, 0)).profiled_location == tp_key(8, 0));
    assert_true(tp_match_map_location(match, TP_NO_LOCATION).profiled_location == TP_NO_LOCATION);
    assert_int_equal(match->mapping_count, 2);
}

static void a_rewritten_function_drops_its_profile(struct tp_arena *arena)
{
    assert_string_equal(match_with_profile(arena, "f 1>x | 3>y | 4 | 9>z", CALLS), "dropped");
    assert_string_equal(match_with_profile(arena, "f 1 | 2>x 3 | 5>y | 6", CALLS), "dropped");
    assert_string_equal(match_with_baseline(arena, "f 1#1 | 2>a 3#2 | 5>b | 6#3",
                                            "f 1#7 | 2>x 3#8 | 5>y | 6#9", CALLS),
                        "dropped");
}

static void nothing_moves_or_drops_with_matching_off(struct tp_arena *arena)
{
    struct tp_run *run =
        module_create_run(arena, module_parse(arena, "a.c", "f 1 | 14>a 15 | 19>b"), CALLS);
    run->summary->options.match_stale = false;
    tp_match_module(run);
    const struct tp_match *match = module_get_match(run, "f");
    assert_int_equal(match->state, TP_MATCH_FRESH);
    assert_int_equal(match->applied_samples, 100);
}

static void the_checksum_decides_whether_probes_move(struct tp_arena *arena)
{
    const char *profile = "f:9:9\n 1: 90\n 2: 80\n 3: 80 a:80\n 4: 10\n 5: 10 b:10\n 6: 90\n"
                          " !CFGChecksum: 77\n";
    assert_string_equal(match_with_profile(arena, "f=77 1 | 2 3>a | 4 5>b | 6", profile), "fresh");
    assert_string_equal(match_with_profile(arena, "f=78 1 | 2 3>a | 4 5>new | 6 7>b | 8", profile),
                        "moved 1 2 3 - - 4 5 6");
}

static void probes_without_calls_are_aligned_by_their_counts(struct tp_arena *arena)
{
    const char *text =
        match_with_profile(arena, "f=78 1 2 3 4 | 5 6 7 | 8 9",
                           "f:9:900\n 1: 900\n 2: 900\n 3: 100\n 4: 100\n 5: 100\n 6: 900\n"
                           " 7: 900\n !CFGChecksum: 77\n");
    /* Any two probes of the first block may be the new ones. */
    assert_string_equal(text + strlen("moved 1 2 - -"), " 3 4 5 6 7");
}

static void probes_of_other_calls_do_not_match_by_their_counts_alone(struct tp_arena *arena)
{
    const char *profile = "f:9:9\n 1: 90\n 2: 90 a:90\n 3: 90 b:90\n 4: 90 c:90\n 5: 90 d:90\n"
                          " !CFGChecksum: 77\n";
    assert_string_equal(match_with_profile(arena, "f=78 1 2>w 3>x 4>y 5>z", profile), "dropped");
}

static void a_baseline_aligns_locations_with_equal_counts(struct tp_arena *arena)
{
    const char *profile = "f:9:9\n 1: 9\n 2: 9\n 3: 9\n 4: 9\n";
    const char *profiled = "f 1#1 | 2#2 | 3#3 | 4#4";
    assert_string_equal(match_with_baseline(arena, profiled, profiled, profile), "fresh");
    assert_string_equal(match_with_baseline(arena, profiled, "f 1#1 | 3#2 | 4#3 | 9#4", profile),
                        "moved 1 2 3 4");
    assert_string_equal(
        match_with_baseline(arena, profiled, "f 1#1 | 2#9 | 3#2 | 4#3 | 5#4", profile),
        "moved 1 - 2 3 4");
}

static void a_baseline_aligns_reordered_code(struct tp_arena *arena)
{
    assert_string_equal(
        match_with_baseline(arena, "f 1#1 2#2 3#3 | 4#4 5#5 6#6 | 7#7 8#8 9#9 10#10 | 11#11",
                            "f 1#1 2#2 3#3 | 4#7 5#8 6#9 7#10 | 8#4 9#5 10#6 | 11#11",
                            "f:9:9\n 1: 9\n 4: 5\n 7: 4\n 11: 9\n"),
        "moved 1 2 3 7 8 9 10 4 5 6 11");
}

static void a_reordered_call_is_paired_by_its_callee(struct tp_arena *arena)
{
    const char *profile = "f:9:9\n 1: 9 a:9\n 2: 9 b:9\n 3: 9 c:9\n 4: 9 d:9\n 5: 9 e:9\n";
    const char *current = "f 1>b 2>c 3>d 4>e 5>a";
    assert_string_equal(match_with_profile(arena, current, profile), "moved 2 3 4 5 1");
    assert_string_equal(match_with_baseline(arena, "f 1>a 2>b 3>c 4>d 5>e", current, profile),
                        "moved 2 3 4 5 1");
}

static void a_changed_uniq_suffix_keeps_callees_distinct(struct tp_arena *arena)
{
    const char *profile = "f:9:9\n 1: 9 a.__uniq.1:9\n 2: 5 b.__uniq.1:5\n"
                          "a.__uniq.1:9:9\n 1: 9\nb.__uniq.1:5:5\n 1: 5\n";
    assert_string_equal(
        match_with_baseline(arena, "f 1>a.__uniq.1 | 2>b.__uniq.1",
                            "f 1>b.__uniq.2 | 2>a.__uniq.2\na.__uniq.2/l 1\nb.__uniq.2/l 1",
                            profile),
        "moved 2 1");
}

static void a_baseline_of_another_build_is_ignored(struct tp_arena *arena)
{
    const char *other_build = "f 11 | 12>a 13 | 15>b | 16";
    assert_string_equal(match_with_baseline(arena, other_build, "f 1 | 2>a 3 | 5>b | 6", CALLS),
                        "fresh");
    assert_string_equal(match_with_baseline(arena, "f/n", "f 1", "f:9:9\n 1: 9\n"), "fresh");
    assert_string_equal(match_with_baseline(arena, other_build, "f 1 | 4>a 5 | 9>b | 10", CALLS),
                        "moved 1 2 3 5 6");
}

static void append_string(struct tp_buffer *out, const char *text)
{
    tp_buffer_write_bytes(out, text, strlen(text));
}

static const struct tp_match *match_many_calls(struct tp_arena *arena, uint32_t first_callee)
{
    struct tp_buffer *current = tp_buffer_new(arena), *profile = tp_buffer_new(arena);
    append_string(current, "f");
    append_string(profile, "f:9:9\n");
    for (uint32_t i = 1; i <= 20000; i++) {
        append_string(current, tp_arena_printf(arena, " %u>c%u", i + i / 10, first_callee + i));
        append_string(profile, tp_arena_printf(arena, " %u: 5 c%u:5\n", i, i));
    }
    tp_buffer_write_fixed(current, 0, 1);
    tp_buffer_write_fixed(profile, 0, 1);
    return module_get_match(module_match(arena, nullptr, current->data, profile->data), "f");
}

static void a_function_of_20000_calls_is_aligned_or_dropped(struct tp_arena *arena)
{
    const struct tp_match *match = match_many_calls(arena, 0);
    for (uint32_t i = 1; i <= 20000; i++)
        assert_true(tp_match_map_location(match, tp_key(i + i / 10, 0)).profiled_location ==
                    tp_key(i, 0));
    assert_int_equal(match_many_calls(arena, 20000)->state, TP_MATCH_DROPPED);
}

/* Up to eight functions out of ten names, as a module or as a profile. */
static const char *generate_random_functions(struct tp_arena *arena, uint64_t *seed, bool profile)
{
    static const char *const counts[] = {"0", "7", "1000", "18446744073709551615"};
    static const char *const flags[] = {"", "/l", "/s", "/le"};
    struct tp_buffer *out = tp_buffer_new(arena);
    for (uint32_t f = unit_draw_random(seed, 3); f < 10; f += 1 + unit_draw_random(seed, 2)) {
        append_string(out, tp_arena_printf(arena, "_Z1f%c%s", 'a' + f,
                                           profile ? ":9:9\n" : flags[unit_draw_random(seed, 4)]));
        for (uint32_t n = unit_draw_random(seed, 12), line = 0; n; n--) {
            line = (line + (unit_draw_random(seed, 20) ? 1 + unit_draw_random(seed, 2) : 65000)) %
                   65536;
            uint32_t discriminator = unit_draw_random(seed, 4) / 3,
                     callee = 'a' + unit_draw_random(seed, 20);
            const char *call =
                callee < 'k' ? tp_arena_printf(arena, profile ? " _Z1f%c:5" : ">_Z1f%c", callee)
                             : "";
            append_string(out, profile
                                   ? tp_arena_printf(arena, " %u.%u: %s%s\n", line, discriminator,
                                                     counts[unit_draw_random(seed, 4)], call)
                                   : tp_arena_printf(arena, "%s %u.%u%s",
                                                     unit_draw_random(seed, 2) ? " |" : "", line,
                                                     discriminator, call));
        }
        append_string(out, "\n");
    }
    tp_buffer_write_fixed(out, 0, 1);
    return out->data;
}

static void no_profile_gives_one_record_to_two_functions(struct tp_arena *arena)
{
    uint32_t renamed_count = 0;
    for (uint64_t round = 0; round < 300; round++) {
        uint64_t seed = round;
        struct tp_arena *scratch = tp_arena_new_child(arena);
        const char *profiled =
            round % 2 ? generate_random_functions(scratch, &seed, false) : nullptr;
        const char *current = generate_random_functions(scratch, &seed, false);
        struct tp_run *run = module_match(scratch, profiled, current,
                                          generate_random_functions(scratch, &seed, true));
        struct tp_map function_by_record = {.arena = scratch};
        for (uint32_t f = 0; f < run->summary->function_count; f++) {
            const struct tp_match *match = tp_match_resolve(run, f);
            assert_int_equal(tp_map_get(&function_by_record, match->record.guid), TP_NONE);
            *tp_map_get_or_insert(&function_by_record, match->record.guid) = f;
            assert_true(match->applied_samples <= match->total_samples &&
                        match->confidence_percent <= 100);
            struct tp_span metadata = tp_match_metadata_encode(scratch, match);
            assert_true(!metadata.size ||
                        tp_match_metadata_decode(scratch, metadata, &(struct tp_match){}));
            renamed_count += match->renamed;
        }
        tp_arena_free(scratch);
    }
    assert_true(renamed_count > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(an_exact_name_wins_and_a_tie_is_ambiguous),
        UNIT(flags_and_options_exclude),
        UNIT(optimization_artifacts_are_not_staleness),
        UNIT(function_start_and_calls_anchor_other_locations),
        UNIT(locations_move_in_a_function_without_calls),
        UNIT(calls_may_be_added_removed_repeated_or_indirect),
        UNIT(a_function_that_was_only_inlined_is_aligned),
        UNIT(unmapped_locations_get_the_preceding_shift),
        UNIT(a_rewritten_function_drops_its_profile),
        UNIT(nothing_moves_or_drops_with_matching_off),
        UNIT(the_checksum_decides_whether_probes_move),
        UNIT(probes_without_calls_are_aligned_by_their_counts),
        UNIT(probes_of_other_calls_do_not_match_by_their_counts_alone),
        UNIT(a_baseline_aligns_locations_with_equal_counts),
        UNIT(a_baseline_aligns_reordered_code),
        UNIT(a_reordered_call_is_paired_by_its_callee),
        UNIT(a_changed_uniq_suffix_keeps_callees_distinct),
        UNIT(a_baseline_of_another_build_is_ignored),
        UNIT(a_function_of_20000_calls_is_aligned_or_dropped),
        UNIT(no_profile_gives_one_record_to_two_functions),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
