/* The section of retained records, and the views that it gives to held jobs. */
#include "io/index/retained_records.h"
#include "io/base/hash.h"
#include "io/index/build.h"
#include "io/index/query_list.h"
#include "tests/support/indexes.h"
#include "tests/support/profiles.h"
#include "tests/support/unit.h"
#include "tools/command/report/job_view.h"

#include <stdcountof.h>

enum {
    FUNCTION_COUNT = 12,
    JOB_COUNT = 6,
    QUERY_COUNT = 4
};

static const struct tp_index *open_index(struct tp_arena *arena, struct tp_span profile)
{
    const struct tp_index *index = nullptr;
    struct tp_input table = {"", unit_index_bytes(arena, profile, nullptr)};
    assert_int_equal(tp_index_open_memory(arena, table, &index, &(struct tp_error){}), TP_OK);
    return index;
}

static struct tp_span encode_entries(struct tp_arena *arena,
                                     const struct tp_retained_entry *entries, uint32_t entry_count)
{
    return tp_retained_records_encode(
        arena, &(struct tp_retained_records){
                   .count = entry_count,
                   .entries = TP_COPY(arena, struct tp_retained_entry, entries, entry_count)});
}

static enum tp_status decode_section(struct tp_arena *arena, struct tp_span section)
{
    return tp_retained_records_decode(arena, (struct tp_input){"", section},
                                      &(struct tp_retained_records){}, &(struct tp_error){});
}

static void an_entry_must_be_valid_and_unique(struct tp_arena *arena)
{
    struct tp_access_log log =
        tp_access_log_create(arena, open_index(arena, tp_span_from_string("f:9:0\n 1: 9\n")));
    const struct tp_entry_id id = {TP_ENTRY_RECORD, tp_guid_compute(tp_span_from_string("f"))};
    struct tp_span record;
    assert_true(tp_access_log_read_value(&log, id.kind, id.key, &record));
    const struct tp_retained_entry valid[] = {{0, id, false, record},
                                              {1, id, false, record},
                                              {2, id, true, {}},
                                              {0, {TP_ENTRY_PRELINK_DIGEST, 7}, false, {}},
                                              {0, id, true, {}}};
    assert_int_equal(decode_section(arena, encode_entries(arena, valid, 4)), TP_OK);
    assert_int_equal(decode_section(arena, encode_entries(arena, valid, 5)), TP_CORRUPT);
    const struct tp_retained_entry invalid[] = {{1, {id.kind, id.key + 1}, false, record},
                                                {1, id, false, {}},
                                                {1, id, true, record},
                                                {0, {TP_ENTRY_THRESHOLDS, 0}, false, record},
                                                {0, {TP_ENTRY_JOB_VIEW, 1}, true, {}}};
    for (size_t i = 0; i < countof(invalid); i++)
        assert_int_equal(decode_section(arena, encode_entries(arena, &invalid[i], 1)), TP_CORRUPT);
}

/* The first byte is the index version, and a section of another one is ignored. */
static void truncation_and_changed_bytes_are_errors(struct tp_arena *arena)
{
    const struct tp_retained_entry entries[] = {
        {1, {TP_ENTRY_CALLERS, 5}, false, tp_span_from_string("any bytes")},
        {1, {TP_ENTRY_RECORD, 6}, true, {}}};
    struct tp_span section = encode_entries(arena, entries, countof(entries));
    assert_int_equal(decode_section(arena, section), TP_OK);
    for (size_t offset = 1; offset < section.size; offset++) {
        assert_int_equal(decode_section(arena, (struct tp_span){section.data, offset}), TP_CORRUPT);
        char *changed = TP_COPY(arena, char, section.data, section.size);
        changed[offset] ^= 2;
        assert_int_equal(decode_section(arena, (struct tp_span){changed, section.size}),
                         TP_CORRUPT);
    }
}

static void the_documented_section_has_its_bytes(struct tp_arena *arena)
{
    const struct tp_retained_entry entries[] = {
        {0, {TP_ENTRY_JOB_VIEW, 9}, false, {"\1\0\0\0\0\0\0\0", 8}},
        {1, {TP_ENTRY_RECORD, tp_guid_compute(tp_span_from_string("g"))}, true, {}}};
    static const char expected[] = "\x03\x00\x1e\x09\0\0\0\0\0\0\0\x08\x01\0\0\0\0\0\0\0"
                                   "\x01\x01\xb2\xf5\xff\x47\x43\x66\x71\xb6\x00";
    struct tp_span section = encode_entries(arena, entries, countof(entries));
    assert_int_equal(section.size, sizeof expected - 1 + sizeof(uint64_t));
    assert_memory_equal(section.data, expected, sizeof expected - 1);
}

