// The plugin's entry point. It adds thinprof's passes to LLVM's pipelines, and skips LLVM's sample
// loader and indirect-call promotion.
#include "tools/plugin/interface/backend_messages.h"
#include "tools/plugin/llvm/compat.h"
#include "tools/plugin/llvm/embedded_data.h"
#include "tools/plugin/llvm/reinliner.h"
#include "tools/plugin/llvm/stage.h"

#include "llvm/Support/CommandLine.h"

#include <functional>
#include <memory>
#include <optional>

using namespace llvm;

namespace thinprof
{
namespace
{

// NOLINTNEXTLINE(cert-err58-cpp,bugprone-throwing-static-initialization): how options register
cl::list<std::string> Settings("thinprof", cl::desc("A setting from 'thinprof flags'"),
                               cl::value_desc("name=value"));

// lld registers the plugin once per module, so no two threads share an instance.
struct PipelineState {
    StageRunner Prelink{TP_STAGE_PRELINK, *&Settings};
    StageRunner Postlink{TP_STAGE_POSTLINK, *&Settings};
    bool HasOurPasses = false;
    std::optional<tp_pipeline> CompilePipeline; // empty in a link
    bool IsFullLTOLink = false;
    bool IsUnoptimized = false; // the compile is at -O0
};

enum PassKind : uint8_t {
    PrelinkStart,
    PrelinkEnd,
    PostlinkStart,
    PostlinkEnd
};

constexpr const char *PassNames[] = {"thinprof-prelink", "thinprof-seal", "thinprof-postlink",
                                     "thinprof-repair"};

template <PassKind Kind> struct StagePass : PassInfoMixin<StagePass<Kind>> {
    explicit StagePass(std::shared_ptr<PipelineState> SharedState) : State(std::move(SharedState))
    {
        State->HasOurPasses = true;
    }

    static StringRef name()
    {
        return PassNames[Kind];
    }

    static bool isRequired()
    {
        return true;
    }

    PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses)
    {
        StageRunner &Runner = Kind < PostlinkStart ? State->Prelink : State->Postlink;
        const bool Changed = Kind == PrelinkStart || Kind == PostlinkStart
                                 ? Runner.runBeforeOptimizer(M, Analyses)
                                 : Runner.runAfterOptimizer(M);
        if (!Changed)
            return PreservedAnalyses::all();
        // The stage has invalidated the analyses of the functions that it edited.
        PreservedAnalyses Preserved = PreservedAnalyses::allInSet<AllAnalysesOn<Function>>();
        Preserved.preserve<FunctionAnalysisManagerModuleProxy>();
        return Preserved;
    }

    std::shared_ptr<PipelineState> State;
};

struct ResumePass : PassInfoMixin<ResumePass> {
    static StringRef name()
    {
        return TP_RESUME_PASS_NAME;
    }

    PreservedAnalyses run(Module &M, ModuleAnalysisManager & /*Analyses*/) const
    {
        State->Postlink.resumeAfterOptimizer(M);
        return PreservedAnalyses::all();
    }

    std::shared_ptr<PipelineState> State;
};

struct RequireThinLTOPass : PassInfoMixin<RequireThinLTOPass> {
    static StringRef name()
    {
        return "thinprof-refuse";
    }

    static bool isRequired()
    {
        return true;
    }

    static PreservedAnalyses run(Module &M, ModuleAnalysisManager & /*Analyses*/)
    {
        M.getContext().emitError("thinprof: " + M.getSourceFileName() +
                                 ": thinprof needs ThinLTO with this version of LLVM; compile "
                                 "with -flto=thin, or use clang 22");
        return PreservedAnalyses::all();
    }
};

template <PassKind Kind>
bool addPassIfNamed(StringRef Name, ModulePassManager &Passes,
                    const std::shared_ptr<PipelineState> &State)
{
    if (Name == PassNames[Kind])
        Passes.addPass(StagePass<Kind>(State));
    return Name == PassNames[Kind];
}

const Module *getModule(const Any &Unit)
{
    const auto *M = any_cast<const Module *>(&Unit);
    return M ? *M : nullptr;
}

// Full LTO runs these in the compile and again in the link. The first run would precede postlink's
// weights and loop metadata, and leave copies of loops that the profile cannot tell apart.
bool isDeferredToLink(const PipelineState &State, StringRef PassName)
{
    return State.CompilePipeline == TP_PIPELINE_FULL_LTO && State.Prelink.isRunning() &&
           is_contained({"LoopVectorizePass", "LoopUnrollPass", "WarnMissedTransformationsPass"},
                        PassName);
}

// Code from another annotator keeps LLVM's promotion. The sample loader is skipped for it too,
// since it may be unable to read the profile.
bool shouldRunPass(const PipelineState &State, StringRef PassName, const Any &Unit)
{
    if (PassName == "SampleProfileLoaderPass" || isDeferredToLink(State, PassName))
        return !State.Postlink.replacesSampleLoader();
    if (PassName != "PGOIndirectCallPromotion" || !State.Postlink.replacesSampleLoader())
        return true;
    // Only with full LTO does postlink precede this pass.
    if (State.IsFullLTOLink)
        return !State.Postlink.isRunning();
    return !State.HasOurPasses || isForeignModule(*getModule(Unit));
}

void registerInstrumentation(PassInstrumentationCallbacks &Callbacks,
                             const std::shared_ptr<PipelineState> &State)
{
    for (const char *Name : PassNames)
        Callbacks.addClassToPassName(Name, Name); // for -print-after and similar options
    Callbacks.registerShouldRunOptionalPassCallback([State](StringRef PassName, const Any &Unit) {
        return shouldRunPass(*State, PassName, Unit);
    });
    // A ThinLTO backend at -O0 has no extension points and optimises nothing, but must still
    // succeed.
    Callbacks.registerBeforeNonSkippedPassCallback([State](StringRef PassName, const Any &Unit) {
        if ((!State->HasOurPasses || State->IsUnoptimized) && PassName == "GlobalDCEPass")
            removePrelinkData(*const_cast<Module *>(getModule(Unit)));
    });
}

// Adds our passes at LLVM's extension points. docs/internals/plugin.md shows each resulting order.
struct PipelineExtender {
    void addPostlink(ModulePassManager &Passes, tp_pipeline Pipeline) const
    {
        State->Postlink.setPipeline(Pipeline);
        Passes.addPass(StagePass<PostlinkStart>(State));
    }

