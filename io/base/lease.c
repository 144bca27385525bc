#include "io/base/lease.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static void update_timestamp(const char *path)
{
    char timestamp_path[PATH_MAX + sizeof TP_LEASE_TIMESTAMP_SUFFIX];
    (void)snprintf(timestamp_path, sizeof timestamp_path, "%s" TP_LEASE_TIMESTAMP_SUFFIX, path);
    (void)utimensat(AT_FDCWD, timestamp_path, nullptr, 0);
}

/* Whether `path` still names the open file, which may have been removed or replaced. */
static bool is_current(int descriptor, const char *path)
{
    struct stat opened, named;
    return fstat(descriptor, &opened) == 0 && stat(path, &named) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

int tp_lease_open(const char *path)
{
    constexpr int MAX_ATTEMPTS = 8;
    for (int attempt = 1;; attempt++) {
        int descriptor = open(path, O_RDONLY | O_CLOEXEC);
        if (descriptor < 0)
            return -1;
        while (flock(descriptor, LOCK_SH) && errno == EINTR)
            continue;
        if (is_current(descriptor, path) || attempt == MAX_ATTEMPTS) {
            update_timestamp(path);
            return descriptor;
        }
        close(descriptor);
    }
}

enum tp_removal_outcome tp_lease_remove_if_unused(const char *path)
{
    /* NFS grants an exclusive lock only on a descriptor that is open for writing. */
    int descriptor = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT || unlink(path) == 0 ? TP_REMOVAL_DONE : TP_REMOVAL_FAILED;
    enum tp_removal_outcome outcome = TP_REMOVAL_DONE;
    if ((flock(descriptor, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) ||
        !is_current(descriptor, path))
        outcome = TP_REMOVAL_IN_USE;
    else if (unlink(path) && errno != ENOENT)
        outcome = TP_REMOVAL_FAILED;
    int cause = errno;
    close(descriptor);
    errno = cause;
    return outcome;
}
