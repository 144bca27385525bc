/* Infers that an identifier, such as a widely used type, was renamed throughout the module.
 *
 * Names alone cannot show this: `vector<New>` resembles `vector<Old>` whether `Old` was renamed or
 * `New` is another type that did not run. So a rule must be supported by renames that the code has
 * shown. It then proposes a record for each remaining function, which is verified as any other
 * rename candidate is. A module without such renames infers nothing, at no cost. */
#ifndef TP_SUMMARY_MATCH_IDENTIFIER_RULES_H
#define TP_SUMMARY_MATCH_IDENTIFIER_RULES_H

#include "summary/match/rename_assignment.h"

struct tp_identifier_rules;

/* The rules live in the arena of `assignment->state`. */
struct tp_identifier_rules *tp_identifier_rules_create(struct tp_rename_assignment *assignment);

/* Notes that the record `guid` is of a same-named member of another class than `function_index`.
 * One such pair is likely two siblings, but several that all fit show that the class was renamed.
 */
void tp_identifier_rules_add_member_pair(struct tp_identifier_rules *rules, uint32_t function_index,
                                         uint64_t guid);

/* Infers rules from the records that were assigned so far. Returns whether any rule is new. */
bool tp_identifier_rules_infer(struct tp_identifier_rules *rules);

/* Returns the records whose names the rules turn into that of `function_index`. */
struct tp_guid_list tp_identifier_rules_find_records(const struct tp_identifier_rules *rules,
                                                     uint32_t function_index);

#endif
