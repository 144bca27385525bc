/* Match metadata comes from bitcode. Input that decodes must survive a round trip. */
#include "summary/codec/match_metadata.h"
#include "summary/match/match.h"
#include "tests/support/fuzzing.h"

#include <assert.h>

static void check_round_trip(struct tp_arena *arena, struct tp_span input, struct tp_error *)
{
    struct tp_match match, decoded_match;
    if (!tp_match_metadata_decode(arena, input, &match))
        return;
    bool decoded =
        tp_match_metadata_decode(arena, tp_match_metadata_encode(arena, &match), &decoded_match);
    assert(decoded && decoded_match.mapping_count == match.mapping_count);
    for (uint32_t m = 0; m < match.mapping_count; m++) {
        uint64_t location = match.mappings[m].location;
        assert(tp_match_map_location(&decoded_match, location).profiled_location ==
               tp_match_map_location(&match, location).profiled_location);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, check_round_trip);
}
