/* A traced profile states its own sampling error. Any other is judged from its summary of counts: a
 * count of n has a relative sampling error of at least 1/sqrt(n), so a profile can be shown to be
 * too small, but one whose counts were multiplied by a constant passes for a larger one. */
#include "tools/command/report/profile_report.h"

#include "io/index/build.h"
#include "io/index/provenance.h"
#include "io/profile/recording_quality.h"
#include "tools/command/report/format.h"

/* The count at which the sampling error falls to 10%. */
constexpr uint64_t MIN_PRECISE_COUNT = 100;

/* The hottest part of the samples, per million, whose locations must have that count. */
constexpr uint32_t PRECISE_PER_MILLION = 900'000;

/* Of recorded objects, `origin` names this many. */
constexpr uint32_t MAX_NAMED_OBJECTS = 3;

struct sufficiency {
    bool is_sufficient;
    const char *description;
};

static const char *describe_kind(struct tp_arena *arena, const struct tp_profile_flags *flags)
{
    return tp_arena_printf(arena, "%s%s%s%s%s", flags->probes ? "pseudo-probes" : "line offsets",
                           flags->contexts || flags->preinlined ? ", context-sensitive" : "",
                           flags->fs_discriminators ? ", flow-sensitive" : "",
                           flags->partial ? ", partial" : "",
                           flags->md5_names ? ", MD5 names" : "");
}

/* Returns the lowest count among the hottest PRECISE_PER_MILLION of the samples. */
static uint64_t find_cutoff_count(const struct tp_thresholds *thresholds)
{
    for (uint32_t i = 0; i < thresholds->cutoff_count; i++)
        if (thresholds->cutoffs[i].per_million >= PRECISE_PER_MILLION)
            return thresholds->cutoffs[i].min_count;
    return 0;
}

