/* Binds functions to profile records by name alone. This is the matcher's lowest layer: it reads no
 * function body and no match metadata. Matches are allocated in `run->arena`. */
#ifndef TP_SUMMARY_MATCH_NAME_BINDING_H
#define TP_SUMMARY_MATCH_NAME_BINDING_H

#include "summary/run/run.h"

/* Sets the match of each definition that has none. If several definitions bind to one record, the
 * closest name gets it; if they tie, all of them are ambiguous. */
void tp_name_binding_bind_definitions(struct tp_run *run);

/* Returns the match of `function_index`, which is first bound by name if it has none. */
const struct tp_match *tp_name_binding_ensure_match(struct tp_run *run, uint32_t function_index);

/* Sets the function's match to TP_MATCH_EXCLUDED if an option or its compile flags exclude it. */
void tp_name_binding_apply_exclusion(struct tp_run *run, struct tp_function *function);

/* Returns a match without a record, in `state`. */
static inline struct tp_match tp_match_create_unbound(uint64_t name_guid, enum tp_match_state state)
{
    return (struct tp_match){
        .name_guid = name_guid, .record = {name_guid, name_guid}, .state = (uint8_t)state};
}

#endif
