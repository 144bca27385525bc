/* Decides what `thinprof cc` adds to a command, from the jobs that clang's driver has for it.
 * Nothing here runs a program. docs/building.md has the resulting table. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_PLAN_H
#define TP_TOOLS_COMMAND_LAUNCHER_PLAN_H

#include "tools/command/launcher/clang_jobs.h"

/* The LTO pipeline that a command selects. */
enum tp_lto_mode {
    TP_LTO_UNSPECIFIED,
    TP_LTO_OFF,
    TP_LTO_THIN,
    TP_LTO_FULL
};

enum tp_linker_kind {
    TP_LINKER_NONE,        /* there is no link, or it runs unchanged */
    TP_LINKER_UNSPECIFIED, /* lld, or the driver's choice of linker where lld fails */
    TP_LINKER_LLD,
    TP_LINKER_OTHER /* one with the plugin interface of ld.bfd, gold and mold */
};

struct tp_depfile {
    const char *path;
    bool has_phony_targets; /* -MP */
};

/* Paths are absolute, or relative to this process's directory. */
struct tp_plan {
    enum tp_lto_mode lto_mode;
    bool generates_code; /* it compiles source code to objects, whether or not it links them */
    bool annotates;      /* those compiles run prelink */
    const char *reason;  /* why it does not annotate, or NULL */
    bool adds_thin_lto;
    bool emits_native_code; /* the annotated compiles also run postlink: no LTO, or fat objects */
    bool enables_fs_discriminators; /* with its own -mllvm, whatever the profile's kind */
    bool is_dry_run;                /* the driver will run no job */
    bool reads_stream; /* a job reads the standard input or a pipe, so it cannot run twice */
    bool is_probe;     /* a build system's test of the toolchain, not part of the program */

    /* Why the compile's key must cover the whole profile. If NULL, it turns `source` into `object`
     * and its key may cover only the module's profile dependencies. */
    const char *whole_profile_reason;
    const char *source, *object;

    enum tp_linker_kind linker_kind;
    bool restricts_sections; /* the link, or a later one, may reject a section that it does not
                                expect */
    const char *linker; /* the program that the driver selects, or NULL for the toolchain's lld */

    const char *profile; /* that the command names in clang's or lld's options, or NULL */
    bool opts_out;       /* -fno-profile-sample-use has the last word */

    struct tp_args arguments; /* the command's, without those that thinprof's flags replace */
    struct tp_depfile *depfiles;
    size_t depfile_count;
    struct tp_args outputs;
    /* Files, and directories of .pcm files, that the compile reads and compiler caches ignore. */
    struct tp_args unhashed_inputs;
};

/* The plan borrows from both arguments, and lives as long as the command's arena. */
struct tp_plan tp_plan_create(const struct tp_compiler_command *command,
                              const struct tp_clang_jobs *jobs);

/* Whether a linker's `arguments`, with response files expanded, ask for a relocatable output. */
bool tp_plan_is_relocatable_link(const struct tp_args *arguments);

/* The last profile among the options of a linker's `command`, or NULL. */
const char *tp_plan_find_linker_profile(const struct tp_args *command);

#endif
