/* Describes a rename as the tokens in which a function's current and profiled names differ. */
#ifndef TP_IO_INDEX_NAME_DIFF_H
#define TP_IO_INDEX_NAME_DIFF_H

#include "io/index/mangling.h"

enum {
    TP_MAX_NAME_EDITS = 8 /* names with more distinct edits are unrelated */
};

/* An identifier or a version token was replaced, added or removed. The side that lacks it has the
 * other's kind and scope, and an empty text. */
struct tp_name_edit {
    struct tp_token current, profiled;
    struct tp_span next_identifier; /* in the current name, or empty */
};

struct tp_name_diff {
    uint32_t count;
    struct tp_name_edit edits[TP_MAX_NAME_EDITS]; /* distinct; they borrow from the names */
};

/* Returns false unless such edits, and the shifts of substitutions that follow from them, are all
 * that distinguishes the names. So it fails for two overloads of a function. */
bool tp_name_diff_compute(struct tp_span current_name, struct tp_span profiled_name,
                          struct tp_name_diff *diff);

/* Equal for edits that have the same tokens. */
uint64_t tp_name_edit_compute_hash(const struct tp_name_edit *edit);

#endif
