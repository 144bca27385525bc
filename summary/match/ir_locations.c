#include "summary/match/ir_locations.h"

#include "io/base/hash.h"
#include "summary/match/fingerprint.h"

#include <stdlib.h>

/* A site, as it appears in the source of the outermost function. */
struct source_site {
    uint64_t location;
    uint32_t site_index, block, callee;
    uint8_t kind, opcode_hash;
};

static int compare_source_sites(const void *left, const void *right)
{
    const struct source_site *a = left, *b = right;
    return a->location != b->location ? TP_COMPARE(a->location, b->location)
                                      : TP_COMPARE(a->site_index, b->site_index);
}

/* Returns, for each frame except frame 0, its ancestor that frame 0 calls directly. */
static uint32_t *find_outermost_frames(struct tp_arena *arena, const struct tp_body *body)
{
    uint32_t *outermost = TP_NEW(arena, uint32_t, body->nframes);
    for (uint32_t f = 1; f < body->nframes; f++)
        outermost[f] = body->frames[f].parent ? outermost[body->frames[f].parent] : f;
    return outermost;
}

/* Fills `sorted` with the sites that have a location, and returns their number. */
static uint32_t sort_sites(struct tp_arena *arena, const struct tp_body *body,
                           struct source_site *sorted)
{
    const uint32_t *outermost = find_outermost_frames(arena, body);
    uint32_t count = 0;
    for (uint32_t b = 0; b < body->nblocks; b++) {
        for (uint32_t s = body->blocks[b].first_site; s < body->blocks[b + 1].first_site; s++) {
            const struct tp_site *site = &body->sites[s];
            const struct tp_frame *call = &body->frames[outermost[site->frame]];
            if (site->frame)
                sorted[count] = (struct source_site){call->call_location, s, b, call->function,
                                                     TP_SITE_CALL,        0};
            else
                sorted[count] = (struct source_site){site->key,    s,          b,
                                                     site->callee, site->kind, site->opcode_hash};
            count += sorted[count].location != TP_NO_LOCATION;
        }
    }
    qsort(sorted, count, sizeof *sorted, compare_source_sites);
    return count;
}

struct tp_ir_locations tp_ir_locations_collect(struct tp_arena *arena, const struct tp_body *body)
{
    struct source_site *sites = TP_NEW(arena, struct source_site, body->nsites);
    uint32_t site_count = sort_sites(arena, body, sites);
    uint32_t *next_callee = TP_NEW(arena, uint32_t, site_count);
    struct tp_ir_locations locations = {body, 0, TP_NEW(arena, struct tp_ir_location, site_count)};
    for (uint32_t s = 0; s < site_count; s++) {
        const struct source_site *site = &sites[s];
        bool is_first = !s || site->location != site[-1].location;
        if (is_first)
            locations.items[locations.count++] =
                (struct tp_ir_location){.location = site->location, .callees = next_callee};
        struct tp_ir_location *item = &locations.items[locations.count - 1];
        if (is_first || site->kind > item->kind) {
            item->kind = site->kind;
            item->opcode_hash = site->opcode_hash;
            item->block = site->block;
        }
        if (site->callee != TP_NONE && (!item->callee_count || next_callee[-1] != site->callee)) {
            *next_callee++ = site->callee;
            item->callee_count++;
        }
    }
    return locations;
}

static int compare_location_with_item(const void *location, const void *item)
{
    return TP_COMPARE(*(const uint64_t *)location, ((const struct tp_ir_location *)item)->location);
}

/* The hashes are sums, so neither the order of blocks nor the sense of a branch affects them. The
 * multiplier distinguishes a predecessor from a successor. */
static uint64_t *hash_neighbors(struct tp_arena *arena, const struct tp_body *body,
                                const uint64_t *block_hashes)
{
    uint64_t *hashes = TP_NEW(arena, uint64_t, body->nblocks);
    for (uint32_t b = 0; b < body->nblocks; b++) {
        for (uint32_t e = body->blocks[b].first_edge; e < body->blocks[b + 1].first_edge; e++) {
            hashes[b] += block_hashes[body->edges[e].target];
            hashes[body->edges[e].target] += 3 * block_hashes[b];
        }
    }
    return hashes;
}

static void hash_instructions(const struct tp_body *body, struct tp_ir_locations *locations)
{
    for (uint32_t s = 0; s < body->nsites; s++) {
        const struct tp_site *site = &body->sites[s];
        if (site->frame)
            continue;
        struct tp_ir_location *item = bsearch(&site->key, locations->items, locations->count,
                                              sizeof *item, compare_location_with_item);
        if (item)
            item->hashes.instructions += (uint16_t)tp_hash_add(site->kind, site->opcode_hash);
    }
}

static const struct tp_body *copy_without_opcodes(struct tp_arena *arena,
                                                  const struct tp_body *body)
{
    struct tp_body *copy = TP_COPY(arena, struct tp_body, body, 1);
    copy->sites = TP_COPY(arena, struct tp_site, body->sites, body->nsites);
    for (uint32_t s = 0; s < body->nsites; s++)
        copy->sites[s].opcode_hash = 0;
    return copy;
}

void tp_ir_locations_compute_hashes(struct tp_arena *scratch, const struct tp_summary *summary,
                                    struct tp_ir_locations *locations, bool omit_opcodes)
{
    const struct tp_body *body =
        omit_opcodes ? copy_without_opcodes(scratch, locations->body) : locations->body;
    uint64_t *block_hashes = TP_NEW(scratch, uint64_t, body->nblocks);
    for (uint32_t b = 0; b < body->nblocks; b++)
        block_hashes[b] = tp_fingerprint_block(summary, body, b);
    const uint64_t *neighbor_hashes = hash_neighbors(scratch, body, block_hashes);
    for (uint32_t i = 0; i < locations->count; i++) {
        struct tp_ir_location *item = &locations->items[i];
        item->hashes =
            (struct tp_location_hashes){.block = (uint16_t)block_hashes[item->block],
                                        .neighbors = (uint16_t)neighbor_hashes[item->block]};
        if (item->callee_count)
            item->hashes.callee =
                (uint32_t)tp_fingerprint_name(summary->functions[item->callees[0]]->name) | 1;
    }
    hash_instructions(body, locations);
}
