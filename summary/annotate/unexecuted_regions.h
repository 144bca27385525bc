/* Keeps code that never ran at a count of zero in LLVM's block frequencies. */
#ifndef TP_SUMMARY_ANNOTATE_UNEXECUTED_REGIONS_H
#define TP_SUMMARY_ANNOTATE_UNEXECUTED_REGIONS_H

#include "summary/annotate/count_inference.h"

/* Returns the flow of each edge from which to derive branch weights. It is that of `inference`,
 * which must have samples, except that it is lower, but still positive, on the edges into
 * unexecuted code. The result is allocated with `inference`. */
const double *tp_unexecuted_regions_limit_flows(const struct tp_inference *inference);

#endif
