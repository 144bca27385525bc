#include "io/index/call_context.h"

#include "io/base/count.h"
#include "io/base/cursor.h"
#include "io/base/hash.h"
#include "io/base/sort.h"

constexpr size_t U64_BYTES = 8;

uint64_t tp_call_context_extend_path(uint64_t parent_path, uint64_t guid, uint64_t location)
{
    return tp_hash_add(tp_hash_add(parent_path, guid), location);
}

static int compare_paths(const void *left, const void *right)
{
    const struct tp_path_count *a = left, *b = right;
    return TP_COMPARE(a->path, b->path);
}

void tp_call_context_encode(struct tp_buffer *out, struct tp_call_context *context)
{
    TP_SORT_AND_SUM(context->counts, context->location_count, compare_paths);
    tp_buffer_write_fixed(out, context->callee_guid, U64_BYTES);
    tp_buffer_write_uleb(out, context->entry_count);
    tp_buffer_write_uleb(out, context->location_count);
    for (uint32_t i = 0; i < context->location_count; i++) {
        tp_buffer_write_fixed(out, context->counts[i].path, U64_BYTES);
        tp_buffer_write_uleb(out, context->counts[i].count);
    }
}

bool tp_call_context_decode(struct tp_arena *arena, struct tp_span bytes,
                            struct tp_call_context *context)
{
    struct tp_cursor in = tp_cursor_create("call context", bytes);
    context->callee_guid = tp_cursor_read_fixed(&in, U64_BYTES);
    context->entry_count = tp_cursor_read_uleb(&in);
    context->location_count = (uint32_t)tp_cursor_read_count(&in, U64_BYTES + 1);
    context->counts = TP_NEW(arena, struct tp_path_count, context->location_count);
    for (uint32_t i = 0; i < context->location_count; i++) {
        context->counts[i].path = tp_cursor_read_fixed(&in, U64_BYTES);
        context->counts[i].count = tp_cursor_read_uleb(&in);
        in.failed |= i && context->counts[i].path <= context->counts[i - 1].path;
    }
    return !in.failed && context->entry_count && !tp_cursor_get_remaining(&in);
}

struct node_copier {
    struct tp_arena *arena;
    const struct tp_call_context *context;
};

/* The sums of a subtree's line counts. */
struct count_sums {
    double original, copied;
};

static uint64_t scale_count(uint64_t count, struct count_sums sums)
{
    return sums.original > 0 ? tp_count_round((double)count * sums.copied / sums.original) : 0;
}

static struct count_sums copy_sample(const struct node_copier *copier, struct tp_sample *sample,
                                     uint64_t path)
{
    const struct tp_path_count *found =
        bsearch(&(struct tp_path_count){.path = path}, copier->context->counts,
                copier->context->location_count, sizeof *found, compare_paths);
    const uint64_t count = found ? found->count : 0;
    const struct count_sums sums = {(double)sample->count, (double)count};
    struct tp_target *targets =
        TP_COPY(copier->arena, struct tp_target, sample->targets, sample->target_count);
    for (uint32_t i = 0; i < sample->target_count; i++)
        targets[i].count = scale_count(targets[i].count, sums);
    sample->count = count;
    sample->targets = targets;
    return sums;
}

/* `node` already has its own samples. Both arrays are sorted by location. */
static void copy_values(const struct node_copier *copier, struct tp_node *node)
{
    struct tp_recorded_value *values =
        TP_COPY(copier->arena, struct tp_recorded_value, node->values, node->value_count);
    const struct tp_sample *originals = node->original->samples;
    for (uint32_t i = 0, s = 0; i < node->value_count && node->sample_count; i++) {
        while (s + 1 < node->sample_count && originals[s].location < values[i].location)
            s++;
        values[i].count =
            scale_count(values[i].count, (struct count_sums){(double)originals[s].count,
                                                             (double)node->samples[s].count});
    }
    node->values = values;
}

/* An inlined instance's entry count is estimated from its lowest location, so it scales with it. */
static uint64_t estimate_entry_count(const struct tp_node *node)
{
    const struct tp_node *original = node->original;
    struct count_sums first = {};
    if (node->child_count &&
        (!node->sample_count || node->children->location < node->samples->location))
        first = (struct count_sums){(double)original->children->entry_count,
                                    (double)node->children->entry_count};
    else if (node->sample_count)
        first = (struct count_sums){(double)original->samples->count, (double)node->samples->count};
    return TP_MAX(scale_count(original->entry_count, first), node->total > 0);
}

static void add_sums(struct count_sums *sums, struct count_sums addend)
{
    sums->original += addend.original;
    sums->copied += addend.copied;
}

static struct count_sums copy_node(const struct node_copier *copier, const struct tp_node *original,
                                   uint64_t parent_path, struct tp_node *node)
{
    struct tp_sample *samples =
        TP_COPY(copier->arena, struct tp_sample, original->samples, original->sample_count);
    struct tp_node *children = TP_NEW(copier->arena, struct tp_node, original->child_count);
    *node = *original;
    node->original = original;
    node->samples = samples;
    node->children = children;
    const uint64_t guid = node->function.guid;
    struct count_sums sums = {};
    for (uint32_t i = 0; i < node->sample_count; i++) {
        uint64_t path = tp_call_context_extend_path(parent_path, guid, samples[i].location);
        add_sums(&sums, copy_sample(copier, &samples[i], path));
    }
    for (uint32_t i = 0; i < node->child_count; i++) {
        const struct tp_node *child = &original->children[i];
        uint64_t path = tp_call_context_extend_path(parent_path, guid, child->location);
        add_sums(&sums, copy_node(copier, child, path, &children[i]));
    }
    copy_values(copier, node);
    node->total = scale_count(original->total, sums);
    node->entry_count = estimate_entry_count(node);
    return sums;
}

const struct tp_node *tp_call_context_apply(struct tp_arena *arena,
                                            const struct tp_call_context *context,
                                            const struct tp_node *base_profile)
{
    struct tp_node *root = TP_NEW(arena, struct tp_node, 1);
    copy_node(&(struct node_copier){arena, context}, base_profile, 0, root);
    root->entry_count = context->entry_count;
    root->has_head_samples = true;
    return root;
}
