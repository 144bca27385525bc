#include "tools/command/backend/linker_choice.h"

#include "io/base/cursor.h"
#include "io/base/file.h"
#include "io/base/path.h"
#include "tools/command/backend/cached_link.h"
#include "tools/command/backend/captured_output.h"
#include "tools/command/launcher/debug_log.h"
#include "tools/command/launcher/elf_file.h"

struct attempt {
    const struct tp_linker_fallback *fallback;
    enum tp_linker_choice choice;
    int exit_status;
    struct tp_captured_output output;
};

bool tp_linker_choice_is_lld(struct tp_arena *arena, const char *linker)
{
    struct tp_process query = {
        .command = {.arena = arena}, .output = tp_buffer_new(arena), .stderr_path = "/dev/null"};
    struct tp_error ignored; /* the link reports it */
    tp_args_add(&query.command, linker);
    tp_args_add(&query.command, "--version");
    if (tp_process_run(&query, &ignored))
        return false;
    tp_buffer_write_bytes(query.output, "", 1);
    return strstr(query.output->data, "LLD ") != nullptr;
}

static enum tp_status run_attempt(struct tp_arena *, void *context, struct tp_error *err)
{
    struct attempt *attempt = context;
    return attempt->fallback->run_linker(attempt->fallback->context, attempt->choice,
                                         &attempt->exit_status, err);
}

/* lld ignores a keyword of -z that it does not know, with a warning. */
static bool has_unknown_option(const struct attempt *lld)
{
    return tp_captured_output_contains(&lld->output, "unknown argument '") ||
           tp_captured_output_contains(&lld->output, "unknown -z value");
}

/* The search table of .eh_frame_hdr in its usual encoding, if that is little-endian: after the
 * encodings and a pointer, a count and that many pairs of signed 32-bit offsets. */
static bool is_search_table_unsorted(struct tp_span section)
{
    struct tp_cursor in = tp_cursor_create(".eh_frame_hdr", section);
    tp_cursor_read_fixed(&in, sizeof(uint64_t));
    uint64_t entry_count = tp_cursor_read_fixed(&in, sizeof(uint32_t));
    if (!entry_count || entry_count * sizeof(uint64_t) != tp_cursor_get_remaining(&in))
        return false;
    int32_t first_offset = (int32_t)tp_cursor_read_fixed(&in, sizeof(uint32_t));
    in.pos = section.size - sizeof(uint64_t);
    return (int32_t)tp_cursor_read_fixed(&in, sizeof(uint32_t)) < first_offset;
}

/* lld 22 puts the code of -mcmodel=large before .eh_frame_hdr, and then sorts that table's negative
 * offsets last. No exception is caught in such a program. */
static bool has_unsorted_unwind_table(struct tp_arena *arena, const char *output)
{
    struct tp_arena *mapping = tp_arena_new_child(arena);
    struct tp_span file, section;
    struct tp_error ignored; /* the output is then not a program */
    bool is_unsorted = tp_path_is_file(output) && !tp_file_map(mapping, output, &file, &ignored) &&
                       tp_elf_find_section(file, ".eh_frame_hdr", &section) &&
                       is_search_table_unsorted(section);
    tp_arena_free(mapping);
    return is_unsorted;
}

static bool should_fall_back(struct tp_arena *arena, const struct attempt *lld)
{
    const struct tp_linker_fallback *fallback = lld->fallback;
    return (lld->exit_status || has_unknown_option(lld) ||
            has_unsorted_unwind_table(arena, fallback->command->output)) &&
           lld->exit_status < TP_SIGNAL_STATUS_BASE &&
           !tp_cached_link_explain_unrepeatable(fallback->command) &&
           tp_path_find_program(arena, fallback->default_linker) &&
           !tp_linker_choice_is_lld(arena, fallback->default_linker);
}

enum tp_status tp_linker_choice_try_lld(struct tp_arena *arena,
                                        const struct tp_linker_fallback *fallback, int *exit_status,
                                        struct tp_error *err)
{
    struct attempt lld = {.fallback = fallback, .choice = TP_LINK_WITH_LLD};
    struct attempt other = {.fallback = fallback, .choice = TP_LINK_WITH_DEFAULT_LINKER};
    const struct attempt *result = &lld;
    enum tp_status status = tp_captured_output_collect(arena, run_attempt, &lld, &lld.output, err);
    if (!status && should_fall_back(arena, &lld)) {
        tp_debug_log("%s: lld cannot make this link, so %s runs", fallback->command->output,
                     fallback->default_linker);
        status = tp_captured_output_collect(arena, run_attempt, &other, &other.output, err);
        /* If both fail, report the errors of a linker that has understood the options. */
        if (other.exit_status == 0 || has_unknown_option(&lld))
            result = &other;
        else if (!status && lld.exit_status == 0) /* the failed link has removed lld's output */
            status = tp_captured_output_collect(arena, run_attempt, &lld, &lld.output, err);
    }
    tp_captured_output_print(&result->output);
    *exit_status = result->exit_status;
    return status;
}
