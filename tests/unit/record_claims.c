/* Which of two modules' functions owns a record. tests/support/modules.h explains the notation. */
#include "summary/match/claim_markers.h"
#include "summary/match/match.h"
#include "tests/support/modules.h"
#include "tests/support/unit.h"

#define BODY " 1 | 2>a 3 | 5>b | 6\n"
#define SAMPLES ":900:100\n 1: 100\n 2: 80 a:80\n 3: 80\n 5: 20 b:20\n 6: 100\n"
#define CALLS(caller, callee, count)                                                               \
    caller ":900:" #count "\n 1: " #count " " callee ":" #count "\n 2: 900\n"
#define LEFT "left 1>h 2\nh/l" BODY
#define RIGHT "right 1>h 2\nh/l" BODY

/* Whether a marker of the module `other` defeats the match of the function `name` in `module`. */
static bool is_defeated(struct tp_arena *arena, const char *module, const char *name,
                        const char *other, const char *profile)
{
    const struct tp_match *match =
        module_get_match(module_match(arena, nullptr, module, profile), name);
    assert_true(tp_match_is_usable(match));
    const struct tp_summary *summary = module_match(arena, nullptr, other, profile)->summary;
    for (uint32_t f = 0; f < summary->function_count; f++) {
        if (!summary->functions[f]->match)
            continue;
        struct tp_claim_markers markers =
            tp_claim_markers_get_defined(summary->functions[f]->match);
        for (uint32_t i = 0; i < markers.count; i++)
            if (tp_claim_markers_defeat(
                    &(struct tp_summary){.claim_marker_count = 1, .claim_markers = &markers.ids[i]},
                    match))
                return true;
    }
    return false;
}

static void a_surviving_name_defeats_a_rename_by_similarity(struct tp_arena *arena)
{
    const char *profile = "_Z1fi" SAMPLES;
    assert_true(is_defeated(arena, "_Z1fl" BODY, "_Z1fl", "_Z1fi" BODY, profile));
    assert_false(is_defeated(arena, "_Z1fi" BODY, "_Z1fi", "_Z1fl" BODY, profile));
    assert_false(is_defeated(arena, "_Z1fl" BODY, "_Z1fl", "_Z1fi 1>x 9>y", profile));
    assert_true(is_defeated(arena, "f.__uniq.2/l" BODY, "f.__uniq.2", "f.__uniq.1/l" BODY,
                            "f.__uniq.1" SAMPLES));
}

static void a_rename_that_a_call_site_shows_is_not_defeated(struct tp_arena *arena)
{
    assert_false(is_defeated(arena, "main 1>new 2\nnew" BODY, "new", "old" BODY,
                             CALLS("main", "old", 100) "old" SAMPLES));
}

static void the_module_with_most_calls_owns_a_static_function(struct tp_arena *arena)
{
    const char *profile = CALLS("left", "h", 90) CALLS("right", "h", 10) "h" SAMPLES;
    assert_false(is_defeated(arena, LEFT, "h", RIGHT, profile));
    assert_true(is_defeated(arena, RIGHT, "h", LEFT, profile));
    assert_true(is_defeated(arena, "h" BODY, "h", LEFT, profile));
    assert_false(is_defeated(arena, RIGHT, "h", "left 1>x 2", profile));
}

static void an_evenly_shared_record_has_no_owner(struct tp_arena *arena)
{
    const char *profile = CALLS("left", "h", 50) CALLS("right", "h", 50) "h" SAMPLES;
    assert_true(is_defeated(arena, LEFT, "h", RIGHT, profile));
    assert_true(is_defeated(arena, RIGHT, "h", LEFT, profile));
    assert_false(is_defeated(arena, LEFT, "h", LEFT, profile));
}

static void calls_from_a_doubtful_caller_are_no_evidence(struct tp_arena *arena)
{
    const char *left = "left 1>g 2\ng/l 1>h 2\nh/l" BODY, *right = "right 1>g\ng/l 1>h 2\nh/l" BODY;
    const char *profile = CALLS("left", "g", 100) CALLS("g", "h", 100) "h" SAMPLES;
    assert_true(is_defeated(arena, right, "h", left, profile));
    assert_false(is_defeated(arena, left, "h", right, profile));
}

static void a_callback_in_a_module_that_ran_defeats_one_elsewhere(struct tp_arena *arena)
{
    const char *left = "left 1* 2\nh/le" BODY, *right = "right 1*\nh/le" BODY;
    const char *profile = CALLS("left", "h", 100) "h" SAMPLES;
    assert_true(is_defeated(arena, right, "h", left, profile));
    assert_false(is_defeated(arena, left, "h", right, profile));
}

static void a_function_whose_own_context_fits_is_fresh(struct tp_arena *arena)
{
    const char *profile = "left:900:100\n 1: h:300\n  1: 100\n  2: 80 a:80\n"
                          "right:900:100\n 2: 100\n 1: h:600\n  7: 100 w:100\n  8: 100 x:100\n"
                          "  9: 100 y:100\n  10: 100 z:100\n";
    assert_string_equal(module_format_match(module_match(arena, nullptr, LEFT, profile), "h"),
                        "fresh");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_surviving_name_defeats_a_rename_by_similarity),
        UNIT(a_rename_that_a_call_site_shows_is_not_defeated),
        UNIT(the_module_with_most_calls_owns_a_static_function),
        UNIT(an_evenly_shared_record_has_no_owner),
        UNIT(calls_from_a_doubtful_caller_are_no_evidence),
        UNIT(a_callback_in_a_module_that_ran_defeats_one_elsewhere),
        UNIT(a_function_whose_own_context_fits_is_fresh),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
