/* The samples that describe one frame: a function's out-of-line instance, or one inlined copy.
 *
 * The current build inlines differently from the profiled one, so a frame's samples are a weighted
 * sum of profile nodes. A call that the profiled build inlined contributes its context. One that it
 * did not inline contributes its call context, if `thinprof record` saw one, and otherwise the
 * callee's base profile, scaled to the number of calls.
 *
 * A `location` is one of the current source; the frame's match maps it to the profile. Results are
 * allocated in `arena` and point into the run's lookup. */
#ifndef TP_SUMMARY_ANNOTATE_FRAME_SAMPLES_H
#define TP_SUMMARY_ANNOTATE_FRAME_SAMPLES_H

#include "summary/annotate/profile_nodes.h"
#include "summary/run/run.h"

struct tp_sample_source {
    const struct tp_node *node;
    double scale;
    bool from_base_profile; /* the node describes other calls too */
};

struct tp_frame_samples {
    const struct tp_match *match;
    uint32_t source_count; /* 0 if the profile has nothing for the frame */
    struct tp_sample_source *sources;
    double entry_count;
    /* Parts of `entry_count`. */
    double measured_entry_count;     /* from head samples or call counts, not estimated */
    double base_profile_entry_count; /* from sources with `from_base_profile` */
    double shared_entry_count;       /* also counted by the callee's out-of-line instance */
};

void tp_frame_samples_add_source(struct tp_arena *arena, struct tp_frame_samples *samples,
                                 struct tp_sample_source source);

/* Adds the base profile of the frame's function, scaled to `call_count` entries. */
void tp_frame_samples_add_base_profile(struct tp_run *run, struct tp_arena *arena,
                                       struct tp_frame_samples *samples, double call_count);

/* A frame with only the scaled base profile of `function`, if its match is usable. */
struct tp_frame_samples tp_frame_samples_scale_base_profile(struct tp_run *run,
                                                            struct tp_arena *arena,
                                                            uint32_t function, double call_count);

/* The frame of `callee` that is inlined at `location` of `caller`. */
struct tp_frame_samples tp_frame_samples_get_inlined(struct tp_run *run, struct tp_arena *arena,
                                                     const struct tp_frame_samples *caller,
                                                     uint64_t location, uint32_t callee);

/* Maps `location` to the profile. The result has TP_NO_LOCATION if the frame has no sources. */
struct tp_location_mapping tp_frame_samples_map_location(const struct tp_frame_samples *samples,
                                                         uint64_t location);

/* The profile's id for `callee`, which is called at `mapping`. */
struct tp_function_id tp_location_mapping_get_callee(struct tp_run *run,
                                                     struct tp_location_mapping mapping,
                                                     uint32_t callee);

/* Whether the profiled build had the code at `location`, so that a missing count is evidence. */
bool tp_frame_samples_covers_location(const struct tp_frame_samples *samples, uint64_t location);

/* Returns false if no source has a count at `location`. */
bool tp_frame_samples_get_count(const struct tp_frame_samples *samples, uint64_t location,
                                double *count);

/* The highest count at a negative line offset, where instructions with line 0 are counted. Returns
 * false if no source has one. */
bool tp_frame_samples_get_line_zero_count(const struct tp_frame_samples *samples, double *count);

/* Whether any context at `location` has `should_inline`. */
bool tp_frame_samples_should_inline(const struct tp_frame_samples *samples, uint64_t location);

#endif
