#include "tools/command/backend/dead_code.h"

#include "tools/command/backend/cached_link.h"
#include "tools/command/backend/captured_output.h"
#include "tools/command/launcher/debug_log.h"
#include "tools/command/launcher/flags.h"
#include "tools/command/launcher/process.h"

struct attempt {
    const struct tp_dead_code_link *link;
    struct tp_args linker_args, postlink_args;
    int exit_status;
    struct tp_captured_output output;
};

static bool collects_sections(const struct tp_args *args)
{
    static const char *const options[] = {"--gc-sections", "-gc-sections", nullptr};
    return tp_args_contains_any(args, options);
}

/* A linker script that was not written for --gc-sections may lack KEEP. */
bool tp_dead_code_can_retry(const struct tp_dead_code_link *link)
{
    static const char *const opt_outs[] = {"--no-gc-sections", "-no-gc-sections", nullptr};
    static const char *const scripts[] = {"-T*", "-script*",          "--script*",
                                          "-dT", "--default-script*", nullptr};
    return link->command->codegen.profile && !tp_cached_link_explain_unrepeatable(link->command) &&
           !tp_args_contains_any(link->args, opt_outs) &&
           (collects_sections(link->args) || !tp_args_contains_any(link->args, scripts));
}

static enum tp_status run_attempt(struct tp_arena *, void *context, struct tp_error *err)
{
    struct attempt *attempt = context;
    return attempt->link->run_link(attempt->link->context, &attempt->linker_args,
                                   &attempt->postlink_args, &attempt->exit_status, err);
}

/* lld names LTO's objects OUTPUT.lto.MODULE.o, and LLVMgold.so names them lto-llvm-HASH.o. */
static bool has_undefined_reference_from_lto(const struct attempt *attempt)
{
    const struct tp_captured_output *output = &attempt->output;
    return attempt->exit_status && attempt->exit_status < TP_SIGNAL_STATUS_BASE &&
           tp_captured_output_contains(output, "undefined") &&
           (tp_captured_output_contains(output, ".lto.") ||
            tp_captured_output_contains(output, "lto-llvm"));
}

static enum tp_status retry_link(struct tp_arena *arena, struct attempt *retry,
                                 struct tp_error *err)
{
    tp_debug_log("%s: linking again with --gc-sections and without promotion",
                 retry->link->command->output);
    tp_args_add(&retry->linker_args, "--gc-sections");
    tp_args_add(&retry->postlink_args, "-mllvm=" TP_SETTING_FLAG "max-promotions=0");
    if (!collects_sections(retry->link->args)) /* __start_NAME must keep the section NAME */
        tp_args_add(&retry->postlink_args, "-znostart-stop-gc");
    return tp_captured_output_collect(arena, run_attempt, retry, &retry->output, err);
}

enum tp_status tp_dead_code_link_with_retry(const struct tp_dead_code_link *link, int *exit_status,
                                            struct tp_error *err)
{
    struct tp_arena *arena = link->args->arena;
    struct attempt first = {
        .link = link, .linker_args = {.arena = arena}, .postlink_args = {.arena = arena}};
    struct attempt retry = first;
    const struct attempt *result = &first;
    enum tp_status status =
        tp_captured_output_collect(arena, run_attempt, &first, &first.output, err);
    if (!status && has_undefined_reference_from_lto(&first)) {
        status = retry_link(arena, &retry, err);
        result = !status && retry.exit_status == 0 ? &retry : &first;
    }
    tp_captured_output_print(&result->output);
    if (result == &retry)
        tp_warning_print(
            nullptr, tp_arena_printf(
                         arena,
                         "%s: linked with --gc-sections and without promotion, because dead code "
                         "refers to undefined symbols; if %s names that code, record a new profile",
                         link->command->output, link->command->codegen.profile));
    *exit_status = result->exit_status;
    return status;
}
