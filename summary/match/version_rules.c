#include "summary/match/version_rules.h"

#include "io/base/hash.h"
#include "io/index/name_diff.h"
#include "io/index/suffix.h"
#include "summary/match/baseline_query.h"
#include "summary/match/fingerprint.h"
#include "summary/match/matcher_cache.h"

/* What the module's names show. It is computed only once some name has a candidate. */
struct tp_module_names {
    struct tp_map tokens; /* the hashes of its identifiers and version tokens */
    struct tp_map names;  /* the hashes of its canonical names */
    bool has_new_symbol_hashes;
};

static bool contains_key(const struct tp_map *set, uint64_t key)
{
    return tp_map_get(set, key) != TP_NONE;
}

static uint64_t hash_canonical_name(struct tp_span name)
{
    return tp_hash_bytes(0, tp_name_split_suffixes(name).canonical_name);
}

/* Returns whether the name has a symbol hash. */
static bool add_name(struct tp_module_names *module, struct tp_span name)
{
    bool has_symbol_hash = false;
    *tp_map_get_or_insert(&module->names, hash_canonical_name(name)) = 0;
    struct tp_token_scanner scanner = tp_token_scanner_create(name);
    for (struct tp_token token; (token = tp_token_scanner_read(&scanner)).kind;) {
        if (token.kind >= TP_TOKEN_IDENTIFIER)
            *tp_map_get_or_insert(&module->tokens, tp_token_compute_hash(token)) = 0;
        has_symbol_hash |= token.kind == TP_TOKEN_SYMBOL_HASH;
    }
    return has_symbol_hash;
}

/* In the legacy mangling, the instances of a generic function differ only in their hashes. */
static bool may_be_generic(struct tp_span rust_name)
{
    static const char *const prefixes[] = {"_ZN4core", "_ZN5alloc", "_ZN3std"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (memcmp(rust_name.data, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return memchr(rust_name.data, '$', rust_name.size); /* as in `$LT$T$GT$` */
}

/* 1 if a definition shows that its crate's symbol hashes have changed, and -1 if they have not. */
static int vote_on_symbol_hashes(struct tp_run *run, struct tp_span rust_name)
{
    if (may_be_generic(rust_name))
        return 0;
    if (tp_lookup_resolve_name(run->lookup, rust_name).kind != TP_BINDING_ABSENT)
        return -1;
    return tp_lookup_find_by_token_key(run->lookup, tp_name_compute_token_key(rust_name)).count ==
           1;
}

/* A function without flags may have been added after the stage began. A replay has it from the
 * start, so it must not count. */
static const struct tp_module_names *ensure_module_names(struct tp_run *run)
{
    struct tp_matcher *matcher = tp_matcher_ensure(run);
    if (matcher->module_names)
        return matcher->module_names;
    struct tp_module_names *module = TP_NEW(run->arena, struct tp_module_names, 1);
    module->tokens.arena = module->names.arena = run->arena;
    int64_t vote_sum = 0;
    for (uint32_t f = 0; f < run->summary->function_count; f++) {
        const struct tp_function *function = run->summary->functions[f];
        if (function->flags && add_name(module, function->name) &&
            tp_function_is_emitted(function->flags))
            vote_sum += vote_on_symbol_hashes(run, tp_name_strip_link_suffixes(function->name));
    }
    module->has_new_symbol_hashes = vote_sum > 0;
    return matcher->module_names = module;
}

/* If the profiled program already had the current version, the function is only unsampled. */
static bool is_new_version(struct tp_run *run, const struct tp_name_edit *edit)
{
    if (edit->current.kind == TP_TOKEN_SYMBOL_HASH)
        return ensure_module_names(run)->has_new_symbol_hashes;
    return tp_token_is_version(edit->current.kind) &&
           !(edit->current.text.size &&
             tp_lookup_has_version(run->lookup, tp_token_compute_hash(edit->current)));
}

/* A changed suffix alone is for tp_lookup_resolve_name() to judge. */
static bool is_version_change(struct tp_run *run, const struct tp_name_diff *diff)
{
    for (uint32_t i = 0; i < diff->count; i++)
        if (!is_new_version(run, &diff->edits[i]))
            return false;
    return diff->count && diff->edits[0].current.kind != TP_TOKEN_UNIQ_SUFFIX;
}

/* Whether the module still uses the profiled version, or uses the supposed namespace as a type. */
static bool is_edit_contradicted(const struct tp_module_names *module,
                                 const struct tp_name_edit *edit)
{
    const struct tp_token as_type = {.kind = TP_TOKEN_IDENTIFIER, .text = edit->current.text};
    return contains_key(&module->tokens, tp_token_compute_hash(edit->profiled)) ||
           contains_key(&module->tokens, tp_token_compute_hash(as_type));
}

static bool is_contradicted(struct tp_run *run, struct tp_span profiled_name,
                            const struct tp_name_diff *diff)
{
    const struct tp_module_names *module = ensure_module_names(run);
    for (uint32_t i = 0; i < diff->count; i++)
        if (is_edit_contradicted(module, &diff->edits[i]))
            return true;
    return contains_key(&module->names, hash_canonical_name(profiled_name));
}

static bool is_in_baseline(const struct tp_run *run, struct tp_span name)
{
    return run->baseline &&
           tp_baseline_find(run->baseline, TP_BASELINE_NAME, tp_fingerprint_name(name), UINT32_MAX)
               .count;
}

/* A rejected function is ambiguous, because that state is stored in its match metadata. Postlink
 * may no longer see the contradiction, and would otherwise bind the function after all. */
struct tp_binding tp_version_rules_resolve_name(struct tp_run *run, struct tp_span name)
{
    if (!run->summary->options.match_stale || !tp_name_is_mangled(name))
        return (struct tp_binding){};
    struct tp_guid_list candidates =
        tp_lookup_find_by_token_key(run->lookup, tp_name_compute_token_key(name));
    uint32_t version_count = 0, accepted_count = 0;
    struct tp_span accepted_name = {};
    for (uint32_t i = 0; i < candidates.count; i++) {
        struct tp_span profiled_name = tp_lookup_get_name(run->lookup, candidates.guids[i]);
        struct tp_name_diff diff;
        if (!tp_name_diff_compute(name, profiled_name, &diff) || !is_version_change(run, &diff))
            continue;
        version_count++;
        if (!is_contradicted(run, profiled_name, &diff)) {
            accepted_count++;
            accepted_name = profiled_name;
        }
    }
    if (!version_count || tp_lookup_is_known_cold(run->lookup, name))
        return (struct tp_binding){};
    if (accepted_count != 1 || is_in_baseline(run, name))
        return (struct tp_binding){.kind = TP_BINDING_AMBIGUOUS};
    return (struct tp_binding){TP_BINDING_CANONICAL,
                               tp_lookup_resolve_name(run->lookup, accepted_name).function_id};
}
