#include "io/cache/cache.h"
#include "io/base/buffer.h"
#include "io/base/count.h"
#include "io/base/file.h"
#include "io/base/lease.h"
#include "io/base/path.h"
#include "io/cache/bazel_action_result.h"
#include "io/cache/entry.h"
#include "io/cache/eviction.h"
#include "io/cache/settings.h"
#include "tests/support/unit.h"
#include "tools/command/report/cache_report.h"

#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define ABC_SHA256 "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

static const char *compute_key(struct tp_arena *arena, const char *kind, const char *tag,
                               const char *a, const char *b)
{
    struct tp_cache_key key = tp_cache_key_create(kind);
    tp_cache_key_add_string(&key, tag, a);
    tp_cache_key_add_string(&key, tag, b);
    return tp_digest_format_hex(arena, tp_cache_key_get_digest(&key));
}

static void key_fields_are_delimited(struct tp_arena *arena)
{
    const char *key = compute_key(arena, "kind", "t", "ab", "c");
    assert_string_equal(key, compute_key(arena, "kind", "t", "ab", "c"));
    assert_string_not_equal(key, compute_key(arena, "kind", "t", "a", "bc"));
    assert_string_not_equal(key, compute_key(arena, "kind", "u", "ab", "c"));
    assert_string_not_equal(key, compute_key(arena, "other", "t", "ab", "c"));
    assert_string_equal(tp_digest_format_hex(arena, tp_digest_compute(tp_span_from_string("abc"))),
                        ABC_SHA256);
}

static void entry_decodes_only_intact_and_with_its_key(struct tp_arena *arena)
{
    struct tp_digest key = tp_digest_compute(tp_span_from_string("key"));
    struct tp_span value = tp_span_from_string("a value, a value, a value, a value, a value"),
                   decoded;
    struct tp_span entry = tp_cache_entry_encode(arena, key, value);
    assert_true(tp_cache_entry_decode(arena, key, entry, &decoded));
    assert_true(tp_span_equals(decoded, value));
    assert_false(tp_cache_entry_decode(arena, tp_digest_compute(value), entry, &decoded));
    for (size_t offset = 0; offset < entry.size; offset++) {
        char *copy = TP_COPY(arena, char, entry.data, entry.size);
        assert_false(tp_cache_entry_decode(arena, key, (struct tp_span){copy, offset}, &decoded));
        copy[offset] ^= 1;
        assert_false(
            tp_cache_entry_decode(arena, key, (struct tp_span){copy, entry.size}, &decoded));
    }
}

static void action_result_matches_bazel_encoding(struct tp_arena *arena)
{
    static const char expected[] = "\x12\x4e\x0a\x05"
                                   "entry\x12\x45\x0a\x40" ABC_SHA256 "\x10\xac\x02";
    struct tp_span action = tp_action_result_encode(arena, ABC_SHA256, 300), hash;
    assert_true(tp_span_equals(action, tp_span_from_string(expected)));
    for (size_t size = 0; size <= action.size; size++)
        assert_int_equal(tp_action_result_decode((struct tp_span){action.data, size}, &hash),
                         size == action.size);
    assert_true(tp_span_equals(hash, tp_span_from_string(ABC_SHA256)));
}

static void action_result_allows_unknown_fields_but_not_a_path_as_hash(struct tp_arena *arena)
{
    struct tp_span action = tp_action_result_encode(arena, ABC_SHA256, 3), hash;
    struct tp_span exit_code_and_worker = tp_span_from_string("\x20\x01\x4a\x03\x0a\x01w");
    struct tp_buffer *out = tp_buffer_new(arena);
    tp_buffer_write_bytes(out, exit_code_and_worker.data, exit_code_and_worker.size);
    tp_buffer_write_bytes(out, action.data, action.size);
    assert_true(tp_action_result_decode(tp_buffer_get_span(out), &hash));
    char path[] = ABC_SHA256;
    path[2] = '/';
    assert_false(tp_action_result_decode(tp_action_result_encode(arena, path, 3), &hash));
}

static void sizes_parse_with_common_suffixes(struct tp_arena *)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } valid[] = {{"0", 0},
                 {"512", 512},
                 {"2k", 2048},
                 {"500M", 500 << 20},
                 {"1.5GiB", 3 << 29},
                 {"1 GB", 1 << 30},
                 {"1e30T", UINT64_MAX}};
    static const char *const invalid[] = {"", "G", "-1", "5X", "5GG", "nan"};
    uint64_t bytes;
    struct tp_error err;
    for (size_t i = 0; i < sizeof valid / sizeof *valid; i++) {
        assert_int_equal(tp_cache_parse_size("size", valid[i].text, &bytes, &err), TP_OK);
        assert_true(bytes == valid[i].bytes);
    }
    for (size_t i = 0; i < sizeof invalid / sizeof *invalid; i++)
        assert_int_equal(tp_cache_parse_size("size", invalid[i], &bytes, &err), TP_USAGE);
}

