#include "common.h"
int (*volatile step)(int) = twice;
__attribute__((noinline)) int decide(int x)
{
    if (x & 7)
        return first(x);
    return second(x);
}
int main(int argc, char **argv)
{
    int sum = 0;
    for (int i = 0; i < 1000 * argc; i++) {
        sum += decide(i);
        sum += step(i);
        sum += order(i);
    }
    if (argc > 5)
        step = halve;
    return blind(odd(sum)) == 42;
}
