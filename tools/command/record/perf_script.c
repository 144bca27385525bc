#include "tools/command/record/perf_script.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* These consume their input from `*text`, and return whether it was there. */
static bool skip_text(const char **text, const char *expected)
{
    bool is_there = strncmp(*text, expected, strlen(expected)) == 0;
    *text += is_there ? strlen(expected) : 0;
    return is_there;
}

static bool read_number(const char **text, int base, uint64_t *value)
{
    char *end = nullptr;
    if (!isxdigit((unsigned char)**text))
        return false;
    *value = strtoull(*text, &end, base);
    bool is_there = end != *text;
    *text = end;
    return is_there;
}

static bool read_pid(const char **text, uint32_t *pid)
{
    uint64_t value = 0;
    bool is_there = read_number(text, 10, &value);
    *pid = (uint32_t)value;
    return is_there;
}

/* PID/TID: [0xSTART(0xSIZE) @ OFFSET ...]: PROTECTION PATH */
static bool parse_mapping(const char *text, struct tp_perf_line *line)
{
    if (!read_pid(&text, &line->pid) || !(text = strchr(text, '[')) || !skip_text(&text, "[") ||
        !read_number(&text, 16, &line->address) || !skip_text(&text, "(") ||
        !read_number(&text, 16, &line->size_bytes) || !skip_text(&text, ") @ ") ||
        !read_number(&text, 16, &line->file_offset) || !(text = strstr(text, "]: ")))
        return false;
    skip_text(&text, "]: ");
    size_t protection_length = strcspn(text, " ");
    line->path = text + protection_length + (text[protection_length] != '\0');
    return memchr(text, 'x', protection_length) != nullptr;
}

/* (PID:TID):(PARENT_PID:PARENT_TID) */
static bool parse_fork(const char *text, struct tp_perf_line *line)
{
    return read_pid(&text, &line->pid) && (text = strstr(text, "):(")) && skip_text(&text, "):(") &&
           read_pid(&text, &line->parent_pid);
}

/* COMMAND:PID/TID */
static bool parse_exec(const char *text, struct tp_perf_line *line)
{
    return (text = strrchr(text, ':')) && skip_text(&text, ":") && read_pid(&text, &line->pid);
}

static enum tp_perf_line_kind parse_record(const char *text, struct tp_perf_line *line)
{
    if (skip_text(&text, "PERF_RECORD_MMAP2 ") || skip_text(&text, "PERF_RECORD_MMAP "))
        return parse_mapping(text, line) ? TP_PERF_LINE_MAPPING : TP_PERF_LINE_OTHER;
    if (skip_text(&text, "PERF_RECORD_FORK("))
        return parse_fork(text, line) ? TP_PERF_LINE_FORK : TP_PERF_LINE_OTHER;
    if (skip_text(&text, "PERF_RECORD_COMM exec: "))
        return parse_exec(text, line) ? TP_PERF_LINE_EXEC : TP_PERF_LINE_OTHER;
    return TP_PERF_LINE_OTHER;
}

/* 0xSOURCE/0xTARGET/FLAGS..., where -F dso adds (PATH) after each address */
static bool parse_branch(const char *field, struct tp_branch_record *branch)
{
    if (strncmp(field, "0x", 2) != 0 || !read_number(&field, 16, &branch->source))
        return false;
    if (*field == '(' && (!(field = strstr(field, ")/0x")) || !skip_text(&field, ")")))
        return false;
    return skip_text(&field, "/") && read_number(&field, 16, &branch->target);
}

/* The address follows the last field that ends in a colon: the event's name, or the time. Without
 * such a field, it is the second if that is a number, or else the first. */
static enum tp_perf_line_kind parse_sample(char *text, struct tp_perf_line *line)
{
    char *rest = nullptr;
    const char *previous = "", *first = nullptr;
    bool has_address = false;
    for (const char *field = strtok_r(text, " \t", &rest); field;
         previous = field, field = strtok_r(nullptr, " \t", &rest)) {
        const char *end = field;
        uint64_t value = 0;
        first = first ? first : field;
        if (line->branch_count < TP_MAX_BRANCH_RECORDS &&
            parse_branch(field, &line->branches[line->branch_count])) {
            line->branch_count++;
        } else if (field[strlen(field) - 1] == ':') {
            has_address = false;
        } else if (read_number(&end, 16, &value) && !*end &&
                   (field == first || previous == first || previous[strlen(previous) - 1] == ':')) {
            line->address = value;
            has_address = true;
            end = first;
            if (previous == first)
                read_pid(&end, &line->pid);
        }
    }
    return line->branch_count ? TP_PERF_LINE_BRANCH_SAMPLE
           : has_address      ? TP_PERF_LINE_ADDRESS_SAMPLE
                              : TP_PERF_LINE_OTHER;
}

void tp_perf_line_parse(char *text, struct tp_perf_line *line)
{
    line->pid = line->parent_pid = line->branch_count = 0;
    size_t length = strcspn(text, "\r\n");
    while (length && isblank((unsigned char)text[length - 1]))
        length--;
    text[length] = '\0';
    const char *record = strstr(text, "PERF_RECORD_");
    const char *start = text + strspn(text, " ");
    if (record)
        line->kind = parse_record(record, line);
    else if (*text == '\t')
        line->kind = TP_PERF_LINE_CALL_FRAME;
    else if (*start == '#' || skip_text(&start, "//"))
        line->kind = TP_PERF_LINE_OTHER; /* a comment */
    else
        line->kind = parse_sample(text, line);
}
