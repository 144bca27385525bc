/* Builds a code map from the pseudo-probe sections, whose encoding llvm/MC/MCPseudoProbe.h gives.
 *
 * .pseudo_probe has one tree of inlined instances for each function. Addresses are differences,
 * starting from the function's symbol, which is named by its GUID. Static functions can share a
 * name; their trees are in the order of their addresses. */
#include "io/base/cursor.h"
#include "io/base/hash.h"
#include "io/index/suffix.h"
#include "tools/command/record/code_map.h"

enum {
    GUID_BYTES = 8,
    PROBE_MIN_BYTES = 3,
    INSTANCE_MIN_BYTES = 11,
    PROBE_TYPE_MASK = 0x0f, /* 0 for a block */
    PROBE_IS_SENTINEL = 0x20,
    PROBE_HAS_DISCRIMINATOR = 0x40,
    PROBE_HAS_ADDRESS_DELTA = 0x80,
};

struct descriptor {
    struct tp_span name;
    uint64_t checksum;
};

struct probe_reader {
    struct tp_code_map *map;
    struct tp_cursor in;
    uint32_t descriptor_count, checksum_count;
    struct descriptor *descriptors;
    struct tp_map descriptor_indexes; /* by GUID */
    struct tp_map symbol_indexes;     /* by GUID: the next symbol that has no tree yet */
    uint32_t *next_symbol_indexes;    /* the following symbol with the same name, or itself */
    const struct tp_symbol *symbol;   /* of the current tree; NULL if it did not run */
    uint64_t address;                 /* of the previous probe */
};

static bool read_descriptors(struct probe_reader *reader)
{
    struct tp_cursor in = tp_cursor_create("", reader->map->file->probe_descriptors);
    while (tp_cursor_get_remaining(&in)) {
        uint64_t guid = tp_cursor_read_fixed(&in, GUID_BYTES);
        struct descriptor descriptor = {.checksum = tp_cursor_read_fixed(&in, sizeof(uint64_t))};
        descriptor.name = tp_cursor_read_span(&in);
        uint32_t *index = tp_map_get_or_insert(&reader->descriptor_indexes, guid);
        *index = TP_MIN(*index, reader->descriptor_count);
        *TP_PUSH(reader->map->arena, reader->descriptors, reader->descriptor_count) = descriptor;
    }
    return !in.failed;
}

static void index_symbols(struct probe_reader *reader)
{
    const struct tp_object_file *file = reader->map->file;
    reader->next_symbol_indexes = TP_NEW(reader->map->arena, uint32_t, file->function_count);
    for (uint32_t i = file->function_count; i-- > 0;) {
        uint64_t guid = tp_guid_compute(tp_span_from_string(file->functions[i].name));
        uint32_t *first = tp_map_get_or_insert(&reader->symbol_indexes, guid);
        reader->next_symbol_indexes[i] = *first == TP_NONE ? i : *first;
        *first = i;
    }
}

/* Returns TP_NONE if `guid` has no descriptor. */
static uint32_t intern_function(struct probe_reader *reader, uint64_t guid)
{
    struct tp_code_map *map = reader->map;
    uint32_t index = tp_map_get(&reader->descriptor_indexes, guid);
    if (index == TP_NONE || !reader->descriptors[index].name.size)
        return TP_NONE;
    uint32_t name = tp_code_map_intern_name(map, reader->descriptors[index].name);
    uint32_t *checksum_index = tp_map_get_or_insert(&map->checksum_indexes, name);
    if (*checksum_index == TP_NONE) {
        *checksum_index = reader->checksum_count;
        *TP_PUSH(map->arena, map->checksums, reader->checksum_count) =
            reader->descriptors[index].checksum;
    }
    return name;
}

