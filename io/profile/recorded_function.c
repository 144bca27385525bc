#include "io/profile/recorded_function.h"

#include "io/base/count.h"

#include <stdlib.h>

/* The smallest encoding of each item, which bounds a list's length by the remaining input. */
enum {
    FUNCTION_MIN_BYTES = 5,
    ITEM_MIN_BYTES = 4,
};

constexpr uint64_t UINT32_LIMIT = UINT64_C(1) << 32;

static int compare_items(const void *left, const void *right)
{
    const struct tp_machine_count *a = left, *b = right;
    if (a->kind != b->kind)
        return TP_COMPARE(a->kind, b->kind);
    return a->source != b->source ? TP_COMPARE(a->source, b->source)
                                  : TP_COMPARE(a->target, b->target);
}

static int compare_functions(const void *left, const void *right)
{
    const struct tp_recorded_function *a = left, *b = right;
    int order = memcmp(a->names.data, b->names.data, TP_MIN(a->names.size, b->names.size));
    if (order == 0)
        order = TP_COMPARE(a->names.size, b->names.size);
    return order ? order : TP_COMPARE(a->code_hash, b->code_hash);
}

static void normalize_items(struct tp_recorded_function *function)
{
    struct tp_machine_count *items = function->items;
    if (function->item_count)
        qsort(items, function->item_count, sizeof *items, compare_items);
    uint32_t end = 0;
    for (uint32_t i = 0; i < function->item_count; i++)
        if (end && compare_items(&items[end - 1], &items[i]) == 0)
            items[end - 1].count = tp_count_add(items[end - 1].count, items[i].count);
        else
            items[end++] = items[i];
    function->item_count = end;
}

static void merge_function(struct tp_arena *arena, struct tp_recorded_function *sum,
                           const struct tp_recorded_function *addend)
{
    sum->executed_size_bytes = TP_MAX(sum->executed_size_bytes, addend->executed_size_bytes);
    for (uint32_t i = 0; i < addend->item_count; i++)
        *TP_PUSH(arena, sum->items, sum->item_count) = addend->items[i];
}

static void merge_equal_functions(struct tp_arena *arena, struct tp_recorded_function_list *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_functions);
    uint32_t end = 0;
    for (uint32_t i = 0; i < list->count; i++)
        if (end && compare_functions(&list->items[end - 1], &list->items[i]) == 0)
            merge_function(arena, &list->items[end - 1], &list->items[i]);
        else
            list->items[end++] = list->items[i];
    list->count = end;
}

static void write_function(struct tp_buffer *out, struct tp_recorded_function *function)
{
    normalize_items(function);
    tp_buffer_write_span(out, function->names);
    tp_buffer_write_uleb(out, function->code_hash);
    tp_buffer_write_uleb(out, function->executed_size_bytes);
    tp_buffer_write_uleb(out, function->item_count);
    for (uint32_t i = 0; i < function->item_count; i++) {
        tp_buffer_write_uleb(out, function->items[i].kind);
        tp_buffer_write_uleb(out, function->items[i].source);
        tp_buffer_write_uleb(out, function->items[i].target);
        tp_buffer_write_uleb(out, function->items[i].count);
    }
}

void tp_recorded_functions_write(struct tp_buffer *out, struct tp_recorded_function_list *list)
{
    merge_equal_functions(out->arena, list);
    tp_buffer_write_uleb(out, list->count);
    for (uint32_t i = 0; i < list->count; i++)
        write_function(out, &list->items[i]);
}

static struct tp_machine_count read_item(struct tp_cursor *in)
{
    struct tp_machine_count item = {};
    item.kind = (enum tp_machine_count_kind)tp_cursor_read_bounded(in, TP_MACHINE_COUNT_KIND_COUNT);
    item.source = (uint32_t)tp_cursor_read_bounded(in, UINT32_LIMIT);
    item.target = tp_cursor_read_uleb(in);
    item.count = tp_cursor_read_uleb(in);
    return item;
}

static struct tp_recorded_function read_function(struct tp_arena *arena, struct tp_cursor *in)
{
    struct tp_recorded_function function = {.names = tp_cursor_read_span(in)};
    in->failed |= !function.names.size || function.names.data[function.names.size - 1];
    function.code_hash = (uint32_t)tp_cursor_read_bounded(in, UINT32_LIMIT);
    function.executed_size_bytes = (uint32_t)tp_cursor_read_bounded(in, UINT32_LIMIT);
    for (size_t count = tp_cursor_read_count(in, ITEM_MIN_BYTES); count && !in->failed; count--)
        *TP_PUSH(arena, function.items, function.item_count) = read_item(in);
    return function;
}

struct tp_recorded_function_list tp_recorded_functions_read(struct tp_arena *arena,
                                                            struct tp_cursor *in)
{
    struct tp_recorded_function_list list = {};
    for (size_t count = tp_cursor_read_count(in, FUNCTION_MIN_BYTES); count && !in->failed; count--)
        *TP_PUSH(arena, list.items, list.count) = read_function(arena, in);
    return in->failed ? (struct tp_recorded_function_list){} : list;
}

const char *tp_recorded_function_get_next_name(const struct tp_recorded_function *function,
                                               const char *name)
{
    const char *next = name ? name + strlen(name) + 1 : function->names.data;
    return next < function->names.data + function->names.size ? next : nullptr;
}

uint64_t tp_recorded_function_get_executed_bytes(const struct tp_recorded_function *function)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < function->item_count; i++)
        if (function->items[i].kind == TP_MACHINE_COUNT_BYTES)
            sum = tp_count_add(sum, function->items[i].count);
    return sum;
}
