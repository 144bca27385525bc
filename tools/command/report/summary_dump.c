/* Prints one item per line, indented under its owner. Indices have a prefix: b for a block, s for a
 * site, f for a frame, and m for a prelink match. */
#include "tools/command/report/summary_dump.h"

#include "io/index/lookup.h"
#include "io/index/suffix.h"
#include "summary/match/fingerprint.h"
#include "tools/command/report/format.h"

#include <inttypes.h>

struct dumper {
    struct tp_arena *arena; /* reset after each function */
    FILE *out;
    const struct tp_summary *summary;
};

static const char *format_symbol(const struct dumper *dumper, uint32_t function_index)
{
    return tp_format_printable(dumper->arena, dumper->summary->functions[function_index]->name);
}

static const char *format_number(const struct dumper *dumper, uint64_t number)
{
    return number == TP_UNKNOWN ? "unknown" : tp_arena_printf(dumper->arena, "%" PRIu64, number);
}

/* `names` has one entry per bit, from the lowest, and ends with NULL. */
static void print_flags(const struct dumper *dumper, uint32_t flags, const char *const *names)
{
    for (; *names; names++, flags >>= 1)
        if (flags & 1)
            fprintf(dumper->out, " %s", *names);
}

static void print_match(const struct dumper *dumper, const struct tp_match *match)
{
    FILE *out = dumper->out;
    fprintf(out, " %s", tp_format_match_state(match->state));
    if (match->record_digest)
        fprintf(out,
                " record %" PRIu64 " digest %016" PRIx64 " confidence %u samples %" PRIu64
                " applied %" PRIu64 "%s",
                match->record.guid, match->record_digest, match->confidence_percent,
                match->total_samples, match->applied_samples, match->renamed ? " renamed" : "");
    fputc('\n', out);
    for (uint32_t i = 0; i < match->mapping_count; i++) {
        const struct tp_location_mapping *mapping = &match->mappings[i];
        fprintf(out, "    mapping %s from %s", tp_format_location(dumper->arena, mapping->location),
                tp_format_location(dumper->arena, mapping->profiled_location));
        if (mapping->profiled_callee_guid)
            fprintf(out, " callee %" PRIu64, mapping->profiled_callee_guid);
        fputc('\n', out);
    }
}

static void print_value_profile(const struct dumper *dumper, const char *label,
                                const struct tp_value_profile_entry *entries, uint32_t entry_count)
{
    for (uint32_t i = 0; i < entry_count; i++) {
        fprintf(dumper->out, "    %s s%u guid %" PRIu64, label, entries[i].site, entries[i].guid);
        if (entries[i].count == TP_PROMOTED)
            fputs(" promoted\n", dumper->out);
        else
            fprintf(dumper->out, " count %" PRIu64 "\n", entries[i].count);
    }
}

static void print_site(const struct dumper *dumper, const struct tp_site *site, uint32_t index)
{
    FILE *out = dumper->out;
    fprintf(out, "      s%u %s at %s", index, tp_format_site_kind(site->kind),
            tp_format_location(dumper->arena, site->key));
    if (site->frame)
        fprintf(out, " in f%u", site->frame);
    if (site->copies > 1)
        fprintf(out, " duplication-factor %u", site->copies);
    if (site->kind == TP_SITE_CALL)
        fprintf(out, " %s", format_symbol(dumper, site->callee));
    fputc('\n', out);
}

/* `edge_counts` may be NULL. */
static void print_edges(const struct dumper *dumper, const struct tp_body *body,
                        const struct tp_block *block, const uint64_t *edge_counts)
{
    for (uint32_t edge = block->first_edge; edge < block[1].first_edge; edge++) {
        fprintf(dumper->out, "      to b%u", body->edges[edge].target);
        if (edge_counts)
            fprintf(dumper->out, " count %" PRIu64, edge_counts[edge]);
        if (block->flags & TP_BLOCK_WEIGHTED)
            fprintf(dumper->out, " previous %.3g", tp_edge_get_relative_weight(&body->edges[edge]));
        fputc('\n', dumper->out);
    }
}

