#include "tools/command/launcher/process.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const int termination_signals[] = {SIGHUP, SIGINT, SIGTERM};

enum {
    READ_BYTES = 4096,
    SIGNAL_COUNT = sizeof termination_signals / sizeof termination_signals[0]
};

/* The channel from one of the child's streams to a buffer. */
struct capture {
    struct tp_buffer *buffer; /* NULL if no stream is captured */
    int stream;
    int read_end, write_end;
};

static volatile sig_atomic_t running_child;

static void forward_signal(int signal_number)
{
    int saved_errno = errno;
    kill(running_child, signal_number);
    errno = saved_errno;
}

static char *const *create_argv(const struct tp_args *command)
{
    char **argv = TP_NEW(command->arena, char *, command->count + 1);
    memcpy((void *)argv, (const void *)command->items, command->count * sizeof *argv);
    return argv;
}

static enum tp_status fail_to_start(const struct tp_args *command, int error_number,
                                    struct tp_error *err)
{
    return tp_fail(err, error_number == ENOENT ? TP_NOT_FOUND : TP_IO,
                   "%s: cannot run it: %s; check that it is installed and in PATH",
                   command->items[0], strerror(error_number));
}

/* Opens a pseudo-terminal of the stream's size, which passes bytes unchanged. False if the stream
 * is not a terminal. */
static bool open_terminal(struct capture *capture)
{
    struct termios mode;
    struct winsize size;
    if (tcgetattr(capture->stream, &mode) || ioctl(capture->stream, TIOCGWINSZ, &size))
        return false;
    cfmakeraw(&mode);
    if (openpty(&capture->read_end, &capture->write_end, nullptr, &mode, &size))
        return false;
    fcntl(capture->read_end, F_SETFD, FD_CLOEXEC);
    fcntl(capture->write_end, F_SETFD, FD_CLOEXEC);
    return true;
}

/* Returns an error number, or 0. */
static int open_capture(const struct tp_process *process, struct capture *capture)
{
    assert(!process->output || !process->error_output);
    *capture = (struct capture){.buffer = process->output ? process->output : process->error_output,
                                .stream = process->output ? STDOUT_FILENO : STDERR_FILENO};
    if (!capture->buffer || (process->emulates_terminal && open_terminal(capture)))
        return 0;
    int pipe_ends[2];
    if (pipe2(pipe_ends, O_CLOEXEC))
        return errno;
    capture->read_end = pipe_ends[0];
    capture->write_end = pipe_ends[1];
    return 0;
}

/* Returns an error number, or 0. */
static int spawn_child(struct tp_process *process, const struct capture *capture)
{
    char *const *argv = create_argv(&process->command);
    posix_spawn_file_actions_t actions;
    int error_number = posix_spawn_file_actions_init(&actions);
    if (error_number)
        return error_number;
    if (capture->buffer)
        error_number =
            posix_spawn_file_actions_adddup2(&actions, capture->write_end, capture->stream);
    const char *paths[] = {[STDOUT_FILENO] = process->stdout_path, process->stderr_path};
    for (int stream = STDOUT_FILENO; !error_number && stream <= STDERR_FILENO; stream++)
        if (paths[stream])
            error_number = posix_spawn_file_actions_addopen(
                &actions, stream, paths[stream], O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0666);
    if (!error_number && process->directory)
        error_number = posix_spawn_file_actions_addchdir_np(&actions, process->directory);
    if (!error_number)
        error_number = posix_spawnp(&process->pid, argv[0], &actions, nullptr, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error_number;
}

static void read_until_end(int descriptor, struct tp_buffer *out)
{
    for (;;) {
        ssize_t size_bytes = read(descriptor, tp_buffer_reserve(out, READ_BYTES), READ_BYTES);
        if (size_bytes > 0)
            out->size += (size_t)size_bytes;
        else if (size_bytes == 0 || errno != EINTR)
            return;
    }
}

/* Returns the exit status. */
static int wait_for_child(pid_t child, const struct capture *capture)
{
    struct sigaction forwarding = {.sa_handler = forward_signal};
    struct sigaction previous_actions[SIGNAL_COUNT];
    running_child = child;
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        sigaction(termination_signals[i], &forwarding, &previous_actions[i]);
    if (capture->buffer)
        read_until_end(capture->read_end, capture->buffer);
    int status = 0;
    pid_t result;
    do
        result = waitpid(child, &status, 0);
    while (result < 0 && errno == EINTR);
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        sigaction(termination_signals[i], &previous_actions[i], nullptr);
    if (result < 0)
        return 1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : TP_SIGNAL_STATUS_BASE + WTERMSIG(status);
}

enum tp_status tp_process_run(struct tp_process *process, struct tp_error *err)
{
    struct capture capture;
    int error_number = open_capture(process, &capture);
    if (error_number)
        return fail_to_start(&process->command, error_number, err);
    (void)signal(SIGCHLD, SIG_DFL); /* if it were ignored, there would be no status to wait for */
    error_number = spawn_child(process, &capture);
    if (capture.buffer)
        close(capture.write_end);
    if (!error_number)
        process->exit_status = wait_for_child(process->pid, &capture);
    if (capture.buffer)
        close(capture.read_end);
    return error_number ? fail_to_start(&process->command, error_number, err) : TP_OK;
}

enum tp_status tp_process_check_status(const struct tp_process *process, struct tp_error *err)
{
    if (process->exit_status == 0)
        return TP_OK;
    if (process->exit_status > TP_SIGNAL_STATUS_BASE)
        return tp_fail(err, TP_IO, "%s was ended by a signal: %s", process->command.items[0],
                       strsignal(process->exit_status - TP_SIGNAL_STATUS_BASE));
    return tp_fail(err, TP_IO, "%s failed with status %d; see its messages above",
                   process->command.items[0], process->exit_status);
}

enum tp_status tp_process_run_checked(struct tp_process *process, struct tp_error *err)
{
    enum tp_status status = tp_process_run(process, err);
    return status ? status : tp_process_check_status(process, err);
}

bool tp_process_output_contains(struct tp_span output, const char *text)
{
    return output.size && memmem(output.data, output.size, text, strlen(text));
}

enum tp_status tp_process_exec(const struct tp_args *command, struct tp_error *err)
{
    execvp(command->items[0], create_argv(command));
    return fail_to_start(command, errno, err);
}

void tp_process_set_variable(struct tp_arena *arena, const char *name, const char *value)
{
    if (value ? setenv(name, value, 1) : unsetenv(name))
        tp_arena_raise_no_memory(arena);
}

void tp_warning_print(void *, const char *message)
{
    fprintf(stderr, "thinprof: warning: %s\n", message);
}
