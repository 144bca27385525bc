#include "tests/support/summaries.h"

#include "io/base/hash.h"
#include "summary/codec/codec.h"
#include "tests/support/unit.h"

#include <zstd.h>

struct generator {
    struct tp_arena *arena;
    uint64_t seed;
    struct tp_summary *summary;
};

static uint32_t draw_below(struct generator *generator, uint32_t limit)
{
    return unit_draw_random(&generator->seed, limit);
}

/* Returns a number of any magnitude, including 0 and UINT64_MAX. */
static uint64_t draw_number(struct generator *generator)
{
    uint32_t shift = draw_below(generator, 72);
    return shift < 64 ? generator->seed >> shift : shift < 68 ? 0 : UINT64_MAX;
}

static uint64_t draw_location(struct generator *generator)
{
    uint32_t line = draw_below(generator, 40);
    return line == 0   ? draw_number(generator)
           : line == 1 ? TP_NO_LOCATION
                       : tp_key(line, draw_below(generator, 3));
}

static uint32_t draw_function(struct generator *generator)
{
    return draw_below(generator, generator->summary->function_count);
}

static struct tp_span draw_name(struct generator *generator)
{
    return tp_span_from_string(
        tp_arena_printf(generator->arena, "n%u", draw_below(generator, 1000)));
}

static void make_sites(struct generator *generator, struct tp_body *body, bool ends_in_branch)
{
    for (uint32_t remaining_count = draw_below(generator, 4); remaining_count > 0;
         remaining_count--) {
        struct tp_site *site = TP_PUSH(generator->arena, body->sites, body->nsites);
        site->kind = (uint8_t)draw_below(generator, TP_SITE_KIND_COUNT);
        if (site->kind == TP_SITE_BRANCH && (remaining_count > 1 || !ends_in_branch))
            site->kind = TP_SITE_INDIRECT_CALL;
        site->key = draw_location(generator);
        site->frame = draw_below(generator, body->nframes);
        site->callee = site->kind == TP_SITE_CALL ? draw_function(generator) : TP_NONE;
        site->copies =
            (uint16_t)(draw_below(generator, 8) ? 1 : 1 + draw_below(generator, UINT16_MAX));
        site->opcode_hash = (uint8_t)(body->size % 2 ? draw_below(generator, 256) : 0);
    }
}

static void make_block(struct generator *generator, struct tp_body *body, uint32_t index)
{
    static const uint32_t edge_counts[TP_EXIT_COUNT] = {0, 0, 1, 2, 4, 3, 2, 1};
    struct tp_block *block = &body->blocks[index];
    block->exit = (uint8_t)(index + 1 < body->nblocks ? draw_below(generator, TP_EXIT_COUNT)
                                                      : draw_below(generator, 2));
    block->test =
        (uint8_t)(block->exit == TP_EXIT_BRANCH ? draw_below(generator, TP_TEST_COUNT) : 0);
    block->flags = (uint8_t)draw_below(generator, 8);
    make_sites(generator, body, block->exit == TP_EXIT_BRANCH);
    for (uint32_t i = 0; i < edge_counts[block->exit]; i++) {
        struct tp_edge *edge = TP_PUSH(generator->arena, body->edges, body->nedges);
        edge->target = i ? 1 + draw_below(generator, body->nblocks - 1) : index + 1;
        edge->neg_log_weight =
            block->flags & TP_BLOCK_WEIGHTED ? draw_below(generator, TP_MAX_NEG_LOG_WEIGHT + 1) : 0;
    }
    block[1].first_site = body->nsites;
    block[1].first_edge = body->nedges;
}

