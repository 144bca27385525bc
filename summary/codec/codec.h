/* Encoding and decoding of summaries. docs/internals/summary-format.md is the specification. */
#ifndef TP_SUMMARY_CODEC_CODEC_H
#define TP_SUMMARY_CODEC_CODEC_H

#include "summary/model/summary.h"

enum {
    TP_SUMMARY_VERSION = 2 /* the format that is written; every earlier one is read too */
};

/* Equal summaries give equal bytes, which live as long as `arena`. */
struct tp_span tp_summary_encode(struct tp_arena *arena, const struct tp_summary *summary);

/* Validates everything that the stages rely on, so any summary that decodes is safe to run. The
 * result lives as long as `arena` and does not borrow from `bytes`. `name` is for messages. */
enum tp_status tp_summary_decode(struct tp_arena *arena, const char *name, struct tp_span bytes,
                                 struct tp_summary **summary, struct tp_error *err);

/* Returns the module's name, borrowed from `bytes` without validating them. It is empty if `bytes`
 * do not begin like a summary. */
struct tp_span tp_summary_read_module_name(struct tp_span bytes);

/* Checks only the version and the checksum, which is much faster than decoding. */
enum tp_status tp_summary_check(const char *name, struct tp_span bytes, struct tp_error *err);

#endif
