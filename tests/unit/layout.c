#include "io/base/hash.h"
#include "postlink/block_layout.h"
#include "postlink/block_placement.h"
#include "tests/support/unit.h"
#include "tools/command/launcher/function_order.h"
#include "tools/command/launcher/layout_result.h"

#define LENGTH(array) (uint32_t)(sizeof(array) / sizeof *(array))
#define BLOCK(index, count) {TP_MACHINE_COUNT_BLOCK, index, 0, count}
#define EDGE(source, target, count) {TP_MACHINE_COUNT_EDGE, source, target, count}
#define BYTES(count) {TP_MACHINE_COUNT_BYTES, 0, 0, count}
#define CALL(name, count)                                                                          \
    {TP_MACHINE_COUNT_CALL, 0, tp_guid_compute(tp_span_from_string(name)), count}
#define SUCCESSORS(...)                                                                            \
    .successor_count = LENGTH(((uint32_t[]){__VA_ARGS__})), .successors = (uint32_t[])             \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define FUNCTION(name, hash, ...)                                                                  \
    create_function(arena, (struct tp_span){name, sizeof name}, hash,                              \
                    (struct tp_machine_count[]){__VA_ARGS__},                                      \
                    LENGTH(((struct tp_machine_count[]){__VA_ARGS__})))

constexpr uint32_t CODE_HASH = 7;

static struct tp_recorded_function create_function(struct tp_arena *arena, struct tp_span names,
                                                   uint32_t code_hash,
                                                   const struct tp_machine_count *items,
                                                   uint32_t item_count)
{
    struct tp_recorded_function function = {
        .names = names, .code_hash = code_hash, .executed_size_bytes = 100};
    for (uint32_t i = 0; i < item_count; i++)
        *TP_PUSH(arena, function.items, function.item_count) = items[i];
    return function;
}

static struct tp_span encode_functions(struct tp_arena *arena,
                                       struct tp_recorded_function *functions, uint32_t count)
{
    struct tp_buffer *out = tp_buffer_new(arena);
    tp_recorded_functions_write(out, &(struct tp_recorded_function_list){count, functions});
    return tp_buffer_get_span(out);
}

static void equal_functions_are_summed_and_truncation_is_detected(struct tp_arena *arena)
{
    struct tp_recorded_function functions[] = {FUNCTION("f", 7, EDGE(0, 1, 5), BLOCK(0, 9)),
                                               FUNCTION("f", 7, BLOCK(0, 1))};
    static const char expected[] = "\x01\x02"
                                   "f\0\x07\x64\x02"
                                   "\x01\x00\x00\x0a"
                                   "\x02\x00\x01\x05";
    struct tp_span bytes = encode_functions(arena, functions, LENGTH(functions));
    assert_true(tp_span_equals(bytes, (struct tp_span){expected, sizeof expected - 1}));
    for (size_t size = 0; size <= bytes.size; size++) {
        struct tp_cursor in =
            tp_cursor_create("", (struct tp_span){TP_COPY(arena, char, bytes.data, size), size});
        assert_int_equal(tp_recorded_functions_read(arena, &in).count, size == bytes.size);
        assert_int_equal(in.failed, size < bytes.size);
    }
}

static struct tp_layout_slice get_slice(struct tp_arena *arena, struct tp_span index,
                                        const char *first_name, const char *second_name)
{
    struct tp_buffer *queries = tp_buffer_new(arena);
    tp_layout_index_add_query(queries, tp_span_from_string(first_name));
    tp_layout_index_add_query(queries, tp_span_from_string(second_name));
    return tp_layout_index_get_slice(arena, index, tp_buffer_get_span(queries));
}

static void slice_is_empty_without_a_hot_function(struct tp_arena *arena)
{
    struct tp_layout_entry entries[] = {{FUNCTION("hot.llvm.1\0alias", 1, BLOCK(0, 900)), true},
                                        {FUNCTION("warm", 2, BLOCK(0, 1)), false},
                                        {FUNCTION("native", 0, BYTES(5000)), true}};
    struct tp_span index = tp_layout_index_encode(arena, entries, LENGTH(entries));
    assert_int_equal(get_slice(arena, index, "warm", "native").count, 0);
    struct tp_layout_slice slice = get_slice(arena, index, "warm", "hot.llvm.2");
    assert_true(slice.count == 2 && slice.results[0].size && slice.results[1].size);
    struct tp_layout_slice aliased = get_slice(arena, index, "absent", "alias");
    assert_int_equal(aliased.results[0].size, 0);
    assert_true(tp_span_equals(aliased.results[1], slice.results[1]));
}

