#include "tools/plugin/llvm/host.h"

#include "tools/plugin/llvm/block_placement.h"
#include "tools/plugin/llvm/compat_ir.h"
#include "tools/plugin/llvm/loops.h"
#include "tools/plugin/llvm/plt_bypass.h"
#include "tools/plugin/llvm/tail_merging.h"
#include "tools/plugin/llvm/value_edits.h"

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/IR/DiagnosticInfo.h"

#include <memory>

using namespace llvm;

namespace thinprof
{
namespace
{

ModuleHost &getHost(void *Self)
{
    return *static_cast<ModuleHost *>(Self);
}

uint32_t getDeclarations(void *Self, const tp_declaration **Declarations)
{
    const std::vector<tp_declaration> &Current = getHost(Self).Table.getDeclarations();
    *Declarations = Current.data();
    return static_cast<uint32_t>(Current.size());
}

void liftFunction(void *Self, uint32_t Index, tp_body *Body, const uint32_t **EdgeWeights)
{
    ModuleHost &Host = getHost(Self);
    Host.Lifted[Index] = Host.FunctionLifter.liftFunction(Index, *Body);
    *EdgeWeights = Host.FunctionLifter.getEdgeWeights();
}

tp_decision_status checkPromotion(ModuleHost &Host, CallBase &Call, Function *Target)
{
    const tp_decision_status Status = Host.Editor.checkPromotion(Call, Target);
    if (Status != TP_DECISION_DONE || !Host.Liveness)
        return Status;
    Function &Caller = *Call.getCaller();
    const auto &Library = Host.FunctionAnalyses.getResult<TargetLibraryAnalysis>(Caller);
    return Host.Liveness->addsExternalReference(Caller, *Target, Library) ? TP_DECISION_ABSENT
                                                                          : Status;
}

void checkLegality(void *Self, uint32_t Index, tp_call_legality *Legality)
{
    ModuleHost &Host = getHost(Self);
    CallBase &Call = *Host.Lifted[Index].Calls[Legality->site];
    Function *Callee = Host.Table.getFunction(Legality->callee);
    Legality->promotion =
        getDirectCallee(Call) ? TP_DECISION_NOT_CONSIDERED : checkPromotion(Host, Call, Callee);
    Legality->inlining = Host.Editor.checkInlining(Call, Callee);
}

void transformFunction(void *Self, uint32_t Index, const tp_decision *Decisions,
                       uint32_t DecisionCount)
{
    ModuleHost &Host = getHost(Self);
    Host.Lifted.erase(Index);
    Host.Editor.applyDecisions(*Host.Table.getFunction(Index), {Decisions, DecisionCount});
}

void annotateFunction(void *Self, uint32_t Index, const tp_edits *Edits)
{
    ModuleHost &Host = getHost(Self);
    Function &F = *Host.Table.getFunction(Index);
    if (Edits->discard_body) {
        Host.FunctionAnalyses.clear(F, F.getName());
        F.deleteBody();
        return;
    }
    const LiftedFunction &Lifted = Host.Lifted[Index];
    writeAnnotation(F, Lifted, *Edits, Host.WeightNodes);
    if (Edits->loop_options)
        writeLoopOptions(Host.FunctionAnalyses.getResult<LoopAnalysis>(F), Lifted,
                         Edits->loop_options);
    if (Edits->duplication_factors)
        writeDuplicationFactors(F, Lifted, Edits->duplication_factors);
    if (Edits->min_unmerged_count)
        restrictTailMerging(F, Edits->min_unmerged_count);
    if (Edits->min_saved_branch_count)
        requestBlockPlacement(F, Edits->min_saved_branch_count);
    if (Edits->bypasses_plt)
        bypassPLT(F, Lifted, Edits->bypasses_plt,
                  Host.FunctionAnalyses.getResult<TargetLibraryAnalysis>(F));
    PreservedAnalyses Preserved = PreservedAnalyses::all();
    Preserved.abandon<BranchProbabilityAnalysis>();
    Preserved.abandon<BlockFrequencyAnalysis>();
    if (Edits->values.count > 0 &&
        applyValueEdits(Lifted, *Edits, Host.FunctionAnalyses.getResult<TargetLibraryAnalysis>(F)))
        Preserved = PreservedAnalyses::none();
    Host.FunctionAnalyses.invalidate(F, Preserved);
}

// ProfileSummaryInfo is never invalidated and computes its thresholds once, so it is reconstructed.
void setThresholds(void *Self, const tp_thresholds *Thresholds, bool IsPartial)
{
    ModuleHost &Host = getHost(Self);
    if (Host.IsForeign)
        return;
    writeProfileSummary(Host.M, *Thresholds, IsPartial);
    ProfileSummaryInfo &Info = Host.Analyses.getResult<ProfileSummaryAnalysis>(Host.M);
    std::destroy_at(&Info);
    std::construct_at(&Info, Host.M);
}

// The instruction whose debug location is that of the block's hint. clang gives a branch the
// location of its statement, and the condition that of the hint.
const Instruction *findHintInstruction(const BasicBlock &BB)
{
    const Instruction *Terminator = BB.getTerminator();
    const auto *Condition = dyn_cast_or_null<Instruction>(getBranchCondition(*Terminator));
    const DILocation *BranchLocation = Terminator->getDebugLoc();
    const DILocation *ConditionLocation = Condition ? Condition->getDebugLoc().get() : nullptr;
    if (!ConditionLocation)
        return Terminator;
    const bool IsOtherLine =
        BranchLocation && (BranchLocation->getLine() != ConditionLocation->getLine() ||
                           BranchLocation->getInlinedAt() != ConditionLocation->getInlinedAt());
    return IsOtherLine ? Terminator : Condition;
}

void warnAboutHint(void *Self, uint32_t Index, uint32_t Block, const char *Message)
{
    ModuleHost &Host = getHost(Self);
    LLVMContext &Context = Host.M.getContext();
    Twine Text(Message);
    if (Context.getMisExpectWarningRequested())
        Context.diagnose(
            DiagnosticInfoMisExpect(findHintInstruction(*Host.Lifted[Index].Blocks[Block]), Text));
}

void warnAboutFunction(void *Self, uint32_t /*Index*/, const char *Message)
{
    const Module &M = getHost(Self).M;
    M.getContext().diagnose(
        DiagnosticInfoSampleProfile(M.getSourceFileName(), Message, DS_Warning));
}

} // namespace

ModuleHost::ModuleHost(Module &M, ModuleAnalysisManager &Analyses, bool UsesProbes, bool IsForeign)
    : M(M), Analyses(Analyses),
      FunctionAnalyses(Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager()),
      IsForeign(IsForeign), Callbacks{this,          getDeclarations,   liftFunction,
                                      checkLegality, transformFunction, annotateFunction,
                                      setThresholds, warnAboutHint,     warnAboutFunction},
      FunctionLifter(Table, UsesProbes), Editor(Table, FunctionLifter, Symbols, FunctionAnalyses)
{
}

} // namespace thinprof