static struct tp_value_profile_entry *make_values(struct generator *generator,
                                                  const struct tp_body *body, uint32_t *value_count)
{
    struct tp_value_profile_entry *values = nullptr;
    for (uint32_t site = 0; site < body->nsites; site++) {
        while (body->sites[site].kind == TP_SITE_INDIRECT_CALL && draw_below(generator, 2)) {
            struct tp_value_profile_entry *value = TP_PUSH(generator->arena, values, *value_count);
            value->site = site;
            value->guid = draw_below(generator, 2)
                              ? draw_number(generator)
                              : tp_guid_compute(generator->summary->functions[0]->name);
            value->count = draw_number(generator);
        }
    }
    return values;
}

static struct tp_body *make_body(struct generator *generator, uint32_t function)
{
    struct tp_body *body = TP_NEW(generator->arena, struct tp_body, 1);
    body->size = (uint32_t)draw_number(generator);
    body->entry_count = draw_number(generator);
    body->nframes = 1 + draw_below(generator, 5);
    body->frames = TP_NEW(generator->arena, struct tp_frame, body->nframes);
    body->frames[0] = (struct tp_frame){0, TP_NONE, draw_below(generator, 4) ? function : 0};
    for (uint32_t i = 1; i < body->nframes; i++) {
        body->frames[i].call_location = tp_key(i, draw_below(generator, 3));
        body->frames[i].parent = draw_below(generator, i);
        body->frames[i].function = draw_function(generator);
    }
    body->nblocks = 1 + draw_below(generator, 12);
    body->blocks = TP_NEW(generator->arena, struct tp_block, body->nblocks + 1);
    for (uint32_t i = 0; i < body->nblocks; i++)
        make_block(generator, body, i);
    body->values = make_values(generator, body, &body->nvalues);
    return body;
}

/* Each block's first edge leads to the next block, so the random walk terminates. */
static void add_random_walk(struct generator *generator, const struct tp_body *body,
                            struct tp_counts *counts)
{
    uint64_t amount = draw_below(generator, 2) ? 1 + draw_below(generator, 1000000)
                                               : draw_number(generator) >> 20;
    counts->entry += amount;
    for (uint32_t block = 0;;) {
        counts->blocks[block] += amount;
        if (!tp_body_get_successor_count(body, block))
            return;
        uint32_t edge = body->blocks[block].first_edge +
                        draw_below(generator, tp_body_get_successor_count(body, block));
        counts->edges[edge] += amount;
        block = body->edges[edge].target;
    }
}

static struct tp_counts *make_counts(struct generator *generator, const struct tp_body *body)
{
    struct tp_counts *counts = TP_NEW(generator->arena, struct tp_counts, 1);
    counts->blocks = TP_NEW(generator->arena, uint64_t, body->nblocks);
    counts->edges = TP_NEW(generator->arena, uint64_t, body->nedges);
    counts->origins = TP_NEW(generator->arena, uint8_t, body->nblocks);
    for (uint32_t remaining_count = draw_below(generator, 5); remaining_count > 0;
         remaining_count--)
        add_random_walk(generator, body, counts);
    if (draw_below(generator, 8) == 0)
        counts->entry = TP_UNKNOWN;
    if (draw_below(generator, 8) == 0)
        counts->blocks[body->nblocks - 1] = draw_number(generator);
    for (uint32_t i = 0; i < body->nblocks; i++)
        counts->origins[i] = (uint8_t)draw_below(generator, TP_ORIGIN_COUNT);
    counts->values = make_values(generator, body, &counts->value_count);
    return counts;
}

