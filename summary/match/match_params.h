/* The tuning parameters of stale matching. `tools/bench/bench stale` measures their effect.
 *
 * A score, bonus or cost is a log-likelihood ratio in tenths of a nat: 7 doubles the odds that a
 * pair of locations is correct. Scores are integers, so that every machine computes the same
 * alignment. No code compares a score with a parameter to learn what kind of pair it has. */
#ifndef TP_SUMMARY_MATCH_MATCH_PARAMS_H
#define TP_SUMMARY_MATCH_MATCH_PARAMS_H

#include <stdint.h>

/* Why a function may once have had a record's name, in ascending order of reliability. */
enum tp_candidate_source : uint8_t {
    TP_CANDIDATE_CALLEE_IN_UNCHANGED_MODULE, /* the record calls a function of this module */
    TP_CANDIDATE_COMMON_CALLEE,   /* the record and the function have a callee in common */
    TP_CANDIDATE_INDIRECT_TARGET, /* the module called the record's name indirectly */
    TP_CANDIDATE_SAME_STRUCTURE,  /* another module of the baseline had the same structural hash */
    TP_CANDIDATE_SIMILAR_NAME,    /* the unqualified C++ names are equal */
    TP_CANDIDATE_LOCAL_CALLEE,    /* the record calls a function that only this module can call */
    TP_CANDIDATE_REMOVED_NAME,    /* the baseline had the record's name in this module */
    TP_CANDIDATE_CALL_SITE,       /* a call site that called the record now calls the function */
    TP_CANDIDATE_RULE,            /* other renames show that an identifier in its name changed */
    TP_CANDIDATE_SOURCE_COUNT
};

/* What a rename candidate's alignment must reach. */
struct tp_rename_requirement {
    uint32_t min_confidence_percent;
    uint32_t min_evidence_count;   /* paired locations; a call of the same callee counts twice */
    uint32_t min_coverage_percent; /* that count, relative to the function's locations */
    bool assumes_renamed_callees;  /* a mismatched callee does not lower the confidence */
};

struct tp_match_params {
    struct {
        uint32_t window_radius, max_chain_count, max_item_count, max_gap_lines;
        int32_t skipped_item_cost, no_gap_cost;
    } alignment;
    struct {
        int32_t jump_score, only_jump_score, value_score, return_score, memory_score, branch_score;
        int32_t untraced_call_score, missing_target_score, typical_score;
    } line;
    struct {
        int32_t entry_score, return_score, block_score, jump_score, empty_score;
        int32_t unexecuted_call_score, external_call_score, missing_target_cost, chance_score;
        int32_t extra_entry_cost;
    } probe;
    struct {
        int32_t same_callee_score, indirect_call_score, renamed_callee_score, other_callee_score;
        int32_t discriminator_bonus, discriminator_cost, prologue_cost, shift_cost, reorder_cost;
        int32_t confidence_pseudo_score, callee_mismatch_cost;
    } profile;
    struct {
        int32_t kind_score, instructions_score, block_score, neighbors_score, callee_score;
        int32_t other_kind_cost, other_callee_cost, discriminator_cost, probe_cost;
        int32_t shift_cost, reorder_cost, confidence_pseudo_score;
        uint32_t min_hit_thirds, free_hit_count;
    } baseline;
    struct {
        int32_t equal_count_bonus, loop_bonus, mismatch_cost, entry_mismatch_cost;
        int32_t line_weight_halves, probe_weight_halves, residual_cost, conflict_penalty;
        uint32_t lookback, max_lookback_locations, max_round_count, max_round_locations;
        double equal_ratio, loop_ratio, excess_ratios[3], noise_variances, relative_error;
    } flow;
    struct {
        int32_t margin_to_move, margin_to_prove_change;
        uint32_t mismatches_to_drop, max_tail_call_sites;
    } staleness;
    struct {
        struct tp_rename_requirement requirements[TP_CANDIDATE_SOURCE_COUNT];
        uint32_t min_rank_margin, call_site_rank, similar_name_rank, same_code_rank;
        uint32_t max_size_ratio, size_slack, max_growth_ratio, budget_per_site, min_budget;
        uint32_t max_round_count, min_sites_without_change, max_same_structure_count;
        uint32_t max_comparison_count;
    } rename;
    struct {
        uint32_t min_rename_count, min_member_count, max_member_count, max_rule_count;
        struct tp_rename_requirement member_requirement;
    } rules;
    struct {
        double majority_share, exclusive_share;
    } claims;
};

