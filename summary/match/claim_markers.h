/* Lets the link compare the claims that different modules have on one record.
 *
 * A marker is an empty function whose name encodes a record and a strength of claim. Prelink
 * defines the markers of its own claims, and asks ThinLTO to import those that would defeat them. A
 * marker that reaches postlink therefore proves that the link contains a better claim. Importing
 * works the same in every kind of backend, and every cache key already covers it. */
#ifndef TP_SUMMARY_MATCH_CLAIM_MARKERS_H
#define TP_SUMMARY_MATCH_CLAIM_MARKERS_H

#include "summary/model/summary.h"

enum {
    TP_MAX_CLAIM_MARKERS = 5 + TP_MAX_FOREIGN_CALLERS
};

struct tp_claim_markers {
    uint32_t count;
    uint64_t ids[TP_MAX_CLAIM_MARKERS];
};

/* The markers that the module of `match` defines, and those of which any defeats `match`. */
struct tp_claim_markers tp_claim_markers_get_defined(const struct tp_match *match);
struct tp_claim_markers tp_claim_markers_get_competing(const struct tp_match *match);

/* Whether the postlink summary `summary` has a marker that defeats `match`. */
bool tp_claim_markers_defeat(const struct tp_summary *summary, const struct tp_match *match);

#endif
