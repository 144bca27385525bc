/* Keeps indexes in a cache directory, each named by the digest of its inputs.
 *
 * Hashing a large profile on every compile would take too long, so a `.memo` file caches the digest
 * together with the file status (inode, size and times) of the inputs and of the index. A file that
 * is rewritten within one tick of its timestamps keeps its status. As in git, the digest of a file
 * that changed so recently is not cached. The index is backdated for the same reason. */
#include "io/base/hash.h"
#include "io/index/build.h"
#include "io/index/index_writer.h"
#include "io/index/table.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdcountof.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Twice the longest kernel clock tick, which is the resolution of most file systems' timestamps. */
constexpr double FINE_TICK_SECONDS = 0.02;
/* The resolution of FAT, the coarsest of the file systems that store whole seconds. */
constexpr time_t COARSE_TICK_SECONDS = 2;
/* A profile that changes during this many consecutive builds is still being written. */
constexpr int MAX_ATTEMPT_COUNT = 3;

struct digest {
    char hex[TP_INDEX_DIGEST_DIGITS + 1];
};

struct request {
    struct tp_arena *scratch; /* released after each attempt, with its lock and its lease */
    struct tp_arena *result_arena;
    const char *directory, *profile_path, *remapping_path;
    struct digest digest;
    const struct tp_index *index; /* set once the index is known to be valid */
    struct tp_error *err;
};

/* The file status of all inputs. */
struct input_stat {
    uint64_t identity_hash; /* of which files they are */
    uint64_t version_hash;  /* of their sizes and times */
    bool is_regular;
    bool is_stable; /* any later change will give another `version_hash` */
};

