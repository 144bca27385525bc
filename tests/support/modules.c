#include "tests/support/modules.h"

#include "io/base/hash.h"
#include "io/base/map.h"
#include "io/index/build.h"
#include "summary/match/baseline.h"
#include "summary/match/match.h"
#include "tests/support/unit.h"

#include <stdlib.h>

struct parser {
    struct tp_arena *arena;
    struct tp_summary *module;
    struct tp_map function_by_name;
};

static uint32_t declare_function(struct tp_arena *arena, struct tp_summary *module,
                                 const char *name)
{
    struct tp_function *function = TP_NEW(arena, struct tp_function, 1);
    function->name = tp_span_from_string(name);
    *TP_PUSH(arena, module->functions, module->function_count) = function;
    return module->function_count - 1;
}

uint32_t module_ensure_function(struct tp_arena *arena, struct tp_summary *module, const char *name)
{
    for (uint32_t f = 0; f < module->function_count; f++)
        if (tp_span_equals(module->functions[f]->name, tp_span_from_string(name)))
            return f;
    return declare_function(arena, module, name);
}

static uint32_t intern_function(struct parser *parser, const char *name)
{
    uint32_t *index = tp_map_get_or_insert(&parser->function_by_name,
                                           tp_hash_bytes(0, tp_span_from_string(name)));
    if (*index == TP_NONE)
        *index = declare_function(parser->arena, parser->module, name);
    return *index;
}

static struct tp_site parse_site(struct parser *parser, char *token)
{
    uint32_t line = (uint32_t)strtoul(token, &token, 10);
    uint32_t discriminator = *token == '.' ? (uint32_t)strtoul(token + 1, &token, 10) : 0;
    struct tp_site site = {tp_key(line, discriminator), 0, TP_NONE, 1, TP_SITE_STORE, 0};
    if (*token == '>') {
        site.kind = TP_SITE_CALL;
        site.callee = intern_function(parser, token + 1);
    } else if (*token == '*') {
        site.kind = TP_SITE_INDIRECT_CALL;
    } else if (*token == '#') {
        site.opcode_hash = (uint8_t)strtoul(token + 1, nullptr, 10);
    } else if (parser->module->uses_probes) {
        site.kind = TP_SITE_PROBE;
        site.opcode_hash = 1;
    }
    return site;
}

static void start_block(struct tp_arena *arena, struct tp_body *body)
{
    *TP_PUSH(arena, body->blocks, body->nblocks) = (struct tp_block){.first_site = body->nsites};
}

static void connect_blocks(struct tp_arena *arena, struct tp_body *body)
{
    static const uint8_t terminators[] = {TP_EXIT_RETURN, TP_EXIT_JUMP, TP_EXIT_BRANCH};
    for (uint32_t b = 0; b < body->nblocks; b++) {
        for (uint32_t next = b + 1; next <= b + 2 && next < body->nblocks; next++)
            *TP_PUSH(arena, body->edges, body->nedges) = (struct tp_edge){next, 0};
        body->blocks[b + 1].first_edge = body->nedges;
        body->blocks[b].exit = terminators[tp_body_get_successor_count(body, b)];
    }
}

static uint32_t parse_flags(const char *letters)
{
    return TP_FUNCTION_DEFINED | (strchr(letters, 'l') ? TP_FUNCTION_LOCAL : 0U) |
           (strchr(letters, 's') ? TP_FUNCTION_WEAK_FOR_LINKER : 0U) |
           (strchr(letters, 'e') ? TP_FUNCTION_ADDRESS_TAKEN : 0U) |
           (strchr(letters, 'x') ? 0U : TP_FUNCTION_PROFILED) |
           (strchr(letters, 'n') ? 0U : TP_FUNCTION_DEBUG_INFO);
}

