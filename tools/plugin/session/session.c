/* Each entry point sets up the arena's guard, since a failed allocation must not unwind through
 * the C++ that calls it. */
#include "tools/plugin/session/session.h"

#include "io/base/file.h"
#include "io/base/hash.h"
#include "postlink/postlink.h"
#include "prelink/address_stubs.h"
#include "prelink/prelink.h"
#include "summary/codec/codec.h"
#include "summary/codec/match_metadata.h"
#include "tools/plugin/interface/build_id.h"
#include "tools/plugin/interface/stage_inputs.h"

#include <inttypes.h>
#include <stdlib.h>

struct tp_session {
    struct tp_arena *arena;
    struct tp_settings settings;
    struct tp_stage_input_set inputs;
    struct tp_run run;
    struct tp_span prelink_summary; /* in postlink, the encoded summary from the object */
    struct tp_span merged_payloads; /* with full LTO, in its place: those of all objects */
    const char *payload_path;       /* or NULL without the setting payload-directory */
    bool lacks_profile;             /* see struct tp_stage_payload */
    struct tp_session_output output;
};

struct open_arguments {
    const struct tp_session_request *request;
    struct tp_arena *arena;
    struct tp_session *session;
};

static struct tp_span copy_span(struct tp_arena *arena, struct tp_span span)
{
    return (struct tp_span){TP_COPY(arena, char, span.data, span.size), span.size};
}

static struct tp_span concatenate_spans(struct tp_arena *arena, struct tp_span first,
                                        struct tp_span second)
{
    struct tp_buffer *out = tp_buffer_new(arena);
    tp_buffer_write_bytes(out, first.data, first.size);
    tp_buffer_write_bytes(out, second.data, second.size);
    return tp_buffer_get_span(out);
}

static enum tp_status read_environment(struct tp_session *session, struct tp_error *err)
{
    for (size_t i = 0;; i++) {
        const char *setting = getenv(tp_arena_printf(session->arena, TP_SETTING_VARIABLE, i));
        if (!setting && i == 0)
            return tp_fail(err, TP_USAGE,
                           "this command was made by 'thinprof cc' and needs the environment that "
                           "it sets; run it through 'thinprof cc', on the same machine");
        if (!setting)
            return TP_OK;
        enum tp_status status = tp_settings_parse(session->arena, &session->settings, setting, err);
        if (status)
            return status;
    }
}

static enum tp_status read_settings(struct tp_session *session,
                                    const struct tp_session_request *request, struct tp_error *err)
{
    struct tp_settings *settings = &session->settings;
    *settings = tp_settings_create_default();
    /* The setting hint-tolerance overrides clang's option. */
    if (request->misexpect_tolerance > 0)
        settings->options.hint_tolerance = TP_MIN(request->misexpect_tolerance, 100);
    enum tp_status status = TP_OK;
    for (size_t i = 0; !status && i < request->setting_count; i++)
        status = tp_settings_parse(session->arena, settings, request->settings[i], err);
    if (!status && settings->launcher)
        status = read_environment(session, err);
    if (status)
        return status;
    const char *build_id = tp_build_id_get_current(session->arena);
    if (settings->plugin && (!build_id || strcmp(settings->plugin, build_id) != 0))
        return tp_settings_fail_outdated("the installed thinprof", err);
    return tp_settings_read_lists(session->arena, settings, err);
}

static enum tp_status read_prelink_payload(struct tp_session *session, struct tp_cursor *in,
                                           struct tp_stage_payload *payload, struct tp_error *err)
{
    if (!tp_stage_payload_decode(in, payload))
        return tp_fail(err, TP_CORRUPT,
                       "%s is corrupt or from another version of thinprof; compile it again",
                       in->name);
    session->lacks_profile |= payload->has_profile && !session->inputs.index;
    return TP_OK;
}

