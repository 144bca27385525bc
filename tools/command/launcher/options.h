/* The options that several commands share. A command puts the table entries that it accepts into
 * its getopt_long() table, and passes TP_OPTION_SHARED to tp_build_options_set(). */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_OPTIONS_H
#define TP_TOOLS_COMMAND_LAUNCHER_OPTIONS_H

#include "tools/plugin/interface/settings.h"

#include <getopt.h>

enum {
    TP_OPTION_SHARED = 0x1000
};

#define TP_SHARED_OPTION(name, argument) {name, argument, nullptr, TP_OPTION_SHARED}

/* Those that change what a stage does. */
#define TP_STAGE_OPTIONS                                                                           \
    TP_SHARED_OPTION("no-overwrite", no_argument),                                                 \
        TP_SHARED_OPTION("no-match-stale", no_argument),                                           \
        TP_SHARED_OPTION("min-confidence", required_argument),                                     \
        TP_SHARED_OPTION("max-promotions", required_argument),                                     \
        TP_SHARED_OPTION("inline-growth", required_argument),                                      \
        TP_SHARED_OPTION("hint-tolerance", required_argument),                                     \
        TP_SHARED_OPTION("only", required_argument),                                               \
        TP_SHARED_OPTION("exclude", required_argument),                                            \
        TP_SHARED_OPTION("remapping-file", required_argument)

#define TP_STAGE_OPTIONS_HELP                                                                      \
    "Stage options:\n"                                                                             \
    "  --no-overwrite            postlink keeps the weights that prelink wrote\n"                  \
    "  --no-match-stale          do not match a stale profile to changed sources\n"                \
    "  --min-confidence PERCENT  drop a stale match below this confidence\n"                       \
    "  --max-promotions N        promote at most N targets of an indirect call\n"                  \
    "  --inline-growth PERCENT   how much one stage's inlining may grow a module\n"                \
    "  --hint-tolerance PERCENT  share of executions that may contradict a hint unreported\n"      \
    "  --only FILE               annotate only the functions named in FILE, one per line\n"        \
    "  --exclude FILE            do not annotate the functions named in FILE\n"                    \
    "  --remapping-file FILE     match names through LLVM's symbol remapping rules\n"

#define TP_BUILD_OPTIONS                                                                           \
    TP_SHARED_OPTION("profile", required_argument),                                                \
        TP_SHARED_OPTION("summaries", required_argument),                                          \
        TP_SHARED_OPTION("layout", required_argument),                                             \
        TP_SHARED_OPTION("baseline", required_argument),                                           \
        TP_SHARED_OPTION("recordable", no_argument), TP_SHARED_OPTION("cache", required_argument), \
        TP_STAGE_OPTIONS

#define TP_BUILD_OPTIONS_HELP                                                                      \
    "Build options:\n"                                                                             \
    "  --profile FILE            an LLVM sample profile; without one, only record summaries\n"     \
    "  --recordable              add the flags that 'thinprof record' needs\n"                     \
    "  --layout FILE             lay out the code by a recording of this link's program\n"         \
    "  --summaries DIR           the link writes both stages' summaries there\n"                   \
    "  --baseline DIR            the profiled build's summaries, or cache:NAME\n"                  \
    "  --cache DIR|URL           default: $THINPROF_CACHE, or thinprof under $XDG_CACHE_HOME\n"    \
    "\n" TP_STAGE_OPTIONS_HELP

struct tp_build_options {
    const char *summaries, *baseline, *layout, *cache; /* as given, or NULL */
    bool is_recordable;
    /* The profile, the remapping file and the stage options. After the last option, call
     * tp_settings_read_lists(); tp_settings_override_options() then applies them to a summary's
     * own. */
    struct tp_settings settings;
};

struct tp_build_options tp_build_options_get_default(void);

/* Sets the option with the long name `name` to `value`, which is getopt's `optarg`. */
enum tp_status tp_build_options_set(struct tp_arena *arena, struct tp_build_options *options,
                                    const char *name, const char *value, struct tp_error *err);

#endif
