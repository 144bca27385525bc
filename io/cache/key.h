/* Cache keys: SHA-256 over tagged, length-prefixed fields, so that different lists of fields never
 * have the same encoding. A key must cover every input that can change its value. */
#ifndef TP_IO_CACHE_KEY_H
#define TP_IO_CACHE_KEY_H

#include "io/base/arena.h"
#include "io/base/span.h"

#include <sha2.h>
#include <stdint.h>

struct tp_digest {
    uint8_t bytes[SHA256_DIGEST_LENGTH];
};

/* A key being built. A copy can be extended independently, so keys can share their first fields. */
struct tp_cache_key {
    SHA2_CTX state;
};

/* `kind` says what the value is, such as "backend". */
struct tp_cache_key tp_cache_key_create(const char *kind);

void tp_cache_key_add_bytes(struct tp_cache_key *key, const char *tag, const void *bytes,
                            size_t size_bytes);
void tp_cache_key_add_span(struct tp_cache_key *key, const char *tag, struct tp_span text);
void tp_cache_key_add_string(struct tp_cache_key *key, const char *tag, const char *string);
void tp_cache_key_add_u64(struct tp_cache_key *key, const char *tag, uint64_t value);

/* The digest of the fields so far. */
struct tp_digest tp_cache_key_get_digest(const struct tp_cache_key *key);

/* Plain SHA-256. */
struct tp_digest tp_digest_compute(struct tp_span bytes);

/* Borrows from `digest`. */
static inline struct tp_span tp_digest_get_span(const struct tp_digest *digest)
{
    return (struct tp_span){(const char *)digest->bytes, sizeof digest->bytes};
}

static inline bool tp_digest_equals(struct tp_digest a, struct tp_digest b)
{
    return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}

/* 64 lowercase hexadecimal digits, which live as long as `arena`. */
char *tp_digest_format_hex(struct tp_arena *arena, struct tp_digest digest);

#endif
