/* Reads the lines of a text file as editors save it: with any line ending, a byte-order mark,
 * UTF-16, blank lines, comments, trailing blanks, or no final newline. */
#ifndef TP_IO_PROFILE_LINE_READER_H
#define TP_IO_PROFILE_LINE_READER_H

#include "io/base/arena.h"
#include "io/base/span.h"

struct tp_line_reader {
    const char *position, *end;
    char terminator;
    size_t line_number; /* of the latest line, from 1 */
};

/* Removes a byte-order mark, and converts UTF-16 with such a mark to UTF-8. The result borrows from
 * `bytes`, or lives as long as `arena`. */
struct tp_span tp_text_file_decode(struct tp_arena *arena, struct tp_span bytes);

/* The lines borrow from `bytes`, or live as long as `arena`. */
struct tp_line_reader tp_line_reader_create(struct tp_arena *arena, struct tp_span bytes);

/* Reads the next line that is neither blank nor a `#` comment, with its indentation. Returns false
 * at the end of the file. */
bool tp_line_reader_read_line(struct tp_line_reader *reader, struct tp_span *line);

static inline bool tp_char_is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static inline bool tp_char_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

#endif
