#include "tools/command/launcher/build_config.h"

#include "io/base/file.h"
#include "io/base/path.h"
#include "io/cache/named_baseline.h"
#include "summary/match/baseline.h"
#include "summary/store/summary_archive.h"
#include "tools/command/launcher/baseline_source.h"
#include "tools/command/launcher/process.h"
#include "tools/plugin/interface/stage_inputs.h"

#include <unistd.h>

enum {
    MAX_INDEX_ATTEMPTS = 3,
    MIN_LAYOUT_LLVM_VERSION = 22 /* address_map.c reads its version of the address map */
};

/* Where the summaries of a baseline are. */
struct baseline_input {
    struct tp_arena *arena;
    const char *archive_path;              /* of a baseline that was fetched by name, or NULL */
    struct tp_summary_directory directory; /* with an archive, open once that is extracted */
};

static enum tp_status extract_archive(struct baseline_input *input, struct tp_error *err)
{
    struct tp_span archive;
    const char *directory = nullptr;
    enum tp_status status = tp_file_read(input->arena, input->archive_path, &archive, err);
    if (!status)
        status = tp_path_create_temp_directory(input->arena, nullptr, &directory, err);
    if (!status)
        status =
            tp_summary_archive_extract(input->arena, input->archive_path, archive, directory, err);
    return status ? status
                  : tp_summary_directory_open(input->arena, directory, nullptr, &input->directory,
                                              err);
}

static enum tp_status write_baseline(void *context, const char *path, struct tp_error *err)
{
    struct baseline_input *input = context;
    struct tp_span bytes = {};
    enum tp_status status = input->archive_path ? extract_archive(input, err) : TP_OK;
    if (!status)
        status = tp_baseline_source_encode(input->arena, &input->directory, &bytes, err);
    return status ? status : tp_file_write(path, bytes, err);
}

/* Opens `location`, the value of --baseline, and adds to `key` what its contents depend on. */
static enum tp_status open_baseline_input(struct tp_build_config *config, const char *location,
                                          struct baseline_input *input, struct tp_cache_key *key,
                                          struct tp_error *err)
{
    const char *name = tp_arg_strip_prefix(location, "cache:");
    enum tp_status status =
        name ? tp_named_baseline_fetch(config->cache, input->arena, name, &input->archive_path, err)
             : tp_summary_directory_open(input->arena, location, nullptr, &input->directory, err);
    if (status)
        return status;
    if (input->directory.error_count)
        return tp_fail(err, TP_CORRUPT, "%s", input->directory.errors[0]);
    if (name) {
        tp_cache_key_add_string(key, "published", tp_path_get_basename(input->archive_path));
        return TP_OK;
    }
    tp_cache_key_add_u64(key, "summaries", tp_summary_directory_compute_digest(&input->directory));
    /* A link that replaces its module list changes the modification time of this directory. */
    if (!config->summaries || !tp_path_is_same(location, config->summaries))
        TP_ARGS_ADDF(&config->inputs, "%s/programs",
                     tp_path_make_absolute(config->arena, location));
    return TP_OK;
}

static enum tp_status prepare_baseline(struct tp_build_config *config, const char *location,
                                       struct tp_error *err)
{
    /* An open directory holds a lock, which a link that writes there would wait for. */
    struct baseline_input input = {.arena = tp_arena_new_child(config->arena)};
    struct tp_cache_key key = tp_cache_key_create("baseline");
    tp_cache_key_add_u64(&key, "format", TP_BASELINE_VERSION);
    tp_cache_key_add_string(&key, "plugin", config->toolchain.plugin_id);
    enum tp_status status = open_baseline_input(config, location, &input, &key, err);
    if (status)
        return status;
    config->baseline_digest = tp_digest_format_hex(config->arena, tp_cache_key_get_digest(&key));
    const char *name = tp_arena_printf(config->arena, "%.32s.baseline", config->baseline_digest);
    const char **path = &config->settings.baseline;
    const struct tp_baseline *baseline = nullptr;
    for (int attempt = 0; attempt < 2 && !baseline && !status; attempt++) {
        status = tp_cache_ensure_file(config->cache, name, write_baseline, &input, path, err);
        if (!status && tp_baseline_open(input.arena, *path, &baseline, err))
            unlink(*path); /* it is truncated or corrupt, so the next attempt writes it again */
    }
    tp_arena_free(input.arena);
    return status || baseline ? status : TP_CORRUPT;
}

/* A link only stores the baseline for replay, so it succeeds without one. Returns NULL then. */
static const char *find_link_baseline(struct tp_build_config config, const char *location)
{
    struct tp_error ignored;
    config.inputs = (struct tp_args){.arena = config.arena};
    return prepare_baseline(&config, location, &ignored) ? nullptr : config.settings.baseline;
}

/* Maps the index for the life of `config`, which protects it from `thinprof cache clean` while a
 * child process reads it. If it is removed before it is mapped, it is built again. */
static enum tp_status ensure_leased_index(struct tp_build_config *config, struct tp_error *err)
{
    enum tp_status status = TP_NOT_FOUND;
    for (int attempt = 0; status == TP_NOT_FOUND && attempt < MAX_INDEX_ATTEMPTS; attempt++) {
        struct tp_span mapping;
        status =
            tp_stage_inputs_ensure_index(config->arena, &config->settings, &config->index, err);
        if (status)
            return status;
        status = tp_file_map(config->arena, config->index.path, &mapping, err);
    }
    return status;
}

