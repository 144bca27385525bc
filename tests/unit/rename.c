/* Functions whose name differs from that in the profile. */
#include "io/base/hash.h"
#include "summary/match/baseline.h"
#include "summary/match/match.h"
#include "tests/support/modules.h"
#include "tests/support/unit.h"

#define BODY " 1#1 | 2>a 3#2 | 5>b | 6#3\n"
#define SAMPLES ":900:100\n 1: 100\n 2: 80 a:80\n 3: 80\n 5: 20 b:20\n 6: 100\n"
#define LOCATIONS " 1 2 3 5 6"
#define MAIN_CALLS(name) "main:300:1\n 1: 100\n 2: 100 " name ":100\n 3: 100\n"

static void a_call_site_reveals_the_former_name(struct tp_arena *arena)
{
    struct tp_run *run =
        module_match(arena, nullptr, "main 1 2>new 3\nnew" BODY, MAIN_CALLS("old") "old" SAMPLES);
    assert_string_equal(module_format_match(run, "new"), "moved as old" LOCATIONS);
    assert_true(
        tp_match_map_location(module_get_match(run, "main"), tp_key(2, 0)).profiled_callee_guid ==
        tp_guid_compute(tp_span_from_string("old")));
    assert_int_equal(
        tp_match_map_location(module_get_match(run, "main"), tp_key(3, 0)).profiled_callee_guid, 0);
}

static void a_renamed_function_reveals_the_former_names_of_its_callees(struct tp_arena *arena)
{
    struct tp_run *run = module_match(arena, nullptr, "main 1 2>x2 3\nx2 1>y2\ny2 3>z2\nz2" BODY,
                                      MAIN_CALLS("x1") "x1:9:9\n 1: 9 y1:9\ny1:9:9\n 1: 9 z1:9\n"
                                                       "z1" SAMPLES);
    assert_string_equal(module_format_match(run, "y2"), "moved as y1 1");
    assert_string_equal(module_format_match(run, "z2"), "moved as z1" LOCATIONS);
}

static void another_callee_is_not_a_rename(struct tp_arena *arena)
{
    const char *profile = MAIN_CALLS("old") "old" SAMPLES;
    struct tp_run *run = module_match(arena, nullptr, "main 1 2>new 3\nnew 1 9", profile);
    assert_string_equal(module_format_match(run, "new"), "none");
    run = module_match(arena, nullptr, "main 1 2>new 3\nnew" BODY "old" BODY, profile);
    assert_string_equal(module_format_match(run, "new"), "none");
    assert_string_equal(module_format_match(run, "old"), "fresh");
}

static void a_signature_a_namespace_or_a_template_argument_may_change(struct tp_arena *arena)
{
    assert_string_equal(
        module_format_match(module_match(arena, nullptr, "_Z3fooi" BODY, "_Z3foov" SAMPLES),
                            "_Z3fooi"),
        "moved as _Z3foov" LOCATIONS);
    assert_string_equal(
        module_format_match(module_match(arena, nullptr, "_ZN1b3fooEv" BODY, "_ZN1a3fooEv" SAMPLES),
                            "_ZN1b3fooEv"),
        "moved as _ZN1a3fooEv" LOCATIONS);
    assert_string_equal(module_format_match(module_match(arena, nullptr, "_Z3fooIlEvv/s" BODY,
                                                         "_Z3fooIiEvv" SAMPLES),
                                            "_Z3fooIlEvv"),
                        "moved as _Z3fooIiEvv" LOCATIONS);
}

static void a_uniq_suffix_may_change(struct tp_arena *arena)
{
    struct tp_run *run = module_match(arena, nullptr, "f.__uniq.2/l" BODY, "f.__uniq.1" SAMPLES);
    assert_string_equal(module_format_match(run, "f.__uniq.2"), "fresh as f.__uniq.1");
}

static void rename_with_two_equal_candidates_is_ambiguous(struct tp_arena *arena)
{
    struct tp_run *run =
        module_match(arena, nullptr, "_Z3fooi" BODY "_Z3fooI3barEvf" BODY, "_Z3foov" SAMPLES);
    assert_string_equal(module_format_match(run, "_Z3fooi"), "ambiguous");
    assert_string_equal(module_format_match(run, "_Z3fooI3barEvf"), "ambiguous");
    run = module_match(arena, nullptr, "_Z3fooi" BODY, "_Z3foov" SAMPLES "_Z3foof" SAMPLES);
    assert_string_equal(module_format_match(run, "_Z3fooi"), "ambiguous");
}

static void a_similar_name_decides_between_two_call_site_candidates(struct tp_arena *arena)
{
    struct tp_run *run =
        module_match(arena, nullptr, "main 1>_Z3barv | 3>_Z3fooi\n_Z3barv/s" BODY "_Z3fooi/s" BODY,
                     "main:9:9\n 1: 9 _Z3foov:9\n 3: 9 _Z3foov:9\n_Z3foov" SAMPLES);
    assert_string_equal(module_format_match(run, "_Z3fooi"), "moved as _Z3foov" LOCATIONS);
    assert_string_equal(module_format_match(run, "_Z3barv"), "none");
}

