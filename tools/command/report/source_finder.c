/* Lists the tree once, breadth first, so that a limit on its size cuts off the deepest files. */
#include "tools/command/report/source_finder.h"

#include "io/base/file.h"
#include "io/base/path.h"
#include "io/index/demangle.h"
#include "tools/command/report/format.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

/* Bounds the time when the directory is as large as a home directory. */
constexpr size_t MAX_ENTRIES = 500'000;

struct path_list {
    const char **items;
    size_t count;
};

struct tp_source_finder {
    struct tp_arena *arena;
    struct path_list files, directories;
};

static void close_directory(void *stream)
{
    closedir(stream);
}

static unsigned char get_entry_type(const struct dirent *entry, const char *path)
{
    struct stat file;
    if (entry->d_type == DT_UNKNOWN && lstat(path, &file) == 0)
        return (unsigned char)IFTODT(file.st_mode);
    return entry->d_type;
}

/* Returns false, with errno set, if `directory` cannot be read. */
static bool list_directory(struct tp_source_finder *finder, struct tp_arena *scratch,
                           const char *directory)
{
    tp_arena_reset(scratch);
    DIR *stream = opendir(directory);
    if (!stream)
        return false;
    tp_arena_defer(scratch, close_directory, stream);
    for (const struct dirent *entry; (entry = readdir(stream));) {
        const char *path = tp_arena_printf(finder->arena, "%s/%s", directory, entry->d_name);
        unsigned char type = entry->d_name[0] == '.' ? DT_UNKNOWN : get_entry_type(entry, path);
        struct path_list *list = type == DT_DIR ? &finder->directories : &finder->files;
        if (type == DT_DIR || type == DT_REG)
            *TP_PUSH(finder->arena, list->items, list->count) = path;
    }
    return true;
}

static bool is_full(const struct tp_source_finder *finder)
{
    return finder->files.count + finder->directories.count >= MAX_ENTRIES;
}

enum tp_status tp_source_finder_create(struct tp_arena *arena, const char *directory,
                                       struct tp_source_finder **finder, struct tp_error *err)
{
    struct tp_source_finder *created = *finder = TP_NEW(arena, struct tp_source_finder, 1);
    created->arena = arena;
    struct tp_arena *scratch = tp_arena_new_child(arena);
    if (!list_directory(created, scratch, directory))
        return tp_fail(err, TP_IO, "%s: cannot read: %s; name the source tree with --sources DIR",
                       directory, strerror(errno));
    for (size_t i = 0; i < created->directories.count && !is_full(created); i++)
        list_directory(created, scratch, created->directories.items[i]);
    tp_arena_free(scratch);
    return TP_OK;
}

struct tp_span tp_source_take_line(struct tp_span *text)
{
    if (!text->size)
        return *text;
    const char *end = memchr(text->data, '\n', text->size);
    struct tp_span line = {text->data, end ? (size_t)(end - text->data) : text->size};
    size_t consumed_bytes = line.size + (end != nullptr);
    *text = (struct tp_span){text->data + consumed_bytes, text->size - consumed_bytes};
    line.size -= line.size && line.data[line.size - 1] == '\r';
    return line;
}

/* Returns the identifier that the definition of `symbol` contains, or "[" for a lambda. */
static struct tp_span get_declared_name(struct tp_arena *arena, struct tp_span symbol)
{
    const char *name = tp_symbol_demangle(arena, symbol, false).data;
    const char *keyword = strstr(name, "operator");
    if (keyword && !tp_char_is_identifier(keyword[strlen("operator")]))
        return tp_span_from_string(strstr(name, "{lambda") ? "[" : "operator");
    name = tp_symbol_elide_brackets(arena, tp_span_from_string(name), "<>", "").data;
    for (const char *scope; (scope = strstr(name, "::"));)
        name = scope + strlen("::");
    return (struct tp_span){name, strcspn(name, ".[(")};
}

static bool contains_name(struct tp_span line, struct tp_span name)
{
    for (size_t start = 0, end = name.size; name.size && end <= line.size; start++, end++)
        if (memcmp(line.data + start, name.data, name.size) == 0 &&
            (name.data[0] == '[' || (!(start && tp_char_is_identifier(line.data[start - 1])) &&
                                     !(end < line.size && tp_char_is_identifier(line.data[end])))))
            return true;
    return false;
}

/* Returns the lines of `range`, or nothing if `path` does not define its function there. */
static struct tp_span read_range(struct tp_arena *arena, const char *path,
                                 const struct tp_source_range *range)
{
    struct tp_span remaining;
    struct tp_error ignored;
    if (tp_file_read(arena, path, &remaining, &ignored))
        return (struct tp_span){};
    for (uint32_t line = 1; line < range->first_line && remaining.size; line++)
        tp_source_take_line(&remaining);
    struct tp_span start = remaining;
    if (!contains_name(tp_source_take_line(&remaining), get_declared_name(arena, range->symbol)))
        return (struct tp_span){};
    for (uint32_t line = range->first_line; line < range->last_line && remaining.size; line++)
        tp_source_take_line(&remaining);
    return (struct tp_span){start.data, start.size - remaining.size};
}

const char *tp_source_finder_read_lines(const struct tp_source_finder *finder,
                                        const struct tp_source_range *range, struct tp_span *text)
{
    const char *reason = is_full(finder)
                             ? "the directory is too large to search; name a part with --sources"
                             : "its file was not found; name the source tree with --sources DIR";
    *text = (struct tp_span){};
    for (size_t i = 0; i < finder->files.count; i++) {
        const char *path = finder->files.items[i];
        if (!tp_span_equals(tp_span_from_string(tp_path_get_basename(path)), range->file))
            continue;
        struct tp_arena *scratch = tp_arena_new_child(finder->arena);
        struct tp_span lines = read_range(scratch, path, range);
        bool conflicts = lines.size && text->size && !tp_span_equals(lines, *text);
        if (lines.size && !text->size)
            *text =
                (struct tp_span){TP_COPY(finder->arena, char, lines.data, lines.size), lines.size};
        tp_arena_free(scratch);
        if (conflicts)
            return "several different files fit; name the right directory with --sources DIR";
        reason = "its name is not on its first line, so the file has changed or a macro defines it";
    }
    return text->size ? nullptr : reason;
}
