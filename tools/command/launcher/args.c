#include "tools/command/launcher/args.h"

#include "io/base/file.h"
#include "io/base/path.h"
#include "io/profile/line_reader.h"

#include <libiberty/libiberty.h>
#include <sys/stat.h>

enum {
    MAX_COMMAND_BYTES = 1 << 16 /* half of what Linux always allows, environment included */
};

void tp_args_add(struct tp_args *args, const char *argument)
{
    *TP_PUSH(args->arena, args->items, args->count) = argument;
}

void tp_args_append(struct tp_args *args, const char *const *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tp_args_add(args, items[i]);
}

void tp_args_extend(struct tp_args *args, const struct tp_args *other)
{
    tp_args_append(args, other->items, other->count);
}

static void free_argv(void *argv)
{
    freeargv((char **)argv);
}

void tp_args_split(struct tp_args *args, const char *text)
{
    if (!text[strspn(text, " \t\r\n\f\v")]) /* buildargv() would return one empty argument */
        return;
    char **argv = buildargv(text);
    tp_arena_defer(args->arena, free_argv, (void *)argv);
    for (; *argv; argv++)
        tp_args_add(args, *argv);
}

/* The stack of response files that are being expanded. */
struct response_file {
    const char *path;
    const struct response_file *parent;
};

static bool is_being_expanded(const struct response_file *file, const char *path)
{
    while (file && !tp_path_is_same(file->path, path))
        file = file->parent;
    return file != nullptr;
}

static bool is_file_or_pipe(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && (S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode));
}

/* libiberty's expandargv() would do all of this, but it exits on some errors, and unlike clang and
 * lld does not recognise a byte-order mark. */
static void expand_argument(struct tp_args *args, const char *argument,
                            const struct response_file *parent)
{
    struct tp_arena *arena = args->arena;
    const struct response_file file = {tp_arg_strip_prefix(argument, "@"), parent};
    struct tp_span contents;
    struct tp_error ignored;
    if (!file.path || !is_file_or_pipe(file.path) || is_being_expanded(parent, file.path) ||
        tp_file_read(arena, file.path, &contents, &ignored)) {
        tp_args_add(args, argument);
        return;
    }
    contents = tp_text_file_decode(arena, contents);
    struct tp_args nested = {.arena = arena};
    tp_args_split(&nested, tp_arena_printf(arena, "%.*s", TP_SPAN_ARGS(contents)));
    for (size_t i = 0; i < nested.count; i++)
        expand_argument(args, nested.items[i], &file);
}

struct tp_args tp_args_expand_response_files(struct tp_arena *arena, const char *const *items,
                                             size_t count)
{
    struct tp_args args = {.arena = arena};
    for (size_t i = 0; i < count; i++)
        expand_argument(&args, items[i], nullptr);
    return args;
}

/* A backslash goes outside the quotes, as response files unescape it even inside them. */
void tp_arg_write_quoted(struct tp_buffer *out, const char *argument)
{
    static const char unquoted_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                              "0123456789+,-./:=@_%";
    if (*argument && !argument[strspn(argument, unquoted_characters)]) {
        tp_buffer_write_bytes(out, argument, strlen(argument));
        return;
    }
    tp_buffer_write_bytes(out, "'", 1);
    for (; *argument; argument++) {
        char escaped[] = {'\'', '\\', *argument, '\''};
        if (*argument == '\'' || *argument == '\\')
            tp_buffer_write_bytes(out, escaped, sizeof escaped);
        else
            tp_buffer_write_bytes(out, argument, 1);
    }
    tp_buffer_write_bytes(out, "'", 1);
}

const char *tp_args_join(const struct tp_args *args)
{
    struct tp_buffer *out = tp_buffer_new(args->arena);
    for (size_t i = 0; i < args->count; i++) {
        if (i)
            tp_buffer_write_bytes(out, " ", 1);
        tp_arg_write_quoted(out, args->items[i]);
    }
    tp_buffer_write_bytes(out, "", 1);
    return out->data;
}

enum tp_status tp_args_spill_to_response_file(struct tp_args *command, size_t first_index,
                                              struct tp_error *err)
{
    struct tp_args spilled = {command->arena, command->items + first_index,
                              command->count - first_index};
    struct tp_span text = tp_span_from_string(tp_args_join(&spilled));
    if (text.size < MAX_COMMAND_BYTES)
        return TP_OK;
    const char *directory = nullptr;
    enum tp_status status = tp_path_create_temp_directory(command->arena, nullptr, &directory, err);
    if (status)
        return status;
    const char *argument = tp_arena_printf(command->arena, "@%s/arguments", directory);
    command->items[first_index] = argument;
    command->count = first_index + 1;
    return tp_file_write(argument + 1, text, err);
}

const char *tp_arg_strip_prefix(const char *argument, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(argument, prefix, length) == 0 ? argument + length : nullptr;
}

bool tp_arg_match_prefix(const char *argument, const char *prefix, const char **suffix)
{
    const char *stripped = tp_arg_strip_prefix(argument, prefix);
    if (stripped)
        *suffix = stripped;
    return stripped != nullptr;
}

bool tp_arg_is_in_list(const char *argument, const char *const *patterns)
{
    for (; *patterns; patterns++) {
        size_t length = strlen(*patterns);
        if ((*patterns)[length - 1] == '*' ? strncmp(argument, *patterns, length - 1) == 0
                                           : strcmp(argument, *patterns) == 0)
            return true;
    }
    return false;
}

bool tp_args_contains_any(const struct tp_args *args, const char *const *patterns)
{
    for (size_t i = 0; i < args->count; i++)
        if (tp_arg_is_in_list(args->items[i], patterns))
            return true;
    return false;
}
