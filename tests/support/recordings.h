/* Profiles with a recording section, from text. */
#ifndef TP_TESTS_SUPPORT_RECORDINGS_H
#define TP_TESTS_SUPPORT_RECORDINGS_H

#include "io/base/arena.h"
#include "io/base/span.h"

/* Returns `profile_text` as extbinary. `sites` has one site per line, as `thinprof show` prints it
 * after the word "site": `f:1 @ g:2.1 -> h:0 executions 0: 90`. */
struct tp_span unit_recording_create(struct tp_arena *arena, const char *profile_text,
                                     const char *sites);

#endif
