#include "tools/command/backend/job_key.h"

#include "io/base/file.h"
#include "io/base/hash.h"
#include "io/base/path.h"
#include "tools/command/backend/shard.h"

#include <xxhash.h>

struct tp_input_file_digest {
    XXH128_hash_t hash; /* SHA-256 of every module would take longer than the rest of a relink */
    uint64_t size_bytes;
};

struct tp_job_key_builder tp_job_key_create_builder(struct tp_arena *arena)
{
    return (struct tp_job_key_builder){.arena = arena,
                                       .common_key = tp_cache_key_create("backend"),
                                       .index_by_path = {.arena = arena},
                                       .module_paths = {.arena = arena},
                                       .path_index_by_id = {.arena = arena}};
}

static uint64_t hash_string(const char *string)
{
    return tp_hash_bytes(0, tp_span_from_string(string));
}

void tp_job_key_register_module(struct tp_job_key_builder *builder,
                                const struct tp_backend_files *files)
{
    if (!files->module_id)
        return;
    *tp_map_get_or_insert(&builder->path_index_by_id, hash_string(files->module_id)) =
        (uint32_t)builder->module_paths.count;
    tp_args_add(&builder->module_paths, files->module);
}

static const char *get_module_path(const struct tp_job_key_builder *builder, const char *module_id)
{
    uint32_t index = tp_map_get(&builder->path_index_by_id, hash_string(module_id));
    return index == TP_NONE ? module_id : builder->module_paths.items[index];
}

static enum tp_status compute_digest(struct tp_arena *arena, const char *path,
                                     struct tp_input_file_digest *digest, struct tp_error *err)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct tp_span bytes;
    enum tp_status status = tp_file_read(scratch, path, &bytes, err);
    if (!status)
        *digest = (struct tp_input_file_digest){XXH3_128bits(bytes.data, bytes.size), bytes.size};
    tp_arena_free(scratch);
    return status;
}

/* Adds the contents of `path` to `key`, and returns their digest in `*digest`. */
static enum tp_status add_file(struct tp_job_key_builder *builder, struct tp_cache_key *key,
                               const char *path, struct tp_input_file_digest *digest,
                               struct tp_error *err)
{
    uint32_t *index = tp_map_get_or_insert(&builder->index_by_path, hash_string(path));
    if (*index == TP_NONE) {
        enum tp_status status = compute_digest(builder->arena, path, digest, err);
        if (status)
            return status;
        *index = builder->file_count;
        *TP_PUSH(builder->arena, builder->files, builder->file_count) = *digest;
    }
    *digest = builder->files[*index];
    tp_cache_key_add_u64(key, "file", digest->hash.low64);
    tp_cache_key_add_u64(key, "file", digest->hash.high64);
    return TP_OK;
}

enum tp_status tp_job_key_add_file(struct tp_job_key_builder *builder, const char *path,
                                   struct tp_error *err)
{
    struct tp_input_file_digest digest;
    return add_file(builder, &builder->common_key, path, &digest, err);
}

static enum tp_status read_shard(const struct tp_backend_files *files,
                                 struct tp_shard_modules *modules, struct tp_cache_key *key,
                                 struct tp_error *err)
{
    const struct tp_args *paths = &modules->paths;
    struct tp_arena *scratch = tp_arena_new_child(paths->arena);
    struct tp_span bytes;
    enum tp_status status = tp_file_read(scratch, files->shard, &bytes, err);
    if (!status)
        status = tp_shard_parse(files->shard, bytes, modules, key, err);
    tp_arena_free(scratch);
    for (size_t i = 0; !status && i < paths->count; i++)
        status = tp_shard_check_path(paths->items[i], files->shard, err);
    return status;
}

/* Returns `paths->count` if `module` is none of the paths. */
static size_t find_module_index(const struct tp_args *paths, const char *module)
{
    for (size_t i = 0; i < paths->count; i++)
        if (strcmp(paths->items[i], module) == 0)
            return i;
    size_t index = 0;
    while (index < paths->count && !tp_path_is_same(paths->items[index], module))
        index++;
    return index;
}

/* Lists the job's module and then its imports, and sets `*shard_digest`. */
static enum tp_status list_modules(const struct tp_backend_files *files, struct tp_keyed_job *keyed,
                                   struct tp_digest *shard_digest, struct tp_error *err)
{
    struct tp_args *ids = &keyed->job.module_ids;
    struct tp_shard_modules modules = {.paths.arena = ids->arena};
    const struct tp_args *paths = &modules.paths;
    struct tp_cache_key key = tp_cache_key_create("shard");
    enum tp_status status = read_shard(files, &modules, &key, err);
    if (status)
        return status;
    size_t module_index =
        find_module_index(paths, files->module_id ? files->module_id : files->module);
    if (paths->count && module_index == paths->count)
        return tp_fail(err, TP_USAGE,
                       "%s is not the shard of %s; give the shard that the link wrote for this "
                       "module, and run in the link's working directory",
                       files->shard, files->module);
    keyed->is_unused = paths->count == 0;
    tp_cache_key_add_u64(&key, "module index", module_index);
    *shard_digest = tp_cache_key_get_digest(&key);
    keyed->promotion_hashes = TP_NEW(ids->arena, uint64_t, TP_MAX(paths->count, 1));
    tp_args_add(ids, paths->count ? paths->items[module_index] : files->module);
    for (size_t i = 0; i < paths->count; i++) {
        keyed->promotion_hashes[i == module_index ? 0 : ids->count] = modules.hashes[i];
        if (i != module_index)
            tp_args_add(ids, paths->items[i]);
    }
    return TP_OK;
}

enum tp_status tp_job_key_make_job(struct tp_job_key_builder *builder,
                                   const struct tp_backend_files *files, struct tp_keyed_job *keyed,
                                   struct tp_error *err)
{
    struct tp_cache_key key = builder->common_key;
    *keyed = (struct tp_keyed_job){.job = {.shard = files->shard,
                                           .module_ids = {.arena = builder->arena},
                                           .module_paths = {.arena = builder->arena}}};
    struct tp_digest shard_digest = {};
    enum tp_status status = list_modules(files, keyed, &shard_digest, err);
    keyed->shard_hash = tp_hash_bytes(0, tp_digest_get_span(&shard_digest));
    keyed->content_hashes = TP_NEW(builder->arena, uint64_t, keyed->job.module_ids.count);
    for (size_t i = 0; !status && i < keyed->job.module_ids.count; i++) {
        const char *path = get_module_path(builder, keyed->job.module_ids.items[i]);
        tp_args_add(&keyed->job.module_paths, path);
        struct tp_input_file_digest digest = {};
        status = add_file(builder, &key, path, &digest, err);
        keyed->content_hashes[i] = digest.hash.low64;
        if (i == 0) {
            keyed->module_size_bytes = digest.size_bytes;
            keyed->module_key = tp_cache_key_get_digest(&key);
        }
    }
    tp_cache_key_add_span(&key, "shard", tp_digest_get_span(&shard_digest));
    keyed->key = tp_cache_key_get_digest(&key);
    return status;
}
