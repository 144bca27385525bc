/* Which record a symbol's name leads to. */
#include "io/base/hash.h"
#include "io/index/remap.h"
#include "io/index/suffix.h"
#include "tests/support/indexes.h"
#include "tests/support/profiles.h"
#include "tests/support/unit.h"

static uint64_t compute_guid(const char *name)
{
    return tp_guid_compute(tp_span_from_string(name));
}

static void assert_binds(struct tp_lookup *lookup, const char *name, enum tp_binding_kind kind,
                         const char *expected_name)
{
    struct tp_binding binding = tp_lookup_resolve_name(lookup, tp_span_from_string(name));
    if (binding.kind != kind || binding.function_id.guid != compute_guid(expected_name))
        fail_msg("%s binds as kind %d; expected %d, to %s", name, binding.kind, kind,
                 expected_name);
}

static void only_known_suffixes_are_stripped(struct tp_arena *)
{
    static const char *const cases[][3] = {
        /* name, canonical name, name without link suffixes */
        {"f.llvm.12", "f", "f"},
        {"f.llvm.12.cfi", "f", "f"},
        {"f.part.0.llvm.7", "f", "f.part.0"},
        {"f.isra.0.constprop.1.cold", "f", "f.isra.0.constprop.1.cold"},
        {"f.specialized.2.cold.1", "f", "f.specialized.2.cold.1"},
        {"f.__uniq.5.llvm.7", "f.__uniq.5", "f.__uniq.5"},
        {"f.cfi_jt", "f.cfi_jt", "f.cfi_jt"},
        {"f.omp_outlined.llvm.1", "f.omp_outlined", "f.omp_outlined"},
        {"f.resume", "f.resume", "f.resume"},
        {"f.1", "f.1", "f.1"},
        {"f.llvm.", "f.llvm.", "f.llvm."},
        {".cold", ".cold", ".cold"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct tp_span name = tp_span_from_string(cases[i][0]);
        assert_true(tp_span_equals(tp_name_split_suffixes(name).canonical_name,
                                   tp_span_from_string(cases[i][1])));
        assert_true(
            tp_span_equals(tp_name_strip_link_suffixes(name), tp_span_from_string(cases[i][2])));
    }
}

static void suffixes_of_symbol_and_profile_are_ignored(struct tp_arena *arena)
{
    struct tp_lookup *lookup = unit_lookup(
        arena, "f:1:1\n 1: 1 g.llvm.5:1\ng.llvm.5:1:1\n 1: 1\nf.omp_outlined:1:1\n 1: 1\n",
        nullptr);
    assert_binds(lookup, "f", TP_BINDING_EXACT, "f");
    assert_binds(lookup, "f.llvm.3.cfi", TP_BINDING_CANONICAL, "f");
    assert_binds(lookup, "f.cfi_jt", TP_BINDING_ABSENT, "f.cfi_jt");
    assert_binds(lookup, "f.omp_outlined", TP_BINDING_EXACT, "f.omp_outlined");
    assert_binds(lookup, "g", TP_BINDING_CANONICAL, "g.llvm.5");
    assert_binds(lookup, "g.llvm.6", TP_BINDING_CANONICAL, "g.llvm.5");
    struct tp_function_id callee =
        unit_record(lookup, "f")->base_profile->samples[0].targets[0].callee;
    assert_true(callee.guid == compute_guid("g.llvm.5") &&
                callee.canonical_guid == compute_guid("g"));
}

static void fragments_and_clones_are_merged_into_their_function(struct tp_arena *arena)
{
    struct tp_lookup *lookup =
        unit_lookup(arena,
                    "f:9:9\n 1: 9\nf.cold:2:2\n 5: 2\nf.constprop.0:4:4\n 1: 4\n"
                    "g.llvm.5:900:900\n 1: 900 f.constprop.0:4 f:9\nm:3:1\n 1: g:3\n  1: 3\n",
                    nullptr);
    assert_string_equal(unit_node_text(arena, unit_record(lookup, "f")->base_profile),
                        "f entry=13 {1:13 5:2}");
    assert_string_equal(unit_node_text(arena, unit_record(lookup, "g")->base_profile),
                        "g entry=903 {1:903 >f:13}");
    assert_binds(lookup, "g.llvm.5", TP_BINDING_CANONICAL, "g");
    assert_binds(lookup, "f.constprop.0", TP_BINDING_EXACT, "f.constprop.0");
    assert_string_equal(unit_node_text(arena, unit_record(lookup, "f.constprop.0")->base_profile),
                        "f entry=4 {1:4}");
    assert_int_equal(unit_record(lookup, "f")->self_samples, 15);
}

static void same_named_local_functions_stay_separate(struct tp_arena *arena)
{
    struct tp_lookup *lookup = unit_lookup(
        arena, "f.llvm.1:1:1\n 1: 1\nf.llvm.2:2:2\n 1: 2\ng:3:3\n 1: 3\ng.llvm.1:4:4\n 1: 4\n",
        nullptr);
    assert_binds(lookup, "f", TP_BINDING_AMBIGUOUS, "f");
    assert_binds(lookup, "f.llvm.2", TP_BINDING_EXACT, "f.llvm.2");
    assert_int_equal(unit_record(lookup, "g")->base_profile->entry_count, 3);
    assert_int_equal(tp_lookup_find_similar(lookup, tp_span_from_string("f")).count, 2);
}

static void another_uniq_suffix_binds_only_if_it_is_the_only_one(struct tp_arena *arena)
{
    struct tp_lookup *lookup = unit_lookup(arena,
                                           "a.__uniq.1:1:1\nb.__uniq.1:1:1\nb.__uniq.2:1:1\nc:1:1\n"
                                           "d:1:1\nd.__uniq.1:1:1\ne.__uniq.1.llvm.9:1:1\n",
                                           nullptr);
    assert_binds(lookup, "a.__uniq.2", TP_BINDING_UNIQ, "a.__uniq.1");
    assert_binds(lookup, "a", TP_BINDING_UNIQ, "a.__uniq.1");
    assert_binds(lookup, "b.__uniq.2.llvm.4", TP_BINDING_CANONICAL, "b.__uniq.2");
    assert_binds(lookup, "b.__uniq.3", TP_BINDING_AMBIGUOUS, "b.__uniq.3");
    assert_binds(lookup, "c.__uniq.3", TP_BINDING_UNIQ, "c");
    assert_binds(lookup, "d.__uniq.3", TP_BINDING_AMBIGUOUS, "d.__uniq.3");
    assert_binds(lookup, "e.__uniq.3", TP_BINDING_UNIQ, "e.__uniq.1.llvm.9");
}

static struct tp_lookup *create_lookup(struct tp_profile *profile)
{
    struct tp_span bytes = unit_profile_extbinary(profile, false);
    return unit_lookup_over(profile->arena, unit_index_bytes(profile->arena, bytes, nullptr));
}

static void md5_names_bind(struct tp_arena *arena)
{
    struct tp_lookup *lookup = create_lookup(unit_profile_hashed(
        unit_profile(arena, tp_span_from_string("f:1:1\ng.__uniq.1:1:1\nh.part.0:1:1\n"))));
    assert_true(tp_lookup_get_profile_flags(lookup)->md5_names);
    assert_binds(lookup, "f.llvm.1", TP_BINDING_CANONICAL, "f");
    assert_binds(lookup, "f.__uniq.1", TP_BINDING_UNIQ, "f");
    assert_binds(lookup, "g.__uniq.1", TP_BINDING_EXACT, "g.__uniq.1");
    assert_binds(lookup, "h.part.0.llvm.1", TP_BINDING_CANONICAL, "h.part.0");
    assert_int_equal(unit_record(lookup, "f")->name.size, 0);
}

static void listed_symbols_without_samples_are_known_cold(struct tp_arena *arena)
{
    static const char symbols[] = "a.__uniq.2\0called\0f\0idle\0local.llvm.1";
    struct tp_profile *profile =
        unit_profile(arena, tp_span_from_string("f:1:1\n 1: 1 called:1\na.__uniq.1:1:1\n"));
    profile->symbols = (struct tp_span){symbols, sizeof symbols};
    struct tp_lookup *lookup = create_lookup(profile);
    assert_true(tp_lookup_is_known_cold(lookup, tp_span_from_string("idle.llvm.2")));
    assert_true(tp_lookup_is_known_cold(lookup, tp_span_from_string("local")));
    assert_false(tp_lookup_is_known_cold(lookup, tp_span_from_string("f")));
    assert_false(tp_lookup_is_known_cold(lookup, tp_span_from_string("called")));
    assert_false(tp_lookup_is_known_cold(lookup, tp_span_from_string("unlisted")));
    assert_binds(lookup, "a.__uniq.2", TP_BINDING_ABSENT, "a.__uniq.2");
}

static void callers_are_listed_once_if_they_are_few_and_sampled(struct tp_arena *arena)
{
    const char *profile = "twice:0:0\n 1: 100 g:1\n 2: 1 g:1\n"
                          "inlines:0:0\n 1: 100\n 2: g:5\n  1: 5\n"
                          "faint:0:0\n 1: 99 g:99\n";
    for (int i = 0; i <= TP_MAX_GROUP_SIZE; i++)
        profile = tp_arena_printf(arena, "%sf%d:0:0\n 1: 100 popular:1\n", profile, i);
    struct tp_lookup *lookup = unit_lookup(arena, profile, nullptr);
    struct tp_guid_list callers = tp_lookup_find_callers(lookup, compute_guid("g"));
    assert_int_equal(callers.count, 2);
    assert_int_equal(callers.guids[0], TP_MIN(compute_guid("twice"), compute_guid("inlines")));
    assert_int_equal(callers.guids[1], TP_MAX(compute_guid("twice"), compute_guid("inlines")));
    assert_int_equal(tp_lookup_find_callers(lookup, compute_guid("popular")).count, 0);
}

static void similar_names_share_a_base_name(struct tp_arena *arena)
{
    const char *text = "_ZN1A3runEi:1:1\n_ZN1BIiE3runIcEEvT_:1:1\n_ZN1AlsEi:1:1\n_ZN1AltEi:1:1\n"
                       "_ZN4core3fmt5write17h0123456789abcdefE:1:1\n";
    for (int i = 0; i < 20; i++)
        text = tp_arena_printf(arena, "%s_ZN3C%02d4sizeEv:1:1\n", text, i);
    struct tp_lookup *lookup = unit_lookup(arena, text, nullptr);
    assert_int_equal(tp_lookup_find_similar(lookup, tp_span_from_string("_ZN1A3runEl")).count, 2);
    assert_int_equal(tp_lookup_find_similar(lookup, tp_span_from_string("_ZN1A3runEi")).count, 1);
    assert_int_equal(tp_lookup_find_similar(lookup, tp_span_from_string("_ZN1Z4sizeEv")).count, 0);
    static const char *const pairs[][2] = {
        {"_ZN1AlsEl", "_ZN1AlsEi"},
        {"_ZNK3C074sizeEi", "_ZN3C074sizeEv"},
        {"_ZN4core3fmt5write17hfedcba9876543210E", "_ZN4core3fmt5write17h0123456789abcdefE"}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        struct tp_guid_list similar =
            tp_lookup_find_similar(lookup, tp_span_from_string(pairs[i][0]));
        assert_true(similar.count == 1 && similar.guids[0] == compute_guid(pairs[i][1]));
    }
}

static void remapping_equates_what_its_rules_say(struct tp_arena *arena)
{
    static const struct {
        const char *rules, *a, *b;
        bool equal;
    } cases[] = {
        {"name 3old 3new", "_ZN3old1fEv", "_ZN3new1fEv", true},
        {"name 3old 3new", "_ZN1A3oldEv.__uniq.1", "_ZN1A3newEv.__uniq.1", true},
        {"name 3old 3new", "_ZN1A3oldEv.__uniq.1", "_ZN1A3newEv.__uniq.2", false},
        {"name 3old 3new", "_ZN5older1fEv", "_ZN5newer1fEv", false},
        {"name N1a1bE 1a\ntype N1a1XE N1a1YE", "_ZN1a1b1fENS0_1XES1_", "_ZN1a1fENS_1YES0_", true},
        {"type N1a1b1XE 1Z\nname 1a N1a1bE", "_Z1fN1a1XE", "_Z1f1Z", true},
        {"name N1a1bE 1c", "_ZN1x1a1b1fEv", "_ZN1x1c1fEv", false},
        {"name 3std St3__1\nname St St7__cxx11", "_ZNSt3__14listIiE4sortEv",
         "_ZNSt7__cxx114listIiE4sortEv", true},
        {"name Sa NSt3__19allocatorE", "_Z1fSaIcE", "_Z1fNSt3__19allocatorIcEE", true},
        {"type i l", "_Z1fIPlEvT_", "_Z1fIPiEvT_", true},
        {"type i l", "_Z1fm", "_Z1fj", false},
        {"type l x\ntype m y", "_Z1fxy", "_Z1flm", true},
        {"type N1n1AE N1m1BE", "_ZN1n1AC2Ev", "_ZN1m1BC2Ev", true},
        {"type N1n1AE N1m1BE", "_ZN1n1AD0Ev", "_ZN1m1BD2Ev", false},
        {"encoding N1n1fEi N1n1fIiEEvT_", "_ZZN1n1fEiEN1L1gEv", "_ZZN1n1fIiEEvT_EN1L1gEv", true},
        {"encoding N1n1fEi N1n1fIiEEvT_", "_ZN1n1fEi", "_ZN1n1fIiEEvT_", true},
        {"encoding N1AC2Ei N1AC2El", "_ZN1AC2Ei", "_ZN1AC2El", true},
        {"\xef\xbb\xbf# C\r\n\r\n  encoding\t3foo  3bar \r\n", "foo", "bar", true},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct tp_remapping *remapping = nullptr;
        struct tp_error err;
        struct tp_input rules = {"map", tp_span_from_string(cases[i].rules)};
        assert_int_equal(tp_remapping_read(arena, rules, &remapping, &err), TP_OK);
        if ((tp_remapping_compute_key(remapping, tp_span_from_string(cases[i].a)) ==
             tp_remapping_compute_key(remapping, tp_span_from_string(cases[i].b))) !=
            cases[i].equal)
            fail_msg("%s and %s", cases[i].a, cases[i].b);
    }
}

static void remapped_names_bind_after_exact_ones(struct tp_arena *arena)
{
    struct tp_lookup *lookup = unit_lookup(arena,
                                           "_ZN1a1fEv.llvm.1:1:1\n 1: 1 _ZN1a1tEv:1\n"
                                           "_ZN1a1gEv:1:1\n_ZN1b1gEv:1:1\n",
                                           "name 1a 1b\nname 1b 1c\n");
    assert_binds(lookup, "_ZN1c1fEv", TP_BINDING_CANONICAL, "_ZN1a1fEv.llvm.1");
    assert_binds(lookup, "_ZN1b1gEv", TP_BINDING_EXACT, "_ZN1b1gEv");
    assert_binds(lookup, "_ZN1c1gEv", TP_BINDING_AMBIGUOUS, "_ZN1c1gEv");
    assert_binds(lookup, "_ZN1b1tEv", TP_BINDING_ABSENT, "_ZN1a1tEv");
}

static void invalid_remapping_is_rejected_with_its_line(struct tp_arena *arena)
{
    static const char *const cases[][2] = {{"\nname 1a", "map:2: expected"},
                                           {"kind 1a 1b", "map:1: expected"},
                                           {"name 1a 1b 1c", "map:1: expected"},
                                           {"name 3a 1b", "map:1: the first fragment"},
                                           {"type i N1b", "map:1: the second fragment"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct tp_remapping *remapping = nullptr;
        struct tp_error err;
        struct tp_input rules = {"map", tp_span_from_string(cases[i][0])};
        assert_int_equal(tp_remapping_read(arena, rules, &remapping, &err), TP_CORRUPT);
        assert_non_null(strstr(err.message, cases[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(only_known_suffixes_are_stripped),
        UNIT(suffixes_of_symbol_and_profile_are_ignored),
        UNIT(fragments_and_clones_are_merged_into_their_function),
        UNIT(same_named_local_functions_stay_separate),
        UNIT(another_uniq_suffix_binds_only_if_it_is_the_only_one),
        UNIT(md5_names_bind),
        UNIT(listed_symbols_without_samples_are_known_cold),
        UNIT(callers_are_listed_once_if_they_are_few_and_sampled),
        UNIT(similar_names_share_a_base_name),
        UNIT(remapping_equates_what_its_rules_say),
        UNIT(remapped_names_bind_after_exact_ones),
        UNIT(invalid_remapping_is_rejected_with_its_line),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
