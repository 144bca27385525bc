/* Leases keep one process from evicting a cached file while another uses it.
 *
 * A lease is a shared flock() on the file, so it ends even if its process is killed. Eviction
 * removes a file only while it holds the exclusive lock. On a file system without locks, every
 * lease is granted and none protects its file. */
#ifndef TP_IO_BASE_LEASE_H
#define TP_IO_BASE_LEASE_H

/* If the file PATH.used exists, each lease on PATH updates its modification time. The access time
 * of PATH cannot serve: many file systems do not keep it, and setting it changes the status change
 * time, by which an index is known to be unmodified. */
#define TP_LEASE_TIMESTAMP_SUFFIX ".used"

/* Opens `path` for reading, with a lease that lasts until the descriptor is closed and its mappings
 * are removed. Child programs do not inherit it. Returns -1 and sets errno on failure. */
int tp_lease_open(const char *path);

enum tp_removal_outcome {
    TP_REMOVAL_DONE, /* also if the file did not exist */
    TP_REMOVAL_IN_USE,
    TP_REMOVAL_FAILED, /* errno has the cause */
};

/* Removes `path` unless a process has a lease or a lock on it. */
enum tp_removal_outcome tp_lease_remove_if_unused(const char *path);

#endif
