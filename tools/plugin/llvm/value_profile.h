// Reads and writes the value profile of an indirect call: its targets and their counts.
#ifndef TP_TOOLS_PLUGIN_LLVM_VALUE_PROFILE_H
#define TP_TOOLS_PLUGIN_LLVM_VALUE_PROFILE_H

#include "tools/plugin/llvm/core.h"

#include "llvm/IR/InstrTypes.h"

#include <vector>

namespace thinprof
{

// Appends the value profile of `Call`, if it has one, to `Values`, as the entries of `Site`.
void readValueProfile(const llvm::CallBase &Call, uint32_t Site,
                      std::vector<tp_value_profile_entry> &Values);
void writeValueProfile(llvm::CallBase &Call, llvm::ArrayRef<tp_value_profile_entry> Values);

} // namespace thinprof

#endif
