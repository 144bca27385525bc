/* Simulates LLVM's bottom-up inliner on the functions that have samples, by size alone. A call's
 * density is its count per instruction of the callee. Bisection finds the minimum density at which
 * the simulated module fits the budget. */
#include "summary/annotate/hot_call_limit.h"

#include "summary/annotate/inline_budget.h"
#include "summary/annotate/params.h"

#include <math.h>

/* Of a geometric bisection over 2^64, which leaves an error of about 1%. */
constexpr int BISECTION_STEPS = 12;

struct simulated_call {
    uint64_t count;
    uint32_t caller, site, callee;
    bool is_capped, is_inlined; /* in the latest simulation */
};

struct simulated_function {
    const struct tp_instance *instance; /* NULL if the function has no samples */
    struct tp_edits *edits;
    uint32_t caller_count;
    uint32_t next_site; /* of the depth-first search */
    bool is_visited;
    bool is_needed;     /* it is inlined into code that the module emits */
    bool is_hot_callee; /* a chain of hot calls, which LLVM may inline, leads to it from emitted
                           code */
    uint64_t size;      /* in the latest simulation */
};

struct inline_simulation {
    struct tp_arena *arena;
    uint64_t hot_threshold;
    uint32_t function_count, call_count;
    struct simulated_function *functions;
    struct simulated_call *calls; /* callees' calls before their callers', as LLVM visits them */
};

static bool is_imported(const struct simulated_function *function)
{
    return function->instance->flags & TP_FUNCTION_IMPORTED;
}

/* Returns NULL unless `site` calls a function that has samples and may be inlined. */
static struct simulated_function *get_inlinable_callee(const struct inline_simulation *simulation,
                                                       const struct tp_site *site)
{
    if (site->kind != TP_SITE_CALL)
        return nullptr;
    struct simulated_function *callee = &simulation->functions[site->callee];
    return callee->instance && !(callee->instance->flags & TP_FUNCTION_NO_INLINE) ? callee
                                                                                  : nullptr;
}

static void add_calls(struct inline_simulation *simulation, const struct simulated_function *caller)
{
    const struct tp_body *body = caller->instance->body;
    for (uint32_t b = 0; b < body->nblocks; b++) {
        for (uint32_t s = body->blocks[b].first_site; s < body->blocks[b + 1].first_site; s++) {
            struct simulated_function *callee = get_inlinable_callee(simulation, &body->sites[s]);
            if (!callee || callee == caller)
                continue;
            callee->caller_count++;
            *TP_PUSH(simulation->arena, simulation->calls, simulation->call_count) =
                (struct simulated_call){.count = caller->edits->counts->blocks[b],
                                        .caller = caller->instance->function,
                                        .site = s,
                                        .callee = body->sites[s].callee};
        }
    }
}

static void list_calls_bottom_up(struct inline_simulation *simulation)
{
    struct simulated_function **stack =
        TP_NEW(simulation->arena, struct simulated_function *, simulation->function_count);
    for (uint32_t f = 0; f < simulation->function_count; f++) {
        uint32_t depth = 0;
        if (simulation->functions[f].instance && !simulation->functions[f].is_visited)
            stack[depth++] = &simulation->functions[f];
        while (depth) {
            struct simulated_function *top = stack[depth - 1];
            const struct tp_body *body = top->instance->body;
            top->is_visited = true;
            if (top->next_site == body->nsites) {
                add_calls(simulation, top);
                depth--;
                continue;
            }
            struct simulated_function *callee =
                get_inlinable_callee(simulation, &body->sites[top->next_site++]);
            if (callee && !callee->is_visited)
                stack[depth++] = callee;
        }
    }
}

static void simulate_call(const struct inline_simulation *simulation, struct simulated_call *call,
                          double min_density)
{
    struct simulated_function *callee = &simulation->functions[call->callee];
    bool is_only_call =
        callee->caller_count == 1 && tp_function_has_only_local_calls(callee->instance->flags);
    bool is_always_inlined = is_only_call || callee->size <= tp_annotate_params.max_inlined_size;
    bool is_hot = call->count >= simulation->hot_threshold;
    call->is_capped =
        !is_always_inlined && is_hot && (double)call->count < min_density * (double)callee->size;
    call->is_inlined =
        is_always_inlined ||
        (is_hot && !call->is_capped && callee->size <= tp_annotate_params.max_hot_inlined_size);
    if (call->is_inlined)
        simulation->functions[call->caller].size += callee->size;
    if (is_only_call)
        callee->size = 0;
}

/* Caps the hot calls below `min_density`, and returns the size of the emitted code. */
static uint64_t simulate_inlining(const struct inline_simulation *simulation, double min_density)
{
    struct simulated_function *functions = simulation->functions;
    for (uint32_t f = 0; f < simulation->function_count; f++)
        functions[f].size = functions[f].instance ? functions[f].instance->body->size : 0;
    for (uint32_t i = 0; i < simulation->call_count; i++)
        simulate_call(simulation, &simulation->calls[i], min_density);
    uint64_t emitted_size = 0;
    for (uint32_t f = 0; f < simulation->function_count; f++)
        if (functions[f].instance && !is_imported(&functions[f]))
            emitted_size += functions[f].size;
    return emitted_size;
}

