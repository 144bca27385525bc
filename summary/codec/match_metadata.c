/* Every sampled function carries this metadata in its bitcode, so derivable fields are omitted and
 * mappings are delta-encoded. docs/internals/stale-matching.md specifies the layout.
 */
#include "summary/codec/match_metadata.h"

#include "io/base/buffer.h"
#include "io/base/count.h"
#include "io/base/cursor.h"

enum {
    STATE_MASK = 7,
    RENAMED = 1 << 3,
    HAS_GUID = 1 << 4,           /* the record's GUID differs from `name_guid` */
    HAS_CANONICAL_GUID = 1 << 5, /* the GUID of its canonical name differs from its GUID */
    CLAIM_SHIFT = 6,
    FLAG_LIMIT = TP_CLAIM_KIND_COUNT << CLAIM_SHIFT,
};

enum {
    MAPPING_IS_NEW_CODE = 1 << 0,
    MAPPING_HAS_CALLEE = 1 << 1,
    MAPPING_FLAG_BITS = 2,
    MAPPING_MIN_BYTES = 2,
};

static bool is_derivable_from_name(const struct tp_match *match)
{
    return !match->record_digest && match->state != TP_MATCH_AMBIGUOUS;
}

static void encode_mapping(struct tp_buffer *out, const struct tp_location_mapping *mapping,
                           uint32_t previous_line)
{
    uint64_t line_delta = tp_location_get_line(mapping->location) - previous_line;
    tp_buffer_write_uleb(
        out, line_delta << MAPPING_FLAG_BITS |
                 (mapping->profiled_location == TP_NO_LOCATION ? MAPPING_IS_NEW_CODE : 0) |
                 (mapping->profiled_callee_guid ? MAPPING_HAS_CALLEE : 0));
    tp_buffer_write_uleb(out, tp_location_get_discriminator(mapping->location));
    if (mapping->profiled_location != TP_NO_LOCATION) {
        tp_buffer_write_uleb(out, tp_location_get_line(mapping->profiled_location));
        tp_buffer_write_uleb(out, tp_location_get_discriminator(mapping->profiled_location));
    }
    if (mapping->profiled_callee_guid)
        tp_buffer_write_fixed(out, mapping->profiled_callee_guid,
                              sizeof mapping->profiled_callee_guid);
}

static void encode_claim_callers(struct tp_buffer *out, const struct tp_record_claim *claim)
{
    tp_buffer_write_fixed(out, claim->local_caller, sizeof claim->local_caller);
    tp_buffer_write_uleb(out, claim->foreign_caller_count);
    for (uint32_t i = 0; i < claim->foreign_caller_count; i++)
        tp_buffer_write_fixed(out, claim->foreign_callers[i], sizeof claim->foreign_callers[i]);
}

struct tp_span tp_match_metadata_encode(struct tp_arena *arena, const struct tp_match *match)
{
    if (is_derivable_from_name(match))
        return (struct tp_span){};
    bool has_guid = match->record.guid != match->name_guid;
    bool has_canonical_guid = match->record.canonical_guid != match->record.guid;
    struct tp_buffer *out = tp_buffer_new(arena);
    tp_buffer_write_uleb(out, match->state | (match->renamed ? RENAMED : 0U) |
                                  (has_guid ? HAS_GUID : 0U) |
                                  (has_canonical_guid ? HAS_CANONICAL_GUID : 0U) |
                                  (unsigned)match->claim.kind << CLAIM_SHIFT);
    tp_buffer_write_uleb(out, match->confidence_percent);
    tp_buffer_write_fixed(out, match->name_guid, sizeof match->name_guid);
    if (has_guid)
        tp_buffer_write_fixed(out, match->record.guid, sizeof match->record.guid);
    if (has_canonical_guid)
        tp_buffer_write_fixed(out, match->record.canonical_guid,
                              sizeof match->record.canonical_guid);
    tp_buffer_write_fixed(out, match->record_digest, sizeof match->record_digest);
    tp_buffer_write_uleb(out, match->total_samples);
    tp_buffer_write_uleb(out, tp_count_subtract(match->total_samples, match->applied_samples));
    if (match->claim.kind == TP_CLAIM_MINORITY)
        encode_claim_callers(out, &match->claim);
    tp_buffer_write_uleb(out, match->mapping_count);
    for (uint32_t i = 0; i < match->mapping_count; i++)
        encode_mapping(out, &match->mappings[i],
                       i ? tp_location_get_line(match->mappings[i - 1].location) : 0);
    return tp_buffer_get_span(out);
}

