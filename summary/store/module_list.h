/* A program's module list as text, and the names of the summary files that it refers to. Results
 * live as long as `arena`. */
#ifndef TP_SUMMARY_STORE_MODULE_LIST_H
#define TP_SUMMARY_STORE_MODULE_LIST_H

#include "summary/model/summary.h"

enum {
    TP_STAGE_COUNT = TP_STAGE_POSTLINK + 1
};

struct tp_listed_module {
    const char *name;                /* as in its files' names */
    uint64_t hashes[TP_STAGE_COUNT]; /* of each summary's bytes; 0 if there is none */
    /* Whether the prelink summary differs from that of the preceding module in sorted order. A
     * library's module has one prelink summary, and a postlink summary for each program that links
     * it. */
    bool has_distinct_prelink;
};

struct tp_listed_program {
    const char *name;
    const char *index_name, *baseline_name; /* its files in profiles/, or NULL */
    const char *layout_path; /* its result of --layout, which may not exist; not in the list */
    struct tp_listed_module *modules;
    size_t module_count;
};

/* Converts `text` to part of a file name: at most 100 bytes, none special in a shell or a list. */
const char *tp_module_list_sanitize_name(struct tp_arena *arena, struct tp_span text);

/* The name of a summary's file in modules/. */
const char *tp_module_list_format_file_name(struct tp_arena *arena,
                                            const struct tp_listed_module *module,
                                            enum tp_stage stage);

/* Sorts the modules, removes duplicates and sets `has_distinct_prelink`. Returns the new count. */
size_t tp_module_list_sort(struct tp_listed_module *modules, size_t module_count);

struct tp_span tp_module_list_encode(struct tp_arena *arena,
                                     const struct tp_listed_program *program);

/* Fails with TP_CORRUPT if `bytes` is truncated or malformed. `name` is for messages. */
enum tp_status tp_module_list_decode(struct tp_arena *arena, const char *name, struct tp_span bytes,
                                     struct tp_listed_program *program, struct tp_error *err);

#endif
