/* A program whose execution counts are known. The labels name single instructions. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline, disable_tail_calls))

static volatile int sink;
static char buffer[8192];
void library_function(void);

NOINLINE void first_target(void)
{
    sink = 1;
}

NOINLINE void second_target(void)
{
    sink = 2;
}

static void (*volatile targets[])(void) = {first_target, second_target, second_target};

/* Both conditions are `value % 4 == 0`. */
NOINLINE void test_conditions(int value)
{
    __asm__ volatile("test $3, %0\n"
                     "conditional_move: cmove %0, %0\n"
                     "conditional_jump: je jump_target\n"
                     "fall_through: nop\n"
                     "jump_target: nop"
                     : "+r"(value));
}

NOINLINE void call_with_zero(void)
{
    test_conditions(0);
}

NOINLINE void copy_bytes(size_t size)
{
    memcpy(buffer, buffer + 4096, size);
    memmove(buffer, buffer + 1, size + 1);
    memset(buffer, sink, size + 2);
}

NOINLINE void exit_handler(void)
{
    sink = 3;
}

int main(int argc, char **argv)
{
    (void)argv;
    atexit(exit_handler);
    for (int i = 0; i < 60000; i++) {
        targets[i % 3]();
        test_conditions(i);
        if (i % 20000 == 50)
            getppid();
    }
    for (int i = 0; i < 1000; i++)
        library_function();
    for (size_t i = 0; i < 30; i++)
        copy_bytes((i < 20 ? 16 : 1000 + i) * (size_t)argc);
    call_with_zero();
    return 0;
}
