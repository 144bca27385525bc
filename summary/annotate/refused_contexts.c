/* A list of contexts per record, and a set of all contexts by address. */
#include "summary/annotate/refused_contexts.h"

#include "io/base/map.h"

/* Per record. Every site of the callee looks up each context, so this bounds the time per site. */
constexpr uint32_t MAX_LIST_LENGTH = 256;

struct tp_refused_contexts {
    struct tp_map list_by_guid;
    struct tp_map node_addresses;
    uint32_t list_count;
    struct tp_node_list *lists;
};

static struct tp_node_list *get_or_create_list(struct tp_run *run, uint64_t guid)
{
    if (!run->refused_contexts) {
        run->refused_contexts = TP_NEW(run->arena, struct tp_refused_contexts, 1);
        run->refused_contexts->list_by_guid.arena = run->refused_contexts->node_addresses.arena =
            run->arena;
    }
    struct tp_refused_contexts *refused = run->refused_contexts;
    uint32_t *index = tp_map_get_or_insert(&refused->list_by_guid, guid);
    if (*index == TP_NONE) {
        *index = refused->list_count;
        *TP_PUSH(run->arena, refused->lists, refused->list_count) = (struct tp_node_list){};
    }
    return &refused->lists[*index];
}

/* A context inside a call context is part of its original, which is refused as a whole. */
static const struct tp_node *get_original(const struct tp_node *context)
{
    return context->original ? context->original : context;
}

void tp_refused_contexts_add(struct tp_run *run, uint64_t guid, const struct tp_node *context)
{
    context = get_original(context);
    struct tp_node_list *list = get_or_create_list(run, guid);
    uint32_t *slot =
        tp_map_get_or_insert(&run->refused_contexts->node_addresses, (uintptr_t)context);
    if (*slot == TP_NONE && list->count < MAX_LIST_LENGTH)
        *TP_PUSH(run->arena, list->nodes, list->count) = context;
    *slot = 0;
}

struct tp_node_list tp_refused_contexts_get(const struct tp_run *run, uint64_t guid)
{
    uint32_t index =
        run->refused_contexts ? tp_map_get(&run->refused_contexts->list_by_guid, guid) : TP_NONE;
    return index == TP_NONE ? (struct tp_node_list){} : run->refused_contexts->lists[index];
}

bool tp_refused_contexts_contains(const struct tp_run *run, const struct tp_node *context)
{
    return run->refused_contexts && tp_map_get(&run->refused_contexts->node_addresses,
                                               (uintptr_t)get_original(context)) != TP_NONE;
}
