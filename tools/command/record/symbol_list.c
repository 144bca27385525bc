/* The names come from DWARF, which also has the functions that were inlined everywhere. A listed
 * function is cold only if the profile has no samples of it, so the list may name inlined functions
 * that ran, and those that a later run executes. */
#include "tools/command/record/symbol_list.h"

#include "io/base/buffer.h"
#include "io/base/hash.h"
#include "io/base/map.h"
#include "io/index/suffix.h"

#include <dwarf.h>
#include <stdlib.h>

static void add_name(struct tp_symbol_list *list, struct tp_span name)
{
    *TP_PUSH(list->arena, list->names, list->count) = name;
}

/* A function can run without getting samples, if the linker has folded it into an identical one. */
static struct tp_map index_executed_symbols(struct tp_arena *arena,
                                            const struct tp_object_file *file,
                                            const struct tp_address_counts *counts)
{
    struct tp_map symbol_by_guid = {.arena = arena};
    for (uint32_t i = 0; i < file->function_count; i++) {
        const struct tp_symbol *symbol = &file->functions[i];
        if (!tp_address_counts_has_any(counts, symbol->address,
                                       symbol->address + symbol->size_bytes))
            continue;
        struct tp_suffixes suffixes = tp_name_split_suffixes(tp_span_from_string(symbol->name));
        *tp_map_get_or_insert(&symbol_by_guid, tp_guid_compute(suffixes.canonical_name)) = i;
    }
    return symbol_by_guid;
}

struct name_collector {
    struct tp_symbol_list *list;
    struct tp_map executed_symbols;
};

static void collect_name(void *context, Dwarf_Die *function)
{
    struct name_collector *collector = context;
    const char *name =
        dwarf_hasattr(function, DW_AT_declaration) ? nullptr : tp_die_get_function_name(function);
    if (name && tp_map_get(&collector->executed_symbols,
                           tp_guid_compute(tp_span_from_string(name))) == TP_NONE)
        add_name(collector->list, tp_span_from_string(name));
}

void tp_symbol_list_add_unexecuted(struct tp_symbol_list *list, const struct tp_object_file *file,
                                   const struct tp_address_counts *counts)
{
    struct name_collector collector = {list, index_executed_symbols(list->arena, file, counts)};
    for (struct tp_compile_unit unit = {}; tp_object_file_get_next_unit(file, &unit);)
        if (tp_compile_unit_is_from_llvm(&unit))
            tp_compile_unit_visit_functions(&unit, collect_name, &collector);
}

static int compare_names(const void *left_item, const void *right_item)
{
    const struct tp_span *left = left_item, *right = right_item;
    int order = memcmp(left->data, right->data, TP_MIN(left->size, right->size));
    return order ? order : TP_COMPARE(left->size, right->size);
}

void tp_symbol_list_merge_into_profile(struct tp_symbol_list *list, struct tp_profile *profile)
{
    if (!list->count)
        return;
    for (size_t offset = 0; offset < profile->symbols.size;
         offset += list->names[list->count - 1].size + 1)
        add_name(list, tp_span_from_string(profile->symbols.data + offset));
    qsort(list->names, list->count, sizeof *list->names, compare_names);
    struct tp_buffer *symbols = tp_buffer_new(profile->arena);
    for (uint32_t i = 0; i < list->count; i++) {
        if (i > 0 && tp_span_equals(list->names[i], list->names[i - 1]))
            continue;
        tp_buffer_write_bytes(symbols, list->names[i].data, list->names[i].size);
        tp_buffer_write_fixed(symbols, '\0', 1);
    }
    profile->symbols = tp_buffer_get_span(symbols);
    profile->flags.symbol_list = true;
}
