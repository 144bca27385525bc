// LLVM as the host of a stage: the callbacks of tp_host, on one module.
#ifndef TP_TOOLS_PLUGIN_LLVM_HOST_H
#define TP_TOOLS_PLUGIN_LLVM_HOST_H

#include "tools/plugin/llvm/calls.h"
#include "tools/plugin/llvm/metadata.h"
#include "tools/plugin/llvm/section_liveness.h"

#include "llvm/IR/PassManager.h"

#include <optional>

namespace thinprof
{

// Lives from the start of a stage until the end of the optimiser's pipeline.
struct ModuleHost {
    ModuleHost(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses, bool UsesProbes,
               bool IsForeign);
    ModuleHost(const ModuleHost &) = delete;
    ModuleHost &operator=(const ModuleHost &) = delete;

    llvm::Module &M;
    llvm::ModuleAnalysisManager &Analyses;
    llvm::FunctionAnalysisManager &FunctionAnalyses;
    const bool IsForeign; // see isForeignModule()
    const tp_host Callbacks;

    FunctionTable Table;
    Lifter FunctionLifter;
    SymbolResolution Symbols;
    std::optional<SectionLiveness> Liveness; // only without LTO
    CallEditor Editor;
    llvm::DenseMap<uint32_t, LiftedFunction> Lifted; // the latest lift, by function index
    WeightNodeCache WeightNodes;
};

} // namespace thinprof

#endif
