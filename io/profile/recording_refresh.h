/* Refreshes the recording section along with the samples, so that a function which keeps its
 * samples also keeps its site counts. */
#ifndef TP_IO_PROFILE_RECORDING_REFRESH_H
#define TP_IO_PROFILE_RECORDING_REFRESH_H

#include "io/base/map.h"
#include "io/base/span.h"

/* Returns the `new_bytes` section with its counts multiplied by `scale`, and with the sites of
 * `old_bytes` for each top-level function in `kept_guids`. Either section may be empty. One that
 * cannot be decoded is ignored if it is the old, and returned unchanged if it is the new. The
 * result lives as long as `arena` and both inputs. */
struct tp_span tp_recording_section_refresh(struct tp_arena *arena, struct tp_span old_bytes,
                                            struct tp_span new_bytes,
                                            const struct tp_map *kept_guids, double scale);

/* The number of independent samples that have as much noise as the recording `bytes`. It is
 * infinite unless the recording has windows. */
double tp_recording_section_estimate_samples(struct tp_arena *arena, struct tp_span bytes);

#endif
