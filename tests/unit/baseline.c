/* Fingerprints, and the baseline file. */
#include "summary/match/baseline.h"
#include "summary/match/baseline_query.h"
#include "summary/match/fingerprint.h"
#include "summary/match/match.h"
#include "summary/model/opcode.h"
#include "tests/support/modules.h"
#include "tests/support/unit.h"

#define FIRST "f 1#1 | 2.1>a 3#2\ninline/s 1#5\n"
#define SECOND "g 4#3\ninline/s 1#5\n"

static uint64_t compute_fingerprint(struct tp_arena *arena, const char *notation,
                                    bool include_callees)
{
    const struct tp_summary *module = module_parse(arena, "a.c", notation);
    const struct tp_body *body = module->functions[0]->bodies[TP_SNAPSHOT_INITIAL];
    return include_callees ? tp_fingerprint_function(module, body) : tp_fingerprint_structure(body);
}

static void fingerprints_cover_code_and_ignore_lines(struct tp_arena *arena)
{
    uint64_t original = compute_fingerprint(arena, "f 1#1 | 2>a.__uniq.1", true);
    assert_true(original == compute_fingerprint(arena, "g 7#1 | 9.2>a.__uniq.2", true));
    assert_true(original != compute_fingerprint(arena, "f 1#2 | 2>a", true));
    assert_true(original != compute_fingerprint(arena, "f 1#1 2>a", true));
    assert_true(original != compute_fingerprint(arena, "f 1#1 | 2>b", true));
    assert_true(compute_fingerprint(arena, "f 1>a", false) ==
                compute_fingerprint(arena, "f 1>b", false));
}

static struct tp_span encode_two_modules(struct tp_arena *arena, const char *first,
                                         const char *second)
{
    struct tp_baseline_builder *builder = tp_baseline_builder_create(arena);
    tp_baseline_add_summary(builder, module_parse(arena, "a.c", first));
    tp_baseline_add_summary(builder, module_parse(arena, "a.c", second));
    return tp_baseline_encode(builder);
}

static const struct tp_baseline *open_bytes(struct tp_arena *arena, struct tp_span bytes)
{
    const struct tp_baseline *baseline = nullptr;
    struct tp_error err;
    return tp_baseline_open_bytes(arena, "test", bytes, &baseline, &err) ? nullptr : baseline;
}

/* Returns NULL unless exactly one entry has `name`. */
static const struct tp_baseline_entry *find_by_name(const struct tp_baseline *baseline,
                                                    const char *name)
{
    uint64_t hash = tp_fingerprint_name(tp_span_from_string(name));
    struct tp_baseline_entries entries = tp_baseline_find(baseline, TP_BASELINE_NAME, hash, 9);
    return entries.count == 1 ? entries.items[0] : nullptr;
}

static void entries_round_trip_once_each_in_any_order(struct tp_arena *arena)
{
    struct tp_span bytes = encode_two_modules(arena, FIRST, SECOND);
    assert_true(tp_span_equals(bytes, encode_two_modules(arena, SECOND, FIRST)));
    const struct tp_baseline *baseline = open_bytes(arena, bytes);
    assert_non_null(find_by_name(baseline, "inline"));
    assert_null(find_by_name(baseline, "a"));

    const struct tp_summary *module = module_parse(arena, "a.c", FIRST);
    struct tp_ir_locations ir =
        tp_ir_locations_collect(arena, module->functions[0]->bodies[TP_SNAPSHOT_INITIAL]);
    tp_ir_locations_compute_hashes(arena, module, &ir, false);
    const struct tp_baseline_entry *entry = find_by_name(baseline, "f");
    assert_true(entry->fingerprint == compute_fingerprint(arena, FIRST, true));
    assert_true(entry->module_hash == tp_baseline_hash_module(module));
    assert_int_equal(entry->location_count, 3);
    for (uint32_t p = 0; p < entry->location_count; p++) {
        const struct tp_ir_location *a = &entry->locations[p], *b = &ir.items[p];
        assert_true(a->location == b->location && a->kind == b->kind &&
                    tp_location_hashes_equal(a->hashes, b->hashes));
    }
    assert_int_equal(tp_baseline_find(baseline, TP_BASELINE_MODULE, entry->module_hash, 3).count,
                     3);
    assert_int_equal(tp_baseline_find(baseline, TP_BASELINE_MODULE, entry->module_hash, 2).count,
                     0);
}

static void truncation_and_bit_flips_never_yield_a_wrong_entry(struct tp_arena *arena)
{
    struct tp_span bytes = encode_two_modules(arena, FIRST, SECOND);
    uint64_t expected = compute_fingerprint(arena, FIRST, true);
    size_t reported_count = 0;
    for (size_t offset = 0; offset < bytes.size; offset++) {
        assert_null(open_bytes(arena, (struct tp_span){bytes.data, offset}));
        char *corrupt = TP_COPY(arena, char, bytes.data, bytes.size);
        corrupt[offset] ^= 4;
        const struct tp_baseline *baseline =
            open_bytes(arena, (struct tp_span){corrupt, bytes.size});
        const struct tp_baseline_entry *entry = baseline ? find_by_name(baseline, "f") : nullptr;
        struct tp_error err;
        assert_true(!entry || entry->fingerprint == expected);
        reported_count += baseline && tp_baseline_get_status(baseline, &err) == TP_CORRUPT;
    }
    assert_true(reported_count > 50);
}

static void the_digest_covers_only_queried_entries(struct tp_arena *arena)
{
    const struct tp_baseline *queried = open_bytes(arena, encode_two_modules(arena, FIRST, SECOND));
    find_by_name(queried, "f");
    find_by_name(queried, "absent");
    const char *const variants[][2] = {
        {FIRST, "g 5#4"}, {"f 1#1 | 2.1>a 4#2", SECOND}, {FIRST, "absent 1"}};
    for (size_t e = 0; e < 3; e++) {
        const struct tp_baseline *other =
            open_bytes(arena, encode_two_modules(arena, variants[e][0], variants[e][1]));
        assert_true(tp_baseline_replay_queries(other, tp_baseline_encode_queries(queried)));
        assert_int_equal(tp_baseline_get_digest(other) == tp_baseline_get_digest(queried), e == 0);
    }
}

static void a_format_1_summary_from_llvm_19_matches_without_opcodes(struct tp_arena *arena)
{
    struct tp_summary *profiled = module_parse(arena, "a.c", "f 1>a 2#1 | 3#2 4#3 | 5#4 6#5");
    profiled->functions[0]->bodies[TP_SNAPSHOT_INITIAL]->sites[0].opcode_hash = TP_OPCODE_Call - 1;
    struct tp_baseline_builder *builder = tp_baseline_builder_create(arena);
    tp_baseline_add_summary(builder, profiled);
    struct tp_run *run =
        module_create_run(arena, module_parse(arena, "a.c", "f 1>a 2#2 | 7#3 8#4 | 9#5 10#6"),
                          "f:9:9\n 1: 9 a:9\n 3: 5\n 5: 9\n");
    run->baseline = open_bytes(arena, tp_baseline_encode(builder));
    tp_match_module(run);
    assert_string_equal(module_format_match(run, "f"), "moved 1 2 3 4 5 6");
    assert_int_equal(module_get_match(run, "f")->confidence_percent, 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(fingerprints_cover_code_and_ignore_lines),
        UNIT(entries_round_trip_once_each_in_any_order),
        UNIT(truncation_and_bit_flips_never_yield_a_wrong_entry),
        UNIT(the_digest_covers_only_queried_entries),
        UNIT(a_format_1_summary_from_llvm_19_matches_without_opcodes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
