/* Borrowed strings and byte ranges. They need not end in NUL. */
#ifndef TP_IO_BASE_SPAN_H
#define TP_IO_BASE_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct tp_span {
    const char *data;
    size_t size;
};

/* The arguments for printf's "%.*s". */
#define TP_SPAN_ARGS(span) (int)(span).size, (span).size ? (span).data : ""

static inline struct tp_span tp_span_from_string(const char *string)
{
    struct tp_span span = {string, strlen(string)};
    return span;
}

static inline bool tp_span_equals(struct tp_span a, struct tp_span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

#endif
