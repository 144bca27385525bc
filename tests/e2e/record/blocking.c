/* Checks that blocking system calls behave as they do without a tracer, while ignored signals
 * arrive and while the recorder interrupts its threads. `blocking ROUNDS` runs every check ROUNDS
 * times; `blocking 0` runs the transfers until the file `stop` exists. Until then, `blocking
 * sibling` checks timeouts in a second thread, and `blocking children` does so while that thread's
 * children exit. */
#undef NDEBUG
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    TIMEOUT_MS = 40,
    TRANSFER_BYTES = 1 << 20,
    SIGNAL_INTERVAL_US = 2000
};

static char sent[TRANSFER_BYTES], received[TRANSFER_BYTES];
static volatile sig_atomic_t handled_count;
static sigjmp_buf jump_buffer;

static long get_time_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* The signals keep coming, so a call whose timeout restarted with each would never return. They are
 * for the whole process, so Linux may wake any of its threads. */
static void start_ignored_signals(void)
{
    signal(SIGALRM, SIG_IGN);
    pid_t parent = getpid();
    if (fork() != 0)
        return;
    for (int i = 0; getppid() == parent; i++) {
        kill(parent, i % 2 ? SIGALRM : SIGCHLD);
        usleep(SIGNAL_INTERVAL_US);
    }
    _exit(0);
}

#define ASSERT_TIMES_OUT(call, expected_errno)                                                     \
    do {                                                                                           \
        long start_ms = get_time_ms();                                                             \
        errno = 0;                                                                                 \
        assert((call) == ((expected_errno) ? -1 : 0) && errno == (expected_errno));                \
        assert(get_time_ms() - start_ms >= TIMEOUT_MS - 4); /* sockets count in timer ticks */     \
    } while (0)

static void check_timeouts(void)
{
    int poller = epoll_create1(0), sockets[2];
    struct timespec timeout = {0, TIMEOUT_MS * 1000000L};
    sigset_t signals;
    sigemptyset(&signals);
    socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
    setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, TIMEOUT_MS * 1000L},
               sizeof(struct timeval));
    ASSERT_TIMES_OUT(epoll_wait(poller, &(struct epoll_event){}, 1, TIMEOUT_MS), 0);
    ASSERT_TIMES_OUT(sigtimedwait(&signals, nullptr, &timeout), EAGAIN);
    ASSERT_TIMES_OUT(read(sockets[0], &(char){}, 1), EAGAIN);
    ASSERT_TIMES_OUT(nanosleep(&timeout, nullptr), 0);
    close(poller), close(sockets[0]), close(sockets[1]);
}

static void *receive_all(void *descriptor)
{
    int fd = (int)(long)descriptor;
    usleep(2 * SIGNAL_INTERVAL_US);
    ssize_t size = recv(fd, received, TRANSFER_BYTES, MSG_WAITALL);
    if (size < 0 && errno == ENOTSOCK)
        for (size = 0; size < TRANSFER_BYTES;)
            size += read(fd, received + size, TRANSFER_BYTES - size);
    assert(size == TRANSFER_BYTES && memcmp(sent, received, TRANSFER_BYTES) == 0);
    return nullptr;
}

static void check_transfer(int kind)
{
    int ends[2];
    assert((kind < 2 ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) == 0);
    memset(received, 0, TRANSFER_BYTES);
    pthread_t receiver;
    pthread_create(&receiver, nullptr, receive_all, (void *)(long)ends[0]);
    struct iovec parts[] = {{sent, 300001}, {sent, 0}, {sent + 300001, TRANSFER_BYTES - 300001}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 3};
    assert((kind == 0   ? write(ends[1], sent, TRANSFER_BYTES)
            : kind == 1 ? writev(ends[1], parts, 3)
            : kind == 2 ? send(ends[1], sent, TRANSFER_BYTES, 0)
                        : sendmsg(ends[1], &message, 0)) == TRANSFER_BYTES);
    pthread_join(receiver, nullptr);
    close(ends[0]), close(ends[1]);
}

static void check_transfers(void)
{
    for (int kind = 0; kind < 4; kind++)
        check_transfer(kind);
    int zeros = open("/dev/zero", O_RDONLY);
    assert(read(zeros, received, TRANSFER_BYTES) == TRANSFER_BYTES);
    assert(getrandom(sent, TRANSFER_BYTES, 0) == TRANSFER_BYTES);
    close(zeros);
}

