/* Hash functions. Their values are stored in files, so they must never change. */
#ifndef TP_IO_BASE_HASH_H
#define TP_IO_BASE_HASH_H

#include "io/base/span.h"

#include <stdint.h>

/* LLVM's GUID: the first 8 bytes of the name's MD5, little-endian. */
uint64_t tp_guid_compute(struct tp_span name);

/* XXH3, 64 bits. Small seeds collide on short inputs, so extend a hash with tp_hash_add_span(). */
uint64_t tp_hash_bytes(uint64_t seed, struct tp_span bytes);

/* Extends `hash` by one value. Order matters. */
uint64_t tp_hash_add(uint64_t hash, uint64_t value);
uint64_t tp_hash_add_span(uint64_t hash, struct tp_span text);

#endif
