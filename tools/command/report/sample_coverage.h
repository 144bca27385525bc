/* Determines which function of a build used each record of a profile, so that every sample is
 * counted once. However many modules define a function, its record counts as used by the copy that
 * applied most of it. sample_status.h interprets the result. Everything here lives as long as the
 * summary set. */
#ifndef TP_TOOLS_COMMAND_REPORT_SAMPLE_COVERAGE_H
#define TP_TOOLS_COMMAND_REPORT_SAMPLE_COVERAGE_H

#include "io/base/map.h"
#include "io/index/build.h"
#include "tools/command/report/summary_set.h"

/* The use of a record by one function in one summary. */
struct tp_record_use {
    struct tp_match match;
    struct tp_span symbol, file;
    uint32_t line;
    size_t module_index;
    uint64_t definition_id; /* equal for the copies of one function; 0 for a use in postlink */
    uint64_t
        claimant_id; /* `definition_id` of the function, if this is its last stage's use; or 0 */
    uint64_t entry_count; /* or TP_UNKNOWN */
    bool is_linked;       /* postlink annotated this copy, and the program contains it */
};

struct tp_module_record_uses {
    struct tp_record_use *items;
    size_t count;
    struct tp_record_use *candidates; /* see record_candidates.h */
    size_t candidate_count;
    uint64_t *context_hashes; /* of the hot contexts that it used; see context_coverage.h */
    size_t context_count;
    bool has_unknown_contexts;
    bool is_outdated; /* the module was compiled with another profile */
};

struct tp_record_coverage {
    const struct tp_record_use *best_use;   /* or NULL */
    const struct tp_record_use *linked_use; /* of the copy in the program, or NULL */
    const struct tp_record_use **claims;    /* one for each function that uses it after the link */
    size_t claim_count;
    uint64_t lost_context_samples; /* see context_coverage.h */
};

struct tp_sample_coverage {
    struct tp_summary_set *set;
    struct tp_module_record_uses *module_uses; /* per module */

    /* tp_coverage_finalize() sets the rest. */
    bool uses_probes;
    size_t outdated_module_count;
    struct tp_record_table table;
    struct tp_record_coverage *records;       /* parallel to `table.records` */
    const struct tp_record_use **definitions; /* uses in prelink, one per function name */
    size_t definition_count;
    struct tp_map record_by_guid, record_by_canonical_guid, definition_by_name_guid;
};

struct tp_sample_coverage *tp_coverage_create(struct tp_summary_set *set);

/* Adds the uses in one summary of the task's module; prelink's must come first. `lookup` must be
 * new, or be the one that replayed `summary`. Tasks may call this concurrently. */
void tp_coverage_collect(struct tp_sample_coverage *coverage, struct tp_module_task *task,
                         const struct tp_summary *summary, struct tp_lookup *lookup);

/* Assigns each record of `index`, which may be NULL, to its best use. Fails if the index is
 * corrupt. The functions below require this call. */
enum tp_status tp_coverage_finalize(struct tp_sample_coverage *coverage,
                                    const struct tp_index *index, struct tp_error *err);

/* Returns the use in prelink of the function whose name has `name_guid`, or NULL. */
const struct tp_record_use *tp_coverage_find_definition(const struct tp_sample_coverage *coverage,
                                                        uint64_t name_guid);

/* Returns the record whose name or canonical name has `guid`, or NULL. */
const struct tp_record_info *tp_coverage_find_record(const struct tp_sample_coverage *coverage,
                                                     uint64_t guid);

/* The remaining functions allocate from the set's arena, so only the main thread may call them. */

/* Returns the indices of all records, by descending samples. */
uint32_t *tp_coverage_rank_records(const struct tp_sample_coverage *coverage);

/* Returns the symbol that has `guid`, or if that is unknown, `guid` in decimal. */
struct tp_span tp_coverage_get_symbol(const struct tp_sample_coverage *coverage, uint64_t guid);

/* As tp_format_source_location(), for a function of a postlink summary, which has no file or line.
 */
const char *tp_coverage_format_location(const struct tp_sample_coverage *coverage,
                                        struct tp_span symbol, uint64_t location);

#endif
