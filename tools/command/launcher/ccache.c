#include "tools/command/launcher/ccache.h"

#include "io/base/path.h"
#include "tools/command/launcher/process.h"

#include <stdlib.h>

static bool is_ccache(const char *program)
{
    return program && strcmp(tp_path_get_basename(program), "ccache") == 0;
}

/* ccache is a launcher, or the compiler's name is a symbolic link to it. NULL if neither. */
static const char *find_ccache(const struct tp_compiler_command *command)
{
    for (size_t i = 0; i < command->launchers.count; i++)
        if (is_ccache(command->launchers.items[i]))
            return command->launchers.items[i];
    const char *compiler = tp_path_find_program(command->arena, command->compiler);
    const char *target = compiler ? tp_path_resolve(command->arena, compiler) : nullptr;
    return is_ccache(target) ? target : nullptr;
}

/* The value in effect, which ccache takes from its environment or its files. NULL on failure. */
static const char *query_ignored_options(const struct tp_compiler_command *command,
                                         const char *ccache)
{
    struct tp_process query = {.command = tp_compiler_command_create_query(command, ccache),
                               .output = tp_buffer_new(command->arena),
                               .stderr_path = "/dev/null"};
    tp_args_add(&query.command, "--get-config=ignore_options");
    struct tp_error ignored; /* the compile reports it */
    if (tp_process_run_checked(&query, &ignored))
        return nullptr;
    tp_buffer_write_bytes(query.output, "", 1);
    query.output->data[strcspn(query.output->data, "\n")] = '\0';
    return query.output->data;
}

void tp_ccache_ignore_installation(const struct tp_compiler_command *command, const char *directory)
{
    const char *ccache = find_ccache(command);
    if (!ccache || strpbrk(directory, " \t\n*")) /* which ccache's patterns cannot express */
        return;
    /* The variable replaces the setting in ccache's files, so it must repeat that. */
    const char *options = getenv("CCACHE_IGNOREOPTIONS");
    if (!options)
        options = query_ignored_options(command, ccache);
    if (options)
        tp_process_set_variable(
            command->arena, "CCACHE_IGNOREOPTIONS",
            tp_arena_printf(command->arena,
                            "%s -fplugin=%s/* -fpass-plugin=%s/* -fprofile-sample-use=%s/*",
                            options, directory, directory, directory));
}

void tp_ccache_disable(struct tp_arena *arena)
{
    tp_process_set_variable(arena, "CCACHE_NODISABLE", nullptr);
    tp_process_set_variable(arena, "CCACHE_DISABLE", "1");
}