static struct sufficiency judge_counts(struct tp_arena *arena, uint64_t cutoff_count)
{
    if (cutoff_count == 0)
        return (struct sufficiency){false, "Too few samples: the profile has none."};
    const char *evidence =
        tp_arena_printf(arena, "the hottest %u%% are on locations with a count of %s or more",
                        PRECISE_PER_MILLION / 10'000, tp_format_count(arena, cutoff_count));
    if (cutoff_count >= MIN_PRECISE_COUNT)
        return (struct sufficiency){
            true,
            tp_arena_printf(arena, "Enough samples, unless counts were scaled: %s.", evidence)};
    uint64_t factor = (MIN_PRECISE_COUNT + cutoff_count - 1) / cutoff_count;
    return (struct sufficiency){
        false, tp_arena_printf(arena, "Too few samples: %s; record about %s times as many.",
                               evidence, tp_format_count(arena, factor))};
}

static struct sufficiency judge_trace(struct tp_arena *arena,
                                      const struct tp_recording_section *provenance)
{
    struct tp_recording_quality quality = tp_recording_get_quality(provenance);
    const char *evidence =
        tp_arena_printf(arena, "%s instructions, %s",
                        tp_format_count(arena, provenance->estimated_instruction_count),
                        provenance->error_instruction_count == 0
                            ? "counted exactly"
                            : tp_arena_printf(arena, "with a sampling error of %.1f points",
                                              quality.error_percent));
    if (!quality.advice)
        return (struct sufficiency){true, tp_arena_printf(arena, "Enough samples: %s.", evidence)};
    return (struct sufficiency){
        false, tp_arena_printf(arena, "Too few samples: %s; %s.", evidence, quality.advice)};
}

static const char *describe_origin(struct tp_arena *arena,
                                   const struct tp_recording_section *provenance)
{
    if (provenance->run_count == 0)
        return "It has no recording section, so its origin is unknown.";
    const char *names = "";
    for (uint32_t i = 0; i < TP_MIN(provenance->object_count, MAX_NAMED_OBJECTS); i++)
        names = tp_arena_printf(arena, "%s%s%s", names, i ? ", " : " of ",
                                tp_format_printable(arena, provenance->objects[i].name));
    if (provenance->object_count > MAX_NAMED_OBJECTS)
        names = tp_arena_printf(arena, "%s and %u more", names,
                                provenance->object_count - MAX_NAMED_OBJECTS);
    return tp_arena_printf(arena, "Recorded by %s, in %s run%s%s.",
                           tp_recording_method_get_name(provenance->method),
                           tp_format_count(arena, provenance->run_count),
                           provenance->run_count == 1 ? "" : "s", names);
}

static json_t *describe_recording(struct tp_arena *arena,
                                  const struct tp_recording_section *provenance)
{
    json_t *recording = json_object(), *objects = json_array();
    for (uint32_t i = 0; i < provenance->object_count; i++)
        tp_json_add_members(tp_json_append_row(objects), "{so so}", "name",
                            tp_json_make_string(arena, provenance->objects[i].name), "build_id",
                            tp_json_make_string(arena, provenance->objects[i].build_id));
    tp_json_add_members(
        recording, "{ss so so so}", "method", tp_recording_method_get_name(provenance->method),
        "runs", tp_json_make_count(provenance->run_count), "observed_instructions",
        tp_json_make_count(provenance->observed_instruction_count), "objects", objects);
    struct tp_recording_quality quality = tp_recording_get_quality(provenance);
    if (provenance->method == TP_RECORDING_TRACE)
        tp_json_add_members(recording, "{so ss sf}", "estimated_instructions",
                            tp_json_make_count(provenance->estimated_instruction_count), "quality",
                            quality.rating, "error_percent", quality.error_percent);
    return recording;
}

/* The result has no runs if `thinprof record` did not write the profile. */
static struct tp_recording_section read_provenance(const struct tp_summary_set *set,
                                                   const struct tp_index *index)
{
    struct tp_recording_section provenance;
    struct tp_error err;
    enum tp_status status = tp_index_read_provenance(set->arena, index, &provenance, &err);
    if (status != TP_OK && status != TP_NOT_FOUND)
        tp_json_report_add_warning(set->arena, set->document, err.message);
    return status == TP_OK ? provenance : (struct tp_recording_section){};
}

/* The directory has the file name only of the latest link's profile. Others go by their index. */
static const char *get_build_profile_name(const struct tp_summary_set *set)
{
    const char *index_name = set->directory.programs[0].index_name;
    struct tp_latest_profile latest =
        tp_summary_directory_read_latest_profile(set->arena, set->directory.path);
    return latest.file_name && strcmp(latest.index_name, index_name) == 0
               ? latest.file_name
               : tp_arena_printf(set->arena, "profiles/%s", index_name);
}

void tp_profile_report_add(const struct tp_summary_set *set, const struct tp_index *index,
                           const char *path)
{
    struct tp_arena *arena = set->arena;
    struct tp_lookup *lookup = tp_lookup_new(arena, index);
    const struct tp_thresholds *thresholds = tp_lookup_get_thresholds(lookup);
    uint64_t cutoff_count = find_cutoff_count(thresholds);
    struct tp_recording_section provenance = read_provenance(set, index);
    struct sufficiency sufficiency = provenance.run_count && provenance.method == TP_RECORDING_TRACE
                                         ? judge_trace(arena, &provenance)
                                         : judge_counts(arena, cutoff_count);
    const char *name = path ? path : get_build_profile_name(set);
    json_t *profile = json_object();
    tp_json_add_members(profile, "{so ss ss so* so so sb ss}", "file",
                        tp_json_make_string(arena, tp_span_from_string(name)), "kind",
                        describe_kind(arena, tp_lookup_get_profile_flags(lookup)), "origin",
                        describe_origin(arena, &provenance), "recording",
                        provenance.run_count ? describe_recording(arena, &provenance) : nullptr,
                        "hot_count", tp_json_make_count(thresholds->hot), "cutoff_count",
                        tp_json_make_count(cutoff_count), "sufficient", sufficiency.is_sufficient,
                        "sufficiency", sufficiency.description);
    json_object_set_new(set->document, "profile", profile);
}

void tp_profile_report_print(const struct tp_text_printer *printer, const json_t *document)
{
    const json_t *profile = json_object_get(document, "profile");
    tp_text_print_heading(printer, "Profile");
    fprintf(printer->out, "  %s (%s)\n  %s\n  %s\n", tp_json_get_string(profile, "file"),
            tp_json_get_string(profile, "kind"), tp_json_get_string(profile, "origin"),
            tp_json_get_string(profile, "sufficiency"));
}
