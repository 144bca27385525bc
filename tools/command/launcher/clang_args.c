/* The table is Options.inc of clang's development package, which tools/CMakeLists.txt makes valid
 * C. The lookup follows OptTable::ParseOneArg() and Option::accept() of LLVM's Option library. */
#include "tools/command/launcher/clang_args.h"

#include "io/base/count.h"

#include <stdint.h>
#include <stdlib.h>
#include <strings.h>

#define OPTTABLE_STR_TABLE_CODE
#define OPTTABLE_PREFIXES_TABLE_CODE
#include <clang_options.inc>
#undef OPTTABLE_STR_TABLE_CODE
#undef OPTTABLE_PREFIXES_TABLE_CODE

enum option_kind : uint8_t {
    KIND_Group,
    KIND_Input,
    KIND_Unknown,
    KIND_Flag,
    KIND_Joined,
    KIND_CommaJoined,
    KIND_Separate,
    KIND_MultiArg,
    KIND_JoinedOrSeparate,
    KIND_JoinedAndSeparate,
    KIND_RemainingArgs,
    KIND_RemainingArgsJoined
};

/* The names that the table's visibility masks use. */
enum {
    DefaultVis = TP_CLANG_DRIVER,
    CC1Option = TP_CLANG_CC1,
    CC1AsOption = 1 << 2,
    CLOption = 1 << 3,
    DXCOption = 1 << 4,
    FC1Option = 1 << 5,
    FlangOption = 1 << 6
};

struct option_info {
    const char *alias_value; /* that an alias passes to its target, or NULL */
    uint32_t name_offset;    /* in OptionStrTable, of the name with its first prefix */
    uint16_t group, alias;
    uint8_t prefixes_index; /* in OptionPrefixesTable: a count, then that many string offsets */
    enum option_kind kind;
    uint8_t visibility;
    uint8_t value_count; /* of KIND_MultiArg */
};

