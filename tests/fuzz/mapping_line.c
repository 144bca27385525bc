/* The lines of /proc/PID/maps. */
#include "tools/command/record/shadow/mapping_line.h"
#include "tests/support/fuzzing.h"

#include <assert.h>

static void parse_input(struct tp_arena *arena, struct tp_span input, struct tp_error *)
{
    for (char *rest = tp_arena_printf(arena, "%.*s", TP_SPAN_ARGS(input)); rest;) {
        char *line = strsep(&rest, "\n");
        struct tp_mapping mapping;
        if (!tp_mapping_line_parse(line, &mapping))
            continue;
        assert(mapping.start < mapping.end);
        assert(mapping.name >= line && mapping.name <= line + strlen(line));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, parse_input);
}
