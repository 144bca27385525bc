// Code that depends on where its blocks are. The argument selects paths that a recording with the
// argument 0 never saw.
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <execinfo.h>
#include <stdexcept>

#define NOINLINE extern "C" __attribute__((noinline))
#define PRINT_TWICE(x) (printf("%d %d %d\n", x, x * 3, x * 5), printf("%d %d\n", x * 7, x * 11))

static int destroyedCount;
static std::jmp_buf jumpTarget;

struct Guard {
    __attribute__((noinline)) ~Guard()
    {
        destroyedCount++;
    }
};

NOINLINE int throwIfAbove(int value, int limit)
{
    if (value > limit) {
        Guard guard;
        throw std::runtime_error("above the limit");
    }
    return value;
}

NOINLINE int catchInColdPads(int value, int limit)
{
    try {
        Guard guard;
        return throwIfAbove(value, limit) + 1;
    } catch (const std::exception &error) {
        PRINT_TWICE(value);
        return puts(error.what());
    }
}

// One landing pad runs in the recording, and the other does not.
NOINLINE int catchInMixedPads(int value, int limit)
{
    try {
        value += throwIfAbove(value % 50, 48);
    } catch (...) {
        value++;
    }
    try {
        Guard guard;
        if (value > limit)
            PRINT_TWICE(value), throwIfAbove(value, limit);
    } catch (const std::exception &) {
        value = -value;
    }
    return value;
}

NOINLINE int subtractLabels(int selector)
{
    static const int offsets[] = {0, (int)((char *) && rare - (char *) && usual)};
    goto *((char *) && usual + offsets[selector]);
usual:
    return rand() < 0;
rare:
    PRINT_TWICE(selector);
    PRINT_TWICE(selector + 1);
    return 2;
}

NOINLINE int jumpFromAssembly(long selector)
{
    asm goto("jrcxz %l1" : : "c"(selector) : : usual);
    PRINT_TWICE((int)selector);
    return 3;
usual:
    return rand() < 0;
}

NOINLINE int switchOverTable(int selector)
{
    switch (selector) {
    case 0:
        return rand() < 0;
    case 1:
        return PRINT_TWICE(selector + 9);
    case 2:
        return puts("two");
    case 3:
        return putchar('3') + PRINT_TWICE(selector);
    case 4:
        return fflush(stdout);
    }
    return 0;
}

NOINLINE int countFrames(int selector)
{
    void *frames[32];
    if (selector == 0)
        return 0;
    PRINT_TWICE(selector);
    const int count = backtrace(frames, 32);
    PRINT_TWICE(count);
    std::longjmp(jumpTarget, 1);
}

NOINLINE int returnTwice(int selector)
{
    if (setjmp(jumpTarget))
        return PRINT_TWICE(selector) + PRINT_TWICE(destroyedCount);
    return countFrames(selector);
}

int main(int, char **argv)
{
    const int selector = atoi(argv[1]), limit = selector ? 195 : 1000;
    long sum = 0;
    for (int i = 0; i < 200; i++) {
        const int rare = i > 197 ? selector : 0;
        sum += catchInColdPads(i, limit) + catchInMixedPads(i, limit) + subtractLabels(rare > 0);
        sum += jumpFromAssembly(rare) + switchOverTable(rare) + returnTwice(rare);
    }
    printf("%ld %d\n", sum, destroyedCount);
}
