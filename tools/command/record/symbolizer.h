/* Converts one object's execution counts to samples, by llvm-profgen's rules, so that the profile
 * means to stock LLVM what one from llvm-profgen does. */
#ifndef TP_TOOLS_COMMAND_RECORD_SYMBOLIZER_H
#define TP_TOOLS_COMMAND_RECORD_SYMBOLIZER_H

#include "io/profile/recording_section.h"
#include "io/profile/sample_packer.h"
#include "tools/command/record/code_map.h"
#include "tools/command/record/recordable_object.h"
#include "tools/command/record/symbol_list.h"

struct tp_symbolizer_output {
    struct tp_profile *profile; /* receives names and frames */
    struct tp_packer *packer;   /* receives instances, which need a merge */
    struct tp_recording_section *section;
    struct tp_symbol_list *unexecuted_functions;
};

/* Adds the counts of `object`, which must be recordable, to `output`. Fails with TP_CORRUPT if its
 * probes are malformed, and with TP_NOT_FOUND if no code with a location ran; then it adds nothing.
 */
enum tp_status tp_object_symbolize(const struct tp_recordable_object *object,
                                   const struct tp_object_counts *counts,
                                   const struct tp_symbolizer_output *output, struct tp_error *err);

#endif
