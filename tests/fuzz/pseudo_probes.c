/* The pseudo-probe sections of a program whose only function is main. The input is the length of
 * .pseudo_probe_desc as ULEB128, that section, and .pseudo_probe. */
#include "io/base/cursor.h"
#include "tests/support/fuzzing.h"
#include "tools/command/record/code_map.h"

#include <assert.h>

static void decode_input(struct tp_arena *arena, struct tp_span input, struct tp_error *)
{
    struct tp_symbol symbol = {"main", 0x1000, 0x1000};
    struct tp_counted_interval interval = {0x1000, 0x1100, 1};
    struct tp_cursor in = tp_cursor_create("input", input);
    struct tp_object_file file = {.function_count = 1, .functions = &symbol};
    file.probe_descriptors = tp_cursor_read_span(&in);
    file.probes = tp_cursor_read_bytes(&in, tp_cursor_get_remaining(&in));
    struct tp_code_map map = {.arena = arena,
                              .profile = tp_profile_new(arena),
                              .file = &file,
                              .counts = &(struct tp_address_counts){1, &interval}};
    if (!tp_code_map_add_probes(&map))
        return;
    tp_code_map_sort_spans(&map);
    for (uint32_t i = 0; i < map.span_count; i++) {
        assert(tp_code_map_find_span(&map, map.spans[i].address));
        assert(map.profile->frames[map.spans[i].frame].depth <= TP_MAX_DEPTH);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, decode_input);
}
