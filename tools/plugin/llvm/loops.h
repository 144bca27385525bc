// Writes the edits that concern loops. Each array has one entry per block of `Lifted`.
#ifndef TP_TOOLS_PLUGIN_LLVM_LOOPS_H
#define TP_TOOLS_PLUGIN_LLVM_LOOPS_H

#include "tools/plugin/llvm/lift.h"

#include "llvm/Analysis/LoopInfo.h"

namespace thinprof
{

// Turns each header's tp_loop_option bits into loop metadata, unless a pragma has set that option.
void writeLoopOptions(const llvm::LoopInfo &Loops, const LiftedFunction &Lifted,
                      const uint8_t *Options);

// Multiplies the duplication factor of each debug location by the factor of its block.
void writeDuplicationFactors(const llvm::Function &F, const LiftedFunction &Lifted,
                             const uint8_t *Factors);

} // namespace thinprof

#endif