static uint32_t read_uint32(struct tp_cursor *in)
{
    return (uint32_t)tp_cursor_read_bounded(in, (uint64_t)UINT32_MAX + 1);
}

static struct tp_location_mapping decode_mapping(struct tp_cursor *in, uint32_t previous_line)
{
    uint64_t header =
        tp_cursor_read_bounded(in, ((uint64_t)UINT32_MAX - previous_line + 1) << MAPPING_FLAG_BITS);
    uint32_t line = previous_line + (uint32_t)(header >> MAPPING_FLAG_BITS);
    struct tp_location_mapping mapping = {tp_key(line, read_uint32(in)), TP_NO_LOCATION, 0};
    if (!(header & MAPPING_IS_NEW_CODE)) {
        uint32_t profiled_line = read_uint32(in);
        mapping.profiled_location = tp_key(profiled_line, read_uint32(in));
    }
    if (header & MAPPING_HAS_CALLEE)
        mapping.profiled_callee_guid =
            tp_cursor_read_fixed(in, sizeof mapping.profiled_callee_guid);
    return mapping;
}

static bool decode_mappings(struct tp_arena *arena, struct tp_cursor *in, struct tp_match *match)
{
    match->mapping_count = (uint32_t)tp_cursor_read_count(in, MAPPING_MIN_BYTES);
    struct tp_location_mapping *mappings =
        TP_NEW(arena, struct tp_location_mapping, match->mapping_count);
    match->mappings = mappings;
    for (uint32_t i = 0; i < match->mapping_count; i++) {
        mappings[i] = decode_mapping(in, i ? tp_location_get_line(mappings[i - 1].location) : 0);
        if (i && mappings[i].location <= mappings[i - 1].location)
            return false;
    }
    return true;
}

static void decode_claim_callers(struct tp_cursor *in, struct tp_record_claim *claim)
{
    claim->local_caller = tp_cursor_read_fixed(in, sizeof claim->local_caller);
    claim->foreign_caller_count = (uint8_t)tp_cursor_read_bounded(in, TP_MAX_FOREIGN_CALLERS + 1);
    for (uint32_t i = 0; i < claim->foreign_caller_count; i++)
        claim->foreign_callers[i] = tp_cursor_read_fixed(in, sizeof claim->foreign_callers[i]);
}

bool tp_match_metadata_decode(struct tp_arena *arena, struct tp_span bytes, struct tp_match *match)
{
    struct tp_cursor in = tp_cursor_create("match metadata", bytes);
    uint64_t flags = tp_cursor_read_bounded(&in, FLAG_LIMIT);
    *match = (struct tp_match){.state = flags & STATE_MASK, .renamed = flags & RENAMED};
    match->confidence_percent = (uint8_t)tp_cursor_read_bounded(&in, 101);
    match->name_guid = tp_cursor_read_fixed(&in, sizeof match->name_guid);
    struct tp_function_id *record = &match->record;
    record->guid =
        flags & HAS_GUID ? tp_cursor_read_fixed(&in, sizeof record->guid) : match->name_guid;
    record->canonical_guid = flags & HAS_CANONICAL_GUID
                                 ? tp_cursor_read_fixed(&in, sizeof record->canonical_guid)
                                 : record->guid;
    match->record_digest = tp_cursor_read_fixed(&in, sizeof match->record_digest);
    match->total_samples = tp_cursor_read_uleb(&in);
    match->applied_samples = tp_count_subtract(match->total_samples, tp_cursor_read_uleb(&in));
    match->claim.kind = (enum tp_claim_kind)(flags >> CLAIM_SHIFT);
    if (match->claim.kind == TP_CLAIM_MINORITY)
        decode_claim_callers(&in, &match->claim);
    return decode_mappings(arena, &in, match) && !in.failed && in.pos == in.size &&
           match->state < TP_MATCH_STATE_COUNT && !is_derivable_from_name(match);
}
