/* Prints the document of `thinprof replay` as text. */
#include "tools/command/report/replay.h"

#include "tools/command/report/coverage_report.h"
#include "tools/command/report/format.h"

static void print_cause(FILE *out, const json_t *document)
{
    if (tp_json_has_string(document, "cause", "inputs")) {
        fputs("Cause: the profile or options.\n", out);
        return;
    }
    fprintf(out, "Cause: thinprof's algorithm%s. The build used version",
            tp_json_has_string(document, "cause", "both") ? ", and the profile or options" : "");
    const json_t *producers = json_object_get(document, "build_producers");
    for (size_t i = 0; i < json_array_size(producers); i++)
        fprintf(out, "%s %s", i ? "," : "", json_string_value(json_array_get(producers, i)));
    fprintf(out, "; this is %s.\n", tp_json_get_string(document, "producer"));
}

static void print_changes(const struct tp_text_printer *printer, const json_t *document)
{
    static const struct {
        const char *key, *heading;
    } lists[] = {
        {"changed_modules", "Modules that change"},
        {"flipped_branches", "Branches that flip, with the share of the previously likeliest edge"},
        {"heat", "Functions that become hot or cold"},
        {"inlining", "Inlining"},
        {"promotions", "Promotions"},
        {"imports", "Imports"}};
    static const struct tp_table_column columns[] = {
        {"samples", "samples"}, {"before", "before"},
        {"after", "after"},     {"stage", "stage"},
        {"estimate", ""},       {"module", "module"},
        {"source", "source"},   {"function", "function"},
        {"callee", "callee"},   {}};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        tp_text_print_list(printer, document, lists[i].key, lists[i].heading, columns);
    fputs(tp_json_get_boolean(document, "built_with_profile")
              ? "\nAn estimate is based on the code as this build inlined and optimised it, which\n"
                "would differ in a new build.\n"
              : "\nThis build had no profile, so only prelink could be replayed. An estimate is\n"
                "based on the code before inlining.\n",
          printer->out);
}

void tp_replay_print(const struct tp_text_printer *printer, const json_t *document)
{
    struct tp_arena *arena = printer->arena;
    const char *module_count = tp_format_count(arena, tp_json_get_count(document, "modules"));
    if (tp_json_get_boolean(document, "identical")) {
        fprintf(printer->out,
                "No change: the replay reproduces the build's weights exactly. Modules: %s.\n",
                module_count);
        tp_coverage_print_totals(printer, document);
        return;
    }
    fprintf(printer->out, "Modules that would change: %s of %s.\n",
            tp_format_count(arena, tp_json_get_count(document, "changed_modules_count")),
            module_count);
    print_cause(printer->out, document);
    tp_coverage_print_totals(printer, document);
    print_changes(printer, document);
}
