/* The machine-level counts of one function, for a layout relink. They name blocks by index and
 * callees by symbol, so unlike machine edges they need no binary to be understood.
 * docs/internals/recording-section.md specifies the encoding. Any thread may call these functions
 * with its own data. */
#ifndef TP_IO_PROFILE_RECORDED_FUNCTION_H
#define TP_IO_PROFILE_RECORDED_FUNCTION_H

#include "io/base/buffer.h"
#include "io/base/cursor.h"

/* The values of this enumeration are stored. */
enum tp_machine_count_kind {
    TP_MACHINE_COUNT_BYTES, /* the bytes of code that the function executed */
    TP_MACHINE_COUNT_BLOCK, /* executions of the block `source` */
    TP_MACHINE_COUNT_EDGE,  /* jumps and fall-throughs from block `source` to block `target` */
    TP_MACHINE_COUNT_CALL,  /* calls and tail calls; `target` is the GUID of the callee's name */
    TP_MACHINE_COUNT_KIND_COUNT
};

/* A block's index is its position in the function's usual layout. Unused members are 0. */
struct tp_machine_count {
    enum tp_machine_count_kind kind;
    uint32_t source;
    uint64_t target, count;
};

struct tp_recorded_function {
    struct tp_span names; /* of each symbol at its entry, each followed by a NUL; at least one */
    uint32_t code_hash;   /* see address_map.h; 0 if it has no counts of blocks and edges */
    uint32_t executed_size_bytes; /* the size of the code that ran */
    uint32_t item_count;
    struct tp_machine_count *items; /* grow it with TP_PUSH() */
};

struct tp_recorded_function_list {
    uint32_t count;
    struct tp_recorded_function *items; /* grow it with TP_PUSH() */
};

/* Sorts the list and each function's items, sums what differs only in counts, and writes it. */
void tp_recorded_functions_write(struct tp_buffer *out, struct tp_recorded_function_list *list);

/* The result borrows from the cursor's data. A failure is left in the cursor. */
struct tp_recorded_function_list tp_recorded_functions_read(struct tp_arena *arena,
                                                            struct tp_cursor *in);

/* The name after `name`, or with NULL the first one. Returns NULL after the last. */
const char *tp_recorded_function_get_next_name(const struct tp_recorded_function *function,
                                               const char *name);

uint64_t tp_recorded_function_get_executed_bytes(const struct tp_recorded_function *function);

#endif
