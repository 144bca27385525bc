#include "tests/support/unit.h"

#include "io/base/file.h"
#include "io/base/hash.h"
#include "io/base/path.h"

#include <unistd.h>

struct test_call {
    const struct unit_case *unit;
    struct tp_arena *arena;
};

static enum tp_status call_test(void *context, struct tp_error *)
{
    struct test_call *call = context;
    call->unit->test(call->arena);
    return TP_OK;
}

void unit_run(void **state)
{
    struct test_call call = {*state, tp_arena_new()};
    struct tp_error err;
    assert_non_null(call.arena);
    assert_int_equal(tp_arena_guard(call.arena, call_test, &call, &err), TP_OK);
    tp_arena_free(call.arena);
}

uint32_t unit_draw_random(uint64_t *seed, uint32_t limit)
{
    *seed = tp_hash_add(*seed, 1);
    return (uint32_t)(*seed % limit);
}

const char *unit_enter_temp_directory(struct tp_arena *arena)
{
    const char *path = nullptr;
    struct tp_error err;
    assert_int_equal(tp_path_create_temp_directory(arena, nullptr, &path, &err), TP_OK);
    assert_int_equal(chdir(path), 0);
    return path;
}

void unit_write_file(struct tp_arena *arena, const char *path, struct tp_span contents)
{
    struct tp_error err;
    assert_int_equal(tp_file_make_directory(tp_path_get_directory(arena, path), &err), TP_OK);
    assert_int_equal(tp_file_write(path, contents, &err), TP_OK);
}
