/* The framing that thinprof's binary formats share:
 *
 *     magic      a string that identifies the format
 *     version    ULEB128
 *     payload    defined by the format
 *     checksum   XXH3-64 of all preceding bytes; 8 bytes, little-endian
 *
 * Readers borrow from their input and allocate nothing. Any thread may call these functions. */
#ifndef TP_IO_BASE_CONTAINER_H
#define TP_IO_BASE_CONTAINER_H

#include "io/base/buffer.h"
#include "io/base/cursor.h"

struct tp_container_format {
    const char *magic;
    uint32_t version;        /* the version that is written, and the newest that is read */
    uint32_t min_version;    /* the oldest version that is read; 0 means `version` */
    const char *description; /* for messages, such as "summary" */
    const char *remedy;      /* for messages, such as "build this module again" */
};

struct tp_container {
    uint32_t version;
    struct tp_cursor payload; /* ends before the checksum; `pos` is an offset in the container */
};

/* Returns a buffer with the magic and the version, to which the caller appends the payload. It
 * lives as long as `arena`. */
struct tp_buffer *tp_container_begin(struct tp_arena *arena,
                                     const struct tp_container_format *format);

/* Appends the checksum to a buffer from tp_container_begin(), and returns the whole container. */
struct tp_span tp_container_finish(struct tp_buffer *out);

/* Verifies `bytes` as exactly one container. Fails with TP_UNSUPPORTED for another magic or
 * version, and with TP_CORRUPT if it is truncated or the checksum differs. `name` is for messages.
 */
enum tp_status tp_container_open(const struct tp_container_format *format, const char *name,
                                 struct tp_span bytes, struct tp_container *container,
                                 struct tp_error *err);

/* For a container of unknown size inside other data, or to inspect a payload without verifying it:
 * read the header, then the payload, then the checksum. */

/* Returns the version, or 0 if `in` is not at a header of a version that `format` can read. */
uint32_t tp_container_read_header(struct tp_cursor *in, const struct tp_container_format *format);

/* Returns whether no read has failed, and `in` is at the checksum of the bytes since
 * `header_offset`. */
bool tp_container_read_checksum(struct tp_cursor *in, size_t header_offset);

#endif
