// Has calls of the C and C++ libraries load their targets from the GOT, as -fno-plt does.
#ifndef TP_TOOLS_PLUGIN_LLVM_PLT_BYPASS_H
#define TP_TOOLS_PLUGIN_LLVM_PLT_BYPASS_H

#include "tools/plugin/llvm/lift.h"

#include "llvm/Analysis/TargetLibraryInfo.h"

namespace thinprof
{

// `IsSelected` has a flag for each block of `F`. The change applies to the functions that those
// blocks call, and so to all of the module's calls of them.
void bypassPLT(llvm::Function &F, const LiftedFunction &Lifted, const bool *IsSelected,
               const llvm::TargetLibraryInfo &Library);

} // namespace thinprof

#endif