constexpr struct tp_match_params tp_match_params = {
    .alignment.window_radius = 24,       /* items; spans an edit of a few statements */
    .alignment.max_chain_count = 4,      /* one chain in order, and three of reordered code */
    .alignment.max_item_count = 1 << 18, /* keeps every chain's score within int32_t */
    .alignment.max_gap_lines = 8,        /* a wider gap is no likelier to contain an edit */
    .alignment.skipped_item_cost = 20,   /* about half a pair, so a sparse chain is not dense */
    .alignment.no_gap_cost = 14,         /* an edit inside one line is 4 times less likely */

    /* Scores of a line location whose profile location has no call target. They rise with the
     * probability that such an instruction keeps its location through optimization. */
    .line.jump_score = 10,           /* block layout removes most jumps */
    .line.only_jump_score = 20,      /* the block's other code inherits the jump's location */
    .line.value_score = 42,          /* arithmetic may be folded into its user */
    .line.return_score = 42,         /* returns may be merged */
    .line.memory_score = 48,         /* loads and stores are rarely removed */
    .line.branch_score = 50,         /* conditional branches survive most often */
    .line.untraced_call_score = 42,  /* calls that leave the binary record no target */
    .line.missing_target_score = 12, /* an executed call of a sampled callee should have one */
    .line.typical_score = 45,        /* the mean of the above, for the ideal score */

    /* The same for pseudo-probes. Their ids have no gaps, so a pair is weaker evidence. */
    .probe.entry_score = 50,           /* the first probe of a function never moves */
    .probe.return_score = 40,          /* a return block is seldom optimized away */
    .probe.block_score = 34,           /* any other block with code */
    .probe.jump_score = 28,            /* a block with only a jump may be threaded */
    .probe.empty_score = 3,            /* a block without code is usually removed */
    .probe.unexecuted_call_score = 30, /* a count of 0 explains the lack of a target */
    .probe.external_call_score = 12,   /* the callee may be outside the profiled binary */
    .probe.missing_target_cost = 10,   /* a callee inside the binary would have been recorded */
    .probe.chance_score = 12,          /* what a probe of an unrelated function scores */
    .probe.extra_entry_cost = 20, /* per extra entry into inserted probes: statements have one */

    .profile.same_callee_score = 100,   /* a callee's name is the strongest evidence */
    .profile.indirect_call_score = 75,  /* an indirect call fits any target, but is rare */
    .profile.renamed_callee_score = 60, /* each name exists on one side only */
    .profile.other_callee_score = 15,   /* the call was replaced in place */
    .profile.discriminator_bonus = 10,  /* equal nonzero discriminators are rare by chance */
    .profile.discriminator_cost = 50,   /* only a call's score outweighs unequal ones */
    .profile.prologue_cost = 8,         /* the first profile location may be the prologue's */
    .profile.shift_cost = 32,           /* prior against an edit between two adjacent lines */
    .profile.reorder_cost = 140,        /* more than one call, as the profile shows little code */
    .profile.confidence_pseudo_score = 50, /* one location must not decide for a tiny function */
    .profile.callee_mismatch_cost = 25,    /* a different callee is evidence of other code */

    /* Scores of equal hashes, which rise with the number of values that each can take. */
    .baseline.kind_score = 8,               /* there are few site kinds */
    .baseline.instructions_score = 20,      /* the opcodes at the location */
    .baseline.block_score = 15,             /* an edit nearby changes the block */
    .baseline.neighbors_score = 15,         /* and its neighbors */
    .baseline.callee_score = 45,            /* nearly unique within a function */
    .baseline.other_kind_cost = 6,          /* an edit in place can change the kind */
    .baseline.other_callee_cost = 10,       /* or the callee */
    .baseline.discriminator_cost = 12,      /* any edit of the line renumbers discriminators */
    .baseline.probe_cost = 6,               /* nearly all probes have the same kind */
    .baseline.shift_cost = 35,              /* prior against an edit between two adjacent lines */
    .baseline.reorder_cost = 35,            /* low, because hashes identify moved code well */
    .baseline.confidence_pseudo_score = 40, /* one location must not decide for a tiny function */
    .baseline.min_hit_thirds = 2, /* of the record's locations must be in the profiled code */
    .baseline.free_hit_count = 2, /* locations; the prologue and line 0 are in no function */

    .flow.equal_count_bonus = 8,   /* a wrong pair would rarely have an equal count */
    .flow.loop_bonus = 8,          /* few locations can run more often than the entry */
    .flow.mismatch_cost = 8,       /* per level of tp_count_get_excess_level() */
    .flow.entry_mismatch_cost = 2, /* per level; low, as entry counts are often estimates */
    .flow.line_weight_halves = 2,  /* optimization blurs the count of a line */
    .flow.probe_weight_halves = 7, /* a probe's count is exactly its block's */
    .flow.residual_cost = 30,      /* per level; about the score of one probe */
    .flow.conflict_penalty = 15,   /* per level and round; two rounds cancel a probe's score */
    .flow.lookback = 12,           /* pairs; covers a typical if-else statement */
    .flow.max_lookback_locations = 4096, /* a larger function looks back 1 pair, to bound time */
    .flow.max_round_count = 5,           /* each round runs inference once */
    .flow.max_round_locations = 2048,    /* a larger function gets one round, to bound time */
    .flow.equal_ratio = 1.05,            /* sampling skid between equal counts */
    .flow.loop_ratio = 4,                /* times the entry count; beyond any error in that */
    .flow.excess_ratios = {1.2, 2, 8},   /* a slight, a clear and a gross excess */
    .flow.noise_variances = 4,           /* two standard deviations of Poisson noise */
    .flow.relative_error = 0.05,         /* of a probe's count, as `equal_ratio` */

    .staleness.margin_to_move = 20,          /* over the identity; less arises in fresh profiles */
    .staleness.margin_to_prove_change = 150, /* several locations, which chance does not explain */
    .staleness.mismatches_to_drop = 2,       /* locations; one may be a call through an alias */
    .staleness.max_tail_call_sites = 3,      /* sites in a block that is only a tail call */

    /* The less reliable the source, the better the code must fit. Any small record fits into a
     * large function, so the sources that ignore size also require coverage. */
    .rename.requirements =
        {
            [TP_CANDIDATE_CALLEE_IN_UNCHANGED_MODULE] = {90, 20, 60, false},
            [TP_CANDIDATE_COMMON_CALLEE] = {90, 10, 60, false},
            [TP_CANDIDATE_INDIRECT_TARGET] = {85, 12, 0, false},
            [TP_CANDIDATE_SAME_STRUCTURE] = {75, 4, 0, true},
            [TP_CANDIDATE_SIMILAR_NAME] = {75, 3, 0, true},
            [TP_CANDIDATE_LOCAL_CALLEE] = {75, 6, 50, true},
            [TP_CANDIDATE_REMOVED_NAME] = {60, 2, 0, true},
            [TP_CANDIDATE_CALL_SITE] = {0, 0, 25, true},
            [TP_CANDIDATE_RULE] = {0, 0, 0, true},
        },
    /* A rank is in points of confidence. */
    .rename.min_rank_margin = 8,    /* a smaller difference is noise */
    .rename.call_site_rank = 100,   /* a call site outranks any other evidence */
    .rename.similar_name_rank = 25, /* decides between candidates that fit similarly */
    .rename.same_code_rank = 10,    /* just exceeds the margin, so equal code breaks a tie */
    .rename.max_size_ratio = 2,     /* a record with more locations per site is of other code */
    .rename.size_slack = 4,         /* locations; the ratio is too strict for a small function */
    .rename.max_growth_ratio = 4,   /* sites per baseline location; sites may share a location */
    .rename.budget_per_site = 8,    /* aligned locations; keeps the time linear in the module */
    .rename.min_budget = 1 << 14,   /* aligned locations; a small module is searched completely */
    .rename.max_round_count = 64,   /* each round reaches one call deeper */
    .rename.min_sites_without_change = 20,  /* smaller functions resemble each other by chance */
    .rename.max_same_structure_count = 16,  /* a more common structure identifies nothing */
    .rename.max_comparison_count = 1 << 20, /* per module; bounds the quadratic searches */

    .rules.min_rename_count = 2,  /* functions; a single rename shows no pattern */
    .rules.min_member_count = 3,  /* functions; more, as sibling classes share member names */
    .rules.max_member_count = 16, /* alignments per rule; bounds the time for sibling classes */
    .rules.max_rule_count = 64,   /* per module; bounds the time per name */
    /* As for a similar name, but accessors, which fit any class, have too few locations. */
    .rules.member_requirement = {90, 6, 0, true},

    /* Shares of a record's entries that one module's calls account for. */
    .claims.majority_share = 2.0 / 3, /* above half, so that noise cannot give it to two modules */
    .claims.exclusive_share = 0.95,   /* the remainder is within the error of entry counts */
};

#endif