static void make_match(struct generator *generator, struct tp_match *match,
                       struct tp_span function_name)
{
    match->name_guid =
        draw_below(generator, 2) ? tp_guid_compute(function_name) : draw_number(generator);
    match->record.guid = draw_below(generator, 2) ? match->name_guid : draw_number(generator);
    match->record.canonical_guid =
        draw_below(generator, 2) ? match->record.guid : draw_number(generator);
    match->record_digest = draw_number(generator);
    match->state = (uint8_t)draw_below(generator, TP_MATCH_STATE_COUNT);
    match->confidence_percent = (uint8_t)draw_below(generator, 101);
    match->renamed = draw_below(generator, 2);
    match->claim.kind = (enum tp_claim_kind)draw_below(generator, TP_CLAIM_KIND_COUNT);
    if (match->claim.kind == TP_CLAIM_MINORITY) {
        match->claim.local_caller = draw_number(generator);
        match->claim.foreign_callers[match->claim.foreign_caller_count++] = draw_number(generator);
    }
    match->total_samples = draw_number(generator);
    match->applied_samples = match->total_samples / (1 + draw_below(generator, 3));
    for (uint32_t line = draw_below(generator, 4); line < 6; line += 1 + draw_below(generator, 4)) {
        struct tp_location_mapping *mapping =
            TP_PUSH(generator->arena, match->mappings, match->mapping_count);
        mapping->location = tp_key(line, draw_below(generator, 2));
        mapping->profiled_location = draw_location(generator);
        mapping->profiled_callee_guid = draw_number(generator);
    }
}

static void make_decision(struct generator *generator, struct tp_decision *decision)
{
    decision->caller = draw_function(generator);
    decision->location = draw_location(generator);
    decision->inline_stack_hash = draw_number(generator);
    decision->callee = draw_below(generator, 4) ? draw_function(generator) : TP_NONE;
    decision->guid = draw_below(generator, 2)
                         ? draw_number(generator)
                         : tp_guid_compute(generator->summary->functions[0]->name);
    decision->count = draw_number(generator);
    decision->other_target_count = draw_number(generator);
    decision->context_samples = draw_number(generator);
    decision->context_lost = draw_below(generator, 2);
    decision->promotion = (uint8_t)draw_below(generator, TP_DECISION_STATUS_COUNT);
    decision->inlining = (uint8_t)draw_below(generator, TP_DECISION_STATUS_COUNT);
}

static void make_calls(struct generator *generator, struct tp_function *function)
{
    const struct tp_body *body = function->bodies[TP_SNAPSHOT_INITIAL];
    while (body && body->nsites && draw_below(generator, 2)) {
        struct tp_call_legality *legality =
            TP_PUSH(generator->arena, function->legalities, function->legality_count);
        legality->site = draw_below(generator, body->nsites);
        legality->callee = draw_function(generator);
        legality->promotion = (uint8_t)draw_below(generator, TP_DECISION_STATUS_COUNT);
        legality->inlining = (uint8_t)draw_below(generator, TP_DECISION_STATUS_COUNT);
    }
    while (draw_below(generator, 2))
        make_decision(generator,
                      TP_PUSH(generator->arena, function->decisions, function->decision_count));
    for (uint64_t guid = 1; draw_below(generator, 2); guid += 1 + (draw_number(generator) >> 8))
        *TP_PUSH(generator->arena, function->imports, function->import_count) = guid;
}

static void make_function(struct generator *generator, uint32_t index)
{
    struct tp_function *function = generator->summary->functions[index];
    function->file = draw_below(generator, 2) ? generator->summary->module : draw_name(generator);
    function->line = (uint32_t)draw_number(generator);
    function->checksum = draw_number(generator);
    function->flags = draw_below(generator, 2048);
    function->pre_codegen_flags =
        draw_below(generator, 2) ? function->flags : draw_below(generator, 2048);
    while (generator->summary->prelink_match_count && draw_below(generator, 2))
        *TP_PUSH(generator->arena, function->prelink_match_indexes, function->prelink_match_count) =
            draw_below(generator, generator->summary->prelink_match_count);
    for (unsigned snapshot = 0; snapshot < TP_SNAPSHOT_COUNT; snapshot++) {
        if (draw_below(generator, 2))
            function->bodies[snapshot] = make_body(generator, index);
        if (function->bodies[snapshot] && draw_below(generator, 4))
            function->counts[snapshot] = make_counts(generator, function->bodies[snapshot]);
    }
    if (draw_below(generator, 2)) {
        function->match = TP_NEW(generator->arena, struct tp_match, 1);
        make_match(generator, function->match, function->name);
    }
    make_calls(generator, function);
    struct tp_context_usage *usage = &function->context_usage;
    usage->uses_all = draw_below(generator, 4) == 0;
    while (draw_below(generator, 3) == 0)
        *TP_PUSH(generator->arena, usage->context_ids, usage->context_count) =
            (uint32_t)draw_number(generator);
}

