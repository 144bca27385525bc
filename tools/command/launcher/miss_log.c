/* A job's stored inputs are pairs of 8-byte numbers: an input's id, and its hash. */
#include "tools/command/launcher/miss_log.h"

#include "io/base/hash.h"
#include "io/base/map.h"
#include "io/base/path.h"
#include "io/index/query_list.h"
#include "tools/command/launcher/debug_log.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* A reason names this many inputs, and counts the others. */
static constexpr uint32_t MAX_NAMED_INPUTS = 3;
/* A longer log starts again. This holds a cold build of about 30,000 modules. */
static constexpr off_t MAX_LOG_BYTES = 8 << 20;

struct tp_miss_input {
    const char *description;
    uint64_t id, hash;
    bool is_secondary;
};

static void add_input(struct tp_miss *miss, struct tp_miss_input input)
{
    if (!input.id)
        input.id = tp_hash_bytes(0, tp_span_from_string(input.description));
    *TP_PUSH(miss->manifest->arena, miss->inputs, miss->input_count) = input;
}

void tp_miss_add_input(struct tp_miss *miss, const char *description, uint64_t hash)
{
    add_input(miss, (struct tp_miss_input){.description = description, .hash = hash});
}

void tp_miss_add_secondary_input(struct tp_miss *miss, const char *description, uint64_t hash)
{
    add_input(miss, (struct tp_miss_input){
                        .description = description, .hash = hash, .is_secondary = true});
}

static const char *describe_query(struct tp_arena *arena, const struct tp_listed_query *query)
{
    switch (query->subject) {
    case TP_QUERY_SUBJECT_RECORD:
        return query->name.size
                   ? tp_arena_printf(arena, "the samples of %.*s", TP_SPAN_ARGS(query->name))
                   : tp_arena_printf(arena, "the samples of GUID %" PRIu64, query->guid);
    case TP_QUERY_SUBJECT_NAME:
        return tp_arena_printf(arena, "whether the profile has %.*s", TP_SPAN_ARGS(query->name));
    case TP_QUERY_SUBJECT_THRESHOLDS:
        return "the profile's thresholds";
    case TP_QUERY_SUBJECT_FLAGS:
        return "the profile's kind or flags";
    default:
        return "other data of the profile";
    }
}

void tp_miss_add_dependencies(struct tp_miss *miss,
                              const struct tp_profile_dependencies *dependencies)
{
    struct tp_arena *arena = miss->manifest->arena;
    tp_miss_add_secondary_input(miss, "which data of the profile, baseline or layout it reads",
                                dependencies->results_digest);
    struct tp_stage_input_set inputs;
    struct tp_error ignored;
    if (tp_stage_inputs_open(arena, miss->manifest->settings, nullptr, &inputs, &ignored) ||
        tp_stage_inputs_add_dependencies(&inputs, dependencies, &ignored))
        return;
    uint32_t query_count = 0;
    const struct tp_listed_query *queries = tp_lookup_list_queries(inputs.lookup, &query_count);
    for (const struct tp_listed_query *query = queries; query < queries + query_count; query++)
        add_input(miss, (struct tp_miss_input){.description = describe_query(arena, query),
                                               .id = query->query_hash,
                                               .hash = query->result_hash});
}

static const char *get_log_path(struct tp_arena *arena, const struct tp_cache *cache)
{
    return tp_arena_printf(arena, "%s/misses.log", tp_cache_get_file_directory(cache));
}

static void append_line(const char *path, const char *line)
{
    struct stat metadata;
    if (stat(path, &metadata) == 0 && metadata.st_size > MAX_LOG_BYTES)
        unlink(path);
    int descriptor = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return;
    [[maybe_unused]] ssize_t written_bytes = write(descriptor, line, strlen(line));
    close(descriptor);
}

void tp_miss_log_reason(const struct tp_miss *miss, const char *reason)
{
    const struct tp_manifest *manifest = miss->manifest;
    char *line = tp_arena_printf(manifest->arena, "%s of %s for %s: %s", miss->kind, miss->name,
                                 miss->output, reason);
    for (char *character = line; *character; character++)
        if ((unsigned char)*character < ' ')
            *character = '?';
    tp_debug_log("%s", line);
    if (tp_cache_can_write_files(manifest->cache))
        append_line(get_log_path(manifest->arena, manifest->cache),
                    tp_arena_printf(manifest->arena, "%s\n", line));
}

