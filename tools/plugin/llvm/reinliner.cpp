#include "tools/plugin/llvm/reinliner.h"

#include "tools/plugin/llvm/compat_ir.h"

#include "llvm/Analysis/CGSCCPassManager.h"

using namespace llvm;

namespace thinprof
{

ReinlinerPass::ReinlinerPass(ModuleInlinerWrapperPass Inliner)
{
    Passes.addPass(std::move(Inliner));
}

// The simplifier skips a function that has this analysis, until the inliner changes the function.
PreservedAnalyses ReinlinerPass::run(Module &M, ModuleAnalysisManager &Analyses)
{
    if (none_of(M, hasSamples))
        return PreservedAnalyses::all();
    FunctionAnalysisManager &FunctionAnalyses =
        Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    for (Function &F : M)
        if (!F.isDeclaration() && !hasSamples(F))
            FunctionAnalyses.getResult<ShouldNotRunFunctionPassesAnalysis>(F);
    return Passes.run(M, Analyses);
}

} // namespace thinprof
