/* Finds a function's source text. Summaries hold only the base names of files, so a directory tree
 * is searched for files of that name. One thread may use a finder. */
#ifndef TP_TOOLS_COMMAND_REPORT_SOURCE_FINDER_H
#define TP_TOOLS_COMMAND_REPORT_SOURCE_FINDER_H

#include "io/base/arena.h"
#include "io/base/span.h"

#include <stdint.h>

struct tp_source_finder;

struct tp_source_range {
    struct tp_span file; /* a base name */
    struct tp_span symbol;
    uint32_t first_line, last_line; /* the first is that of the function's name */
};

/* Lists the files under `directory`, except hidden ones and those behind symbolic links. The finder
 * and its results live as long as `arena`. Fails if `directory` cannot be read. */
enum tp_status tp_source_finder_create(struct tp_arena *arena, const char *directory,
                                       struct tp_source_finder **finder, struct tp_error *err);

/* Sets `*text` to the lines of `range` and returns NULL, or else returns the reason. A file counts
 * only if it has the function's name on the first line, and all such files must agree. */
const char *tp_source_finder_read_lines(const struct tp_source_finder *finder,
                                        const struct tp_source_range *range, struct tp_span *text);

/* Removes the first line from `*text`, and returns it without its ending. */
struct tp_span tp_source_take_line(struct tp_span *text);

#endif
