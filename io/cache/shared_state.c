/* A counter is a file whose size is its value: appending is atomic. A marker is an empty file whose
 * modification time is its expiry time. */
#include "io/cache/shared_state.h"

#include "io/base/file.h"
#include "io/base/hash.h"
#include "io/base/path.h"
#include "io/cache/layout.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define WRITE_FLAGS (O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)

enum {
    MAX_MARKER_LIFETIME_S = 2 * 24 * 60 * 60 /* a later expiry time comes from a wrong clock */
};

static const char *format_state_path(struct tp_arena *arena, const char *directory,
                                     const char *file_name)
{
    return tp_arena_printf(arena, "%s/" TP_CACHE_STATE_DIRECTORY "/%s", directory, file_name);
}

static int open_state_file(struct tp_arena *arena, const char *directory, const char *file_name)
{
    const char *path = format_state_path(arena, directory, file_name);
    int descriptor = open(path, WRITE_FLAGS, 0666);
    struct tp_error ignored;
    if (descriptor < 0 && errno == ENOENT &&
        tp_file_make_directory(format_state_path(arena, directory, ""), &ignored) == TP_OK)
        descriptor = open(path, WRITE_FLAGS, 0666);
    return descriptor;
}

uint64_t tp_counter_add(struct tp_arena *arena, const char *directory, const char *name,
                        size_t amount)
{
    const char *padding = TP_NEW(arena, char, amount);
    int descriptor = open_state_file(arena, directory, name);
    if (descriptor < 0)
        return 0;
    off_t value = write(descriptor, padding, amount) < 0 ? 0 : lseek(descriptor, 0, SEEK_END);
    close(descriptor);
    return value < 0 ? 0 : (uint64_t)value;
}

bool tp_counter_reset(struct tp_arena *arena, const char *directory, const char *name)
{
    return unlink(format_state_path(arena, directory, name)) == 0;
}

static void release_listing(void *listing)
{
    closedir(listing);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct tp_counter *)a)->name, ((const struct tp_counter *)b)->name);
}

size_t tp_counter_list(struct tp_arena *arena, const char *directory, const char *pattern,
                       struct tp_counter **counters)
{
    *counters = nullptr;
    DIR *listing = opendir(format_state_path(arena, directory, ""));
    if (!listing)
        return 0;
    tp_arena_defer(arena, release_listing, listing);
    size_t count = 0;
    struct stat metadata;
    for (const struct dirent *file; (file = readdir(listing));)
        if (fnmatch(pattern, file->d_name, FNM_PERIOD) == 0 &&
            fstatat(dirfd(listing), file->d_name, &metadata, 0) == 0)
            *TP_PUSH(arena, *counters, count) = (struct tp_counter){
                tp_arena_printf(arena, "%s", file->d_name), (uint64_t)metadata.st_size};
    if (count)
        qsort(*counters, count, sizeof **counters, compare_names);
    return count;
}

/* Each user has separate markers, because only a file's owner may set its time. */
static const char *format_marker_file_name(struct tp_arena *arena, const char *directory,
                                           const char *name)
{
    uint64_t hash = tp_hash_add_span(tp_hash_add_span(geteuid(), tp_span_from_string(directory)),
                                     tp_span_from_string(name));
    return tp_arena_printf(arena, "mark-%016" PRIx64, hash);
}

static const char *format_fallback_path(struct tp_arena *arena, const char *file_name)
{
    return tp_arena_printf(arena, "%s/thinprof-%s", tp_path_get_temp_root(), file_name);
}

static bool is_unexpired(const struct stat *metadata)
{
    time_t remaining_s = metadata->st_mtime - time(nullptr);
    return remaining_s > 1 && remaining_s < MAX_MARKER_LIFETIME_S;
}

bool tp_marker_is_set(struct tp_arena *arena, const char *directory, const char *name)
{
    const char *file_name = format_marker_file_name(arena, directory, name);
    struct stat metadata;
    if (lstat(format_state_path(arena, directory, file_name), &metadata) == 0)
        return is_unexpired(&metadata);
    return lstat(format_fallback_path(arena, file_name), &metadata) == 0 &&
           metadata.st_uid == geteuid() && is_unexpired(&metadata);
}

bool tp_marker_set(struct tp_arena *arena, const char *directory, const char *name,
                   int64_t lifetime_s)
{
    const char *file_name = format_marker_file_name(arena, directory, name);
    int descriptor = open_state_file(arena, directory, file_name);
    if (descriptor < 0)
        descriptor = open(format_fallback_path(arena, file_name), WRITE_FLAGS, 0600);
    if (descriptor < 0)
        return true;
    /* A process that holds the lock is setting the marker, so there is no need to wait for it. */
    bool is_new = false;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
        struct stat metadata;
        struct timespec expiry = {.tv_sec = time(nullptr) + lifetime_s + 1};
        is_new = fstat(descriptor, &metadata) || !is_unexpired(&metadata);
        futimens(descriptor, (struct timespec[]){expiry, expiry});
    }
    close(descriptor);
    return is_new;
}
