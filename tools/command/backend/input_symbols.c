#include "tools/command/backend/input_symbols.h"

#include "io/base/path.h"
#include "tools/command/launcher/process.h"

static bool add_file(struct tp_args *files, const char *path)
{
    bool is_file = tp_path_is_file(path);
    if (is_file)
        tp_args_add(files, tp_path_make_absolute(files->arena, path));
    return is_file;
}

/* Ignores -Bstatic, since both forms of a library define the same functions. */
static void add_library(struct tp_args *files, const struct tp_args *directories, const char *name)
{
    struct tp_arena *arena = files->arena;
    bool is_found = false;
    for (size_t i = 0; !is_found && i < directories->count; i++) {
        const char *directory = directories->items[i];
        is_found = name[0] == ':'
                       ? add_file(files, tp_arena_printf(arena, "%s/%s", directory, name + 1))
                       : add_file(files, tp_arena_printf(arena, "%s/lib%s.so", directory, name)) ||
                             add_file(files, tp_arena_printf(arena, "%s/lib%s.a", directory, name));
    }
}

static void add_symbols(struct tp_args *names, const char *nm, const char *options,
                        const struct tp_args *files)
{
    struct tp_process process = {.command = {.arena = names->arena},
                                 .output = tp_buffer_new(names->arena),
                                 .stderr_path = "/dev/null"};
    tp_args_add(&process.command, nm);
    tp_args_split(&process.command, "--defined-only --just-symbol-name --no-sort");
    tp_args_split(&process.command, options);
    tp_args_extend(&process.command, files);
    struct tp_error ignored;
    if (tp_args_spill_to_response_file(&process.command, 1, &ignored) ||
        tp_process_run(&process, &ignored))
        return;
    tp_buffer_write_bytes(process.output, "", 1);
    for (char *text = process.output->data; text;) {
        char *line = strsep(&text, "\n");
        tp_args_add(names, strsep(&line, "@")); /* without its symbol version */
    }
}

struct tp_args tp_input_symbols_list(const struct tp_toolchain *toolchain,
                                     const struct tp_lld_command *command)
{
    struct tp_args files = {.arena = command->inputs.arena}, names = files;
    for (size_t i = 0; i < command->inputs.count; i++)
        add_file(&files, command->inputs.items[i]);
    for (size_t i = 0; i < command->libraries.count; i++)
        add_library(&files, &command->library_paths, command->libraries.items[i]);
    if (files.count == 0)
        return names;
    const char *nm = tp_toolchain_find_program(files.arena, toolchain, "llvm-nm");
    add_symbols(&names, nm, "", &files);
    add_symbols(&names, nm, "--dynamic", &files); /* for stripped libraries */
    return names;
}
