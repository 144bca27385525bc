/* What LLVM's two binary formats share: the constants of LLVM 22's SampleProf.h, and the decoders
 * of their sections. */
#ifndef TP_IO_PROFILE_BINARY_H
#define TP_IO_PROFILE_BINARY_H

#include "io/base/cursor.h"
#include "io/profile/formats.h"

/* "SPROF42", followed by a byte that identifies the format. */
#define TP_BINARY_MAGIC 0x5350524f46343200U

enum {
    TP_BINARY_VERSION = 103, /* the version that is written */
    /* LLVM 23 can write 104, which has the same layout. Its later additions each have a section
     * flag or type, and unknown ones are rejected separately. */
    TP_BINARY_MAX_VERSION = 104,
    TP_FORMAT_COMPACT = 2,
    TP_FORMAT_EXTENSIBLE = 4,
    TP_FORMAT_RAW = 0xff,
};

enum tp_section_type {
    TP_SECTION_SUMMARY = 1,
    TP_SECTION_NAMES = 2,
    TP_SECTION_SYMBOLS = 3,
    TP_SECTION_OFFSETS = 4,
    TP_SECTION_METADATA = 5,
    TP_SECTION_CONTEXTS = 6,
    TP_SECTION_RETAINED = 30,  /* thinprof's own */
    TP_SECTION_RECORDING = 31, /* thinprof's own, the last type that holds no samples */
    TP_SECTION_FUNCTIONS = 32, /* this and all higher types contain samples */
};

/* The first two are in the low word of a section's flags, and the others in the high word. */
enum tp_section_flag {
    TP_SECTION_COMPRESSED = 1,
    TP_SECTION_FLAT = 2,
    TP_SUMMARY_PARTIAL = 1,
    TP_SUMMARY_CONTEXTS = 2,
    TP_SUMMARY_FS_DISCRIMINATORS = 4,
    TP_SUMMARY_PREINLINED = 16,
    TP_SUMMARY_VTABLES = 32,
    TP_NAMES_MD5 = 1,
    TP_NAMES_FIXED_WIDTH = 2,
    TP_NAMES_UNIQ = 4,
    TP_OFFSETS_ORDERED = 1,
    TP_METADATA_PROBES = 1,
    TP_METADATA_ATTRIBUTES = 2,
};

struct tp_context_table_entry {
    uint32_t caller, name; /* indices of a frame and of a name in the profile */
};

/* A failure sets `in.failed`. If the input is valid but too large, it also sets `exceeded_limit`.
 */
struct tp_binary_reader {
    struct tp_profile *profile;
    struct tp_packer *packer;
    struct tp_cursor in;
    enum tp_input_use input_use;
    size_t discarded_end; /* in `in`; what precedes it is discarded, or is of another section */
    uint32_t *names;      /* the profile's index for each of the file's name indices */
    struct tp_context_table_entry *contexts;
    size_t name_count, context_count;
    uint64_t function_count;          /* read so far */
    uint64_t expected_function_count; /* according to the summary */
    const char *exceeded_limit;
};

/* Releases what has been read of the current section, if `input_use` allows that. */
void tp_binary_discard_input(struct tp_binary_reader *reader);

/* Each decodes one section at `reader->in`. `flags` is the high word of the section's flags. */
void tp_binary_read_summary(struct tp_binary_reader *reader);
void tp_binary_read_names(struct tp_binary_reader *reader, uint32_t flags);
void tp_binary_read_contexts(struct tp_binary_reader *reader);

/* These read up to the cursor's end. */
void tp_binary_read_functions(struct tp_binary_reader *reader);
void tp_binary_read_metadata(struct tp_binary_reader *reader, uint32_t flags);

#endif
