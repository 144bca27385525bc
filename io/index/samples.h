/* A profile as the stages see it: one record per function.
 *
 * No compile sees the whole program, so the index decides which inlined contexts should be inlined
 * again. Every other context is merged into its callee's base profile, in whichever module the
 * callee is defined. These structures are immutable, and live as long as their lookup's arena.
 *
 * This header is installed, so it must compile as C17 and as C++. */
#ifndef TP_IO_INDEX_SAMPLES_H
#define TP_IO_INDEX_SAMPLES_H

#include "io/base/span.h"
#include "io/profile/profile_types.h"

struct tp_function_id {
    uint64_t guid;           /* of the name as it is in the profile */
    uint64_t canonical_guid; /* of the name without compiler-generated suffixes */
};

struct tp_target {
    struct tp_function_id callee;
    uint64_t count;
};

struct tp_sample {
    uint64_t location;
    uint64_t count;
    const struct tp_target *targets; /* by descending count, then GUID */
    uint32_t target_count;
};

/* How often `thinprof record` observed `value` at a location. For TP_RECORDED_EXECUTIONS, `value`
 * is a key for tp_lookup_get_call_context(), and `count` is that context's number of calls. */
struct tp_recorded_value {
    uint64_t location;
    uint64_t value, count;
    enum tp_recorded_site_kind kind;
};

/* One instance of a function: out of line, or inlined at `location` of its parent. */
struct tp_node {
    struct tp_function_id function;
    uint64_t location;
    uint64_t total;        /* the profile's total samples of this subtree */
    uint64_t entry_count;  /* at least 1 if `total` is positive */
    uint64_t checksum;     /* of the control-flow graph in a pseudo-probe profile; otherwise 0 */
    bool has_head_samples; /* most of `entry_count` is head samples, and not an estimate */
    bool should_inline;    /* if false, the samples are also in the callee's `base_profile` */
    uint32_t sample_count, child_count;
    const struct tp_sample *samples; /* by location, each once */
    const struct tp_node *children;  /* by location, then GUID */
    /* With `should_inline`: a hash of the inline stack, which tells this context from the other
     * contexts of its function. */
    uint32_t context_id;
    bool is_inlined_profile; /* the node is the `inlined_profile` of its record */
    uint32_t value_count;
    const struct tp_recorded_value *values; /* by location, kind and value */
    /* In a call context, the corresponding node of the callee's base profile; otherwise NULL. */
    const struct tp_node *original;
};

struct tp_record {
    struct tp_function_id function;
    struct tp_span name; /* empty in a profile of MD5 names */
    uint64_t digest;     /* of this record alone; never 0 */
    /* The sum of the line counts of all its instances, without those of inlined callees. Over all
     * records, these add up to the profile's total. */
    uint64_t self_samples;
    /* The out-of-line instance plus the contexts without `should_inline`, or NULL. A child of such
     * a context is merged into the matching child here if that has `should_inline`, and otherwise
     * becomes a call target. */
    const struct tp_node *base_profile;
    /* The sum of the contexts with `should_inline`, with their children as call targets, or NULL.
     */
    const struct tp_node *inlined_profile;
};

/* The result of resolving a symbol name. */
enum tp_binding_kind {
    TP_BINDING_ABSENT,    /* the profile has no record for the name */
    TP_BINDING_EXACT,     /* it has the name itself */
    TP_BINDING_CANONICAL, /* it has the name with other compiler-generated suffixes, or remapped */
    TP_BINDING_UNIQ,      /* it has the name with another `.__uniq.` suffix, or without one */
    TP_BINDING_AMBIGUOUS, /* several records match equally well, so none is used */
};

struct tp_binding {
    enum tp_binding_kind kind;
    struct tp_function_id function_id; /* of the record, or else of the requested name */
};

enum {
    /* In names. A key that more names share identifies none of them, so its group is not stored. */
    TP_MAX_GROUP_SIZE = 16,
    /* A record's `self_samples`. Matching a record with fewer gains almost nothing. */
    TP_MIN_RENAME_CANDIDATE_SAMPLES = 100,
};

struct tp_guid_list {
    uint32_t count;
    uint64_t guids[TP_MAX_GROUP_SIZE]; /* ascending */
};

#endif
