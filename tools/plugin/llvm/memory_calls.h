// Specialises calls of memcpy, memmove, memset, memcmp and bcmp for their frequent sizes.
#ifndef TP_TOOLS_PLUGIN_LLVM_MEMORY_CALLS_H
#define TP_TOOLS_PLUGIN_LLVM_MEMORY_CALLS_H

#include "tools/plugin/llvm/core.h"

#include "llvm/Analysis/TargetLibraryInfo.h"

namespace thinprof
{

// Returns false, and changes nothing, unless `Edit` has cases for `Call` and they are legal. This
// splits the call's block.
bool specializeMemoryCall(llvm::CallInst &Call, const tp_value_edit &Edit,
                          const llvm::TargetLibraryInfo &Library);

} // namespace thinprof

#endif
