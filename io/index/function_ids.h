/* The function id of each name of a profile that is being indexed. */
#ifndef TP_IO_INDEX_FUNCTION_IDS_H
#define TP_IO_INDEX_FUNCTION_IDS_H

#include "io/index/samples.h"
#include "io/profile/profile.h"

struct tp_function_ids {
    const struct tp_name *names;
    /* Per name: its GUID XOR its canonical GUID. Pages that no suffixed name writes stay unused. */
    const uint64_t *canonical_differences;
};

static inline struct tp_function_id tp_function_ids_get(struct tp_function_ids ids, uint32_t name)
{
    uint64_t guid = ids.names[name].guid;
    return (struct tp_function_id){guid, guid ^ ids.canonical_differences[name]};
}

#endif
