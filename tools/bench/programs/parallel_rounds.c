/* usage: parallel_rounds THREADS WRITES SECONDS. Runs equal rounds for SECONDS, and prints the time
 * of each. A barrier ends each round, so stopping any thread delays all of them: the worst case for
 * a recorder. A thread makes WRITES system calls in a round. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_THREAD_COUNT = 256,
    MAX_ROUND_COUNT = 1000000,
    SORT_COUNT = 100, /* of a round */
    KEY_COUNT = 200
};

static pthread_barrier_t barrier;
static int write_count, null_descriptor;
static double end_times[MAX_ROUND_COUNT];

static int compare_keys(const void *left, const void *right)
{
    unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;
    return (a > b) - (a < b);
}

static void run_round(void)
{
    unsigned keys[KEY_COUNT], state = 1;
    for (int sort = 0; sort < SORT_COUNT; sort++) {
        for (int i = 0; i < KEY_COUNT; i++)
            keys[i] = state = state * 1664525 + 1013904223;
        qsort(keys, KEY_COUNT, sizeof *keys, compare_keys);
        if (sort < write_count && write(null_descriptor, keys, sizeof keys) < 0)
            abort();
    }
    pthread_barrier_wait(&barrier);
}

static void *run_rounds(void *unused)
{
    for (;;)
        run_round();
    return unused;
}

static double get_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    int thread_count = argc == 4 ? atoi(argv[1]) : 0;
    if (thread_count < 1 || thread_count > MAX_THREAD_COUNT)
        return 2;
    write_count = atoi(argv[2]);
    null_descriptor = open("/dev/null", O_WRONLY);
    pthread_barrier_init(&barrier, NULL, (unsigned)thread_count);
    for (int i = 1; i < thread_count; i++)
        pthread_create(&(pthread_t){0}, NULL, run_rounds, NULL);
    int count = 1;
    end_times[0] = get_seconds();
    double end_time = end_times[0] + atof(argv[3]);
    while (end_times[count - 1] < end_time && count < MAX_ROUND_COUNT) {
        run_round();
        end_times[count++] = get_seconds();
    }
    for (int i = 1; i < count; i++)
        printf("%.9f\n", end_times[i] - end_times[i - 1]);
}
