#include "tools/command/launcher/options.h"

struct tp_build_options tp_build_options_get_default(void)
{
    return (struct tp_build_options){.settings = tp_settings_create_default()};
}

enum tp_status tp_build_options_set(struct tp_arena *arena, struct tp_build_options *options,
                                    const char *name, const char *value, struct tp_error *err)
{
    if (strcmp(name, "recordable") == 0) {
        options->is_recordable = true;
        return TP_OK;
    }
    const char **field = strcmp(name, "summaries") == 0  ? &options->summaries
                         : strcmp(name, "baseline") == 0 ? &options->baseline
                         : strcmp(name, "layout") == 0   ? &options->layout
                         : strcmp(name, "cache") == 0    ? &options->cache
                                                         : nullptr;
    if (!field)
        return tp_settings_set(arena, &options->settings, tp_span_from_string(name), value, err);
    if (!*value)
        return tp_fail(err, TP_USAGE, "--%s requires a value", name);
    *field = value;
    return TP_OK;
}
