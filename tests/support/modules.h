/* Builds prelink summaries from a short notation, for tests of matching. Each line defines one
 * function:
 *
 *     NAME[/FLAGS][=CHECKSUM] SITE SITE | SITE ...
 *
 * FLAGS are l (local), s (weak for the linker), e (address taken), x (not profiled) and n (no debug
 * information). A SITE is LINE[.DISCRIMINATOR], followed by `>CALLEE` for a direct call, `*` for an
 * indirect call, or `#OPCODE_HASH` for a store. Without a suffix it is a store, or a pseudo-probe
 * if there is a CHECKSUM. `|` starts a block, to which the two preceding blocks branch.
 *
 * All results live as long as the arena. An invalid argument fails the test. */
#ifndef TP_TESTS_SUPPORT_MODULES_H
#define TP_TESTS_SUPPORT_MODULES_H

#include "summary/run/run.h"

struct tp_summary *module_parse(struct tp_arena *arena, const char *file, const char *notation);

/* Returns the index of the function `name`, and declares it if the module lacks it. */
uint32_t module_ensure_function(struct tp_arena *arena, struct tp_summary *module,
                                const char *name);

/* Creates an offline run on `module`. `profile` is in LLVM's text format. */
struct tp_run *module_create_run(struct tp_arena *arena, struct tp_summary *module,
                                 const char *profile);

/* Returns the baseline file of one module. */
struct tp_span module_encode_baseline(struct tp_arena *arena, const char *file,
                                      const char *notation);

/* Matches the module `current`. `profiled` is the baseline's module, or NULL for no baseline. */
struct tp_run *module_match(struct tp_arena *arena, const char *profiled, const char *current,
                            const char *profile);

const struct tp_match *module_get_match(struct tp_run *run, const char *name);

/* Formats the state, any former name, and for TP_MATCH_MOVED each site's profiled location, as in
 * "moved as g 1 - 2.1". */
const char *module_format_match(struct tp_run *run, const char *name);

#endif
