#include "tools/command/cli/command.h"

#include <getopt.h>
#include <string.h>

/* getopt_long() leaves `optopt` at 0 for an unknown long option. Otherwise it is the code of a
 * known long option whose value is missing or unexpected, or the letter of a rejected short option.
 */
static const char *describe_rejected_option(const struct tp_invocation *call)
{
    const char *argument = call->argv[optind - 1];
    bool is_long = strncmp(argument, "--", 2) == 0, is_last = optind == call->argc;
    int name_length = (int)strcspn(argument, "=");
    if (optopt == 0)
        return tp_arena_printf(call->arena, "unknown option '%.*s'", name_length, argument);
    if (is_long && argument[name_length] == '=')
        return tp_arena_printf(call->arena, "option '%.*s' takes no value", name_length, argument);
    if (is_long && is_last)
        return tp_arena_printf(call->arena, "option '%s' requires a value", argument);
    if (is_last)
        return tp_arena_printf(call->arena, "option '-%c' is unknown or requires a value", optopt);
    return tp_arena_printf(call->arena, "unknown option '-%c'", optopt);
}

bool tp_command_is_help_option(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

enum tp_status tp_command_fail_option(struct tp_invocation *call, struct tp_error *err)
{
    call->requests_help = tp_command_is_help_option(call->argv[optind - 1]);
    return tp_fail(err, TP_USAGE, "%s; see 'thinprof %s --help'", describe_rejected_option(call),
                   call->argv[0]);
}
