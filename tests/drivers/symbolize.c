/* Writes a profile from given execution counts, so that tests can compare it with llvm-profgen's.
 *
 *     driver_symbolize PROFILE BINARY COUNTS [BINARY COUNTS]...
 *
 * COUNTS is in the format of llvm-profgen's --unsymbolized-profile, with virtual addresses. */
#include "tools/command/record/profile_writer.h"

#include <inttypes.h>
#include <stdio.h>

static void read_counts(const char *path, struct tp_object_counts *counts)
{
    FILE *file = fopen(path, "re");
    char line[128];
    while (file && fgets(line, sizeof line, file)) {
        struct tp_event event = {.kind = strchr(line, '>') ? TP_EVENT_CALL : TP_EVENT_RANGE};
        /* NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion) */
        if (sscanf(line, "%" SCNx64 "%*[->]%" SCNx64 ":%lf", &event.address, &event.operand,
                   &event.count) == 3)
            tp_object_counts_add(counts, event);
    }
    if (file)
        fclose(file);
}

struct invocation {
    struct tp_arena *arena;
    char **arguments;
};

static enum tp_status write_profile(void *context, struct tp_error *err)
{
    const struct invocation *call = context;
    struct tp_execution_counts counts = {.arena = call->arena};
    struct tp_object_set *objects = tp_object_set_new(call->arena);
    for (char **pair = call->arguments + 1; pair[0] && pair[1]; pair += 2) {
        const struct tp_recordable_object *object = tp_object_set_open(objects, pair[0], pair[0]);
        if (object->is_recordable)
            read_counts(pair[1], tp_execution_counts_get_object(&counts, object->path));
    }
    const struct tp_profile_destination destination = {.path = call->arguments[0]};
    struct tp_recorded_profile result;
    return tp_recording_write_profile(&counts, objects, TP_RECORDING_TRACE, &destination, &result,
                                      err);
}

int main(int argc, char **argv)
{
    struct invocation call = {tp_arena_new(), argv + 1};
    struct tp_error err = {"usage: driver_symbolize PROFILE BINARY COUNTS [BINARY COUNTS]..."};
    bool has_failed = argc < 4 || tp_arena_guard(call.arena, write_profile, &call, &err) != TP_OK;
    if (has_failed)
        fprintf(stderr, "%s\n", err.message);
    tp_arena_free(call.arena);
    return has_failed;
}
