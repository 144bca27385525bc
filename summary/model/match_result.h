/* The result of matching one function with the profile: which record belongs to it, and where the
 * profile has each of its current locations.
 *
 * Prelink computes it in the module that defines the function. It travels as metadata on every
 * function that contains a copy of that code, so postlink and importing modules use the same one.
 */
#ifndef TP_SUMMARY_MODEL_MATCH_RESULT_H
#define TP_SUMMARY_MODEL_MATCH_RESULT_H

#include "io/index/samples.h"

enum tp_match_state {
    TP_MATCH_NONE,          /* the profile has no record for the function */
    TP_MATCH_FRESH,         /* its locations are unchanged */
    TP_MATCH_MOVED,         /* the record is stale, and `mappings` relocates its samples */
    TP_MATCH_DROPPED,       /* the record is too stale to use */
    TP_MATCH_AMBIGUOUS,     /* several records or functions fit, so none is used */
    TP_MATCH_NO_DEBUG_INFO, /* only the entry count can be used */
    TP_MATCH_EXCLUDED,      /* by an option, or by the flags that its file was compiled with */
    TP_MATCH_STATE_COUNT
};

struct tp_location_mapping {
    uint64_t location;             /* in the current source */
    uint64_t profiled_location;    /* in the profile, or TP_NO_LOCATION for new code */
    uint64_t profiled_callee_guid; /* of the function called here, if it was renamed; otherwise 0 */
};

/* The evidence that a record belongs to a function, and not to one in another module. */
enum tp_claim_kind {
    TP_CLAIM_NONE,       /* the record is not used, or the claim was not rated */
    TP_CLAIM_SIMILARITY, /* the record has another name, and no call site supports the rename */
    TP_CLAIM_MINORITY,   /* a static function; other modules make many of the record's calls */
    TP_CLAIM_WEAK_NAME,  /* the name fits, but the code has changed or the module did not run */
    TP_CLAIM_NAME,       /* the name and the code fit */
    TP_CLAIM_CERTAIN,    /* no other function can have a better claim */
    TP_CLAIM_CALLED,     /* a static function; its module makes most of the record's calls */
    TP_CLAIM_RULE,       /* a rename rule turns the record's name into the function's */
    TP_CLAIM_KIND_COUNT
};

enum {
    TP_MAX_FOREIGN_CALLERS = 4
};

struct tp_record_claim {
    enum tp_claim_kind kind;
    /* For TP_CLAIM_MINORITY only: the GUIDs of records that call the function's record. */
    uint8_t foreign_caller_count;
    uint64_t local_caller; /* one of the function's own module, or 0 */
    uint64_t foreign_callers[TP_MAX_FOREIGN_CALLERS];
};

struct tp_match {
    uint64_t name_guid; /* of the function's name in prelink */
    struct tp_function_id
        record;             /* in the profile; without a record, that of the function's name */
    uint64_t record_digest; /* 0 without a record, and for a declaration */
    uint8_t state;          /* enum tp_match_state */
    uint8_t confidence_percent;
    bool renamed;
    uint64_t total_samples;   /* of the record; 0 for a declaration */
    uint64_t applied_samples; /* the part of `total_samples` at locations of the current body */
    uint32_t mapping_count;
    /* Sorted by location. An unlisted location has the line shift of the mapping before it. */
    struct tp_location_mapping *mappings;
    struct tp_record_claim claim;
    /* For TP_MATCH_AMBIGUOUS: the records that may have the function's former name. Only reports
     * read them, so match metadata omits them. */
    uint32_t candidate_count;
    uint64_t *candidate_guids;
};

static inline bool tp_match_is_usable(const struct tp_match *match)
{
    return match->state == TP_MATCH_FRESH || match->state == TP_MATCH_MOVED;
}

#endif