/* Groups come first. Options follow in the order of compare_names(). */
static const struct option_info option_table[TP_CLANG_OPTION_COUNT] = {
    {},
#define OPTION(prefixes, name, id, kind, group, alias, alias_value, flags, visibility, count, ...) \
    {alias_value, name,        TP_CLANG_OPT_##group, TP_CLANG_OPT_##alias,                         \
     prefixes,    KIND_##kind, visibility,           count},
#include <clang_options.inc>
#undef OPTION
};

static const char *get_prefix(const struct option_info *info, unsigned index)
{
    return OptionStrTable + OptionPrefixesTable[info->prefixes_index + 1 + index];
}

static const char *get_name(const struct option_info *info)
{
    return OptionStrTable + info->name_offset + strlen(get_prefix(info, 0));
}

/* Ignores case, and sorts a name after those that it is a prefix of, so the longest match is first.
 */
static int compare_names(const char *a, const char *b)
{
    size_t a_length = strlen(a), b_length = strlen(b);
    int order = strncasecmp(a, b, TP_MIN(a_length, b_length));
    return order ? order : TP_COMPARE(b_length, a_length);
}

/* The index of the first option that does not sort before `name`. */
static size_t find_lower_bound(const char *name)
{
    size_t low = TP_CLANG_OPT_UNKNOWN + 1, high = TP_CLANG_OPTION_COUNT;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_names(get_name(&option_table[middle]), name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* What follows the option's prefix and name in `argument`, or NULL if it starts otherwise. */
static const char *strip_spelling(const struct option_info *info, const char *argument)
{
    const char *suffix = nullptr;
    for (unsigned i = 0; !suffix && i < OptionPrefixesTable[info->prefixes_index]; i++) {
        const char *name = tp_arg_strip_prefix(argument, get_prefix(info, i));
        suffix = name ? tp_arg_strip_prefix(name, get_name(info)) : nullptr;
    }
    return suffix;
}

/* How many arguments the option spans if `suffix` follows its name; 0 if it cannot have that. */
static size_t count_arguments(const struct option_info *info, const char *suffix)
{
    switch (info->kind) {
    case KIND_Joined:
    case KIND_CommaJoined:
        return 1;
    case KIND_JoinedOrSeparate:
        return *suffix ? 1 : 2;
    case KIND_JoinedAndSeparate:
        return 2;
    case KIND_Separate:
        return *suffix ? 0 : 2;
    case KIND_MultiArg:
        return *suffix ? 0 : 1U + info->value_count;
    default:
        return *suffix ? 0 : 1;
    }
}

static void resolve_alias(struct tp_clang_arg *arg)
{
    for (const struct option_info *info; (info = &option_table[arg->option])->alias;) {
        arg->option = info->alias;
        if (info->alias_value)
            arg->value = info->alias_value;
    }
}

/* `arg->spelling` starts as the first of `remaining_count` arguments, which begins with a dash. */
static void parse_option(struct tp_clang_arg *arg, size_t remaining_count,
                         enum tp_clang_program program)
{
    const char *argument = arg->spelling.items[0], *name = argument + strspn(argument, "-");
    arg->option = TP_CLANG_OPT_UNKNOWN;
    for (size_t i = find_lower_bound(name);
         i < TP_CLANG_OPTION_COUNT && strncasecmp(get_name(&option_table[i]), name, 1) == 0; i++) {
        const struct option_info *info = &option_table[i];
        const char *suffix = info->visibility & program ? strip_spelling(info, argument) : nullptr;
        size_t count = suffix ? count_arguments(info, suffix) : 0;
        if (count == 0)
            continue;
        arg->spelling.count = TP_MIN(count, remaining_count);
        if (count <= remaining_count) {
            arg->option = (enum tp_clang_option)i;
            arg->value = *suffix || count == 1 ? suffix : arg->spelling.items[1];
            resolve_alias(arg);
        }
        return;
    }
}

struct tp_clang_args tp_clang_args_parse(const struct tp_args *args, enum tp_clang_program program)
{
    struct tp_clang_args parsed = {TP_NEW(args->arena, struct tp_clang_arg, args->count), 0};
    bool only_inputs = false; /* after `--` */
    for (size_t index = 0; index < args->count;) {
        const char *argument = args->items[index];
        struct tp_clang_arg *arg = &parsed.items[parsed.count++];
        *arg = (struct tp_clang_arg){TP_CLANG_OPT_INPUT, argument,
                                     (struct tp_args){args->arena, args->items + index, 1}};
        if (!only_inputs && argument[0] == '-' && argument[1])
            parse_option(arg, args->count - index, program);
        only_inputs |= arg->option == TP_CLANG_OPT__DASH_DASH;
        index += arg->spelling.count;
    }
    return parsed;
}

bool tp_clang_arg_matches(const struct tp_clang_arg *arg, enum tp_clang_option option)
{
    enum tp_clang_option ancestor = arg->option;
    while (ancestor && ancestor != option)
        ancestor = option_table[ancestor].group;
    return ancestor == option;
}

int tp_clang_arg_get_opt_level(const struct tp_clang_arg *arg)
{
    if (!tp_clang_arg_matches(arg, TP_CLANG_OPT_O_Group))
        return -1;
    if (arg->option != TP_CLANG_OPT_O) /* -O0, -O4 or -Ofast */
        return arg->option == TP_CLANG_OPT_O0 ? 0 : 3;
    if (!*arg->value || strcmp(arg->value, "g") == 0)
        return 1;
    if (strcmp(arg->value, "s") == 0 || strcmp(arg->value, "z") == 0)
        return 2;
    char *end = nullptr;
    unsigned long level = strtoul(arg->value, &end, 10);
    return *end ? -1 : (int)TP_MIN(level, 3UL);
}

const struct tp_clang_arg *tp_clang_args_find_last(const struct tp_clang_args *args,
                                                   enum tp_clang_option option)
{
    for (size_t i = args->count; i-- > 0;)
        if (tp_clang_arg_matches(&args->items[i], option))
            return &args->items[i];
    return nullptr;
}

const char *tp_clang_args_get_value(const struct tp_clang_args *args, enum tp_clang_option option)
{
    const struct tp_clang_arg *arg = tp_clang_args_find_last(args, option);
    return arg ? arg->value : nullptr;
}

bool tp_clang_args_has_flag(const struct tp_clang_args *args, enum tp_clang_option positive,
                            enum tp_clang_option negative)
{
    const struct tp_clang_arg *enabling = tp_clang_args_find_last(args, positive);
    const struct tp_clang_arg *disabling = tp_clang_args_find_last(args, negative);
    return enabling && (!disabling || disabling < enabling);
}