static struct tp_span encode_inputs(const struct tp_miss *miss)
{
    struct tp_buffer *out = tp_buffer_new(miss->manifest->arena);
    for (uint32_t i = 0; i < miss->input_count; i++) {
        tp_buffer_write_fixed(out, miss->inputs[i].id, sizeof(uint64_t));
        tp_buffer_write_fixed(out, miss->inputs[i].hash, sizeof(uint64_t));
    }
    return tp_buffer_get_span(out);
}

/* Per input: whether `stored` has it with another hash. */
static bool *find_changed_inputs(const struct tp_miss *miss, struct tp_span stored)
{
    struct tp_map index_by_id = {.arena = miss->manifest->arena};
    for (uint32_t i = 0; i < miss->input_count; i++)
        *tp_map_get_or_insert(&index_by_id, miss->inputs[i].id) = i;
    bool *is_changed = TP_NEW(index_by_id.arena, bool, miss->input_count);
    struct tp_cursor in = tp_cursor_create("inputs", stored);
    while (tp_cursor_get_remaining(&in) >= 2 * sizeof(uint64_t)) {
        uint32_t index = tp_map_get(&index_by_id, tp_cursor_read_fixed(&in, sizeof(uint64_t)));
        uint64_t hash = tp_cursor_read_fixed(&in, sizeof(uint64_t));
        if (index != TP_NONE)
            is_changed[index] = miss->inputs[index].hash != hash;
    }
    return is_changed;
}

/* Names the changed inputs of one rank. Returns NULL if there are none. */
static const char *list_changes(const struct tp_miss *miss, const bool *is_changed,
                                bool is_secondary)
{
    struct tp_arena *arena = miss->manifest->arena;
    const char *list = nullptr;
    uint32_t change_count = 0;
    for (uint32_t i = 0; i < miss->input_count; i++)
        if (is_changed[i] && miss->inputs[i].is_secondary == is_secondary &&
            change_count++ < MAX_NAMED_INPUTS)
            list = tp_arena_printf(arena, "%s%s %s", list ? list : "changed", list ? ";" : ":",
                                   miss->inputs[i].description);
    return change_count > MAX_NAMED_INPUTS
               ? tp_arena_printf(arena, "%s; and %u more", list, change_count - MAX_NAMED_INPUTS)
               : list;
}

static const char *explain_miss(const struct tp_miss *miss, struct tp_span stored)
{
    const bool *is_changed = find_changed_inputs(miss, stored);
    const char *reason = list_changes(miss, is_changed, false);
    return reason ? reason : list_changes(miss, is_changed, true);
}

static const char *get_inputs_path(const struct tp_miss *miss)
{
    struct tp_arena *arena = miss->manifest->arena;
    uint64_t hash =
        tp_hash_bytes(0, tp_span_from_string(tp_path_make_absolute(arena, miss->output)));
    return tp_arena_printf(arena, "%s/inputs/%016" PRIx64,
                           tp_cache_get_file_directory(miss->manifest->cache),
                           tp_hash_add_span(hash, tp_span_from_string(miss->name)));
}

void tp_miss_log_changes(const struct tp_miss *miss, const char *default_reason)
{
    const struct tp_manifest *manifest = miss->manifest;
    const char *path = get_inputs_path(miss), *reason = "this machine has no earlier run of it";
    struct tp_span stored;
    struct tp_error ignored;
    if (!tp_file_read(manifest->arena, path, &stored, &ignored))
        reason = explain_miss(miss, stored);
    if (reason && tp_cache_can_write_files(manifest->cache) &&
        !tp_file_make_directory(tp_path_get_directory(manifest->arena, path), &ignored) &&
        !tp_file_write(path, encode_inputs(miss), &ignored))
        tp_cache_register_file(manifest->cache, path);
    if (reason || default_reason)
        tp_miss_log_reason(miss, reason ? reason : default_reason);
}

void tp_miss_log_print(struct tp_arena *arena, const struct tp_cache *cache, FILE *out)
{
    struct tp_span log;
    struct tp_error ignored; /* without a miss, there is no log */
    if (!tp_file_read(arena, get_log_path(arena, cache), &log, &ignored))
        fprintf(out, "%.*s", TP_SPAN_ARGS(log));
}

void tp_miss_log_clear(struct tp_arena *arena, const struct tp_cache *cache)
{
    unlink(get_log_path(arena, cache));
}