static uint64_t read_sleb(struct tp_cursor *in)
{
    uint64_t value = 0, byte = 0x80;
    unsigned shift = 0;
    for (; byte & 0x80 && shift < 64; shift += 7) {
        byte = tp_cursor_read_fixed(in, 1);
        value |= (byte & 0x7f) << shift;
    }
    return byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

/* `name` is TP_NONE for an instance that is skipped. */
static void read_probe(struct probe_reader *reader, uint32_t caller_frame, uint32_t name)
{
    struct tp_cursor *in = &reader->in;
    struct tp_code_map *map = reader->map;
    uint64_t id = tp_cursor_read_uleb(in), flags = tp_cursor_read_fixed(in, 1);
    uint64_t operand =
        flags & PROBE_HAS_ADDRESS_DELTA ? read_sleb(in) : tp_cursor_read_fixed(in, GUID_BYTES);
    uint64_t discriminator = flags & PROBE_HAS_DISCRIMINATOR ? tp_cursor_read_uleb(in) : 0;
    if (flags & PROBE_IS_SENTINEL)
        return;
    reader->address = flags & PROBE_HAS_ADDRESS_DELTA ? reader->address + operand : operand;
    if (name == TP_NONE || id > TP_MAX_LINE_OFFSET ||
        reader->address - reader->symbol->address >= reader->symbol->size_bytes)
        return;
    *TP_PUSH(map->arena, map->spans, map->span_count) = (struct tp_code_span){
        .address = reader->address,
        .size_bytes = 1,
        .frame = tp_profile_intern_frame(map->profile, caller_frame, name,
                                         tp_key((uint32_t)id, (uint32_t)discriminator)),
        .function_index = map->function_count - 1,
        .duplication_factor = 1,
        .is_call_probe = flags & PROBE_TYPE_MASK};
}

/* Reads an instance from after its GUID. */
static void read_instance(struct probe_reader *reader, uint32_t caller_frame, uint32_t name,
                          unsigned depth)
{
    struct tp_cursor *in = &reader->in;
    size_t probe_count = tp_cursor_read_count(in, PROBE_MIN_BYTES);
    size_t child_count = tp_cursor_read_count(in, INSTANCE_MIN_BYTES);
    in->failed |= depth >= TP_MAX_DEPTH;
    for (; probe_count && !in->failed; probe_count--)
        read_probe(reader, caller_frame, name);
    for (; child_count && !in->failed; child_count--) {
        uint64_t id = tp_cursor_read_uleb(in), guid = tp_cursor_read_fixed(in, GUID_BYTES);
        if (name == TP_NONE || id > TP_MAX_LINE_OFFSET) {
            read_instance(reader, 0, TP_NONE, depth + 1);
            continue;
        }
        uint32_t frame = tp_profile_intern_frame(reader->map->profile, caller_frame, name,
                                                 tp_key((uint32_t)id, 0));
        read_instance(reader, frame, intern_function(reader, guid), depth + 1);
    }
}

/* A function whose symbol differs from its source name starts with a sentinel probe that holds the
 * symbol's GUID. `in` is a copy that stands after the function's own `guid`. */
static uint64_t peek_symbol_guid(struct tp_cursor in, uint64_t guid)
{
    uint64_t probe_count = tp_cursor_read_uleb(&in);
    tp_cursor_read_uleb(&in); /* the number of children */
    tp_cursor_read_uleb(&in); /* the first probe's id */
    return probe_count && tp_cursor_read_fixed(&in, 1) & PROBE_IS_SENTINEL
               ? tp_cursor_read_fixed(&in, GUID_BYTES)
               : guid;
}

/* Returns the next symbol with `guid` if it ran, or else NULL. */
static const struct tp_symbol *take_symbol(struct probe_reader *reader, uint64_t guid)
{
    uint32_t *index = tp_map_get_or_insert(&reader->symbol_indexes, guid);
    if (*index == TP_NONE)
        return nullptr;
    const struct tp_symbol *symbol = &reader->map->file->functions[*index];
    *index = reader->next_symbol_indexes[*index];
    return tp_address_counts_has_any(reader->map->counts, symbol->address,
                                     symbol->address + symbol->size_bytes)
               ? symbol
               : nullptr;
}

static void read_function(struct probe_reader *reader)
{
    struct tp_code_map *map = reader->map;
    uint64_t guid = tp_cursor_read_fixed(&reader->in, GUID_BYTES);
    reader->symbol = take_symbol(reader, peek_symbol_guid(reader->in, guid));
    uint32_t name = reader->symbol ? intern_function(reader, guid) : TP_NONE;
    if (name != TP_NONE) {
        reader->address = reader->symbol->address;
        *TP_PUSH(map->arena, map->functions, map->function_count) = (struct tp_mapped_function){
            reader->address, name,
            tp_name_split_suffixes(tp_span_from_string(reader->symbol->name)).is_fragment};
    }
    read_instance(reader, 0, name, 0);
}

bool tp_code_map_add_probes(struct tp_code_map *map)
{
    struct probe_reader reader = {.map = map,
                                  .in = tp_cursor_create("", map->file->probes),
                                  .descriptor_indexes.arena = map->arena,
                                  .symbol_indexes.arena = map->arena};
    map->checksum_indexes.arena = map->arena;
    if (!read_descriptors(&reader))
        return false;
    index_symbols(&reader);
    while (tp_cursor_get_remaining(&reader.in))
        read_function(&reader);
    return !reader.in.failed;
}
