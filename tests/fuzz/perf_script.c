/* The lines of `perf script`. */
#include "tools/command/record/perf_script.h"
#include "tests/support/fuzzing.h"

#include <assert.h>

static void parse_input(struct tp_arena *arena, struct tp_span input, struct tp_error *)
{
    char *rest = tp_arena_printf(arena, "%.*s", TP_SPAN_ARGS(input));
    struct tp_perf_line line = {};
    while (rest) {
        char *text = strsep(&rest, "\n");
        const char *end = text + strlen(text);
        tp_perf_line_parse(text, &line);
        assert(line.branch_count <= TP_MAX_BRANCH_RECORDS);
        assert(line.kind != TP_PERF_LINE_MAPPING || (line.path >= text && line.path <= end));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, parse_input);
}
