/* thinprof as a library: the two stages, for any toolchain that can describe its functions.
 *
 *   1. Create an arena, and do the rest inside tp_arena_guard()    io/base/arena.h
 *   2. Index a profile, and create a lookup for each thread        io/index/build.h
 *   3. Supply a host, or decode a summary that one has recorded    summary/run/host.h
 *   4. Fill in a struct tp_run, and run a stage                    summary/run/run.h
 *
 * The library never prints or exits, and has no mutable globals. Until version 1.0, its interface
 * may change with each minor version. */
#ifndef TP_THINPROF_H
#define TP_THINPROF_H

#ifdef __cplusplus
extern "C" {
#endif

#include "io/base/file.h"
#include "io/index/build.h"
#include "postlink/postlink.h"
#include "prelink/prelink.h"
#include "summary/codec/codec.h"
#include "summary/match/baseline.h"

#ifdef __cplusplus
}
#endif

#endif
