/* The forms of line that `perf script` prints. */
#include "tools/command/record/perf_script.h"
#include "tests/support/unit.h"

static struct tp_perf_line parse_line(struct tp_arena *arena, const char *text,
                                      enum tp_perf_line_kind expected_kind)
{
    struct tp_perf_line line = {};
    tp_perf_line_parse(tp_arena_printf(arena, "%s", text), &line);
    assert_int_equal(line.kind, expected_kind);
    return line;
}

static void mapping_keeps_a_path_with_spaces(struct tp_arena *arena)
{
    struct tp_perf_line line =
        parse_line(arena,
                   "my prog 7 12.000001: PERF_RECORD_MMAP2 7/8: [0x5000(0x2000) @ 0x1000 fe:00 12 "
                   "0]: r-xp /a b/my prog\r\n",
                   TP_PERF_LINE_MAPPING);
    assert_true(line.pid == 7 && line.address == 0x5000 && line.size_bytes == 0x2000 &&
                line.file_offset == 0x1000);
    assert_string_equal(line.path, "/a b/my prog");
    line = parse_line(arena, "PERF_RECORD_MMAP 3/3: [0x400000(0x1000) @ 0]: x /p",
                      TP_PERF_LINE_MAPPING);
    assert_string_equal(line.path, "/p");
    parse_line(arena, "PERF_RECORD_MMAP2 3/3: [0x9000(0x1000) @ 0 00:00 0 0]: rw-p /p",
               TP_PERF_LINE_OTHER);
}

static void task_events_name_their_processes(struct tp_arena *arena)
{
    struct tp_perf_line line =
        parse_line(arena, " 20 PERF_RECORD_FORK(26:27):(20:21)", TP_PERF_LINE_FORK);
    assert_true(line.pid == 26 && line.parent_pid == 20);
    assert_int_equal(
        parse_line(arena, " 26 PERF_RECORD_COMM exec: a:b:26/26", TP_PERF_LINE_EXEC).pid, 26);
    parse_line(arena, " 26 PERF_RECORD_COMM: worker:26/27", TP_PERF_LINE_OTHER);
}

static void address_is_found_among_any_fields(struct tp_arena *arena)
{
    static const char *const texts[] = {
        "  4005d7",
        " 12 4005d7",
        " 12/13 4005d7",
        "4005d7 main+0x10 (/p)",
        " face 12 [001] 5.000001: 250000 cpu-clock:u: 4005d7 add (/p)",
        " a b 12 5.000001: 1 cycles: 4005d7 ns::f(int, char)+0x10 (/p)"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        assert_int_equal(parse_line(arena, texts[i], TP_PERF_LINE_ADDRESS_SAMPLE).address,
                         0x4005d7);
    assert_int_equal(parse_line(arena, texts[2], TP_PERF_LINE_ADDRESS_SAMPLE).pid, 12);
}

static void call_chains_and_comments_are_not_samples(struct tp_arena *arena)
{
    parse_line(arena, "p 12 5.000001: 250000 cpu-clock:u: ", TP_PERF_LINE_OTHER);
    parse_line(arena, "\t  b48 main+0x208 (/p)", TP_PERF_LINE_CALL_FRAME);
    parse_line(arena, "# 0x1/0x2/P/-/-/0", TP_PERF_LINE_OTHER);
    parse_line(arena, "\n", TP_PERF_LINE_OTHER);
}

static void branch_records_keep_their_order(struct tp_arena *arena)
{
    struct tp_perf_line line =
        parse_line(arena, " 9 40 0x30/0x40/P/-/-/8/COND/-  0x10(/a/p)/0x20(/a/p)/M/-/-/1",
                   TP_PERF_LINE_BRANCH_SAMPLE);
    assert_true(line.pid == 9 && line.branch_count == 2);
    assert_true(line.branches[0].source == 0x30 && line.branches[0].target == 0x40);
    assert_true(line.branches[1].source == 0x10 && line.branches[1].target == 0x20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(mapping_keeps_a_path_with_spaces),  UNIT(task_events_name_their_processes),
        UNIT(address_is_found_among_any_fields), UNIT(call_chains_and_comments_are_not_samples),
        UNIT(branch_records_keep_their_order),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
