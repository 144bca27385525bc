// All that differs between versions of LLVM: here the pipelines and LTO, and in compat_ir.h the IR.
// The rest of the bridge is written for the newest supported version.
#ifndef TP_TOOLS_PLUGIN_LLVM_COMPAT_H
#define TP_TOOLS_PLUGIN_LLVM_COMPAT_H

#include "tools/plugin/llvm/compat_ir.h"

#include "llvm/LTO/LTOBackend.h"
#include "llvm/Passes/PassBuilder.h"
#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

#include <functional>
#include <memory>

namespace thinprof
{

using PipelineExtension =
    std::function<void(llvm::ModulePassManager &Passes, llvm::OptimizationLevel Level,
                       llvm::ThinOrFullLTOPhase Phase)>;

// The other pipelines need the phase at each extension point.
constexpr bool SupportsOnlyThinLTO = LLVM_VERSION_MAJOR < 20;

#if LLVM_VERSION_MAJOR >= 20

// Adds passes at the early-simplification, optimiser-early and optimiser-last extension points.
inline void extendPipelines(llvm::PassBuilder &Builder, const PipelineExtension &Early,
                            const PipelineExtension &Middle, const PipelineExtension &Last)
{
    Builder.registerPipelineEarlySimplificationEPCallback(Early);
    Builder.registerOptimizerEarlyEPCallback(Middle);
    Builder.registerOptimizerLastEPCallback(Last);
}

#else

// A compile's pipeline does not show whether ThinLTO will follow, but the module flags do: clang
// adds EnableSplitLTOUnit for any LTO, and ThinLTO, with the value 0, for full LTO.
struct CompilePhaseSwitch : llvm::PassInfoMixin<CompilePhaseSwitch> {
    CompilePhaseSwitch(const PipelineExtension &Extend, llvm::OptimizationLevel Level)
    {
        Extend(ThinLTOPasses, Level, llvm::ThinOrFullLTOPhase::ThinLTOPreLink);
        Extend(OtherPasses, Level, llvm::ThinOrFullLTOPhase::None);
    }

    static llvm::StringRef name()
    {
        return "CompilePhaseSwitch";
    }

    static bool isRequired()
    {
        return true;
    }

    llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses)
    {
        const bool IsThinLTO = M.getModuleFlag("EnableSplitLTOUnit") && !M.getModuleFlag("ThinLTO");
        return (IsThinLTO ? ThinLTOPasses : OtherPasses).run(M, Analyses);
    }

    llvm::ModulePassManager ThinLTOPasses, OtherPasses;
};

// These extension points do not receive the phase. Only a compile's pipeline has a start point.
inline void extendPipelines(llvm::PassBuilder &Builder, const PipelineExtension &Early,
                            const PipelineExtension & /*Middle*/, const PipelineExtension &Last)
{
    auto IsCompile = std::make_shared<bool>(false);
    auto MakeCallback = [IsCompile](const PipelineExtension &Extend, bool EndsPipeline) {
        return [=](llvm::ModulePassManager &Passes, llvm::OptimizationLevel Level) {
            if (*IsCompile)
                Passes.addPass(CompilePhaseSwitch(Extend, Level));
            else
                Extend(Passes, Level, llvm::ThinOrFullLTOPhase::ThinLTOPostLink);
            *IsCompile &= !EndsPipeline;
        };
    };
    Builder.registerPipelineStartEPCallback(
        [IsCompile](llvm::ModulePassManager &, llvm::OptimizationLevel) { *IsCompile = true; });
    Builder.registerPipelineEarlySimplificationEPCallback(MakeCallback(Early, false));
    Builder.registerOptimizerLastEPCallback(MakeCallback(Last, true));
}

#endif

// LLVM 23 renames this member to PassPluginFilenames.
inline void addPassPlugin(llvm::lto::Config &Config, const std::string &Path)
{
    Config.PassPlugins.push_back(Path);
}

// Imports what the index shard lists from `Modules`, optimises `M`, and generates code. LLVM 23
// gives thinBackend() another parameter.
inline llvm::Error runThinBackend(const llvm::lto::Config &Config, const llvm::AddStreamFn &Output,
                                  llvm::Module &M, const llvm::ModuleSummaryIndex &Shard,
                                  const llvm::GVSummaryMapTy &Definitions,
                                  llvm::MapVector<llvm::StringRef, llvm::BitcodeModule> &Modules)
{
#if LLVM_VERSION_MAJOR >= 20
    llvm::FunctionImporter::ImportIDTable ImportIds;
    llvm::FunctionImporter::ImportMapTy Imports(ImportIds);
    llvm::lto::initImportList(M, Shard, Imports);
    return llvm::lto::thinBackend(Config, 0, Output, M, Shard, Imports, Definitions, &Modules,
                                  Config.CodeGenOnly);
#else
    llvm::FunctionImporter::ImportMapTy Imports;
    llvm::lto::initImportList(M, Shard, Imports);
    return llvm::lto::thinBackend(Config, 0, Output, M, Shard, Imports, Definitions, &Modules);
#endif
}

} // namespace thinprof

#endif
