#include "tools/command/launcher/compiler_command.h"

#include "io/base/path.h"

/* ccache and env take NAME=VALUE before the command. */
static bool is_assignment(const char *argument)
{
    return argument[strcspn(argument, "=/")] == '=';
}

size_t tp_compiler_command_find_compiler(const struct tp_args *command)
{
    static const char *const launchers[] = {"ccache", "sccache", "buildcache", "distcc",
                                            "icecc",  "env",     "nice",       nullptr};
    size_t index = 0;
    while (index < command->count &&
           (tp_arg_is_in_list(tp_path_get_basename(command->items[index]), launchers) ||
            (index > 0 && is_assignment(command->items[index]))))
        index++;
    return index;
}

/* Response files with Windows quoting are left for clang to read. */
static struct tp_args expand_arguments(const struct tp_args *arguments)
{
    static const char *const windows_quoting[] = {"--rsp-quoting=windows", nullptr};
    if (tp_args_contains_any(arguments, windows_quoting))
        return *arguments;
    return tp_args_expand_response_files(arguments->arena, arguments->items, arguments->count);
}

/* A response file that is a pipe cannot be read a second time. */
static bool has_irregular_response_file(const struct tp_args *arguments)
{
    for (size_t i = 0; i < arguments->count; i++)
        if (arguments->items[i][0] == '@' && !tp_path_is_file(arguments->items[i] + 1))
            return true;
    return false;
}

enum tp_status tp_compiler_command_parse(const struct tp_args *original,
                                         struct tp_compiler_command *command, struct tp_error *err)
{
    struct tp_arena *arena = original->arena;
    size_t index = tp_compiler_command_find_compiler(original);
    if (index == original->count)
        return tp_fail(err, TP_USAGE, "give a compiler's command line; see 'thinprof cc --help'");
    struct tp_args arguments = {arena, original->items + index + 1, original->count - index - 1};
    *command = (struct tp_compiler_command){.arena = arena,
                                            .launchers = {arena, original->items, index},
                                            .compiler = original->items[index],
                                            .arguments = expand_arguments(&arguments),
                                            .unchanged = {.arena = arena}};
    command->options = tp_clang_args_parse(&command->arguments, TP_CLANG_DRIVER);
    tp_args_append(&command->unchanged, original->items, index + 1);
    tp_args_extend(&command->unchanged,
                   has_irregular_response_file(&arguments) ? &command->arguments : &arguments);
    return TP_OK;
}

struct tp_args tp_compiler_command_create_query(const struct tp_compiler_command *command,
                                                const char *program)
{
    struct tp_args query = {.arena = command->arena};
    for (size_t i = 0; i < command->launchers.count; i++) {
        if (!is_assignment(command->launchers.items[i]))
            continue;
        if (query.count == 0)
            tp_args_add(&query, "env");
        tp_args_add(&query, command->launchers.items[i]);
    }
    tp_args_add(&query, program);
    return query;
}
