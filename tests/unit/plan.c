/* Plans for job listings in the format of `clang -###`. e2e/build/driver uses the real driver. */
#include "tools/command/launcher/plan.h"
#include "tests/support/unit.h"

#define LINK_MARKER " -L/thinprof-link-marker"

/* `jobs` has a job on each line, and no spaces within arguments. */
static struct tp_plan create_plan(struct tp_arena *arena, const char *line, const char *jobs)
{
    struct tp_args original = {.arena = arena};
    struct tp_compiler_command command;
    struct tp_error err;
    tp_args_split(&original, line);
    assert_int_equal(tp_compiler_command_parse(&original, &command, &err), TP_OK);
    const char *listing = " \"";
    for (; *jobs; jobs++)
        listing = *jobs == ' '    ? tp_arena_printf(arena, "%s\" \"", listing)
                  : *jobs == '\n' ? tp_arena_printf(arena, "%s\"\n \"", listing)
                                  : tp_arena_printf(arena, "%s%c", listing, *jobs);
    struct tp_clang_jobs parsed = tp_clang_jobs_parse(arena, listing);
    return tp_plan_create(&command, &parsed);
}

static void listing_is_unquoted(struct tp_arena *arena)
{
    struct tp_clang_jobs jobs =
        tp_clang_jobs_parse(arena, "InstalledDir: /bin\n (in-process)\n"
                                   " \"clang\" \"-cc1\" \"-o\" \"a \\\"\\$\\\\\n.o\" \"a.c\"\n"
                                   " \"as\" \"\"\n");
    assert_int_equal(jobs.count, 2);
    assert_string_equal(jobs.items[0].files.output, "a \"$\\\n.o");
    assert_string_equal(jobs.items[0].files.input, "a.c");
    assert_int_equal(jobs.items[1].kind, TP_CLANG_JOB_OTHER);
    assert_string_equal(jobs.config_directories.items[0], "/bin");
}

static void only_optimized_or_lto_objects_are_annotated(struct tp_arena *arena)
{
    static const struct {
        const char *line, *jobs;
        bool annotates, adds_thin_lto;
    } cases[] = {
        {"env A=B ccache clang", "clang -cc1 -emit-obj -O2 -x c a.c", true, true},
        {"clang", "clang -cc1 -emit-llvm-bc -flto=thin -x c++ a.cc", true, false},
        {"clang", "clang -cc1 -emit-obj -x c a.c", false, false},
        {"clang", "clang -cc1 -emit-llvm-bc -O2 -flto=full -x c a.c", true, false},
        {"clang -fno-lto", "clang -cc1 -emit-obj -O2 -x c a.c", true, false},
        {"clang -fno-lto", "clang -cc1 -emit-obj -x c a.c", false, false},
        {"clang -fno-lto", "clang -cc1 -emit-obj -resource-dir /19 -O2 -x c a.c", false, false},
        {"clang conftest.c", "clang -cc1 -emit-obj -O2 -x c conftest.c", false, false},
        {"clang", "clang -cc1 -emit-obj -O2 -aux-triple nvptx64 -x c a.c", false, false},
        {"clang", "ld" LINK_MARKER " a.o", false, true},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        struct tp_plan plan = create_plan(arena, cases[i].line, cases[i].jobs);
        if (plan.annotates != cases[i].annotates || plan.adds_thin_lto != cases[i].adds_thin_lto)
            fail_msg("%s: %s", cases[i].line, cases[i].jobs);
    }
    assert_false(create_plan(arena, "clang -S", "clang -cc1 -S -O2 -x c a.c").generates_code);
    assert_false(create_plan(arena, "clang", "clang -cc1 -E -O2 -x c a.c").generates_code);
}

static void linker_kind_follows_the_command(struct tp_arena *arena)
{
    static const struct {
        const char *line, *jobs;
        enum tp_linker_kind kind;
    } cases[] = {
        {"clang a.o", "ld" LINK_MARKER, TP_LINKER_UNSPECIFIED},
        {"clang a.o", "ld.lld" LINK_MARKER, TP_LINKER_LLD},
        {"clang a.o -fuse-ld=lld --ld-path=/my/ld", "/my/ld" LINK_MARKER, TP_LINKER_LLD},
        {"clang a.o -fuse-ld=gold", "ld.gold" LINK_MARKER, TP_LINKER_OTHER},
        {"clang -fuse-ld=gold -Wl,--version", "ld.gold --version" LINK_MARKER, TP_LINKER_NONE},
        {"clang a.o --emit-static-lib", "llvm-ar rcsD a.out a.o", TP_LINKER_NONE},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++)
        if (create_plan(arena, cases[i].line, cases[i].jobs).linker_kind != cases[i].kind)
            fail_msg("%s", cases[i].line);
}

static void last_profile_option_wins(struct tp_arena *arena)
{
    const char *compile = "clang -cc1 -emit-obj -O2 -x c a.c";
    struct tp_plan plan = create_plan(
        arena, "clang -fauto-profile=a -fno-auto-profile -g -fprofile-sample-use=b", compile);
    assert_string_equal(plan.profile, "b");
    assert_string_equal(tp_args_join(&plan.arguments), "-g");
    plan = create_plan(arena, "clang -fprofile-sample-use=a -fno-profile-sample-use", compile);
    assert_true(plan.opts_out);
    assert_string_equal(tp_args_join(&plan.arguments), "-fno-profile-sample-use");
    plan = create_plan(arena, "clang a.o",
                       "ld -plugin-opt=sample-profile=a --lto-sample-profile=b" LINK_MARKER);
    assert_string_equal(plan.profile, "b");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(listing_is_unquoted),
        UNIT(only_optimized_or_lto_objects_are_annotated),
        UNIT(linker_kind_follows_the_command),
        UNIT(last_profile_option_wins),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
