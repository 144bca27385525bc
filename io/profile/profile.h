/* An LLVM sample profile in memory, independent of its format, with nothing omitted or
 * reinterpreted. A profile lives as long as its arena, borrows nothing from its input, and belongs
 * to one thread. */
#ifndef TP_IO_PROFILE_PROFILE_H
#define TP_IO_PROFILE_PROFILE_H

#include "io/profile/function_samples.h"
#include "io/profile/intern_table.h"

/* Limits on input, besides TP_MAX_DEPTH and TP_FILE_MAX_BYTES. docs/profiles.md lists them. */
enum {
    TP_MAX_NAMES = 1 << 26, /* also the limit on top-level instances, and on frames */
    TP_MAX_NAME_BYTES = 1 << 20,
};

/* What a reader may do with the bytes of a profile. */
enum tp_input_use {
    TP_INPUT_KEEP,
    TP_INPUT_DISCARD, /* they are on the heap, and are released as they are read */
};

struct tp_name {
    struct tp_span text; /* empty in a profile of MD5 names */
    uint64_t guid;
};

/* A frame of a calling context: function `name`, called from frame `caller`, makes a call at
 * `location`. `depth` counts the frames up to and including this one. */
struct tp_context_frame {
    uint64_t location;
    uint32_t name, caller, depth;
};

struct tp_profile {
    struct tp_arena *arena;
    struct tp_profile_flags flags;
    bool has_vtables;
    bool has_uniq_names; /* the file's flag; LLVM cannot infer it from MD5 names */
    uint32_t name_count, frame_count;
    struct tp_name *names;           /* interning a name or a frame may move its array */
    struct tp_context_frame *frames; /* each follows its caller; frame 0 means no caller */
    struct tp_function_samples root; /* its children are the top-level instances */
    /* If `bytes` is not NULL, these are the instances and `root` is empty. Such a profile can only
     * be refreshed, summarized or written, and writing consumes them. */
    struct tp_packed_samples packed_samples;
    struct tp_span symbols;           /* the symbol list: NUL-terminated names */
    struct tp_span recording_section; /* empty, or see recording_section.h; not validated */
    struct tp_span retained_section;  /* empty, or see io/index/retained_records.h; not validated */
    /* The file's summary, or NULL if it has none or LLVM could not use it. */
    const struct tp_thresholds *stored_summary;
    struct tp_buffer *name_storage, *frame_storage;
    struct tp_intern_table name_indices, frame_indices;
};

/* Returns an empty profile. */
struct tp_profile *tp_profile_new(struct tp_arena *arena);

/* Each returns the item's index, and adds the item if it is new. A profile has either text names or
 * GUIDs. `text` is copied. */
uint32_t tp_profile_intern_name(struct tp_profile *profile, struct tp_span text);
uint32_t tp_profile_intern_guid(struct tp_profile *profile, uint64_t guid);
uint32_t tp_profile_intern_frame(struct tp_profile *profile, uint32_t caller, uint32_t name,
                                 uint64_t location);

/* Drops the names' text and sets `md5_names`. The names' GUIDs must be distinct. */
void tp_profile_convert_to_guids(struct tp_profile *profile);

/* Moves the instances from `root` to `packed_samples`, unless they are there already. */
void tp_profile_pack(struct tp_profile *profile);

/* Returns a copy of a packed profile that can be written without consuming the original, from which
 * it borrows. It lives as long as `arena`, and nothing may be interned in it. */
struct tp_profile *tp_profile_copy_packed(struct tp_arena *arena, const struct tp_profile *profile);

/* Releases the tables that interning uses. Nothing may be interned afterwards. */
void tp_profile_finish_interning(struct tp_profile *profile);

#endif
