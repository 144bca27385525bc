/* Both summaries of one module, completed with the block samples and branch weights that summaries
 * do not store. Only the main thread may use this. */
#ifndef TP_TOOLS_COMMAND_REPORT_LOADED_MODULE_H
#define TP_TOOLS_COMMAND_REPORT_LOADED_MODULE_H

#include "tools/command/report/sample_coverage.h"

struct tp_loaded_module {
    struct tp_arena *arena;
    const struct tp_sample_coverage *coverage;
    const char *name;
    struct tp_summary *summaries[TP_STAGE_COUNT]; /* NULL where absent or corrupt */
};

/* `coverage` must be finalized. `module` lives as long as `arena`. Fails as tp_stage_replay() does.
 */
enum tp_status tp_module_load_summaries(struct tp_arena *arena,
                                        const struct tp_sample_coverage *coverage,
                                        size_t module_index, struct tp_loaded_module *module,
                                        struct tp_error *err);

/* With full LTO, one postlink summary covers all modules of a program. If `module` was merged, this
 * makes that summary its own, taking the first program that has the module. */
enum tp_status tp_module_load_merged_summary(struct tp_loaded_module *module, size_t module_index,
                                             struct tp_error *err);

/* Returns the definition of `symbol` in the summary of `stage`, or NULL. */
const struct tp_function *tp_module_find_definition(const struct tp_loaded_module *module,
                                                    enum tp_stage stage, struct tp_span symbol);

#endif
