/* Any bytes as a remapping file, whose comment lines are then remapped as names. */
#include "io/index/demangle.h"
#include "io/index/remap.h"
#include "tests/support/fuzzing.h"

static void check_remapping(struct tp_arena *arena, struct tp_span bytes, struct tp_error *err)
{
    const struct tp_input input = {"fuzz", bytes};
    struct tp_remapping *remapping = nullptr;
    if (tp_remapping_read(arena, input, &remapping, err) != TP_OK)
        return;
    const char *position = bytes.data, *end = position + bytes.size;
    while (position < end && (position = memchr(position, '#', (size_t)(end - position)))) {
        struct tp_span name = {++position, 0};
        for (; position < end && *position != '\n'; position++)
            name.size++;
        tp_remapping_compute_key(remapping, name);
        tp_name_hash_base_name(name);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, check_remapping);
}
