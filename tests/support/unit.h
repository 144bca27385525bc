/* cmocka, with a guarded arena for each test. */
#ifndef TP_TESTS_SUPPORT_UNIT_H
#define TP_TESTS_SUPPORT_UNIT_H

#include "io/base/arena.h"
#include "io/base/span.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

struct unit_case {
    void (*test)(struct tp_arena *arena);
};

/* The cmocka test function behind UNIT(); `*state` is a struct unit_case. */
void unit_run(void **state);

/* An entry of a CMUnitTest table, for `static void name(struct tp_arena *arena)`. */
#define UNIT(name)                                                                                 \
    {                                                                                              \
        #name, unit_run, nullptr, nullptr, &(struct unit_case)                                     \
        {                                                                                          \
            name                                                                                   \
        }                                                                                          \
    }

/* Advances `seed` and returns a pseudo-random number below `limit`, which must be positive. */
uint32_t unit_draw_random(uint64_t *seed, uint32_t limit);

/* Makes an empty directory the working directory, and returns its path. It is removed with `arena`.
 */
const char *unit_enter_temp_directory(struct tp_arena *arena);

/* Creates or replaces the file `path`, and any missing parent directories. */
void unit_write_file(struct tp_arena *arena, const char *path, struct tp_span contents);

#endif
