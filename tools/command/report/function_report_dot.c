/* Prints a function report in Graphviz's DOT language, with one cluster per snapshot. A block's
 * fill colour is more saturated the hotter it is. */
#include "tools/command/report/function_report.h"

#include <inttypes.h>
#include <math.h>

struct cluster {
    FILE *out;
    size_t index;
    uint64_t max_count;
    bool *is_listed; /* per block; the row limit may have omitted some */
};

/* Escapes `text` for a quoted label, in which Graphviz also expands HTML entities. */
static void print_escaped(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', out);
        fputc(*text, out);
        if (*text == '&')
            fputs("amp;", out);
    }
}

static void print_node(const struct cluster *cluster, const json_t *block)
{
    FILE *out = cluster->out;
    uint64_t index = tp_json_get_count(block, "block");
    uint64_t count = tp_json_get_count(block, "count");
    fprintf(out, "    v%zub%" PRIu64 " [label=\"b%" PRIu64 " ", cluster->index, index, index);
    print_escaped(out, tp_json_get_string(block, "source"));
    if (json_object_get(block, "count"))
        fprintf(out, "\\ncount %" PRIu64, count);
    if (json_object_get(block, "samples"))
        fprintf(out, "\\nsamples %" PRIu64, tp_json_get_count(block, "samples"));
    if (json_object_get(block, "origin") && !tp_json_has_string(block, "origin", "none"))
        fprintf(out, "\\nweights: %s", tp_json_get_string(block, "origin"));
    fprintf(out, "\", fillcolor=\"0.06 %.2f 1\"];\n",
            cluster->max_count ? 0.75 * sqrt((double)count / (double)cluster->max_count) : 0);
}

static void print_edges(const struct cluster *cluster, const json_t *block)
{
    const json_t *edges = json_object_get(block, "edges");
    for (size_t i = 0; i < json_array_size(edges); i++) {
        const json_t *edge = json_array_get(edges, i);
        uint64_t target = tp_json_get_count(edge, "to");
        if (!cluster->is_listed[target])
            continue;
        fprintf(cluster->out, "    v%zub%" PRIu64 " -> v%zub%" PRIu64, cluster->index,
                tp_json_get_count(block, "block"), cluster->index, target);
        if (json_array_size(edges) > 1 && json_object_get(edge, "percent"))
            fprintf(cluster->out, " [label=\" %.1f%%\"]", tp_json_get_real(edge, "percent"));
        fputs(";\n", cluster->out);
    }
}

static void print_cluster(const struct tp_text_printer *printer, const json_t *snapshot,
                          size_t index)
{
    const json_t *blocks = json_object_get(snapshot, "blocks");
    struct cluster cluster = {
        .out = printer->out,
        .index = index,
        .is_listed = TP_NEW(printer->arena, bool, tp_json_get_count(snapshot, "blocks_count"))};
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const json_t *block = json_array_get(blocks, i);
        cluster.max_count = TP_MAX(cluster.max_count, tp_json_get_count(block, "count"));
        cluster.is_listed[tp_json_get_count(block, "block")] = true;
    }
    fprintf(printer->out, "  subgraph cluster_%zu {\n    label=\"%s\";\n", index,
            tp_function_report_get_snapshot_title(snapshot));
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        print_node(&cluster, json_array_get(blocks, i));
        print_edges(&cluster, json_array_get(blocks, i));
    }
    fputs("  }\n", printer->out);
}

void tp_function_report_print_dot(const struct tp_text_printer *printer, const json_t *report)
{
    fputs("digraph thinprof {\n  labelloc=t;\n  label=\"", printer->out);
    print_escaped(printer->out, tp_json_get_string(report, "function"));
    fputs("\";\n  node [shape=box, style=filled];\n", printer->out);
    const json_t *snapshots = json_object_get(report, "views");
    for (size_t i = 0; i < json_array_size(snapshots); i++)
        print_cluster(printer, json_array_get(snapshots, i), i);
    fputs("}\n", printer->out);
}
