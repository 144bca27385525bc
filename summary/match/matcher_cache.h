/* The lookup tables that the matcher keeps in `run->matcher` for the duration of a run. */
#ifndef TP_SUMMARY_MATCH_MATCHER_CACHE_H
#define TP_SUMMARY_MATCH_MATCHER_CACHE_H

#include "io/base/map.h"
#include "summary/run/run.h"

struct tp_matcher {
    struct tp_map definition_by_record; /* prelink: a record's GUID to the function bound to it */
    struct tp_map name_filter;          /* see tp_options_allow_function() */
    const struct tp_module_names *module_names; /* private to version_rules.c */

    /* Postlink only. */
    struct tp_map prelink_match_by_name;  /* a name's GUID to its first prelink match */
    uint32_t indexed_prelink_match_count; /* how many prelink matches that map covers */
    const struct tp_summary *rematched; /* the prelink summary under the link's profile, or NULL */
    struct tp_map rematched_by_name;    /* a name's GUID to its definition in `rematched` */
};

static inline struct tp_matcher *tp_matcher_ensure(struct tp_run *run)
{
    if (!run->matcher) {
        const struct tp_map empty = {.arena = run->arena};
        run->matcher = TP_NEW(run->arena, struct tp_matcher, 1);
        *run->matcher = (struct tp_matcher){.definition_by_record = empty,
                                            .name_filter = empty,
                                            .prelink_match_by_name = empty,
                                            .rematched_by_name = empty};
    }
    return run->matcher;
}

#endif
