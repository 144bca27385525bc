#include "tools/command/backend/backend_miss.h"

#include "io/base/hash.h"

static uint64_t hash_string(const char *string)
{
    return tp_hash_bytes(0, tp_span_from_string(string));
}

/* Omits an archive member's offset, and the process id that DTLTO appends to its name. */
static const char *strip_member_offset(struct tp_arena *arena, const char *module_id)
{
    const char *member_end = strrchr(module_id, ')');
    const char *member_offset = member_end ? strstr(module_id, " at ") : nullptr;
    return member_offset && member_offset < member_end
               ? tp_arena_printf(arena, "%.*s)", (int)(member_offset - module_id), module_id)
               : module_id;
}

struct tp_backend_miss_context
tp_backend_miss_create_context(struct tp_arena *arena, const char *program, uint64_t common_hash,
                               const struct tp_keyed_job *jobs, size_t job_count)
{
    struct tp_backend_miss_context context = {program, common_hash, {.arena = arena}};
    struct tp_map count_by_name = {.arena = arena};
    for (size_t i = 0; i < job_count; i++) {
        const char *module_id = jobs[i].job.module_ids.items[0];
        uint32_t *count = tp_map_get_or_insert(&count_by_name,
                                               hash_string(strip_member_offset(arena, module_id)));
        *count = *count == TP_NONE ? 1 : *count + 1;
        *tp_map_get_or_insert(&context.ordinal_by_id, hash_string(module_id)) = *count;
    }
    return context;
}

/* An archive may have several members of one name. The second is `lib.a(util.o) #2`. */
static const char *format_module_name(const struct tp_backend_miss_context *context,
                                      struct tp_arena *arena, const char *module_id)
{
    const char *name = strip_member_offset(arena, module_id);
    uint32_t ordinal = tp_map_get(&context->ordinal_by_id, hash_string(module_id));
    return ordinal == TP_NONE || ordinal == 1 ? name
                                              : tp_arena_printf(arena, "%s #%u", name, ordinal);
}

struct tp_miss tp_backend_miss_describe(const struct tp_backend_miss_context *context,
                                        const struct tp_manifest *manifest,
                                        const struct tp_keyed_job *keyed)
{
    struct tp_arena *arena = manifest->arena;
    const struct tp_args *ids = &keyed->job.module_ids;
    struct tp_miss miss = {.manifest = manifest,
                           .kind = "backend",
                           .output = context->program,
                           .name = format_module_name(context, arena, ids->items[0])};
    tp_miss_add_input(&miss, "its module", keyed->content_hashes[0]);
    tp_miss_add_input(&miss, "the link's options or tools", context->common_hash);
    for (size_t i = 1; i < ids->count; i++)
        tp_miss_add_input(&miss,
                          tp_arena_printf(arena, "%s, from which it imports",
                                          format_module_name(context, arena, ids->items[i])),
                          keyed->content_hashes[i]);
    tp_miss_add_secondary_input(&miss, "what the thin link imports, exports or removes",
                                keyed->shard_hash);
    return miss;
}
