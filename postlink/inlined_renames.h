/* Finds the records of renamed functions that an unprepared module has only as inlined code.
 *
 * The matcher pairs call sites, but rustc has inlined most calls before thinprof sees its bitcode.
 * In Rust's legacy mangling all instances of a generic function have one name apart from the hash,
 * so once the hashes have changed, only its caller's record can tell which instance a frame is. */
#ifndef TP_POSTLINK_INLINED_RENAMES_H
#define TP_POSTLINK_INLINED_RENAMES_H

#include "summary/run/run.h"

/* Requires the matches of the unprepared functions, and their initial snapshots. */
void tp_inlined_renames_bind(struct tp_run *run);

#endif
