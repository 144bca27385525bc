/* The value under /ac in Bazel's HTTP layout: an ActionResult message of the remote execution API.
 * It has one output file, the entry under /cas. Servers that validate and re-encode these
 * messages then accept them, and keep the entry for as long as the message. */
#ifndef TP_IO_CACHE_BAZEL_ACTION_RESULT_H
#define TP_IO_CACHE_BAZEL_ACTION_RESULT_H

#include "io/base/arena.h"
#include "io/base/span.h"

#include <stdint.h>

/* `hash` is the blob's SHA-256 in hexadecimal. The result lives as long as `arena`. */
struct tp_span tp_action_result_encode(struct tp_arena *arena, const char *hash,
                                       uint64_t size_bytes);

/* Finds the first output's hash, which is safe to put in a URL and borrows from `message`. Returns
 * false if `message` is malformed or has no such hash. */
bool tp_action_result_decode(struct tp_span message, struct tp_span *hash);

#endif
