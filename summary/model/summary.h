/* A module as one stage saw it: the stage's input, the legality results that the host returned, and
 * the stage's results. That is enough to run the stage again, exactly, without LLVM. A summary and
 * everything that it points to live in one arena.
 *
 * Summaries store the values of these enumerations, so a new enumerator goes last. */
#ifndef TP_SUMMARY_MODEL_SUMMARY_H
#define TP_SUMMARY_MODEL_SUMMARY_H

#include "summary/model/counts.h"
#include "summary/model/match_result.h"
#include "summary/model/options.h"

enum tp_stage {
    TP_STAGE_PRELINK,
    TP_STAGE_POSTLINK
};

/* Where postlink runs, and so which code it sees. */
enum tp_pipeline {
    TP_PIPELINE_THIN_LTO, /* in a backend: one module, and the functions that it imports */
    TP_PIPELINE_FULL_LTO, /* in the linker: all modules, merged into one */
    TP_PIPELINE_NO_LTO,   /* in the compile: one module. Also the native code of a fat object */
    TP_PIPELINE_COUNT
};

/* The points in the pipeline at which a stage lifts a function. */
enum tp_snapshot {
    TP_SNAPSHOT_INITIAL,     /* when the stage begins; prelink stores it for every definition */
    TP_SNAPSHOT_POST_INLINE, /* after the stage's own inlining and promotion, if there was any */
    TP_SNAPSHOT_PRE_CODEGEN, /* postlink only: just before the code generator */
    TP_SNAPSHOT_COUNT
};

enum tp_function_flag {
    TP_FUNCTION_DEFINED = 1 << 0,  /* the module has a body for it */
    TP_FUNCTION_IMPORTED = 1 << 1, /* the body is available_externally: it exists only to inline */
    TP_FUNCTION_LOCAL = 1 << 2,    /* no other module can refer to it by name */
    TP_FUNCTION_ADDRESS_TAKEN = 1 << 3,
    TP_FUNCTION_WEAK_FOR_LINKER = 1 << 4, /* other modules may define it too */
    TP_FUNCTION_NO_INLINE = 1 << 5,       /* no call to it can be inlined */
    TP_FUNCTION_DEBUG_INFO = 1 << 6,
    TP_FUNCTION_PROFILED = 1 << 7,  /* compiled with thinprof's flags, and not opted out */
    TP_FUNCTION_ACCURATE = 1 << 8,  /* -fprofile-sample-accurate: it is cold if it has no samples */
    TP_FUNCTION_FOREIGN = 1 << 9,   /* it has counts from another annotator */
    TP_FUNCTION_CALLABLE = 1 << 10, /* the module may add a direct call to it */
    TP_FUNCTION_ZERO_ENTRY_COUNT = 1 << 11,
    TP_FUNCTION_UNPREPARED = 1 << 12, /* postlink: a definition that prelink never saw */
};

/* Returns whether direct calls in this module are the only way to enter a function. */
static inline bool tp_function_has_only_local_calls(uint32_t flags)
{
    return (flags & (TP_FUNCTION_LOCAL | TP_FUNCTION_ADDRESS_TAKEN)) == TP_FUNCTION_LOCAL;
}

/* Whether the module defines a function with `flags`, and not only in order to inline it. */
static inline bool tp_function_is_emitted(uint32_t flags)
{
    return (flags & (TP_FUNCTION_DEFINED | TP_FUNCTION_IMPORTED)) == TP_FUNCTION_DEFINED;
}

/* The outcome of considering a call for inlining or promotion. */
enum tp_decision_status {
    TP_DECISION_NOT_CONSIDERED,
    TP_DECISION_DONE,
    TP_DECISION_DEFERRED,  /* prelink leaves it to postlink */
    TP_DECISION_COLD,      /* the target has too few calls */
    TP_DECISION_RARE,      /* the target has too small a share of the calls */
    TP_DECISION_LIMIT,     /* the call already has `max_promotions` promoted targets */
    TP_DECISION_BUDGET,    /* the module would exceed its inlining budget */
    TP_DECISION_ABSENT,    /* the module cannot refer to the target */
    TP_DECISION_NO_BODY,   /* the callee is only declared */
    TP_DECISION_EXCLUDED,  /* the callee's profile cannot be used */
    TP_DECISION_RECURSIVE, /* the callee is the caller */
    TP_DECISION_FORBIDDEN, /* noinline, other CPU features, or a body that LLVM cannot inline */
    TP_DECISION_SIGNATURE, /* the types or calling conventions differ */
    TP_DECISION_MUSTTAIL,
    TP_DECISION_STATUS_COUNT
};

/* Whether the host allows promoting a site of the initial snapshot to `callee`, and inlining that
 * callee there. TP_DECISION_DONE means that the transformation is legal. */
struct tp_call_legality {
    uint32_t site, callee;
    uint8_t promotion, inlining; /* enum tp_decision_status */
};

