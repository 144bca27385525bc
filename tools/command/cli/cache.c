/* `thinprof cache`: statistics, cleaning, and published baselines. */
#include "io/cache/eviction.h"
#include "io/cache/statistics.h"
#include "tools/command/cli/command.h"
#include "tools/command/launcher/baseline_source.h"
#include "tools/command/launcher/miss_log.h"
#include "tools/command/launcher/process.h"
#include "tools/command/report/cache_report.h"

#include <getopt.h>

struct request {
    struct tp_arena *arena;
    const char *location, *max_size;
    bool json, remove_all;
    char **operands;
    struct tp_cache_settings settings;
    struct tp_cache *cache;
};

static enum tp_status run_stats(const struct request *request, struct tp_error *)
{
    if (request->json)
        tp_cache_report_print_json(request->arena, &request->settings, stdout);
    else
        tp_cache_report_print_table(request->arena, &request->settings, stdout);
    return TP_OK;
}

static enum tp_status run_misses(const struct request *request, struct tp_error *)
{
    tp_miss_log_print(request->arena, request->cache, stdout);
    return TP_OK;
}

static enum tp_status run_zero(const struct request *request, struct tp_error *err)
{
    tp_miss_log_clear(request->arena, request->cache);
    return tp_cache_statistics_reset(request->arena, request->settings.local_directory, err);
}

static enum tp_status run_clean(const struct request *request, struct tp_error *err)
{
    uint64_t limit_bytes = request->remove_all ? 0 : request->settings.limit_bytes;
    struct tp_cache_usage usage;
    enum tp_status status = TP_OK;
    if (request->max_size)
        status = tp_cache_parse_size("--max-size", request->max_size, &limit_bytes, err);
    if (status == TP_OK)
        status = tp_eviction_clean(request->arena, &request->settings, limit_bytes,
                                   request->remove_all, &usage, err);
    if (status == TP_OK)
        tp_cache_report_print_eviction(&usage, stdout);
    return status;
}

static enum tp_status run_publish(const struct request *request, struct tp_error *err)
{
    return tp_baseline_source_publish(request->arena, request->cache, request->operands[0],
                                      request->operands[1], err);
}

static enum tp_status run_fetch(const struct request *request, struct tp_error *err)
{
    return tp_baseline_source_fetch(request->arena, request->cache, request->operands[0],
                                    request->operands[1], err);
}

static const struct action {
    const char *name;
    int operand_count;
    enum tp_status (*run)(const struct request *request, struct tp_error *err);
} actions[] = {
    {"stats", 0, run_stats}, {"misses", 0, run_misses},   {"zero", 0, run_zero},
    {"clean", 0, run_clean}, {"publish", 2, run_publish}, {"fetch", 2, run_fetch},
};

static enum tp_status parse_options(struct tp_invocation *call, struct request *request,
                                    struct tp_error *err)
{
    static const struct option options[] = {{"cache", required_argument, nullptr, 'c'},
                                            {"json", no_argument, nullptr, 'j'},
                                            {"all", no_argument, nullptr, 'a'},
                                            {"max-size", required_argument, nullptr, 'm'},
                                            {}};
    for (int option; (option = getopt_long(call->argc, call->argv, "", options, nullptr)) != -1;) {
        if (option == 'c')
            request->location = optarg;
        else if (option == 'm')
            request->max_size = optarg;
        else if (option == 'j')
            request->json = true;
        else if (option == 'a')
            request->remove_all = true;
        else
            return tp_command_fail_option(call, err);
    }
    return TP_OK;
}

static const struct action *find_action(const char *name)
{
    for (size_t i = 0; i < sizeof actions / sizeof *actions; i++)
        if (strcmp(actions[i].name, name) == 0)
            return &actions[i];
    return nullptr;
}

static bool accepts_options(const struct action *action, const struct request *request)
{
    return (!request->json || action->run == run_stats) &&
           (!(request->remove_all || request->max_size) || action->run == run_clean);
}

static enum tp_status run_action(const struct action *action, struct request *request,
                                 struct tp_error *err)
{
    struct tp_cache_options options = {.location = request->location, .warn = tp_warning_print};
    enum tp_status status =
        tp_cache_settings_read(request->arena, request->location, &request->settings, err);
    if (status == TP_OK)
        status = tp_cache_open(request->arena, &options, &request->cache, err);
    return status == TP_OK ? action->run(request, err) : status;
}

static enum tp_status run_command(struct tp_invocation *call, struct tp_error *err)
{
    struct request request = {.arena = call->arena};
    enum tp_status status = parse_options(call, &request, err);
    if (status != TP_OK)
        return status;
    const char *name = optind < call->argc ? call->argv[optind++] : "stats";
    const struct action *action = find_action(name);
    if (!action)
        return tp_fail(err, TP_USAGE, "'%s' is not an action; see 'thinprof cache --help'", name);
    if (call->argc - optind != action->operand_count || !accepts_options(action, &request))
        return tp_fail(err, TP_USAGE, "wrong arguments for '%s'; see 'thinprof cache --help'",
                       name);
    request.operands = call->argv + optind;
    return run_action(action, &request, err);
}

const struct tp_command tp_command_cache = {
    .name = "cache",
    .purpose = "show hits, misses and size; clean up; publish and fetch baselines",
    .help =
        "usage: thinprof cache [stats] [--json]\n"
        "       thinprof cache misses\n"
        "       thinprof cache zero\n"
        "       thinprof cache clean [--max-size SIZE] [--all]\n"
        "       thinprof cache publish NAME DIR\n"
        "       thinprof cache fetch NAME DIR\n"
        "\n"
        "'stats' shows the local cache's size, and the hits and misses of the builds that used\n"
        "it. 'misses' says why each compile and backend missed. 'zero' resets both. 'clean'\n"
        "removes the least recently used data until the local cache is within its limit.\n"
        "'publish' stores a build's --summaries DIR as the baseline NAME, and 'fetch' writes that\n"
        "baseline to DIR.\n"
        "\n"
        "  --cache DIR|URL  the cache; default: $THINPROF_CACHE, or $XDG_CACHE_HOME/thinprof\n"
        "  --json           print the statistics as JSON\n"
        "  --max-size SIZE  clean down to this size, such as 500M\n"
        "  --all            remove everything that no build is using\n"
        "\n"
        "environment, for every command:\n"
        "  THINPROF_CACHE_SIZE       the local cache's size limit, including indexes; default: 5G\n"
        "  THINPROF_CACHE_READ_ONLY  1: write nothing to the cache that --cache names\n"
        "  THINPROF_CACHE_TIMEOUT    seconds to wait for a server; default: 3\n"
        "  THINPROF_CACHE_USER       for HTTP basic authentication, or Redis\n"
        "  THINPROF_CACHE_PASSWORD   that user's password\n"
        "  THINPROF_CACHE_TOKEN      for HTTP bearer authentication\n"
        "  THINPROF_CACHE_CA_FILE    certificates to trust for HTTPS, instead of the system's\n",
    .run = run_command};
