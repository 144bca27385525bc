/* usage: driver_estimates PROFILE SUMMARY
 * Replays postlink on SUMMARY, and prints its estimates for the pre-codegen snapshot as JSON:
 * {"function": [[block count, [[target block, relative weight], ...]], ...], ...} */
#include "io/base/file.h"
#include "io/index/build.h"
#include "summary/codec/codec.h"
#include "tools/command/report/stage_replay.h"

#include <jansson.h>

struct job {
    struct tp_arena *arena;
    const char *profile_path, *summary_path;
};

static double get_edge_weight(const struct tp_body *body, const struct tp_counts *counts,
                              uint32_t block, uint32_t edge)
{
    if (counts && tp_origin_is_written(counts->origins[block]))
        return counts->weights[edge];
    if (counts && counts->origins[block] == TP_ORIGIN_CLEARED)
        return 1;
    return tp_edge_get_relative_weight(&body->edges[edge]);
}

static json_t *describe_blocks(const struct tp_body *body, const struct tp_counts *counts)
{
    json_t *blocks = json_array();
    for (uint32_t b = 0; b < body->nblocks; b++) {
        json_t *edges = json_array();
        for (uint32_t e = body->blocks[b].first_edge; e < body->blocks[b + 1].first_edge; e++)
            json_array_append_new(edges, json_pack("[if]", (int)body->edges[e].target,
                                                   get_edge_weight(body, counts, b, e)));
        double count = counts ? (double)counts->blocks[b] : 0;
        json_array_append_new(blocks, json_pack("[fo]", count, edges));
    }
    return blocks;
}

static void print_estimates(const struct tp_summary *summary)
{
    json_t *functions = json_object();
    for (uint32_t f = 0; f < summary->function_count; f++) {
        const struct tp_function *function = summary->functions[f];
        const struct tp_body *body = function->bodies[TP_SNAPSHOT_PRE_CODEGEN];
        if (body)
            json_object_setn_new(functions, function->name.data, function->name.size,
                                 describe_blocks(body, function->counts[TP_SNAPSHOT_PRE_CODEGEN]));
    }
    json_dumpf(functions, stdout, JSON_COMPACT);
    json_decref(functions);
}

static enum tp_status replay_summary(void *context, struct tp_error *err)
{
    const struct job *job = context;
    struct tp_replay_inputs inputs = {};
    struct tp_replay_result result;
    struct tp_span bytes;
    struct tp_summary *summary = nullptr;
    enum tp_status status =
        tp_index_load(job->arena, job->profile_path, nullptr, &inputs.index, err);
    if (status == TP_OK)
        status = tp_file_read(job->arena, job->summary_path, &bytes, err);
    if (status == TP_OK)
        status = tp_summary_decode(job->arena, job->summary_path, bytes, &summary, err);
    if (status == TP_OK)
        status = tp_stage_replay(job->arena, &inputs, summary, nullptr, &result, err);
    if (status == TP_OK)
        print_estimates(result.summary);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: driver_estimates PROFILE SUMMARY\n", stderr);
        return 2;
    }
    struct job job = {tp_arena_new(), argv[1], argv[2]};
    struct tp_error err;
    bool failed = tp_arena_guard(job.arena, replay_summary, &job, &err) != TP_OK;
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    tp_arena_free(job.arena);
    return failed;
}
