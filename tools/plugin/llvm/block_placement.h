// Improves the block order that LLVM's block placement leaves in functions with samples.
#ifndef TP_TOOLS_PLUGIN_LLVM_BLOCK_PLACEMENT_H
#define TP_TOOLS_PLUGIN_LLVM_BLOCK_PLACEMENT_H

#include "llvm/IR/Function.h"

namespace thinprof
{

// Has the code generator place the blocks of `F` with postlink/block_placement.h. It has no effect
// before LLVM 21, where a plugin cannot add passes to the code generator.
void requestBlockPlacement(llvm::Function &F, uint64_t MinSavedBranchCount);

} // namespace thinprof

#endif
