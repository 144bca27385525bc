/* Opaque functions that identify a path through a test's code. Their call counts are printed at
 * exit. */
#include <stdio.h>

static long call_counts[4];

void a(void) { call_counts[0]++; }
void b(void) { call_counts[1]++; }
void c(void) { call_counts[2]++; }
void d(void) { call_counts[3]++; }

__attribute__((weak)) int main(void) { return 0; }

__attribute__((destructor)) static void print_call_counts(void)
{
    printf("a=%ld b=%ld c=%ld d=%ld\n", call_counts[0], call_counts[1], call_counts[2], call_counts[3]);
}
