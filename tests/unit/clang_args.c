#include "tools/command/launcher/clang_args.h"
#include "tests/support/unit.h"

static struct tp_clang_args parse_line(struct tp_arena *arena, const char *line)
{
    struct tp_args args = {.arena = arena};
    tp_args_split(&args, line);
    return tp_clang_args_parse(&args, TP_CLANG_DRIVER);
}

static void each_spelling_gives_its_option_and_value(struct tp_arena *arena)
{
    static const struct {
        const char *line;
        enum tp_clang_option option;
        const char *value;
    } cases[] = {
        {"-o a", TP_CLANG_OPT_o, "a"},
        {"-oa", TP_CLANG_OPT_o, "a"},
        {"--output=a", TP_CLANG_OPT_o, "a"},
        {"--optimize=2", TP_CLANG_OPT_O, "2"},
        {"-ObjC", TP_CLANG_OPT_ObjC, ""},
        {"-flto=auto", TP_CLANG_OPT_flto_EQ, "full"},
        {"-flto=thin", TP_CLANG_OPT_flto_EQ, "thin"},
        {"--include b.c", TP_CLANG_OPT_include, "b.c"},
        {"-include-pch b.c", TP_CLANG_OPT_include_pch, "b.c"},
        {"-sectalign a b c", TP_CLANG_OPT_sectalign, "a"},
        {"-Xarch_x86_64 -O2", TP_CLANG_OPT_Xarch__, "x86_64"},
        {"-Wl,a,b", TP_CLANG_OPT_Wl_COMMA, "a,b"},
        {"-", TP_CLANG_OPT_INPUT, "-"},
        {"/a.c", TP_CLANG_OPT_INPUT, "/a.c"},
        {"-o", TP_CLANG_OPT_UNKNOWN, "-o"},
        {"-fno-such-option", TP_CLANG_OPT_UNKNOWN, "-fno-such-option"},
        {"-triple", TP_CLANG_OPT_UNKNOWN, "-triple"}, /* only -cc1 has it */
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        struct tp_clang_args args = parse_line(arena, cases[i].line);
        if (args.count != 1 || args.items->option != cases[i].option ||
            strcmp(args.items->value, cases[i].value) != 0)
            fail_msg("%s", cases[i].line);
    }
}

static void arguments_after_two_dashes_are_inputs(struct tp_arena *arena)
{
    struct tp_clang_args args = parse_line(arena, "-c -- -S");
    assert_null(tp_clang_args_find_last(&args, TP_CLANG_OPT_S));
    assert_string_equal(tp_clang_args_get_value(&args, TP_CLANG_OPT_INPUT), "-S");
}

static void last_optimization_option_gives_the_level(struct tp_arena *arena)
{
    static const struct {
        const char *line;
        int level;
    } cases[] = {{"-O2 -O0", 0}, {"--optimize=0", 0}, {"-O", 1},     {"--optimize", 1},
                 {"-Og", 1},     {"-O0 -Oz", 2},      {"-Ofast", 3}, {"-O17", 3}};
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        struct tp_clang_args args = parse_line(arena, cases[i].line);
        const struct tp_clang_arg *arg = tp_clang_args_find_last(&args, TP_CLANG_OPT_O_Group);
        assert_int_equal(tp_clang_arg_get_opt_level(arg), cases[i].level);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(each_spelling_gives_its_option_and_value),
        UNIT(arguments_after_two_dashes_are_inputs),
        UNIT(last_optimization_option_gives_the_level),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
