/* One short process of a build, for tests of the cache.
 *
 * usage: cache LOCATION get|put KEY
 * The value is standard input or output. The outcome of a get, and warnings, go to standard error.
 */
#include "io/cache/cache.h"
#include "io/base/file.h"

#include <stdio.h>

struct request {
    struct tp_arena *arena;
    char **argv;
};

static void print_warning(void *, const char *message)
{
    fprintf(stderr, "warning: %s\n", message);
}

static enum tp_status run_request(void *context, struct tp_error *err)
{
    static const char *const outcomes[] = {"hit", "miss", "unreachable"};
    const struct request *request = context;
    struct tp_cache_options options = {.location = request->argv[1], .warn = print_warning};
    struct tp_cache *cache;
    enum tp_status status = tp_cache_open(request->arena, &options, &cache, err);
    if (status != TP_OK)
        return status;
    struct tp_digest key = tp_digest_compute(tp_span_from_string(request->argv[3]));
    struct tp_span value;
    if (strcmp(request->argv[2], "put") == 0) {
        status = tp_file_read(request->arena, "/dev/stdin", &value, err);
        if (status == TP_OK)
            tp_cache_put(cache, "test", key, value);
        return status;
    }
    enum tp_cache_outcome outcome = tp_cache_get(cache, request->arena, "test", key, &value);
    fprintf(stderr, "%s\n", outcomes[outcome]);
    if (outcome == TP_CACHE_HIT)
        fwrite(value.data, 1, value.size, stdout);
    return TP_OK;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    struct request request = {tp_arena_new(), argv};
    struct tp_error err;
    enum tp_status status = tp_arena_guard(request.arena, run_request, &request, &err);
    if (status != TP_OK)
        fprintf(stderr, "error: %s\n", err.message);
    tp_arena_free(request.arena);
    return status != TP_OK;
}
