/* The query log that the index and the baseline share. */
#include "io/index/query_log.h"
#include "tests/support/unit.h"

/* An input in which a query's result is its argument times `factor`. */
struct test_input {
    uint64_t factor;
    unsigned evaluation_count;
};

static uint64_t evaluate_product(void *context, struct tp_query query, void *result)
{
    struct test_input *input = context;
    input->evaluation_count++;
    return *(uint64_t *)result = tp_query_get_u64(query) * input->factor;
}

static struct tp_query_log *create_log(struct tp_arena *arena, struct test_input *input)
{
    return tp_query_log_new(
        arena, (struct tp_query_evaluator){evaluate_product, input, sizeof(uint64_t), 2});
}

static void query_is_evaluated_once_and_its_result_does_not_move(struct tp_arena *arena)
{
    struct test_input input = {.factor = 3};
    struct tp_query_log *log = create_log(arena, &input);
    const uint64_t *result = tp_query_log_get_result_u64(log, 0, 5);
    for (uint64_t argument = 0; argument < 100; argument++)
        tp_query_log_get_result_u64(log, 1, argument);
    assert_ptr_equal(tp_query_log_get_result_u64(log, 0, 5), result);
    assert_int_equal(*result, 15);
    assert_int_equal(input.evaluation_count, 101);
}

static void replay_detects_a_changed_result(struct tp_arena *arena)
{
    struct test_input input = {.factor = 3}, changed_input = {.factor = 4};
    struct tp_query_log *log = create_log(arena, &input);
    tp_query_log_get_result_u64(log, 1, 9);
    tp_query_log_get_result_u64(log, 0, 2);
    struct tp_span queries = tp_query_log_encode(log);

    struct tp_query_log *same = create_log(arena, &input),
                        *changed = create_log(arena, &changed_input);
    assert_true(tp_query_log_replay(same, queries) && tp_query_log_replay(changed, queries));
    assert_int_equal(tp_query_log_get_digest(same), tp_query_log_get_digest(log));
    assert_int_not_equal(tp_query_log_get_digest(changed), tp_query_log_get_digest(log));
    assert_true(tp_span_equals(tp_query_log_encode(same), queries));
}

static void corrupt_queries_are_rejected(struct tp_arena *arena)
{
    struct test_input input = {};
    struct tp_query_log *log = create_log(arena, &input);
    tp_query_log_get_result_u64(log, 1, 9);
    struct tp_span queries = tp_query_log_encode(log);
    for (size_t size = 0; size < queries.size; size++)
        assert_false(tp_query_log_replay(log, (struct tp_span){queries.data, size}));
    assert_false(tp_query_log_replay(log, tp_span_from_string("\1\2\1x"))); /* kind 2 */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(query_is_evaluated_once_and_its_result_does_not_move),
        UNIT(replay_detects_a_changed_result),
        UNIT(corrupt_queries_are_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
