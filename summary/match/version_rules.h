/* Finds the record of a function whose name differs from the profiled one only in version tokens:
 * a versioned namespace, an ABI tag, a Rust hash, and with any of them a `.__uniq.` suffix.
 *
 * Such a change explains itself, so one name suffices as evidence, and declarations need no code.
 * The danger is a program that has two versions side by side. The profile, the baseline and the
 * module's other names are searched for the second version here, and the link searches the other
 * modules through TP_CLAIM_RULE. */
#ifndef TP_SUMMARY_MATCH_VERSION_RULES_H
#define TP_SUMMARY_MATCH_VERSION_RULES_H

#include "summary/run/run.h"

/* For a `name` that the profile lacks. The result's kind is TP_BINDING_ABSENT if no record has
 * another version of it, TP_BINDING_AMBIGUOUS if several have or that version still exists, and
 * otherwise TP_BINDING_CANONICAL. Only in the last case is its `function_id` set. */
struct tp_binding tp_version_rules_resolve_name(struct tp_run *run, struct tp_span name);

#endif
