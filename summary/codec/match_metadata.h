/* A match as bytes, for the metadata that prelink attaches to functions in bitcode. */
#ifndef TP_SUMMARY_CODEC_MATCH_METADATA_H
#define TP_SUMMARY_CODEC_MATCH_METADATA_H

#include "io/base/arena.h"
#include "summary/model/match_result.h"

/* Returns bytes in `arena`. They are empty if postlink can derive `match` from the name alone. */
struct tp_span tp_match_metadata_encode(struct tp_arena *arena, const struct tp_match *match);

/* Returns false if `bytes` are corrupt. The mappings are allocated in `arena`. */
bool tp_match_metadata_decode(struct tp_arena *arena, struct tp_span bytes, struct tp_match *match);

#endif