static void callee_follows_its_most_frequent_caller(struct tp_arena *arena)
{
    struct tp_layout_entry entries[] = {
        {FUNCTION("leaf", 1, BYTES(9000)), true},
        {FUNCTION("other\0alias", 2, BYTES(8000), CALL("leaf", 10), CALL("absent", 99)), true},
        {FUNCTION("loop", 3, BYTES(3000), CALL("leaf", 90)), true},
        {FUNCTION("main", 4, BYTES(2), CALL("setup", 1)), false},
        {FUNCTION("setup", 5, BYTES(1)), false}};
    struct tp_span order = tp_function_order_compute(arena, entries, LENGTH(entries));
    assert_string_equal(tp_arena_printf(arena, "%.*s", TP_SPAN_ARGS(order)),
                        "other\nalias\nloop\nleaf\nmain\nsetup\n");
}

static void keep_order(const struct tp_weighted_graph *graph, uint64_t *order)
{
    for (size_t i = 0; i < graph->node_count; i++)
        order[i] = i;
}

static enum tp_status lay_out(struct tp_arena *arena, struct tp_machine_block *blocks,
                              uint32_t block_count, struct tp_recorded_function record)
{
    struct tp_error err;
    struct tp_machine_function function = {
        .block_count = block_count, .blocks = blocks, .order_nodes = keep_order};
    return tp_block_layout_compute(&function, CODE_HASH, encode_functions(arena, &record, 1), &err);
}

static void changed_function_is_not_laid_out(struct tp_arena *arena)
{
    struct tp_machine_block block = {.instruction_count = 1};
    assert_int_equal(lay_out(arena, &block, 1, FUNCTION("f", CODE_HASH + 1, BLOCK(0, 1))),
                     TP_NOT_FOUND);
}

static void empty_block_takes_the_count_of_its_path(struct tp_arena *arena)
{
    struct tp_machine_block blocks[] = {{.instruction_count = 2, SUCCESSORS(1, 2)},
                                        {.instruction_count = 99},
                                        {.instruction_count = 0, SUCCESSORS(3)},
                                        {.instruction_count = 3, SUCCESSORS(3, 1)}};
    assert_int_equal(lay_out(arena, blocks, LENGTH(blocks),
                             FUNCTION("f", CODE_HASH, BLOCK(0, 1), BLOCK(3, 50), BLOCK(9, 1),
                                      EDGE(0, 3, 1), EDGE(3, 3, 49), EDGE(1, 9, 5))),
                     TP_OK);
    assert_true(blocks[2].position == 1 && blocks[3].position == 2 && blocks[1].position == 3);
    assert_true(blocks[1].is_split && !blocks[2].is_split);
    assert_true(blocks[3].is_aligned && !blocks[2].is_aligned);
    assert_int_equal(blocks[0].hottest_successor, 2);
}

static void landing_pads_stay_in_one_section(struct tp_arena *arena)
{
    struct tp_machine_block blocks[] = {{.instruction_count = 2, SUCCESSORS(1, 2, 3)},
                                        {.instruction_count = 99},
                                        {.instruction_count = 9, .is_landing_pad = true},
                                        {.instruction_count = 9, .is_landing_pad = true}};
    lay_out(arena, blocks, LENGTH(blocks), FUNCTION("f", CODE_HASH, BLOCK(0, 1)));
    assert_true(blocks[1].is_split && blocks[2].is_split && blocks[3].is_split);
    lay_out(arena, blocks, LENGTH(blocks), FUNCTION("f", CODE_HASH, BLOCK(0, 1), BLOCK(3, 1)));
    assert_true(blocks[1].is_split && !blocks[2].is_split && !blocks[3].is_split);
}

static bool allow_duplication(void *self, uint32_t block_index)
{
    *(unsigned *)self |= 1U << block_index;
    return true;
}

