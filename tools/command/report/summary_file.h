/* Operations on a single summary file, for `thinprof show`, `prelink` and `postlink`. */
#ifndef TP_TOOLS_COMMAND_REPORT_SUMMARY_FILE_H
#define TP_TOOLS_COMMAND_REPORT_SUMMARY_FILE_H

#include "tools/command/report/stage_replay.h"

/* Decodes a summary file, or the prelink summary that is embedded in an object, into `arena`. */
enum tp_status tp_summary_load_file(struct tp_arena *arena, const char *path,
                                    struct tp_summary **summary, struct tp_error *err);

struct tp_file_replay {
    enum tp_stage stage;
    const char *summary_path;
    const char *prelink_path; /* for postlink: the module's prelink summary, or NULL */
    const char *output_path;  /* or NULL, to print the new summary on standard output */
};

/* Runs a stage on one summary file. Warns on standard error if the result is an estimate. */
enum tp_status tp_summary_replay_file(struct tp_arena *arena, const struct tp_file_replay *replay,
                                      const struct tp_replay_inputs *inputs, struct tp_error *err);

/* Prints the summaries in `paths` on standard output, or only their function `symbol` unless that
 * is NULL. An unreadable file is reported on standard error, sets `*has_errors`, and is skipped.
 * Fails if no summary has `symbol`. */
enum tp_status tp_summary_dump_files(struct tp_arena *arena, char *const *paths, size_t path_count,
                                     const char *symbol, bool *has_errors, struct tp_error *err);

#endif
