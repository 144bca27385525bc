#include "tools/command/launcher/manifest.h"
#include "tests/support/unit.h"

static void manifest_round_trips_and_is_empty_when_truncated(struct tp_arena *arena)
{
    struct tp_manifest_entries entries = {
        2, {{{{1}}, {{"p", 1}, {"", 0}, {"", 0}, 1}}, {{{2}}, {{"q", 1}, {"b", 1}, {"l", 1}, 2}}}};
    struct tp_span bytes = tp_manifest_encode(arena, &entries);
    for (size_t size = 0; size < bytes.size; size++) {
        /* A copy of exactly that size, so that the sanitizer sees a read past it. */
        struct tp_span truncated = {TP_COPY(arena, char, bytes.data, size), size};
        assert_int_equal(tp_manifest_decode(truncated).count, 0);
    }
    entries = tp_manifest_decode(bytes);
    assert_int_equal(entries.count, 2);
    assert_int_equal(entries.items[1].result_key.bytes[0], 2);
    assert_true(
        tp_span_equals(entries.items[1].dependencies.baseline_queries, tp_span_from_string("b")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(manifest_round_trips_and_is_empty_when_truncated)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
