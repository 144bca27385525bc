/* `thinprof replay`: runs both stages again on a whole build, and reports what would change. */
#ifndef TP_TOOLS_COMMAND_REPORT_REPLAY_H
#define TP_TOOLS_COMMAND_REPORT_REPLAY_H

#include "tools/command/launcher/options.h"
#include "tools/command/report/sample_coverage.h"
#include "tools/command/report/stage_replay.h"
#include "tools/command/report/text_table.h"

/* Reads the profile, baseline and function lists that `options` names. `inputs` lives in `arena`
 * and borrows from `options`. */
enum tp_status tp_replay_load_inputs(struct tp_arena *arena, struct tp_build_options *options,
                                     struct tp_replay_inputs *inputs, struct tp_error *err);

/* Fills the set's document, with at most `max_rows` rows per list. If `inputs` has no index or no
 * baseline, the set's is used. `*coverage` is of the replayed profile, and lives as long as `set`.
 * Fails if there is no index, or as tp_stage_replay() does. */
enum tp_status tp_replay_build_report(struct tp_summary_set *set,
                                      const struct tp_replay_inputs *inputs, size_t max_rows,
                                      struct tp_sample_coverage **coverage, struct tp_error *err);

void tp_replay_print(const struct tp_text_printer *printer, const json_t *document);

#endif
