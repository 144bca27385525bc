/* Sends every read of an index through a query log, which caches and digests the results. */
#include "io/index/lookup.h"

#include "io/base/hash.h"
#include "io/index/call_context.h"
#include "io/index/name_resolution.h"
#include "io/index/query_list.h"
#include "io/index/query_log.h"
#include "io/index/record.h"
#include "io/profile/profile_summary.h"

/* These values are stored in caches. */
enum query_kind {
    QUERY_RESOLVE_NAME,
    QUERY_KNOWN_COLD,
    QUERY_SIMILAR,
    QUERY_RECORD,
    QUERY_PROFILE_FLAGS,
    QUERY_THRESHOLDS,
    QUERY_OUT_OF_LINE,
    QUERY_CALLERS,
    QUERY_CALL_CONTEXT,
    QUERY_TOKEN_KEY,
    QUERY_NAME,
    QUERY_VERSION,
    QUERY_PRELINK_DIGEST,
    QUERY_VIEW, /* the highest kind, so that a replay evaluates it first */
    QUERY_KIND_COUNT
};

struct query_result {
    /* Evaluating a query reads only the digest of an entry's value, so that a replay decodes
     * nothing. The value is decoded on first use. */
    bool is_decoded;
    union {
        struct tp_binding binding;
        bool is_true;
        struct tp_span name;
        const struct tp_guid_list *guids;
        const struct tp_record *record;
        const struct tp_thresholds *thresholds;
        struct {
            const struct tp_call_context *call_context;
            const struct tp_node *call_context_node;
        };
    };
};

struct tp_lookup {
    struct tp_access_log accesses;
    struct tp_query_log *queries;
    struct tp_profile_flags profile_flags;
    bool is_view_fixed; /* a view is selected, or a query has been evaluated without one */
};

enum tp_status tp_index_open(struct tp_arena *arena, const char *path,
                             const struct tp_index **index, struct tp_error *err)
{
    struct tp_input input = {.name = path};
    enum tp_status status = tp_file_map(arena, path, &input.bytes, err);
    if (status == TP_NOT_FOUND)
        return tp_fail(err, status,
                       "%s: the profile's index is missing; run 'thinprof flags' again", path);
    return status == TP_OK ? tp_table_open(arena, input, index, err) : status;
}

/* The store_ functions fill in `result` and return its hash. */
static uint64_t store_binding(struct query_result *result, struct tp_binding binding)
{
    result->binding = binding;
    return tp_hash_add(tp_hash_add(binding.kind, binding.function_id.guid),
                       binding.function_id.canonical_guid);
}

static uint64_t store_guids(struct query_result *result, struct tp_arena *arena,
                            struct tp_guid_list list)
{
    static const struct tp_guid_list empty_list;
    result->guids = list.count ? TP_COPY(arena, struct tp_guid_list, &list, 1) : &empty_list;
    uint64_t hash = 0;
    for (uint32_t i = 0; i < list.count; i++)
        hash = tp_hash_add(hash, list.guids[i]);
    return hash;
}

static uint64_t store_name(struct query_result *result, struct tp_span name)
{
    result->name = name;
    return tp_hash_bytes(0, name);
}

static uint64_t store_bool(struct query_result *result, bool value)
{
    result->is_true = value;
    return value;
}

static uint64_t evaluate_query(void *context, struct tp_query query, void *result)
{
    struct tp_lookup *lookup = context;
    struct tp_access_log *log = &lookup->accesses;
    if (query.kind == QUERY_VIEW && !lookup->is_view_fixed)
        tp_access_log_select_view(log, tp_query_get_u64(query));
    lookup->is_view_fixed |= query.kind != QUERY_PROFILE_FLAGS;
    switch (query.kind) {
    case QUERY_RESOLVE_NAME:
        return store_binding(result, tp_resolver_resolve_name(log, query.argument));
    case QUERY_KNOWN_COLD:
        return store_bool(result, tp_resolver_is_known_cold(log, query.argument));
    case QUERY_OUT_OF_LINE:
        return store_bool(result, tp_resolver_has_out_of_line_instance(log, query.argument));
    case QUERY_SIMILAR:
        return store_guids(result, log->arena, tp_resolver_find_similar(log, query.argument));
    case QUERY_CALLERS:
        return store_guids(result, log->arena,
                           tp_resolver_find_callers(log, tp_query_get_u64(query)));
    case QUERY_TOKEN_KEY:
        return store_guids(result, log->arena,
                           tp_resolver_find_by_token_key(log, tp_query_get_u64(query)));
    case QUERY_NAME:
        return store_name(result, tp_resolver_get_name(log, tp_query_get_u64(query)));
    case QUERY_VERSION:
        return store_bool(result,
                          tp_access_log_has_entry(log, TP_ENTRY_VERSION, tp_query_get_u64(query)));
    case QUERY_RECORD:
        return tp_access_log_get_digest(log, TP_ENTRY_RECORD, tp_query_get_u64(query));
    case QUERY_PRELINK_DIGEST:
        return store_bool(
            result, tp_access_log_has_entry(log, TP_ENTRY_PRELINK_DIGEST, tp_query_get_u64(query)));
    case QUERY_CALL_CONTEXT:
        return tp_access_log_get_digest(log, TP_ENTRY_CALL_CONTEXT, tp_query_get_u64(query));
    case QUERY_PROFILE_FLAGS:
        return tp_profile_flags_pack(&lookup->profile_flags);
    case QUERY_THRESHOLDS:
        return tp_access_log_get_digest(log, TP_ENTRY_THRESHOLDS, 0);
    default: /* a job depends on what it reads through its view, and not on which view that is */
        return 0;
    }
}

