#include "tools/command/launcher/depfile.h"
#include "tests/support/unit.h"

static const char *add_prerequisite(struct tp_arena *arena, const char *rules, const char *file,
                                    bool adds_phony_targets)
{
    struct tp_args files = {arena, &file, 1};
    struct tp_span result =
        tp_depfile_extend(tp_span_from_string(rules), &files, adds_phony_targets);
    return tp_arena_printf(arena, "%.*s", TP_SPAN_ARGS(result));
}

static void first_rule_gains_escaped_prerequisites(struct tp_arena *arena)
{
    assert_string_equal(add_prerequisite(arena, "a.o: a.c \\\n a.h\na.h:\n", "a b$#\\ c", true),
                        "a.o: a.c \\\n a.h \\\n  a\\ b$$\\#\\\\\\ c\na.h:\na\\ b$$\\#\\\\\\ c:\n");
    assert_string_equal(add_prerequisite(arena, "a.o: a.c", "p", false), "a.o: a.c \\\n  p\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(first_rule_gains_escaped_prerequisites)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
