/* A baseline file, and stored queries. Each input is tried as a whole file, and as the one entry
 * of a file whose checksum is right, against which a module is then matched. */
#include "summary/match/baseline.h"
#include "io/base/buffer.h"
#include "io/base/hash.h"
#include "summary/match/baseline_query.h"
#include "summary/match/fingerprint.h"
#include "summary/match/match.h"
#include "tests/support/fuzzing.h"
#include "tests/support/modules.h"

static struct tp_span wrap_entry_in_file(struct tp_arena *arena, struct tp_span entry)
{
    struct tp_buffer *contents = tp_buffer_new(arena), *out = tp_buffer_new(arena);
    tp_buffer_write_fixed(
        contents, tp_hash_add(TP_BASELINE_NAME, tp_fingerprint_name(tp_span_from_string("f"))), 8);
    tp_buffer_write_fixed(contents, 0, 8);
    tp_buffer_write_fixed(contents, tp_hash_bytes(0, entry), 8);
    tp_buffer_write_span(contents, entry);
    tp_buffer_write_bytes(out, "TPBASE\r\n", 8);
    tp_buffer_write_fixed(out, TP_BASELINE_VERSION, 8);
    tp_buffer_write_fixed(out, 1, 8);
    tp_buffer_write_fixed(out, 32 + contents->size, 8);
    tp_buffer_write_bytes(out, contents->data, contents->size);
    return tp_buffer_get_span(out);
}

static void match_with_input(struct tp_arena *arena, struct tp_span input, struct tp_error *err)
{
    const struct tp_span files[] = {input, wrap_entry_in_file(arena, input)};
    for (size_t f = 0; f < 2; f++) {
        struct tp_run *run =
            module_create_run(arena, module_parse(arena, "a.c", "f 1#1 | 3>a 4#2\ng 1"),
                              "f:9:9\n 1: 9\n 2: 9 a:9\nh:9:9\n 1: 9\n");
        if (tp_baseline_open_bytes(arena, "input", files[f], &run->baseline, err))
            continue;
        tp_match_module(run);
        tp_baseline_replay_queries(run->baseline, input);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, match_with_input);
}
