#include "tools/command/launcher/debug_log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_MESSAGE_BYTES = 4000 /* below PIPE_BUF, so lines of parallel commands do not interleave */
};

void tp_debug_log(const char *format, ...)
{
    const char *setting = getenv("THINPROF_DEBUG");
    if (!setting || !*setting || strcmp(setting, "0") == 0)
        return;
    char message[MAX_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "thinprof: debug: %s\n", message);
}
