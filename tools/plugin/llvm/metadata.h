// Writes a stage's counts and thresholds as LLVM's profile metadata.
#ifndef TP_TOOLS_PLUGIN_LLVM_METADATA_H
#define TP_TOOLS_PLUGIN_LLVM_METADATA_H

#include "tools/plugin/llvm/lift.h"

namespace thinprof
{

// The branch_weights nodes with one or two weights that exist so far. Most of them recur, and LLVM
// needs up to six hash lookups to find one again.
using WeightNodeCache = llvm::DenseMap<std::pair<uint64_t, uint32_t>, llvm::MDNode *>;

// Writes the entry count, branch weights, call counts and value profiles of `Edits`.
void writeAnnotation(llvm::Function &F, const LiftedFunction &Lifted, const tp_edits &Edits,
                     WeightNodeCache &Cache);

// Removes the `nomerge` attributes that writeAnnotation() added, and keeps the programmer's.
void removeAddedNoMerge(llvm::Function &F);

// Set and remove the ProfileSummary module flag.
void writeProfileSummary(llvm::Module &M, const tp_thresholds &Thresholds, bool IsPartial);
void removeProfileSummary(llvm::Module &M);

} // namespace thinprof

#endif
