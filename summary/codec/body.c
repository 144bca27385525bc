/* Serializes a body. Indexes and lines are delta-encoded, so that a later snapshot of a function,
 * or another inlined copy of it, produces the same bytes and zstd finds the match. */
#include "summary/codec/serializer.h"

#include "io/base/hash.h"
#include "io/base/map.h"

enum {
    VARIABLE_EDGE_COUNT = -1,
    /* A conditional branch stores its condition instead of its exit. */
    TERMINATOR_CODE_COUNT = (int)TP_EXIT_COUNT + TP_TEST_COUNT,
    BLOCK_FLAG_LIMIT = 1 << 8,
};

/* How a site's frame is encoded, relative to the previous site's. */
enum frame_encoding {
    FRAME_SAME,
    FRAME_NEXT, /* one more than the highest frame index so far */
    FRAME_DELTA,
    FRAME_ENCODING_COUNT
};

/* Which fields a site stores in addition to its line offset. */
enum site_fields {
    FIELDS_NONE,
    FIELDS_DISCRIMINATOR,
    FIELDS_ALL, /* a full location and a duplication factor */
    FIELDS_COUNT
};

struct body_cursor {
    struct tp_serializer *serializer;
    struct tp_body *body;
    uint32_t *lines; /* per frame: the latest line offset */
    uint32_t frame, next_frame;
    bool has_opcode_hashes;
};

static const int edge_counts[TP_EXIT_COUNT] = {
    [TP_EXIT_JUMP] = 1,
    [TP_EXIT_BRANCH] = 2,
    [TP_EXIT_INVOKE] = 2,
    [TP_EXIT_SWITCH] = VARIABLE_EDGE_COUNT,
    [TP_EXIT_OTHER] = VARIABLE_EDGE_COUNT,
    [TP_EXIT_INDIRECT] = VARIABLE_EDGE_COUNT,
};

static void check_frames_are_distinct(struct tp_serializer *serializer, const struct tp_body *body)
{
    struct tp_map seen = {.arena = serializer->scratch};
    for (uint32_t i = 1; i < body->nframes; i++) {
        const struct tp_frame *frame = &body->frames[i];
        uint64_t hash =
            tp_hash_add(frame->call_location, (uint64_t)frame->parent << 32 | frame->function);
        uint32_t *slot = tp_map_get_or_insert(&seen, hash);
        tp_serializer_require(serializer, *slot == TP_NONE, "two frames are equal");
        *slot = i;
    }
}

static void serialize_frames(struct tp_serializer *serializer, struct tp_body *body,
                             uint32_t function)
{
    TP_ASSIGN_IF_READING(serializer, body->nframes,
                         tp_serialize_length(serializer, body->nframes - 1, TP_COLUMN_FRAME) + 1);
    TP_ALLOCATE_IF_READING(serializer, body->frames, body->nframes);
    TP_ASSIGN_IF_READING(
        serializer, body->frames[0].call_location,
        tp_serialize_location(serializer, TP_COLUMN_SIZE, body->frames[0].call_location));
    TP_ASSIGN_IF_READING(serializer, body->frames[0].parent, TP_NONE);
    /* A clone's locations are those of its original function. */
    if (tp_serialize_bounded(serializer, TP_COLUMN_FUNCTION, body->frames[0].function != function,
                             2))
        function = tp_serialize_function_index(serializer, body->frames[0].function);
    TP_ASSIGN_IF_READING(serializer, body->frames[0].function, function);
    for (uint32_t i = 1; i < body->nframes && !serializer->error; i++) {
        struct tp_frame *frame = &body->frames[i];
        TP_ASSIGN_IF_READING(
            serializer, frame->parent,
            i - 1 - tp_serialize_bounded(serializer, TP_COLUMN_FRAME, i - 1 - frame->parent, i));
        TP_ASSIGN_IF_READING(
            serializer, frame->call_location,
            tp_serialize_location(serializer, TP_COLUMN_FRAME, frame->call_location));
        TP_ASSIGN_IF_READING(serializer, frame->function,
                             tp_serialize_function_index(serializer, frame->function));
    }
    if (serializer->reading)
        check_frames_are_distinct(serializer, body);
}

static void serialize_site_frame(struct body_cursor *cursor, struct tp_site *site,
                                 uint64_t frame_encoding)
{
    uint64_t frame = cursor->frame;
    if (frame_encoding == FRAME_NEXT)
        frame = cursor->next_frame;
    else if (frame_encoding == FRAME_DELTA)
        frame = tp_serialize_delta(cursor->serializer, TP_COLUMN_FRAME, site->frame, frame);
    if (tp_serializer_require(cursor->serializer, frame < cursor->body->nframes,
                              "a site's frame index is out of range"))
        cursor->frame = (uint32_t)frame;
    cursor->next_frame = TP_MAX(cursor->next_frame, cursor->frame + 1);
    TP_ASSIGN_IF_READING(cursor->serializer, site->frame, cursor->frame);
}

