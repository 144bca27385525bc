#include "io/cache/settings.h"

#include "io/base/count.h"
#include "io/base/path.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

enum {
    MAX_TIMEOUT_S = 3600,
    DEFAULT_REDIS_PORT = 6379
};

/* An empty variable counts as unset. */
static const char *get_variable(const char *name, const char *default_value)
{
    const char *value = getenv(name);
    return value && *value ? value : default_value;
}

/* Whether `text` is one of the words in `alternatives`, which are delimited as in "|a|b|". Ignores
 * case. */
static bool is_one_of(struct tp_arena *arena, const char *text, const char *alternatives)
{
    return !strchr(text, '|') && strcasestr(alternatives, tp_arena_printf(arena, "|%s|", text));
}

enum tp_status tp_cache_parse_size(const char *name, const char *text, uint64_t *size_bytes,
                                   struct tp_error *err)
{
    static const char units[] = "KMGT";
    char *suffix = nullptr;
    double size = strtod(text, &suffix);
    suffix += strspn(suffix, " ");
    const char *unit = *suffix ? strchr(units, toupper((unsigned char)*suffix)) : nullptr;
    if (unit) {
        size *= (double)(UINT64_C(1024) << (10 * (unit - units)));
        suffix += suffix[1] == 'i' ? 2 : 1;
    }
    if (!isdigit((unsigned char)*text) || (*suffix && strcasecmp(suffix, "B") != 0))
        return tp_fail(err, TP_USAGE, "%s: '%s' is not a size; write one such as 500M or 20G", name,
                       text);
    *size_bytes = tp_count_round(size);
    return TP_OK;
}

static enum tp_status read_variables(struct tp_arena *arena, struct tp_cache_settings *settings,
                                     struct tp_error *err)
{
    settings->user = get_variable("THINPROF_CACHE_USER", nullptr);
    settings->password = get_variable("THINPROF_CACHE_PASSWORD", nullptr);
    settings->token = get_variable("THINPROF_CACHE_TOKEN", nullptr);
    settings->ca_file = get_variable("THINPROF_CACHE_CA_FILE", nullptr);
    if (settings->token && strpbrk(settings->token, "\r\n"))
        return tp_fail(err, TP_USAGE, "THINPROF_CACHE_TOKEN contains a line break; remove it");

    const char *mode = get_variable("THINPROF_CACHE_READ_ONLY", "0");
    settings->read_only = is_one_of(arena, mode, "|1|true|yes|on|");
    if (!settings->read_only && !is_one_of(arena, mode, "|0|false|no|off|"))
        return tp_fail(err, TP_USAGE, "THINPROF_CACHE_READ_ONLY is '%s'; set it to 1 or 0", mode);

    const char *timeout = get_variable("THINPROF_CACHE_TIMEOUT", "3");
    char *suffix = nullptr;
    double seconds = strtod(timeout, &suffix);
    if (*suffix || !(seconds >= 0.001 && seconds <= (double)MAX_TIMEOUT_S))
        return tp_fail(err, TP_USAGE,
                       "THINPROF_CACHE_TIMEOUT is '%s'; give seconds, from 0.001 to %d", timeout,
                       MAX_TIMEOUT_S);
    settings->timeout_ms = (int64_t)(seconds * 1000);

    return tp_cache_parse_size("THINPROF_CACHE_SIZE", get_variable("THINPROF_CACHE_SIZE", "5G"),
                               &settings->limit_bytes, err);
}

static const char *strip_trailing_slashes(struct tp_arena *arena, const char *text)
{
    size_t size = strlen(text);
    while (size > 1 && text[size - 1] == '/')
        size--;
    return tp_arena_printf(arena, "%.*s", (int)size, text);
}

/* HOST[:PORT][/DATABASE], where an IPv6 address is in brackets. */
static bool parse_redis_address(struct tp_arena *arena, const char *text,
                                struct tp_cache_settings *settings)
{
    bool bracketed = *text == '[';
    const char *host = text + bracketed;
    size_t size = strcspn(host, bracketed ? "]" : ":/");
    if (size == 0 || (bracketed && host[size] != ']'))
        return false;
    settings->redis.host = tp_arena_printf(arena, "%.*s", (int)size, host);
    text = host + size + bracketed;