struct tp_lookup *tp_lookup_new(struct tp_arena *arena, const struct tp_index *index)
{
    struct tp_lookup *lookup = TP_NEW(arena, struct tp_lookup, 1);
    lookup->accesses = tp_access_log_create(arena, index);
    lookup->queries = tp_query_log_new(arena, (struct tp_query_evaluator){
                                                  .evaluate = evaluate_query,
                                                  .context = lookup,
                                                  .result_size_bytes = sizeof(struct query_result),
                                                  .kind_count = QUERY_KIND_COUNT,
                                              });
    if (index)
        lookup->profile_flags = index->profile_flags;
    return lookup;
}

static struct query_result *query_by_name(struct tp_lookup *lookup, enum query_kind kind,
                                          struct tp_span name)
{
    return tp_query_log_get_result(lookup->queries, kind, name);
}

static struct query_result *query_by_guid(struct tp_lookup *lookup, enum query_kind kind,
                                          uint64_t guid)
{
    return tp_query_log_get_result_u64(lookup->queries, kind, guid);
}

void tp_lookup_select_view(struct tp_lookup *lookup, uint64_t job_key)
{
    if (!lookup->is_view_fixed)
        query_by_guid(lookup, QUERY_VIEW, job_key);
}

struct tp_binding tp_lookup_resolve_name(struct tp_lookup *lookup, struct tp_span name)
{
    return query_by_name(lookup, QUERY_RESOLVE_NAME, name)->binding;
}

bool tp_lookup_is_known_cold(struct tp_lookup *lookup, struct tp_span name)
{
    return query_by_name(lookup, QUERY_KNOWN_COLD, name)->is_true;
}

bool tp_lookup_has_out_of_line_instance(struct tp_lookup *lookup, struct tp_span name)
{
    return query_by_name(lookup, QUERY_OUT_OF_LINE, name)->is_true;
}

struct tp_guid_list tp_lookup_find_similar(struct tp_lookup *lookup, struct tp_span name)
{
    return *query_by_name(lookup, QUERY_SIMILAR, name)->guids;
}

struct tp_guid_list tp_lookup_find_callers(struct tp_lookup *lookup, uint64_t canonical_guid)
{
    return *query_by_guid(lookup, QUERY_CALLERS, canonical_guid)->guids;
}

struct tp_guid_list tp_lookup_find_by_token_key(struct tp_lookup *lookup, uint64_t key)
{
    return *query_by_guid(lookup, QUERY_TOKEN_KEY, key)->guids;
}

struct tp_span tp_lookup_get_name(struct tp_lookup *lookup, uint64_t guid)
{
    return query_by_guid(lookup, QUERY_NAME, guid)->name;
}

bool tp_lookup_has_version(struct tp_lookup *lookup, uint64_t token_hash)
{
    return query_by_guid(lookup, QUERY_VERSION, token_hash)->is_true;
}

bool tp_lookup_has_profile(const struct tp_lookup *lookup)
{
    return lookup->accesses.index != nullptr;
}

const struct tp_profile_flags *tp_lookup_get_profile_flags(struct tp_lookup *lookup)
{
    query_by_name(lookup, QUERY_PROFILE_FLAGS, tp_span_from_string(""));
    return &lookup->profile_flags;
}

static const struct tp_record *decode_record(struct tp_access_log *log, uint64_t guid)
{
    struct tp_span value;
    if (!tp_access_log_read_value(log, TP_ENTRY_RECORD, guid, &value))
        return nullptr;
    struct tp_record *record = TP_NEW(log->arena, struct tp_record, 1);
    record->digest = tp_access_log_get_digest(log, TP_ENTRY_RECORD, guid);
    bool is_valid = tp_record_decode(log->arena, value, record);
    log->is_corrupt |= !is_valid;
    return is_valid ? record : nullptr;
}

const struct tp_record *tp_lookup_get_record(struct tp_lookup *lookup, uint64_t guid)
{
    struct query_result *result = query_by_guid(lookup, QUERY_RECORD, guid);
    if (!result->is_decoded)
        result->record = decode_record(&lookup->accesses, guid);
    result->is_decoded = true;
    return result->record;
}

bool tp_lookup_is_prelink_digest(struct tp_lookup *lookup, uint64_t record_digest)
{
    return query_by_guid(lookup, QUERY_PRELINK_DIGEST, record_digest)->is_true;
}