static void queries_about_short_names_do_not_collide(struct tp_arena *arena)
{
    struct tp_lookup *lookup = module_match(arena, nullptr, "", "_Z3foov" SAMPLES)->lookup;
    for (uint32_t n = 0; n < 2000; n++)
        tp_lookup_resolve_name(lookup, tp_span_from_string(tp_arena_printf(arena, "g%u", n)));
    for (uint32_t n = 0; n < 2000; n++)
        assert_int_equal(
            tp_lookup_find_similar(lookup, tp_span_from_string(tp_arena_printf(arena, "g%u", n)))
                .count,
            0);
}

static void a_cold_sibling_gets_no_record(struct tp_arena *arena)
{
    struct tp_run *run = module_match(arena, nullptr, "main 1 | 2>_Z3fooIlEvv\n_Z3fooIlEvv/s" BODY,
                                      "main:9:9\n 1: 9\n 2: 0\n_Z3fooIiEvv" SAMPLES);
    assert_string_equal(module_format_match(run, "_Z3fooIlEvv"), "none");
    run = module_match(arena, nullptr, "_ZN1b3runEv/e" BODY, "_ZN1a3runEv" SAMPLES);
    assert_string_equal(module_format_match(run, "_ZN1b3runEv"), "none");
    run = module_match(arena, nullptr, "_ZN1b3runEv" BODY "_ZN1bC2Ev 1", "_ZN1a3runEv" SAMPLES);
    assert_string_equal(module_format_match(run, "_ZN1b3runEv"), "none");
    run = module_match(arena, nullptr, "f.__uniq.2/l" BODY "g.__uniq.2/l 1>f.__uniq.2",
                       "f.__uniq.1" SAMPLES "g.__uniq.2:9:9\n 1: 0\n");
    assert_string_equal(module_format_match(run, "f.__uniq.2"), "none");
    run = module_match(arena, "_Z3fooi" BODY, "_Z3fooi" BODY, "_Z3foov" SAMPLES);
    assert_string_equal(module_format_match(run, "_Z3fooi"), "none");
}

static void a_call_to_another_module_follows_a_rename_but_not_an_alias(struct tp_arena *arena)
{
    struct tp_run *run =
        module_match(arena, nullptr, "main 1 2>_Z3fooi 3", MAIN_CALLS("_Z3foov") "_Z3foov" SAMPLES);
    assert_true(
        tp_match_map_location(module_get_match(run, "main"), tp_key(2, 0)).profiled_callee_guid ==
        tp_guid_compute(tp_span_from_string("_Z3foov")));
    run = module_match(arena, nullptr, "main 1 2>_ZN1aC1Ev 3",
                       MAIN_CALLS("_ZN1aC2Ev") "_ZN1aC2Ev" SAMPLES);
    assert_string_equal(module_format_match(run, "main"), "fresh");
    assert_true(module_get_match(run, "_ZN1aC1Ev")->record.guid ==
                tp_guid_compute(tp_span_from_string("_ZN1aC2Ev")));
    run = module_match(arena, nullptr, "main 1>_Z5getC1i 2>_ZN1aIDv8_fEC1Eiii",
                       "_Z5getC2i" SAMPLES "_ZN1aIDv8_fEC2Eiii" SAMPLES);
    assert_string_equal(module_format_match(run, "_Z5getC1i"), "none");
    assert_true(module_get_match(run, "_ZN1aIDv8_fEC1Eiii")->record.guid ==
                tp_guid_compute(tp_span_from_string("_ZN1aIDv8_fEC2Eiii")));
    run = module_match(arena, nullptr, "main 1>alias", "main:9:9\n 1: 9 real:9\nreal" SAMPLES);
    assert_string_equal(module_format_match(run, "main"), "fresh");
}

static void a_baseline_finds_a_function_that_was_renamed_and_edited(struct tp_arena *arena)
{
    struct tp_run *run =
        module_match(arena, "old" BODY "cold 1 2", "new 1#1 | 2#9 | 3>a 4#2 | 6>b | 7#3\ncold 1 2",
                     "old" SAMPLES);
    assert_string_equal(module_format_match(run, "new"), "moved as old 1 - 2 3 5 6");
}

static void a_baseline_finds_a_function_that_came_from_another_file(struct tp_arena *arena)
{
    struct tp_run *run =
        module_create_run(arena, module_parse(arena, "b.c", "new" BODY), "old" SAMPLES);
    struct tp_error err;
    assert_int_equal(tp_baseline_open_bytes(arena, "baseline",
                                            module_encode_baseline(arena, "a.c", "old" BODY),
                                            &run->baseline, &err),
                     TP_OK);
    tp_match_module(run);
    assert_string_equal(module_format_match(run, "new"), "moved as old" LOCATIONS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_call_site_reveals_the_former_name),
        UNIT(a_renamed_function_reveals_the_former_names_of_its_callees),
        UNIT(another_callee_is_not_a_rename),
        UNIT(a_signature_a_namespace_or_a_template_argument_may_change),
        UNIT(a_uniq_suffix_may_change),
        UNIT(rename_with_two_equal_candidates_is_ambiguous),
        UNIT(a_similar_name_decides_between_two_call_site_candidates),
        UNIT(queries_about_short_names_do_not_collide),
        UNIT(a_cold_sibling_gets_no_record),
        UNIT(a_call_to_another_module_follows_a_rename_but_not_an_alias),
        UNIT(a_baseline_finds_a_function_that_was_renamed_and_edited),
        UNIT(a_baseline_finds_a_function_that_came_from_another_file),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