    long port = DEFAULT_REDIS_PORT;
    if (*text == ':') {
        port = strtol(text + 1, nullptr, 10);
        text += 1 + strspn(text + 1, DIGITS);
    }
    if (*text == '/') {
        settings->redis.database = text + 1;
        text += 1 + strspn(text + 1, DIGITS);
    }
    settings->redis.port = (int)port;
    return !*text && port > 0 && port <= UINT16_MAX;
}

/* No message shows the URL before it is known to contain no credential. */
static enum tp_status parse_url(struct tp_arena *arena, const char *url,
                                struct tp_cache_settings *settings, struct tp_error *err)
{
    if (strpbrk(url, "@?#"))
        return tp_fail(err, TP_USAGE,
                       "the cache's URL has a user, a password or a query, which would appear in "
                       "flags and logs; set THINPROF_CACHE_USER and THINPROF_CACHE_PASSWORD, or "
                       "THINPROF_CACHE_TOKEN");
    const char *separator = strstr(url, "://");
    const char *scheme = tp_arena_printf(arena, "%.*s", (int)(separator - url), url);
    const char *address = strip_trailing_slashes(arena, separator + strlen("://"));
    settings->location = tp_arena_printf(arena, "%s://%s", scheme, address);
    if (is_one_of(arena, scheme, "|http|https|") && *address && *address != '/') {
        settings->shared_kind = TP_SHARED_HTTP;
        settings->http_path = strchrnul(address, '/');
    } else if (is_one_of(arena, scheme, "|redis|") &&
               parse_redis_address(arena, address, settings)) {
        settings->shared_kind = TP_SHARED_REDIS;
    } else {
        return tp_fail(
            err, TP_USAGE,
            "'%s' is not a cache location; give a directory, http(s)://HOST[:PORT][/PATH] or "
            "redis://HOST[:PORT][/DATABASE]",
            url);
    }
    return TP_OK;
}

/* Returns NULL if neither variable is usable. The XDG specification says to ignore a relative path.
 */
static const char *get_default_directory(struct tp_arena *arena)
{
    const char *base = get_variable("XDG_CACHE_HOME", "");
    if (*base == '/')
        return tp_arena_printf(arena, "%s/thinprof", strip_trailing_slashes(arena, base));
    base = get_variable("HOME", "");
    return *base == '/' ? tp_arena_printf(arena, "%s/.cache/thinprof", base) : nullptr;
}

static enum tp_status parse_directory(struct tp_arena *arena, const char *path,
                                      struct tp_cache_settings *settings, struct tp_error *err)
{
    path = tp_path_make_absolute(arena, path);
    if (*path != '/')
        return tp_fail(err, TP_IO, "%s: the working directory was removed; give an absolute path",
                       path);
    settings->location = strip_trailing_slashes(arena, path);
    if (!settings->read_only)
        settings->local_directory = settings->location;
    else if (settings->local_directory &&
             strcmp(settings->local_directory, settings->location) != 0)
        settings->shared_kind = TP_SHARED_DIRECTORY;
    return TP_OK;
}

enum tp_status tp_cache_settings_read(struct tp_arena *arena, const char *location,
                                      struct tp_cache_settings *settings, struct tp_error *err)
{
    *settings = (struct tp_cache_settings){.local_directory = get_default_directory(arena)};
    if (!location || !*location)
        location = get_variable("THINPROF_CACHE", settings->local_directory);
    enum tp_status status = read_variables(arena, settings, err);
    if (status == TP_OK && location)
        status = strstr(location, "://") ? parse_url(arena, location, settings, err)
                                         : parse_directory(arena, location, settings, err);
    if (status == TP_OK && !settings->local_directory)
        return tp_fail(err, TP_USAGE,
                       "the local cache has no directory; set XDG_CACHE_HOME or HOME");
    return status;
}

bool tp_cache_settings_is_local_read_only(const struct tp_cache_settings *settings)
{
    return settings->read_only && settings->shared_kind == TP_SHARED_NONE;
}
