#include "../common.h"
static __attribute__((noinline)) int helper(int x)
{
    return usual(x + 1);
}
int first(int x)
{
    x = helper(x);
    return check(x);
}
