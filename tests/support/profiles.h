/* Profiles from text and back, for tests of the formats. */
#ifndef TP_TESTS_SUPPORT_PROFILES_H
#define TP_TESTS_SUPPORT_PROFILES_H

#include "io/profile/formats.h"
#include "io/profile/profile_summary.h"
#include "io/profile/read.h"

/* Fails the test unless `bytes` are a profile. */
struct tp_profile *unit_profile(struct tp_arena *arena, struct tp_span bytes);

const char *unit_profile_text(struct tp_profile *profile);
struct tp_span unit_profile_extbinary(struct tp_profile *profile, bool compressed);

/* Replaces a profile's names with their MD5 hashes. */
struct tp_profile *unit_profile_hashed(struct tp_profile *profile);

/* Runs `work` in a new arena with its first allocation failing, then its second, and so on until it
 * succeeds. Each failure must be reported as TP_NO_MEMORY. */
void unit_fail_each_allocation(enum tp_status (*work)(void *arena, struct tp_error *err));

#endif