static double to_seconds(struct timespec time)
{
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static uint64_t hash_file_version(uint64_t hash, const struct stat *status)
{
    const uint64_t fields[] = {status->st_ino,
                               (uint64_t)status->st_size,
                               (uint64_t)status->st_mtim.tv_sec,
                               (uint64_t)status->st_mtim.tv_nsec,
                               (uint64_t)status->st_ctim.tv_sec,
                               (uint64_t)status->st_ctim.tv_nsec};
    return tp_hash_bytes(hash, (struct tp_span){(const char *)fields, sizeof fields});
}

static struct input_stat stat_inputs(const struct request *request)
{
    struct timespec now = {};
    clock_gettime(CLOCK_REALTIME, &now);
    const char *const paths[] = {request->profile_path, request->remapping_path};
    struct input_stat inputs = {
        .identity_hash = TP_INDEX_VERSION, .is_regular = true, .is_stable = true};
    for (size_t i = 0; i < countof(paths) && paths[i]; i++) {
        struct stat status = {};
        inputs.is_regular &= stat(paths[i], &status) == 0 && S_ISREG(status.st_mode);
        inputs.identity_hash =
            tp_hash_add(tp_hash_add(inputs.identity_hash, status.st_dev), status.st_ino);
        inputs.version_hash = hash_file_version(inputs.version_hash, &status);
        double tick_seconds = status.st_ctim.tv_nsec ? FINE_TICK_SECONDS : COARSE_TICK_SECONDS;
        inputs.is_stable &=
            inputs.is_regular && to_seconds(now) - to_seconds(status.st_ctim) > tick_seconds;
    }
    return inputs;
}

static const char *get_entry_path(struct tp_arena *arena, const struct request *request,
                                  const char *extension)
{
    return tp_arena_printf(arena, "%s/%s.%s", request->directory, request->digest.hex, extension);
}

static const char *get_digest_cache_path(const struct request *request, struct input_stat inputs)
{
    return tp_arena_printf(request->scratch, "%s/%016" PRIx64 ".memo", request->directory,
                           inputs.identity_hash);
}

/* The digest cache's contents for the current inputs and index. Empty if there is no index. */
static struct tp_span format_digest_cache(const struct request *request, struct input_stat inputs)
{
    struct stat status;
    if (stat(get_entry_path(request->scratch, request, "tpi"), &status))
        return tp_span_from_string("");
    const char *digest = request->digest.hex;
    uint64_t hash =
        hash_file_version(tp_hash_bytes(inputs.version_hash, tp_span_from_string(digest)), &status);
    return tp_span_from_string(
        tp_arena_printf(request->scratch, "%s %016" PRIx64 "\n", digest, hash));
}

/* Sets `request->index` if it is valid. Without `verify_contents`, checks only the header. */
static bool open_valid_index(struct request *request, bool verify_contents)
{
    struct tp_arena *mapping_arena = tp_arena_new_child(request->result_arena);
    const char *path = get_entry_path(request->scratch, request, "tpi");
    const struct tp_index *index = nullptr;
    struct tp_error ignored;
    bool is_valid = tp_index_open(mapping_arena, path, &index, &ignored) == TP_OK &&
                    (!verify_contents || tp_table_visit_entries(index, nullptr, nullptr));
    request->index = is_valid ? index : nullptr;
    if (!is_valid)
        tp_arena_free(mapping_arena);
    return is_valid;
}

/* Changes `request` only on success. */
static bool open_by_cached_digest(struct request *request, struct input_stat inputs)
{
    struct tp_span contents;
    struct tp_error ignored;
    if (!inputs.is_regular ||
        tp_file_read(request->scratch, get_digest_cache_path(request, inputs), &contents,
                     &ignored) != TP_OK ||
        contents.size < TP_INDEX_DIGEST_DIGITS)
        return false;
    struct request candidate = *request;
    memcpy(candidate.digest.hex, contents.data, TP_INDEX_DIGEST_DIGITS);
    if (strspn(candidate.digest.hex, "0123456789abcdef") != TP_INDEX_DIGEST_DIGITS ||
        !tp_span_equals(contents, format_digest_cache(&candidate, inputs)) ||
        !open_valid_index(&candidate, false))
        return false;
    *request = candidate;
    return true;
}

/* A failure to write costs only time. */
static void write_cached_digest(const struct request *request, struct input_stat inputs)
{
    struct tp_error ignored;
    if (inputs.is_stable)
        (void)tp_file_write(get_digest_cache_path(request, inputs),
                            format_digest_cache(request, inputs), &ignored);
}

static struct digest compute_digest(struct tp_arena *arena, const struct tp_index_inputs *inputs)
{
    const struct tp_input files[] = {inputs->profile, inputs->remapping};
    struct tp_buffer *hashes = tp_buffer_new(arena);
    for (size_t i = 0; i < countof(files) && files[i].name; i++) {
        XXH128_hash_t hash = XXH3_128bits(files[i].bytes.data, files[i].bytes.size);
        tp_buffer_write_fixed(hashes, hash.high64, sizeof hash.high64);
        tp_buffer_write_fixed(hashes, hash.low64, sizeof hash.low64);
    }
    XXH128_hash_t hash = XXH3_128bits_withSeed(hashes->data, hashes->size, TP_INDEX_VERSION);
    struct digest digest;
    (void)snprintf(digest.hex, sizeof digest.hex, "%016" PRIx64 "%016" PRIx64,
                   (uint64_t)hash.high64, (uint64_t)hash.low64);
    return digest;
}

/* Whether the files have changed since `*before`. If their status could have hidden a change, this
 * compares their contents, and then replaces `*before` with a status that may be stable by now. */
static bool have_inputs_changed(const struct request *request, struct input_stat *before)
{
    struct input_stat current = stat_inputs(request);
    if (!before->is_regular || current.version_hash != before->version_hash)
        return before->is_regular;
    if (before->is_stable)
        return false;
    *before = current;
    struct tp_arena *scratch = tp_arena_new_child(request->scratch);
    struct tp_index_inputs inputs;
    struct tp_error ignored;
    bool has_changed = tp_index_inputs_read(scratch, request->profile_path, request->remapping_path,
                                            &inputs, &ignored) != TP_OK ||
                       strcmp(compute_digest(scratch, &inputs).hex, request->digest.hex) != 0;
    tp_arena_free(scratch);
    return has_changed;
}

static void backdate_file(const char *path)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                                     {.tv_sec = time(nullptr) - COARSE_TICK_SECONDS - 1}};
    (void)utimensat(AT_FDCWD, path, times, 0);
}

