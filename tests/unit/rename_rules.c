/* Rules that rename many functions at once, and the cases in which they must not apply. */
#include "io/base/hash.h"
#include "summary/match/claim_markers.h"
#include "summary/match/match.h"
#include "tests/support/indexes.h"
#include "tests/support/modules.h"
#include "tests/support/unit.h"

#include <inttypes.h>

#define BODY " 1#1 | 2>a 3#2 | 5>b | 6#3\n"
#define SAMPLES ":900:100\n 1: 100\n 2: 80 a:80\n 3: 80\n 5: 20 b:20\n 6: 100\n"
#define OTHER_BODY " 11>c | 14>d | 19>c\n"
#define V1(name) "_ZN3lib2v11" name "Ev"
#define V2(name) "_ZN3lib2v21" name "Ev"

static bool has_record(struct tp_run *run, const char *name, const char *profiled_name)
{
    const struct tp_match *match = module_get_match(run, name);
    return tp_match_is_usable(match) &&
           match->record.guid == tp_guid_compute(tp_span_from_string(profiled_name));
}

static bool has_no_record(struct tp_run *run, const char *name)
{
    return !tp_match_is_usable(module_get_match(run, name));
}

static void a_version_rule_binds_definitions_and_declarations(struct tp_arena *arena)
{
    struct tp_run *run = module_match(arena, nullptr, V2("f") "/s 1>" V2("g") "\n",
                                      V1("f") ":9:9\n 1: 9 " V1("g") ":9\n" V1("g") SAMPLES);
    assert_true(has_record(run, V2("f"), V1("f")) && has_record(run, V2("g"), V1("g")));
    assert_int_equal(module_get_match(run, V2("f"))->state, TP_MATCH_FRESH);
    assert_int_equal(module_get_match(run, V2("f"))->claim.kind, TP_CLAIM_RULE);
}

static void a_version_rule_needs_the_code_to_fit(struct tp_arena *arena)
{
    struct tp_run *run = module_match(arena, nullptr, V2("f") "/s" OTHER_BODY, V1("f") SAMPLES);
    assert_int_equal(module_get_match(run, V2("f"))->state, TP_MATCH_DROPPED);
    assert_int_equal(tp_claim_markers_get_defined(module_get_match(run, V2("f"))).count, 0);
}

static void a_version_that_still_exists_keeps_its_records(struct tp_arena *arena)
{
    /* The module, the profile and the baseline each show the second version. */
    const char *module = "main 1>" V2("f") "\n" V2("f") "/s" BODY;
    assert_true(has_no_record(module_match(arena, nullptr,
                                           tp_arena_printf(arena, "%s" V1("g") " 1\n", module),
                                           V1("f") SAMPLES),
                              V2("f")));
    assert_true(has_no_record(module_match(arena, nullptr, module, V1("f") SAMPLES V2("g") SAMPLES),
                              V2("f")));
    assert_true(has_no_record(module_match(arena, module, module, V1("f") SAMPLES), V2("f")));
    assert_true(
        has_record(module_match(arena, nullptr, module, V1("f") SAMPLES), V2("f"), V1("f")));
}

static void an_md5_profile_needs_a_baseline(struct tp_arena *arena)
{
    const char *profile = tp_arena_printf(arena, "%" PRIu64 ":900:100\n 1: 100\n 3: 80\n 6: 100\n",
                                          tp_guid_compute(tp_span_from_string(V1("f"))));
    assert_true(has_no_record(module_match(arena, nullptr, V2("f") BODY, profile), V2("f")));
    assert_true(
        has_record(module_match(arena, V1("f") BODY, V2("f") BODY, profile), V2("f"), V1("f")));
}

static bool is_defeated_by(const struct tp_match *match, const struct tp_match *competitor)
{
    struct tp_claim_markers markers = tp_claim_markers_get_defined(competitor);
    return tp_claim_markers_defeat(
        &(struct tp_summary){.claim_marker_count = markers.count, .claim_markers = markers.ids},
        match);
}

