/* Binary searches in a node's samples and children, which the index sorts by location. */
#include "summary/annotate/profile_nodes.h"

#include <stddef.h>

/* Items of `item_bytes` bytes each, sorted by the location at `location_offset` in them. */
struct sorted_array {
    const char *items;
    uint32_t item_count;
    size_t item_bytes, location_offset;
};

#define SORTED_ARRAY(array, count)                                                                 \
    ((struct sorted_array){(const char *)(array), count, sizeof *(array),                          \
                           offsetof(typeof(*(array)), location)})

static inline uint64_t get_location(struct sorted_array array, uint32_t index)
{
    return *(const uint64_t *)(array.items + (index * array.item_bytes) + array.location_offset);
}

/* Returns the first of the `*match_count` items that have `location`, or NULL if there is none. */
static inline const void *find_equal_range(struct sorted_array array, uint64_t location,
                                           uint32_t *match_count)
{
    uint32_t first = 0;
    for (uint32_t high = array.item_count; first < high;) {
        uint32_t middle = first + ((high - first) / 2);
        if (get_location(array, middle) < location)
            first = middle + 1;
        else
            high = middle;
    }
    uint32_t end = first;
    while (end < array.item_count && get_location(array, end) == location)
        end++;
    *match_count = end - first;
    return *match_count ? array.items + (first * array.item_bytes) : nullptr;
}

const struct tp_sample *tp_node_find_sample(const struct tp_node *node, uint64_t location)
{
    uint32_t sample_count;
    return find_equal_range(SORTED_ARRAY(node->samples, node->sample_count), location,
                            &sample_count);
}

const struct tp_node *tp_node_find_children(const struct tp_node *node, uint64_t location,
                                            uint32_t *child_count)
{
    return find_equal_range(SORTED_ARRAY(node->children, node->child_count), location, child_count);
}

const struct tp_recorded_value *tp_node_find_values(const struct tp_node *node, uint64_t location,
                                                    uint32_t *value_count)
{
    return find_equal_range(SORTED_ARRAY(node->values, node->value_count), location, value_count);
}

double tp_node_count_calls(const struct tp_node *node, uint64_t location,
                           struct tp_function_id callee)
{
    const struct tp_sample *sample = tp_node_find_sample(node, location);
    double call_count = 0;
    for (uint32_t i = 0; sample && i < sample->target_count; i++)
        if (tp_function_id_matches(sample->targets[i].callee, callee))
            call_count += (double)sample->targets[i].count;
    return call_count;
}

bool tp_record_is_always_called(const struct tp_record *record, enum tp_call_evidence evidence)
{
    if (!record || !record->base_profile || record->inlined_profile)
        return false;
    return evidence == TP_CALL_EVIDENCE_HEAD_SAMPLES ? record->base_profile->has_head_samples
                                                     : record->base_profile->total > 0;
}
