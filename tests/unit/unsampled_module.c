/* Which samples a header's static function gets. tests/support/modules.h explains the notation. */
#include "summary/match/match.h"
#include "tests/support/modules.h"
#include "tests/support/unit.h"

#define MODULE "f 1>h 2>a 3>b 4>c\nh/l 1"
#define INLINED_ELSEWHERE "g:9:1\n 1: h:9\n  1: 9\n"

static struct tp_run *match_with_header(struct tp_arena *arena, const char *notation,
                                        const char *file, const char *profile)
{
    struct tp_run *run = module_create_run(arena, module_parse(arena, "a.c", notation), profile);
    run->summary->functions[module_ensure_function(arena, run->summary, "h")]->file =
        tp_span_from_string(file);
    tp_match_module(run);
    return run;
}

static const char *format_header_match(struct tp_arena *arena, const char *notation,
                                       const char *file, const char *profile)
{
    return module_format_match(match_with_header(arena, notation, file, profile), "h");
}

static uint64_t get_query_digest(struct tp_arena *arena, const char *profile)
{
    return tp_lookup_get_digest(match_with_header(arena, MODULE, "h.h", profile)->lookup);
}

static void instances_inlined_elsewhere_are_not_a_dependency(struct tp_arena *arena)
{
    assert_string_equal(format_header_match(arena, MODULE, "h.h", INLINED_ELSEWHERE), "none");
    assert_int_equal(get_query_digest(arena, INLINED_ELSEWHERE),
                     get_query_digest(arena, "g:7:1\n 1: h:7\n  1: 7\n"));
    assert_int_equal(get_query_digest(arena, INLINED_ELSEWHERE),
                     get_query_digest(arena, "g:7:1\n 1: 7\n"));
    assert_int_not_equal(get_query_digest(arena, INLINED_ELSEWHERE),
                         get_query_digest(arena, INLINED_ELSEWHERE "h:1:0\n 1: 1\n"));
    assert_int_not_equal(get_query_digest(arena, INLINED_ELSEWHERE),
                         get_query_digest(arena, INLINED_ELSEWHERE "f:1:0\n 1: 1\n"));
}

static void a_copy_that_may_have_run_here_keeps_its_record(struct tp_arena *arena)
{
    assert_string_equal(
        format_header_match(arena, MODULE, "h.h", INLINED_ELSEWHERE "f:1:0\n 1: 1\n"), "fresh");
    assert_string_equal(format_header_match(arena, MODULE, "h.h", "h:9:0\n 1: 9\n"), "fresh");
    assert_string_equal(format_header_match(arena, MODULE, "a.c", INLINED_ELSEWHERE), "fresh");
    assert_string_equal(format_header_match(arena, "f 1>h\nh/le 1", "h.h", INLINED_ELSEWHERE),
                        "fresh");
}

static void an_inline_function_is_a_dependency_only_if_it_ran_out_of_line(struct tp_arena *arena)
{
    const char *module = "f 1>h\nh/s 1";
    assert_string_equal(format_header_match(arena, module, "h.h", INLINED_ELSEWHERE), "none");
    assert_string_equal(format_header_match(arena, module, "h.h", "h:9:0\n 1: 9\n"), "fresh");
}

static void a_copy_whose_caller_was_renamed_keeps_its_record(struct tp_arena *arena)
{
    struct tp_run *run = match_with_header(
        arena, "_Z1fl 1>h 2>a 3>b 4>c\nh/l 1", "h.h",
        "_Z1fi:400:100\n 2: 100 a:100\n 3: 100 b:100\n 4: 100 c:100\n 1: h:100\n  1: 100\n");
    assert_true(module_get_match(run, "_Z1fl")->renamed);
    assert_string_equal(module_format_match(run, "h"), "fresh");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(instances_inlined_elsewhere_are_not_a_dependency),
        UNIT(a_copy_that_may_have_run_here_keeps_its_record),
        UNIT(an_inline_function_is_a_dependency_only_if_it_ran_out_of_line),
        UNIT(a_copy_whose_caller_was_renamed_keeps_its_record),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
