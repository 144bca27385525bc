/* Demangles Itanium and Rust names with libiberty, and computes the keys by which similar names are
 * found. Any thread may call these functions. */
#ifndef TP_IO_INDEX_DEMANGLE_H
#define TP_IO_INDEX_DEMANGLE_H

#include "io/base/span.h"

#include <stdint.h>

enum {
    TP_MAX_MANGLED_BYTES = 1024, /* libiberty's own limit, which bounds its stack */
    TP_MAX_DEMANGLED_BYTES = 16384,
};

struct tp_demangled_name {
    size_t size;
    char text[TP_MAX_DEMANGLED_BYTES];
};

/* Demangles `prefix` followed by `mangled`, with libiberty's DMGL_ `options`. False if that is no
 * valid name or is past a limit. */
bool tp_name_demangle(const char *prefix, struct tp_span mangled, int options,
                      struct tp_demangled_name *out);

/* As tp_name_demangle(), for a Rust name in the legacy or the v0 mangling. The text has no hash. */
bool tp_name_demangle_rust(struct tp_span mangled, struct tp_demangled_name *out);

/* Distinguishes the constructors and destructors that demangle to the same text. 0 for other names.
 */
unsigned tp_name_get_structor_variant(struct tp_span mangled);

struct tp_base_name {
    uint64_t unqualified_hash; /* of the unqualified name */
    uint64_t scoped_hash;      /* of that name with its innermost class or namespace */
};

/* Ignores parameters, template arguments, ABI tags and suffixes. */
struct tp_base_name tp_name_hash_base_name(struct tp_span name);

static inline bool tp_char_is_identifier(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '$' || (c & 0x80);
}

#endif
