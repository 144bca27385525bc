/* Which calls postlink inlines although the profile has no hot context for them. */
#ifndef TP_POSTLINK_INLINE_BENEFIT_H
#define TP_POSTLINK_INLINE_BENEFIT_H

#include "summary/annotate/inliner.h"

/* Whether LLVM's inliner would refuse `call`, although it runs often enough to pay for `size` more
 * instructions. The callee must have a body. */
bool tp_inline_benefit_justifies_call(struct tp_run *run, const struct tp_call_instance *call,
                                      uint64_t size);

#endif
