#include "io/index/provenance.h"

#include "io/index/access_log.h"

enum tp_status tp_index_read_provenance(struct tp_arena *arena, const struct tp_index *index,
                                        struct tp_recording_section *provenance,
                                        struct tp_error *err)
{
    struct tp_access_log log = tp_access_log_create(arena, index);
    struct tp_span bytes;
    if (tp_access_log_read_value(&log, TP_ENTRY_PROVENANCE, 0, &bytes))
        return tp_recording_section_decode(arena, (struct tp_input){index->file.name, bytes},
                                           provenance, err);
    return log.is_corrupt ? tp_table_fail_corrupt(index->file.name, err)
                          : tp_fail(err, TP_NOT_FOUND, "the profile has no recording section");
}
