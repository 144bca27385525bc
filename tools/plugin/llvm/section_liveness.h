// Keeps a promotion without LTO from breaking a link with --gc-sections. The guard refers to the
// target, so the linker keeps a target that it would have removed, and everything that it refers to
// must then be defined. A compile cannot tell whether the target is live.
#ifndef TP_TOOLS_PLUGIN_LLVM_SECTION_LIVENESS_H
#define TP_TOOLS_PLUGIN_LLVM_SECTION_LIVENESS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Analysis/TargetLibraryInfo.h"

#include <vector>

namespace thinprof
{

// For one module, while none of its globals is erased.
class SectionLiveness
{
  public:
    // Whether `Target` leads to an external symbol that neither `Caller` nor the module's roots
    // lead to, and that the C or C++ runtime need not define.
    bool addsExternalReference(const llvm::Function &Caller, const llvm::Function &Target,
                               const llvm::TargetLibraryInfo &Library);

  private:
    using ValueSet = llvm::DenseSet<const llvm::Value *>;

    llvm::ArrayRef<const llvm::Value *> getReferences(const llvm::Value &V);
    void addReachable(const llvm::Value *Root, ValueSet &Reachable);

    llvm::DenseMap<const llvm::Value *, std::vector<const llvm::Value *>> ReferenceCache;
    const llvm::Function *LastCaller = nullptr;
    ValueSet LiveWithLastCaller;
};

} // namespace thinprof

#endif
