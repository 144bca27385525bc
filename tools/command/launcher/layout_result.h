/* What a layout relink did with each recorded function. It is read from the address map of the
 * link's output, so it is the same whether backends ran in process, elsewhere or not at all.
 * Results live as long as `arena`, and borrow from their inputs. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_LAYOUT_RESULT_H
#define TP_TOOLS_COMMAND_LAUNCHER_LAYOUT_RESULT_H

#include "io/profile/recording_section.h"

/* The values of this enumeration are stored. */
enum tp_layout_status {
    TP_LAYOUT_APPLIED,
    TP_LAYOUT_CHANGED,  /* or removed: the output has no function with its code hash */
    TP_LAYOUT_SKIPPED,  /* its module is not hot, or its blocks cannot be reordered */
    TP_LAYOUT_UNMAPPED, /* the recording has no block counts for it */
    TP_LAYOUT_STATUS_COUNT
};

struct tp_function_layout_result {
    struct tp_span name;
    enum tp_layout_status status;
    uint64_t executed_bytes;
};

struct tp_layout_result {
    struct tp_span recording_path;
    size_t function_count; /* 0 if the recording is of other programs */
    struct tp_function_layout_result *functions;
};

/* `output` is the path and the contents of the linked file. */
struct tp_layout_result tp_layout_result_compute(struct tp_arena *arena, const char *recording_path,
                                                 const struct tp_recording_section *section,
                                                 struct tp_input output);

struct tp_layout_totals {
    size_t function_counts[TP_LAYOUT_STATUS_COUNT];
    uint64_t executed_bytes[TP_LAYOUT_STATUS_COUNT], all_executed_bytes;
};

struct tp_layout_totals tp_layout_result_get_totals(const struct tp_layout_result *result);

struct tp_span tp_layout_result_encode(struct tp_arena *arena,
                                       const struct tp_layout_result *result);
enum tp_status tp_layout_result_decode(struct tp_arena *arena, struct tp_input input,
                                       struct tp_layout_result *result, struct tp_error *err);

#endif
