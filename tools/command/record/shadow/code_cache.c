/* Each request translates a batch of blocks, breadth first, because a request costs more than a
 * block. A branch to a block that remains untranslated goes through a lookup, and is linked later.
 */
#include "tools/command/record/shadow/code_cache.h"

#include "tools/command/record/shadow/params.h"

#include <unistd.h>

static constexpr uint32_t MAX_BATCH_BLOCK_COUNT = TP_SHADOW_PARAMS.batch_block_count;
static constexpr uint32_t MAX_BATCH_BRANCH_COUNT = 2 * MAX_BATCH_BLOCK_COUNT;

enum {
    MAX_BLOCK_COUNT = 1 << 21, /* with their sites and maps, about 400 MB */
    WINDOW_BYTES = 2 * TP_PAGE_BYTES,
};

struct tp_pending_link {
    uint32_t link, next_index;
};

/* Code to continue with: a branch's target, or a return address if `link` is 0. */
struct successor {
    int64_t offset;
    uint32_t link;
};

struct batch {
    struct tp_code_cache *cache;
    const struct tp_code_module *module;
    const struct tp_region *region;
    int memory_fd;
    uint32_t block_count, successor_count;
    struct successor successors[MAX_BATCH_BRANCH_COUNT];
    uint64_t window_start, window_end;
    char window[WINDOW_BYTES]; /* guest code */
};

static uint32_t add_block(struct tp_code_cache *cache, uint32_t module_index, uint32_t offset)
{
    *TP_PUSH(cache->arena, cache->blocks, cache->block_count) =
        (struct tp_code_block){.target_index = TP_NONE,
                               .module_index = module_index,
                               .offset = offset,
                               .code_offset = TP_NONE,
                               .first_link = TP_NONE};
    return cache->block_count - 1;
}

struct tp_code_cache *tp_code_cache_new(struct tp_arena *arena,
                                        const struct tp_module_table *modules,
                                        struct tp_shadow_memory *memory)
{
    struct tp_code_cache *cache = TP_NEW(arena, struct tp_code_cache, 1);
    *cache = (struct tp_code_cache){.arena = arena,
                                    .modules = modules,
                                    .emitter = {memory, 0},
                                    .block_indexes = {.arena = arena},
                                    .site_indexes = {.arena = arena}};
    add_block(cache, TP_NONE, 0);
    *TP_PUSH(arena, cache->sites, cache->site_count) = (struct tp_branch_site){};
    return cache;
}

bool tp_code_cache_is_full(const struct tp_code_cache *cache)
{
    return cache->block_count >= MAX_BLOCK_COUNT ||
           cache->entry_count >= 1 << (TP_ENTRY_TABLE_BITS - 1) ||
           cache->emitter.offset >
               TP_CODE_CACHE_BYTES - MAX_BATCH_BLOCK_COUNT * TP_MAX_TRANSLATION_BYTES;
}

static uint32_t get_or_add_block(struct batch *batch, int64_t offset)
{
    uint32_t *index = tp_map_get_or_insert(
        &batch->cache->block_indexes, tp_code_key_create(batch->module->index, (uint32_t)offset));
    if (*index == TP_NONE)
        *index = add_block(batch->cache, batch->module->index, (uint32_t)offset);
    return *index;
}

/* A conditional move can be the last instruction of a block, so the two kinds have separate keys.
 */
static uint32_t get_or_add_site(struct batch *batch, struct tp_branch_site site)
{
    struct tp_code_cache *cache = batch->cache;
    uint32_t *index = tp_map_get_or_insert(
        &cache->site_indexes,
        tp_code_key_create(batch->module->index, site.offset) * 2 + site.is_move);
    if (*index == TP_NONE) {
        *index = cache->site_count;
        *TP_PUSH(cache->arena, cache->sites, cache->site_count) = site;
    }
    return *index;
}

/* Generated code is entered only through entry points, which check that it is unchanged. */
static bool can_link_to(const struct batch *batch, int64_t offset)
{
    uint64_t address = batch->region->module_base + (uint64_t)offset;
    return !batch->module->is_generated && address >= batch->region->start &&
           address < batch->region->end;
}

