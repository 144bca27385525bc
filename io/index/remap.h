/* LLVM's symbol remapping files, which declare fragments of mangled names to be equivalent. */
#ifndef TP_IO_INDEX_REMAP_H
#define TP_IO_INDEX_REMAP_H

#include "io/base/file.h"

#include <stdint.h>

struct tp_remapping;

/* `*remapping` lives as long as `arena`, and belongs to one thread. Fails with TP_CORRUPT or
 * TP_TOO_LARGE, naming the line. */
enum tp_status tp_remapping_read(struct tp_arena *arena, struct tp_input input,
                                 struct tp_remapping **remapping, struct tp_error *err);

/* A hash that is equal for equivalent names. A suffix must be the same in both. */
uint64_t tp_remapping_compute_key(struct tp_remapping *remapping, struct tp_span name);

#endif
