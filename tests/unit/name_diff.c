/* The tokens of mangled names, and the edits between two names. */
#include "io/index/name_diff.h"
#include "tests/support/unit.h"

/* Formats each edit as "SCOPE:PROFILED>CURRENT". Returns "unrelated" if there is no diff. */
static const char *format_diff(struct tp_arena *arena, const char *profiled, const char *current)
{
    struct tp_name_diff diff;
    if (!tp_name_diff_compute(tp_span_from_string(current), tp_span_from_string(profiled), &diff))
        return "unrelated";
    const char *text = "";
    for (uint32_t i = 0; i < diff.count; i++) {
        const struct tp_name_edit *edit = &diff.edits[i];
        text = tp_arena_printf(arena, "%s%s%.*s:%.*s>%.*s", text, i ? " " : "",
                               TP_SPAN_ARGS(edit->current.scope), TP_SPAN_ARGS(edit->profiled.text),
                               TP_SPAN_ARGS(edit->current.text));
    }
    return text;
}

static uint64_t compute_key(const char *name)
{
    return tp_name_compute_token_key(tp_span_from_string(name));
}

static void version_changes_keep_the_key(struct tp_arena *arena)
{
    static const char *const cases[][3] = {
        {"_ZN3lib2v91fEPNS0_1AES2_", "_ZN3lib3v101fEPNS0_1AES2_", "3lib:2v9>3v10"},
        {"_ZN3lib1fEPNS_1AES1_", "_ZN3lib2v21fEPNS0_1AES2_", "3lib:>2v2"},
        {"_ZN3lib2v21fEPNS0_1AES2_", "_ZN3lib1fEPNS_1AES1_", "3lib:2v2>"},
        {"_Z1fP1AS0_", "_ZN2v21fEPNS_1AES1_", ":>2v2"},
        {"_ZNKSt3__16vectorIiE4sizeB8ne190100Ev", "_ZNKSt3__26vectorIiE4sizeB8ne220100Ev",
         "St:3__1>3__2 :B8ne190100>B8ne220100"},
        {"_Z1fv", "_Z1fB5cxx11v", ":>B5cxx11"},
        {"_ZN1a7lts_1_2L1fEv.__uniq.1.llvm.5", "_ZN1a7lts_1_3L1fEv.__uniq.2",
         "1a:7lts_1_2>7lts_1_3 :.__uniq.1>.__uniq.2"},
        {"_Z1fB1xv.__uniq.1", "_Z1fv.__uniq.2", ":B1x> :.__uniq.1>.__uniq.2"},
        {"f.__uniq.1", "f.__uniq.2", ":.__uniq.1>.__uniq.2"},
        /* The 12 of the literal is no length. */
        {"_ZN3lib1fILNS_1KE12EEEvPNS_1AES3_", "_ZN3lib2v21fILNS0_1KE12EEEvPNS0_1AES4_",
         "3lib:>2v2"},
        {"_ZN3app4main17h0123456789abcdefE", "_ZN3app4main17hfedcba9876543210E",
         "3app4main:17h0123456789abcdef>17hfedcba9876543210"},
        /* A shorter hash shifts the back references. */
        {"_RNvMCs7lmnoPQRst1_3appNtB2_4Tree4walk", "_RNvMCsaBcDeFgHi2_3appNtB2_4Tree4walk",
         "3app:s7lmnoPQRst1_>saBcDeFgHi2_"},
        {"_RINvCs123_3app1fNtNtB2_1m1ABe_EB2_", "_RINvCs45_3app1fNtNtB2_1m1ABd_EB2_",
         "3app:s123_>s45_"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_string_equal(format_diff(arena, cases[i][0], cases[i][1]), cases[i][2]);
        assert_int_equal(compute_key(cases[i][0]), compute_key(cases[i][1]));
    }
}

static void a_renamed_or_moved_type_is_an_edit(struct tp_arena *arena)
{
    assert_string_equal(format_diff(arena, "_Z1fP3OldS0_", "_Z1fP5NewerS0_"), ":3Old>5Newer");
    assert_string_equal(format_diff(arena, "_Z1fP3OldS0_", "_Z1fPN2ns3NewES1_"),
                        ":>2ns 2ns:3Old>3New");
    assert_string_equal(format_diff(arena, "_ZN2ns1A1fEPS0_", "_ZN1A1fEPS_"), ":2ns>");
}

static void overloads_are_unrelated(struct tp_arena *arena)
{
    static const char *const cases[][2] = {
        {"_ZN3lib2v11fEi", "_ZN3lib2v21fEl"},
        {"_ZN3lib2v11AC1Ev", "_ZN3lib2v21AC2Ev"},
        {"_ZN3lib2v11fEPNS0_1AES2_", "_ZN3lib2v21fEPNS0_1AES1_"}, /* (A *, A *) and (A *, A) */
        {"_ZN3lib1fEPNS_1AES1_", "_ZN3lib2v21fEPNS0_1AES1_"},     /* the same, with a shift */
        {"_Z1fI1TIJiEiEvv", "_Z1fI1TIJiiEEvv"},
        {"_ZN2v11fEP1AiS1_", "_ZN2v21fEP1AS1_i"},
        {"f", "g"},
        {"f", "_Z1fv"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(format_diff(arena, cases[i][0], cases[i][1]), "unrelated");
}

/* No demangler accepts the `?`. */
static void shifts_are_checked_without_the_demangler(struct tp_arena *arena)
{
    const char *profiled = "_ZN3lib1fE?S_S1_S3_";
    assert_string_equal(format_diff(arena, profiled, "_ZN3lib2v21fE?S_S2_S4_"), "3lib:>2v2");
    assert_string_equal(format_diff(arena, profiled, "_ZN3lib2v21fE?S_S2_S5_"), "unrelated");
    assert_string_equal(format_diff(arena, profiled, "_ZN3lib2v21fE?S_S2_S3_"), "unrelated");
    assert_string_equal(format_diff(arena, profiled, "_ZN3lib2v21fE?S_S2_"), "unrelated");
    assert_string_equal(format_diff(arena, profiled, "_ZN3lib2v21fES_?S2_S4_"), "unrelated");
}

static void a_number_in_a_word_is_no_version(struct tp_arena *)
{
    static const char *const cases[][2] = {
        {"_ZN6sha2561fEv", "_ZN6sha5121fEv"}, {"_ZN4Vec21fEv", "_ZN4Vec31fEv"},
        {"_ZN4ipv41fEv", "_ZN4ipv61fEv"},     {"_ZZ1fvEN3$_0clEv", "_ZZ1fvEN3$_1clEv"},
        {"_ZN1a3f_1Ev", "_ZN1a3f_2Ev"},       {"_ZN3T_1C2Ev", "_ZN3T_2C2Ev"},
        {"_ZN3T_1IiE1fEv", "_ZN3T_2IiE1fEv"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_int_not_equal(compute_key(cases[i][0]), compute_key(cases[i][1]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(version_changes_keep_the_key),     UNIT(a_renamed_or_moved_type_is_an_edit),
        UNIT(overloads_are_unrelated),          UNIT(shifts_are_checked_without_the_demangler),
        UNIT(a_number_in_a_word_is_no_version),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
