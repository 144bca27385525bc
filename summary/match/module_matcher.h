/* Matches all definitions of a module with the profile: by name, then through source changes. */
#ifndef TP_SUMMARY_MATCH_MODULE_MATCHER_H
#define TP_SUMMARY_MATCH_MODULE_MATCHER_H

struct tp_run;

/* Replaces the match of every function that the prelink summary `run->summary` defines. The matches
 * are allocated in `run->arena`. */
void tp_match_module(struct tp_run *run);

#endif
