#include "tools/command/report/cache_report.h"

#include "io/base/count.h"
#include "io/cache/statistics.h"

#include <inttypes.h>
#include <jansson.h>

static void print_size(uint64_t size_bytes, FILE *out)
{
    double size = (double)size_bytes / 1024;
    const char *unit = "KMGT";
    for (; size >= 1024 && unit[1]; unit++)
        size /= 1024;
    fprintf(out, "%.1f %ciB", size, *unit);
}

static void print_disk_usage(const char *label, struct tp_disk_usage usage, FILE *out)
{
    fprintf(out, "%-9s %" PRIu64 " (", label, usage.count);
    print_size(usage.size_bytes, out);
    fputs(")\n", out);
}

static void print_statistics(struct tp_arena *arena, const char *directory, FILE *out)
{
    struct tp_cache_statistics *kinds;
    size_t kind_count = tp_cache_statistics_read(arena, directory, &kinds);
    fprintf(out, "\n%-10s", "kind");
    for (size_t event = 0; event < TP_EVENT_COUNT; event++)
        fprintf(out, " %11s", tp_cache_event_names[event]);
    for (size_t i = 0; i < kind_count; i++) {
        fprintf(out, "\n%-10s", kinds[i].kind);
        for (size_t event = 0; event < TP_EVENT_COUNT; event++)
            fprintf(out, " %11" PRIu64, kinds[i].events[event]);
    }
    fputc('\n', out);
}

void tp_cache_report_print_table(struct tp_arena *arena, const struct tp_cache_settings *settings,
                                 FILE *out)
{
    struct tp_cache_usage usage = tp_eviction_measure(arena, settings);
    fprintf(out, "%-9s %s\n", "local", settings->local_directory);
    if (settings->shared_kind != TP_SHARED_NONE)
        fprintf(out, "%-9s %s\n", "shared", settings->location);
    fprintf(out, "%-9s ", "limit");
    print_size(settings->limit_bytes, out);
    fputc('\n', out);
    print_disk_usage("entries", usage.entries, out);
    print_disk_usage("files", usage.files, out);
    print_statistics(arena, settings->local_directory, out);
}

static json_t *encode_disk_usage(struct tp_disk_usage usage)
{
    return json_pack("{sIsI}", "count", (json_int_t)usage.count, "bytes",
                     (json_int_t)usage.size_bytes);
}

static json_t *encode_statistics(struct tp_arena *arena, const char *directory)
{
    struct tp_cache_statistics *kinds;
    size_t kind_count = tp_cache_statistics_read(arena, directory, &kinds);
    json_t *events_by_kind = json_object();
    for (size_t i = 0; i < kind_count; i++) {
        json_t *events = json_object();
        for (size_t event = 0; event < TP_EVENT_COUNT; event++)
            json_object_set_new(events, tp_cache_event_names[event],
                                json_integer((json_int_t)kinds[i].events[event]));
        json_object_set_new(events_by_kind, kinds[i].kind, events);
    }
    return events_by_kind;
}

void tp_cache_report_print_json(struct tp_arena *arena, const struct tp_cache_settings *settings,
                                FILE *out)
{
    struct tp_cache_usage usage = tp_eviction_measure(arena, settings);
    json_t *statistics = encode_statistics(arena, settings->local_directory);
    json_t *root =
        json_pack("{sIsososo}", "limit_bytes", (json_int_t)TP_MIN(settings->limit_bytes, INT64_MAX),
                  "entries", encode_disk_usage(usage.entries), "files",
                  encode_disk_usage(usage.files), "kinds", statistics);
    if (!root)
        tp_arena_raise_no_memory(arena);
    json_dumpf(root, out, JSON_INDENT(2));
    json_decref(root);
    fputc('\n', out);
}

void tp_cache_report_print_eviction(const struct tp_cache_usage *usage, FILE *out)
{
    print_disk_usage("removed", usage->removed, out);
    print_disk_usage("entries", usage->entries, out);
    print_disk_usage("files", usage->files, out);
    if (usage->in_use.count)
        print_disk_usage("in use", usage->in_use, out);
}
