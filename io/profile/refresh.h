/* Updates a profile only where the program's behavior has changed, so that build caches keep most
 * of their entries. See docs/refresh.md. */
#ifndef TP_IO_PROFILE_REFRESH_H
#define TP_IO_PROFILE_REFRESH_H

#include "io/base/map.h"
#include "io/profile/profile.h"

/* A top-level instance that was added, removed or updated. Totals are on the old scale. */
struct tp_function_change {
    struct tp_name name;
    bool in_old, in_new;
    uint64_t old_total, new_total;
};

struct tp_refresh_options {
    uint32_t tolerance_percent;
    bool holds_thresholds;                  /* for as long as they select about the right samples */
    const struct tp_map *held_guids;        /* functions that are kept even if changed; or NULL */
    const struct tp_thresholds *thresholds; /* of the result, if they are already chosen; or NULL */
};

struct tp_refresh_result {
    double samples_per_count; /* see struct tp_noise_model */
    double scale;             /* by which the new counts were multiplied */
    bool comparable;          /* the profiles are of one kind; if not, nothing is kept */
    bool has_other_flags;     /* than the old profile; every module depends on them */
    bool thresholds_kept;
    uint64_t unscaled_new_total;
    struct tp_thresholds old_thresholds, thresholds;
    uint32_t kept_count, ignored_count; /* kept old instances, and insignificant new ones */
    uint32_t change_count;
    struct tp_function_change *changes;
    uint64_t kept_total, total; /* of the instances that are kept, and of all in the result */
};

/* Turns `new_version` into the refreshed profile, which is packed, borrows from `old_version` and
 * leaves it otherwise unusable. `changes` lives as long as `new_version`. */
struct tp_refresh_result tp_profile_refresh(struct tp_profile *old_version,
                                            struct tp_profile *new_version,
                                            const struct tp_refresh_options *options);

#endif
