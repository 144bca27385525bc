/* A cache's location and the THINPROF_CACHE_* variables, parsed and validated. */
#ifndef TP_IO_CACHE_SETTINGS_H
#define TP_IO_CACHE_SETTINGS_H

#include "io/base/arena.h"

#include <stdint.h>

enum tp_shared_storage_kind {
    TP_SHARED_NONE,
    TP_SHARED_DIRECTORY,
    TP_SHARED_HTTP,
    TP_SHARED_REDIS,
};

struct tp_cache_settings {
    const char *location; /* an absolute path or a URL, without a trailing slash or a credential */
    const char *local_directory; /* equals `location` if there is no shared storage */
    enum tp_shared_storage_kind shared_kind;
    bool read_only; /* nothing is written to `location` */
    uint64_t limit_bytes;
    int64_t timeout_ms;
    const char *user, *password, *token, *ca_file; /* NULL if unset */

    const char *http_path; /* of an HTTP URL, possibly empty; otherwise NULL */
    struct {
        const char *host, *database;
        int port;
    } redis;
};

/* `location` is as in struct tp_cache_options. The strings live as long as `arena`. */
enum tp_status tp_cache_settings_read(struct tp_arena *arena, const char *location,
                                      struct tp_cache_settings *settings, struct tp_error *err);

/* Whether THINPROF_CACHE_READ_ONLY applies to the local directory, and not to shared storage. */
bool tp_cache_settings_is_local_read_only(const struct tp_cache_settings *settings);

/* Parses a size such as 500M or 1.5GiB, in powers of 1024. `name` is for the message. */
enum tp_status tp_cache_parse_size(const char *name, const char *text, uint64_t *size_bytes,
                                   struct tp_error *err);

#endif
