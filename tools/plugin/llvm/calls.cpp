#include "tools/plugin/llvm/calls.h"

#include "tools/plugin/llvm/compat_ir.h"
#include "tools/plugin/llvm/duplication.h"
#include "tools/plugin/llvm/value_profile.h"

#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <functional>
#include <map>

using namespace llvm;

namespace thinprof
{
namespace
{

bool isSelfRecursive(const Function &F)
{
    return any_of(F.users(), [&](const User *U) {
        const auto *Call = dyn_cast<CallBase>(U);
        return Call && Call->getFunction() == &F;
    });
}

bool hasSameSignature(const CallBase &Call, const Function &Callee)
{
    return Call.getFunctionType() == Callee.getFunctionType() &&
           Call.getCallingConv() == Callee.getCallingConv();
}

// Makes `DirectCall`, which was promoted from `Call`, also require the pointer to equal `Address`.
void extendGuard(const CallBase &Call, CallBase &DirectCall, GlobalValue &Address)
{
    Instruction *Guard = DirectCall.getParent()->getSinglePredecessor()->getTerminator();
    Value *Condition = getBranchCondition(*Guard);
    auto *IsAddress =
        new ICmpInst(Guard->getIterator(), CmpInst::ICMP_EQ, Call.getCalledOperand(), &Address);
    auto *Both = BinaryOperator::CreateAnd(Condition, IsAddress, "", Guard->getIterator());
    IsAddress->setDebugLoc(Guard->getDebugLoc());
    Both->setDebugLoc(Guard->getDebugLoc());
    Guard->replaceUsesOfWith(Condition, Both);
}

} // namespace

tp_decision_status CallEditor::checkPromotion(CallBase &Call, Function *Target)
{
    if (!Target)
        return TP_DECISION_ABSENT;
    if (Call.isMustTailCall())
        return TP_DECISION_MUSTTAIL;
    if (!hasSameSignature(Call, *Target) ||
        Call.getCalledOperand()->getType() != Target->getType() || !isLegalToPromote(Call, Target))
        return TP_DECISION_SIGNATURE;
    if (!Symbols.isSafeTarget(*Target))
        return TP_DECISION_ABSENT;
    // LLVM inlines an always_inline function whatever target features it needs, and a direct call
    // to a function with one of the two "dontcall" attributes produces a diagnostic.
    const bool IsAlwaysInlined = Target->hasFnAttribute(Attribute::AlwaysInline) ||
                                 Call.getAttributes().hasFnAttr(Attribute::AlwaysInline);
    if ((IsAlwaysInlined && !Target->isDeclaration() &&
         !Analyses.getResult<TargetIRAnalysis>(*Target).areInlineCompatible(Call.getCaller(),
                                                                            Target)) ||
        Target->hasFnAttribute("dontcall-error") || Target->hasFnAttribute("dontcall-warn") ||
        Target->hasFnAttribute(Attribute::ReturnsTwice) || Call.getCaller()->hasOptNone())
        return TP_DECISION_FORBIDDEN;
    return TP_DECISION_DONE;
}

// A clone to inline from while `F` itself changes. It shares the debug information of `F`.
Function &CallEditor::getOrCreateClone(Function &F)
{
    Function *&Clone = Clones[&F];
    if (Clone)
        return *Clone;
    Clone = Function::Create(F.getFunctionType(), GlobalValue::ExternalLinkage, F.getAddressSpace(),
                             "", F.getParent());
    Clone->copyAttributesFrom(&F);
    Clone->copyMetadata(&F, 0);
    ValueToValueMapTy ValueMap;
    for (const auto &[Argument, ClonedArgument] : zip(F.args(), Clone->args()))
        ValueMap[&Argument] = &ClonedArgument;
    SmallVector<BasicBlock *> Blocks;
    for (const BasicBlock &BB : F)
        ValueMap[&BB] = Blocks.emplace_back(CloneBasicBlock(&BB, ValueMap, "", Clone));
    remapInstructionsInBlocks(Blocks, ValueMap);
    return *Clone;
}

void CallEditor::eraseClones()
{
    for (const auto &[Original, Clone] : Clones) {
        Analyses.clear(*Clone, "");
        Clone->eraseFromParent();
    }
    Clones.clear();
}

CallEditor::CalleeInfo CallEditor::analyzeCallee(Function &Callee)
{
    auto [Entry, Inserted] = CalleeInfoCache.try_emplace(&Callee, CalleeInfo{true, 0});
    CalleeInfo &Info = Entry->second;
    if (!Inserted)
        return Info;
    // isInlineViable() rejects a self-recursive function, since LLVM's inliner would not terminate.
    // A clone is not self-recursive, but the addresses of its blocks are not taken either.
    if (isSelfRecursive(Callee))
        Info.IsInlineViable = none_of(Callee, std::mem_fn(&BasicBlock::hasAddressTaken)) &&
                              isInlineViable(getOrCreateClone(Callee)).isSuccess();
    else
        Info.IsInlineViable = isInlineViable(Callee).isSuccess();
    for (const Instruction &I : instructions(Callee)) {
        if (const auto *Call = dyn_cast<CallBase>(&I); Call && Call->cannotDuplicate())
            Info.IsInlineViable = false;
        if (const auto *Alloca = dyn_cast<AllocaInst>(&I); Alloca && !Alloca->isStaticAlloca())
            Info.IsInlineViable = false;
    }
    Info.StackBytes = getInlinedStackBytes(Callee);
    return Info;
}

// Checks the conditions under which LLVM's inline cost is "never".
tp_decision_status CallEditor::checkInlining(CallBase &Call, Function *Callee)
{
    if (!Callee || Callee->isDeclaration())
        return TP_DECISION_NO_BODY;
    if (!hasSameSignature(Call, *Callee))
        return TP_DECISION_SIGNATURE;
    if (!Call.isIndirectCall() && Call.getCalledFunction() != Callee)
        return TP_DECISION_FORBIDDEN;
    // Without debug locations of its own, an inlined call would get the location of `Call`, and so
    // be inlined again without end.
    const Function &Caller = *Call.getCaller();
    if (Caller.hasFnAttribute("no-inline-line-tables") || !Callee->getSubprogram())
        return TP_DECISION_FORBIDDEN;
    // Once `Callee` has a clone, that is the body which is inlined.
    if (Callee == &Caller &&
        !isSafeToInlineIntoItself(Clones.count(Callee) ? *Clones.lookup(Callee) : *Callee))
        return TP_DECISION_FORBIDDEN;
    auto GetLibraryInfo = [&](Function &F) -> const TargetLibraryInfo & {
        return Analyses.getResult<TargetLibraryAnalysis>(F);
    };
    const auto AttributeDecision = getAttributeBasedInliningDecision(
        Call, Callee, Analyses.getResult<TargetIRAnalysis>(*Callee), GetLibraryInfo);
    const CalleeInfo Info = analyzeCallee(*Callee);
    if ((AttributeDecision && !AttributeDecision->isSuccess()) || !Info.IsInlineViable ||
        Info.StackBytes > Caller.getFnAttributeAsParsedInteger(
                              InlineConstants::MaxInlineStackSizeAttributeName, UINT64_MAX) ||
        (Info.StackBytes > InlineConstants::TotalAllocaSizeRecursiveCaller &&
         isSelfRecursive(Caller)))
        return TP_DECISION_FORBIDDEN;
    return TP_DECISION_DONE;
}

// Returns the new direct call, or null. `Call` remains, with the target marked as promoted.
CallBase *CallEditor::promoteCall(CallBase &Call, const tp_decision &Decision)
{
    std::vector<tp_value_profile_entry> Values;
    readValueProfile(Call, 0, Values);
    llvm::erase_if(Values, [](const auto &Value) { return Value.count != TP_PROMOTED; });
    Function *Target = Table.getFunction(Decision.callee);
    if (any_of(Values, [&](const auto &Value) { return Value.guid == Decision.guid; }) ||
        checkPromotion(Call, Target) != TP_DECISION_DONE)
        return nullptr;
    uint32_t Weights[2];
    tp_decision_get_guard_weights(&Decision, Weights);
    CallBase &DirectCall = promoteCallWithIfThenElse(
        Call, Target, MDBuilder(Call.getContext()).createBranchWeights(Weights));
    if (Target->isDeclaration())
        removeInferredAttributes(*Target);
    if (GlobalValue *LocalAddress = Symbols.getLocalAddress(*Target))
        extendGuard(Call, DirectCall, *LocalAddress);
    Values.push_back({0, Decision.guid, TP_PROMOTED});
    Values.push_back({0, 0, Decision.other_target_count});
    writeValueProfile(Call, Values);
    return &DirectCall;
}

void CallEditor::inlineCall(CallBase &Call, Worklist &Pending)
{
    Function *Callee = Call.getCalledFunction();
    if (checkInlining(Call, Callee) != TP_DECISION_DONE)
        return;
    if (Function *Clone = Clones.lookup(Callee))
        Call.setCalledFunction(Clone);
    Function &Caller = *Call.getCaller();
    InlineFunctionInfo Result;
    Result.UpdateProfile = false;
    if (InlineFunction(Call, Result, /*MergeAttributes=*/true).isSuccess())
        append_range(Pending, Result.InlinedCallSites);
    else
        Call.setCalledFunction(Callee);
    limitStackGrowth(Caller);
}

void CallEditor::transformCall(CallBase &Call, ArrayRef<const tp_decision *> Decisions,
                               Worklist &Pending)
{
    const GlobalValue *Callee = getDirectCallee(Call);
    for (const tp_decision *Decision : Decisions) {
        const bool ShouldInline = Decision->inlining == TP_DECISION_DONE;
        if (Callee && ShouldInline && Decision->callee == Table.getIndex(*Callee)) {
            inlineCall(Call, Pending);
            return;
        }
        if (!Callee && Decision->promotion == TP_DECISION_DONE)
            if (CallBase *DirectCall = promoteCall(Call, *Decision); DirectCall && ShouldInline)
                inlineCall(*DirectCall, Pending);
    }
}

void CallEditor::applyDecisions(Function &F, ArrayRef<tp_decision> Decisions)
{
    std::map<uint64_t, SmallVector<const tp_decision *, 1>> DecisionsByInlineStack;
    for (const tp_decision &Decision : Decisions) {
        if (tp_decision_changes_ir(&Decision))
            DecisionsByInlineStack[Decision.inline_stack_hash].push_back(&Decision);
        if (Decision.inlining == TP_DECISION_DONE && Table.getFunction(Decision.callee) == &F)
            getOrCreateClone(F);
    }

    // Inlining moves the rest of the call's block, so the reverse order moves fewest instructions.
    Worklist Pending;
    for (Instruction &I : instructions(F))
        if (CallBase *Call = getProfiledCall(I))
            Pending.push_back(Call);
    while (!Pending.empty()) {
        CallBase *Call = Pending.back();
        Pending.pop_back();
        if (!getProfiledCall(*Call) || !Call->getDebugLoc())
            continue;
        const auto Entry =
            DecisionsByInlineStack.find(FunctionLifter.hashInlineStack(*Call->getDebugLoc()));
        if (Entry != DecisionsByInlineStack.end())
            transformCall(*Call, Entry->second, Pending);
    }
    CalleeInfoCache.erase(&F);
    Analyses.invalidate(F, PreservedAnalyses::none());
}

} // namespace thinprof