    void addPrelink(ModulePassManager &Passes, OptimizationLevel Level, tp_pipeline Pipeline) const
    {
        State->CompilePipeline = Pipeline;
        State->IsUnoptimized = Level == OptimizationLevel::O0;
        if (Pipeline == TP_PIPELINE_NO_LTO && State->IsUnoptimized)
            return;
        State->Prelink.setPipeline(Pipeline);
        Passes.addPass(StagePass<PrelinkStart>(State));
    }

    // A compile has the phase ThinLTOPostLink for the native code of a fat object.
    void extendSimplifier(ModulePassManager &Passes, OptimizationLevel Level,
                          ThinOrFullLTOPhase Phase) const
    {
        if (Phase == ThinOrFullLTOPhase::ThinLTOPostLink)
            addPostlink(Passes, State->CompilePipeline ? TP_PIPELINE_NO_LTO : TP_PIPELINE_THIN_LTO);
        else if (Phase == ThinOrFullLTOPhase::ThinLTOPreLink)
            addPrelink(Passes, Level, TP_PIPELINE_THIN_LTO);
        else if (SupportsOnlyThinLTO)
            Passes.addPass(RequireThinLTOPass());
        else
            addPrelink(Passes, Level,
                       Phase == ThinOrFullLTOPhase::None ? TP_PIPELINE_NO_LTO
                                                         : TP_PIPELINE_FULL_LTO);
    }

    // Postlink promotes only after the simplifier has deleted unreachable functions, whose
    // references may be undefined. LLVM's inliner must then run again, for the promoted calls.
    void extendOptimizer(ModulePassManager &Passes, OptimizationLevel Level,
                         ThinOrFullLTOPhase Phase) const
    {
        if (Phase != ThinOrFullLTOPhase::None || Level == OptimizationLevel::O0)
            return;
        if (State->CompilePipeline == TP_PIPELINE_NO_LTO)
            Passes.addPass(StagePass<PrelinkEnd>(State));
        addPostlink(Passes, TP_PIPELINE_NO_LTO);
        if (State->Postlink.replacesSampleLoader())
            Passes.addPass(ReinlinerPass(Builder->buildInlinerPipeline(Level, Phase)));
    }

    void extendEnd(ModulePassManager &Passes, OptimizationLevel /*Level*/,
                   ThinOrFullLTOPhase Phase) const
    {
        if (Phase == ThinOrFullLTOPhase::ThinLTOPreLink ||
            Phase == ThinOrFullLTOPhase::FullLTOPreLink)
            Passes.addPass(StagePass<PrelinkEnd>(State));
        else
            Passes.addPass(StagePass<PostlinkEnd>(State));
    }

    void extendFullLTOStart(ModulePassManager &Passes, OptimizationLevel Level) const
    {
        State->IsFullLTOLink = true;
        if (Level != OptimizationLevel::O0)
            addPostlink(Passes, TP_PIPELINE_FULL_LTO);
    }

    void extendFullLTOEnd(ModulePassManager &Passes, OptimizationLevel Level) const
    {
        extendEnd(Passes, Level, ThinOrFullLTOPhase::FullLTOPostLink);
    }

    PassBuilder *Builder;
    std::shared_ptr<PipelineState> State;
};

void registerPasses(PassBuilder &Builder)
{
    auto State = std::make_shared<PipelineState>();
    if (PassInstrumentationCallbacks *Callbacks = Builder.getPassInstrumentationCallbacks())
        registerInstrumentation(*Callbacks, State);
    const PipelineExtender Extender{&Builder, State};
    extendPipelines(Builder, std::bind_front(&PipelineExtender::extendSimplifier, Extender),
                    std::bind_front(&PipelineExtender::extendOptimizer, Extender),
                    std::bind_front(&PipelineExtender::extendEnd, Extender));
    Builder.registerFullLinkTimeOptimizationEarlyEPCallback(
        std::bind_front(&PipelineExtender::extendFullLTOStart, Extender));
    Builder.registerFullLinkTimeOptimizationLastEPCallback(
        std::bind_front(&PipelineExtender::extendFullLTOEnd, Extender));
    Builder.registerPipelineParsingCallback(
        [State](StringRef Name, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
            if (Name == ResumePass::name()) {
                Passes.addPass(ResumePass{{}, State});
                return true;
            }
            return addPassIfNamed<PrelinkStart>(Name, Passes, State) ||
                   addPassIfNamed<PrelinkEnd>(Name, Passes, State) ||
                   addPassIfNamed<PostlinkStart>(Name, Passes, State) ||
                   addPassIfNamed<PostlinkEnd>(Name, Passes, State);
        });
}

} // namespace
} // namespace thinprof

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo llvmGetPassPluginInfo()
{
    PassPluginLibraryInfo Info = {};
    Info.APIVersion = LLVM_PLUGIN_API_VERSION;
    Info.PluginName = "thinprof";
    Info.PluginVersion = TP_VERSION;
    Info.RegisterPassBuilderCallbacks = thinprof::registerPasses;
    return Info;
}
