/* Builds a code map from DWARF, with the locations that LLVM's sample loader computes: a line's
 * offset from its function's first line, and the base discriminator (all of a flow-sensitive one).
 *
 * Only units and functions that ran are decoded. Each range of a function is first labelled byte by
 * byte with its innermost inlined instance, and then cut at the line table's rows. */
#include "tools/command/record/code_map.h"

#include <dwarf.h>

constexpr unsigned DISCRIMINATOR_ATTRIBUTE = 0x2136; /* DW_AT_GNU_discriminator */

/* An out-of-line function or one inlined instance. */
struct scope {
    uint32_t caller_frame, name;
    int first_line;
};

struct unit_mapper {
    struct tp_code_map *map;
    Dwarf_Lines *rows;
    size_t row_count;
    uint64_t missing_base;
};

/* One contiguous range of a function's code. */
struct function_range {
    struct tp_arena *scratch;
    uint64_t start, end, missing_base;
    uint32_t scope_count;
    struct scope *scopes;    /* the first is the function itself */
    uint32_t *scope_indexes; /* for each byte */
};

/* A discriminator packs the base, the duplication factor and a copy id, in the prefix code of
 * llvm/Support/Discriminator.h. */
static uint32_t decode_component(uint32_t bits)
{
    if (bits & 1)
        return 0;
    bits >>= 1;
    return bits & 0x20 ? (bits >> 1 & 0xfe0) | (bits & 0x1f) : bits & 0x1f;
}

static uint16_t get_duplication_factor(const struct tp_code_map *map, uint32_t discriminator)
{
    unsigned base_width = discriminator & 1 ? 1 : discriminator & 0x40 ? 14 : 7;
    uint32_t factor = decode_component(discriminator >> base_width);
    return factor && !map->file->has_fs_discriminators ? (uint16_t)factor : 1;
}

static uint32_t intern_frame(struct tp_code_map *map, const struct scope *scope, uint32_t line,
                             uint32_t discriminator)
{
    uint32_t offset = (line - (uint32_t)scope->first_line) & TP_MAX_LINE_OFFSET;
    if (!map->file->has_fs_discriminators)
        discriminator = decode_component(discriminator);
    return tp_profile_intern_frame(map->profile, scope->caller_frame, scope->name,
                                   tp_key(offset, discriminator));
}

static uint32_t get_number(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute storage;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(die, attribute, &storage), &value);
    return (uint32_t)value;
}

/* Returns false if the function has no name, or no first line to which offsets could refer. */
static bool read_scope(struct tp_code_map *map, Dwarf_Die *die, struct scope *scope)
{
    const char *name = tp_die_get_function_name(die);
    if (!name)
        return false;
    /* Compiler-generated functions have line 0, which is not stored. */
    if (dwarf_decl_line(die, &scope->first_line) != 0 &&
        !dwarf_hasattr_integrate(die, DW_AT_artificial) &&
        !dwarf_hasattr_integrate(die, DW_AT_linkage_name))
        return false;
    scope->name = tp_code_map_intern_name(map, tp_span_from_string(name));
    return true;
}

/* Adds the instance that `die` describes, and returns its index. */
static uint32_t add_inlined_scope(struct tp_code_map *map, struct function_range *range,
                                  Dwarf_Die *die, uint32_t parent_index)
{
    struct scope scope = {};
    if (!read_scope(map, die, &scope))
        return parent_index;
    scope.caller_frame =
        intern_frame(map, &range->scopes[parent_index], get_number(die, DW_AT_call_line),
                     get_number(die, DISCRIMINATOR_ATTRIBUTE));
    uint32_t index = range->scope_count;
    *TP_PUSH(range->scratch, range->scopes, range->scope_count) = scope;
    struct tp_die_ranges ranges = {.die = die, .missing_base = range->missing_base};
    while (tp_die_ranges_advance(&ranges))
        for (uint64_t address = TP_MAX(ranges.start, range->start);
             address < TP_MIN(ranges.end, range->end); address++)
            range->scope_indexes[address - range->start] = index;
    return index;
}

static void label_scopes(struct tp_code_map *map, struct function_range *range, Dwarf_Die *parent,
                         uint32_t parent_index, unsigned depth)
{
    Dwarf_Die die;
    if (depth + 1 >= TP_MAX_DEPTH)
        return;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine)
            label_scopes(map, range, &die, add_inlined_scope(map, range, &die, parent_index),
                         depth + 1);
        else if (tag == DW_TAG_lexical_block)
            label_scopes(map, range, &die, parent_index, depth + 1);
    }
}

