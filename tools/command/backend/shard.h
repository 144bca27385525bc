/* Parses an index shard, which the thin link writes for one backend. It holds the paths of the
 * module and of its imports, which differ between checkouts and, under DTLTO, between links. */
#ifndef TP_TOOLS_COMMAND_BACKEND_SHARD_H
#define TP_TOOLS_COMMAND_BACKEND_SHARD_H

#include "io/cache/key.h"
#include "tools/command/launcher/args.h"

/* Fails with TP_UNSUPPORTED if `path` is not ASCII: LLVM's writer corrupts such a path
 * irreversibly. `name` is for the message. */
enum tp_status tp_shard_check_path(const char *path, const char *name, struct tp_error *err);

/* A shard's modules, in the order in which a backend imports from them. Initialize it as
 * `{.paths.arena = arena}`. */
struct tp_shard_modules {
    struct tp_args paths;
    uint64_t *hashes; /* per path: the number in which the names of its promoted symbols end */
};

/* Fills in `modules`, and adds all contents but the paths to `key`. A shard without paths tells the
 * backend to skip its module. `name` is for messages. */
enum tp_status tp_shard_parse(const char *name, struct tp_span bytes,
                              struct tp_shard_modules *modules, struct tp_cache_key *key,
                              struct tp_error *err);

#endif