static void urls_are_validated_and_errors_omit_credentials(struct tp_arena *arena)
{
    static const char *const invalid[] = {
        "redis://",         "redis://h:0",       "redis://h:99999", "redis://h/x",
        "redis://[::1",     "http:///path",      "ftp://h",         "http://u:secret@h",
        "ftp://u:secret@h", "https://h?t=secret"};
    struct tp_cache_settings settings;
    struct tp_error err;
    setenv("XDG_CACHE_HOME", "/cache/", 1);
    for (size_t i = 0; i < sizeof invalid / sizeof *invalid; i++) {
        assert_int_equal(tp_cache_settings_read(arena, invalid[i], &settings, &err), TP_USAGE);
        assert_null(strstr(err.message, "secret"));
    }
    assert_int_equal(tp_cache_settings_read(arena, "redis://[::1]:7000/3/", &settings, &err),
                     TP_OK);
    assert_string_equal(settings.local_directory, "/cache/thinprof");
    assert_string_equal(settings.redis.host, "::1");
    assert_int_equal(settings.redis.port, 7000);
    assert_string_equal(settings.redis.database, "3");
}

static void entry_encoding_matches_the_specification(struct tp_arena *arena)
{
    static const char frame_and_checksum[] = "\x28\xb5\x2f\xfd\x20\x02\x11\x00\x00hi"
                                             "\x8f\x35\xca\xd8\xb6\xd2\xcf\x04";
    struct tp_digest key = tp_digest_compute(tp_span_from_string("abc"));
    struct tp_span entry = tp_cache_entry_encode(arena, key, tp_span_from_string("hi"));
    assert_int_equal(entry.size, 4 + sizeof key + sizeof frame_and_checksum - 1);
    assert_memory_equal(entry.data, "TPC1", 4);
    assert_memory_equal(entry.data + 4, key.bytes, sizeof key);
    assert_memory_equal(entry.data + 4 + sizeof key, frame_and_checksum,
                        sizeof frame_and_checksum - 1);
}

constexpr size_t FILE_BYTES = 64 << 10;
constexpr time_t HOUR_S = 60 * 60;

/* An empty cache with capacity for `file_capacity` files of FILE_BYTES, plus the headroom. */
static struct tp_cache *open_empty_cache(struct tp_arena *arena, size_t file_capacity,
                                         struct tp_cache_settings *settings)
{
    struct tp_cache_options options = {.location = unit_enter_temp_directory(arena)};
    struct tp_cache *cache;
    struct tp_error err;
    setenv("THINPROF_CACHE_SIZE", tp_arena_printf(arena, "%zu", file_capacity * FILE_BYTES * 9 / 8),
           1);
    assert_int_equal(tp_cache_settings_read(arena, options.location, settings, &err), TP_OK);
    assert_int_equal(tp_cache_open(arena, &options, &cache, &err), TP_OK);
    return cache;
}

static void set_age(const char *path, time_t age_s)
{
    struct timespec last_use = {.tv_sec = time(nullptr) - age_s};
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){last_use, last_use}, 0), 0);
}

static const char *add_file(struct tp_arena *arena, const struct tp_cache *cache, const char *name,
                            time_t age_s)
{
    const char *path = tp_arena_printf(arena, "%s/%s", tp_cache_get_file_directory(cache), name);
    unit_write_file(arena, path, (struct tp_span){TP_NEW(arena, char, FILE_BYTES), FILE_BYTES});
    set_age(path, age_s);
    return path;
}

static struct tp_cache_usage clean_cache(struct tp_arena *arena,
                                         const struct tp_cache_settings *settings,
                                         uint64_t limit_bytes, bool remove_all)
{
    struct tp_cache_usage usage;
    struct tp_error err;
    assert_int_equal(tp_eviction_clean(arena, settings, limit_bytes, remove_all, &usage, &err),
                     TP_OK);
    return usage;
}

static void registered_files_count_towards_the_limit(struct tp_arena *arena)
{
    struct tp_cache_settings settings;
    struct tp_cache *cache = open_empty_cache(arena, 3, &settings);
    const char *path = nullptr;
    for (int i = 0; i < 10; i++) {
        path = add_file(arena, cache, tp_arena_printf(arena, "index/%d.tpi", i), 0);
        tp_cache_register_file(cache, path);
        assert_int_equal(tp_eviction_measure(arena, &settings).files.count, TP_MIN(i + 1, 3));
    }
    clean_cache(arena, &settings, 0, true);
    assert_int_equal(rmdir(tp_path_get_directory(arena, path)), 0); /* no sidecar remains */
}

