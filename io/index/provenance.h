/* How an index's profile was recorded. Stages do not read this, so no cache key depends on it. */
#ifndef TP_IO_INDEX_PROVENANCE_H
#define TP_IO_INDEX_PROVENANCE_H

#include "io/index/lookup.h"
#include "io/profile/recording_section.h"

/* Returns the profile's recording section without its sites and edges, which lives as long as
 * `arena` and `index`. Fails with TP_NOT_FOUND if `thinprof record` did not write the profile or
 * `index` is NULL, and with TP_CORRUPT. */
enum tp_status tp_index_read_provenance(struct tp_arena *arena, const struct tp_index *index,
                                        struct tp_recording_section *provenance,
                                        struct tp_error *err);

#endif
