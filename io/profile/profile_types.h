/* The types that a profile and its index share: locations, flags and the profile summary.
 *
 * This header is installed, so it must compile as C17 and as C++. */
#ifndef TP_IO_PROFILE_PROFILE_TYPES_H
#define TP_IO_PROFILE_PROFILE_TYPES_H

#include <stdbool.h>
#include <stdint.h>

enum {
    TP_MAX_DEPTH = 1024, /* levels of inlined instances, and frames of a calling context */
    TP_MAX_LINE_OFFSET = 0xffff,
};

/* Packs a location, LLVM's LineLocation. `line` is a pseudo-probe id, or the offset from the
 * function's first line modulo 2^16. Packed locations sort in LLVM's order. */
static inline uint64_t tp_key(uint32_t line, uint32_t discriminator)
{
    return (uint64_t)line << 32 | discriminator;
}

static inline uint32_t tp_location_get_line(uint64_t location)
{
    return (uint32_t)(location >> 32);
}

static inline uint32_t tp_location_get_discriminator(uint64_t location)
{
    return (uint32_t)location;
}

/* A location that no profile contains. */
#define TP_NO_LOCATION UINT64_MAX

/* Whether the line precedes the function's first line, taking the offset as a signed 16-bit
 * integer. False for TP_NO_LOCATION. */
static inline bool tp_location_has_negative_offset(uint64_t location)
{
    uint32_t line = tp_location_get_line(location);
    return line > INT16_MAX && line <= TP_MAX_LINE_OFFSET;
}

/* The line offset with its sign: -20 for a stored offset of 65516. */
static inline int64_t tp_location_get_signed_offset(uint64_t location)
{
    int64_t line = tp_location_get_line(location);
    return tp_location_has_negative_offset(location) ? line - (TP_MAX_LINE_OFFSET + 1) : line;
}

/* The kind of a profile. These flags seldom differ between two profiles of one program. */
struct tp_profile_flags {
    bool probes;            /* locations are pseudo-probe ids */
    bool contexts;          /* context-sensitive: top-level instances have calling contexts */
    bool preinlined;        /* contexts carry the pre-inliner's decisions */
    bool fs_discriminators; /* discriminators are flow-sensitive */
    bool partial;           /* a function without samples may still be hot */
    bool md5_names;         /* names are stored only as GUIDs */
    bool symbol_list;       /* the profile lists the symbols of the profiled binary */
    bool unique_names;      /* thinprof recorded a build with -funique-internal-linkage-names */
};

/* What `thinprof record` observed at a location, besides its count. These values are stored.
 * docs/internals/recording-section.md defines each kind's values. */
enum tp_recorded_site_kind {
    TP_RECORDED_EXECUTIONS,           /* of a callee under one call */
    TP_RECORDED_MEMORY_SIZE,          /* of memcpy, memmove, memset, memcmp or bcmp, in bytes */
    TP_RECORDED_SELECT_RELATION,      /* enum tp_relation */
    TP_RECORDED_SELECT_MISPREDICTION, /* 1 if a branch in its place would be mispredicted, or 0 */
    TP_RECORDED_BRANCH_MISPREDICTION,
    TP_RECORDED_SITE_KIND_COUNT
};

/* The outcome of the comparison that a conditional move tests. Unlike the truth of a condition, it
 * survives the code generator's inversions. `relation ^ 1` is the opposite outcome. An ordering
 * includes equality on either side. These values are stored. */
enum tp_relation {
    TP_RELATION_UNEQUAL,
    TP_RELATION_EQUAL,
    TP_RELATION_GREATER,
    TP_RELATION_LESS,
    TP_RELATION_COUNT
};

enum {
    TP_MAX_CUTOFFS = 32 /* twice the number that LLVM writes */
};

/* LLVM's ProfileSummaryEntry: the `location_count` largest counts, of which `min_count` is the
 * smallest, make up `per_million` of all samples. */
struct tp_cutoff {
    uint32_t per_million;
    uint64_t min_count, location_count;
};

/* LLVM's ProfileSummary, and the `hot` and `cold` count thresholds that are derived from it. */
struct tp_thresholds {
    uint64_t hot, cold;
    uint64_t total, max_count, max_function_count, location_count, function_count;
    uint32_t cutoff_count;
    /* Ascending. The last `per_million` is at least 999999, or LLVM would abort. */
    struct tp_cutoff cutoffs[TP_MAX_CUTOFFS];
};

#endif