static void eviction_removes_the_least_recently_used_file(struct tp_arena *arena)
{
    struct tp_cache_settings settings;
    struct tp_cache *cache = open_empty_cache(arena, 100, &settings);
    const char *used_path = add_file(arena, cache, "used.tpi", 3 * HOUR_S);
    const char *unused_path = add_file(arena, cache, "unused.tpi", 2 * HOUR_S);
    tp_cache_register_file(cache, used_path);
    assert_int_equal(clean_cache(arena, &settings, FILE_BYTES, false).removed.count, 1);
    assert_true(tp_path_is_file(used_path));
    assert_false(tp_path_is_file(unused_path));
}

static enum tp_status write_path_as_contents(void *call_count, const char *path,
                                             struct tp_error *err)
{
    enum tp_status status = tp_file_write(path, tp_span_from_string(path), err);
    if (++*(int *)call_count == 1) /* as if another process evicted it at once */
        assert_int_equal(unlink(path), 0);
    return status;
}

static void clean_all_keeps_files_that_are_in_use(struct tp_arena *arena)
{
    struct tp_cache_settings settings;
    struct tp_cache *cache = open_empty_cache(arena, 100, &settings);
    const char *mapped_path = add_file(arena, cache, "mapped.tpi", 0), *ensured_path;
    const char *temporary_path = add_file(arena, cache, "new.tmp", 0);
    add_file(arena, cache, "unused.tpi", 0);
    struct tp_span bytes;
    struct tp_error err;
    int call_count = 0;
    assert_int_equal(tp_file_map(arena, mapped_path, &bytes, &err), TP_OK);
    assert_int_equal(tp_cache_ensure_file(cache, "ensured", write_path_as_contents, &call_count,
                                          &ensured_path, &err),
                     TP_OK);
    struct tp_cache_usage usage = clean_cache(arena, &settings, 0, true);
    assert_int_equal(usage.files.count, 3);
    assert_int_equal(usage.in_use.count, 3);
    assert_true(tp_path_is_file(mapped_path) && tp_path_is_file(ensured_path) &&
                tp_path_is_file(temporary_path));
}

static void pin_expires_after_30_days_or_an_hour_for_clean_all(struct tp_arena *arena)
{
    static const time_t ages_s[] = {0, 2 * HOUR_S, HOUR_S * 24 * 31};
    struct tp_cache_settings settings;
    struct tp_cache *cache = open_empty_cache(arena, 100, &settings);
    const char *paths[3];
    for (size_t i = 0; i < 3; i++) {
        paths[i] = add_file(arena, cache, tp_arena_printf(arena, "%zu.baseline", i), ages_s[i]);
        tp_cache_pin_file(cache, paths[i]);
        set_age(tp_arena_printf(arena, "%s" TP_LEASE_TIMESTAMP_SUFFIX, paths[i]), ages_s[i]);
    }
    assert_int_equal(clean_cache(arena, &settings, 0, false).files.count, 2);
    assert_false(tp_path_is_file(paths[2]));
    assert_int_equal(clean_cache(arena, &settings, 0, true).files.count, 1);
    assert_true(tp_path_is_file(paths[0]));
}

static void json_report_has_usage_and_event_counts(struct tp_arena *arena)
{
    struct tp_cache_settings settings;
    struct tp_cache *cache = open_empty_cache(arena, 100, &settings);
    struct tp_span value = tp_span_from_string("value");
    struct tp_digest key = tp_digest_compute(value);
    assert_int_equal(tp_cache_get(cache, arena, "test", key, &value), TP_CACHE_MISS);
    tp_cache_put(cache, "test", key, value);
    for (int i = 0; i < 2; i++)
        assert_int_equal(tp_cache_get(cache, arena, "test", key, &value), TP_CACHE_HIT);
    FILE *stream = tmpfile();
    assert_non_null(stream);
    tp_cache_report_print_json(arena, &settings, stream);
    assert_int_equal(fseek(stream, 0, SEEK_SET), 0);
    json_t *report = json_loadf(stream, 0, nullptr);
    int entry_count = 0, hit_count = 0, miss_count = 0;
    assert_int_equal(json_unpack(report, "{s{si} s{s{sisi}}}", "entries", "count", &entry_count,
                                 "kinds", "test", "local_hits", &hit_count, "misses", &miss_count),
                     0);
    assert_true(entry_count == 1 && hit_count == 2 && miss_count == 1);
    json_decref(report);
    assert_int_equal(fclose(stream), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(key_fields_are_delimited),
        UNIT(entry_decodes_only_intact_and_with_its_key),
        UNIT(action_result_matches_bazel_encoding),
        UNIT(action_result_allows_unknown_fields_but_not_a_path_as_hash),
        UNIT(sizes_parse_with_common_suffixes),
        UNIT(urls_are_validated_and_errors_omit_credentials),
        UNIT(entry_encoding_matches_the_specification),
        UNIT(registered_files_count_towards_the_limit),
        UNIT(eviction_removes_the_least_recently_used_file),
        UNIT(clean_all_keeps_files_that_are_in_use),
        UNIT(pin_expires_after_30_days_or_an_hour_for_clean_all),
        UNIT(json_report_has_usage_and_event_counts),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
