/* The matcher's interface to the stages: which record of the profile belongs to a function, and
 * where the record has each of the function's locations.
 *
 * Prelink decides this once, in the module that defines the function. The result is stored as match
 * metadata on every function that contains a copy of its code, so that postlink and importing
 * modules use the same result. docs/internals/stale-matching.md describes the algorithms. */
#ifndef TP_SUMMARY_MATCH_MATCH_H
#define TP_SUMMARY_MATCH_MATCH_H

#include "summary/match/location_map.h"
#include "summary/match/match_resolver.h"
#include "summary/match/module_matcher.h"

#endif
