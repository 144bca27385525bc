#include "io/base/hash.h"

#include "io/base/cursor.h"

#include <endian.h>
#include <md5.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t tp_guid_compute(struct tp_span name)
{
    MD5_CTX md5;
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5Init(&md5);
    MD5Update(&md5, (const uint8_t *)name.data, name.size);
    MD5Final(digest, &md5);
    struct tp_cursor in = {.data = digest, .size = sizeof digest};
    return tp_cursor_read_fixed(&in, sizeof(uint64_t));
}

uint64_t tp_hash_bytes(uint64_t seed, struct tp_span bytes)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}

uint64_t tp_hash_add(uint64_t hash, uint64_t value)
{
    const uint64_t pair[] = {htole64(hash), htole64(value)};
    return XXH3_64bits(pair, sizeof pair);
}

uint64_t tp_hash_add_span(uint64_t hash, struct tp_span text)
{
    return tp_hash_add(hash, tp_hash_bytes(0, text));
}