/* If the files changed meanwhile, `inputs` may be a half-written version. This then sets
 * `*should_retry`, and neither publishes the index nor reports an error. */
static enum tp_status build_index(struct request *request, struct tp_index_inputs inputs,
                                  struct input_stat *input_stat, bool *should_retry)
{
    const char *path = get_entry_path(request->scratch, request, "tpi");
    struct tp_file_writer *file = tp_file_writer_new(request->scratch, path);
    inputs.spill_directory = request->directory;
    enum tp_status status = tp_index_write(request->scratch, inputs, file, nullptr, request->err);
    *should_retry = have_inputs_changed(request, input_stat);
    if (*should_retry)
        return TP_OK;
    if (status == TP_OK)
        status = tp_file_writer_commit(file, request->err);
    if (status != TP_OK)
        return status;
    backdate_file(path);
    return tp_index_open(request->result_arena, path, &request->index, request->err);
}

static enum tp_status try_ensure_index(struct request *request, bool *should_retry)
{
    struct input_stat input_stat = stat_inputs(request);
    if (open_by_cached_digest(request, input_stat))
        return TP_OK;
    struct tp_index_inputs inputs;
    enum tp_status status = tp_index_inputs_read(request->scratch, request->profile_path,
                                                 request->remapping_path, &inputs, request->err);
    if (status == TP_OK)
        status = tp_file_make_directory(request->directory, request->err);
    if (status != TP_OK)
        return status;
    request->digest = compute_digest(request->scratch, &inputs);
    tp_file_lock(request->scratch, get_entry_path(request->scratch, request, "lock"));
    /* The process that held the lock has probably cached the digest. */
    if (open_by_cached_digest(request, input_stat))
        return TP_OK;
    if (open_valid_index(request, true))
        *should_retry =
            input_stat.is_regular && stat_inputs(request).version_hash != input_stat.version_hash;
    else
        status = build_index(request, inputs, &input_stat, should_retry);
    if (status == TP_OK && !*should_retry)
        write_cached_digest(request, input_stat);
    return status;
}

static struct request create_request(struct tp_arena *arena, const char *profile_path,
                                     const char *remapping_path, const char *cache_directory)
{
    return (struct request){.scratch = arena,
                            .result_arena = arena,
                            .directory = tp_arena_printf(arena, "%s/index", cache_directory),
                            .profile_path = profile_path,
                            .remapping_path = remapping_path};
}

const struct tp_index *tp_index_find_cached(struct tp_arena *arena, const char *profile_path,
                                            const char *remapping_path, const char *cache_directory)
{
    struct request request = create_request(arena, profile_path, remapping_path, cache_directory);
    return open_by_cached_digest(&request, stat_inputs(&request)) ? request.index : nullptr;
}

enum tp_status tp_index_ensure(struct tp_arena *arena, const char *profile_path,
                               const char *remapping_path, const char *cache_directory,
                               struct tp_index_file *result, struct tp_error *err)
{
    struct request request = create_request(arena, profile_path, remapping_path, cache_directory);
    request.err = err;
    for (int attempt = 0; attempt < MAX_ATTEMPT_COUNT; attempt++) {
        bool should_retry = false;
        request.scratch = tp_arena_new_child(arena);
        enum tp_status status = try_ensure_index(&request, &should_retry);
        tp_arena_free(request.scratch);
        if (status != TP_OK)
            return status;
        if (should_retry)
            continue;
        *result = (struct tp_index_file){.path = get_entry_path(arena, &request, "tpi"),
                                         .index = request.index,
                                         .profile_flags = request.index->profile_flags};
        memcpy(result->digest, request.digest.hex, sizeof result->digest);
        return TP_OK;
    }
    return tp_fail(err, TP_IO, "%s: the file keeps changing; wait until it is complete",
                   profile_path);
}
