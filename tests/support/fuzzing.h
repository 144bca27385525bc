/* Runs a fuzz target with a new, guarded arena. */
#ifndef TP_TESTS_SUPPORT_FUZZING_H
#define TP_TESTS_SUPPORT_FUZZING_H

#include "io/base/arena.h"
#include "io/base/span.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns 0, for libFuzzer. */
int fuzz_in_arena(const uint8_t *data, size_t size,
                  void (*target)(struct tp_arena *arena, struct tp_span input,
                                 struct tp_error *err));

#endif