static void serialize_site_location(struct body_cursor *cursor, struct tp_site *site,
                                    uint64_t fields)
{
    struct tp_serializer *serializer = cursor->serializer;
    if (fields == FIELDS_ALL) {
        TP_ASSIGN_IF_READING(serializer, site->key,
                             tp_serialize_location(serializer, TP_COLUMN_LINE, site->key));
        TP_ASSIGN_IF_READING(
            serializer, site->copies,
            tp_serialize_bounded(serializer, TP_COLUMN_MISC, site->copies - 1U, UINT16_MAX) + 1);
        return;
    }
    uint32_t *line = &cursor->lines[cursor->frame];
    *line = (uint32_t)tp_serialize_delta(serializer, TP_COLUMN_LINE,
                                         tp_location_get_line(site->key), *line);
    uint64_t discriminator = 0;
    if (fields == FIELDS_DISCRIMINATOR)
        discriminator =
            tp_serialize_bounded(serializer, TP_COLUMN_DISCRIMINATOR,
                                 tp_location_get_discriminator(site->key), TP_UINT32_LIMIT);
    TP_ASSIGN_IF_READING(serializer, site->key, tp_key(*line, (uint32_t)discriminator));
    TP_ASSIGN_IF_READING(serializer, site->copies, 1);
}

/* Returns whether the site is its block's last. */
static bool serialize_site(struct body_cursor *cursor, struct tp_site *site, bool is_last)
{
    struct tp_serializer *serializer = cursor->serializer;
    uint64_t frame_encoding = site->frame == cursor->frame        ? FRAME_SAME
                              : site->frame == cursor->next_frame ? FRAME_NEXT
                                                                  : FRAME_DELTA;
    uint64_t fields = site->key == TP_NO_LOCATION || site->copies != 1 ? FIELDS_ALL
                      : tp_location_get_discriminator(site->key)       ? FIELDS_DISCRIMINATOR
                                                                       : FIELDS_NONE;
    uint64_t header =
        ((fields * FRAME_ENCODING_COUNT + frame_encoding) * 2 + is_last) * TP_SITE_KIND_COUNT +
        site->kind;
    header = tp_serialize_bounded(serializer, TP_COLUMN_SITE, header,
                                  (uint64_t)FIELDS_COUNT * FRAME_ENCODING_COUNT * 2 *
                                      TP_SITE_KIND_COUNT);
    TP_ASSIGN_IF_READING(serializer, site->kind, header % TP_SITE_KIND_COUNT);
    header /= TP_SITE_KIND_COUNT;
    serialize_site_frame(cursor, site, header / 2 % FRAME_ENCODING_COUNT);
    serialize_site_location(cursor, site, header / 2 / FRAME_ENCODING_COUNT);
    TP_ASSIGN_IF_READING(serializer, site->callee,
                         site->kind == TP_SITE_CALL
                             ? tp_serialize_function_index(serializer, site->callee)
                             : TP_NONE);
    if (cursor->has_opcode_hashes)
        TP_ASSIGN_IF_READING(
            serializer, site->opcode_hash,
            tp_serialize_byte(serializer, TP_COLUMN_OPCODE_HASH, site->opcode_hash));
    tp_serializer_require(serializer, header % 2 || site->kind != TP_SITE_BRANCH,
                          "a site follows a branch");
    return header % 2;
}

static void serialize_block_sites(struct body_cursor *cursor, struct tp_block *block,
                                  bool has_no_sites)
{
    uint32_t end = block->first_site;
    for (bool is_last = has_no_sites; !is_last; end++) {
        if (!tp_serializer_require(cursor->serializer, end < cursor->body->nsites,
                                   "there are too many sites"))
            return;
        is_last = serialize_site(cursor, &cursor->body->sites[end], end + 1 == block[1].first_site);
    }
    TP_ASSIGN_IF_READING(cursor->serializer, block[1].first_site, end);
}

static void serialize_block_edges(struct tp_serializer *serializer, struct tp_body *body,
                                  uint32_t index)
{
    struct tp_block *block = &body->blocks[index];
    uint64_t edge_count = (uint64_t)edge_counts[block->exit];
    if (edge_counts[block->exit] == VARIABLE_EDGE_COUNT)
        edge_count = tp_serialize_bounded(
            serializer, TP_COLUMN_SIZE, tp_body_get_successor_count(body, index), TP_UINT32_LIMIT);
    if (!tp_serializer_require(serializer, edge_count <= body->nedges - block->first_edge,
                               "too many edges"))
        return;
    TP_ASSIGN_IF_READING(serializer, block[1].first_edge, block->first_edge + edge_count);
    tp_serializer_require(serializer,
                          edge_count == tp_body_get_successor_count(body, index) &&
                              (edge_count || block->exit != TP_EXIT_SWITCH),
                          "a block's edge count does not match its terminator");
    uint64_t base = index + 1;
    for (uint32_t e = block->first_edge; e < block[1].first_edge; e++) {
        struct tp_edge *edge = &body->edges[e];
        uint64_t target = tp_serialize_delta(serializer, TP_COLUMN_TARGET, edge->target, base);
        tp_serializer_require(serializer, target && target < body->nblocks,
                              "an edge's target is out of range");
        TP_ASSIGN_IF_READING(serializer, edge->target, target);
        if (edge_count > 2)
            base = target;
        if (block->flags & TP_BLOCK_WEIGHTED)
            TP_SERIALIZE_FIELD(serializer, TP_COLUMN_WEIGHT, edge->neg_log_weight,
                               TP_MAX_NEG_LOG_WEIGHT + 1);
    }
}

