#include "summary/store/module_list.h"

#include "io/base/buffer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define HEADER "thinprof modules 1"
#define HEADER_WITH_BASELINE "thinprof modules 2"
#define SAFE_CHARACTERS "-+._0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
#define NAME_PATTERN "%100[" SAFE_CHARACTERS "]"
#define HASH_PATTERN "%16" SCNx64
#define MODULE_LINE_PATTERN "module " HASH_PATTERN " " HASH_PATTERN " " NAME_PATTERN "%n"

enum {
    MAX_NAME_BYTES = 100,
    MAX_LINE_BYTES = 200
};

const char *tp_module_list_sanitize_name(struct tp_arena *arena, struct tp_span text)
{
    size_t size = TP_MIN(text.size, MAX_NAME_BYTES);
    char *name = TP_NEW(arena, char, size + 2);
    name[0] = '_';
    for (size_t i = 0; i < size; i++) {
        bool is_safe =
            text.data[i] && strchr(SAFE_CHARACTERS, text.data[i]) && (i || text.data[i] != '.');
        name[i] = (char)(is_safe ? text.data[i] : '_');
    }
    return name;
}

const char *tp_module_list_format_file_name(struct tp_arena *arena,
                                            const struct tp_listed_module *module,
                                            enum tp_stage stage)
{
    return tp_arena_printf(arena, "%s.%016" PRIx64 ".%s", module->name, module->hashes[stage],
                           stage == TP_STAGE_PRELINK ? "prelink" : "postlink");
}

static int compare_modules(const void *left, const void *right)
{
    const struct tp_listed_module *a = left;
    const struct tp_listed_module *b = right;
    int order = strcmp(a->name, b->name);
    for (size_t stage = 0; stage < TP_STAGE_COUNT && order == 0; stage++)
        order = TP_COMPARE(a->hashes[stage], b->hashes[stage]);
    return order;
}

size_t tp_module_list_sort(struct tp_listed_module *modules, size_t module_count)
{
    if (module_count)
        qsort(modules, module_count, sizeof *modules, compare_modules);
    size_t unique_count = 0;
    for (size_t i = 0; i < module_count; i++) {
        if (unique_count && compare_modules(&modules[unique_count - 1], &modules[i]) == 0)
            continue;
        uint64_t prelink_hash = modules[i].hashes[TP_STAGE_PRELINK];
        modules[i].has_distinct_prelink =
            !unique_count || !prelink_hash ||
            modules[unique_count - 1].hashes[TP_STAGE_PRELINK] != prelink_hash ||
            strcmp(modules[unique_count - 1].name, modules[i].name) != 0;
        modules[unique_count++] = modules[i];
    }
    return unique_count;
}

static void write_line(struct tp_buffer *out, const char *line)
{
    tp_buffer_write_bytes(out, line, strlen(line));
    tp_buffer_write_bytes(out, "\n", 1);
}

struct tp_span tp_module_list_encode(struct tp_arena *arena,
                                     const struct tp_listed_program *program)
{
    struct tp_buffer *out = tp_buffer_new(arena);
    write_line(out, program->baseline_name ? HEADER_WITH_BASELINE : HEADER);
    write_line(out, tp_arena_printf(arena, "program %s", program->name));
    if (program->index_name)
        write_line(out, tp_arena_printf(arena, "profile %s", program->index_name));
    if (program->baseline_name)
        write_line(out, tp_arena_printf(arena, "baseline %s", program->baseline_name));
    for (size_t i = 0; i < program->module_count; i++) {
        const struct tp_listed_module *module = &program->modules[i];
        write_line(out, tp_arena_printf(arena, "module %016" PRIx64 " %016" PRIx64 " %s",
                                        module->hashes[0], module->hashes[1], module->name));
    }
    write_line(out, tp_arena_printf(arena, "end %zu", program->module_count));
    return tp_buffer_get_span(out);
}

/* Copies the next line without its ending. Returns false if it is too long or unterminated. */
static bool read_line(struct tp_span *remaining, char line[MAX_LINE_BYTES])
{
    const char *end = remaining->size
                          ? memchr(remaining->data, '\n', TP_MIN(remaining->size, MAX_LINE_BYTES))
                          : 0;
    if (!end)
        return false;
    size_t size = (size_t)(end - remaining->data);
    memcpy(line, remaining->data, size);
    line[size - (size && line[size - 1] == '\r')] = '\0';
    *remaining = (struct tp_span){end + 1, remaining->size - size - 1};
    return true;
}

static bool parse_line(struct tp_arena *arena, const char *line, struct tp_listed_program *program)
{
    char name[MAX_NAME_BYTES + 1];
    uint64_t hashes[TP_STAGE_COUNT];
    int end = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): 16 digits cannot overflow
    if (sscanf(line, MODULE_LINE_PATTERN, hashes, hashes + 1, name, &end) == 3)
        *TP_PUSH(arena, program->modules, program->module_count) = (struct tp_listed_module){
            tp_arena_printf(arena, "%s", name), {hashes[0], hashes[1]}, 0};
    else if (sscanf(line, "program " NAME_PATTERN "%n", name, &end) == 1)
        program->name = tp_arena_printf(arena, "%s", name);
    else if (sscanf(line, "profile " NAME_PATTERN "%n", name, &end) == 1)
        program->index_name = tp_arena_printf(arena, "%s", name);
    else if (sscanf(line, "baseline " NAME_PATTERN "%n", name, &end) == 1)
        program->baseline_name = tp_arena_printf(arena, "%s", name);
    return end && !line[end];
}

enum tp_status tp_module_list_decode(struct tp_arena *arena, const char *name, struct tp_span bytes,
                                     struct tp_listed_program *program, struct tp_error *err)
{
    char line[MAX_LINE_BYTES];
    size_t line_number = 1;
    *program = (struct tp_listed_program){};
    if (read_line(&bytes, line) &&
        (strcmp(line, HEADER) == 0 || strcmp(line, HEADER_WITH_BASELINE) == 0)) {
        for (line_number++; read_line(&bytes, line); line_number++) {
            if (parse_line(arena, line, program))
                continue;
            if (program->name && bytes.size == 0 &&
                strcmp(line, tp_arena_printf(arena, "end %zu", program->module_count)) == 0)
                return TP_OK;
            break;
        }
    }
    return tp_fail(err, TP_CORRUPT, "%s:%zu: corrupt module list; link this program again", name,
                   line_number);
}
