/* Fills the placeholders of page/report.html. The page's data is the command's JSON document with
 * some more members. A report has "detailed_count", and "details" in its hottest functions. A
 * replay has the lists of coverage_report.h, and "build": the report on the build's own profile. */
#include "tools/command/report/html_report.h"

#include "io/base/buffer.h"
#include "tools/command/launcher/output_file.h"
#include "tools/command/report/coverage_report.h"
#include "tools/command/report/function_details.h"
#include "tools/command/report/report.h"

#include <assert.h>
#include <stdlib.h>

static const unsigned char page_template[] = {
#embed "page/report.html" suffix(, 0)
};
static const unsigned char stylesheet[] = {
#embed "page/report.css"
};
static const unsigned char scripts[] = {
#embed "page/dom.js" suffix(, )
#embed "page/url_state.js" suffix(, )
#embed "page/table.js" suffix(, )
#embed "page/graph_model.js" suffix(, )
#embed "page/graph_layout.js" suffix(, )
#embed "page/graph_drawing.js" suffix(, )
#embed "page/graph_view.js" suffix(, )
#embed "page/source_view.js" suffix(, )
#embed "page/function_view.js" suffix(, )
#embed "page/function_table.js" suffix(, )
#embed "page/overview.js" suffix(, )
#embed "page/report_page.js" suffix(, )
#embed "page/replay_page.js" suffix(, )
#embed "page/main.js"
};

/* Every real is a percentage. JavaScript rounds ties differently from printf(), so they are rounded
 * here, as the text shows them. */
static void round_percentages(json_t *value)
{
    if (json_is_real(value)) {
        char text[32];
        (void)snprintf(text, sizeof text, "%.1f", json_real_value(value));
        json_real_set(value, strtod(text, nullptr));
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        round_percentages(json_array_get(value, i));
    for (void *member = json_object_iter(value); member;
         member = json_object_iter_next(value, member))
        round_percentages(json_object_iter_value(member));
}

/* A json_dump_callback_t. Escaping `<` keeps a name from closing the data's <script> element. */
static int write_escaped_json(const char *text, size_t size, void *buffer)
{
    for (const char *bracket; (bracket = memchr(text, '<', size));) {
        tp_buffer_write_bytes(buffer, text, (size_t)(bracket - text));
        tp_buffer_write_bytes(buffer, "\\u003c", 6);
        size -= (size_t)(bracket + 1 - text);
        text = bracket + 1;
    }
    tp_buffer_write_bytes(buffer, text, size);
    return 0;
}

/* Copies `text` up to `placeholder`, and returns the text after that. */
static const char *copy_until_placeholder(struct tp_buffer *out, const char *text,
                                          const char *placeholder)
{
    const char *position = strstr(text, placeholder);
    assert(position);
    tp_buffer_write_bytes(out, text, (size_t)(position - text));
    return position + strlen(placeholder);
}

static struct tp_span render_page(struct tp_arena *arena, json_t *document)
{
    round_percentages(document);
    struct tp_buffer *out = tp_buffer_new(arena);
    const char *remaining = copy_until_placeholder(out, (const char *)page_template, "{{style}}");
    tp_buffer_write_bytes(out, stylesheet, sizeof stylesheet);
    remaining = copy_until_placeholder(out, remaining, "{{data}}");
    json_dump_callback(document, write_escaped_json, out, JSON_COMPACT | JSON_REAL_PRECISION(5));
    remaining = copy_until_placeholder(out, remaining, "{{scripts}}");
    tp_buffer_write_bytes(out, scripts, sizeof scripts);
    tp_buffer_write_bytes(out, remaining, strlen(remaining));
    return tp_buffer_get_span(out);
}

enum tp_status tp_html_report_write(const struct tp_sample_coverage *coverage,
                                    const char *source_directory, const char *path,
                                    struct tp_error *err)
{
    struct tp_arena *arena = coverage->set->arena;
    struct tp_source_finder *finder = nullptr;
    json_t *document = json_deep_copy(coverage->set->document);
    tp_json_add_members(document, "{si}", "detailed_count", TP_MAX_DETAILED_FUNCTIONS);
    enum tp_status status =
        source_directory ? tp_source_finder_create(arena, source_directory, &finder, err) : TP_OK;
    if (status == TP_OK)
        status =
            tp_function_details_add(coverage, finder, json_object_get(document, "functions"), err);
    return status ? status : tp_output_file_save(path, render_page(arena, document), err);
}

static enum tp_status add_build_report(struct tp_summary_set set, size_t max_rows,
                                       struct tp_error *err)
{
    json_t *replay_document = set.document;
    struct tp_sample_coverage *coverage = nullptr;
    set.document = json_object();
    json_object_set_new(replay_document, "build", set.document);
    return tp_report_build(&set, max_rows, &coverage, err);
}

enum tp_status tp_html_report_write_replay(const struct tp_sample_coverage *coverage,
                                           size_t max_rows, const char *path, struct tp_error *err)
{
    struct tp_summary_set set = *coverage->set;
    struct tp_sample_coverage page_coverage = *coverage;
    set.document = json_deep_copy(set.document);
    page_coverage.set = &set;
    tp_coverage_add_lists(&page_coverage, max_rows);
    enum tp_status status = set.index ? add_build_report(set, max_rows, err) : TP_OK;
    return status ? status : tp_output_file_save(path, render_page(set.arena, set.document), err);
}