static void parse_definition(struct parser *parser, char *line)
{
    struct tp_arena *arena = parser->arena;
    char *checksum = strsep(&line, " "), *letters = strsep(&checksum, "=");
    uint32_t index = intern_function(parser, strsep(&letters, "/"));
    struct tp_function *function = parser->module->functions[index];
    function->flags = parse_flags(letters ? letters : "");
    function->line = 10;
    function->checksum = checksum ? strtoull(checksum, nullptr, 10) : 0;
    parser->module->uses_probes |= checksum != nullptr;
    struct tp_body *body = function->bodies[TP_SNAPSHOT_INITIAL] = TP_NEW(arena, struct tp_body, 1);
    body->entry_count = TP_UNKNOWN;
    *TP_PUSH(arena, body->frames, body->nframes) = (struct tp_frame){0, TP_NONE, index};
    start_block(arena, body);
    for (char *token; (token = strsep(&line, " "));) {
        if (*token == '|')
            start_block(arena, body);
        else if (*token)
            *TP_PUSH(arena, body->sites, body->nsites) = parse_site(parser, token);
    }
    start_block(arena, body);
    body->nblocks--;
    connect_blocks(arena, body);
}

struct tp_summary *module_parse(struct tp_arena *arena, const char *file, const char *notation)
{
    struct parser parser = {arena, TP_NEW(arena, struct tp_summary, 1), {.arena = arena}};
    parser.module->module = tp_span_from_string(file);
    parser.module->options = tp_options_default();
    char *remaining_lines = tp_arena_printf(arena, "%s", notation);
    for (char *line; (line = strsep(&remaining_lines, "\n"));)
        if (*line)
            parse_definition(&parser, line);
    return parser.module;
}

struct tp_run *module_create_run(struct tp_arena *arena, struct tp_summary *module,
                                 const char *profile)
{
    struct tp_error err = {""};
    struct tp_input index_input = {"index", {}};
    const struct tp_index *index = nullptr;
    if (tp_index_build(arena, (struct tp_input){"profile", tp_span_from_string(profile)}, nullptr,
                       &index_input.bytes, &err) ||
        tp_index_open_memory(arena, index_input, &index, &err))
        fail_msg("%s", err.message);
    struct tp_run *run = TP_NEW(arena, struct tp_run, 1);
    *run =
        (struct tp_run){.arena = arena, .summary = module, .lookup = tp_lookup_new(arena, index)};
    return run;
}

struct tp_span module_encode_baseline(struct tp_arena *arena, const char *file,
                                      const char *notation)
{
    struct tp_baseline_builder *builder = tp_baseline_builder_create(arena);
    tp_baseline_add_summary(builder, module_parse(arena, file, notation));
    return tp_baseline_encode(builder);
}

struct tp_run *module_match(struct tp_arena *arena, const char *profiled, const char *current,
                            const char *profile)
{
    struct tp_run *run = module_create_run(arena, module_parse(arena, "a.c", current), profile);
    struct tp_error err;
    if (profiled)
        assert_int_equal(tp_baseline_open_bytes(arena, "baseline",
                                                module_encode_baseline(arena, "a.c", profiled),
                                                &run->baseline, &err),
                         TP_OK);
    tp_match_module(run);
    return run;
}

const struct tp_match *module_get_match(struct tp_run *run, const char *name)
{
    return tp_match_resolve(run, module_ensure_function(run->arena, run->summary, name));
}

const char *module_format_match(struct tp_run *run, const char *name)
{
    static const char *const state_names[TP_MATCH_STATE_COUNT] = {
        "none", "fresh", "moved", "dropped", "ambiguous", "no-debug-info", "excluded"};
    uint32_t function = module_ensure_function(run->arena, run->summary, name);
    const struct tp_match *match = tp_match_resolve(run, function);
    const struct tp_body *body = run->summary->functions[function]->bodies[TP_SNAPSHOT_INITIAL];
    const char *text = state_names[match->state];
    if (match->renamed)
        text = tp_arena_printf(
            run->arena, "%s as %.*s", text,
            TP_SPAN_ARGS(tp_lookup_get_record(run->lookup, match->record.guid)->name));
    for (uint32_t s = 0; body && match->state == TP_MATCH_MOVED && s < body->nsites; s++) {
        uint64_t profiled = tp_match_map_location(match, body->sites[s].key).profiled_location;
        text = profiled == TP_NO_LOCATION
                   ? tp_arena_printf(run->arena, "%s -", text)
                   : tp_arena_printf(run->arena, "%s %u", text, tp_location_get_line(profiled));
        if (profiled != TP_NO_LOCATION && tp_location_get_discriminator(profiled))
            text =
                tp_arena_printf(run->arena, "%s.%u", text, tp_location_get_discriminator(profiled));
    }
    return text;
}
