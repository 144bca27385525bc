/* The messages of backends, which are stored with their objects so that a cache hit repeats them.
 */
#ifndef TP_TOOLS_COMMAND_BACKEND_DIAGNOSTICS_H
#define TP_TOOLS_COMMAND_BACKEND_DIAGNOSTICS_H

#include "io/base/buffer.h"
#include "tools/plugin/interface/backend_messages.h"

#include <stdio.h>

enum tp_color_mode {
    TP_COLOR_AUTO,
    TP_COLOR_ALWAYS,
    TP_COLOR_NEVER
};

struct tp_diagnostic_style {
    const char *program; /* the prefix of each line; NULL for thinprof's own, with the module */
    enum tp_color_mode color;
    bool are_warnings_fatal;
    bool are_warnings_suppressed; /* overrides `are_warnings_fatal` */
};

/* Whether LLVM's tools would use colour on this process's standard error. */
bool tp_diagnostics_use_color(const struct tp_diagnostic_style *style);

/* In these functions, `messages` holds the records of backend_messages.h. */

void tp_diagnostics_add_message(struct tp_buffer *messages, enum tp_backend_message_kind kind,
                                struct tp_span text);

/* The text of the first message of that kind, which borrows from `messages`, or NULL. */
const char *tp_diagnostics_find_text(struct tp_span messages, enum tp_backend_message_kind kind);

bool tp_diagnostics_has_kind(struct tp_span messages, enum tp_backend_message_kind kind);

/* Whether one of the messages is an error in this style. */
bool tp_diagnostics_has_error(struct tp_span messages, const struct tp_diagnostic_style *style);

struct tp_diagnostic_printer {
    const struct tp_diagnostic_style *style;
    FILE *remark_stream, *error_stream;
    bool needs_separator; /* the previous diagnostic had several lines; initially false */
};

/* Prints the messages of `module` in the format of lld's error handler. */
void tp_diagnostics_print(struct tp_diagnostic_printer *printer, const char *module,
                          struct tp_span messages);

#endif
