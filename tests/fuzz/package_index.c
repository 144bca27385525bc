/* The unit index of a DWARF package. The input starts with the id of the unit to find. */
#include "tools/command/record/package_index.h"
#include "io/base/cursor.h"
#include "tests/support/fuzzing.h"

#include <assert.h>
#include <dwarf.h>

static void parse_input(struct tp_arena *, struct tp_span input, struct tp_error *)
{
    struct tp_cursor in = tp_cursor_create("input", input);
    uint64_t unit_id = tp_cursor_read_fixed(&in, sizeof unit_id);
    struct tp_span index = tp_cursor_read_bytes(&in, tp_cursor_get_remaining(&in));
    struct tp_span part = tp_package_index_find(index, unit_id, DW_SECT_ABBREV, input);
    assert(!part.size ||
           (part.data >= input.data && part.data + part.size <= input.data + input.size));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, parse_input);
}
