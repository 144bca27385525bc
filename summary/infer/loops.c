/* Tarjan's loop nesting algorithm. Blocks are visited in postorder, so inner loops come first. A
 * block with a back edge is a header; a backward search from its latches collects the loop's body,
 * which a union-find structure then collapses into the header. An irreducible loop takes its first
 * block in depth-first order as its header, and its other entries are ignored. */
#include "summary/infer/loops.h"

struct loop_search {
    const struct tp_flow_graph *graph;
    uint32_t *representatives; /* union-find: the header of a block's outermost loop so far */
    uint32_t *parent_headers;  /* per block: the header of the innermost loop that it is not the
                                * header of, or TP_NONE */
    uint32_t *worklist;
    uint32_t worklist_size;
    bool has_irreducible_loop;
};

/* Adds to the loop of `header` the predecessors of `block` that are descendants of `header`, and
 * returns whether there are any. */
static bool add_predecessors(struct loop_search *search, uint32_t block, uint32_t header)
{
    const struct tp_groups *predecessors = &search->graph->predecessors;
    bool has_predecessor_in_loop = false;
    for (uint32_t i = predecessors->offsets[block]; i < predecessors->offsets[block + 1]; i++) {
        uint32_t source = tp_union_find_get_root(search->representatives, predecessors->items[i]);
        if (!tp_flow_graph_is_descendant(search->graph, source, header)) {
            search->has_irreducible_loop |= block != header;
            continue;
        }
        has_predecessor_in_loop = true;
        if (source != header) {
            search->representatives[source] = search->parent_headers[source] = header;
            search->worklist[search->worklist_size++] = source;
        }
    }
    return has_predecessor_in_loop;
}

static void collapse_loops(struct loop_search *search, bool *is_header)
{
    const struct tp_flow_graph *graph = search->graph;
    for (uint32_t block = 0; block < graph->body->nblocks; block++) {
        search->representatives[block] = block;
        search->parent_headers[block] = TP_NONE;
    }
    for (uint32_t i = graph->reachable_count; i-- > 0;) {
        uint32_t header = graph->rpo_blocks[i];
        is_header[header] = add_predecessors(search, header, header);
        while (search->worklist_size)
            add_predecessors(search, search->worklist[--search->worklist_size], header);
    }
}

struct tp_loops tp_loops_find(struct tp_arena *arena, const struct tp_flow_graph *graph)
{
    uint32_t block_count = graph->body->nblocks;
    struct loop_search search = {.graph = graph,
                                 .representatives = TP_NEW(arena, uint32_t, block_count),
                                 .parent_headers = TP_NEW(arena, uint32_t, block_count),
                                 .worklist = TP_NEW(arena, uint32_t, block_count)};
    struct tp_loops loops = {.depth = TP_NEW(arena, uint32_t, block_count),
                             .innermost = search.representatives, /* reused after the search */
                             .is_header = TP_NEW(arena, bool, block_count)};
    collapse_loops(&search, loops.is_header);
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        uint32_t block = graph->rpo_blocks[i];
        uint32_t parent = search.parent_headers[block];
        loops.depth[block] = (parent == TP_NONE ? 0 : loops.depth[parent]) + loops.is_header[block];
        loops.innermost[block] = loops.is_header[block] ? block : parent;
    }
    loops.has_irreducible_loop = search.has_irreducible_loop;
    return loops;
}
