/* LLVM's profile summary: for each share of all samples, the minimum count among the largest counts
 * that make up that share. The hot and cold thresholds are derived from it. */
#ifndef TP_IO_PROFILE_PROFILE_SUMMARY_H
#define TP_IO_PROFILE_PROFILE_SUMMARY_H

#include "io/base/cursor.h"
#include "io/profile/profile.h"

/* Computes the summary as LLVM does. `samples` must not need a merge. With `has_contexts`, the
 * calling contexts of each function are summed first. `arena` gets only temporary allocations. */
struct tp_thresholds tp_packed_samples_summarize(struct tp_arena *arena,
                                                 const struct tp_packed_samples *samples,
                                                 bool has_contexts);

/* The same for `profile->root`. */
struct tp_thresholds tp_profile_summarize(const struct tp_profile *profile);

/* The stored summary if there is one, or else the computed one. */
struct tp_thresholds tp_profile_get_thresholds(const struct tp_profile *profile);

/* The same for a profile whose instances are `samples`. */
struct tp_thresholds tp_profile_get_packed_thresholds(const struct tp_profile *profile,
                                                      const struct tp_packed_samples *samples);

/* LLVM's binary encoding. Decoding returns false if `in` fails, or if the cutoffs would make LLVM
 * abort. */
void tp_thresholds_encode(struct tp_buffer *out, const struct tp_thresholds *thresholds);
bool tp_thresholds_decode(struct tp_cursor *in, struct tp_thresholds *thresholds);

#endif
