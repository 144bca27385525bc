#include "../common.h"

static __attribute__((noinline)) int helper(int x)
{
    return rare(x - 1);
}
int second(int x)
{
    x = helper(x);
    return check(x);
}
