/* One run of a stage on one module, inside a compiler or offline.
 *
 * With a host, everything that the stage requests is lifted and recorded in the summary. Without
 * one, it is read from the summary. Both take the same path through the stage's code, which is why
 * a replay is exact. A run belongs to one thread. */
#ifndef TP_SUMMARY_RUN_RUN_H
#define TP_SUMMARY_RUN_RUN_H

#include "io/index/lookup.h"
#include "summary/run/host.h"

struct tp_baseline;

struct tp_run {
    /* The caller sets these fields, and zeroes the others. */
    struct tp_arena *arena; /* for the results; it must not outlive the summary's arena */
    struct tp_summary *summary;
    struct tp_lookup *lookup;
    const struct tp_host *host;         /* NULL offline */
    const struct tp_baseline *baseline; /* NULL if there is none */
    const struct tp_summary *prelink;   /* postlink: the module's prelink summary, if it has one */
    /* The alternative to `prelink`: bytes that passed tp_summary_check(), decoded on demand. */
    struct tp_span encoded_prelink;

    /* Set offline when the result is not exact: the stage needed a body or a legality result that
     * the summary lacks, or its inlining decisions differ from the recorded ones. */
    bool estimated;

    struct tp_matcher *matcher;                   /* private to summary/match */
    struct tp_refused_contexts *refused_contexts; /* private to summary/annotate */
    struct tp_local_contexts *local_contexts;     /* private to summary/annotate */
    struct tp_map *used_contexts;                 /* private to summary/annotate */
    struct tp_map *prelink_match_by_hash;         /* private to run.c */
};

/* Clears the summary's results and imports the host's declarations. Each stage calls it first. */
void tp_run_begin(struct tp_run *run);

/* Imports the host's declarations again, for the pre-codegen snapshot. */
void tp_run_begin_pre_codegen(struct tp_run *run);

/* Returns the module's prelink summary, which is decoded on first use, or NULL if it has none. */
const struct tp_summary *tp_run_get_prelink_summary(struct tp_run *run);

/* Returns a defined function's body, which is lifted on first use. Returns NULL only offline, if
 * the summary lacks that snapshot. */
const struct tp_body *tp_run_get_body(struct tp_run *run, uint32_t function,
                                      enum tp_snapshot snapshot);

/* Returns what is legal for `site` of the function's initial snapshot with `callee` as its target.
 * Offline, a result that the summary lacks is estimated from the callee's flags. */
struct tp_call_legality tp_run_check_legality(struct tp_run *run, uint32_t function, uint32_t site,
                                              uint32_t callee);

#endif
