/* The first process of `bench kernel`. Its message passes through fork, a pipe and the console. */
#include <sys/reboot.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

int main(void)
{
    static const char message[] = BOOT_MESSAGE "\n";
    char received[sizeof message];
    int pipe_ends[2], status = 0;
    if (pipe(pipe_ends) != 0)
        return 1;
    pid_t child = fork();
    if (child == 0)
        return write(pipe_ends[1], message, sizeof message - 1) < 0;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        return 1;
    ssize_t size = read(pipe_ends[0], received, sizeof received);
    if (size < 0 || write(STDOUT_FILENO, received, (size_t)size) != size)
        return 1;
    tcdrain(STDOUT_FILENO);
    return reboot(RB_AUTOBOOT);
}
