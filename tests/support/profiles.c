#include "tests/support/profiles.h"

#include "tests/support/unit.h"

struct tp_profile *unit_profile(struct tp_arena *arena, struct tp_span bytes)
{
    struct tp_profile *profile = nullptr;
    struct tp_error err;
    if (tp_profile_read(arena, (struct tp_input){"test.prof", bytes}, &profile, &err) != TP_OK)
        fail_msg("%s", err.message);
    return profile;
}

const char *unit_profile_text(struct tp_profile *profile)
{
    struct tp_buffer *out = tp_buffer_new(profile->arena);
    struct tp_error err;
    assert_int_equal(tp_text_profile_write(profile, out, &err), TP_OK);
    tp_buffer_write_fixed(out, 0, 1);
    return out->data;
}

struct tp_span unit_profile_extbinary(struct tp_profile *profile, bool compressed)
{
    struct tp_buffer *out = tp_buffer_new(profile->arena);
    tp_extbinary_profile_write(profile, compressed, out);
    return tp_buffer_get_span(out);
}

struct tp_profile *unit_profile_hashed(struct tp_profile *profile)
{
    profile->flags.md5_names = true;
    for (uint32_t i = 0; i < profile->name_count; i++)
        profile->names[i].text.size = 0;
    return profile;
}

void unit_fail_each_allocation(enum tp_status (*work)(void *arena, struct tp_error *err))
{
    size_t nth = 0;
    enum tp_status status = TP_NO_MEMORY;
    while (status == TP_NO_MEMORY) {
        struct tp_arena *arena = tp_arena_new();
        struct tp_error err;
        assert_non_null(arena);
        tp_arena_inject_failure(arena, ++nth);
        status = tp_arena_guard(arena, work, arena, &err);
        tp_arena_free(arena);
    }
    assert_int_equal(status, TP_OK);
    assert_true(nth > 1);
}
