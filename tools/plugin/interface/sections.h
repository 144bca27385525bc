/* The sections through which a native object passes data to the command. They are not loaded. */
#ifndef TP_TOOLS_PLUGIN_INTERFACE_SECTIONS_H
#define TP_TOOLS_PLUGIN_INTERFACE_SECTIONS_H

/* Holds postlink's stage payload. */
#define TP_SUMMARIES_SECTION ".thinprof.summaries"

#endif
