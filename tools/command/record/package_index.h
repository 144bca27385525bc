/* Reads .debug_cu_index, which locates each compile unit in the sections of a DWARF package (.dwp).
 * It accepts DWARF 5's format and GNU's version 2, in little-endian byte order. */
#ifndef TP_TOOLS_COMMAND_RECORD_PACKAGE_INDEX_H
#define TP_TOOLS_COMMAND_RECORD_PACKAGE_INDEX_H

#include "io/base/span.h"

#include <stdint.h>

/* The part of `section` that belongs to the unit with `unit_id`. `section_id` is a DW_SECT_ value.
 * The result is empty if the index has no such part, or is corrupt. */
struct tp_span tp_package_index_find(struct tp_span index_bytes, uint64_t unit_id,
                                     uint32_t section_id, struct tp_span section);

#endif
