/* A program whose call counts are known. Its arguments are steps, which run in order. */
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFINE_LEAF(name, rounds)                                                                  \
    __attribute__((noinline)) unsigned name(unsigned value)                                        \
    {                                                                                              \
        for (volatile int i = 0; i < (rounds); i++)                                                \
            value = value * 31 + 7;                                                                \
        return value;                                                                              \
    }

DEFINE_LEAF(short_leaf, 20)
DEFINE_LEAF(long_leaf, 200)

static volatile unsigned sink;
static volatile sig_atomic_t interrupt_count;

static void *call_short_leaf(void *count)
{
    unsigned value = 0;
    for (long i = 0; i < (long)count; i++)
        value = short_leaf(value);
    sink = value;
    return nullptr;
}

static void call_long_leaf(long count)
{
    for (long i = 0; i < count; i++)
        sink = long_leaf(sink);
}

static void make_system_calls(long count)
{
    for (long i = 0; i < count; i++)
        getppid();
}

static void run_threads(long count)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], nullptr, call_short_leaf, (void *)count);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], nullptr);
}

static void run_forked_child(long count)
{
    if (fork() == 0) {
        call_short_leaf((void *)count);
        _exit(0);
    }
    wait(nullptr);
}

/* posix_spawn() uses vfork(). */
static void run_spawned_child(char *count)
{
    pid_t pid;
    posix_spawn(&pid, "./workload", nullptr, nullptr, (char *[]){"workload", "short", count, nullptr},
                environ);
    wait(nullptr);
}

static void *exec_workload(void *count)
{
    execl("./workload", "workload", "short", count, nullptr);
    abort();
}

static void exec_from_thread(char *count)
{
    pthread_t thread;
    pthread_create(&thread, nullptr, exec_workload, count);
    pause();
}

static void count_interrupt(int)
{
    interrupt_count++;
}

/* Prints how many SIGINTs arrive before the first SIGUSR1. */
static void count_interrupts(const char *path)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, nullptr);
    signal(SIGINT, count_interrupt);
    FILE *file = fopen(path, "w");
    fprintf(file, "%d\n", getpid());
    fclose(file);
    while (sigwaitinfo(&signals, nullptr) < 0)
        continue;
    printf("%d\n", interrupt_count);
}

static void run_step(const char *step, char *argument)
{
    long number = atol(argument);
    if (!strcmp(step, "short"))
        call_short_leaf((void *)number);
    else if (!strcmp(step, "long"))
        call_long_leaf(number);
    else if (!strcmp(step, "calls"))
        make_system_calls(number);
    else if (!strcmp(step, "threads"))
        run_threads(number);
    else if (!strcmp(step, "fork"))
        run_forked_child(number);
    else if (!strcmp(step, "spawn"))
        run_spawned_child(argument);
    else if (!strcmp(step, "exec"))
        exec_from_thread(argument);
    else if (!strcmp(step, "interrupts"))
        count_interrupts(argument);
    else if (!strcmp(step, "crash"))
        *(volatile int *)number = 0;
    else if (!strcmp(step, "raise"))
        raise((int)number);
    else if (!strcmp(step, "exit"))
        exit((int)number);
    else
        abort();
}

int main(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc; i += 2)
        run_step(argv[i], argv[i + 1]);
}
