/* Distributes the sites of a profile's recording section over its instances.
 *
 * A site without a caller becomes a value of the instance that contains it, so records sum and
 * digest it as they do samples. The sites with one caller and callee become a call context
 * (call_context.h), and the caller's instance gets a value that refers to it. */
#ifndef TP_IO_INDEX_RECORDED_SITES_H
#define TP_IO_INDEX_RECORDED_SITES_H

#include "io/index/builder.h"
#include "io/index/table.h"
#include "io/profile/recording_section.h"

struct tp_recorded_sites;

/* Adds the provenance and the call contexts of `section` to `writer`, and returns its values. They
 * live as long as the profile's arena. Sites of instances that the profile lacks are ignored. */
const struct tp_recorded_sites *tp_recorded_sites_write(const struct tp_index_builder *builder,
                                                        const struct tp_recording_section *section,
                                                        struct tp_table_writer *writer);

/* Appends the struct tp_recorded_value items of `instance` to `values`. `sites` may be NULL. */
void tp_recorded_sites_push_values(const struct tp_recorded_sites *sites,
                                   const struct tp_packed_instance *instance,
                                   struct tp_buffer *values);

/* Sorts `values`, sums those that differ only in their count, and returns how many remain. */
uint32_t tp_recorded_values_normalize(struct tp_recorded_value *values, size_t value_count);

#endif