static uint64_t get_row_address(const struct unit_mapper *unit, size_t index)
{
    Dwarf_Addr address = UINT64_MAX; /* also the result past the last row */
    dwarf_lineaddr(dwarf_onesrcline(unit->rows, index), &address);
    return address;
}

/* The index of the last row that starts at or before `address`, or 0. */
static size_t find_row(const struct unit_mapper *unit, uint64_t address)
{
    size_t low = 0;
    for (size_t high = unit->row_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (get_row_address(unit, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? low - 1 : 0;
}

static void add_row(const struct unit_mapper *unit, const struct function_range *range,
                    size_t row_index)
{
    struct tp_code_map *map = unit->map;
    Dwarf_Line *row = dwarf_onesrcline(unit->rows, row_index);
    int line = 0;
    unsigned discriminator = 0;
    bool ends_sequence = false;
    dwarf_lineendsequence(row, &ends_sequence);
    if (!ends_sequence) { /* code between two sequences has line 0 */
        dwarf_lineno(row, &line);
        dwarf_linediscriminator(row, &discriminator);
    }
    uint64_t address = TP_MAX(get_row_address(unit, row_index), range->start);
    uint64_t end = TP_MIN(get_row_address(unit, row_index + 1), range->end);
    while (address < end) {
        uint64_t start = address;
        uint32_t scope_index = range->scope_indexes[start - range->start];
        while (address < end && range->scope_indexes[address - range->start] == scope_index)
            address++;
        *TP_PUSH(map->arena, map->spans, map->span_count) = (struct tp_code_span){
            .address = start,
            .size_bytes = (uint32_t)(address - start),
            .frame = intern_frame(map, &range->scopes[scope_index], (uint32_t)line, discriminator),
            .function_index = map->function_count - 1,
            .duplication_factor = get_duplication_factor(map, discriminator)};
    }
}

static void add_function_range(const struct unit_mapper *unit, Dwarf_Die *die, struct scope scope,
                               uint64_t start, uint64_t end)
{
    struct function_range range = {.scratch = tp_arena_new_child(unit->map->arena),
                                   .start = start,
                                   .end = end,
                                   .missing_base = unit->missing_base};
    *TP_PUSH(range.scratch, range.scopes, range.scope_count) = scope;
    range.scope_indexes = TP_NEW(range.scratch, uint32_t, end - start);
    label_scopes(unit->map, &range, die, 0, 0);
    for (size_t row = find_row(unit, start); get_row_address(unit, row) < end; row++)
        add_row(unit, &range, row);
    tp_arena_free(range.scratch);
}

/* The linker moves the ranges of discarded functions to address 0. */
static bool is_live_range(const struct tp_code_map *map, uint64_t start, uint64_t end)
{
    return start && start < end && end - start <= tp_object_file_get_code(map->file, start).size;
}

static bool has_run(const struct unit_mapper *unit, Dwarf_Die *die)
{
    struct tp_die_ranges ranges = {.die = die, .missing_base = unit->missing_base};
    while (tp_die_ranges_advance(&ranges))
        if (tp_address_counts_has_any(unit->map->counts, ranges.start, ranges.end) &&
            is_live_range(unit->map, ranges.start, ranges.end))
            return true;
    return false;
}

/* LLVM lists the range with the entry first. */
static void add_function(void *context, Dwarf_Die *die)
{
    const struct unit_mapper *unit = context;
    struct tp_code_map *map = unit->map;
    struct scope scope = {};
    if (!has_run(unit, die) || !read_scope(map, die, &scope))
        return;
    struct tp_die_ranges ranges = {.die = die, .missing_base = unit->missing_base};
    bool has_range = tp_die_ranges_advance(&ranges);
    *TP_PUSH(map->arena, map->functions, map->function_count) =
        (struct tp_mapped_function){.entry_address = ranges.start, .name = scope.name};
    for (; has_range; has_range = tp_die_ranges_advance(&ranges))
        if (is_live_range(map, ranges.start, ranges.end))
            add_function_range(unit, die, scope, ranges.start, ranges.end);
}

void tp_code_map_add_lines(struct tp_code_map *map)
{
    for (struct tp_compile_unit unit = {}; tp_object_file_get_next_unit(map->file, &unit);) {
        struct unit_mapper mapper = {.map = map, .missing_base = unit.missing_base};
        if (has_run(&mapper, &unit.skeleton) && tp_compile_unit_is_from_llvm(&unit) &&
            dwarf_getsrclines(&unit.skeleton, &mapper.rows, &mapper.row_count) == 0)
            tp_compile_unit_visit_functions(&unit, add_function, &mapper);
    }
}
