#include "io/base/buffer.h"
#include "io/base/container.h"
#include "io/base/cursor.h"
#include "io/base/file.h"
#include "io/base/hash.h"
#include "io/base/lease.h"
#include "io/base/map.h"
#include "io/base/parallel.h"
#include "tests/support/unit.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void sums_saturate_instead_of_wrapping(struct tp_arena *)
{
    assert_true(tp_count_add(UINT64_MAX - 1, 5) == UINT64_MAX);
    assert_true(tp_count_round(1e30) == UINT64_MAX);
    assert_true(tp_count_round(-3) == 0);
}

static void guid_matches_llvm(struct tp_arena *)
{
    assert_true(tp_guid_compute(tp_span_from_string("main")) == 15822663052811949562U);
}

static void small_seeds_do_not_collide_on_short_strings(struct tp_arena *arena)
{
    struct tp_map hashes = {.arena = arena};
    for (uint32_t seed = 0; seed < 64; seed++)
        for (int name = 0; name < 200; name++)
            tp_map_get_or_insert(
                &hashes,
                tp_hash_add_span(seed, tp_span_from_string(tp_arena_printf(arena, "f%d", name))));
    assert_int_equal(hashes.count, 64 * 200);
}

static void integers_round_trip_and_truncation_failure_is_sticky(struct tp_arena *arena)
{
    struct tp_buffer *out = tp_buffer_new(arena);
    tp_buffer_write_uleb(out, UINT64_MAX);
    tp_buffer_write_fixed(out, 0x010203, 3);
    for (size_t size = 0; size <= out->size; size++) {
        struct tp_cursor in = tp_cursor_create("test", (struct tp_span){out->data, size});
        assert_true(tp_cursor_read_uleb(&in) == (size >= 10 ? UINT64_MAX : 0));
        assert_int_equal(tp_cursor_read_fixed(&in, 3), size == out->size ? 0x010203 : 0);
        assert_int_equal(in.failed, size < out->size);
    }
}

static void maps_keep_every_key_as_they_grow(struct tp_arena *arena)
{
    struct tp_map map = {.arena = arena};
    for (uint32_t i = 0; i < 5000; i++)
        *tp_map_get_or_insert(&map, (uint64_t)i << 32) = i;
    for (uint32_t i = 0; i < 5000; i++)
        assert_int_equal(tp_map_get(&map, (uint64_t)i << 32), i);
    assert_int_equal(tp_map_get(&map, 7), TP_NONE);
}

static void count_release(void *release_count)
{
    ++*(int *)release_count;
}

static enum tp_status allocate_with_overflow(void *arena, struct tp_error *)
{
    *(char *)tp_arena_alloc(arena, SIZE_MAX, 2) = 1;
    return TP_OK;
}

static void allocation_failure_returns_from_the_guard_without_leaks(struct tp_arena *arena)
{
    int release_count = 0;
    struct tp_error err;
    struct tp_arena *child = tp_arena_new_child(arena);
    tp_arena_defer(tp_arena_new_child(child), count_release, &release_count);
    assert_int_equal(tp_arena_guard(arena, allocate_with_overflow, child, &err), TP_NO_MEMORY);
    tp_arena_free(child);
    assert_int_equal(release_count, 1);
}

static const struct tp_container_format test_format = {
    .magic = "TEST", .version = 3, .min_version = 2, .description = "sample", .remedy = "retry"};

static struct tp_span encode_container(struct tp_arena *arena, uint32_t version)
{
    struct tp_container_format format = test_format;
    format.version = version;
    struct tp_buffer *out = tp_container_begin(arena, &format);
    tp_buffer_write_span(out, tp_span_from_string("payload"));
    return tp_container_finish(out);
}

