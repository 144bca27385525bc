/* What a stage embeds in its output, where it survives any cache: its summaries, and the queries
 * that it made of the profile. docs/internals/cache-keys.md describes the bytes.
 *
 * Decoded values borrow from the cursor's data. Any thread may call these functions. */
#ifndef TP_TOOLS_PLUGIN_INTERFACE_STAGE_PAYLOAD_H
#define TP_TOOLS_PLUGIN_INTERFACE_STAGE_PAYLOAD_H

#include "io/base/buffer.h"
#include "io/base/cursor.h"

/* For `lacks_profile`. Whoever receives the payloads prints it; if nobody does, the plugin. */
#define TP_MISSING_PROFILE_WARNING                                                                 \
    "some objects were compiled with a profile, but this link has none, so they keep the weights " \
    "of their compile; give --profile to the link, or compile them with -fno-lto"

/* A stage's encoded queries. With any profile that gives equal results, its output is the same. */
struct tp_profile_dependencies {
    struct tp_span profile_queries, baseline_queries, layout_queries;
    uint64_t results_digest;
};

void tp_profile_dependencies_encode(struct tp_buffer *out,
                                    const struct tp_profile_dependencies *dependencies);
struct tp_profile_dependencies tp_profile_dependencies_decode(struct tp_cursor *in);

struct tp_stage_payload {
    struct tp_span prelink, postlink; /* encoded summaries; either may be empty */
    struct tp_profile_dependencies dependencies;
    bool has_profile;
    uint64_t sample_count; /* postlink: of the profile's records that belong to the module's code */
    bool lacks_profile;    /* postlink: it has no profile, but prelink had one */
};

struct tp_span tp_stage_payload_encode(struct tp_arena *arena,
                                       const struct tp_stage_payload *payload);

/* Reads one payload. Returns false if it is corrupt or has another version. */
bool tp_stage_payload_decode(struct tp_cursor *in, struct tp_stage_payload *payload);

/* Reads the next valid payload among other bytes, such as bitcode. Returns false at the end. */
bool tp_stage_payload_find_next(struct tp_cursor *in, struct tp_stage_payload *payload);

/* The file in `directory` that receives the postlink payload of the module `module_id`. */
const char *tp_stage_payload_get_path(struct tp_arena *arena, const char *directory,
                                      struct tp_span module_id);

#endif
