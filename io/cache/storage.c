/* The timeout policy that the network backends share. */
#include "io/cache/storage.h"

#include "io/base/clock.h"

constexpr int64_t MIN_BYTES_PER_MS = 500;

int64_t tp_storage_get_remaining_ms(const struct tp_cache_settings *settings, int64_t start_ms,
                                    int64_t transferred_bytes)
{
    int64_t deadline_ms = start_ms + settings->timeout_ms + transferred_bytes / MIN_BYTES_PER_MS;
    return deadline_ms - tp_clock_get_monotonic_ms();
}

enum tp_status tp_storage_fail_timeout(const struct tp_cache_settings *settings,
                                       struct tp_error *err)
{
    return tp_fail(err, TP_IO,
                   "%s: timed out after %g s; check the server, or raise THINPROF_CACHE_TIMEOUT",
                   settings->location, (double)settings->timeout_ms / 1000);
}
