#include "summary/model/name_filter.h"

#include "io/base/hash.h"

static void add_names(struct tp_map *name_filter, struct tp_span list, bool allowed)
{
    while (list.size) {
        const char *end = memchr(list.data, '\n', list.size);
        struct tp_span line = {list.data, end ? (size_t)(end - list.data) : list.size};
        *tp_map_get_or_insert(name_filter, tp_hash_bytes(0, line)) = allowed;
        size_t consumed_bytes = line.size + (end != nullptr);
        list = (struct tp_span){list.data + consumed_bytes, list.size - consumed_bytes};
    }
}

bool tp_options_allow_function(const struct tp_options *options, struct tp_map *name_filter,
                               struct tp_span name)
{
    if (!options->only.size && !options->exclude.size)
        return true;
    if (!name_filter->count) {
        add_names(name_filter, options->only, true);
        add_names(name_filter, options->exclude, false);
    }
    uint32_t allowed = tp_map_get(name_filter, tp_hash_bytes(0, name));
    return allowed == TP_NONE ? !options->only.size : allowed != 0;
}
