/* thinprof's own files for one version of LLVM, found relative to this executable, and that
 * version's programs. Strings live as long as the arena that they were found with. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_TOOLCHAIN_H
#define TP_TOOLS_COMMAND_LAUNCHER_TOOLCHAIN_H

#include "io/cache/cache.h"

struct tp_toolchain {
    unsigned llvm_version; /* the major version */
    const char *compiler;  /* as found in PATH, or NULL if none was named */
    const char *command;   /* this program */
    const char *directory; /* PREFIX/lib/thinprof */
    const char *plugin, *plugin_id;
};

/* Selects the plugin for `compiler`, whose version is cached in `cache`; or, if `compiler` is NULL,
 * the newest plugin for a compiler in PATH or $CC. Fails if `compiler` is not a clang or an lld
 * that thinprof has a plugin for. */
enum tp_status tp_toolchain_find(struct tp_arena *arena, struct tp_cache *cache,
                                 const char *compiler, struct tp_toolchain *toolchain,
                                 struct tp_error *err);

/* Selects the plugin for a major version. */
enum tp_status tp_toolchain_find_by_version(struct tp_arena *arena, unsigned llvm_version,
                                            struct tp_toolchain *toolchain, struct tp_error *err);

/* Finds PREFIX/lib/thinprof, whether or not it has a plugin. */
enum tp_status tp_toolchain_find_directory(struct tp_arena *arena, const char **directory,
                                           struct tp_error *err);

/* One of LLVM's programs, such as ld.lld: in the compiler's directory, else with the version in its
 * name, else `name` itself. */
const char *tp_toolchain_find_program(struct tp_arena *arena, const struct tp_toolchain *toolchain,
                                      const char *name);

/* The build id of one of thinprof's own programs or libraries. */
enum tp_status tp_toolchain_read_build_id(struct tp_arena *arena, const char *path, const char **id,
                                          struct tp_error *err);

/* Adds what changes when the file or directory at `path` is created, modified or replaced. */
void tp_toolchain_add_file_status_to_key(struct tp_arena *arena, const char *path,
                                         struct tp_cache_key *key);

#endif