static void only_the_name_itself_defeats_a_rule_in_the_link(struct tp_arena *arena)
{
    const char *profile = V1("f") SAMPLES;
    const struct tp_match *by_rule =
        module_get_match(module_match(arena, nullptr, V2("f") "/s" BODY, profile), V2("f"));
    struct tp_match competitor =
        *module_get_match(module_match(arena, nullptr, V1("f") "/s" BODY, profile), V1("f"));
    assert_true(is_defeated_by(by_rule, &competitor));
    assert_false(is_defeated_by(by_rule, by_rule));
    competitor.renamed = true;
    assert_false(is_defeated_by(by_rule, &competitor));
    competitor.claim.kind = TP_CLAIM_SIMILARITY;
    assert_true(is_defeated_by(&competitor, by_rule));
}

static void the_digest_covers_a_rule_but_not_unrelated_records(struct tp_arena *arena)
{
    static const struct {
        const char *profile;
        bool is_same;
    } cases[] = {{"x" SAMPLES V1("g") SAMPLES, true}, {"x" SAMPLES V1("f") SAMPLES, false}};
    struct tp_lookup *lookup = module_match(arena, nullptr, V2("f") "/s" BODY, "x" SAMPLES)->lookup;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct tp_lookup *other = unit_lookup(arena, cases[i].profile, nullptr);
        assert_true(tp_lookup_replay_queries(other, tp_lookup_encode_queries(lookup)));
        assert_int_equal(tp_lookup_get_digest(other) == tp_lookup_get_digest(lookup),
                         cases[i].is_same);
    }
    lookup = module_match(arena, nullptr, V2("f") "/s" BODY, V1("f") SAMPLES)->lookup;
    struct tp_lookup *other = unit_lookup(arena, V1("f") SAMPLES V2("g") SAMPLES, nullptr);
    assert_true(tp_lookup_replay_queries(other, tp_lookup_encode_queries(lookup)));
    assert_int_not_equal(tp_lookup_get_digest(other), tp_lookup_get_digest(lookup));
    other = unit_lookup_over(arena, tp_lookup_extract_index(lookup));
    assert_true(tp_lookup_replay_queries(other, tp_lookup_encode_queries(lookup)));
    assert_int_equal(tp_lookup_get_digest(other), tp_lookup_get_digest(lookup));
}

static void a_former_uniq_suffix_selects_among_same_named_records(struct tp_arena *arena)
{
    struct tp_run *run = module_match(
        arena, nullptr,
        "f.__uniq.9/le" BODY "g.__uniq.9/le" BODY "common.__uniq.9/le" BODY "cold.__uniq.9/le" BODY,
        "f.__uniq.1" SAMPLES "g.__uniq.1" SAMPLES "common.__uniq.1" SAMPLES
        "common.__uniq.2" SAMPLES "cold.__uniq.2" SAMPLES);
    assert_true(has_record(run, "common.__uniq.9", "common.__uniq.1"));
    assert_true(has_no_record(run, "cold.__uniq.9"));
    run = module_match(
        arena, nullptr, "f.__uniq.9/le" BODY "g.__uniq.9/le" BODY "h.__uniq.9/le" BODY,
        "f.__uniq.1" SAMPLES "g.__uniq.2" SAMPLES "h.__uniq.1" SAMPLES "h.__uniq.2" SAMPLES);
    assert_true(has_no_record(run, "h.__uniq.9"));
}

#define RUST(path, digit) "_ZN" path "17h000000000000000" digit "E"
#define PUSH(digit) RUST("5alloc12Vec$LT$T$GT$4push", digit)

static void a_rust_hash_changes_only_with_its_whole_crate(struct tp_arena *arena)
{
    static const struct {
        const char *function;
        bool shows_change;
    } cases[] = {{RUST("3app3run", "3"), true},
                 {RUST("3app3run", "1"), false},
                 {RUST("3app4cold", "5"), false}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct tp_run *run = module_match(
            arena, nullptr,
            tp_arena_printf(arena, "%s" BODY "cold 1>" PUSH("4") "\n" PUSH("4") "/l" BODY,
                            cases[i].function),
            RUST("3app3run", "1") SAMPLES PUSH("2") SAMPLES);
        assert_int_equal(has_record(run, PUSH("4"), PUSH("2")), cases[i].shows_change);
    }
}

