#include "tools/plugin/interface/stage_payload.h"
#include "tests/support/unit.h"

static void payload_is_found_only_when_complete(struct tp_arena *arena)
{
    struct tp_stage_payload payload = {tp_span_from_string("pre"),
                                       tp_span_from_string("post"),
                                       {tp_span_from_string("p"), tp_span_from_string("b"),
                                        tp_span_from_string("l"), 7},
                                       true,
                                       300,
                                       false},
                            decoded;
    struct tp_span bytes = tp_stage_payload_encode(arena, &payload);
    struct tp_buffer *file = tp_buffer_new(arena);
    tp_buffer_write_bytes(file, bytes.data, bytes.size - 1); /* a truncated payload */
    tp_buffer_write_bytes(file, bytes.data, bytes.size);
    for (size_t size = 0; size <= file->size; size++) {
        struct tp_cursor in =
            tp_cursor_create("", (struct tp_span){TP_COPY(arena, char, file->data, size), size});
        assert_int_equal(tp_stage_payload_find_next(&in, &decoded), size == file->size);
    }
    assert_true(tp_span_equals(tp_stage_payload_encode(arena, &decoded), bytes));
    assert_true(tp_span_equals(decoded.postlink, payload.postlink));
    assert_int_equal(decoded.sample_count, 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(payload_is_found_only_when_complete)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