/* The merged module has no prelink summary of its own. Its matches are in its metadata. */
static enum tp_status load_merged_payloads(struct tp_session *session, struct tp_span payloads,
                                           struct tp_error *err)
{
    session->merged_payloads = copy_span(session->arena, payloads);
    struct tp_cursor in = tp_cursor_create("the summary in one of the full-LTO objects", payloads);
    enum tp_status status = TP_OK;
    for (struct tp_stage_payload payload; !status && tp_cursor_get_remaining(&in);)
        status = read_prelink_payload(session, &in, &payload, err);
    return status;
}

static enum tp_status load_prelink_summary(struct tp_session *session,
                                           struct tp_span encoded_payload, struct tp_error *err)
{
    const struct tp_summary *summary = session->run.summary;
    const char *name = tp_arena_printf(session->arena, "the summary in the object of %.*s",
                                       TP_SPAN_ARGS(summary->module));
    struct tp_cursor in = tp_cursor_create(name, encoded_payload);
    struct tp_stage_payload payload;
    enum tp_status status = read_prelink_payload(session, &in, &payload, err);
    if (status)
        return status;
    session->prelink_summary = copy_span(session->arena, payload.prelink);
    if (!session->inputs.index)
        return TP_OK;
    session->run.encoded_prelink = session->prelink_summary;
    /* One compile runs both stages, so its object depends on the queries of both. */
    if (summary->pipeline == TP_PIPELINE_NO_LTO)
        return tp_stage_inputs_add_dependencies(&session->inputs, &payload.dependencies, err);
    return tp_summary_check(name, session->prelink_summary, err);
}

static struct tp_summary *create_summary(const struct tp_session *session,
                                         const struct tp_session_request *request)
{
    struct tp_summary *summary = TP_NEW(session->arena, struct tp_summary, 1);
    summary->stage = request->stage;
    summary->pipeline = request->pipeline;
    summary->module = copy_span(session->arena, request->module_name);
    summary->uses_probes = session->inputs.index
                               ? tp_lookup_get_profile_flags(session->inputs.lookup)->probes
                               : request->has_probes;
    summary->has_type_metadata = request->has_type_metadata;
    summary->options = session->settings.options;
    return summary;
}

static enum tp_status open_session(void *context, struct tp_error *err)
{
    struct open_arguments *arguments = context;
    const struct tp_session_request *request = arguments->request;
    struct tp_arena *arena = arguments->arena;
    struct tp_session *session = arguments->session = TP_NEW(arena, struct tp_session, 1);
    session->arena = arena;
    enum tp_status status = read_settings(session, request, err);
    if (!status)
        status = tp_stage_inputs_open(arena, &session->settings,
                                      request->index_owner ? request->index_owner->inputs.index
                                                           : nullptr,
                                      &session->inputs, err);
    if (status)
        return status;
    if (session->settings.payload_directory)
        session->payload_path = tp_stage_payload_get_path(
            arena, session->settings.payload_directory, request->module_id);
    session->run = (struct tp_run){.arena = arena,
                                   .summary = create_summary(session, request),
                                   .lookup = session->inputs.lookup,
                                   .baseline = session->inputs.baseline};
    session->run.summary->claim_marker_count = request->claim_marker_count;
    session->run.summary->claim_markers =
        TP_COPY(arena, uint64_t, request->claim_markers, request->claim_marker_count);
    if (!request->prelink_payload.size)
        return TP_OK;
    return request->pipeline == TP_PIPELINE_FULL_LTO
               ? load_merged_payloads(session, request->prelink_payload, err)
               : load_prelink_summary(session, request->prelink_payload, err);
}

enum tp_status tp_session_open(const struct tp_session_request *request,
                               struct tp_session **session, struct tp_error *err)
{
    *session = nullptr;
    struct open_arguments arguments = {.request = request, .arena = tp_arena_new()};
    if (!arguments.arena)
        return tp_fail(err, TP_NO_MEMORY, "out of memory; raise the limit");
    enum tp_status status = tp_arena_guard(arguments.arena, open_session, &arguments, err);
    if (status)
        tp_arena_free(arguments.arena);
    else
        *session = arguments.session;
    return status;
}

static enum tp_status read_requested_settings(void *context, struct tp_error *err)
{
    struct open_arguments *arguments = context;
    return read_settings(arguments->session, arguments->request, err);
}

