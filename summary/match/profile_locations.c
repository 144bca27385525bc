/* Merges the samples and children of a record's two nodes, which are each sorted by location. */
#include "summary/match/profile_locations.h"

#include <stdlib.h>

/* The unread part of a node. */
struct node_cursor {
    const struct tp_sample *samples;
    const struct tp_node *children;
    uint32_t sample_count, child_count;
};

static struct node_cursor create_cursor(const struct tp_node *node)
{
    if (!node)
        return (struct node_cursor){};
    return (struct node_cursor){node->samples, node->children, node->sample_count,
                                node->child_count};
}

static uint64_t peek_location(const struct node_cursor *cursor)
{
    return TP_MIN(cursor->sample_count ? cursor->samples->location : TP_NO_LOCATION,
                  cursor->child_count ? cursor->children->location : TP_NO_LOCATION);
}

static size_t count_callees(struct node_cursor cursor)
{
    size_t count = cursor.child_count;
    for (uint32_t s = 0; s < cursor.sample_count; s++)
        count += cursor.samples[s].target_count;
    return count;
}

/* Adds what the cursor has at `item->location` to `item`, whose callee array is `callees`. */
static void read_location(struct node_cursor *cursor, struct tp_profile_location *item,
                          struct tp_function_id *callees)
{
    uint64_t self_samples = 0, inlined_count = 0;
    for (; cursor->sample_count && cursor->samples->location == item->location;
         cursor->sample_count--, cursor->samples++) {
        self_samples = cursor->samples->count;
        for (uint32_t t = 0; t < cursor->samples->target_count; t++)
            callees[item->callee_count++] = cursor->samples->targets[t].callee;
    }
    for (; cursor->child_count && cursor->children->location == item->location;
         cursor->child_count--, cursor->children++) {
        inlined_count = tp_count_add(inlined_count, cursor->children->entry_count);
        callees[item->callee_count++] = cursor->children->function;
    }
    item->self_samples = tp_count_add(item->self_samples, self_samples);
    item->count = tp_count_add(item->count, TP_MAX(self_samples, inlined_count));
}

static void add_node_header(struct tp_profile_locations *locations, const struct tp_node *node)
{
    if (!node)
        return;
    locations->entry_count = tp_count_add(locations->entry_count, node->entry_count);
    if (!locations->checksum)
        locations->checksum = node->checksum;
}

struct tp_profile_locations tp_profile_locations_collect(struct tp_arena *arena,
                                                         const struct tp_record *record)
{
    struct node_cursor base = create_cursor(record->base_profile);
    struct node_cursor inlined = create_cursor(record->inlined_profile);
    size_t capacity =
        (size_t)base.sample_count + base.child_count + inlined.sample_count + inlined.child_count;
    struct tp_profile_location *items = TP_NEW(arena, struct tp_profile_location, capacity);
    struct tp_function_id *callees =
        TP_NEW(arena, struct tp_function_id, count_callees(base) + count_callees(inlined));
    struct tp_profile_locations locations = {.items = items,
                                             .has_prologue = record->base_profile != nullptr};
    add_node_header(&locations, record->base_profile);
    add_node_header(&locations, record->inlined_profile);
    for (uint64_t location;
         (location = TP_MIN(peek_location(&base), peek_location(&inlined))) != TP_NO_LOCATION;) {
        struct tp_profile_location *item = &items[locations.count++];
        *item = (struct tp_profile_location){.location = location, .callees = callees};
        read_location(&base, item, callees);
        read_location(&inlined, item, callees);
        callees += item->callee_count;
    }
    return locations;
}

static int compare_location_with_item(const void *location, const void *item)
{
    return TP_COMPARE(*(const uint64_t *)location,
                      ((const struct tp_profile_location *)item)->location);
}

const struct tp_profile_location *tp_profile_locations_find(struct tp_profile_locations locations,
                                                            uint64_t location)
{
    return bsearch(&location, locations.items, locations.count, sizeof *locations.items,
                   compare_location_with_item);
}

bool tp_profile_location_has_one_callee(const struct tp_profile_location *item)
{
    for (uint32_t c = 1; c < item->callee_count; c++)
        if (item->callees[c].guid != item->callees[0].guid)
            return false;
    return item->callee_count > 0;
}
