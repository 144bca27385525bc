/* The backends' command lines, keys, results and diagnostics. */
#include "io/base/file.h"
#include "tests/support/unit.h"
#include "tools/command/backend/clang_backend_args.h"
#include "tools/command/backend/dtlto.h"
#include "tools/command/backend/job_archive.h"
#include "tools/command/backend/lld_args.h"
#include "tools/command/backend/lld_options.h"
#include "tools/command/backend/shard.h"
#include "tools/command/launcher/elf_file.h"
#include "tools/command/launcher/process.h"
#include "tools/plugin/interface/build_id.h"
#include "tools/plugin/interface/sections.h"

#include <stdlib.h>

#define SPAN(literal) ((struct tp_span){literal, sizeof(literal) - 1})

static struct tp_args split_args(struct tp_arena *arena, const char *line)
{
    struct tp_args args = {.arena = arena};
    for (char *remaining = tp_arena_printf(arena, "%s", line); remaining;)
        tp_args_add(&args, strsep(&remaining, " "));
    return args;
}

static struct tp_lld_command parse_lld(struct tp_arena *arena, const char *line)
{
    struct tp_args args = split_args(arena, line);
    return tp_lld_parse_command(&args);
}

static const char *format_backend_options(struct tp_arena *arena, const char *lld_line)
{
    struct tp_lld_command command = parse_lld(arena, lld_line);
    struct tp_args options = tp_codegen_get_backend_options(&command.codegen);
    return tp_args_join(&options);
}

static struct tp_span read_file(struct tp_arena *arena, const char *path)
{
    struct tp_span bytes;
    struct tp_error err;
    assert_int_equal(tp_file_read(arena, path, &bytes, &err), TP_OK);
    return bytes;
}

/* Copies exactly `size` bytes, so that the sanitizer detects a read past them. */
static struct tp_span copy_prefix(struct tp_arena *arena, struct tp_span bytes, size_t size)
{
    return (struct tp_span){TP_COPY(arena, char, bytes.data, size), size};
}