static void print_block(const struct dumper *dumper, const struct tp_body *body,
                        const struct tp_counts *counts, uint32_t index)
{
    static const char *const flag_names[] = {"weighted", "hinted", "cold", nullptr};
    FILE *out = dumper->out;
    const struct tp_block *block = &body->blocks[index];
    bool has_counts = counts && counts->entry != TP_UNKNOWN;
    fprintf(out, "    b%u fingerprint %016" PRIx64 " %s", index,
            tp_fingerprint_block(dumper->summary, body, index), tp_format_terminator(block->exit));
    print_flags(dumper, block->flags, flag_names);
    if (has_counts)
        fprintf(out, " count %" PRIu64, counts->blocks[index]);
    if (counts && counts->origins[index] != TP_ORIGIN_NONE)
        fprintf(out, " origin %s", tp_format_origin(counts->origins[index]));
    fputc('\n', out);
    for (uint32_t site = block->first_site; site < block[1].first_site; site++)
        print_site(dumper, &body->sites[site], site);
    print_edges(dumper, body, block, has_counts ? counts->edges : nullptr);
}

static void print_snapshot(const struct dumper *dumper, const struct tp_function *function,
                           enum tp_snapshot snapshot)
{
    FILE *out = dumper->out;
    const struct tp_body *body = function->bodies[snapshot];
    const struct tp_counts *counts = function->counts[snapshot];
    fprintf(out, "  snapshot %s fingerprint %016" PRIx64 " size %u", tp_format_snapshot(snapshot),
            tp_fingerprint_function(dumper->summary, body), body->size);
    if (counts)
        fprintf(out, " entry %s", format_number(dumper, counts->entry));
    if (body->entry_count != TP_UNKNOWN)
        fprintf(out, " previous %" PRIu64, body->entry_count);
    fputc('\n', out);
    for (uint32_t i = 1; i < body->nframes; i++)
        fprintf(out, "    f%u at %s in f%u %s\n", i,
                tp_format_location(dumper->arena, body->frames[i].call_location),
                body->frames[i].parent, format_symbol(dumper, body->frames[i].function));
    for (uint32_t block = 0; block < body->nblocks; block++)
        print_block(dumper, body, counts, block);
    print_value_profile(dumper, "previous target", body->values, body->nvalues);
    if (counts)
        print_value_profile(dumper, "target", counts->values, counts->value_count);
}

static void print_decision(const struct dumper *dumper, const struct tp_decision *decision)
{
    fprintf(dumper->out,
            "  decision at %s in %s callee %s count %" PRIu64 " others %" PRIu64 " samples %" PRIu64
            " promotion %s inlining %s%s\n",
            tp_format_location(dumper->arena, decision->location),
            format_symbol(dumper, decision->caller),
            decision->callee == TP_NONE ? format_number(dumper, decision->guid)
                                        : format_symbol(dumper, decision->callee),
            decision->count, decision->other_target_count, decision->context_samples,
            tp_format_decision_status(decision->promotion),
            tp_format_decision_status(decision->inlining), decision->context_lost ? " lost" : "");
}

static void print_calls(const struct dumper *dumper, const struct tp_function *function)
{
    for (uint32_t i = 0; i < function->legality_count; i++) {
        const struct tp_call_legality *legality = &function->legalities[i];
        fprintf(dumper->out, "  legality s%u %s promotion %s inlining %s\n", legality->site,
                format_symbol(dumper, legality->callee),
                tp_format_decision_status(legality->promotion),
                tp_format_decision_status(legality->inlining));
    }
    for (uint32_t i = 0; i < function->decision_count; i++)
        print_decision(dumper, &function->decisions[i]);
    for (uint32_t i = 0; i < function->import_count; i++)
        fprintf(dumper->out, "  import %" PRIu64 "\n", function->imports[i]);
}

static void print_declaration(const struct dumper *dumper, uint32_t index)
{
    static const char *const flag_names[] = {
        "defined",   "imported",         "local",      "address-taken", "weak-for-linker",
        "no-inline", "debug-info",       "profiled",   "accurate",      "foreign",
        "callable",  "zero-entry-count", "unprepared", nullptr};
    FILE *out = dumper->out;
    const struct tp_function *function = dumper->summary->functions[index];
    const char *symbol = format_symbol(dumper, index);
    const char *display_name = tp_format_function_name(dumper->arena, function->name);
    fprintf(out, "\nfunction %s", symbol);
    print_flags(dumper, function->flags ? function->flags : function->pre_codegen_flags,
                flag_names);
    fputc('\n', out);
    if (strcmp(display_name, symbol) != 0)
        fprintf(out, "  name %s\n", display_name);
    if (function->line)
        fprintf(out, "  source %s\n", tp_format_source_location(dumper->arena, false, function, 0));
    if (function->checksum)
        fprintf(out, "  checksum %" PRIu64 "\n", function->checksum);
}

