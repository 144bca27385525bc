/* Sums the instances that the pre-inliner attributed to each function, and writes its record. */
#ifndef TP_IO_INDEX_RECORD_BUILDER_H
#define TP_IO_INDEX_RECORD_BUILDER_H

#include "io/index/name_tables.h"

/* Adds every record to `writer`, and its calls to `callers`. Requires
 * tp_index_builder_attribute_samples(). Frees the samples, states and context links of `index`. */
void tp_index_builder_write_records(struct tp_index_builder *index, struct tp_table_writer *writer,
                                    struct tp_name_table_builder *callers);

#endif
