/* The samples of a function's out-of-line instance: its base profile, and those of its hot contexts
 * that are not inlined. */
#ifndef TP_SUMMARY_ANNOTATE_ROOT_SAMPLES_H
#define TP_SUMMARY_ANNOTATE_ROOT_SAMPLES_H

#include "summary/annotate/frame_samples.h"

/* The outermost frame of `function`, which the module defines. It reflects the contexts that have
 * been refused so far. The sources are allocated in `arena`. */
struct tp_frame_samples tp_frame_samples_get_root(struct tp_run *run, struct tp_arena *arena,
                                                  uint32_t function);

/* Whether the samples of a hot context with `entry_count`, which is not inlined, are certain to
 * reach the emitted copy of `callee`. */
bool tp_root_samples_include_refused_context(struct tp_run *run, uint32_t callee,
                                             double entry_count);

#endif
