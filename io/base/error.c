#include "io/base/error.h"

#include <stdarg.h>
#include <stdio.h>

enum tp_status tp_fail(struct tp_error *err, enum tp_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    return status;
}
