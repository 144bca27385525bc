#include "tools/command/launcher/depfile.h"

#include "io/base/file.h"
#include "io/base/path.h"

static void write_string(struct tp_buffer *out, const char *string)
{
    tp_buffer_write_bytes(out, string, strlen(string));
}

/* Escapes `path` as clang does: backslashes are doubled only where they come before a space. */
static void write_escaped_path(struct tp_buffer *out, const char *path)
{
    for (; *path; path++) {
        if (*path == '#' || path[strspn(path, "\\")] == ' ')
            write_string(out, "\\");
        else if (*path == '$')
            write_string(out, "$");
        tp_buffer_write_bytes(out, path, 1);
    }
}

struct tp_span tp_depfile_extend(struct tp_span rules, const struct tp_args *files,
                                 bool adds_phony_targets)
{
    if (rules.size == 0)
        return rules;
    size_t first_rule_end = 0;
    while (first_rule_end < rules.size &&
           (rules.data[first_rule_end] != '\n' ||
            (first_rule_end && rules.data[first_rule_end - 1] == '\\')))
        first_rule_end++;
    struct tp_buffer *out = tp_buffer_new(files->arena);
    tp_buffer_write_bytes(out, rules.data, first_rule_end);
    for (size_t i = 0; i < files->count; i++) {
        write_string(out, " \\\n  ");
        write_escaped_path(out, files->items[i]);
    }
    tp_buffer_write_bytes(out, rules.data + first_rule_end, rules.size - first_rule_end);
    if (rules.data[rules.size - 1] != '\n')
        write_string(out, "\n");
    for (size_t i = 0; adds_phony_targets && i < files->count; i++) {
        write_escaped_path(out, files->items[i]);
        write_string(out, ":\n");
    }
    return tp_buffer_get_span(out);
}

/* The regular file to replace, or NULL. A symbolic link stays, as when clang writes the file. */
static const char *resolve_depfile(struct tp_arena *arena, const char *path)
{
    path = strcmp(path, "-") == 0 ? nullptr : tp_path_resolve(arena, path);
    return path && tp_path_is_file(path) ? path : nullptr;
}

enum tp_status tp_depfile_update(const char *path, const struct tp_args *files,
                                 bool adds_phony_targets, struct tp_error *err)
{
    struct tp_span rules;
    path = resolve_depfile(files->arena, path);
    if (!path)
        return TP_OK;
    enum tp_status status = tp_file_read(files->arena, path, &rules, err);
    return status ? status
                  : tp_file_write(path, tp_depfile_extend(rules, files, adds_phony_targets), err);
}

enum tp_status tp_depfile_remove_directory(struct tp_arena *arena, const char *path,
                                           const char *directory, struct tp_error *err)
{
    struct tp_span rules;
    path = resolve_depfile(arena, path);
    enum tp_status status = path ? tp_file_read(arena, path, &rules, err) : TP_OK;
    if (status || !path)
        return status;
    struct tp_buffer *out = tp_buffer_new(arena);
    const char *text = tp_arena_printf(arena, "%.*s", TP_SPAN_ARGS(rules));
    for (const char *match; (match = strstr(text, directory));) {
        tp_buffer_write_bytes(out, text, (size_t)(match - text));
        text = match + strlen(directory);
        text += strcspn(text, " \n"); /* with the colon, if it is the target of an empty rule */
    }
    write_string(out, text);
    return tp_file_write(path, tp_buffer_get_span(out), err);
}
