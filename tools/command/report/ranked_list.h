/* A list of report rows that is collected from all modules in parallel and ranked by samples. An
 * item that several modules add, such as a branch in a header, is listed once, as the copy with the
 * most samples. The order does not depend on thread scheduling. */
#ifndef TP_TOOLS_COMMAND_REPORT_RANKED_LIST_H
#define TP_TOOLS_COMMAND_REPORT_RANKED_LIST_H

#include "tools/command/report/summary_set.h"

/* The first member of every item type. */
struct tp_ranked_item {
    uint64_t id; /* equal for the copies of one item */
    uint64_t samples;
};

struct tp_ranked_list;

/* Fills `row` from `item`. Runs on the main thread. */
typedef void tp_row_writer(const void *context, const void *item, json_t *row);

/* The list and its items live as long as `set`. */
struct tp_ranked_list *tp_ranked_list_create(struct tp_summary_set *set, size_t item_size_bytes);

/* Returns a new item, which is zeroed after its header. Tasks may call this concurrently. */
void *tp_ranked_list_add(struct tp_ranked_list *list, struct tp_module_task *task, uint64_t id,
                         uint64_t samples);

/* Returns the highest-ranked item, or NULL if the list is empty. */
const void *tp_ranked_list_get_first(const struct tp_ranked_list *list);

/* Adds the array `key` to the set's document, with a row for each of the first `max_rows` items.
 * Returns the number of distinct items. */
size_t tp_ranked_list_write(const struct tp_ranked_list *list, const char *key, size_t max_rows,
                            tp_row_writer *write_row, const void *context);

/* Returns an id for the item `discriminator` of `function`, the same in all modules and stages. */
uint64_t tp_ranked_item_compute_id(const struct tp_function *function, uint64_t discriminator);

#endif
