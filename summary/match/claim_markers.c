#include "summary/match/claim_markers.h"

#include "io/base/hash.h"

#include <stdlib.h>

/* The kinds of claim that markers tell apart. Objects store the hashes of these values. */
enum marker_level : uint8_t {
    LEVEL_NONE,
    LEVEL_WEAK,
    LEVEL_NAME,
    LEVEL_CALLED,
    LEVEL_CALL_SITE, /* replaces LEVEL_NAME for a function that has another name than its record */
    LEVEL_RULE,
    LEVEL_COUNT
};

/* Sets of levels. A rename does not defeat a rule, because it may be of the same inline function.
 */
constexpr unsigned OWNER_LEVELS = 1 << LEVEL_WEAK | 1 << LEVEL_NAME | 1 << LEVEL_CALLED;
constexpr unsigned STRONG_LEVELS = 1 << LEVEL_NAME | 1 << LEVEL_CALLED | 1 << LEVEL_CALL_SITE;

static const struct {
    enum marker_level defined;
    unsigned competing;
} levels_by_claim[TP_CLAIM_KIND_COUNT] = {
    [TP_CLAIM_SIMILARITY] = {LEVEL_NONE, OWNER_LEVELS | STRONG_LEVELS | 1 << LEVEL_RULE},
    [TP_CLAIM_MINORITY] = {LEVEL_WEAK, STRONG_LEVELS},
    [TP_CLAIM_WEAK_NAME] = {LEVEL_WEAK, STRONG_LEVELS},
    [TP_CLAIM_NAME] = {LEVEL_NAME, 1 << LEVEL_CALLED},
    [TP_CLAIM_CERTAIN] = {LEVEL_NAME, 0},
    [TP_CLAIM_CALLED] = {LEVEL_CALLED, 0},
    [TP_CLAIM_RULE] = {LEVEL_RULE, OWNER_LEVELS},
};

/* `qualifier` is a level, or the GUID of a caller. The second kind of marker lets two minority
 * claims, which have equal levels, defeat each other. */
static void add_marker(struct tp_claim_markers *markers, const struct tp_match *match,
                       uint64_t qualifier)
{
    markers->ids[markers->count++] = tp_hash_add(match->record.guid, qualifier);
}

struct tp_claim_markers tp_claim_markers_get_defined(const struct tp_match *match)
{
    struct tp_claim_markers markers = {};
    enum marker_level level = levels_by_claim[match->claim.kind].defined;
    if (level != LEVEL_NONE)
        add_marker(&markers, match,
                   level == LEVEL_NAME && match->renamed ? LEVEL_CALL_SITE : level);
    if (match->claim.local_caller)
        add_marker(&markers, match, match->claim.local_caller);
    return markers;
}

struct tp_claim_markers tp_claim_markers_get_competing(const struct tp_match *match)
{
    struct tp_claim_markers markers = {};
    for (unsigned level = 0; level < LEVEL_COUNT; level++)
        if (levels_by_claim[match->claim.kind].competing & 1U << level)
            add_marker(&markers, match, level);
    for (uint32_t c = 0; c < match->claim.foreign_caller_count; c++)
        add_marker(&markers, match, match->claim.foreign_callers[c]);
    return markers;
}

static int compare_ids(const void *left, const void *right)
{
    return TP_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

bool tp_claim_markers_defeat(const struct tp_summary *summary, const struct tp_match *match)
{
    if (!summary->claim_marker_count || match->state == TP_MATCH_EXCLUDED)
        return false;
    struct tp_claim_markers competing = tp_claim_markers_get_competing(match);
    for (uint32_t i = 0; i < competing.count; i++)
        if (bsearch(&competing.ids[i], summary->claim_markers, summary->claim_marker_count,
                    sizeof competing.ids[i], compare_ids))
            return true;
    return false;
}
