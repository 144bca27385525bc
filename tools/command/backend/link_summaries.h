/* Collects the stage payloads of one link's modules, and writes them to a summary directory. */
#ifndef TP_TOOLS_COMMAND_BACKEND_LINK_SUMMARIES_H
#define TP_TOOLS_COMMAND_BACKEND_LINK_SUMMARIES_H

#include "summary/store/summary_directory.h"
#include "tools/command/backend/codegen.h"
#include "tools/plugin/interface/stage_payload.h"

/* Initialize as `{.arena = arena}`. */
struct tp_link_summaries {
    struct tp_arena *arena;
    struct tp_linked_module *modules;
    size_t module_count;
    uint64_t sample_count;        /* of the profile's samples that belong to the modules' code */
    bool lacks_profile;           /* the link has no profile, but a module was compiled with one */
    const char *profile_path;     /* the link's profile, or NULL */
    const char *baseline_path;    /* the build's baseline file, or NULL */
    struct tp_span layout_result; /* encoded; empty without --layout */
};

/* Copies the concatenated payloads in `bytes`. `name` is for messages. */
enum tp_status tp_link_summaries_add_payloads(struct tp_link_summaries *summaries, const char *name,
                                              struct tp_span bytes, struct tp_error *err);

/* Adds every file that postlink wrote to `directory` for the setting payload-directory. */
enum tp_status tp_link_summaries_add_directory(struct tp_link_summaries *summaries,
                                               const char *directory, struct tp_error *err);

/* Adds the section TP_SUMMARIES_SECTION of the ELF file `path`, if it has one. */
enum tp_status tp_link_summaries_add_section(struct tp_link_summaries *summaries, const char *path,
                                             struct tp_error *err);

/* Why backends with these options can have produced no payload. The string is static. */
const char *tp_link_summaries_explain_absence(const struct tp_codegen *codegen);

/* Records the link of `program` in `directory`. `index_path` may be NULL. If there are no modules,
 * it prints a warning with `absence_reason` instead. */
enum tp_status tp_link_summaries_write(const struct tp_link_summaries *summaries,
                                       const char *directory, const char *program,
                                       const char *index_path, const char *absence_reason,
                                       struct tp_error *err);

#endif