bool tp_session_expects_profile(const char *const *settings, size_t setting_count)
{
    struct tp_session_request request = {.settings = settings, .setting_count = setting_count};
    struct tp_session session = {.arena = tp_arena_new()};
    struct open_arguments arguments = {&request, session.arena, &session};
    struct tp_error ignored;
    bool expects_profile =
        !session.arena ||
        tp_arena_guard(session.arena, read_requested_settings, &arguments, &ignored) != TP_OK ||
        session.settings.index || session.settings.profile;
    tp_arena_free(session.arena);
    return expects_profile;
}

void tp_session_close(struct tp_session *session)
{
    if (session)
        tp_arena_free(session->arena);
}

bool tp_session_is_opted_out(const struct tp_session *session)
{
    return session->settings.opt_out != nullptr;
}

bool tp_session_has_profile(const struct tp_session *session)
{
    return session->inputs.index != nullptr;
}

const char *tp_session_get_link_warning(const struct tp_session *session)
{
    bool has_payload_reader = session->settings.keep || session->payload_path;
    return session->lacks_profile && !has_payload_reader ? "thinprof: " TP_MISSING_PROFILE_WARNING
                                                         : nullptr;
}

bool tp_session_uses_probes(const struct tp_session *session)
{
    return session->run.summary->uses_probes;
}

static enum tp_status run_stage(void *context, struct tp_error *err)
{
    struct tp_run *run = context;
    return run->summary->stage == TP_STAGE_PRELINK ? tp_prelink_run(run, err)
                                                   : tp_postlink_run(run, err);
}

enum tp_status tp_session_run(struct tp_session *session, const struct tp_host *host,
                              struct tp_error *err)
{
    session->run.host = host;
    return tp_arena_guard(session->arena, run_stage, &session->run, err);
}

static enum tp_status annotate_late(void *context, struct tp_error *err)
{
    return tp_postlink_repair(context, err);
}

enum tp_status tp_session_annotate_late(struct tp_session *session, struct tp_error *err)
{
    return tp_arena_guard(session->arena, annotate_late, &session->run, err);
}

bool tp_session_emits_address_map(const struct tp_session *session, bool is_kernel_code)
{
    const char *mode = session->settings.address_map;
    return mode &&
           (strcmp(mode, "always") == 0 || (strcmp(mode, "default") == 0 && !is_kernel_code));
}

struct layout_arguments {
    const struct tp_stage_input_set *inputs;
    const struct tp_span *names;
    size_t name_count;
    struct tp_layout_slice *slice;
};

static enum tp_status query_layout(void *context, struct tp_error *)
{
    const struct layout_arguments *arguments = context;
    for (size_t i = 0; i < arguments->name_count; i++)
        tp_layout_index_add_query(arguments->inputs->layout_queries, arguments->names[i]);
    *arguments->slice = tp_stage_inputs_get_layout_slice(arguments->inputs);
    return TP_OK;
}

enum tp_status tp_session_get_layout_slice(struct tp_session *session, const struct tp_span *names,
                                           size_t name_count, struct tp_layout_slice *slice,
                                           struct tp_error *err)
{
    struct layout_arguments arguments = {&session->inputs, names, name_count, slice};
    return tp_arena_guard(session->arena, query_layout, &arguments, err);
}

/* The two files of one module differ only in their extension. */
static enum tp_status dump_summary(struct tp_session *session, const char *directory,
                                   const struct tp_stage_payload *payload, struct tp_error *err)
{
    const struct tp_summary *summary = session->run.summary;
    bool is_prelink = summary->stage == TP_STAGE_PRELINK;
    uint64_t hash = tp_hash_bytes(0, payload->prelink.size ? payload->prelink : payload->postlink);
    const char *path =
        tp_arena_printf(session->arena, "%s/%.*s-%016" PRIx64 ".%s", directory,
                        TP_SPAN_ARGS(summary->module), hash, is_prelink ? "prelink" : "postlink");
    enum tp_status status = tp_file_make_directory(directory, err);
    return status ? status
                  : tp_file_write(path, is_prelink ? payload->prelink : payload->postlink, err);
}

