#include "tests/support/fuzzing.h"

struct target_call {
    struct tp_arena *arena;
    struct tp_span input;
    void (*target)(struct tp_arena *arena, struct tp_span input, struct tp_error *err);
};

static enum tp_status call_target(void *context, struct tp_error *err)
{
    const struct target_call *call = context;
    call->target(call->arena, call->input, err);
    return TP_OK;
}

int fuzz_in_arena(const uint8_t *data, size_t size,
                  void (*target)(struct tp_arena *arena, struct tp_span input,
                                 struct tp_error *err))
{
    struct target_call call = {tp_arena_new(), {(const char *)data, size}, target};
    struct tp_error err;
    tp_arena_guard(call.arena, call_target, &call, &err);
    tp_arena_free(call.arena);
    return 0;
}