static void make_options(struct generator *generator, struct tp_options *options)
{
    options->overwrite = draw_below(generator, 2);
    options->match_stale = draw_below(generator, 2);
    options->min_confidence = draw_below(generator, 101);
    options->max_promotions = draw_below(generator, 9);
    options->inline_growth = draw_below(generator, 999);
    options->hint_tolerance = draw_below(generator, 101);
    options->only = draw_name(generator);
    options->exclude = draw_name(generator);
}

struct tp_summary *make_random_summary(struct tp_arena *arena, uint64_t seed)
{
    struct tp_summary *summary = TP_NEW(arena, struct tp_summary, 1);
    struct generator *generator = &(struct generator){arena, seed, summary};
    summary->stage = draw_below(generator, 2) ? TP_STAGE_POSTLINK : TP_STAGE_PRELINK;
    summary->module = draw_name(generator);
    summary->uses_probes = draw_below(generator, 2);
    uint32_t build_mode = draw_below(generator, 2 * TP_PIPELINE_COUNT);
    summary->pipeline = build_mode / 2;
    summary->has_type_metadata = build_mode % 2;
    if (summary->stage == TP_STAGE_POSTLINK)
        *TP_PUSH(generator->arena, summary->claim_markers, summary->claim_marker_count) =
            draw_number(generator);
    summary->plan_digest = draw_number(generator);
    summary->producer = tp_span_from_string(tp_get_producer_version());
    make_options(generator, &summary->options);
    for (uint32_t remaining_count = draw_below(generator, 7); remaining_count > 0;
         remaining_count--) {
        struct tp_function *function = TP_NEW(arena, struct tp_function, 1);
        function->name = draw_name(generator);
        *TP_PUSH(arena, summary->functions, summary->function_count) = function;
    }
    while (draw_below(generator, 2))
        make_match(generator,
                   TP_PUSH(arena, summary->prelink_matches, summary->prelink_match_count),
                   summary->module);
    for (uint32_t i = 0; i < summary->function_count; i++)
        make_function(generator, i);
    while (summary->function_count && draw_below(generator, 2)) {
        struct tp_hint *hint = TP_PUSH(arena, summary->hints, summary->hint_count);
        hint->function = draw_function(generator);
        hint->location = draw_location(generator);
        hint->total_count = draw_number(generator);
        hint->agreeing_count = hint->total_count / 3;
    }
    return summary;
}

struct tp_span decompress_columns(struct tp_arena *arena, struct tp_span bytes)
{
    struct tp_span module = tp_summary_read_module_name(bytes);
    const char *frame = module.data + module.size;
    size_t frame_bytes = bytes.size - (size_t)(frame - bytes.data) - sizeof(uint64_t);
    size_t size = ZSTD_getFrameContentSize(frame, frame_bytes);
    char *columns = TP_NEW(arena, char, size);
    assert_int_equal(ZSTD_decompress(columns, size, frame, frame_bytes), size);
    return (struct tp_span){columns, size};
}

#define ASSERT_SAME(field) assert_int_equal(a->field, b->field)
#define ASSERT_SAME_SPAN(field) assert_true(tp_span_equals(a->field, b->field))

/* Both sides come zeroed from an arena and are filled field by field, so padding is equal. */
#define ASSERT_SAME_ITEMS(field, count)                                                            \
    assert_true((count) == 0 || memcmp(a->field, b->field, (count) * sizeof *a->field) == 0)
