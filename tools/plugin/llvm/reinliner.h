// Without LTO, postlink runs after LLVM's inliner. This pass runs that inliner again, so that it
// sees the promoted calls and postlink's counts, and simplifies the code that postlink has inlined.
#ifndef TP_TOOLS_PLUGIN_LLVM_REINLINER_H
#define TP_TOOLS_PLUGIN_LLVM_REINLINER_H

#include "llvm/IR/PassManager.h"
#include "llvm/Transforms/IPO/Inliner.h"

namespace thinprof
{

class ReinlinerPass : public llvm::PassInfoMixin<ReinlinerPass>
{
  public:
    // `Inliner` is LLVM's pipeline of the inliner and the function simplifier.
    explicit ReinlinerPass(llvm::ModuleInlinerWrapperPass Inliner);

    // Does nothing to a module without samples.
    llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses);

  private:
    llvm::ModulePassManager Passes;
};

} // namespace thinprof

#endif
