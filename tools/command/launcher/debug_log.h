/* The log that THINPROF_DEBUG enables. It says which route a compile or a link takes, and why. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_DEBUG_LOG_H
#define TP_TOOLS_COMMAND_LAUNCHER_DEBUG_LOG_H

/* Prints one line, `thinprof: debug: MESSAGE`, to standard error if THINPROF_DEBUG is set to
 * anything but the empty string or `0`. Any number of threads may call this at once. */
[[gnu::format(printf, 1, 2)]] void tp_debug_log(const char *format, ...);

#endif
