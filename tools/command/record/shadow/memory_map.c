#include "tools/command/record/shadow/memory_map.h"

#include "io/base/hash.h"
#include "tools/command/record/shadow/mapping_line.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* Translated code adds offsets to a module's base as signed 32-bit displacements. */
#define MAX_MODULE_BYTES (UINT64_C(2047) << 20)
#define GENERATED_MODULE_ALIGNMENT (UINT64_C(1) << 28)
#define MAX_STACK_GAP_BYTES (UINT64_C(1) << 30)
#define KERNEL_ADDRESS_START (UINT64_C(1) << 63)

struct map_reader {
    struct tp_arena *arena;
    struct tp_module_table *modules;
    pid_t tid;
    struct tp_memory_map map;
    uint64_t previous_end;
};

static bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Reading a device's memory can have side effects. The rings of io_uring are ordinary memory. */
static bool is_device(const char *name)
{
    if (has_prefix(name, "/dev/"))
        return !has_prefix(name, "/dev/shm/") && !has_prefix(name, "/dev/zero") &&
               !has_prefix(name, "/dev/hugepages/");
    if (has_prefix(name, "anon_inode:"))
        return strcmp(name, "anon_inode:[io_uring]") != 0;
    return has_prefix(name, "/sys/") || has_prefix(name, "/proc/") || has_prefix(name, "/dmabuf:");
}

static enum tp_region_kind get_region_kind(const struct tp_mapping *mapping)
{
    if (has_prefix(mapping->name, "[vvar"))
        return TP_REGION_CLOCK;
    if (mapping->is_writable)
        return TP_REGION_WRITABLE;
    bool is_constant = mapping->inode ? !mapping->is_shared : strcmp(mapping->name, "[vdso]") == 0;
    return is_constant ? TP_REGION_CONSTANT : TP_REGION_READ_ONLY;
}

/* Finds a path to the mapped file, which may be in another mount namespace, or may have been
 * deleted. Devices are not compared, because overlayfs and btrfs report different ones. */
static const char *find_mapped_file(const struct map_reader *reader,
                                    const struct tp_mapping *mapping, struct stat *status)
{
    const char *paths[] = {
        mapping->name,
        tp_arena_printf(reader->arena, "/proc/%d/root%s", reader->tid, mapping->name),
        tp_arena_printf(reader->arena, "/proc/%d/exe", reader->tid),
    };
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        if (stat(paths[i], status) == 0 && status->st_ino == mapping->inode)
            return paths[i];
    return nullptr;
}

static uint64_t hash_file_status(const struct stat *status)
{
    uint64_t hash =
        tp_hash_add(tp_hash_add(status->st_dev, status->st_ino), (uint64_t)status->st_size);
    return tp_hash_add(tp_hash_add(hash, (uint64_t)status->st_mtim.tv_sec),
                       (uint64_t)status->st_mtim.tv_nsec);
}

static bool is_loaded_elsewhere(const struct tp_memory_map *map,
                                const struct tp_code_module *module, uint64_t base)
{
    for (uint32_t i = 0; i < map->region_count; i++)
        if (map->regions[i].module_index == module->index && map->regions[i].module_base != base)
            return true;
    return false;
}

/* Finds a module again after its file has been deleted, when only the mapping describes it. */
static uint64_t get_module_alias(const struct tp_mapping *mapping)
{
    struct tp_span name = tp_span_from_string(mapping->name);
    const char *suffix = strstr(mapping->name, " (deleted)");
    name.size = suffix ? (size_t)(suffix - mapping->name) : name.size;
    return tp_hash_add_span(tp_hash_add(mapping->inode, mapping->start), name);
}

/* A module has one base in an address space, so a file that is loaded twice needs two. */
static struct tp_code_module *get_file_module(const struct map_reader *reader,
                                              const struct tp_mapping *mapping)
{
    struct stat status;
    const char *path = find_mapped_file(reader, mapping, &status);
    if (!path)
        return tp_module_table_find(reader->modules, get_module_alias(mapping));
    uint64_t identity = hash_file_status(&status);
    struct tp_code_module *module;
    while ((module = tp_module_table_find(reader->modules, identity)) &&
           is_loaded_elsewhere(&reader->map, module, mapping->start - mapping->offset))
        identity = tp_hash_add(identity, 1);
    if (!module && (module = tp_module_table_add(reader->modules, identity)))
        tp_code_module_open(reader->modules, module, mapping->name, path);
    if (module && module->object_path)
        *tp_map_get_or_insert(&reader->modules->module_indexes, get_module_alias(mapping)) =
            module->index;
    return module;
}

