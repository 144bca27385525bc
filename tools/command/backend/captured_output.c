#include "tools/command/backend/captured_output.h"

#include "io/base/file.h"
#include "tools/command/launcher/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

struct redirection {
    int stream;
    int original, file; /* descriptors, or -1 */
};

static bool redirect_stream(struct redirection *redirection)
{
    redirection->original = fcntl(redirection->stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    redirection->file = memfd_create("thinprof-output", MFD_CLOEXEC);
    return redirection->file >= 0 && dup2(redirection->file, redirection->stream) >= 0;
}

/* Returns what was written to the stream. */
static struct tp_span restore_stream(struct tp_arena *arena, const struct redirection *redirection)
{
    struct tp_span contents = {};
    struct tp_error ignored;
    if (redirection->file >= 0) {
        tp_file_read(arena, tp_arena_printf(arena, "/proc/self/fd/%d", redirection->file),
                     &contents, &ignored);
        close(redirection->file);
    }
    if (redirection->original >= 0) {
        dup2(redirection->original, redirection->stream);
        close(redirection->original);
    }
    return contents;
}

enum tp_status tp_captured_output_collect(struct tp_arena *arena, tp_interruptible_task *task,
                                          void *context, struct tp_captured_output *output,
                                          struct tp_error *err)
{
    struct redirection standard_output = {STDOUT_FILENO, -1, -1};
    struct redirection standard_error = {STDERR_FILENO, -1, -1};
    (void)fflush(stdout);
    enum tp_status status =
        redirect_stream(&standard_output) && redirect_stream(&standard_error)
            ? task(arena, context, err)
            : tp_fail(err, TP_IO, "cannot capture the linker's output: %s", strerror(errno));
    (void)fflush(stdout);
    output->standard_output = restore_stream(arena, &standard_output);
    output->standard_error = restore_stream(arena, &standard_error);
    return status;
}

bool tp_captured_output_contains(const struct tp_captured_output *output, const char *text)
{
    return tp_process_output_contains(output->standard_output, text) ||
           tp_process_output_contains(output->standard_error, text);
}

void tp_captured_output_print(const struct tp_captured_output *output)
{
    if (output->standard_output.size)
        fwrite(output->standard_output.data, 1, output->standard_output.size, stdout);
    (void)fflush(stdout);
    if (output->standard_error.size)
        fwrite(output->standard_error.data, 1, output->standard_error.size, stderr);
}
