/* Formatting of symbols, locations and counts. */
#include "tools/command/report/format.h"
#include "tests/support/unit.h"

static const char *format_name(struct tp_arena *arena, const char *symbol)
{
    return tp_format_function_name(arena, tp_span_from_string(symbol));
}

static void names_are_demangled_without_link_suffixes(struct tp_arena *arena)
{
    assert_string_equal(format_name(arena, "_ZN1a1fEi.llvm.123"), "a::f(int)");
    assert_string_equal(format_name(arena, "f"), "f");
}

static void both_rust_manglings_are_demangled(struct tp_arena *arena)
{
    assert_string_equal(
        format_name(
            arena,
            "_ZN41_$LT$app..Add$u20$as$u20$app..Operate$GT$5apply17h0f1e2d3c4b5a6978E.llvm.7"),
        "<app::Add as app::Operate>::apply");
    assert_string_equal(format_name(arena, "_RINvCs1234_3app3sumjEB2_"), "app::sum::<usize>");
}

static void eliding_brackets_preserves_operator_names(struct tp_arena *arena)
{
    struct tp_span name = tp_span_from_string("a<b<>, c<int> >::operator<<(d<>)");
    assert_string_equal(tp_symbol_elide_brackets(arena, name, "<>", "<...>").data,
                        "a<...>::operator<<(d<>)");
}

static void exponentially_growing_name_is_truncated(struct tp_arena *arena)
{
    const char *symbol = "_Z1f1aIiiE";
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        symbol = tp_arena_printf(arena, "%sS_IS%c_S%c_E", symbol, *digit, *digit);
    assert_int_equal(strlen(format_name(arena, symbol)), 243);
}

static void unprintable_and_invalid_utf8_is_escaped(struct tp_arena *arena)
{
    assert_string_equal(
        tp_format_printable(arena, tp_span_from_string("\xc3\xa9\x1b[\xc2\x9b\xed\xa0\x80\xc3")),
        "\xc3\xa9\\x1b[\\xc2\\x9b\\xed\\xa0\\x80\\xc3");
}

static void line_before_function_start_has_negative_offset(struct tp_arena *arena)
{
    assert_string_equal(tp_format_location(arena, tp_key(65516, 2)), "-20.2");
    assert_string_equal(tp_format_count(arena, 1002003), "1,002,003");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(names_are_demangled_without_link_suffixes),
        UNIT(both_rust_manglings_are_demangled),
        UNIT(eliding_brackets_preserves_operator_names),
        UNIT(exponentially_growing_name_is_truncated),
        UNIT(unprintable_and_invalid_utf8_is_escaped),
        UNIT(line_before_function_start_has_negative_offset),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