#define ASSERT_SAME_LIST(field, count) (ASSERT_SAME(count), ASSERT_SAME_ITEMS(field, a->count))

static void assert_bodies_equal(const struct tp_body *a, const struct tp_body *b)
{
    ASSERT_SAME(size);
    ASSERT_SAME(entry_count);
    ASSERT_SAME(nblocks);
    ASSERT_SAME_ITEMS(blocks, a->nblocks + 1);
    ASSERT_SAME_LIST(frames, nframes);
    ASSERT_SAME_LIST(edges, nedges);
    ASSERT_SAME_LIST(sites, nsites);
    ASSERT_SAME_LIST(values, nvalues);
}

static void assert_counts_equal(const struct tp_counts *a, const struct tp_counts *b,
                                const struct tp_body *body)
{
    ASSERT_SAME(entry);
    ASSERT_SAME_ITEMS(blocks, body->nblocks);
    ASSERT_SAME_ITEMS(edges, body->nedges);
    ASSERT_SAME_ITEMS(origins, body->nblocks);
    ASSERT_SAME_LIST(values, value_count);
}

static void assert_matches_equal(const struct tp_match *a, const struct tp_match *b)
{
    assert_memory_equal(a, b, offsetof(struct tp_match, mappings));
    ASSERT_SAME_LIST(mappings, mapping_count);
    assert_memory_equal(&a->claim, &b->claim, sizeof a->claim);
}

static void assert_functions_equal(const struct tp_function *a, const struct tp_function *b)
{
    ASSERT_SAME_SPAN(name);
    ASSERT_SAME_SPAN(file);
    ASSERT_SAME(line);
    ASSERT_SAME(checksum);
    ASSERT_SAME(flags);
    ASSERT_SAME(pre_codegen_flags);
    ASSERT_SAME_LIST(prelink_match_indexes, prelink_match_count);
    ASSERT_SAME_LIST(legalities, legality_count);
    ASSERT_SAME_LIST(decisions, decision_count);
    ASSERT_SAME_LIST(imports, import_count);
    ASSERT_SAME(match != nullptr);
    if (a->match && b->match)
        assert_matches_equal(a->match, b->match);
    for (unsigned snapshot = 0; snapshot < TP_SNAPSHOT_COUNT; snapshot++) {
        ASSERT_SAME(bodies[snapshot] != nullptr);
        ASSERT_SAME(counts[snapshot] != nullptr);
        if (!a->bodies[snapshot] || !b->bodies[snapshot])
            continue;
        assert_bodies_equal(a->bodies[snapshot], b->bodies[snapshot]);
        if (a->counts[snapshot] && b->counts[snapshot])
            assert_counts_equal(a->counts[snapshot], b->counts[snapshot], a->bodies[snapshot]);
    }
}

void assert_summaries_equal(const struct tp_summary *a, const struct tp_summary *b)
{
    ASSERT_SAME(stage);
    ASSERT_SAME(uses_probes);
    ASSERT_SAME(pipeline);
    ASSERT_SAME(has_type_metadata);
    ASSERT_SAME_LIST(claim_markers, claim_marker_count);
    ASSERT_SAME(plan_digest);
    ASSERT_SAME_SPAN(module);
    ASSERT_SAME_SPAN(producer);
    assert_memory_equal(&a->options, &b->options, offsetof(struct tp_options, only));
    ASSERT_SAME_SPAN(options.only);
    ASSERT_SAME_SPAN(options.exclude);
    ASSERT_SAME_LIST(hints, hint_count);
    ASSERT_SAME(prelink_match_count);
    for (uint32_t i = 0; i < a->prelink_match_count; i++)
        assert_matches_equal(&a->prelink_matches[i], &b->prelink_matches[i]);
    ASSERT_SAME(function_count);
    for (uint32_t i = 0; i < a->function_count; i++)
        assert_functions_equal(a->functions[i], b->functions[i]);
}
