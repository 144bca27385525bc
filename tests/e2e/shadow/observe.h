/* Makes the values that a shadow computes visible: each byte of an observed value becomes the size of
 * a call to memset(), which the engine records. The program prints the same bytes. */
#include <stdint.h>
#include <stdio.h>

void clear_bytes(void *buffer, int value, size_t size);
__asm__(".text; clear_bytes: observation_site: jmp memset@PLT");

static void observe(uint64_t value)
{
    static char buffer[256];
    for (; value; value >>= 8) {
        clear_bytes(buffer, 0, value & 0xff);
        printf("observed %d\n", (int)(value & 0xff));
    }
}
