// Applies the edits that follow from a recording's values to selects, branches and memory calls.
#ifndef TP_TOOLS_PLUGIN_LLVM_VALUE_EDITS_H
#define TP_TOOLS_PLUGIN_LLVM_VALUE_EDITS_H

#include "tools/plugin/llvm/lift.h"

#include "llvm/Analysis/TargetLibraryInfo.h"

namespace thinprof
{

// Returns whether it changed the control-flow graph, which makes `Lifted` outdated.
bool applyValueEdits(const LiftedFunction &Lifted, const tp_edits &Edits,
                     const llvm::TargetLibraryInfo &Library);

} // namespace thinprof

#endif