static void count_signal(int)
{
    handled_count++;
}

/* A signal with a handler still interrupts a call, also one that has been restarted. */
static void check_handled_signals(void)
{
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = count_signal}, nullptr);
    timer_t timer;
    timer_create(CLOCK_MONOTONIC,
                 &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF}, &timer);
    struct timespec period = {0, 5 * SIGNAL_INTERVAL_US * 1000L};
    timer_settime(timer, 0, &(struct itimerspec){period, period}, nullptr);
    int poller = epoll_create1(0), ends[2];
    assert(epoll_wait(poller, &(struct epoll_event){}, 1, -1) == -1 && errno == EINTR);
    assert(pipe(ends) == 0);
    assert(write(ends[1], sent, TRANSFER_BYTES) == fcntl(ends[1], F_GETPIPE_SZ));
    timer_delete(timer);
    close(poller), close(ends[0]), close(ends[1]);
}

static void jump_back(int)
{
    siglongjmp(jump_buffer, 1);
}

/* Breakpoints, faults and generated code are the program's own business. */
static void check_traps(void)
{
    handled_count = 0;
    signal(SIGTRAP, count_signal);
    signal(SIGSEGV, jump_back);
    unsigned char *code =
        mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (unsigned char i = 0; i < 5; i++) {
        memcpy(code, (unsigned char[]){0xcc, 0xb8, i, 0, 0, 0, 0xc3}, 7); /* int3; return i */
        assert(((int (*)(void))code)() == i);
        raise(SIGTRAP);
    }
    assert(handled_count == 10);
    munmap(code, 4096);
    if (!sigsetjmp(jump_buffer, 1)) {
        *(volatile unsigned char *)code = 0;
        abort();
    }
}

/* Keeps the thread running, with frequent entries into a call that an interrupt would fail. */
static void check_short_waits(void)
{
    int poller = epoll_create1(0);
    for (int i = 0; i < 10; i++) {
        for (volatile int spin = 0; spin < 100000; spin++)
            continue;
        assert(epoll_pwait2(poller, &(struct epoll_event){}, 1, &(struct timespec){0, 1000},
                            nullptr) == 0);
    }
    close(poller);
}

static bool should_stop(void)
{
    return access("stop", F_OK) == 0;
}

static void *repeat_timeouts(void *)
{
    while (!should_stop())
        check_timeouts();
    return nullptr;
}

/* The end of a child sends SIGCHLD to the thread that created it. The first child lasts, so that
 * the recorder knows this thread as a parent before another child ends. */
static void *run_children(void *)
{
    pid_t parent = getpid();
    if (fork() == 0) {
        while (getppid() == parent)
            usleep(TIMEOUT_MS * 1000);
        _exit(0);
    }
    usleep(TIMEOUT_MS * 1000);
    while (!should_stop()) {
        pid_t child = fork();
        if (child == 0)
            _exit(0);
        do {
            for (volatile int spin = 0; spin < 100000; spin++)
                continue;
        } while (waitpid(child, nullptr, WNOHANG) == 0);
    }
    return nullptr;
}

static void *repeat_short_waits(void *)
{
    while (!should_stop())
        check_short_waits();
    return nullptr;
}

/* While a thread blocks a signal, as pthread_create() does, Linux queues it even without a tracer.
 * So the signals start after the threads. */
static int run_two_threads(void *(*run_main)(void *), void *(*run_sibling)(void *))
{
    pthread_t sibling;
    pthread_create(&sibling, nullptr, run_sibling, nullptr);
    if (run_sibling != run_children)
        start_ignored_signals();
    run_main(nullptr);
    return pthread_join(sibling, nullptr);
}

int main(int, char **argv)
{
    if (strcmp(argv[1], "sibling") == 0)
        return run_two_threads(repeat_short_waits, repeat_timeouts);
    if (strcmp(argv[1], "children") == 0)
        return run_two_threads(repeat_timeouts, run_children);
    int round_count = atoi(argv[1]);
    start_ignored_signals();
    for (int round = 0; round_count ? round < round_count : !should_stop(); round++) {
        check_transfers();
        check_short_waits();
        check_traps();
        if (round_count) {
            check_timeouts();
            check_handled_signals();
        }
    }
}
