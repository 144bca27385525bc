/* The queries that the matcher makes of a baseline. baseline.c implements them. */
#ifndef TP_SUMMARY_MATCH_BASELINE_QUERY_H
#define TP_SUMMARY_MATCH_BASELINE_QUERY_H

#include "summary/match/ir_locations.h"

struct tp_baseline;

struct tp_baseline_entry {
    struct tp_span name;
    uint64_t module_hash; /* of the defining module; 0 if several modules may define it */
    uint64_t fingerprint; /* tp_fingerprint_function() */
    uint64_t checksum;    /* of its pseudo-probes, or 0 */
    bool omits_opcodes;   /* from the hashes of its locations */
    uint32_t location_count;
    const struct tp_ir_location *locations; /* only `location`, `kind` and `hashes` are set */
};

struct tp_baseline_entries {
    uint32_t count;
    const struct tp_baseline_entry **items;
};

enum tp_baseline_column {
    TP_BASELINE_NAME,      /* tp_fingerprint_name() */
    TP_BASELINE_STRUCTURE, /* tp_fingerprint_structure() */
    TP_BASELINE_MODULE,    /* tp_baseline_hash_module() */
};

/* Never returns 0. */
uint64_t tp_baseline_hash_module(const struct tp_summary *summary);

/* Returns the entries that have `value` in `column`, in a fixed order, or none if there are more
 * than `max_count`. They live as long as the baseline. */
struct tp_baseline_entries tp_baseline_find(const struct tp_baseline *baseline,
                                            enum tp_baseline_column column, uint64_t value,
                                            uint32_t max_count);

#endif
