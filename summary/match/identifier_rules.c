#include "summary/match/identifier_rules.h"

#include "io/index/name_diff.h"
#include "summary/match/function_alignment.h"

struct member_pair {
    uint32_t function_index;
    uint64_t guid;
};

struct rule {
    struct tp_name_edit edit;
    uint32_t rename_count; /* assigned records whose names have the edit */
    uint32_t member_pair_count;
    struct member_pair *member_pairs;
    bool is_decided, is_accepted;
};

struct tp_identifier_rules {
    struct tp_rename_assignment *assignment;
    struct tp_arena *arena;
    struct tp_run *run;
    uint32_t visited_renamed_count, rule_count, accepted_count;
    struct rule *rules;
    struct tp_map rule_by_edit;
    uint32_t *accepted_indexes;
    /* By the hash of each identifier in the module: whether the profile has it too, in the name of
     * a function that was bound by name. Filled on first use. */
    struct tp_map is_profiled_by_identifier;
};

struct tp_identifier_rules *tp_identifier_rules_create(struct tp_rename_assignment *assignment)
{
    struct tp_arena *arena = assignment->state->arena;
    struct tp_identifier_rules *rules = TP_NEW(arena, struct tp_identifier_rules, 1);
    *rules = (struct tp_identifier_rules){.assignment = assignment,
                                          .arena = arena,
                                          .run = assignment->state->run,
                                          .rule_by_edit.arena = arena,
                                          .is_profiled_by_identifier.arena = arena};
    return rules;
}

static const struct tp_function *get_function(const struct tp_identifier_rules *rules,
                                              uint32_t function_index)
{
    return rules->run->summary->functions[function_index];
}

/* Leaves the edits of identifiers in `diff`. Version tokens may have changed at the same time. */
static bool find_identifier_edits(const struct tp_identifier_rules *rules, uint32_t function_index,
                                  struct tp_span profiled_name, struct tp_name_diff *diff)
{
    if (!tp_name_diff_compute(get_function(rules, function_index)->name, profiled_name, diff))
        return false;
    uint32_t count = 0;
    for (uint32_t i = 0; i < diff->count; i++)
        if (diff->edits[i].current.kind == TP_TOKEN_IDENTIFIER)
            diff->edits[count++] = diff->edits[i];
    diff->count = count;
    return count;
}

static struct rule *get_or_add_rule(struct tp_identifier_rules *rules,
                                    const struct tp_name_edit *edit)
{
    uint32_t *index = tp_map_get_or_insert(&rules->rule_by_edit, tp_name_edit_compute_hash(edit));
    if (*index == TP_NONE) {
        *index = rules->rule_count;
        *TP_PUSH(rules->arena, rules->rules, rules->rule_count) = (struct rule){.edit = *edit};
    }
    return &rules->rules[*index];
}

void tp_identifier_rules_add_member_pair(struct tp_identifier_rules *rules, uint32_t function_index,
                                         uint64_t guid)
{
    struct tp_name_diff diff;
    if (!find_identifier_edits(rules, function_index, tp_lookup_get_name(rules->run->lookup, guid),
                               &diff))
        return;
    for (uint32_t i = 0; i < diff.count; i++) {
        struct rule *rule = get_or_add_rule(rules, &diff.edits[i]);
        *TP_PUSH(rules->arena, rule->member_pairs, rule->member_pair_count) =
            (struct member_pair){function_index, guid};
    }
}

static void count_renames(struct tp_identifier_rules *rules)
{
    while (rules->visited_renamed_count < rules->assignment->renamed_count) {
        uint32_t renamed = rules->assignment->renamed_functions[rules->visited_renamed_count++];
        const struct tp_record *record = tp_lookup_get_record(
            rules->run->lookup, get_function(rules, renamed)->match->record.guid);
        struct tp_name_diff diff;
        if (find_identifier_edits(rules, renamed, record->name, &diff))
            for (uint32_t i = 0; i < diff.count; i++)
                get_or_add_rule(rules, &diff.edits[i])->rename_count++;
    }
}

static void collect_identifiers(struct tp_identifier_rules *rules)
{
    const struct tp_stale_state *state = rules->assignment->state;
    for (uint32_t f = 0; f < state->function_count; f++) {
        const struct tp_function *function = get_function(rules, f);
        bool is_bound =
            function->match && tp_match_is_usable(function->match) && !state->functions[f].renamed;
        struct tp_token_scanner scanner = tp_token_scanner_create(function->name);
        for (struct tp_token token; (token = tp_token_scanner_read(&scanner)).kind;) {
            if (token.kind != TP_TOKEN_IDENTIFIER)
                continue;
            uint32_t *is_profiled = tp_map_get_or_insert(&rules->is_profiled_by_identifier,
                                                         tp_token_compute_hash(token));
            *is_profiled = *is_profiled == true || is_bound;
        }
    }
}

/* After a rename, the module lacks the former identifier, and the profile lacks the new one. */
static bool is_contradicted(struct tp_identifier_rules *rules, const struct tp_name_edit *edit)
{
    const struct tp_map *is_profiled = &rules->is_profiled_by_identifier;
    if (!is_profiled->count)
        collect_identifiers(rules);
    return tp_map_get(is_profiled, tp_token_compute_hash(edit->profiled)) != TP_NONE ||
           tp_map_get(is_profiled, tp_token_compute_hash(edit->current)) == true;
}

