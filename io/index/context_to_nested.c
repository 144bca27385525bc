/* A context-sensitive profile lists `[main:3 @ foo]` beside `[main]`. Here it becomes a child of
 * `main` at location 3, so that the rest of the index handles only nested profiles. */
#include "io/index/builder.h"
#include "io/profile/sample_merger.h"

/* A frame of the profile, as a node of the tree of calling contexts. */
struct frame_node {
    uint32_t first_callee, next_sibling; /* frame indices, or 0 */
    uint32_t first_context, end_context; /* the root's children that this frame calls */
    bool has_samples;                    /* some context is nested under this frame */
};

struct nester {
    const struct tp_profile *profile;
    struct tp_packed_instance root;
    struct frame_node *nodes;
    bool *is_too_deep; /* for each child of the root */
    struct tp_merger merger;
};

static bool exceeds_max_depth(const struct tp_packed_instance *instance, size_t depth)
{
    bool exceeds = depth > TP_MAX_DEPTH;
    for (uint32_t i = 0; i < instance->child_count && !exceeds; i++) {
        struct tp_packed_instance child = tp_packed_instance_get_child(instance, i);
        exceeds = exceeds_max_depth(&child, depth + 1);
    }
    return exceeds;
}

/* The root's children are sorted by frame, so each frame's contexts are contiguous. A context whose
 * own inlined instances would exceed TP_MAX_DEPTH under its callers stays at top level instead. */
static void assign_contexts(struct nester *nester)
{
    for (uint32_t i = 0; i < nester->root.child_count; i++) {
        struct tp_packed_instance context = tp_packed_instance_get_child(&nester->root, i);
        uint64_t frame = context.header.location;
        struct frame_node *node = &nester->nodes[frame];
        node->first_context = node->end_context ? node->first_context : i;
        node->end_context = i + 1;
        nester->is_too_deep[i] =
            exceeds_max_depth(&context, nester->profile->frames[frame].depth + 1);
        node->has_samples |= !nester->is_too_deep[i];
    }
}

/* A frame follows its caller, so the backward pass completes each frame before its caller. */
static void link_frames(struct nester *nester)
{
    const struct tp_profile *profile = nester->profile;
    for (uint32_t frame = profile->frame_count - 1; frame; frame--)
        nester->nodes[profile->frames[frame].caller].has_samples |=
            nester->nodes[frame].has_samples;
    for (uint32_t frame = 1; frame < profile->frame_count; frame++) {
        struct frame_node *caller = &nester->nodes[profile->frames[frame].caller];
        if (nester->nodes[frame].has_samples) {
            nester->nodes[frame].next_sibling = caller->first_callee;
            caller->first_callee = frame;
        }
    }
}

/* Copies the contexts that belong directly under `frame`. Returns the sum of their totals. */
static uint64_t copy_contexts(struct nester *nester, uint32_t frame)
{
    const struct frame_node *node = &nester->nodes[frame];
    uint32_t end = frame ? node->end_context : nester->root.child_count;
    uint64_t total = 0;
    for (uint32_t i = node->first_context; i < end; i++) {
        struct tp_packed_instance context = tp_packed_instance_get_child(&nester->root, i);
        if (frame != (nester->is_too_deep[i] ? 0 : context.header.location))
            continue;
        context.header.location = nester->profile->frames[frame].location;
        tp_merger_add_instance(&nester->merger, tp_packed_instance_get_ref(&context));
        total = tp_count_add(total, context.header.total);
    }
    tp_merger_flush(&nester->merger);
    return total;
}

/* Writes everything that `frame` calls as children of the current instance, and returns its total.
 * Each callee frame becomes an instance with only children, which a later merge adds to that
 * function's own context. */
