/* The suffixes that compilers add to a function's name. Only those that mark a clone or a fragment
 * of the same source function are recognized: not `.cfi_jt`, `.omp_outlined` or a coroutine's
 * `.resume`. Results borrow from the name. */
#ifndef TP_IO_INDEX_SUFFIX_H
#define TP_IO_INDEX_SUFFIX_H

#include "io/base/span.h"

#include <stdint.h>

struct tp_suffixes {
    struct tp_span canonical_name;   /* without the suffixes; it keeps `.__uniq.N` */
    struct tp_span promotion_suffix; /* `.llvm.N`, which distinguishes same-named local functions */
    bool is_fragment; /* `.cold` or `.part.N`: entering it does not enter the function */
};

struct tp_suffixes tp_name_split_suffixes(struct tp_span name);

/* Strips `.__uniq.N`, if the name ends with it. */
struct tp_span tp_name_strip_uniq_suffix(struct tp_span canonical_name);

/* `name` without the suffixes that ThinLTO adds after prelink: `.llvm.N` and `.cfi`. */
struct tp_span tp_name_strip_link_suffixes(struct tp_span name);

/* A backend names a clone after its original, as in `f.llvm.1.specialized.2`. */
struct tp_unlinked_name {
    struct tp_span original, clone_suffix; /* the text before and after such an inner `.llvm.N` */
};

/* As tp_name_strip_link_suffixes(), for an identity that no module's hash may affect. */
struct tp_unlinked_name tp_name_remove_link_suffixes(struct tp_span name);

#endif