static bool do_members_fit(struct tp_identifier_rules *rules, const struct rule *rule)
{
    auto params = &tp_match_params.rules;
    struct tp_arena *scratch = tp_arena_new_child(rules->arena);
    uint32_t fit_count = 0, pair_count = TP_MIN(rule->member_pair_count, params->max_member_count);
    for (uint32_t i = 0; i < pair_count; i++) {
        const struct member_pair *pair = &rule->member_pairs[i];
        const struct tp_record *record = tp_lookup_get_record(rules->run->lookup, pair->guid);
        fit_count += record && record->self_samples >= TP_MIN_RENAME_CANDIDATE_SAMPLES &&
                     tp_rename_requirement_check(
                         &params->member_requirement,
                         tp_function_alignment_compute(scratch, rules->run, pair->function_index,
                                                       record, nullptr)) > 0;
    }
    tp_arena_free(scratch);
    return fit_count >= params->min_member_count;
}

/* A rule that lacks support stays undecided, since later renames may add to it. */
static void decide_rule(struct tp_identifier_rules *rules, struct rule *rule)
{
    bool has_renames = rule->rename_count >= tp_match_params.rules.min_rename_count;
    if (!has_renames && rule->member_pair_count < tp_match_params.rules.min_member_count)
        return;
    bool is_possible = !is_contradicted(rules, &rule->edit);
    rule->is_accepted = is_possible && (has_renames || do_members_fit(rules, rule));
    rule->is_decided = rule->is_accepted || !is_possible;
    rule->member_pair_count = 0;
    rule->member_pairs = nullptr;
}

bool tp_identifier_rules_infer(struct tp_identifier_rules *rules)
{
    count_renames(rules);
    uint32_t previous_count = rules->accepted_count;
    for (uint32_t i = 0;
         i < rules->rule_count && rules->accepted_count < tp_match_params.rules.max_rule_count;
         i++) {
        if (rules->rules[i].is_decided)
            continue;
        decide_rule(rules, &rules->rules[i]);
        if (rules->rules[i].is_accepted)
            *TP_PUSH(rules->arena, rules->accepted_indexes, rules->accepted_count) = i;
    }
    return rules->accepted_count > previous_count;
}

static const struct tp_name_edit *get_accepted_edit(const struct tp_identifier_rules *rules,
                                                    uint32_t index)
{
    return &rules->rules[rules->accepted_indexes[index]].edit;
}

static uint64_t get_key_term(struct tp_token token)
{
    return token.text.size ? tp_token_compute_hash(token) : 0;
}

/* What undoing the replaced and the added identifiers adds to the token key of `name`. */
static uint64_t compute_key_difference(const struct tp_identifier_rules *rules, struct tp_span name)
{
    uint64_t difference = 0;
    struct tp_token_scanner scanner = tp_token_scanner_create(name);
    for (struct tp_token token; (token = tp_token_scanner_read(&scanner)).kind;) {
        for (uint32_t i = 0; token.kind == TP_TOKEN_IDENTIFIER && i < rules->accepted_count; i++) {
            const struct tp_name_edit *edit = get_accepted_edit(rules, i);
            if (tp_span_equals(token.text, edit->current.text)) {
                difference += get_key_term(edit->profiled) - get_key_term(token);
                break;
            }
        }
    }
    return difference;
}

static bool follows_rules(const struct tp_identifier_rules *rules, uint32_t function_index,
                          uint64_t guid)
{
    struct tp_name_diff diff;
    if (!find_identifier_edits(rules, function_index, tp_lookup_get_name(rules->run->lookup, guid),
                               &diff))
        return false;
    for (uint32_t i = 0; i < diff.count; i++) {
        uint32_t index =
            tp_map_get(&rules->rule_by_edit, tp_name_edit_compute_hash(&diff.edits[i]));
        if (index == TP_NONE || !rules->rules[index].is_accepted)
            return false;
    }
    return true;
}

static void add_records(const struct tp_identifier_rules *rules, uint32_t function_index,
                        uint64_t key, struct tp_guid_list *records)
{
    struct tp_guid_list group = tp_lookup_find_by_token_key(rules->run->lookup, key);
    for (uint32_t i = 0; i < group.count && records->count < TP_MAX_GROUP_SIZE; i++)
        if (follows_rules(rules, function_index, group.guids[i]))
            records->guids[records->count++] = group.guids[i];
}

/* The current name does not show where a namespace was removed, so each is tried. */
struct tp_guid_list tp_identifier_rules_find_records(const struct tp_identifier_rules *rules,
                                                     uint32_t function_index)
{
    struct tp_guid_list records = {};
    struct tp_span name = get_function(rules, function_index)->name;
    if (!tp_name_is_mangled(name))
        return records;
    uint64_t difference = compute_key_difference(rules, name);
    uint64_t key = tp_name_compute_token_key(name) + difference;
    if (difference)
        add_records(rules, function_index, key, &records);
    for (uint32_t i = 0; i < rules->accepted_count; i++) {
        const struct tp_name_edit *edit = get_accepted_edit(rules, i);
        if (!edit->current.text.size)
            add_records(rules, function_index, key + get_key_term(edit->profiled), &records);
    }
    return records;
}