static uint64_t write_callees(struct nester *nester, uint32_t frame)
{
    const struct tp_context_frame *frames = nester->profile->frames;
    struct tp_packer *packer = &nester->merger.packer;
    uint64_t total = copy_contexts(nester, frame);
    for (uint32_t callee = nester->nodes[frame].first_callee; callee;
         callee = nester->nodes[callee].next_sibling) {
        tp_packer_open_instance(packer, &(struct tp_instance_header){
                                            .location = frames[frame].location,
                                            .name = frames[callee].name,
                                        });
        uint64_t callee_total = write_callees(nester, callee);
        tp_packer_get_current(packer)->header.total = callee_total;
        tp_packer_close_instance(packer);
        total = tp_count_add(total, callee_total);
    }
    return total;
}

static struct tp_packed_samples nest_contexts(const struct tp_profile *profile,
                                              const struct tp_packed_samples *samples)
{
    struct nester nester = {.profile = profile,
                            .root = tp_packed_samples_get_root(samples),
                            .merger = tp_merger_create(profile->arena, samples)};
    struct tp_arena *scratch = nester.merger.packer.scratch;
    nester.nodes = TP_NEW(scratch, struct frame_node, profile->frame_count);
    nester.is_too_deep = TP_NEW(scratch, bool, nester.root.child_count);
    assign_contexts(&nester);
    link_frames(&nester);
    write_callees(&nester, 0);
    return tp_merger_finish(&nester.merger);
}

static void copy_without_nested_calls(struct tp_packer *packer,
                                      const struct tp_packed_instance *instance);

/* A context's head samples are calls that its caller also lists among its targets. Subtracts them
 * from the current instance's call of `child`, which is removed if nothing remains. A child without
 * head samples gets that call's count. `*call_index` advances through the calls. */
static void subtract_nested_call(struct tp_packer *packer, struct tp_instance_header *child,
                                 uint32_t *call_index, uint32_t *kept_count)
{
    struct tp_sample_arrays samples =
        tp_sample_stack_get_arrays(&packer->samples, &tp_packer_get_current(packer)->range);
    for (; *call_index < samples.call_count; ++*call_index) {
        struct tp_target_count call = samples.calls[*call_index];
        int order = TP_COMPARE_LOCATION_AND_NAME(&call, child);
        if (order > 0)
            return;
        if (order == 0) {
            child->head = child->head ? child->head : call.count;
            call.count = tp_count_subtract(call.count, child->head);
        }
        if (order < 0 || call.count)
            samples.calls[(*kept_count)++] = call;
    }
}

static void copy_children(struct tp_packer *packer, const struct tp_packed_instance *instance)
{
    uint32_t call_count = 0, kept_count = 0;
    for (uint32_t i = 0; i < instance->child_count; i++) {
        struct tp_packed_instance child = tp_packed_instance_get_child(instance, i);
        subtract_nested_call(packer, &child.header, &call_count, &kept_count);
        copy_without_nested_calls(packer, &child);
    }
    struct tp_instance_header end = {.location = TP_NO_LOCATION}; /* follows every call */
    subtract_nested_call(packer, &end, &call_count, &kept_count);
    packer->samples.calls->size -= (call_count - kept_count) * sizeof(struct tp_target_count);
}

static void copy_without_nested_calls(struct tp_packer *packer,
                                      const struct tp_packed_instance *instance)
{
    tp_packer_open_instance(packer, &instance->header);
    tp_packed_instance_push_samples(instance, &packer->samples);
    copy_children(packer, instance);
    tp_packer_close_instance(packer);
}

void tp_profile_nest_contexts(const struct tp_profile *profile, struct tp_packed_samples *samples)
{
    struct tp_packed_samples nested = nest_contexts(profile, samples);
    tp_packed_samples_free(samples);
    tp_packed_samples_normalize(profile->arena, &nested, UINT64_MAX);

    struct tp_packer packer = tp_packer_create(profile->arena);
    struct tp_packed_instance root = tp_packed_samples_get_root(&nested);
    copy_children(&packer, &root);
    *samples = tp_packer_finish(&packer);
    tp_packed_samples_free(&nested);
}
