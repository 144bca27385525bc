/* An output that the command line names. In every command, `-` is the standard output. */
#ifndef TP_TOOLS_COMMAND_LAUNCHER_OUTPUT_FILE_H
#define TP_TOOLS_COMMAND_LAUNCHER_OUTPUT_FILE_H

#include "io/base/error.h"
#include "io/base/span.h"

/* Whether `path` is `-`, or names the file that the standard output writes to. */
bool tp_output_file_is_stdout(const char *path);

/* As tp_file_save(), except that the standard output is written through `stdout`, whose errors
 * main() reports. */
enum tp_status tp_output_file_save(const char *path, struct tp_span bytes, struct tp_error *err);

#endif
