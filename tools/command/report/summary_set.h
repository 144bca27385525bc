/* The input of a report command: the summaries and profile of one build, with a parallel loop over
 * its modules. */
#ifndef TP_TOOLS_COMMAND_REPORT_SUMMARY_SET_H
#define TP_TOOLS_COMMAND_REPORT_SUMMARY_SET_H

#include "io/index/lookup.h"
#include "summary/store/summary_directory.h"
#include "tools/command/report/json_report.h"

struct tp_summary_set {
    struct tp_arena *arena;
    json_t *document;                      /* receives the results, errors and warnings */
    struct tp_summary_directory directory; /* only the programs that were linked with `index` */
    const struct tp_index *index;          /* NULL for a build without a profile */
    struct tp_span baseline;               /* the build's, encoded; empty if it stored none */
    bool (*is_corrupt)[TP_STAGE_COUNT];    /* per module: an error already names that summary */
};

/* The work on one module. */
struct tp_module_task {
    const struct tp_summary_set *set;
    size_t module_index; /* in the set's directory */
    const struct tp_listed_module *module;
    struct tp_arena *scratch;      /* reset after the task */
    struct tp_arena *result_arena; /* lives as long as the set */
    const char **load_errors;      /* one per stage */
};

/* Runs on any thread. It may allocate only from the task's arenas, and must not use JSON. */
typedef enum tp_status tp_module_visitor(void *context, struct tp_module_task *task,
                                         struct tp_error *err);

/* Opens the summary directory `path`, and adds "programs" and "modules" to `document`. `program`
 * selects one program, or all if it is NULL. The set lives as long as `arena`. */
enum tp_status tp_summary_set_open(struct tp_arena *arena, const char *path, const char *program,
                                   json_t *document, struct tp_summary_set *set,
                                   struct tp_error *err);

/* Calls `visitor` for each module, in parallel. On a terminal, shows progress under the label
 * `activity`. */
enum tp_status tp_summary_set_for_each_module(struct tp_summary_set *set, const char *activity,
                                              tp_module_visitor *visitor, void *context,
                                              struct tp_error *err);

/* Decodes the module's summary into `task->scratch`. Returns NULL if it has none, or if it is
 * corrupt, which the loop then adds to the document's errors. */
struct tp_summary *tp_module_task_load_summary(struct tp_module_task *task, enum tp_stage stage);

/* Copies `text` into `task->result_arena`. */
struct tp_span tp_module_task_copy_text(struct tp_module_task *task, struct tp_span text);

#endif
