/* What `thinprof record` observes beyond LLVM's sample counts: values at source locations, edges of
 * the machine code, and how the profile was made. It is stored in an extbinary section that LLVM
 * skips, which docs/internals/recording-section.md specifies.
 *
 * The section names functions by GUID, so it is independent of the profile's name table. Counts
 * have the unit of the profile's counts. A section belongs to one thread. */
#ifndef TP_IO_PROFILE_RECORDING_SECTION_H
#define TP_IO_PROFILE_RECORDING_SECTION_H

#include "io/base/buffer.h"
#include "io/base/file.h"
#include "io/profile/profile_types.h"
#include "io/profile/recorded_function.h"

enum {
    TP_MAX_SITE_FRAMES = 64
};

/* The values of these enumerations are stored. */
enum tp_recording_method {
    TP_RECORDING_TRACE,          /* counts estimate real executions */
    TP_RECORDING_BRANCH_RECORDS, /* counts are samples */
    TP_RECORDING_ADDRESS_SAMPLES,
    TP_RECORDING_METHOD_COUNT
};

/* The `value` of a site of kind TP_RECORDED_EXECUTIONS. */
enum {
    TP_RECORDED_LOCATION_EXECUTIONS,
    TP_RECORDED_FUNCTION_ENTRIES /* of the callee; the site has one frame in it, at location 0 */
};

enum tp_machine_edge_kind {
    TP_MACHINE_EDGE_RANGE, /* the instructions from `source` to `target` ran in sequence */
    TP_MACHINE_EDGE_JUMP,
    TP_MACHINE_EDGE_CALL,
    TP_MACHINE_EDGE_KIND_COUNT
};

struct tp_recorded_frame {
    uint64_t guid, location;
};

struct tp_recorded_site {
    /* The inline stack in the recorded binary, outermost first. The last frame is the site. */
    const struct tp_recorded_frame *frames;
    uint32_t frame_count;
    /* If not 0, this many frames are those of an out-of-line call to the next frame's function, and
     * `count` is part of the same site's count without a caller. */
    uint32_t caller_frame_count;
    enum tp_recorded_site_kind kind;
    uint64_t value, count;
};

/* Addresses are virtual addresses of the ELF file, or UINT64_MAX outside it. */
struct tp_machine_edge {
    enum tp_machine_edge_kind kind;
    uint64_t source, target, count;
};

struct tp_recorded_object {
    struct tp_span name;     /* the file's base name */
    struct tp_span build_id; /* in hexadecimal; empty if it has none, and then it has no edges */
    uint32_t edge_count;
    struct tp_machine_edge *edges;
    struct tp_recorded_function_list functions;
};

/* Grow the arrays with TP_PUSH() in `arena`. */
struct tp_recording_section {
    struct tp_arena *arena;
    enum tp_recording_method method;
    uint64_t run_count, observed_instruction_count;
    /* Only of tracing: the weighted instructions, and the standard error of half of them. */
    uint64_t estimated_instruction_count, error_instruction_count;
    uint32_t site_count, object_count;
    struct tp_recorded_site *sites;
    struct tp_recorded_object *objects;
};

/* Decodes `input.bytes`, a profile's `recording_section`, from which the result borrows. Its sites
 * are sorted by frames, so those of one function are adjacent. Fails with TP_CORRUPT, or with
 * TP_UNSUPPORTED for a later version. */
enum tp_status tp_recording_section_decode(struct tp_arena *arena, struct tp_input input,
                                           struct tp_recording_section *section,
                                           struct tp_error *err);

/* Sorts the arrays, sums items that differ only in their count, and encodes the section. The bytes
 * live as long as its arena. */
struct tp_span tp_recording_section_encode(struct tp_recording_section *section);

/* Returns the object with this name and build id, which is added if it is new. The pointer is valid
 * until the next call. */
struct tp_recorded_object *tp_recording_section_get_object(struct tp_recording_section *section,
                                                           struct tp_span name,
                                                           struct tp_span build_id);

/* The names that messages and listings use. */
const char *tp_recorded_site_kind_get_name(enum tp_recorded_site_kind kind);
const char *tp_recording_method_get_name(enum tp_recording_method method);

#endif
