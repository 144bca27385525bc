// Iterates over a function's blocks. Such an iteration is bound by memory latency, since
// instructions form a linked list, so the lists of a batch of blocks are prefetched in parallel.
#ifndef TP_TOOLS_PLUGIN_LLVM_PREFETCH_H
#define TP_TOOLS_PLUGIN_LLVM_PREFETCH_H

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Function.h"

namespace thinprof
{

// Unlike DebugLoc::get(), this is inline. A call into libLLVM per instruction is measurable.
inline const llvm::DILocation *getDebugLocation(const llvm::Instruction &I)
{
    return llvm::cast_or_null<llvm::DILocation>(I.getDebugLoc().getAsMDNode());
}

// Calls `Visit` on each block in order, with its instructions and their locations prefetched.
void forEachBlock(llvm::Function &F, llvm::function_ref<void(llvm::BasicBlock &)> Visit);

} // namespace thinprof

#endif
