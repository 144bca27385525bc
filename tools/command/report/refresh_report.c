#include "tools/command/report/refresh_report.h"

#include <inttypes.h>
#include <stdlib.h>

/* With the overview, this many fit a terminal of 30 lines. */
constexpr uint32_t DEFAULT_LISTED_CHANGE_COUNT = 20;

static int compare_by_descending_total(const void *left, const void *right)
{
    const struct tp_function_change *a = left, *b = right;
    uint64_t total_a = TP_MAX(a->old_total, a->new_total),
             total_b = TP_MAX(b->old_total, b->new_total);
    if (total_a != total_b)
        return TP_COMPARE(total_b, total_a);
    if (a->name.guid != b->name.guid)
        return TP_COMPARE(a->name.guid, b->name.guid);
    return a->old_total != b->old_total ? TP_COMPARE(a->old_total, b->old_total)
                                        : TP_COMPARE(a->new_total, b->new_total);
}

static void print_change(FILE *out, const struct tp_function_change *change)
{
    const char *kind = !change->in_old ? "added" : !change->in_new ? "removed" : "changed";
    fprintf(out, "%-8s %14" PRIu64 " %14" PRIu64 "  ", kind, change->old_total, change->new_total);
    if (!change->name.text.size)
        fprintf(out, "%" PRIu64, change->name.guid);
    for (size_t i = 0; i < change->name.text.size; i++) {
        unsigned char c = (unsigned char)change->name.text.data[i];
        fputc(c < ' ' ? '?' : c, out);
    }
    fputc('\n', out);
}

static void print_overview(FILE *out, const struct tp_refresh_result *refresh)
{
    uint32_t added_count = 0, removed_count = 0;
    for (uint32_t i = 0; i < refresh->change_count; i++) {
        added_count += !refresh->changes[i].in_old;
        removed_count += !refresh->changes[i].in_new;
    }
    if (!refresh->comparable)
        fputs("The profiles are of different kinds, so nothing of the old one is kept.\n", out);
    fprintf(out, "scale       new counts times %.4g\n", refresh->scale);
    fprintf(
        out,
        "functions   %u kept, %u changed, %u added, %u removed; %u new ones left out as noise\n",
        refresh->kept_count, refresh->change_count - added_count - removed_count, added_count,
        removed_count, refresh->ignored_count);
    fprintf(out, "samples     %.1f%% are in kept functions\n",
            refresh->total ? 100.0 * (double)refresh->kept_total / (double)refresh->total : 100.0);
    fprintf(out, "thresholds  %s: hot %" PRIu64 ", cold %" PRIu64,
            refresh->thresholds_kept ? "kept" : "changed", refresh->thresholds.hot,
            refresh->thresholds.cold);
    if (refresh->thresholds.hot != refresh->old_thresholds.hot ||
        refresh->thresholds.cold != refresh->old_thresholds.cold)
        fprintf(out, " (were %" PRIu64 " and %" PRIu64 ")", refresh->old_thresholds.hot,
                refresh->old_thresholds.cold);
    fputc('\n', out);
    if (refresh->comparable && refresh->has_other_flags)
        fputs("rebuild     every module: only one profile is partial, has a symbol list, or has "
              "unique names\n",
              out);
}

static void print_selection(FILE *out, const struct tp_rebuild_selection *selection)
{
    const uint32_t *all = selection->job_counts, *rebuilt = selection->rebuilt_counts;
    if (selection->held_count)
        fprintf(out, "held back   %u of the changed %s; %.2f%% of the executions are misweighted\n",
                selection->held_count, all[TP_REBUILD_FUNCTION] ? "records" : "jobs",
                100 * selection->error);
    if (all[TP_REBUILD_COMPILE] || all[TP_REBUILD_BACKEND])
        fprintf(out,
                "rebuild     %u of %u compiles and %u of %u backends, about %.0f%% of the build\n",
                rebuilt[TP_REBUILD_COMPILE], all[TP_REBUILD_COMPILE], rebuilt[TP_REBUILD_BACKEND],
                all[TP_REBUILD_BACKEND], 100 * selection->rebuilt_fraction);
    else if (selection->held_count)
        fprintf(out, "rebuild     %u of %u functions, about %.0f%% of the sampled code\n",
                rebuilt[TP_REBUILD_FUNCTION], all[TP_REBUILD_FUNCTION],
                100 * selection->rebuilt_fraction);
}

void tp_refresh_report_print(FILE *out, struct tp_refresh_outcome *outcome, bool lists_all)
{
    struct tp_refresh_result *refresh = &outcome->changes;
    print_overview(out, refresh);
    print_selection(out, &outcome->selection);
    if (!refresh->change_count)
        return;
    qsort(refresh->changes, refresh->change_count, sizeof *refresh->changes,
          compare_by_descending_total);
    uint32_t count = lists_all ? refresh->change_count
                               : TP_MIN(refresh->change_count, DEFAULT_LISTED_CHANGE_COUNT);
    fprintf(out, "\n%-8s %14s %14s  %s\n", "", "old total", "new total", "function");
    for (uint32_t i = 0; i < count; i++)
        print_change(out, &refresh->changes[i]);
    if (count < refresh->change_count)
        fprintf(out, "and %u more, which --all lists\n", refresh->change_count - count);
}
