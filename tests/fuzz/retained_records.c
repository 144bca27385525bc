/* A refreshed profile's section of retained records, without its checksum. */
#include "io/index/retained_records.h"
#include "io/base/hash.h"
#include "tests/support/fuzzing.h"

#include <assert.h>

static void decode_input(struct tp_arena *arena, struct tp_span input, struct tp_error *err)
{
    struct tp_buffer *section = tp_buffer_new(arena);
    tp_buffer_write_bytes(section, input.data, input.size);
    tp_buffer_write_fixed(section, tp_hash_bytes(0, input), sizeof(uint64_t));
    struct tp_retained_records retained, copy;
    struct tp_input encoded = {"input", tp_buffer_get_span(section)};
    if (tp_retained_records_decode(arena, encoded, &retained, err))
        return;
    tp_retained_records_find(&retained, 1);
    encoded.bytes = tp_retained_records_encode(arena, &retained);
    enum tp_status status = tp_retained_records_decode(arena, encoded, &copy, err);
    assert(status == TP_OK && copy.count == retained.count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, decode_input);
}
