/* Finds the subcommand and runs it. The exit status is 0, 1 for a failure, or 2 for invalid usage.
 */
#include "tools/command/cli/command.h"

#include <getopt.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>

static const struct tp_command *const commands[] = {
#define TP_COMMAND(name) &tp_command_##name,
#include "tools/command/cli/commands.def"
#undef TP_COMMAND
    nullptr};

struct selected_command {
    const struct tp_command *command;
    struct tp_invocation call;
};

static void print_overview(FILE *out)
{
    fputs("thinprof: a two-phase sample-profile annotator for LLVM\n\n"
          "usage: thinprof COMMAND [ARGUMENT...]\n\n",
          out);
    for (size_t i = 0; commands[i]; i++)
        fprintf(out, "  %-11s %s\n", commands[i]->name, commands[i]->purpose);
    fputs("\n'thinprof COMMAND --help' describes a command.\n"
          "'thinprof --version' prints the version.\n",
          out);
}

static enum tp_status run_command(void *context, struct tp_error *err)
{
    struct selected_command *selected = context;
    return selected->command->run(&selected->call, err);
}

static enum tp_status dispatch_command(struct selected_command *selected, struct tp_error *err)
{
    const char *name = selected->call.argv[0];
    if (tp_command_is_help_option(name)) {
        print_overview(stdout);
        return TP_OK;
    }
    if (strcmp(name, "--version") == 0) {
        puts("thinprof " TP_VERSION);
        return TP_OK;
    }
    for (size_t i = 0; commands[i]; i++)
        if (strcmp(commands[i]->name, name) == 0)
            selected->command = commands[i];
    if (!selected->command)
        return tp_fail(err, TP_USAGE, "'%s' is not a command; see 'thinprof --help'", name);
    if (selected->call.argc > 1 && tp_command_is_help_option(selected->call.argv[1])) {
        fputs(selected->command->help, stdout);
        return TP_OK;
    }
    selected->call.arena = tp_arena_new();
    if (!selected->call.arena)
        return tp_fail(err, TP_NO_MEMORY, "out of memory; raise the limit");
    opterr = 0;
    enum tp_status status = tp_arena_guard(selected->call.arena, run_command, selected, err);
    if (!selected->call.requests_help)
        return status;
    fputs(selected->command->help, stdout);
    return TP_OK;
}

/* After it has freed a large block, glibc takes blocks of up to 32 MB from its heap, where growing
 * one copies it and freeing it returns nothing. That adds a fifth to the memory for indexing. */
static void fix_mmap_threshold(void)
{
    constexpr int threshold_bytes = 1 << 20;
    mallopt(M_MMAP_THRESHOLD, threshold_bytes);
    mallopt(M_TRIM_THRESHOLD, 2 * threshold_bytes); /* as glibc's own adjustment sets it */
}

int main(int argc, char **argv)
{
    fix_mmap_threshold();
    /* clang's --ld-path takes no arguments, so it names a symbolic link to this program. */
    static char ld[] = "ld";
    if (argc > 0 && strcmp(basename(argv[0]), "thinprof-ld") == 0)
        argv[0] = ld;
    else
        argc--, argv++;
    if (argc < 1) {
        print_overview(stderr);
        return 2;
    }
    struct selected_command selected = {.call = {.argc = argc, .argv = argv}};
    struct tp_error err;
    enum tp_status status = dispatch_command(&selected, &err);
    tp_arena_free(selected.call.arena);
    if ((fflush(stdout) || ferror(stdout)) && status == TP_OK)
        status = tp_fail(&err, TP_IO, "cannot write to standard output; check its file or pipe");
    if (status == TP_OK)
        return selected.call.exit_status;
    fprintf(stderr, "thinprof: error: %s\n", err.message);
    return status == TP_USAGE ? 2 : 1;
}
