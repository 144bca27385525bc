/* usage: segment_ends SCENARIO
 * Each scenario has a segment that does not reach its system call. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static atomic_int is_waiting, is_released;
static volatile long sink;

__attribute__((noinline)) void finish(void)
{
    _exit(0);
}

/* A segment of the spinning thread never sees the flag, since the real thread has not started. */
static void *release_waiter(void *)
{
    while (!is_waiting)
        usleep(1000);
    is_released = 1;
    return NULL;
}

static void spin(bool should_pause)
{
    pthread_t thread;
    pthread_create(&thread, NULL, release_waiter, NULL);
    is_waiting = 1;
    if (should_pause)
        for (; !is_released; sink++)
            __builtin_ia32_pause();
    while (!is_released)
        ;
    pthread_join(thread, NULL); /* exit() would unmap the memory under the other thread's segment */
}

static void handle_signal(int)
{
    getppid();
    finish();
}

/* Reads, but does not allocate, a gigabyte. */
static void scan_large_heap(void)
{
    const volatile char *heap =
        mmap(NULL, 1 << 30, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int offset = 0; offset < 1 << 30; offset += 16384)
        sink += heap[offset];
}

int main(int, char **argv)
{
    signal(SIGSEGV, handle_signal);
    signal(SIGILL, handle_signal);
    signal(SIGTRAP, handle_signal);
    signal(SIGFPE, handle_signal);
    volatile char *page = mmap(NULL, 4096, strcmp(argv[1], "guard") == 0 ? PROT_NONE : PROT_READ,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (strcmp(argv[1], "spin") == 0 || strcmp(argv[1], "pause") == 0)
        spin(argv[1][0] == 'p');
    else if (strcmp(argv[1], "guard") == 0)
        sink = *page;
    else if (strcmp(argv[1], "read-only") == 0)
        *page = 1;
    else if (strcmp(argv[1], "jump-to-data") == 0)
        ((void (*)(void))page)();
    else if (strcmp(argv[1], "illegal") == 0)
        __builtin_trap();
    else if (strcmp(argv[1], "breakpoint") == 0)
        __builtin_debugtrap();
    else if (strcmp(argv[1], "division") == 0)
        __asm__ volatile("div %0" : : "r"(sink) : "rax", "rdx");
    else if (strcmp(argv[1], "heap") == 0)
        scan_large_heap();
    else if (strcmp(argv[1], "loop") == 0)
        for (sink = 0; sink < 30000000; sink++)
            ;
    getppid();
    finish();
}