static struct tp_function_output describe_function(struct tp_arena *arena,
                                                   const struct tp_function *function)
{
    struct tp_function_output output = {.address_stub = tp_address_stub_describe(arena, function)};
    if (function->match && function->flags & TP_FUNCTION_DEFINED) {
        output.match_metadata = tp_match_metadata_encode(arena, function->match);
        output.defined_markers = tp_claim_markers_get_defined(function->match);
        output.competing_markers = tp_claim_markers_get_competing(function->match);
    }
    output.imports = tp_address_stubs_extend_imports(arena, function, &output.import_count);
    return output;
}

static void describe_functions(struct tp_session *session)
{
    const struct tp_summary *summary = session->run.summary;
    struct tp_function_output *outputs =
        TP_NEW(session->arena, struct tp_function_output, summary->function_count);
    for (uint32_t i = 0; i < summary->function_count; i++)
        outputs[i] = describe_function(session->arena, summary->functions[i]);
    session->output.functions = outputs;
    session->output.function_count = summary->function_count;
}

/* A function that is neither defined nor callable occurs only in inline stacks. */
static uint64_t count_samples(const struct tp_summary *summary)
{
    uint64_t sample_count = 0;
    for (uint32_t i = 0; i < summary->function_count; i++) {
        const struct tp_function *function = summary->functions[i];
        if (function->match && tp_match_is_usable(function->match) &&
            (function->flags & TP_FUNCTION_DEFINED || !(function->flags & TP_FUNCTION_CALLABLE)))
            sample_count = tp_count_add(sample_count, function->match->total_samples);
    }
    return sample_count;
}

static enum tp_status finish_prelink(struct tp_session *session, struct tp_stage_payload *payload,
                                     const char *directory, struct tp_error *err)
{
    payload->prelink = tp_summary_encode(session->arena, session->run.summary);
    describe_functions(session);
    session->output.payload = tp_stage_payload_encode(session->arena, payload);
    return directory ? dump_summary(session, directory, payload, err) : TP_OK;
}

static enum tp_status finish_postlink(struct tp_session *session, struct tp_stage_payload *payload,
                                      const char *directory, struct tp_error *err)
{
    bool embeds_payload =
        session->settings.keep || session->run.summary->pipeline == TP_PIPELINE_NO_LTO;
    if (!embeds_payload && !session->payload_path && !directory)
        return TP_OK;
    payload->prelink = session->prelink_summary;
    payload->postlink = tp_summary_encode(session->arena, session->run.summary);
    payload->sample_count = count_samples(session->run.summary);
    struct tp_span encoded = concatenate_spans(session->arena, session->merged_payloads,
                                               tp_stage_payload_encode(session->arena, payload));
    if (embeds_payload)
        session->output.payload = encoded;
    enum tp_status status =
        session->payload_path ? tp_file_write(session->payload_path, encoded, err) : TP_OK;
    return !status && directory ? dump_summary(session, directory, payload, err) : status;
}

static enum tp_status finish_stage(void *context, struct tp_error *err)
{
    struct tp_session *session = context;
    struct tp_stage_payload payload = {.has_profile = tp_session_has_profile(session),
                                       .lacks_profile = session->lacks_profile};
    enum tp_status status =
        tp_stage_inputs_get_dependencies(&session->inputs, &payload.dependencies, err);
    if (status)
        return status;
    const char *directory = getenv("THINPROF_DUMP");
    if (directory && !*directory)
        directory = nullptr;
    return session->run.summary->stage == TP_STAGE_PRELINK
               ? finish_prelink(session, &payload, directory, err)
               : finish_postlink(session, &payload, directory, err);
}

enum tp_status tp_session_finish(struct tp_session *session, struct tp_session_output *output,
                                 struct tp_error *err)
{
    enum tp_status status = tp_arena_guard(session->arena, finish_stage, session, err);
    *output = session->output;
    return status;
}