/* Returns the guest's code from `offset` on; an empty span if it cannot be read. */
static struct tp_span read_code(struct batch *batch, uint32_t offset)
{
    uint64_t address = batch->region->module_base + offset;
    uint64_t end = TP_MIN(address + TP_MAX_BLOCK_BYTES, batch->region->end);
    if (address < batch->window_start || end > batch->window_end) {
        batch->window_start = address / TP_PAGE_BYTES * TP_PAGE_BYTES;
        size_t size = TP_MIN((uint64_t)WINDOW_BYTES, batch->region->end - batch->window_start);
        ssize_t read_size =
            pread(batch->memory_fd, batch->window, size, (off_t)batch->window_start);
        batch->window_end = batch->window_start + (uint64_t)TP_MAX(read_size, 0);
    }
    return (struct tp_span){batch->window + (address - batch->window_start),
                            tp_count_subtract(batch->window_end, address)};
}

static uint8_t get_block_flags(const struct batch *batch, uint32_t offset,
                               const struct tp_block_translation *translation)
{
    bool is_plt = tp_code_module_is_in_plt(batch->module, offset);
    bool is_indirect = translation->is_indirect ||
                       (translation->link && !can_link_to(batch, translation->target_offset));
    return (uint8_t)((batch->module->object_path && !is_plt ? TP_BLOCK_RECORDABLE : 0) |
                     (is_plt ? TP_BLOCK_PLT : 0) | (is_indirect ? TP_BLOCK_INDIRECT : 0) |
                     (translation->has_size ? TP_BLOCK_HAS_SIZE : 0) |
                     (translation->move_count ? TP_BLOCK_HAS_MOVES : 0) |
                     (translation->has_pause ? TP_BLOCK_PAUSES : 0));
}

static uint64_t pack_totals(uint8_t flags, const struct tp_block_translation *translation)
{
    bool has_lookup = (flags & TP_BLOCK_INDIRECT) || translation->exit == TP_EXIT_RETURN;
    uint64_t instruction_count = flags & TP_BLOCK_RECORDABLE ? translation->instruction_count : 0;
    return TP_PACKED_BLOCK + TP_PACKED_LOOKUP * has_lookup +
           TP_PACKED_STORE_BLOCK * translation->writes_memory +
           TP_PACKED_INSTRUCTION * instruction_count;
}

static void describe_block(struct batch *batch, uint32_t index,
                           const struct tp_block_translation *translation)
{
    struct tp_code_cache *cache = batch->cache;
    bool is_linked = translation->link && can_link_to(batch, translation->target_offset);
    uint32_t target_index =
        is_linked ? get_or_add_block(batch, translation->target_offset) : TP_NONE;
    struct tp_code_block *block = &cache->blocks[index];
    block->target_index = target_index;
    block->site_index = get_or_add_site(
        batch, (struct tp_branch_site){.block_index = index, .offset = translation->last_offset});
    block->first_move = cache->move_count;
    block->move_count = translation->move_count;
    block->payload_word_count = translation->payload_word_count;
    block->flags = get_block_flags(batch, block->offset, translation);
    block->packed_totals = pack_totals(block->flags, translation);
    block->exit = translation->exit;
    block->end_offset = translation->end_offset;
    for (uint32_t i = 0; i < translation->move_count; i++) {
        uint32_t site_index = get_or_add_site(
            batch, (struct tp_branch_site){.block_index = index,
                                           .offset = translation->move_offsets[i],
                                           .is_move = true,
                                           .relation = translation->move_relations[i]});
        *TP_PUSH(cache->arena, cache->move_site_indexes, cache->move_count) = site_index;
    }
}

static void add_successor(struct batch *batch, int64_t offset, uint32_t link)
{
    batch->successors[batch->successor_count++] = (struct successor){offset, link};
}

/* Returns whether the translation falls through to the code that is emitted next. */
static bool translate_block(struct batch *batch, uint32_t index, struct tp_span code)
{
    struct tp_code_cache *cache = batch->cache;
    struct tp_code_block *block = &cache->blocks[index];
    block->code_offset = cache->emitter.offset;
    for (uint32_t i = block->first_link; i != TP_NONE; i = cache->links[i].next_index)
        tp_emitter_patch_link(&cache->emitter, cache->links[i].link, block->code_offset);
    struct tp_block_translation translation;
    tp_translator_emit_block(&cache->emitter, batch->module, block->offset, index, code,
                             &translation);
    describe_block(batch, index, &translation);
    batch->block_count++;
    if (translation.link)
        add_successor(batch, translation.target_offset, translation.link);
    if (translation.exit == TP_EXIT_CALL)
        add_successor(batch, translation.end_offset, 0);
    return translation.exit == TP_EXIT_FALL_THROUGH || translation.exit == TP_EXIT_CONDITIONAL_JUMP;
}

static bool should_translate(struct batch *batch, int64_t offset)
{
    if (batch->block_count == MAX_BATCH_BLOCK_COUNT || !can_link_to(batch, offset))
        return false;
    uint32_t index = get_or_add_block(batch, offset);
    return batch->cache->blocks[index].code_offset == TP_NONE &&
           read_code(batch, (uint32_t)offset).size;
}

