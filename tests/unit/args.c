#include "tools/command/launcher/args.h"
#include "tests/support/unit.h"

static void any_arguments_survive_a_response_file(struct tp_arena *arena)
{
    static const char alphabet[] = "a '\"\\$\n,#";
    uint64_t seed = 1;
    struct tp_args expected = {.arena = arena}, command = {.arena = arena};
    for (int i = 0; i < 20000; i++) {
        char *argument = TP_NEW(arena, char, 6);
        for (uint32_t length = 1 + unit_draw_random(&seed, 5); length--;)
            argument[length] = alphabet[unit_draw_random(&seed, sizeof alphabet - 1)];
        tp_args_add(&expected, argument);
    }
    tp_args_extend(&command, &expected);
    struct tp_error err;
    assert_int_equal(tp_args_spill_to_response_file(&command, 1, &err), TP_OK);
    assert_int_equal(command.count, 2);
    command = tp_args_expand_response_files(arena, command.items, command.count);
    assert_int_equal(command.count, expected.count);
    for (size_t i = 0; i < expected.count; i++)
        assert_string_equal(command.items[i], expected.items[i]);
}

static void recursive_and_missing_response_files_stay_unexpanded(struct tp_arena *arena)
{
    unit_enter_temp_directory(arena);
    unit_write_file(arena, "outer", tp_span_from_string("a @inner @missing"));
    unit_write_file(arena, "inner", tp_span_from_string("b @./outer"));
    struct tp_args args = tp_args_expand_response_files(arena, (const char *[]){"@outer"}, 1);
    assert_string_equal(tp_args_join(&args), "a b @./outer @missing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(any_arguments_survive_a_response_file),
        UNIT(recursive_and_missing_response_files_stay_unexpanded),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
