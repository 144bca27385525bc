/* What thinprof reads from ELF files: the section of summaries, the build id, and names. */
#include "tests/support/fuzzing.h"
#include "tools/command/backend/link_summaries.h"
#include "tools/command/backend/placeholder_names.h"
#include "tools/command/launcher/elf_file.h"
#include "tools/plugin/interface/sections.h"

static void fuzz_elf(struct tp_arena *arena, struct tp_span input, struct tp_error *err)
{
    tp_build_id_read(arena, input);
    static const uint64_t hashes[] = {0, 1, UINT64_MAX};
    tp_placeholders_replace_in_object(&(struct tp_placeholder_table){arena, hashes, 3}, input);
    struct tp_span section;
    struct tp_link_summaries summaries = {.arena = arena};
    if (tp_elf_find_section(input, TP_SUMMARIES_SECTION, &section))
        tp_link_summaries_add_payloads(&summaries, "input", section, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, fuzz_elf);
}
