#include "common.h"
volatile int sink;
__attribute__((noinline)) int rare(int x) { return sink = x; }
__attribute__((noinline)) int usual(int x) { return sink += x; }
int twice(int x) { return sink = 2 * x; }
int halve(int x) { return sink = x / 2; }
__attribute__((noinline, nodebug)) int blind(int x) { return sink -= x; }
__attribute__((noinline)) int odd(int x) { return sink ^= x; }