static void lld_options_match_by_longest_spelling(struct tp_arena *arena)
{
    static const char *const cases[][2] = {{"-o x", "x"},
                                           {"-ox", "x"},
                                           {"--output=x", "x"},
                                           {"--output x", "x"},
                                           {"-output", "utput"},
                                           {"-omagic", "magic"},
                                           {"--omagic", "a.out"},
                                           {"-o x -o y", "y"},
                                           {"-soname -ox", "a.out"},
                                           {"-orphan-handling warn", "a.out"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(parse_lld(arena, cases[i][0]).output, cases[i][1]);
    assert_int_equal(parse_lld(arena, "-lto-O3").codegen.opt_level, 2); /* a library */
    assert_int_equal(parse_lld(arena, "--plugin-opt O3").codegen.opt_level, 3);
}

static void contradictory_options_resolve_as_in_lld(struct tp_arena *arena)
{
    assert_string_equal(
        format_backend_options(arena, "-pie -mllvm -a -plugin-opt=mcpu=k8 -plugin-opt -b --lto-O1 "
                                      "-plugin-opt=O3 -plugin-opt=mcpu=k6 -no-pie"),
        "-backend-opt=3 -backend-codegen-opt=3 -relocation-model=static -mcpu=k6 -b -a");
    assert_string_equal(format_backend_options(arena, "-shared -no-pie --lto-O0"),
                        "-backend-opt=0 -backend-codegen-opt=2 -relocation-model=pic");
    assert_string_equal(format_backend_options(arena, "-r -pie --lto-CGO1"),
                        "-backend-opt=2 -backend-codegen-opt=1");
    assert_false(
        parse_lld(arena, "--fatal-warnings -no-fatal-warnings").diagnostics.are_warnings_fatal);
    assert_false(parse_lld(arena, "--thinlto-cache-dir=c --thinlto-cache-dir=").has_cache);
    assert_int_equal(parse_lld(arena, "--thinlto-jobs=3 --threads 5").job_count, 3);
}

static void only_reproduced_options_allow_cached_backends(struct tp_arena *arena)
{
    static const char *const reproduced[] = {
        "--gc-sections -z now -lm a.o",
        "-mllvm=--thinprof=keep=x -mllvm=-load=/x/thinprof-llvm22.so",
        "-mllvm -inline-threshold=-5", "-plugin-opt=-debugger-tune=gdb",
        "-plugin-opt=-pass-through=-lgcc"};
    static const char *const in_process[] = {"--new-option",
                                             "--soname",
                                             "--save-temps",
                                             "@unreadable",
                                             "-mllvm -print-after-all",
                                             "-mllvm -a-list=file",
                                             "-plugin-opt unknown"};
    static const char *const unsupported[] = {"--load-pass-plugin other.so", "--lto-O0x2",
                                              "-plugin-opt dwo_dir=d", "-mllvm --load=other.so"};
    for (size_t i = 0; i < sizeof reproduced / sizeof *reproduced; i++) {
        struct tp_codegen codegen = parse_lld(arena, reproduced[i]).codegen;
        assert_true(!codegen.in_process_option && !codegen.unsupported_option);
    }
    for (size_t i = 0; i < sizeof in_process / sizeof *in_process; i++)
        assert_non_null(parse_lld(arena, in_process[i]).codegen.in_process_option);
    for (size_t i = 0; i < sizeof unsupported / sizeof *unsupported; i++)
        assert_non_null(parse_lld(arena, unsupported[i]).codegen.unsupported_option);
}

/* `line` is "  --NAME", "  --NAME=<value>", "  --NAME<value>" or "  --NAME <value>", then text. */
static void check_help_line(struct tp_arena *arena, const char *line)
{
    size_t length = strcspn(line, " <[");
    const char *equals = memchr(line, '=', length);
    bool is_separate = strncmp(line + length, " <", 2) == 0;
    bool is_joined = line[length] && line[length] != ' ';
    const char *items[] = {
        tp_arena_printf(arena, "%.*s%s", (int)length, line, is_joined ? "1" : ""), "next"};
    size_t index = 0;
    struct tp_lld_option option = tp_lld_read_option(&(struct tp_args){arena, items, 2}, &index);
    if (option.kind == TP_LLD_UNKNOWN || index != 1U + is_separate ||
        (!equals && (option.value != nullptr) != (is_joined || is_separate)))
        fail_msg("%s", line);
}

static void every_option_in_lld_help_is_in_the_table(struct tp_arena *arena)
{
    struct tp_process lld = {.command = split_args(arena, "ld.lld-22 --help"),
                             .output = tp_buffer_new(arena)};
    struct tp_error err;
    assert_int_equal(tp_process_run_checked(&lld, &err), TP_OK);
    tp_buffer_write_bytes(lld.output, "", 1);
    size_t option_count = 0;
    for (char *remaining = lld.output->data; remaining;) {
        const char *line = strsep(&remaining, "\n");
        if (tp_arg_strip_prefix(line, "  -")) {
            check_help_line(arena, line + 2);
            option_count++;
        }
    }
    assert_true(option_count > 300);
}

static void backend_files_are_found_among_clang_options(struct tp_arena *arena)
{
    struct tp_backend_files files;
    struct tp_args args = split_args(arena, "-c -x ir -MT t a.o -fthinlto-index=s --output=n");
    assert_true(tp_clang_backend_get_files(&args, &files));
    assert_string_equal(files.module, "a.o");
    assert_string_equal(files.shard, "s");
    assert_string_equal(files.output, "n");
    tp_args_add(&args, "b.o");
    assert_false(tp_clang_backend_get_files(&args, &files));
}

static const char *format_messages(struct tp_arena *arena, struct tp_diagnostic_style style,
                                   struct tp_span messages)
{
    char *text = nullptr;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    tp_diagnostics_print(&(struct tp_diagnostic_printer){&style, stream, stream, false}, "m.o",
                         messages);
    assert_int_equal(fclose(stream), 0);
    tp_arena_defer(arena, free, text);
    return text;
}

static void warnings_follow_the_diagnostic_style(struct tp_arena *arena)
{
    struct tp_span messages = SPAN("wa\nb\0u\0wc\0etruncated");
    struct tp_diagnostic_style style = {.program = "ld.lld", .color = TP_COLOR_NEVER};
    assert_false(tp_diagnostics_has_error(messages, &style));
    assert_string_equal(format_messages(arena, style, messages),
                        "ld.lld: warning: a\nb\n\nld.lld: warning: c\n");
    style.are_warnings_fatal = true;
    style.program = nullptr;
    assert_true(tp_diagnostics_has_error(messages, &style));
    assert_string_equal(format_messages(arena, style, SPAN("wc\0")), "thinprof: error: m.o: c\n");
    style.are_warnings_suppressed = true;
    assert_false(tp_diagnostics_has_error(messages, &style));
    assert_string_equal(format_messages(arena, style, messages), "");
}

static void job_archive_round_trips_and_rejects_truncation(struct tp_arena *arena)
{
    struct tp_job_archive archive = {.arena = arena};
    struct tp_error err;
    tp_job_archive_add_member(&archive, SPAN(""));
    tp_job_archive_add_member(&archive, SPAN("object"));
    struct tp_span bytes = tp_job_archive_encode(&archive);
    for (size_t size = 0; size <= bytes.size; size++) {
        archive = (struct tp_job_archive){.arena = arena};
        enum tp_status status =
            tp_job_archive_decode("", copy_prefix(arena, bytes, size), 2, &archive, &err);
        assert_int_equal(status == TP_OK, size == bytes.size);
    }
    assert_true(tp_span_equals(archive.members[1], SPAN("object")));
    assert_int_equal(tp_job_archive_decode("", bytes, 3, &archive, &err), TP_CORRUPT);
}

/* Returns NULL if the shard is invalid. */
static const char *compute_shard_key(struct tp_arena *arena, struct tp_span bytes,
                                     struct tp_args *paths)
{
    struct tp_cache_key key = tp_cache_key_create("test");
    struct tp_error err;
    struct tp_shard_modules modules = {.paths.arena = arena};
    enum tp_status status = tp_shard_parse("", bytes, &modules, &key, &err);
    *paths = modules.paths;
    return status ? nullptr : tp_digest_format_hex(arena, tp_cache_key_get_digest(&key));
}

/* lld wrote `plain` and `moved` for the same two modules, under different paths. */
static void shard_key_ignores_only_the_paths(struct tp_arena *arena)
{
    struct tp_args paths;
    struct tp_span plain = read_file(arena, "fuzz/corpus/shard/plain");
    const char *key = compute_shard_key(arena, plain, &paths);
    assert_string_equal(tp_args_join(&paths), "a.o b.o");
    assert_string_equal(
        compute_shard_key(arena, read_file(arena, "fuzz/corpus/shard/moved"), &paths), key);
    assert_string_equal(paths.items[1], "lib/b-1.o");
    assert_string_not_equal(
        compute_shard_key(arena, read_file(arena, "fuzz/corpus/shard/skip"), &paths), key);
    assert_int_equal(paths.count, 0);
    for (size_t size = 0; size < plain.size; size++) {
        const char *truncated_key =
            compute_shard_key(arena, copy_prefix(arena, plain, size), &paths);
        assert_true(!truncated_key || strcmp(truncated_key, key) != 0);
    }
}

static void section_is_found_in_every_elf_class_and_byte_order(struct tp_arena *arena)
{
    static const char *const machines[] = {"x86_64", "i386", "powerpc64", "powerpc"};
    for (size_t i = 0; i < sizeof machines / sizeof *machines; i++) {
        struct tp_span section,
            object = read_file(arena, tp_arena_printf(arena, "fuzz/corpus/elf/%s", machines[i]));
        assert_false(tp_elf_find_section(object, ".absent", &section));
        assert_true(tp_elf_find_section(object, TP_SUMMARIES_SECTION, &section));
        assert_true(tp_span_equals(section, SPAN("payload")));
        for (size_t size = 0; size < object.size; size++) {
            struct tp_span prefix = copy_prefix(arena, object, size);
            if (tp_elf_find_section(prefix, TP_SUMMARIES_SECTION, &section))
                assert_true(section.data + section.size <= prefix.data + size);
        }
    }
}

static void build_id_is_equal_in_the_file_and_in_memory(struct tp_arena *arena)
{
    const char *loaded_id = tp_build_id_get_current(arena);
    assert_non_null(loaded_id);
    assert_string_equal(tp_build_id_read(arena, read_file(arena, "/proc/self/exe")), loaded_id);
    assert_null(tp_build_id_read(arena, SPAN("\177ELF")));
}

static void dtlto_json_is_parsed_or_rejected(struct tp_arena *arena)
{
    struct tp_span json = read_file(arena, "fuzz/corpus/command/dtlto");
    struct tp_dtlto dtlto;
    struct tp_error err;
    for (size_t size = 0; size + 1 < json.size; size++)
        assert_int_equal(
            tp_dtlto_parse_json(arena, "", copy_prefix(arena, json, size), &dtlto, &err),
            TP_CORRUPT);
    assert_int_equal(tp_dtlto_parse_json(arena, "", SPAN("{\"jobs\": []}"), &dtlto, &err),
                     TP_CORRUPT);
    assert_int_equal(tp_dtlto_parse_json(arena, "", json, &dtlto, &err), TP_OK);
    assert_int_equal(dtlto.job_count, 1);
    assert_string_equal(dtlto.jobs[0].shard, "a.1.42.native.o.thinlto.bc");
    assert_non_null(strstr(tp_args_join(&dtlto.common_args), "-fprofile-sample-use=p.prof"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(lld_options_match_by_longest_spelling),
        UNIT(contradictory_options_resolve_as_in_lld),
        UNIT(only_reproduced_options_allow_cached_backends),
        UNIT(every_option_in_lld_help_is_in_the_table),
        UNIT(backend_files_are_found_among_clang_options),
        UNIT(warnings_follow_the_diagnostic_style),
        UNIT(job_archive_round_trips_and_rejects_truncation),
        UNIT(shard_key_ignores_only_the_paths),
        UNIT(section_is_found_in_every_elf_class_and_byte_order),
        UNIT(build_id_is_equal_in_the_file_and_in_memory),
        UNIT(dtlto_json_is_parsed_or_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
