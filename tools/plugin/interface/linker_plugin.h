/* How the linker plugin hands a link's ThinLTO backends to `thinprof distribute`. They share a
 * temporary directory, whose files docs/internals/backends.md describes. */
#ifndef TP_TOOLS_PLUGIN_INTERFACE_LINKER_PLUGIN_H
#define TP_TOOLS_PLUGIN_INTERFACE_LINKER_PLUGIN_H

#define TP_LINKER_PLUGIN_JOBS_FILE "jobs"

/* The files of a job are named by its index, in decimal, and one of these. */
#define TP_LINKER_PLUGIN_MODULE_SUFFIX ".bc"
#define TP_LINKER_PLUGIN_SHARD_SUFFIX ".shard"
#define TP_LINKER_PLUGIN_OBJECT_SUFFIX ".o"

enum {
    /* The exit status with which the distributor leaves the backends to the linker's process. */
    TP_LINKER_PLUGIN_DECLINED_STATUS = 75
};

#endif
