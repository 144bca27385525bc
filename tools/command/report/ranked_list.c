/* Each module has its own array of items, so tasks need no lock. Reading merges and sorts them. */
#include "tools/command/report/ranked_list.h"

#include "io/base/hash.h"
#include "io/base/map.h"
#include "io/index/suffix.h"

#include <stdlib.h>

struct item_array {
    const struct tp_ranked_item **items;
    size_t count;
};

struct tp_ranked_list {
    struct tp_summary_set *set;
    size_t item_size_bytes;
    struct item_array *module_items; /* per module */
};

struct tp_ranked_list *tp_ranked_list_create(struct tp_summary_set *set, size_t item_size_bytes)
{
    struct tp_ranked_list *list = TP_NEW(set->arena, struct tp_ranked_list, 1);
    *list = (struct tp_ranked_list){
        set, item_size_bytes, TP_NEW(set->arena, struct item_array, set->directory.module_count)};
    return list;
}

void *tp_ranked_list_add(struct tp_ranked_list *list, struct tp_module_task *task, uint64_t id,
                         uint64_t samples)
{
    struct item_array *array = &list->module_items[task->module_index];
    struct tp_ranked_item *item = tp_arena_alloc(task->result_arena, 1, list->item_size_bytes);
    *item = (struct tp_ranked_item){id, samples};
    *TP_PUSH(task->result_arena, array->items, array->count) = item;
    return item;
}

uint64_t tp_ranked_item_compute_id(const struct tp_function *function, uint64_t discriminator)
{
    return tp_hash_add_span(discriminator, tp_name_strip_link_suffixes(function->name));
}

static int compare_items(const void *left, const void *right)
{
    const struct tp_ranked_item *a = *(const struct tp_ranked_item *const *)left;
    const struct tp_ranked_item *b = *(const struct tp_ranked_item *const *)right;
    return a->samples != b->samples ? TP_COMPARE(b->samples, a->samples) : TP_COMPARE(a->id, b->id);
}

/* Returns one item per id, sorted. Of equal copies, that of the first module is used. */
static struct item_array rank_items(struct tp_arena *arena, const struct tp_ranked_list *list)
{
    struct item_array ranked = {};
    struct tp_map index_by_id = {.arena = arena};
    for (size_t module = 0; module < list->set->directory.module_count; module++) {
        for (size_t i = 0; i < list->module_items[module].count; i++) {
            const struct tp_ranked_item *item = list->module_items[module].items[i];
            uint32_t *index = tp_map_get_or_insert(&index_by_id, item->id);
            if (*index == TP_NONE) {
                *index = (uint32_t)ranked.count;
                *TP_PUSH(arena, ranked.items, ranked.count) = item;
            } else if (item->samples > ranked.items[*index]->samples) {
                ranked.items[*index] = item;
            }
        }
    }
    if (ranked.count)
        qsort((void *)ranked.items, ranked.count, sizeof(const struct tp_ranked_item *),
              compare_items);
    return ranked;
}

const void *tp_ranked_list_get_first(const struct tp_ranked_list *list)
{
    struct item_array ranked = rank_items(list->set->arena, list);
    return ranked.count ? ranked.items[0] : nullptr;
}

size_t tp_ranked_list_write(const struct tp_ranked_list *list, const char *key, size_t max_rows,
                            tp_row_writer *write_row, const void *context)
{
    struct tp_summary_set *set = list->set;
    struct tp_arena *scratch = tp_arena_new_child(set->arena);
    struct item_array ranked = rank_items(scratch, list);
    json_t *rows = tp_json_add_list(set->arena, set->document, key, ranked.count);
    for (size_t i = 0; i < TP_MIN(ranked.count, max_rows); i++)
        write_row(context, ranked.items[i], tp_json_append_row(rows));
    tp_arena_free(scratch);
    return ranked.count;
}
