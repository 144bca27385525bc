/* Detects a module that did not run, although the profile has records for some of its names.
 *
 * Every module that uses a header's static or inline function has its own copy, and the profile has
 * one record for all copies. An inlined instance belongs to the module of the enclosing function.
 * So if only header functions have records, and none of them ran out of line, all of those samples
 * are of other modules. Ignoring them keeps this module's object the same from profile to profile.
 */
#ifndef TP_SUMMARY_MATCH_UNSAMPLED_MODULE_H
#define TP_SUMMARY_MATCH_UNSAMPLED_MODULE_H

#include "summary/run/run.h"

/* Whether an included file defines `function`, and only the module's direct calls can reach it. */
bool tp_function_is_header_copy(const struct tp_summary *summary,
                                const struct tp_function *function);

/* If the module has such functions, and its names show that it did not run, gives them
 * matches without a record and returns true. */
bool tp_unsampled_module_unbind_header_functions(struct tp_run *run);

#endif
