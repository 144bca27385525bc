#include "tools/plugin/interface/settings.h"
#include "tests/support/unit.h"

static void settings_round_trip_and_override_only_explicit_options(struct tp_arena *arena)
{
    struct tp_settings settings = tp_settings_create_default();
    struct tp_error err;
    static const char *const valid[] = {"profile=a=b", "no-overwrite", "max-promotions=0", nullptr};
    for (size_t i = 0; valid[i]; i++)
        assert_int_equal(tp_settings_parse(arena, &settings, valid[i], &err), TP_OK);
    const char **formatted = tp_settings_format(arena, &settings);
    for (size_t i = 0; valid[i]; i++)
        assert_string_equal(formatted[i], valid[i]);
    assert_null(formatted[3]);
    struct tp_options stored = {.overwrite = true, .max_promotions = 9, .inline_growth = 77};
    tp_settings_override_options(&settings, &stored);
    assert_true(!stored.overwrite && stored.max_promotions == 0 && stored.inline_growth == 77);
    static const char *const invalid[] = {"x=1", "profile", "max-promotions=-1",
                                          "max-promotions=1x",
                                          "inline-growth=99999999999999999999"};
    for (size_t i = 0; i < sizeof invalid / sizeof invalid[0]; i++)
        assert_int_equal(tp_settings_parse(arena, &settings, invalid[i], &err), TP_USAGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(settings_round_trip_and_override_only_explicit_options)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
