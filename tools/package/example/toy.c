/* A toy compiler that has thinprof annotate its one function, and prints what it is told:
 *
 *     int clamp(int x) {      block 0
 *         if (x < 0)          block 0, line offset 1
 *             x = 0;          block 1, line offset 2
 *         return x;           block 2, line offset 3
 *     }
 *
 * usage: toy PROFILE */
#include <thinprof.h>

#include <inttypes.h>
#include <stdio.h>

static uint32_t declare(void *self, const struct tp_declaration **declarations)
{
    (void)self;
    static const struct tp_declaration clamp = {
        .name = {"clamp", 5},
        .flags = TP_FUNCTION_DEFINED | TP_FUNCTION_DEBUG_INFO | TP_FUNCTION_PROFILED};
    *declarations = &clamp;
    return 1;
}

static void lift(void *self, uint32_t function, struct tp_body *body, const uint32_t **weights)
{
    (void)self, (void)function;
    static struct tp_frame frames[] = {{.parent = TP_NONE}};
    static struct tp_block blocks[] = {
        {.first_site = 0, .first_edge = 0, .exit = TP_EXIT_BRANCH, .test = TP_TEST_NEGATIVE},
        {.first_site = 1, .first_edge = 2, .exit = TP_EXIT_JUMP},
        {.first_site = 2, .first_edge = 3, .exit = TP_EXIT_RETURN},
        {.first_site = 3, .first_edge = 3}};
    static struct tp_edge edges[] = {{.target = 1}, {.target = 2}, {.target = 2}};
    static const uint32_t no_weights[3];
    static const uint8_t kinds[] = {TP_SITE_BRANCH, TP_SITE_STORE, TP_SITE_RETURN};
    static struct tp_site sites[3];
    for (uint32_t i = 0; i < 3; i++)
        sites[i] = (struct tp_site){
            .key = tp_key(i + 1, 0), .callee = TP_NONE, .copies = 1, .kind = kinds[i]};
    *body = (struct tp_body){.nframes = 1,
                             .nblocks = 3,
                             .nedges = 3,
                             .nsites = 3,
                             .size = 5,
                             .entry_count = TP_UNKNOWN,
                             .frames = frames,
                             .blocks = blocks,
                             .edges = edges,
                             .sites = sites};
    *weights = no_weights;
}

static void annotate(void *self, uint32_t function, const struct tp_edits *edits)
{
    (void)self, (void)function;
    const struct tp_counts *counts = edits->counts;
    if (counts->entry == TP_UNKNOWN)
        puts("clamp: no samples");
    else
        printf("clamp: entered %" PRIu64 " times, negative %" PRIu64 " times\n", counts->entry,
               counts->edges[0]);
}

static void set_thresholds(void *self, const struct tp_thresholds *thresholds, bool partial)
{
    (void)self, (void)partial;
    printf("hot from %" PRIu64 "\n", thresholds->hot);
}

static void warn(void *self, uint32_t function, const char *message)
{
    (void)self, (void)function;
    fprintf(stderr, "warning: %s\n", message);
}

/* The function has no calls and no hints, so the host's other services are never needed. */
static const struct tp_host host = {.declare = declare,
                                    .lift = lift,
                                    .annotate = annotate,
                                    .set_thresholds = set_thresholds,
                                    .warn = warn};

struct job {
    struct tp_arena *arena;
    const char *profile;
};

static enum tp_status compile(void *context, struct tp_error *err)
{
    const struct job *job = context;
    const struct tp_index *index;
    enum tp_status status = tp_index_load(job->arena, job->profile, NULL, &index, err);
    if (status != TP_OK)
        return status;
    struct tp_summary summary = {.stage = TP_STAGE_PRELINK, .options = tp_options_default()};
    struct tp_run run = {.arena = job->arena,
                         .summary = &summary,
                         .lookup = tp_lookup_new(job->arena, index),
                         .host = &host};
    return tp_prelink_run(&run, err);
}

int main(int argc, char **argv)
{
    struct job job = {tp_arena_new(), argv[1]};
    struct tp_error err = {"usage: toy PROFILE"};
    bool done = argc == 2 && job.arena && tp_arena_guard(job.arena, compile, &job, &err) == TP_OK;
    if (!done)
        fprintf(stderr, "%s\n", err.message);
    tp_arena_free(job.arena);
    return !done;
}
