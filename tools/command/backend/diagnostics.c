#include "tools/command/backend/diagnostics.h"

#include "tools/command/launcher/args.h"

#include <stdlib.h>
#include <unistd.h>

struct message {
    enum tp_backend_message_kind kind;
    struct tp_span text;
};

/* Removes the first record from `messages`. Returns false if there is no complete one. */
static bool read_message(struct tp_span *messages, struct message *message)
{
    const char *end = messages->size ? memchr(messages->data + 1, 0, messages->size - 1) : nullptr;
    if (!end)
        return false;
    size_t size = (size_t)(end - messages->data);
    *message = (struct message){messages->data[0], {messages->data + 1, size - 1}};
    *messages = (struct tp_span){end + 1, messages->size - size - 1};
    return true;
}

bool tp_diagnostics_use_color(const struct tp_diagnostic_style *style)
{
    static const char *const color_terminals[] = {"ansi",   "cygwin", "linux", "screen*",
                                                  "xterm*", "vt100*", "rxvt*", nullptr};
    const char *terminal = getenv("TERM");
    if (style->color != TP_COLOR_AUTO)
        return style->color == TP_COLOR_ALWAYS;
    return isatty(STDERR_FILENO) && terminal &&
           (tp_arg_is_in_list(terminal, color_terminals) || strstr(terminal, "color"));
}

void tp_diagnostics_add_message(struct tp_buffer *messages, enum tp_backend_message_kind kind,
                                struct tp_span text)
{
    tp_buffer_write_bytes(messages, &kind, 1);
    tp_buffer_write_bytes(messages, text.data, text.size ? strnlen(text.data, text.size) : 0);
    tp_buffer_write_bytes(messages, "", 1);
}

const char *tp_diagnostics_find_text(struct tp_span messages, enum tp_backend_message_kind kind)
{
    for (struct message message; read_message(&messages, &message);)
        if (message.kind == kind)
            return message.text.data;
    return nullptr;
}

bool tp_diagnostics_has_kind(struct tp_span messages, enum tp_backend_message_kind kind)
{
    return tp_diagnostics_find_text(messages, kind) != nullptr;
}

bool tp_diagnostics_has_error(struct tp_span messages, const struct tp_diagnostic_style *style)
{
    return tp_diagnostics_has_kind(messages, TP_BACKEND_ERROR) ||
           (style->are_warnings_fatal && !style->are_warnings_suppressed &&
            tp_diagnostics_has_kind(messages, TP_BACKEND_WARNING));
}

static void print_diagnostic(struct tp_diagnostic_printer *printer, const char *module,
                             struct tp_span text, bool is_error)
{
    const char *program = printer->style->program;
    bool use_color = tp_diagnostics_use_color(printer->style);
    const char *color = is_error ? "\033[0;31m" : "\033[0;35m";
    fprintf(printer->error_stream, "%s%s: %s%s: %s%s%s%.*s\n", printer->needs_separator ? "\n" : "",
            program ? program : "thinprof", use_color ? color : "", is_error ? "error" : "warning",
            use_color ? "\033[0m" : "", program ? "" : module, program ? "" : ": ",
            TP_SPAN_ARGS(text));
    printer->needs_separator = memchr(text.data, '\n', text.size) != nullptr;
}

void tp_diagnostics_print(struct tp_diagnostic_printer *printer, const char *module,
                          struct tp_span messages)
{
    const struct tp_diagnostic_style *style = printer->style;
    for (struct message message; read_message(&messages, &message);) {
        if (message.kind == TP_BACKEND_ERROR)
            print_diagnostic(printer, module, message.text, true);
        else if (message.kind == TP_BACKEND_WARNING && !style->are_warnings_suppressed)
            print_diagnostic(printer, module, message.text, style->are_warnings_fatal);
        else if (message.kind == TP_BACKEND_REMARK)
            fprintf(printer->remark_stream, "%.*s\n", TP_SPAN_ARGS(message.text));
        else if (message.kind == TP_BACKEND_RAW_OUTPUT)
            fprintf(printer->error_stream, "%.*s", TP_SPAN_ARGS(message.text));
    }
}
