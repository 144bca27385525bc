/* Opens the index and the baseline that settings name, and collects the queries that a stage makes
 * of them. Results live as long as `arena`. One thread uses a set of inputs; threads may share its
 * index. */
#ifndef TP_TOOLS_PLUGIN_INTERFACE_STAGE_INPUTS_H
#define TP_TOOLS_PLUGIN_INTERFACE_STAGE_INPUTS_H

#include "io/index/build.h"
#include "tools/plugin/interface/layout_index.h"
#include "tools/plugin/interface/settings.h"
#include "tools/plugin/interface/stage_payload.h"

struct tp_baseline;

struct tp_stage_input_set {
    const struct tp_index *index; /* NULL without a profile */
    struct tp_lookup *lookup;
    const struct tp_baseline *baseline; /* NULL without a baseline */
    struct tp_span layout_index;        /* empty without a layout */
    struct tp_buffer *layout_queries;
};

/* Finds the index of the settings' profile in their cache directory, or builds it. Fails if the
 * profile does not match `profile_digest`. */
enum tp_status tp_stage_inputs_ensure_index(struct tp_arena *arena,
                                            const struct tp_settings *settings,
                                            struct tp_index_file *file, struct tp_error *err);

/* Opens the inputs for one run of a stage. `index` is the settings' index if that is already open,
 * and otherwise NULL. */
enum tp_status tp_stage_inputs_open(struct tp_arena *arena, const struct tp_settings *settings,
                                    const struct tp_index *index, struct tp_stage_input_set *inputs,
                                    struct tp_error *err);

/* The results of `layout_queries`. */
struct tp_layout_slice tp_stage_inputs_get_layout_slice(const struct tp_stage_input_set *inputs);

/* The queries so far. Fails if a result came from a corrupt file. */
enum tp_status tp_stage_inputs_get_dependencies(const struct tp_stage_input_set *inputs,
                                                struct tp_profile_dependencies *dependencies,
                                                struct tp_error *err);

/* Makes the queries of `dependencies`, which adds them to those of `inputs`. */
enum tp_status tp_stage_inputs_add_dependencies(const struct tp_stage_input_set *inputs,
                                                const struct tp_profile_dependencies *dependencies,
                                                struct tp_error *err);

/* Repeats the queries of `dependencies` on the settings' inputs, and replaces `results_digest`. */
enum tp_status tp_stage_inputs_repeat_queries(struct tp_arena *arena,
                                              const struct tp_settings *settings,
                                              struct tp_profile_dependencies *dependencies,
                                              struct tp_error *err);

#endif
