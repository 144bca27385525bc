/* One thread's view of an index. A lookup decodes only the requested records, each once, and keeps
 * a digest of its queries and their results: a stage that gets the same results does the same work.
 *
 * This header is installed, so it must compile as C17 and as C++. */
#ifndef TP_IO_INDEX_LOOKUP_H
#define TP_IO_INDEX_LOOKUP_H

#include "io/base/arena.h"
#include "io/index/samples.h"

struct tp_index;
struct tp_lookup;

/* Maps an index file in constant time. `*index` lives as long as `arena`, and threads may share it.
 * Fails with TP_NOT_FOUND, TP_CORRUPT, or TP_UNSUPPORTED for a newer version. */
enum tp_status tp_index_open(struct tp_arena *arena, const char *path,
                             const struct tp_index **index, struct tp_error *err);

/* The lookup and its results live as long as `arena`. A NULL `index` is an empty profile. */
struct tp_lookup *tp_lookup_new(struct tp_arena *arena, const struct tp_index *index);

/* Makes the queries those of the compile or backend `job_key`, for which `thinprof refresh` may
 * have retained a view of an earlier profile. Each stage calls this first. It has no effect after
 * an earlier call, or after any query but that of the profile's flags. */
void tp_lookup_select_view(struct tp_lookup *lookup, uint64_t job_key);

/* False for a NULL index. */
bool tp_lookup_has_profile(const struct tp_lookup *lookup);

/* Finds the record of the symbol `name`, without decoding it. */
struct tp_binding tp_lookup_resolve_name(struct tp_lookup *lookup, struct tp_span name);

/* Returns NULL if the record is absent or corrupt; tp_lookup_get_status() tells which. */
const struct tp_record *tp_lookup_get_record(struct tp_lookup *lookup, uint64_t guid);

/* Whether `record_digest` is that of an earlier record which a compile's view retains, and which
 * has the locations of the current one. */
bool tp_lookup_is_prelink_digest(struct tp_lookup *lookup, uint64_t record_digest);

/* Returns the base profile of `callee` with only the counts that ran under one call. `key` is the
 * `value` of a TP_RECORDED_EXECUTIONS value at that call. Returns NULL if the key belongs to
 * another callee. */
const struct tp_node *tp_lookup_get_call_context(struct tp_lookup *lookup, uint64_t key,
                                                 const struct tp_record *callee);

/* Finds candidates for a renamed function: the other records with the same unqualified name as
 * `name`, ignoring parameters, template arguments and suffixes. If there are more than
 * TP_MAX_GROUP_SIZE, finds those that also have the same innermost class or namespace; if there are
 * still too many, finds none. */
struct tp_guid_list tp_lookup_find_similar(struct tp_lookup *lookup, struct tp_span name);

/* Finds the records of at least TP_MIN_RENAME_CANDIDATE_SAMPLES that call or inline the function
 * `canonical_guid`, or none if there are more than TP_MAX_GROUP_SIZE. */
struct tp_guid_list tp_lookup_find_callers(struct tp_lookup *lookup, uint64_t canonical_guid);

/* Finds the records whose mangled names have the token key `key`, or none if there are more than
 * TP_MAX_GROUP_SIZE. docs/internals/stale-matching.md defines keys and version tokens. */
struct tp_guid_list tp_lookup_find_by_token_key(struct tp_lookup *lookup, uint64_t key);

/* The name of the record `guid`, or an empty span. The result does not depend on its samples. */
struct tp_span tp_lookup_get_name(struct tp_lookup *lookup, uint64_t guid);

/* Whether a name in the profile or in its symbol list has the version token `token_hash`. */
bool tp_lookup_has_version(struct tp_lookup *lookup, uint64_t token_hash);

/* Whether the profile's symbol list contains `name`, which is neither sampled nor a call target. */
bool tp_lookup_is_known_cold(struct tp_lookup *lookup, struct tp_span name);

/* Whether the profile may have a top-level instance of `name`. The result depends neither on counts
 * nor on inlined instances. */
bool tp_lookup_has_out_of_line_instance(struct tp_lookup *lookup, struct tp_span name);

const struct tp_profile_flags *tp_lookup_get_profile_flags(struct tp_lookup *lookup);

/* The thresholds differ in nearly every profile, and so does the digest after this call. Call it
 * only for code that has samples. */
const struct tp_thresholds *tp_lookup_get_thresholds(struct tp_lookup *lookup);

/* A digest of the distinct queries so far and their results, independent of their order. */
uint64_t tp_lookup_get_digest(const struct tp_lookup *lookup);

/* Serializes the distinct queries so far, independently of their order. */
struct tp_span tp_lookup_encode_queries(const struct tp_lookup *lookup);

/* Evaluates serialized queries without decoding any record. On a new lookup, the digest is then
 * what it would be after the stage that made them. Returns false if `queries` is corrupt. */
bool tp_lookup_replay_queries(struct tp_lookup *lookup, struct tp_span queries);

/* The bytes of a small index that gives the same results for the queries so far. */
struct tp_span tp_lookup_extract_index(const struct tp_lookup *lookup);

/* TP_CORRUPT if any query has read a corrupt part of the index. */
enum tp_status tp_lookup_get_status(const struct tp_lookup *lookup, struct tp_error *err);

#endif
