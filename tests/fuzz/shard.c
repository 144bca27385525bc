/* The table of paths in a ThinLTO index shard. */
#include "tools/command/backend/shard.h"
#include "tests/support/fuzzing.h"

static void fuzz_shard(struct tp_arena *arena, struct tp_span input, struct tp_error *err)
{
    struct tp_shard_modules modules = {.paths.arena = arena};
    struct tp_cache_key key = tp_cache_key_create("fuzz");
    tp_shard_parse("input", input, &modules, &key, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, fuzz_shard);
}
