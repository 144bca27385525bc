/* Lowers the resident size of a large block that cannot be freed yet. */
#ifndef TP_IO_BASE_PAGES_H
#define TP_IO_BASE_PAGES_H

#include <stddef.h>

/* Returns the whole pages within a block of heap memory to the system, unless the block is small.
 * Their contents are lost, and the block stays valid. Returns the offset at which the last of them
 * ends, or 0. */
size_t tp_pages_discard(const void *memory, size_t size_bytes);

#endif
