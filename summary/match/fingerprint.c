/* Baseline files store fingerprints, so a change here needs a new TP_BASELINE_VERSION. */
#include "summary/match/fingerprint.h"

#include "io/base/hash.h"

uint64_t tp_fingerprint_name(struct tp_span name)
{
    const char *dot = name.size ? memchr(name.data, '.', name.size) : nullptr;
    if (dot)
        name.size = (size_t)(dot - name.data);
    return tp_hash_bytes(0, name);
}

uint64_t tp_fingerprint_block(const struct tp_summary *summary, const struct tp_body *body,
                              uint32_t block_index)
{
    const struct tp_block *block = &body->blocks[block_index];
    uint64_t hash = tp_hash_add((uint64_t)block->exit << 8 | block->test,
                                tp_body_get_successor_count(body, block_index));
    for (uint32_t s = block->first_site; s < block[1].first_site; s++) {
        const struct tp_site *site = &body->sites[s];
        hash = tp_hash_add(hash, (uint64_t)site->kind << 8 | site->opcode_hash);
        if (summary && site->callee != TP_NONE)
            hash = tp_hash_add(hash, tp_fingerprint_name(summary->functions[site->callee]->name));
    }
    return hash;
}

uint64_t tp_fingerprint_function(const struct tp_summary *summary, const struct tp_body *body)
{
    uint64_t hash = body->nblocks;
    for (uint32_t b = 0; b < body->nblocks; b++)
        hash = tp_hash_add(hash, tp_fingerprint_block(summary, body, b));
    for (uint32_t e = 0; e < body->nedges; e++)
        hash = tp_hash_add(hash, body->edges[e].target);
    return hash;
}

uint64_t tp_fingerprint_structure(const struct tp_body *body)
{
    return tp_fingerprint_function(nullptr, body);
}
