/* A profile's recording section: what decodes must encode to a fixed point, and refresh. */
#include "io/profile/recording_section.h"
#include "io/profile/recording_refresh.h"
#include "tests/support/fuzzing.h"

#include <assert.h>

static void decode_input(struct tp_arena *arena, struct tp_span input, struct tp_error *err)
{
    struct tp_recording_section section;
    tp_recording_section_refresh(arena, input, input, &(struct tp_map){.arena = arena}, 0.5);
    if (tp_recording_section_decode(arena, (struct tp_input){"input", input}, &section, err))
        return;
    struct tp_span bytes = tp_recording_section_encode(&section);
    enum tp_status status =
        tp_recording_section_decode(arena, (struct tp_input){"again", bytes}, &section, err);
    assert(status == TP_OK && tp_recording_section_encode(&section).size == bytes.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, decode_input);
}