/* Translates block `index`, and then the blocks that it falls through to. */
static void translate_run(struct batch *batch, uint32_t index, struct tp_span code)
{
    while (translate_block(batch, index, code)) {
        uint32_t offset = batch->cache->blocks[index].end_offset;
        if (!should_translate(batch, offset)) {
            add_successor(batch, offset, tp_emitter_jump(&batch->cache->emitter));
            return;
        }
        index = get_or_add_block(batch, offset);
        code = read_code(batch, offset);
    }
}

static void emit_entry(struct batch *batch, uint32_t offset, struct tp_span expected_code)
{
    struct tp_emitter *emitter = &batch->cache->emitter;
    uint64_t key = tp_code_key_create(batch->module->index, offset);
    *tp_entry_table_find(emitter->memory, key) = (struct tp_entry){key, emitter->offset};
    batch->cache->entry_count++;
    tp_translator_emit_entry(emitter, batch->module, offset, expected_code);
}

static void emit_jump_to_block(struct tp_code_cache *cache, uint32_t index)
{
    tp_emitter_patch_link(&cache->emitter, tp_emitter_jump(&cache->emitter),
                          cache->blocks[index].code_offset);
}

static void translate_successors(struct batch *batch)
{
    for (uint32_t i = 0; i < batch->successor_count; i++) {
        struct successor successor = batch->successors[i];
        if (!should_translate(batch, successor.offset))
            continue;
        if (!successor.link)
            emit_entry(batch, (uint32_t)successor.offset, (struct tp_span){});
        translate_run(batch, get_or_add_block(batch, successor.offset),
                      read_code(batch, (uint32_t)successor.offset));
    }
}

static void link_branch(struct batch *batch, struct successor branch)
{
    struct tp_code_cache *cache = batch->cache;
    if (can_link_to(batch, branch.offset)) {
        uint32_t index = get_or_add_block(batch, branch.offset);
        struct tp_code_block *target = &cache->blocks[index];
        if (target->code_offset != TP_NONE) {
            tp_emitter_patch_link(&cache->emitter, branch.link, target->code_offset);
            return;
        }
        *TP_PUSH(cache->arena, cache->links, cache->link_count) =
            (struct tp_pending_link){branch.link, target->first_link};
        target->first_link = cache->link_count - 1;
    }
    tp_emitter_patch_link(&cache->emitter, branch.link, cache->emitter.offset);
    tp_translator_emit_lookup(&cache->emitter, batch->module, branch.offset);
}

/* Its entry point replaces that of earlier code at the same address. */
static void translate_generated_block(struct batch *batch, uint32_t offset)
{
    struct tp_code_cache *cache = batch->cache;
    uint64_t region_bytes = batch->region->end - (batch->region->module_base + offset);
    struct tp_span code = {(const char *)cache->emitter.memory->transfer,
                           TP_MIN(region_bytes, (uint64_t)TP_GENERATED_CODE_BYTES)};
    uint32_t index = add_block(cache, batch->module->index, offset);
    translate_run(batch, index, code);
    if (cache->blocks[index].end_offset > offset)
        code.size = cache->blocks[index].end_offset - offset;
    emit_entry(batch, offset, code);
    emit_jump_to_block(cache, index);
}

static bool translate_file_block(struct batch *batch, uint32_t offset)
{
    uint32_t index = get_or_add_block(batch, offset);
    bool is_translated = batch->cache->blocks[index].code_offset != TP_NONE;
    if (!is_translated && !read_code(batch, offset).size)
        return false;
    emit_entry(batch, offset, (struct tp_span){});
    if (is_translated)
        emit_jump_to_block(batch->cache, index);
    else
        translate_run(batch, index, read_code(batch, offset));
    return true;
}

bool tp_code_cache_add_entry(struct tp_code_cache *cache, int memory_fd,
                             const struct tp_region *region, uint64_t address)
{
    struct batch batch = {.cache = cache,
                          .module = cache->modules->modules[region->module_index],
                          .region = region,
                          .memory_fd = memory_fd};
    uint32_t offset = (uint32_t)(address - region->module_base);
    if (region->is_generated)
        translate_generated_block(&batch, offset);
    else if (!translate_file_block(&batch, offset))
        return false;
    translate_successors(&batch);
    for (uint32_t i = 0; i < batch.successor_count; i++)
        if (batch.successors[i].link)
            link_branch(&batch, batch.successors[i]);
    return true;
}
