/* Brings an array of counted items into its canonical form. */
#ifndef TP_IO_BASE_SORT_H
#define TP_IO_BASE_SORT_H

#include "io/base/count.h"

#include <stdlib.h>

/* Sorts an array of items that have a `count`, sums those that `compare` finds equal, and updates
 * `item_count`. */
#define TP_SORT_AND_SUM(items, item_count, compare)                                                \
    do {                                                                                           \
        if (item_count)                                                                            \
            qsort(items, item_count, sizeof *(items), compare);                                    \
        uint32_t end = 0;                                                                          \
        for (uint32_t next = 0; next < (item_count); next++)                                       \
            if (end && compare(&(items)[end - 1], &(items)[next]) == 0)                            \
                (items)[end - 1].count =                                                           \
                    tp_count_add((items)[end - 1].count, (items)[next].count);                     \
            else                                                                                   \
                (items)[end++] = (items)[next];                                                    \
        (item_count) = end;                                                                        \
    } while (0)

#endif