static const struct tp_call_context *decode_call_context(struct tp_access_log *log, uint64_t key)
{
    struct tp_span value;
    if (!tp_access_log_read_value(log, TP_ENTRY_CALL_CONTEXT, key, &value))
        return nullptr;
    struct tp_call_context *context = TP_NEW(log->arena, struct tp_call_context, 1);
    bool is_valid = tp_call_context_decode(log->arena, value, context);
    log->is_corrupt |= !is_valid;
    return is_valid ? context : nullptr;
}

const struct tp_node *tp_lookup_get_call_context(struct tp_lookup *lookup, uint64_t key,
                                                 const struct tp_record *callee)
{
    struct query_result *result = query_by_guid(lookup, QUERY_CALL_CONTEXT, key);
    if (!result->is_decoded)
        result->call_context = decode_call_context(&lookup->accesses, key);
    result->is_decoded = true;
    if (!result->call_context || result->call_context->callee_guid != callee->function.guid ||
        !callee->base_profile)
        return nullptr;
    if (!result->call_context_node)
        result->call_context_node = tp_call_context_apply(
            lookup->accesses.arena, result->call_context, callee->base_profile);
    return result->call_context_node;
}

/* If the index has no thresholds, returns those of an empty profile, which LLVM also accepts. */
static const struct tp_thresholds *decode_thresholds(struct tp_access_log *log)
{
    struct tp_thresholds *thresholds = TP_NEW(log->arena, struct tp_thresholds, 1);
    struct tp_span value;
    if (tp_access_log_read_value(log, TP_ENTRY_THRESHOLDS, 0, &value)) {
        struct tp_cursor in = tp_cursor_create("thresholds", value);
        if (tp_thresholds_decode(&in, thresholds))
            return thresholds;
        log->is_corrupt = true;
    }
    *thresholds = tp_profile_summarize(tp_profile_new(log->arena));
    return thresholds;
}

const struct tp_thresholds *tp_lookup_get_thresholds(struct tp_lookup *lookup)
{
    struct query_result *result = query_by_name(lookup, QUERY_THRESHOLDS, tp_span_from_string(""));
    if (!result->is_decoded)
        result->thresholds = decode_thresholds(&lookup->accesses);
    result->is_decoded = true;
    return result->thresholds;
}

uint64_t tp_lookup_get_digest(const struct tp_lookup *lookup)
{
    return tp_query_log_get_digest(lookup->queries);
}

enum tp_status tp_lookup_get_status(const struct tp_lookup *lookup, struct tp_error *err)
{
    const struct tp_access_log *log = &lookup->accesses;
    return log->is_corrupt ? tp_table_fail_corrupt(log->index->file.name, err) : TP_OK;
}

struct tp_span tp_lookup_encode_queries(const struct tp_lookup *lookup)
{
    return tp_query_log_encode(lookup->queries);
}

bool tp_lookup_replay_queries(struct tp_lookup *lookup, struct tp_span queries)
{
    return tp_query_log_replay(lookup->queries, queries);
}

struct tp_span tp_lookup_extract_index(const struct tp_lookup *lookup)
{
    return tp_access_log_extract_index(&lookup->accesses);
}

static struct tp_span read_record_name(struct tp_access_log *log, uint64_t guid)
{
    struct tp_span value;
    struct tp_record record;
    return tp_access_log_read_value(log, TP_ENTRY_RECORD, guid, &value) &&
                   tp_record_decode(nullptr, value, &record)
               ? record.name
               : (struct tp_span){};
}

static struct tp_listed_query describe_query(struct tp_access_log *log, struct tp_query query)
{
    switch (query.kind) {
    case QUERY_RECORD:
        return (struct tp_listed_query){.subject = TP_QUERY_SUBJECT_RECORD,
                                        .guid = tp_query_get_u64(query),
                                        .name = read_record_name(log, tp_query_get_u64(query))};
    case QUERY_RESOLVE_NAME:
    case QUERY_KNOWN_COLD:
    case QUERY_OUT_OF_LINE:
        return (struct tp_listed_query){.subject = TP_QUERY_SUBJECT_NAME, .name = query.argument};
    case QUERY_THRESHOLDS:
        return (struct tp_listed_query){.subject = TP_QUERY_SUBJECT_THRESHOLDS};
    case QUERY_PROFILE_FLAGS:
        return (struct tp_listed_query){.subject = TP_QUERY_SUBJECT_FLAGS};
    default:
        return (struct tp_listed_query){.subject = TP_QUERY_SUBJECT_OTHER};
    }
}

const struct tp_listed_query *tp_lookup_list_queries(struct tp_lookup *lookup,
                                                     uint32_t *query_count)
{
    const struct tp_logged_query *entries = tp_query_log_get_entries(lookup->queries, query_count);
    struct tp_listed_query *queries =
        TP_NEW(lookup->accesses.arena, struct tp_listed_query, *query_count);
    for (uint32_t i = 0; i < *query_count; i++) {
        queries[i] = describe_query(&lookup->accesses, entries[i].query);
        queries[i].query_hash = entries[i].query_hash;
        queries[i].result_hash = entries[i].result_hash;
    }
    return queries;
}

struct tp_access_log *tp_lookup_get_access_log(struct tp_lookup *lookup)
{
    return &lookup->accesses;
}