static void print_function(const struct dumper *dumper, uint32_t index)
{
    const struct tp_function *function = dumper->summary->functions[index];
    print_declaration(dumper, index);
    for (uint32_t i = 0; i < function->prelink_match_count; i++)
        fprintf(dumper->out, "  prelink-match m%u\n", function->prelink_match_indexes[i]);
    if (function->match) {
        fputs("  match", dumper->out);
        print_match(dumper, function->match);
    }
    for (enum tp_snapshot snapshot = 0; snapshot < TP_SNAPSHOT_COUNT; snapshot++)
        if (function->bodies[snapshot])
            print_snapshot(dumper, function, snapshot);
    print_calls(dumper, function);
}

/* `names` has one name per line. */
static void print_name_list(const struct dumper *dumper, const char *label, struct tp_span names)
{
    for (size_t start = 0, end = 0; start < names.size; start = end + 1) {
        const char *newline = memchr(names.data + start, '\n', names.size - start);
        end = newline ? (size_t)(newline - names.data) : names.size;
        struct tp_span name = {names.data + start, end - start};
        fprintf(dumper->out, "  %s %s\n", label, tp_format_printable(dumper->arena, name));
    }
}

static void print_options(const struct dumper *dumper, const struct tp_options *options)
{
    fprintf(dumper->out,
            "  options%s%s --min-confidence %u --max-promotions %u --inline-growth %u "
            "--hint-tolerance %u\n",
            options->overwrite ? "" : " --no-overwrite",
            options->match_stale ? "" : " --no-match-stale", options->min_confidence,
            options->max_promotions, options->inline_growth, options->hint_tolerance);
    print_name_list(dumper, "only", options->only);
    print_name_list(dumper, "exclude", options->exclude);
}

static void print_module(const struct dumper *dumper)
{
    static const char *const pipeline_names[TP_PIPELINE_COUNT] = {"thin-lto", "full-lto", "no-lto"};
    FILE *out = dumper->out;
    const struct tp_summary *summary = dumper->summary;
    fprintf(out, "%s summary of %s\n", tp_format_stage(summary->stage),
            tp_format_printable(dumper->arena, summary->module));
    fprintf(out, "  producer %s\n",
            summary->producer.size ? tp_format_printable(dumper->arena, summary->producer)
                                   : "unknown");
    fprintf(out, "  pipeline %s\n", pipeline_names[summary->pipeline]);
    fprintf(out, "  locations %s\n  plan %016" PRIx64 "\n",
            summary->uses_probes ? "probes" : "lines", summary->plan_digest);
    print_options(dumper, &summary->options);
    for (uint32_t i = 0; i < summary->prelink_match_count; i++) {
        fprintf(out, "  prelink-match m%u name %" PRIu64, i, summary->prelink_matches[i].name_guid);
        print_match(dumper, &summary->prelink_matches[i]);
    }
    for (uint32_t i = 0; i < summary->hint_count; i++) {
        const struct tp_hint *hint = &summary->hints[i];
        fprintf(out, "  hint at %s in %s agreed %" PRIu64 " of %" PRIu64 "\n",
                tp_format_location(dumper->arena, hint->location),
                format_symbol(dumper, hint->function), hint->agreeing_count, hint->total_count);
    }
}

size_t tp_summary_dump(struct tp_arena *arena, FILE *out, const struct tp_summary *summary,
                       const char *symbol)
{
    struct dumper dumper = {tp_arena_new_child(arena), out, summary};
    size_t printed_count = 0;
    if (!symbol)
        print_module(&dumper);
    for (uint32_t i = 0; i < summary->function_count; i++) {
        if (!symbol || tp_span_equals(tp_name_strip_link_suffixes(summary->functions[i]->name),
                                      tp_name_strip_link_suffixes(tp_span_from_string(symbol)))) {
            print_function(&dumper, i);
            printed_count++;
        }
        tp_arena_reset(dumper.arena);
    }
    tp_arena_free(dumper.arena);
    return printed_count;
}
