#include "io/cache/key.h"

#include <endian.h>
#include <stdio.h>

static void add_length_prefixed(struct tp_cache_key *key, const void *bytes, size_t size_bytes)
{
    uint64_t length = htole64(size_bytes);
    SHA256Update(&key->state, (const uint8_t *)&length, sizeof length);
    SHA256Update(&key->state, bytes, size_bytes);
}

struct tp_cache_key tp_cache_key_create(const char *kind)
{
    struct tp_cache_key key;
    SHA256Init(&key.state);
    tp_cache_key_add_string(&key, "thinprof", kind);
    return key;
}

void tp_cache_key_add_bytes(struct tp_cache_key *key, const char *tag, const void *bytes,
                            size_t size_bytes)
{
    add_length_prefixed(key, tag, strlen(tag));
    add_length_prefixed(key, bytes, size_bytes);
}

void tp_cache_key_add_span(struct tp_cache_key *key, const char *tag, struct tp_span text)
{
    tp_cache_key_add_bytes(key, tag, text.data, text.size);
}

void tp_cache_key_add_string(struct tp_cache_key *key, const char *tag, const char *string)
{
    tp_cache_key_add_span(key, tag, tp_span_from_string(string));
}

void tp_cache_key_add_u64(struct tp_cache_key *key, const char *tag, uint64_t value)
{
    uint64_t encoded = htole64(value);
    tp_cache_key_add_bytes(key, tag, &encoded, sizeof encoded);
}

struct tp_digest tp_cache_key_get_digest(const struct tp_cache_key *key)
{
    SHA2_CTX state = key->state;
    struct tp_digest digest;
    SHA256Final(digest.bytes, &state);
    return digest;
}

struct tp_digest tp_digest_compute(struct tp_span bytes)
{
    struct tp_cache_key untagged;
    SHA256Init(&untagged.state);
    SHA256Update(&untagged.state, (const uint8_t *)bytes.data, bytes.size);
    return tp_cache_key_get_digest(&untagged);
}

char *tp_digest_format_hex(struct tp_arena *arena, struct tp_digest digest)
{
    char *hex = TP_NEW(arena, char, 2 * sizeof digest.bytes + 1);
    for (size_t i = 0; i < sizeof digest.bytes; i++)
        (void)snprintf(hex + 2 * i, 3, "%02x", digest.bytes[i]);
    return hex;
}
