/* Any two lines as a function's current and profiled names. */
#include "io/index/name_diff.h"
#include "tests/support/fuzzing.h"

#include <stdlib.h>

static void check_names(struct tp_arena *, struct tp_span bytes, struct tp_error *)
{
    const char *newline = bytes.size ? memchr(bytes.data, '\n', bytes.size) : nullptr;
    if (!newline)
        return;
    struct tp_span current = {bytes.data, (size_t)(newline - bytes.data)};
    struct tp_span profiled = {newline + 1, bytes.size - current.size - 1};
    struct tp_name_diff diff;
    if (!tp_name_diff_compute(profiled, profiled, &diff) || diff.count)
        abort();
    if (!tp_name_diff_compute(current, profiled, &diff))
        return;
    for (uint32_t i = 0; i < diff.count; i++)
        tp_token_get_identifier(diff.edits[i].current.text);
    tp_name_compute_token_key(current);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, check_names);
}
