/* Splits Itanium and Rust names into tokens, without parsing them.
 *
 * A demangler is too slow to run on every unsampled function, and libiberty's rejects many names of
 * a current clang. The scanner recognizes tokens from their neighbors alone. It may misread an
 * unusual name, but reads two versions of that name alike. Nothing here allocates, and results
 * borrow from the name. */
#ifndef TP_IO_INDEX_MANGLING_H
#define TP_IO_INDEX_MANGLING_H

#include "io/base/span.h"

#include <stdint.h>

enum tp_token_kind : uint8_t {
    TP_TOKEN_END,
    TP_TOKEN_CODE,         /* one character of a builtin type, an operator or a number */
    TP_TOKEN_NESTING,      /* `N` or `E`, which a name gains with its first namespace */
    TP_TOKEN_SUBSTITUTION, /* `S0_`, or in Rust `B4_` */
    TP_TOKEN_IDENTIFIER,   /* `3foo`, or `St` */
    /* The remaining kinds are version tokens: they change between builds of the same function. */
    TP_TOKEN_VERSION_NAMESPACE, /* `3v12`, `3__1`, `12lts_20240722` */
    TP_TOKEN_ABI_TAG,           /* `B5cxx11` */
    TP_TOKEN_CRATE_HASH,        /* `s1aB2c_`, after the `C` of Rust's v0 mangling */
    TP_TOKEN_SYMBOL_HASH,       /* `17h0123456789abcdef`, in Rust's legacy mangling */
    TP_TOKEN_UNIQ_SUFFIX,       /* `.__uniq.123` */
};

struct tp_token {
    enum tp_token_kind kind;
    struct tp_span text; /* as it is mangled */
    /* The identifiers before it in its nested name, or the crate of a crate hash. Its `data` is
     * NULL outside a nested name, and if a substitution stands for the first of them. */
    struct tp_span scope;
};

/* A copy continues independently, and so serves as lookahead. */
struct tp_token_scanner {
    struct tp_span name; /* without suffixes */
    struct tp_span uniq_suffix;
    size_t position;
    size_t scope_start; /* of the current nested name, or 0 if it has a substitution */
    char previous_code; /* 0 if the previous token was no code or nesting */
    bool is_rust_v0, is_in_nested_name, is_in_literal;
};

/* Whether `name` starts as an Itanium name, or a Rust name in either mangling, does. */
bool tp_name_is_mangled(struct tp_span name);

/* Ignores compiler-generated suffixes. The only token of a name that is not mangled is its
 * `.__uniq.` suffix, if it has one. */
struct tp_token_scanner tp_token_scanner_create(struct tp_span name);

struct tp_token tp_token_scanner_read(struct tp_token_scanner *scanner);

static inline bool tp_token_is_version(enum tp_token_kind kind)
{
    return kind >= TP_TOKEN_VERSION_NAMESPACE;
}

/* Covers the text, and for a version token also its scope: `a::v1` and `b::v1` are unrelated. */
uint64_t tp_token_compute_hash(struct tp_token token);

/* The identifier that `text` mangles, such as "foo" for `3foo` or `B3foo`. */
struct tp_span tp_token_get_identifier(struct tp_span text);

/* Whether the mangled `name` has a constructor's or destructor's C1, C2, D1 or D2 at `offset`. */
bool tp_name_has_structor_at(struct tp_span name, size_t offset);

/* A key that ignores version tokens, nesting, substitutions and the order of identifiers. It is a
 * sum, to which each identifier contributes its tp_token_compute_hash(). So the key of a name with
 * other identifiers follows by arithmetic, without mangling that name. */
uint64_t tp_name_compute_token_key(struct tp_span name);

#endif