static void container_opens_only_supported_versions(struct tp_arena *arena)
{
    struct tp_container container;
    struct tp_error err;
    for (uint32_t version = 2; version <= 3; version++) {
        struct tp_span bytes = encode_container(arena, version);
        assert_int_equal(tp_container_open(&test_format, "f", bytes, &container, &err), TP_OK);
        assert_int_equal(container.version, version);
        assert_true(tp_span_equals(tp_cursor_read_span(&container.payload),
                                   tp_span_from_string("payload")));
        assert_int_equal(tp_cursor_get_remaining(&container.payload), 0);
    }
    for (uint32_t version = 1; version <= 4; version += 3)
        assert_int_equal(tp_container_open(&test_format, "f", encode_container(arena, version),
                                           &container, &err),
                         TP_UNSUPPORTED);
    assert_string_equal(err.message,
                        "f: sample of format 4, but this thinprof reads formats 2 to 3; retry");
}

static void container_rejects_every_truncation_and_bit_flip(struct tp_arena *arena)
{
    struct tp_span bytes = encode_container(arena, 3);
    struct tp_container container;
    struct tp_error err;
    for (size_t offset = 0; offset < bytes.size; offset++) {
        char *copy = TP_COPY(arena, char, bytes.data, bytes.size);
        struct tp_span truncated = {copy, offset}, flipped = {copy, bytes.size};
        assert_int_equal(tp_container_open(&test_format, "f", truncated, &container, &err),
                         TP_CORRUPT);
        copy[offset] ^= 1;
        assert_int_not_equal(tp_container_open(&test_format, "f", flipped, &container, &err),
                             TP_OK);
    }
}

static void concatenated_containers_are_read_in_sequence(struct tp_arena *arena)
{
    struct tp_buffer *out = tp_buffer_new(arena);
    for (uint32_t version = 2; version <= 3; version++) {
        struct tp_span bytes = encode_container(arena, version);
        tp_buffer_write_bytes(out, bytes.data, bytes.size);
    }
    struct tp_cursor in = tp_cursor_create("f", tp_buffer_get_span(out));
    for (uint32_t version = 2; version <= 3; version++) {
        size_t header_offset = in.pos;
        assert_int_equal(tp_container_read_header(&in, &test_format), version);
        tp_cursor_read_span(&in);
        assert_true(tp_container_read_checksum(&in, header_offset));
    }
    assert_int_equal(tp_container_read_header(&in, &test_format), 0);
}

static enum tp_status format_index(void *context, struct tp_worker *worker, size_t item_index,
                                   struct tp_error *)
{
    const char **results = context;
    results[item_index] =
        results[item_index] ? "repeated" : tp_arena_printf(worker->arena, "%zu", item_index);
    return TP_OK;
}

static void parallel_for_processes_each_item_once(struct tp_arena *arena)
{
    constexpr size_t ITEM_COUNT = 2000;
    const char **results = TP_NEW(arena, const char *, ITEM_COUNT);
    struct tp_error err;
    assert_int_equal(tp_parallel_for(arena, 0, 4, format_index, nullptr, &err), TP_OK);
    assert_int_equal(tp_parallel_for(arena, ITEM_COUNT, 4, format_index, (void *)results, &err),
                     TP_OK);
    for (size_t i = 0; i < ITEM_COUNT; i++)
        assert_string_equal(results[i], tp_arena_printf(arena, "%zu", i));
}

