/* The plugin's C half: one stage's run on one module, in a compile or a link. A session
 * reads the settings, opens the index and runs the stage for the bridge. It owns an arena, which
 * holds all that it returns. One thread uses a session. */
#ifndef TP_TOOLS_PLUGIN_SESSION_SESSION_H
#define TP_TOOLS_PLUGIN_SESSION_SESSION_H

#include "prelink/address_stubs.h"
#include "summary/match/claim_markers.h"
#include "summary/run/host.h"
#include "tools/plugin/interface/layout_index.h"
#include "tools/plugin/interface/sections.h"

struct tp_session;

struct tp_session_request {
    enum tp_stage stage;
    enum tp_pipeline pipeline;
    const char *const *settings; /* the NAME=VALUE of each -mllvm --thinprof=NAME=VALUE */
    size_t setting_count;
    struct tp_span module_name;     /* the source file's base name */
    struct tp_span module_id;       /* LLVM's module identifier, which is unique in a link */
    bool has_probes;                /* the module was compiled with pseudo-probes */
    bool has_type_metadata;         /* see struct tp_summary */
    uint32_t misexpect_tolerance;   /* clang's -fdiagnostics-misexpect-tolerance, or 0 */
    struct tp_span prelink_payload; /* in postlink, the stage payloads of the module's objects */
    const uint64_t *claim_markers;  /* in postlink, the ids of those in the module, ascending */
    uint32_t claim_marker_count;
    /* NULL, or a session with the same settings whose index is borrowed. It must stay open, and
     * sessions on any number of threads may borrow from it. */
    const struct tp_session *index_owner;
};

/* Whether a session with these settings would have a profile, which this does not open. Also true
 * for invalid settings, which tp_session_open() reports. */
bool tp_session_expects_profile(const char *const *settings, size_t setting_count);

/* On failure `*session` is NULL. Only `index_owner` is borrowed from the request. */
enum tp_status tp_session_open(const struct tp_session_request *request,
                               struct tp_session **session, struct tp_error *err);
void tp_session_close(struct tp_session *session);

/* Without a profile, a session only records a summary, and the code must not change. */
bool tp_session_has_profile(const struct tp_session *session);

/* Whether the module must stay unannotated even if its link has a profile. */
bool tp_session_is_opted_out(const struct tp_session *session);

/* A static message that the host is to print once for the whole link, or NULL. */
const char *tp_session_get_link_warning(const struct tp_session *session);

/* Whether the host is to lift pseudo-probes instead of lines. */
bool tp_session_uses_probes(const struct tp_session *session);

/* Runs the stage. `host` must stay valid until tp_session_finish() has returned. */
enum tp_status tp_session_run(struct tp_session *session, const struct tp_host *host,
                              struct tp_error *err);

/* In postlink, annotates the optimised module again, just before code generation. */
enum tp_status tp_session_annotate_late(struct tp_session *session, struct tp_error *err);

/* Whether postlink is to emit an address map for a module that can be recorded. */
bool tp_session_emits_address_map(const struct tp_session *session, bool is_kernel_code);

/* Looks up the symbols that the module defines in the layout index. Call it once at most, also
 * without a layout, since a later link's cache lookup repeats these queries. */
enum tp_status tp_session_get_layout_slice(struct tp_session *session, const struct tp_span *names,
                                           size_t name_count, struct tp_layout_slice *slice,
                                           struct tp_error *err);

/* What prelink's output is to carry for one function. */
struct tp_function_output {
    struct tp_span match_metadata; /* its encoded match; empty if it has none */
    struct tp_address_stub address_stub;
    const uint64_t *imports; /* the GUIDs to import wherever the function's code is */
    uint32_t import_count;
    /* Those that the module is to define, and those to import wherever the function's code is. */
    struct tp_claim_markers defined_markers, competing_markers;
};

/* What the host is to embed in its output. */
struct tp_session_output {
    /* The encoded stage payload. Prelink's goes into the bitcode, and postlink's, unless it is
     * empty, into the native object's section TP_SUMMARIES_SECTION. With full LTO, it follows
     * the payloads of the merged modules. */
    struct tp_span payload;
    const struct tp_function_output *functions; /* prelink only; by the host's index */
    uint32_t function_count;
};

enum tp_status tp_session_finish(struct tp_session *session, struct tp_session_output *output,
                                 struct tp_error *err);

#endif