static enum tp_status prepare_profile(struct tp_build_config *config, struct tp_error *err)
{
    struct tp_settings *settings = &config->settings;
    if (!settings->cache)
        settings->cache = tp_cache_get_file_directory(config->cache);
    enum tp_status status = ensure_leased_index(config, err);
    settings->profile_digest = config->index.digest;
    if (!status)
        tp_cache_register_file(config->cache, config->index.path);
    if (!status && !tp_path_is_file(settings->profile))
        return tp_fail(err, TP_USAGE, "%s: a build reads its profile many times; save it in a file",
                       settings->profile);
    return status;
}

static void add_input_paths(struct tp_build_config *config)
{
    struct tp_settings *settings = &config->settings;
    const char **paths[] = {&settings->profile, &settings->remapping, &settings->only,
                            &settings->exclude};
    for (size_t i = 0; i < sizeof paths / sizeof paths[0]; i++) {
        *paths[i] = tp_path_make_absolute(config->arena, *paths[i]);
        if (*paths[i])
            tp_args_add(&config->inputs, *paths[i]);
    }
}

enum tp_status tp_build_config_prepare(struct tp_arena *arena,
                                       const struct tp_build_options *options, const char *compiler,
                                       bool for_compiles, struct tp_build_config *config,
                                       struct tp_error *err)
{
    *config =
        (struct tp_build_config){.arena = arena,
                                 .settings = options->settings,
                                 .summaries = tp_path_make_absolute(arena, options->summaries),
                                 .inputs = {.arena = arena},
                                 .is_recordable = options->is_recordable};
    struct tp_settings *settings = &config->settings;
    if (!settings->profile && (options->baseline || settings->remapping))
        return tp_fail(err, TP_USAGE, "--%s requires a profile; add --profile FILE",
                       options->baseline ? "baseline" : "remapping-file");
    add_input_paths(config);
    struct tp_cache_options cache = {.location = options->cache, .warn = tp_warning_print};
    enum tp_status status = tp_cache_open(arena, &cache, &config->cache, err);
    if (!status)
        status = tp_toolchain_find(arena, config->cache, compiler, &config->toolchain, err);
    if (!status)
        status = tp_settings_read_lists(arena, settings, err);
    if (!status && settings->profile)
        status = prepare_profile(config, err);
    if (!status && options->baseline && for_compiles)
        status = prepare_baseline(config, options->baseline, err);
    if (status)
        return status;
    if (options->baseline)
        config->baseline_path = for_compiles || !config->summaries
                                    ? settings->baseline
                                    : find_link_baseline(*config, options->baseline);
    if (settings->plugin && strcmp(settings->plugin, config->toolchain.plugin_id) != 0)
        return tp_settings_fail_outdated("the installed thinprof", err);
    settings->plugin = config->toolchain.plugin_id;
    return TP_OK;
}

enum tp_status tp_build_config_prepare_link(struct tp_build_config *config, const char *layout,
                                            bool accepts_new_sections, struct tp_error *err)
{
    if (config->toolchain.llvm_version < MIN_LAYOUT_LLVM_VERSION)
        return layout ? tp_fail(
                            err, TP_UNSUPPORTED,
                            "--layout needs LLVM %d, but the compiler has version %u; leave it out",
                            MIN_LAYOUT_LLVM_VERSION, config->toolchain.llvm_version)
                      : TP_OK;
    enum tp_status status =
        layout ? tp_layout_files_prepare(config->arena, config->cache, layout, &config->layout, err)
               : TP_OK;
    /* The setting is in the backends' keys, so --layout changes it only if it must. */
    if (config->settings.profile && accepts_new_sections && !config->is_recordable)
        config->address_map = "default";
    else if (config->is_recordable || config->layout.index_path)
        config->address_map = "always";
    return status;
}

void tp_build_config_add_link_settings(const struct tp_build_config *config,
                                       struct tp_settings *settings)
{
    if (config->layout.index_path)
        settings->layout = config->layout.index_path;
    if (config->address_map)
        settings->address_map = config->address_map;
}

void tp_build_config_add_to_key(const struct tp_build_config *config, struct tp_cache_key *key)
{
    const struct tp_settings *settings = &config->settings;
    struct tp_settings without_paths = {.options = settings->options,
                                        .explicit_mask = settings->explicit_mask,
                                        .only_digest = settings->only_digest,
                                        .exclude_digest = settings->exclude_digest,
                                        .address_map = settings->address_map,
                                        .plugin = settings->plugin};
    for (const char **setting = tp_settings_format(config->arena, &without_paths); *setting;
         setting++)
        tp_cache_key_add_string(key, "setting", *setting);
    tp_cache_key_add_u64(key, "has profile", settings->profile != nullptr);
    tp_cache_key_add_u64(key, "has baseline", settings->baseline != nullptr);
}

struct tp_settings tp_build_config_get_pinned_settings(const struct tp_build_config *config)
{
    struct tp_settings settings = config->settings;
    settings.profile = settings.remapping = settings.profile_digest = settings.cache = nullptr;
    settings.index = config->index.path;
    return settings;
}
