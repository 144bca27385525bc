/* A summary directory's distinct prelink summaries in one file, the form in which a baseline is
 * published. docs/internals/cache-format.md specifies it. */
#ifndef TP_SUMMARY_STORE_SUMMARY_ARCHIVE_H
#define TP_SUMMARY_STORE_SUMMARY_ARCHIVE_H

#include "summary/store/summary_directory.h"

/* `*archive` lives as long as `arena`. Fails if a module list or a summary cannot be read. */
enum tp_status tp_summary_archive_encode(struct tp_arena *arena,
                                         const struct tp_summary_directory *directory,
                                         struct tp_span *archive, struct tp_error *err);

/* Writes `archive` to the summary directory `path`, as a program called "baseline" that has the
 * original directory's digest. `name` is for messages. */
enum tp_status tp_summary_archive_extract(struct tp_arena *arena, const char *name,
                                          struct tp_span archive, const char *path,
                                          struct tp_error *err);

#endif
