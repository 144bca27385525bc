#include "io/base/pages.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* Enough to amortize a system call. */
constexpr size_t MIN_DISCARDED_BYTES = 256 << 10;

size_t tp_pages_discard(const void *memory, size_t size_bytes)
{
    if (size_bytes < MIN_DISCARDED_BYTES)
        return 0;
    size_t page_bytes = (size_t)getpagesize(), start = -(uintptr_t)memory % page_bytes;
    size_t discarded_bytes = (size_bytes - start) / page_bytes * page_bytes;
    madvise((char *)memory + start, discarded_bytes, MADV_DONTNEED);
    return start + discarded_bytes;
}