static void serialize_block(struct body_cursor *cursor, uint32_t index)
{
    struct tp_serializer *serializer = cursor->serializer;
    struct tp_block *block = &cursor->body->blocks[index];
    uint64_t terminator = block->exit == TP_EXIT_BRANCH ? TP_EXIT_COUNT + block->test : block->exit;
    bool has_no_sites = block->first_site == block[1].first_site;
    uint64_t header =
        ((uint64_t)block->flags * 2 + has_no_sites) * TERMINATOR_CODE_COUNT + terminator;
    header = tp_serialize_bounded(serializer, TP_COLUMN_BLOCK, header,
                                  (uint64_t)BLOCK_FLAG_LIMIT * 2 * TERMINATOR_CODE_COUNT);
    terminator = header % TERMINATOR_CODE_COUNT;
    TP_ASSIGN_IF_READING(serializer, block->exit,
                         terminator < TP_EXIT_COUNT ? terminator : TP_EXIT_BRANCH);
    TP_ASSIGN_IF_READING(serializer, block->test,
                         terminator < TP_EXIT_COUNT ? TP_TEST_OTHER : terminator - TP_EXIT_COUNT);
    TP_ASSIGN_IF_READING(serializer, block->flags, header / TERMINATOR_CODE_COUNT / 2);
    serialize_block_sites(cursor, block, header / TERMINATOR_CODE_COUNT % 2);
    serialize_block_edges(serializer, cursor->body, index);
}

static bool has_any_opcode_hash(const struct tp_body *body)
{
    for (uint32_t i = 0; i < body->nsites; i++)
        if (body->sites[i].opcode_hash)
            return true;
    return false;
}

void tp_serialize_value_profiles(struct tp_serializer *serializer,
                                 struct tp_value_profile_entry *values, uint32_t value_count,
                                 const struct tp_body *body)
{
    uint32_t site = 0;
    for (uint32_t i = 0; i < value_count; i++) {
        struct tp_value_profile_entry *value = &values[i];
        site += (uint32_t)tp_serialize_bounded(serializer, TP_COLUMN_DECISION, value->site - site,
                                               body->nsites - site);
        if (serializer->error)
            return;
        tp_serializer_require(serializer, tp_site_is_call(&body->sites[site]),
                              "a value profile's site is not a call");
        TP_ASSIGN_IF_READING(serializer, value->site, site);
        TP_ASSIGN_IF_READING(serializer, value->guid,
                             tp_serialize_hash(serializer, value->guid, 0));
        TP_ASSIGN_IF_READING(serializer, value->count,
                             tp_serialize_count(serializer, value->count));
    }
}

void tp_serialize_body(struct tp_serializer *serializer, struct tp_body *body, uint32_t function)
{
    struct body_cursor cursor = {.serializer = serializer, .body = body, .next_frame = 1};
    cursor.has_opcode_hashes =
        tp_serialize_bounded(serializer, TP_COLUMN_FUNCTION, has_any_opcode_hash(body), 2);
    TP_SERIALIZE_FIELD(serializer, TP_COLUMN_SIZE, body->size, TP_UINT32_LIMIT);
    TP_ASSIGN_IF_READING(serializer, body->entry_count,
                         tp_serialize_count(serializer, body->entry_count));
    serialize_frames(serializer, body, function);
    cursor.lines = TP_NEW(serializer->scratch, uint32_t, body->nframes);

    TP_ASSIGN_IF_READING(serializer, body->nblocks,
                         tp_serialize_length(serializer, body->nblocks, TP_COLUMN_BLOCK));
    TP_ALLOCATE_IF_READING(serializer, body->blocks, body->nblocks + 1);
    TP_SERIALIZE_LIST(serializer, body->edges, body->nedges, TP_COLUMN_TARGET);
    TP_SERIALIZE_LIST(serializer, body->sites, body->nsites, TP_COLUMN_SITE);
    for (uint32_t i = 0; i < body->nblocks && !serializer->error; i++)
        serialize_block(&cursor, i);
    const struct tp_block *end = &body->blocks[body->nblocks];
    tp_serializer_require(serializer,
                          body->nblocks && end->first_edge == body->nedges &&
                              end->first_site == body->nsites,
                          "a body's sizes do not match its blocks");

    TP_SERIALIZE_LIST(serializer, body->values, body->nvalues, TP_COLUMN_DECISION);
    tp_serialize_value_profiles(serializer, body->values, body->nvalues, body);
}