/* Both sides of a diamond reach a loop's latch, and block 1 needs a jump for that. Returns a bit
 * for each block that gets a copy of its successor. */
static unsigned place_diamond(struct tp_arena *arena, uint32_t latch_size, double backward_count,
                              double min_saved_count)
{
    struct tp_machine_block blocks[] = {
        {.instruction_count = 2,
         SUCCESSORS(1, 2),
         .count = 1000,
         .edge_counts = (double[]){400, 600}},
        {.instruction_count = 2, SUCCESSORS(3), .count = 400, .edge_counts = (double[]){400}},
        {.instruction_count = 2, SUCCESSORS(3), .count = 600, .edge_counts = (double[]){600}},
        {.instruction_count = latch_size,
         SUCCESSORS(0, 4),
         .count = 1000,
         .edge_counts = (double[]){backward_count, 1000 - backward_count}},
        {.instruction_count = 1, .count = 1000 - backward_count}};
    unsigned duplicated = 0;
    struct tp_machine_function function = {.block_count = LENGTH(blocks),
                                           .blocks = blocks,
                                           .order_nodes = keep_order,
                                           .duplicate_successor = allow_duplication,
                                           .self = &duplicated};
    tp_block_placement_plan(arena, &function, min_saved_count);
    assert_int_equal(blocks[1].hottest_successor, duplicated ? 0 : 3);
    assert_float_equal(blocks[3].count, duplicated ? 600 : 1000, 0.01);
    return duplicated;
}

static void jump_is_replaced_if_the_copy_saves_enough_taken_branches(struct tp_arena *arena)
{
    assert_int_equal(place_diamond(arena, 3, 750, 100), 1U << 1);
    assert_int_equal(place_diamond(arena, 4, 750, 100), 0);
    assert_int_equal(place_diamond(arena, 3, 700, 100), 0);
    assert_int_equal(place_diamond(arena, 17, 750, 1), 0);
}

static void default_of_a_jump_table_is_mostly_out_of_range(struct tp_arena *)
{
    struct tp_machine_block blocks[] = {
        {.instruction_count = 2, SUCCESSORS(1, 2), .count = 100, .edge_counts = (double[]){60, 40}},
        {.instruction_count = 1,
         SUCCESSORS(2, 3),
         .count = 60,
         .edge_counts = (double[]){40, 20},
         .has_indirect_branch = true,
         .has_range_check = true},
        {.instruction_count = 1, .count = 80},
        {.instruction_count = 1, .count = 20}};
    struct tp_machine_function function = {
        .block_count = LENGTH(blocks), .blocks = blocks, .order_nodes = keep_order};
    struct tp_error err;
    assert_int_equal(tp_block_placement_compute(&function, 1, &err), TP_OK);
    assert_int_equal(blocks[0].hottest_successor, 2);
    assert_int_equal(blocks[1].hottest_successor, 3);
}

static void result_round_trips_and_truncation_is_detected(struct tp_arena *arena)
{
    struct tp_function_layout_result function = {{"f", 1}, TP_LAYOUT_CHANGED, 300};
    struct tp_layout_result result = {{"l.prof", 6}, 1, &function};
    struct tp_span bytes = tp_layout_result_encode(arena, &result);
    for (size_t size = 0; size <= bytes.size; size++) {
        struct tp_error err;
        struct tp_input input = {"", {TP_COPY(arena, char, bytes.data, size), size}};
        assert_int_equal(tp_layout_result_decode(arena, input, &result, &err) == TP_OK,
                         size == bytes.size);
    }
    assert_int_equal(tp_layout_result_get_totals(&result).executed_bytes[TP_LAYOUT_CHANGED], 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(equal_functions_are_summed_and_truncation_is_detected),
        UNIT(slice_is_empty_without_a_hot_function),
        UNIT(callee_follows_its_most_frequent_caller),
        UNIT(changed_function_is_not_laid_out),
        UNIT(empty_block_takes_the_count_of_its_path),
        UNIT(landing_pads_stay_in_one_section),
        UNIT(jump_is_replaced_if_the_copy_saves_enough_taken_branches),
        UNIT(default_of_a_jump_table_is_mostly_out_of_range),
        UNIT(result_round_trips_and_truncation_is_detected)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
