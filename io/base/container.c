#include "io/base/container.h"

#include "io/base/count.h"
#include "io/base/hash.h"

#include <inttypes.h>

constexpr size_t CHECKSUM_BYTES = 8;

struct tp_buffer *tp_container_begin(struct tp_arena *arena,
                                     const struct tp_container_format *format)
{
    struct tp_buffer *out = tp_buffer_new(arena);
    tp_buffer_write_bytes(out, format->magic, strlen(format->magic));
    tp_buffer_write_uleb(out, format->version);
    return out;
}

struct tp_span tp_container_finish(struct tp_buffer *out)
{
    tp_buffer_write_fixed(out, tp_hash_bytes(0, tp_buffer_get_span(out)), CHECKSUM_BYTES);
    return tp_buffer_get_span(out);
}

static bool read_magic(struct tp_cursor *in, const struct tp_container_format *format)
{
    struct tp_span magic = tp_span_from_string(format->magic);
    return tp_span_equals(tp_cursor_read_bytes(in, magic.size), magic);
}

static uint32_t get_min_version(const struct tp_container_format *format)
{
    return format->min_version ? format->min_version : format->version;
}

static bool is_supported(const struct tp_container_format *format, uint64_t version)
{
    return version >= get_min_version(format) && version <= format->version;
}

uint32_t tp_container_read_header(struct tp_cursor *in, const struct tp_container_format *format)
{
    if (!read_magic(in, format))
        return 0;
    uint64_t version = tp_cursor_read_uleb(in);
    return is_supported(format, version) ? (uint32_t)version : 0;
}

bool tp_container_read_checksum(struct tp_cursor *in, size_t header_offset)
{
    size_t size_bytes = in->pos - header_offset;
    uint64_t checksum = tp_cursor_read_fixed(in, CHECKSUM_BYTES);
    if (in->failed)
        return false;
    struct tp_span covered = {(const char *)in->data + header_offset, size_bytes};
    return checksum == tp_hash_bytes(0, covered);
}

static enum tp_status fail_version(const struct tp_container_format *format, const char *name,
                                   uint64_t version, struct tp_error *err)
{
    if (get_min_version(format) == format->version)
        return tp_fail(err, TP_UNSUPPORTED,
                       "%s: %s of format %" PRIu64 ", but this thinprof reads format %u; %s", name,
                       format->description, version, format->version, format->remedy);
    return tp_fail(err, TP_UNSUPPORTED,
                   "%s: %s of format %" PRIu64 ", but this thinprof reads formats %u to %u; %s",
                   name, format->description, version, format->min_version, format->version,
                   format->remedy);
}

enum tp_status tp_container_open(const struct tp_container_format *format, const char *name,
                                 struct tp_span bytes, struct tp_container *container,
                                 struct tp_error *err)
{
    struct tp_cursor in = tp_cursor_create(name, bytes);
    if (!read_magic(&in, format))
        return tp_fail(err, in.failed ? TP_CORRUPT : TP_UNSUPPORTED, "%s: %snot a thinprof %s; %s",
                       name, bytes.size ? "" : "empty, ", format->description, format->remedy);
    uint64_t version = tp_cursor_read_uleb(&in);
    if (!in.failed && !is_supported(format, version))
        return fail_version(format, name, version, err);
    *container = (struct tp_container){(uint32_t)version, in};
    tp_cursor_read_bytes(&in, tp_count_subtract(tp_cursor_get_remaining(&in), CHECKSUM_BYTES));
    container->payload.size = in.pos;
    if (!tp_container_read_checksum(&in, 0))
        return tp_fail(err, TP_CORRUPT,
                       "%s: corrupt %s: its %zu bytes do not match their checksum; %s", name,
                       format->description, bytes.size, format->remedy);
    return TP_OK;
}
