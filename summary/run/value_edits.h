/* The edits that follow from a recording's values. Each applies to the instructions that have one
 * site's frame and location in one block. With pseudo-probes, an instruction without a probe of its
 * own belongs to the probe before it. */
#ifndef TP_SUMMARY_RUN_VALUE_EDITS_H
#define TP_SUMMARY_RUN_VALUE_EDITS_H

#include "io/profile/profile_types.h"

enum {
    TP_MAX_SIZE_CASES = 3
};

/* A test for a range of sizes, and code for it that needs no call. That code accesses
 * `access_bytes` at the start and as many at the end, which may overlap. */
struct tp_size_case {
    uint32_t min_bytes, max_bytes, access_bytes;
    uint32_t weights[2]; /* of this case, and of the later ones with the call */
};

struct tp_size_cases {
    uint32_t count;
    struct tp_size_case items[TP_MAX_SIZE_CASES]; /* in the order of their tests */
};

struct tp_value_edit {
    uint32_t block, site;
    bool is_unpredictable; /* for selects and conditional branches */
    /* For selects, by enum tp_relation. Two opposite relations both have a weight, or both 0. */
    uint32_t relation_weights[TP_RELATION_COUNT];
    struct tp_size_cases write_cases;   /* for memcpy, memmove and memset */
    struct tp_size_cases compare_cases; /* for memcmp and bcmp; each has a single size */
    bool has_line_zero_sizes;           /* so the cases also apply to the frame's calls at line 0 */
};

struct tp_value_edits {
    uint32_t count;
    struct tp_value_edit *items;
    bool replaces_weights; /* of selects; a hint is never replaced */
};

#endif