/* Each function may be absent, and calls another one. */
static struct tp_profile *draw_profile(struct tp_arena *arena, uint64_t *seed)
{
    const char *text = "main:1:0\n 1: 1\n";
    for (int i = 0; i < FUNCTION_COUNT; i++)
        if (unit_draw_random(seed, 4))
            text = tp_arena_printf(arena, "%sf%d:1000:5\n 1: %u f%u:200\n", text, i,
                                   200 + unit_draw_random(seed, 2),
                                   unit_draw_random(seed, FUNCTION_COUNT));
    return unit_profile(arena, tp_span_from_string(text));
}

/* Makes the queries of a job, of which later ones depend on earlier results. */
static struct tp_replay_result run_job(struct tp_arena *arena, const struct tp_index *index,
                                       uint32_t job)
{
    struct tp_replay_result result = {TP_NEW(arena, struct tp_summary, 1),
                                      tp_lookup_new(arena, index), false};
    result.summary->module = tp_span_from_string(tp_arena_printf(arena, "%u.c", job));
    tp_lookup_select_view(result.lookup, tp_summary_get_job_key(result.summary));
    uint64_t seed = job + 1;
    for (int i = 0; i < QUERY_COUNT; i++) {
        const struct tp_record *record = unit_record(
            result.lookup, tp_arena_printf(arena, "f%u", unit_draw_random(&seed, FUNCTION_COUNT)));
        struct tp_guid_list callers =
            record ? tp_lookup_find_callers(result.lookup, record->function.canonical_guid)
                   : (struct tp_guid_list){};
        if (callers.count)
            tp_lookup_get_record(result.lookup, callers.guids[0]);
    }
    tp_lookup_get_thresholds(result.lookup);
    return result;
}

/* Also checks that the queries give that digest when replayed, and from an extracted index. */
static uint64_t get_job_digest(struct tp_arena *arena, const struct tp_index *index, uint32_t job)
{
    const struct tp_lookup *lookup = run_job(arena, index, job).lookup;
    struct tp_lookup *others[] = {tp_lookup_new(arena, index),
                                  unit_lookup_over(arena, tp_lookup_extract_index(lookup))};
    for (size_t i = 0; i < countof(others); i++) {
        assert_true(tp_lookup_replay_queries(others[i], tp_lookup_encode_queries(lookup)));
        assert_int_equal(tp_lookup_get_digest(others[i]), tp_lookup_get_digest(lookup));
    }
    return tp_lookup_get_digest(lookup);
}

/* Returns the index of `profile` with the views of the jobs in the bit set `held_jobs`. */
static const struct tp_index *hold_jobs(struct tp_rebuild_model *model, struct tp_profile *profile,
                                        uint32_t held_jobs)
{
    struct tp_arena *arena = model->arena;
    struct tp_job_view_list views = {};
    for (uint32_t job = 0; job < JOB_COUNT; job++) {
        const struct tp_replay_pair replays = {run_job(arena, model->old_index, job),
                                               run_job(arena, model->new_index, job)};
        struct tp_job_view view = tp_job_view_collect(arena, arena, model, &replays);
        *TP_PUSH(arena, views.items, views.count) = view;
        tp_rebuild_model_add_error(model, view.job_key, 0);
        model->changes[job].is_held = held_jobs >> job & 1;
    }
    struct tp_retained_records retained = {.index_by_hash.arena = arena};
    tp_job_views_retain(views, model, &retained);
    profile->retained_section = tp_retained_records_encode(arena, &retained);
    return open_index(arena, unit_profile_extbinary(profile, false));
}

static void held_jobs_keep_their_results_and_others_get_new_ones(struct tp_arena *arena)
{
    uint64_t seed = 1;
    const struct tp_index *index =
        open_index(arena, unit_profile_extbinary(draw_profile(arena, &seed), false));
    for (int step = 0; step < 40; step++) {
        uint64_t same_seed = seed;
        struct tp_rebuild_model model = tp_rebuild_model_create(arena);
        model.old_index = index;
        model.new_index =
            open_index(arena, unit_profile_extbinary(draw_profile(arena, &same_seed), false));
        struct tp_profile *profile = draw_profile(arena, &seed);
        uint32_t held_jobs = unit_draw_random(&seed, 1 << JOB_COUNT);
        held_jobs |= unit_draw_random(&seed, 1 << JOB_COUNT);
        index = hold_jobs(&model, profile, held_jobs);
        for (uint32_t job = 0; job < JOB_COUNT; job++) {
            uint64_t old_digest = get_job_digest(arena, model.old_index, job),
                     new_digest = get_job_digest(arena, model.new_index, job);
            assert_int_not_equal(old_digest, new_digest);
            assert_int_equal(get_job_digest(arena, index, job),
                             held_jobs >> job & 1 ? old_digest : new_digest);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(an_entry_must_be_valid_and_unique),
        UNIT(truncation_and_changed_bytes_are_errors),
        UNIT(the_documented_section_has_its_bytes),
        UNIT(held_jobs_keep_their_results_and_others_get_new_ones),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
