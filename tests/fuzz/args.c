/* Lists that users write: the same bytes as a response file and as a list of names. */
#include "tools/command/launcher/args.h"
#include "io/base/file.h"
#include "io/base/map.h"
#include "io/base/path.h"
#include "summary/model/name_filter.h"
#include "tests/support/fuzzing.h"
#include "tools/plugin/interface/settings.h"

#include <assert.h>

static struct tp_args expand_file(struct tp_arena *arena, const char *path)
{
    const char *argument = tp_arena_printf(arena, "@%s", path);
    return tp_args_expand_response_files(arena, &argument, 1);
}

static void check_input(struct tp_arena *arena, struct tp_span input, struct tp_error *err)
{
    const char *directory = nullptr;
    /* An @ would name some other file on this machine. */
    if (memchr(input.data, '@', input.size) ||
        tp_path_create_temp_directory(arena, nullptr, &directory, err))
        return;
    const char *path = tp_arena_printf(arena, "%s/args", directory);
    if (tp_file_write(path, input, err))
        return;
    struct tp_settings settings = tp_settings_create_default();
    struct tp_map filter_cache = {.arena = arena};
    settings.only = settings.exclude = path;
    enum tp_status status = tp_settings_read_lists(arena, &settings, err);
    assert(status == TP_OK && !tp_options_allow_function(&settings.options, &filter_cache, input));

    struct tp_args args = expand_file(arena, path);
    if (tp_file_write(path, tp_span_from_string(tp_args_join(&args)), err))
        return;
    struct tp_args reread = expand_file(arena, path);
    assert(reread.count == args.count);
    for (size_t i = 0; i < args.count; i++)
        assert(strcmp(reread.items[i], args.items[i]) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, check_input);
}