/* What the stage decided for one target of one call, in one calling context. */
struct tp_decision {
    uint64_t inline_stack_hash;  /* identifies the call; see tp_inline_stack_hash_extend() */
    uint32_t caller;             /* the function whose source contains the call */
    uint64_t location;           /* of the call, in `caller` */
    uint32_t callee;             /* TP_NONE if the module does not declare the target */
    uint64_t guid;               /* of the target, in the profile */
    uint64_t count;              /* calls to the target */
    uint64_t other_target_count; /* calls that remain for other targets */
    uint64_t context_samples;    /* total of the target's context if it should be inlined, or 0 */
    bool context_lost; /* that context was neither inlined nor merged into the callee's profile */
    uint8_t promotion, inlining; /* enum tp_decision_status; a direct call has no promotion */
};

static inline bool tp_decision_changes_ir(const struct tp_decision *decision)
{
    return decision->promotion == TP_DECISION_DONE || decision->inlining == TP_DECISION_DONE;
}

/* A __builtin_expect hint that the profile contradicts, summed over its copies in the module. */
struct tp_hint {
    uint32_t function; /* whose source contains the branch */
    uint64_t location;
    uint64_t agreeing_count; /* executions that took the hinted edge */
    uint64_t total_count;
};

/* The hot contexts of a function's record from which a stage inferred the counts of emitted code.
 */
struct tp_context_usage {
    bool uses_all; /* as their sum, the record's `inlined_profile` */
    uint32_t context_count;
    uint32_t *context_ids; /* of those that were used one by one; see struct tp_node */
};

/* Any function that the module names: defined, declared, or present only in an inline stack. */
struct tp_function {
    struct tp_span name;
    struct tp_span file; /* base name of the source file; in prelink, or if unprepared */
    uint32_t line;       /* as `file` */
    uint64_t checksum;   /* of its pseudo-probes, or 0; prelink only */
    /* enum tp_function_flag, in the initial and the pre-codegen snapshot. */
    uint32_t flags, pre_codegen_flags;
    /* Postlink: an index in the summary's `prelink_matches` for each function whose code it holds.
     */
    uint32_t prelink_match_count;
    uint32_t *prelink_match_indexes;
    uint32_t legality_count;
    struct tp_call_legality *legalities;
    struct tp_body *bodies[TP_SNAPSHOT_COUNT]; /* NULL where the stage did not lift it */

    /* Results. */
    struct tp_match *match;                      /* NULL until tp_match_resolve() computes it */
    struct tp_counts *counts[TP_SNAPSHOT_COUNT]; /* NULL where the stage did not annotate it */
    uint32_t decision_count;
    struct tp_decision *decisions;
    uint32_t import_count;
    uint64_t *imports; /* prelink: the GUIDs that postlink will need, in ascending order */
    struct tp_context_usage context_usage; /* empty in format 1 */
    /* Not serialized: tp_function_hash_decisions() before the stage ran again. */
    uint64_t previous_decision_digest;
};

struct tp_summary {
    enum tp_stage stage;
    enum tp_pipeline pipeline;
    struct tp_span module;  /* base name of the main source file */
    bool uses_probes;       /* locations are pseudo-probes, not line offsets */
    bool has_type_metadata; /* prelink: some global, such as a vtable, has !type metadata */
    struct tp_options options;
    uint32_t function_count;
    struct tp_function **functions;
    /* Postlink: the distinct matches that prelink computed, here or in an imported module. */
    uint32_t prelink_match_count;
    struct tp_match *prelink_matches;
    /* Postlink: the ids of the claim markers that the module defined or imported, ascending. */
    uint32_t claim_marker_count;
    uint64_t *claim_markers;

    /* Results. */
    struct tp_span producer; /* tp_get_producer_version() of the run; empty in format 1 */
    uint32_t hint_count;
    struct tp_hint *hints;
    uint64_t
        plan_digest; /* of every edit to the IR, so that a replay can verify that it is exact */
};

/* Returns "VERSION+DIGEST", where DIGEST covers the sources of this library. Two runs with the same
 * producer version use the same algorithms. The string is static. */
const char *tp_get_producer_version(void);

/* Returns a shallow copy in `arena`, whose functions can get other prelink matches and results. */
struct tp_summary *tp_summary_copy(struct tp_arena *arena, const struct tp_summary *summary);

/* Returns the key of the compile or backend that runs the summary's stage. It holds no path, so
 * modules whose source files have one base name share it. */
uint64_t tp_summary_get_job_key(const struct tp_summary *summary);

/* Returns an order-independent digest of the function's promotions and inlinings; 0 for none. */
uint64_t tp_function_hash_decisions(const struct tp_function *function);

/* Returns the hash that identifies `location` in the function `name`, inlined at the call that
 * `parent_hash` identifies. For a location in the outermost function, pass 0 and an empty name. */
uint64_t tp_inline_stack_hash_extend(uint64_t parent_hash, struct tp_span name, uint64_t location);

#endif
