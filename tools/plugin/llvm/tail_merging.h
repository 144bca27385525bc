// Keeps the code generator from merging the tails of hot blocks.
#ifndef TP_TOOLS_PLUGIN_LLVM_TAIL_MERGING_H
#define TP_TOOLS_PLUGIN_LLVM_TAIL_MERGING_H

#include "llvm/IR/Function.h"

namespace thinprof
{

// Exempts each machine block of `F` with a count of at least `MinCount` from tail merging. It has
// no effect before LLVM 21, where a plugin cannot add passes to the code generator.
void restrictTailMerging(llvm::Function &F, uint64_t MinCount);

} // namespace thinprof

#endif