/* The size falls almost monotonically as the minimum density rises. */
static void cap_calls_to_budget(const struct inline_simulation *simulation, uint64_t budget)
{
    uint64_t max_size = simulate_inlining(simulation, INFINITY) + budget;
    double low = (double)TP_MAX(simulation->hot_threshold, 1) /
                 (double)tp_annotate_params.hot_inlined_size_per_hot_count;
    if (simulate_inlining(simulation, low) <= max_size)
        return;
    double high = 0x1p64;
    for (int step = 0; step < BISECTION_STEPS; step++) {
        double middle = sqrt(low * high);
        *(simulate_inlining(simulation, middle) <= max_size ? &high : &low) = middle;
    }
    simulate_inlining(simulation, high);
}

static void discard_import(const struct simulated_function *function, uint32_t max_kept_size)
{
    const struct tp_instance *instance = function->instance;
    if (instance && is_imported(function) && (instance->flags & TP_FUNCTION_CALLABLE))
        function->edits->discard_body |= instance->body->size > max_kept_size;
}

/* Returns whether it has marked another callee. One pass misses only calls that close a cycle. */
static bool mark_hot_callees(const struct inline_simulation *simulation)
{
    bool has_marked = false;
    for (uint32_t i = simulation->call_count; i-- > 0;) {
        const struct simulated_call *call = &simulation->calls[i];
        const struct simulated_function *caller = &simulation->functions[call->caller];
        struct simulated_function *callee = &simulation->functions[call->callee];
        if (!callee->is_hot_callee && (!is_imported(caller) || caller->is_hot_callee) &&
            call->count >= simulation->hot_threshold && !call->is_capped &&
            callee->instance->body->size <= tp_annotate_params.max_hot_import_size)
            has_marked = callee->is_hot_callee = true;
    }
    return has_marked;
}

/* The thin link follows the hot calls of every function that it imports, even if only a cold call
 * leads to that function. The optimiser would process those bodies, and then delete them. */
static void discard_unreached_imports(const struct inline_simulation *simulation)
{
    while (mark_hot_callees(simulation))
        ;
    for (uint32_t f = 0; f < simulation->function_count; f++)
        if (!simulation->functions[f].is_hot_callee)
            discard_import(&simulation->functions[f], tp_annotate_params.max_ordinary_import_size);
}

/* Imported functions have imports of their own, so a profile can make each module import the whole
 * program. The simulation then decides, although LLVM inlines somewhat more. Small bodies stay,
 * since code without samples may inline them. */
static void discard_unneeded_imports(const struct inline_simulation *simulation)
{
    struct simulated_function *functions = simulation->functions;
    for (uint32_t i = simulation->call_count; i-- > 0;) {
        struct simulated_call *call = &simulation->calls[i];
        if (is_imported(&functions[call->caller]) && !functions[call->caller].is_needed)
            call->is_capped = call->count >= simulation->hot_threshold;
        else
            functions[call->callee].is_needed |= call->is_inlined;
    }
    for (uint32_t f = 0; f < simulation->function_count; f++)
        if (!functions[f].is_needed)
            discard_import(&functions[f], tp_annotate_params.max_inlined_size);
}

static void write_count_caps(const struct inline_simulation *simulation)
{
    bool **capped_sites = TP_NEW(simulation->arena, bool *, simulation->function_count);
    for (uint32_t i = 0; i < simulation->call_count; i++) {
        const struct simulated_call *call = &simulation->calls[i];
        struct tp_edits *edits = simulation->functions[call->caller].edits;
        if (!call->is_capped)
            continue;
        if (!capped_sites[call->caller])
            capped_sites[call->caller] = TP_NEW(simulation->arena, bool, edits->body->nsites);
        capped_sites[call->caller][call->site] = true;
        edits->count_capped = capped_sites[call->caller];
        edits->count_cap = tp_count_subtract(simulation->hot_threshold, 1);
    }
}

void tp_hot_calls_limit(struct tp_run *run, struct tp_arena *arena,
                        struct tp_instance_list instances, struct tp_edits *edits)
{
    struct inline_simulation simulation = {
        .arena = arena,
        .function_count = run->summary->function_count,
        .functions = TP_NEW(arena, struct simulated_function, run->summary->function_count)};
    uint64_t emitted_size = 0;
    uint64_t imported_size = 0;
    for (uint32_t i = 0; i < instances.count; i++) {
        const struct tp_instance *instance = &instances.items[i];
        if (!instance->frames)
            continue;
        struct simulated_function *function = &simulation.functions[instance->function];
        *function = (struct simulated_function){.instance = instance, .edits = &edits[i]};
        *(is_imported(function) ? &imported_size : &emitted_size) += instance->body->size;
    }
    list_calls_bottom_up(&simulation);
    if (!simulation.call_count)
        return;
    simulation.hot_threshold = tp_lookup_get_thresholds(run->lookup)->hot;
    cap_calls_to_budget(&simulation,
                        tp_annotate_params.hot_call_budget_factor *
                            tp_inline_budget_compute(run, emitted_size + imported_size));
    discard_unreached_imports(&simulation);
    if (imported_size > emitted_size + tp_annotate_params.free_import_size)
        discard_unneeded_imports(&simulation);
    write_count_caps(&simulation);
}
