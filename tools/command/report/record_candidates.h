/* Finds the records that a function did not use although they may be its own, so that the report
 * does not call them absent. Any number of threads may call these functions. */
#ifndef TP_TOOLS_COMMAND_REPORT_RECORD_CANDIDATES_H
#define TP_TOOLS_COMMAND_REPORT_RECORD_CANDIDATES_H

#include "io/index/lookup.h"
#include "summary/model/summary.h"

struct tp_record_candidates {
    size_t count;
    struct tp_match *matches;
};

/* Returns a match without samples for each such record of a function of a prelink summary. Its
 * state is TP_MATCH_NONE if only one of the two names is from -funique-internal-linkage-names, and
 * TP_MATCH_AMBIGUOUS for a rename that stale matching could not decide. It lives in `arena`. */
struct tp_record_candidates tp_record_candidates_find(struct tp_arena *arena,
                                                      struct tp_lookup *lookup,
                                                      const struct tp_function *function);

bool tp_symbol_has_uniq_suffix(struct tp_span symbol);

#endif
