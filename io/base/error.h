/* How the library reports failure. It runs inside a compiler or linker, so it never prints or
 * exits: it returns a status and describes the failure in a buffer that the caller owns. */
#ifndef TP_IO_BASE_ERROR_H
#define TP_IO_BASE_ERROR_H

enum tp_status {
    TP_OK = 0,
    TP_NO_MEMORY = 1,
    TP_IO = 2,          /* a read, a write or a request failed */
    TP_NOT_FOUND = 3,   /* a file or an entry does not exist */
    TP_CORRUPT = 4,     /* input is truncated or malformed */
    TP_UNSUPPORTED = 5, /* input is of another kind or version */
    TP_TOO_LARGE = 6,   /* input exceeds a documented limit */
    TP_USAGE = 7,       /* an option or an argument is invalid */
};

struct tp_error {
    char message[1024]; /* names the file, the position and the remedy */
};

/* Formats the message into `err` and returns `status`. */
enum tp_status tp_fail(struct tp_error *err, enum tp_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
