/* Decides which programs and libraries are worth recording, and keeps their contents.
 *
 * An object is recordable if an LLVM compiler wrote line tables for it, in the file itself or in a
 * separate debug file. That leaves out the C library even where its debug package is installed.
 * A training script may rebuild or delete a binary before the profile is written, so the contents
 * are captured when the object is first opened. A set belongs to one thread, and it and its objects
 * live as long as its arena. */
#ifndef TP_TOOLS_COMMAND_RECORD_RECORDABLE_OBJECT_H
#define TP_TOOLS_COMMAND_RECORD_RECORDABLE_OBJECT_H

#include "io/base/arena.h"

#include <stdint.h>

struct tp_recordable_object {
    const char *name; /* the path that users know it by */
    /* Unique in the set: pass it to tp_execution_counts_get_object(). The recorder's process can
     * open it as long as the set lives. NULL if the object is not recordable. */
    const char *path;
    bool is_elf; /* false for a script, or for a file that cannot be read */
    bool is_recordable;
    /* NULL, or a sentence that starts with `name` and says what is missing. It is an error if
     * the object is not recordable, and a warning otherwise. */
    const char *problem;
    const struct tp_object_file *file; /* NULL if it is not recordable */
};

struct tp_object_set;

struct tp_object_set *tp_object_set_new(struct tp_arena *arena);

/* Returns the object that can be opened at `open_path` now, such as /proc/PID/exe or
 * /proc/PID/root/NAME. Separate debug files are searched relative to `name`. A file that the set
 * already has, unmodified, costs one stat(). Never returns NULL. */
const struct tp_recordable_object *tp_object_set_open(struct tp_object_set *set, const char *name,
                                                      const char *open_path);

/* The objects in the order in which they were opened, recordable or not; NULL after the last. */
const struct tp_recordable_object *tp_object_set_get(const struct tp_object_set *set,
                                                     uint32_t index);

/* Prints the object's `problem` as a warning, unless it has none or that was printed before. */
void tp_recordable_object_print_problem(const struct tp_recordable_object *object);

/* Whether a recordable object's `file` can still be read. One that is too large to capture is
 * mapped, and is lost if it is overwritten in place. */
bool tp_recordable_object_is_intact(const struct tp_recordable_object *object);

#endif