/* Item 100 fails last in time, and each later item runs out of memory. */
static enum tp_status fail_from_item_100(void *, struct tp_worker *worker, size_t item_index,
                                         struct tp_error *err)
{
    if (item_index > 100)
        tp_arena_raise_no_memory(worker->scratch);
    if (item_index < 100)
        return TP_OK;
    usleep(10'000);
    return tp_fail(err, TP_IO, "item %zu", item_index);
}

static void parallel_for_reports_the_lowest_failed_item(struct tp_arena *arena)
{
    struct tp_error err;
    assert_int_equal(tp_parallel_for(arena, 1000, 4, fail_from_item_100, nullptr, &err), TP_IO);
    assert_string_equal(err.message, "item 100");
}

static void read_contents_survive_truncation_of_the_file(struct tp_arena *arena)
{
    constexpr size_t SIZE_BYTES = 1 << 20;
    struct tp_span expected = {memset(TP_NEW(arena, char, SIZE_BYTES), 'x', SIZE_BYTES),
                               SIZE_BYTES};
    struct tp_span actual;
    struct tp_error err;
    unit_enter_temp_directory(arena);
    unit_write_file(arena, "file", expected);
    assert_int_equal(tp_file_read(arena, "file", &actual, &err), TP_OK);
    assert_int_equal(truncate("file", 0), 0);
    assert_true(tp_span_equals(actual, expected));

    assert_int_equal(truncate("file", TP_FILE_MAX_BYTES + 1), 0);
    assert_int_equal(tp_file_read(arena, "file", &actual, &err), TP_TOO_LARGE);
    assert_int_equal(tp_file_read(arena, "missing", &actual, &err), TP_NOT_FOUND);
}

static void leased_file_is_removed_only_after_its_lease_ends(struct tp_arena *arena)
{
    struct tp_arena *writer = tp_arena_new_child(arena), *reader = tp_arena_new_child(arena);
    struct tp_span bytes = tp_span_from_string("contents");
    struct tp_error err;
    unit_enter_temp_directory(arena);
    struct tp_file_writer *file_writer = tp_file_writer_new(writer, "file");
    tp_file_writer_write(file_writer, 0, bytes);
    assert_int_equal(tp_file_writer_commit(file_writer, &err), TP_OK);
    assert_int_equal(tp_lease_remove_if_unused("file"), TP_REMOVAL_IN_USE);
    assert_int_equal(tp_file_map(reader, "file", &bytes, &err), TP_OK);
    tp_arena_free(writer);
    assert_int_equal(tp_lease_remove_if_unused("file"), TP_REMOVAL_IN_USE);
    tp_arena_free(reader);
    assert_int_equal(tp_lease_remove_if_unused("file"), TP_REMOVAL_DONE);
    assert_int_equal(tp_file_map(arena, "file", &bytes, &err), TP_NOT_FOUND);
}

static void lease_updates_the_timestamp_file(struct tp_arena *arena)
{
    const char *timestamp_path = "file" TP_LEASE_TIMESTAMP_SUFFIX;
    struct tp_span bytes = tp_span_from_string("contents");
    struct tp_error err;
    struct stat metadata;
    unit_enter_temp_directory(arena);
    unit_write_file(arena, "file", bytes);
    unit_write_file(arena, timestamp_path, (struct tp_span){});
    assert_int_equal(utimensat(AT_FDCWD, timestamp_path, (struct timespec[2]){}, 0), 0);
    assert_int_equal(tp_file_map(arena, "file", &bytes, &err), TP_OK);
    assert_int_equal(stat(timestamp_path, &metadata), 0);
    assert_true(metadata.st_mtime > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(sums_saturate_instead_of_wrapping),
        UNIT(guid_matches_llvm),
        UNIT(small_seeds_do_not_collide_on_short_strings),
        UNIT(integers_round_trip_and_truncation_failure_is_sticky),
        UNIT(maps_keep_every_key_as_they_grow),
        UNIT(allocation_failure_returns_from_the_guard_without_leaks),
        UNIT(container_opens_only_supported_versions),
        UNIT(container_rejects_every_truncation_and_bit_flip),
        UNIT(concatenated_containers_are_read_in_sequence),
        UNIT(parallel_for_processes_each_item_once),
        UNIT(parallel_for_reports_the_lowest_failed_item),
        UNIT(read_contents_survive_truncation_of_the_file),
        UNIT(leased_file_is_removed_only_after_its_lease_ends),
        UNIT(lease_updates_the_timestamp_file),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