/* Only `main` has samples and calls. The function `h` is called from unsampled code alone. */
static struct tp_run *match_renamed_type(struct tp_arena *arena, const char *profiled_parameters,
                                         const char *parameters, const char *extra_function)
{
    const char *old = profiled_parameters, *new = parameters;
    return module_match(
        arena, nullptr,
        tp_arena_printf(arena,
                        "main 1>_Z1f%s 2>_Z1g%s 3\ncold 1>_Z1h%s\n_Z1f%s/s" BODY "_Z1g%s/s" BODY
                        "_Z1h%s/s" BODY "%s",
                        new, new, new, new, new, new, extra_function),
        tp_arena_printf(
            arena,
            "main:300:1\n 1: 100 _Z1f%s:100\n 2: 100 _Z1g%s:100\n 3: 100\n_Z1f%s" SAMPLES
            "_Z1g%s" SAMPLES "_Z1h%s" SAMPLES "_Z1hP5OtherS0_" SAMPLES,
            old, old, old, old, old));
}

static void call_sites_reveal_a_renamed_type(struct tp_arena *arena)
{
    static const char *const cases[][2] = {
        {"P3OldS0_", "P3NewS0_"}, {"P3OldS0_", "PN2ns3NewES1_"}, {"PN2ns3OldES1_", "P3OldS0_"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_true(has_record(match_renamed_type(arena, cases[i][0], cases[i][1], ""),
                               tp_arena_printf(arena, "_Z1h%s", cases[i][1]),
                               tp_arena_printf(arena, "_Z1h%s", cases[i][0])));
    assert_true(has_no_record(match_renamed_type(arena, "P3OldS0_", "P3NewS0_", "_Z1x3Old 1\n"),
                              "_Z1hP3NewS0_"));
}

static void several_fitting_members_reveal_a_renamed_class(struct tp_arena *arena)
{
    const char *profile =
        "_ZNK3Old1fEv" SAMPLES "_ZNK3Old1gEv" SAMPLES "_ZNK3Old1hEv" SAMPLES "_ZN3OldC2Ev" SAMPLES;
#define MEMBERS "_ZN3NewC2Ev" BODY "_ZNK3New1fEv" BODY "_ZNK3New1gEv" BODY "_ZNK3New1hEv"
    assert_true(has_record(module_match(arena, nullptr, MEMBERS BODY, profile), "_ZN3NewC2Ev",
                           "_ZN3OldC2Ev"));
    struct tp_run *run = module_match(arena, nullptr, MEMBERS OTHER_BODY, profile);
    assert_true(has_no_record(run, "_ZN3NewC2Ev") && has_no_record(run, "_ZNK3New1fEv"));
}

static uint64_t digest_sibling_queries(struct tp_arena *arena, const char *profile)
{
    return tp_lookup_get_digest(
        module_match(arena, nullptr, "_ZNK4Rope4StepEv" BODY, profile)->lookup);
}

static void the_samples_of_a_sibling_are_not_a_dependency(struct tp_arena *arena)
{
    assert_int_equal(digest_sibling_queries(arena, "_ZNK5World4StepEv" SAMPLES),
                     digest_sibling_queries(arena, "_ZNK5World4StepEv" SAMPLES " 7: 500\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_version_rule_binds_definitions_and_declarations),
        UNIT(a_version_rule_needs_the_code_to_fit),
        UNIT(a_version_that_still_exists_keeps_its_records),
        UNIT(an_md5_profile_needs_a_baseline),
        UNIT(only_the_name_itself_defeats_a_rule_in_the_link),
        UNIT(the_digest_covers_a_rule_but_not_unrelated_records),
        UNIT(a_former_uniq_suffix_selects_among_same_named_records),
        UNIT(a_rust_hash_changes_only_with_its_whole_crate),
        UNIT(call_sites_reveal_a_renamed_type),
        UNIT(several_fitting_members_reveal_a_renamed_class),
        UNIT(the_samples_of_a_sibling_are_not_a_dependency),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
