#include "io/index/suffix.h"

#include "io/profile/line_reader.h"

/* Strips `suffix`, unless nothing would remain. */
static bool strip_suffix(struct tp_span *name, const char *suffix)
{
    size_t size = strlen(suffix);
    if (name->size <= size || memcmp(name->data + name->size - size, suffix, size) != 0)
        return false;
    name->size -= size;
    return true;
}

/* Strips `suffix` and the number after it. */
static bool strip_numbered_suffix(struct tp_span *name, const char *suffix)
{
    struct tp_span remainder = *name;
    while (remainder.size && tp_char_is_digit(remainder.data[remainder.size - 1]))
        remainder.size--;
    if (remainder.size == name->size || !strip_suffix(&remainder, suffix))
        return false;
    *name = remainder;
    return true;
}

struct tp_span tp_name_strip_link_suffixes(struct tp_span name)
{
    while (strip_numbered_suffix(&name, ".llvm.") || strip_suffix(&name, ".cfi"))
        continue;
    return name;
}

struct tp_unlinked_name tp_name_remove_link_suffixes(struct tp_span name)
{
    name = tp_name_strip_link_suffixes(name);
    for (size_t size = 0; size < name.size; size++) {
        struct tp_span original = {name.data, size};
        if (name.data[size] == '.' && strip_numbered_suffix(&original, ".llvm."))
            return (struct tp_unlinked_name){original, {name.data + size, name.size - size}};
    }
    return (struct tp_unlinked_name){name, {}};
}

struct tp_suffixes tp_name_split_suffixes(struct tp_span name)
{
    struct tp_suffixes suffixes = {.canonical_name = name};
    struct tp_span *canonical_name = &suffixes.canonical_name;
    if (!name.size || !memchr(name.data, '.', name.size))
        return suffixes;
    for (;;) {
        size_t size = canonical_name->size;
        if (strip_numbered_suffix(canonical_name, ".llvm."))
            suffixes.promotion_suffix =
                (struct tp_span){name.data + canonical_name->size, size - canonical_name->size};
        else if (strip_suffix(canonical_name, ".cold") ||
                 strip_numbered_suffix(canonical_name, ".cold.") ||
                 strip_numbered_suffix(canonical_name, ".part."))
            suffixes.is_fragment = true;
        else if (!strip_suffix(canonical_name, ".cfi") &&
                 !strip_numbered_suffix(canonical_name, ".isra.") &&
                 !strip_numbered_suffix(canonical_name, ".constprop.") &&
                 !strip_numbered_suffix(canonical_name, ".specialized."))
            return suffixes;
    }
}

struct tp_span tp_name_strip_uniq_suffix(struct tp_span canonical_name)
{
    strip_numbered_suffix(&canonical_name, ".__uniq.");
    return canonical_name;
}