static struct tp_code_module *get_anonymous_module(const struct map_reader *reader,
                                                   uint64_t identity, bool is_generated)
{
    struct tp_code_module *module = tp_module_table_find(reader->modules, identity);
    if (!module && (module = tp_module_table_add(reader->modules, identity)))
        module->is_generated = is_generated;
    return module;
}

static void assign_module(struct map_reader *reader, const struct tp_mapping *mapping,
                          struct tp_region *region)
{
    struct tp_code_module *module = nullptr;
    region->module_base = mapping->start - mapping->offset;
    if (region->kind == TP_REGION_CONSTANT && !mapping->inode) {
        reader->map.vdso_address = mapping->start;
        module = get_anonymous_module(reader, tp_hash_add(0, mapping->end - mapping->start), false);
    } else if (region->kind == TP_REGION_CONSTANT) {
        module = get_file_module(reader, mapping);
    }
    if (!module) {
        region->module_base = mapping->start & ~(GENERATED_MODULE_ALIGNMENT - 1);
        module = get_anonymous_module(reader, tp_hash_add(1, region->module_base), true);
    }
    if (!module || region->end - region->module_base > MAX_MODULE_BYTES)
        return;
    region->module_index = module->index;
    region->is_generated = module->is_generated;
    reader->map.has_recordable_code |= module->object_path != nullptr;
}

static void add_region(struct map_reader *reader, struct tp_region region)
{
    if (reader->map.region_count < TP_MAX_REGION_COUNT)
        *TP_PUSH(reader->arena, reader->map.regions, reader->map.region_count) = region;
}

static void add_stack_gap(struct map_reader *reader, const struct tp_mapping *stack)
{
    struct rlimit limit = {.rlim_cur = MAX_STACK_GAP_BYTES};
    (void)prlimit(reader->tid, RLIMIT_STACK, nullptr, &limit);
    uint64_t size = TP_MIN(limit.rlim_cur, MAX_STACK_GAP_BYTES) / TP_PAGE_BYTES * TP_PAGE_BYTES;
    uint64_t start = TP_MAX(reader->previous_end, tp_count_subtract(stack->end, size));
    if (start < stack->start)
        add_region(reader, (struct tp_region){start, stack->start, .module_index = TP_NONE,
                                              .kind = TP_REGION_STACK_GAP});
}

static void add_mapping(struct map_reader *reader, const struct tp_mapping *mapping)
{
    if (!(mapping->is_readable || mapping->is_writable || mapping->is_executable) ||
        is_device(mapping->name) || mapping->start >= KERNEL_ADDRESS_START)
        return;
    if (strcmp(mapping->name, "[stack]") == 0)
        add_stack_gap(reader, mapping);
    struct tp_region region = {mapping->start, mapping->end, .module_index = TP_NONE,
                               .kind = get_region_kind(mapping)};
    if (mapping->is_executable)
        assign_module(reader, mapping, &region);
    add_region(reader, region);
    /* A refresh would miss that a page is no longer writable. */
    if (region.kind == TP_REGION_CONSTANT || region.kind == TP_REGION_READ_ONLY) {
        uint64_t key[] = {region.start, region.end, mapping->offset, mapping->inode,
                          region.module_index};
        reader->map.constant_region_hash = tp_hash_add_span(
            reader->map.constant_region_hash, (struct tp_span){(const char *)key, sizeof key});
    }
}

struct tp_memory_map tp_memory_map_read(struct tp_arena *arena, struct tp_module_table *modules,
                                        pid_t tid)
{
    struct map_reader reader = {arena, modules, tid, {}, 0};
    FILE *file = fopen(tp_arena_printf(arena, "/proc/%d/maps", tid), "re");
    if (!file)
        return reader.map;
    char line[PATH_MAX + 256];
    for (struct tp_mapping mapping; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        /* Other threads can change the mappings between two reads, so lines may overlap. */
        if (!tp_mapping_line_parse(line, &mapping) || mapping.start < reader.previous_end)
            continue;
        add_mapping(&reader, &mapping);
        reader.previous_end = mapping.end;
    }
    (void)fclose(file);
    return reader.map;
}
