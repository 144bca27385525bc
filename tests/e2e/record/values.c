/* Memory calls with frequent sizes, and conditions of known bias and predictability. Without an
 * argument it runs the training workload. With one, it prints the results of every size. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define NOINLINE __attribute__((noinline))

enum {
    BUFFER_BYTES = 256,
    MAX_SIZE_BYTES = 80
};

static volatile int sink;
char buffer[BUFFER_BYTES], other[BUFFER_BYTES];

NOINLINE void copy_bytes(char *target, const char *source, size_t size)
{
    memcpy(target, source, size);
}

NOINLINE void move_bytes(char *target, const char *source, size_t size)
{
    memmove(target, source, size);
}

NOINLINE void set_bytes(char *target, int value, size_t size)
{
    memset(target, value, size);
}

NOINLINE void set_many_bytes(char *target, size_t size)
{
    memset(target, 1, size);
}

/* The code generator merges the two calls, and gives the result line 0. */
NOINLINE void copy_either(char *target, const char *source, size_t size, int is_first)
{
    if (is_first) {
        sink += 3;
        memcpy(target, source, size);
    } else {
        sink *= 5;
        memcpy(target, source, size);
    }
}

static void copy_short(char *target, size_t size)
{
    memcpy(target, other, size);
}

/* Likewise, but the merged call is that of an inlined function. */
NOINLINE void call_either(char *target, size_t size, int is_first)
{
    if (is_first) {
        sink += 3;
        copy_short(target, size);
    } else {
        sink *= 5;
        copy_short(target, size);
    }
}

NOINLINE int is_less(const char *left, const char *right, size_t size)
{
    return memcmp(left, right, size) < 0;
}

/* The caller can see the magnitude of the result, which only libc's memcmp gives. */
NOINLINE int get_difference(const char *left, const char *right, size_t size)
{
    return memcmp(left, right, size) + 1;
}

/* Likewise for the sign of bcmp's result. */
NOINLINE int is_bcmp_negative(const char *left, const char *right, size_t size)
{
    return bcmp(left, right, size) < 0;
}

NOINLINE int is_equal(const char *left, const char *right, size_t size)
{
    return bcmp(left, right, size) == 0;
}

NOINLINE unsigned select_rarely(unsigned value, unsigned rare, unsigned usual)
{
    return value > 4000000000U ? rare : usual;
}

NOINLINE unsigned branch_randomly(unsigned value, unsigned sum)
{
    if (value & 0x10000)
        sum = ((sum * 7 + value) ^ (sum >> 3)) * value + (value >> 7);
    return sum;
}

NOINLINE unsigned branch_periodically(unsigned value, unsigned sum)
{
    if (value & 2)
        sum = ((sum * 7 + value) ^ (sum >> 3)) * value + (value >> 7);
    return sum;
}

static void train(void)
{
    unsigned random = 1;
    for (unsigned i = 0; i < 4000; i++) {
        random = random * 1103515245 + 12345;
        copy_bytes(buffer, other, i % 4 ? 24 : 0);
        move_bytes(buffer, buffer + 1, 8 + i % 9);
        set_bytes(buffer, (int)i, i % 4 ? 33 + i % 31 : 3);
        set_many_bytes(buffer, 200);
        copy_either(buffer, other, i ? 12 : 0, (int)i % 2);
        call_either(buffer, i ? 14 : 0, (int)i % 2);
        sink = is_less(buffer, other, 5) + get_difference(buffer, other, 5);
        sink = is_bcmp_negative(buffer, other, 5) + is_equal(buffer, other, 5);
        sink = (int)select_rarely(i, random, (unsigned)sink);
        sink = (int)branch_randomly(random >> 8, (unsigned)sink);
    }
    for (unsigned i = 0; i < 4000; i++)
        sink = (int)branch_periodically(i, (unsigned)sink);
}

/* Prints a checksum of the buffers, and gives every byte a value of its own again. */
static void print_and_reset_buffers(void)
{
    unsigned checksum = 0;
    for (int i = 0; i < BUFFER_BYTES; i++) {
        checksum = checksum * 31 + (unsigned char)buffer[i];
        buffer[i] = (char)i;
        other[i] = (char)(i == 4 ? 100 : i);
    }
    printf("%u\n", checksum);
}

static void check_size(size_t size)
{
    copy_bytes(buffer + 7, other + 50, size);
    print_and_reset_buffers();
    move_bytes(buffer + 3, buffer + 1, size);
    print_and_reset_buffers();
    move_bytes(buffer + 1, buffer + 3, size);
    print_and_reset_buffers();
    set_bytes(buffer + 5, 0x1ab, size);
    print_and_reset_buffers();
    printf("%d %d %d\n", is_less(buffer, other, size), is_less(other, buffer, size),
           get_difference(buffer, other, size));
    printf("%d %d\n", is_bcmp_negative(buffer, other, size), is_equal(buffer, other, size));
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc == 1)
        train();
    for (size_t size = 0; argc > 1 && size <= MAX_SIZE_BYTES; size++)
        check_size(size);
}
