/* The match of a record's best use tells how much of the record fits the function. Of that part,
 * the hot contexts that no module used are lost, and the rest reached weights. */
#include "tools/command/report/sample_status.h"

#include "tools/command/report/record_candidates.h"

static const struct {
    const char *name, *label, *remedy;
    const char *remedy_with_baseline; /* if it differs */
} descriptions[TP_SAMPLE_STATUS_COUNT] = {
    {.name = "applied", .label = "applied", .remedy = ""},
    {.name = "recovered", .label = "recovered by matching", .remedy = ""},
    {.name = "unplaced",
     .label = "on lines that hold no code",
     .remedy = "a few are normal; if many, compile with the profiled build's macros and "
               "-fdebug-info-for-profiling"},
    {.name = "stale",
     .label = "dropped as too stale",
     .remedy = "profile again, or give --baseline the summaries of the profiled build",
     .remedy_with_baseline = "profile again"},
    {.name = "no_debug_info",
     .label = "lost for lack of debug information",
     .remedy = "compile with -gline-tables-only or -g, and remove any nodebug attribute"},
    {.name = "ambiguous",
     .label = "fit for several functions or records",
     .remedy = "profile and build with -funique-internal-linkage-names, or give --baseline",
     .remedy_with_baseline = "profile and build with -funique-internal-linkage-names"},
    {.name = "excluded",
     .label = "excluded",
     .remedy = "check --only, --exclude and -fno-profile-sample-use, and compile the file with "
               "thinprof's flags"},
    {.name = "absent",
     .label = "in no function of this build",
     .remedy = "if the code is yours, compile it with thinprof, --profile and -O1 or higher; if it "
               "was renamed, give --baseline",
     .remedy_with_baseline = "if the code is yours, compile it with thinprof, --profile and -O1 or "
                             "higher; if it was renamed, profile again"},
    {.name = "lost_context",
     .label = "in hot contexts that were not inlined again",
     .remedy = "raise --inline-growth if that is the listed reason; otherwise the call or its "
               "caller has changed or cannot be inlined, so profile this build"},
    {.name = "name_mismatch",
     .label = "under another name of a static function",
     .remedy = "use -funique-internal-linkage-names in both the profiled build and this one, or "
               "in neither"},
};

static enum tp_sample_status get_mismatch_status(const struct tp_record_use *use)
{
    static const enum tp_sample_status statuses[TP_MATCH_STATE_COUNT] = {
        [TP_MATCH_NONE] = TP_SAMPLES_NAME_MISMATCH, /* see record_candidates.h */
        [TP_MATCH_FRESH] = TP_SAMPLES_UNPLACED,
        [TP_MATCH_MOVED] = TP_SAMPLES_STALE,
        [TP_MATCH_DROPPED] = TP_SAMPLES_STALE,
        [TP_MATCH_AMBIGUOUS] = TP_SAMPLES_AMBIGUOUS,
        [TP_MATCH_NO_DEBUG_INFO] = TP_SAMPLES_NO_DEBUG_INFO,
        [TP_MATCH_EXCLUDED] = TP_SAMPLES_EXCLUDED};
    return use ? statuses[use->match.state] : TP_SAMPLES_ABSENT;
}

struct tp_sample_split tp_coverage_split_samples(const struct tp_sample_coverage *coverage,
                                                 uint32_t record_index)
{
    const struct tp_record_coverage *record = &coverage->records[record_index];
    struct tp_match match = record->best_use ? record->best_use->match : (struct tp_match){};
    uint64_t total = coverage->table.records[record_index].self_samples;
    uint64_t matched = tp_match_is_usable(&match) ? TP_MIN(match.applied_samples, total) : 0;
    double matched_fraction = (double)matched / (double)TP_MAX(total, 1);
    uint64_t lost = tp_count_round(matched_fraction * (double)record->lost_context_samples);
    lost = TP_MIN(lost, matched);
    bool is_recovered = match.state == TP_MATCH_MOVED || match.renamed;
    struct tp_sample_split split = {};
    split.samples[get_mismatch_status(record->best_use)] = total - matched;
    split.samples[TP_SAMPLES_LOST_CONTEXT] = lost;
    split.samples[is_recovered ? TP_SAMPLES_RECOVERED : TP_SAMPLES_APPLIED] = matched - lost;
    return split;
}

enum tp_sample_status tp_sample_split_get_main_status(const struct tp_sample_split *split)
{
    enum tp_sample_status end =
        tp_sample_split_get_used(split) ? TP_SAMPLES_UNPLACED : TP_SAMPLE_STATUS_COUNT;
    enum tp_sample_status largest = TP_SAMPLES_APPLIED;
    for (enum tp_sample_status status = 0; status < end; status++)
        if (split->samples[status] > split->samples[largest])
            largest = status;
    return largest;
}

const char *tp_sample_status_get_name(enum tp_sample_status status)
{
    return descriptions[status].name;
}

const char *tp_sample_status_get_label(enum tp_sample_status status)
{
    return descriptions[status].label;
}

/* Returns NULL unless the function's name is the cause of the loss. */
static const char *get_naming_remedy(const struct tp_sample_coverage *coverage,
                                     enum tp_sample_status status, uint32_t record_index)
{
    const struct tp_record_use *use = coverage->records[record_index].best_use;
    if (status == TP_SAMPLES_NAME_MISMATCH)
        return tp_symbol_has_uniq_suffix(use->symbol)
                   ? "the profiled build lacked -funique-internal-linkage-names; profile again "
                     "with it, or compile without it"
                   : "compile with -funique-internal-linkage-names, as the profiled build did";
    if (status == TP_SAMPLES_AMBIGUOUS && use->match.candidate_count)
        return "several functions or records fit this rename; profile again, or name the pair in "
               "--remapping-file";
    return nullptr;
}

const char *tp_coverage_get_remedy(const struct tp_sample_coverage *coverage,
                                   enum tp_sample_status status, uint32_t record_index)
{
    const char *remedy =
        record_index == TP_NONE ? nullptr : get_naming_remedy(coverage, status, record_index);
    if (status == TP_SAMPLES_ABSENT && coverage->outdated_module_count)
        remedy = "first recompile the objects that were compiled with another profile, since those "
                 "without LTO keep it";
    if (!remedy && coverage->set->baseline.size)
        remedy = descriptions[status].remedy_with_baseline;
    return remedy ? remedy : descriptions[status].remedy;
}
