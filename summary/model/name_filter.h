/* Applies the lists of --only and --exclude to function names. */
#ifndef TP_SUMMARY_MODEL_NAME_FILTER_H
#define TP_SUMMARY_MODEL_NAME_FILTER_H

#include "io/base/map.h"
#include "summary/model/options.h"

/* Returns whether `only` and `exclude` allow annotating `name`. `name_filter` caches both lists:
 * pass an empty map first, and the same map in every later call with these `options`. */
bool tp_options_allow_function(const struct tp_options *options, struct tp_map *name_filter,
                               struct tp_span name);

#endif
