/* Evaluates the queries about names. Each function implements the tp_lookup_ function of the same
 * name in lookup.h, and reads the index through `log`. */
#ifndef TP_IO_INDEX_NAME_RESOLUTION_H
#define TP_IO_INDEX_NAME_RESOLUTION_H

#include "io/index/access_log.h"
#include "io/index/samples.h"

struct tp_binding tp_resolver_resolve_name(struct tp_access_log *log, struct tp_span name);
struct tp_guid_list tp_resolver_find_similar(struct tp_access_log *log, struct tp_span name);
struct tp_guid_list tp_resolver_find_callers(struct tp_access_log *log, uint64_t canonical_guid);
struct tp_guid_list tp_resolver_find_by_token_key(struct tp_access_log *log, uint64_t key);
struct tp_span tp_resolver_get_name(struct tp_access_log *log, uint64_t guid);
bool tp_resolver_has_out_of_line_instance(struct tp_access_log *log, struct tp_span name);
bool tp_resolver_is_known_cold(struct tp_access_log *log, struct tp_span name);

#endif
