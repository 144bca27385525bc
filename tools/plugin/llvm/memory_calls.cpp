// LLVM's PGOMemOPSizeOpt runs only with instrumented profiles, and handles neither memmove nor
// ranges of sizes. Here each case tests the size and falls back to the next, and the last to the
// original call.
#include "tools/plugin/llvm/memory_calls.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Operator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace thinprof
{
namespace
{

// The size is the third argument of all five functions.
constexpr unsigned SizeArgument = 2;
// Of phis and selects between a comparison's result and its test, as in std::string::compare().
constexpr unsigned MaxUseDepth = 3;

bool isSignTest(const User &Use)
{
    const auto *Operand =
        isa<ICmpInst, BinaryOperator>(Use) ? dyn_cast<ConstantInt>(Use.getOperand(1)) : nullptr;
    if (!Operand)
        return false;
    if (isa<LShrOperator, AShrOperator>(Use))
        return Operand->equalsInt(Operand->getBitWidth() - 1);
    const auto *Compare = dyn_cast<ICmpInst>(&Use);
    return Compare && (Operand->isZero() ||
                       (Operand->isOne() && Compare->getPredicate() == CmpInst::ICMP_SLT) ||
                       (Operand->isMinusOne() && Compare->getPredicate() == CmpInst::ICMP_SGT));
}

bool isZeroTest(const User &Use)
{
    const auto *Compare = dyn_cast<ICmpInst>(&Use);
    return Compare && Compare->isEquality() && isSignTest(Use);
}

bool isOnlyUsedIn(const Value &Result, function_ref<bool(const User &)> IsTest, unsigned Depth = 0)
{
    return all_of(Result.users(), [&](const User *Use) {
        return isa<PHINode, SelectInst>(Use)
                   ? Depth < MaxUseDepth && isOnlyUsedIn(*Use, IsTest, Depth + 1)
                   : IsTest(*Use);
    });
}

// glibc's memcmp and bcmp return a difference of bytes. The code generator's expansion keeps only
// its sign for memcmp, and only whether it is zero for bcmp.
bool isExpandableComparison(const CallInst &Call, const TargetLibraryInfo &Library)
{
    LibFunc Function = NotLibFunc;
    return Library.getLibFunc(Call, Function) && Library.has(Function) &&
           ((Function == LibFunc_memcmp && isOnlyUsedIn(Call, isSignTest)) ||
            (Function == LibFunc_bcmp && isOnlyUsedIn(Call, isZeroTest)));
}

// Null if `Call` is not a call of a memory function that may be specialised.
const tp_size_cases *selectCases(const CallInst &Call, const tp_value_edit &Edit,
                                 const TargetLibraryInfo &Library)
{
    if (const auto *Intrinsic = dyn_cast<MemIntrinsic>(&Call))
        return isa<MemTransferInst, MemSetInst>(Call) && !Intrinsic->isVolatile()
                   ? &Edit.write_cases
                   : nullptr;
    return isExpandableComparison(Call, Library) ? &Edit.compare_cases : nullptr;
}

// Without LTO the sanitizers instrument the code after this edit. They would miss overlapping
// regions, and ThreadSanitizer ignores an access of more than 16 bytes.
bool isSanitized(const Function &F)
{
    constexpr Attribute::AttrKind Kinds[] = {Attribute::SanitizeAddress,
                                             Attribute::SanitizeHWAddress,
                                             Attribute::SanitizeMemory, Attribute::SanitizeThread};
    return any_of(Kinds, [&](Attribute::AttrKind Kind) { return F.hasFnAttribute(Kind); });
}

// An alloca that leaves the entry block becomes dynamic.
bool canSplitBlock(const CallInst &Call)
{
    return !Call.isMustTailCall() &&
           none_of(make_range(Call.getIterator(), Call.getParent()->end()),
                   [](const Instruction &I) { return isa<AllocaInst>(I); });
}

// The offsets of a case's accesses.
SmallVector<Value *, 2> emitOffsets(IRBuilder<> &Builder, Value *Size, const tp_size_case &Case)
{
    SmallVector<Value *, 2> Offsets;
    if (Case.max_bytes > 0)
        Offsets.push_back(ConstantInt::get(Size->getType(), 0));
    if (Case.max_bytes > Case.access_bytes)
        Offsets.push_back(
            Builder.CreateSub(Size, ConstantInt::get(Size->getType(), Case.access_bytes)));
    return Offsets;
}

// All loads precede the stores, so the two regions may overlap.
void emitTransfer(IRBuilder<> &Builder, const MemTransferInst &Call, ArrayRef<Value *> Offsets,
                  uint32_t AccessBytes)
{
    SmallVector<Value *, 2> Parts;
    for (Value *Offset : Offsets)
        Parts.push_back(Builder.CreateAlignedLoad(Builder.getIntNTy(AccessBytes * CHAR_BIT),
                                                  Builder.CreatePtrAdd(Call.getRawSource(), Offset),
                                                  Align(1)));
    for (const auto &[Part, Offset] : zip(Parts, Offsets))
        Builder.CreateAlignedStore(Part, Builder.CreatePtrAdd(Call.getRawDest(), Offset), Align(1));
}

// Returns the call's result for this case, or null if it has none.
Value *emitCase(IRBuilder<> &Builder, CallInst &Call, const tp_size_case &Case)
{
    Value *Size = Call.getArgOperand(SizeArgument);
    if (Case.min_bytes == Case.max_bytes)
        Size = ConstantInt::get(Size->getType(), Case.min_bytes);
    if (const auto *Transfer = dyn_cast<MemTransferInst>(&Call)) {
        emitTransfer(Builder, *Transfer, emitOffsets(Builder, Size, Case), Case.access_bytes);
        return nullptr;
    }
    if (const auto *Set = dyn_cast<MemSetInst>(&Call)) {
        for (Value *Offset : emitOffsets(Builder, Size, Case))
            Builder.CreateMemSet(Builder.CreatePtrAdd(Set->getRawDest(), Offset), Set->getValue(),
                                 Case.access_bytes, Align(1));
        return nullptr;
    }
    // The code generator expands a comparison of constant size.
    auto *Comparison = cast<CallInst>(Builder.Insert(Call.clone()));
    Comparison->setArgOperand(SizeArgument, Size);
    return Comparison;
}

Value *emitSizeTest(CallInst &Call, const tp_size_case &Case)
{
    IRBuilder<> Builder(&Call);
    Value *Size = Call.getArgOperand(SizeArgument);
    Constant *Minimum = ConstantInt::get(Size->getType(), Case.min_bytes);
    if (Case.min_bytes == Case.max_bytes)
        return Builder.CreateICmpEQ(Size, Minimum);
    return Builder.CreateICmpULE(
        Builder.CreateSub(Size, Minimum),
        ConstantInt::get(Size->getType(), Case.max_bytes - Case.min_bytes));
}

void mergeResults(CallInst &Call, Instruction &CaseResult)
{
    BasicBlock *Join = Call.getParent()->getSingleSuccessor();
    PHINode *Result = PHINode::Create(Call.getType(), 2, "", Join->begin());
    Call.replaceAllUsesWith(Result);
    Result->addIncoming(&CaseResult, CaseResult.getParent());
    Result->addIncoming(&Call, Call.getParent());
}

void addCase(CallInst &Call, const tp_size_case &Case)
{
    BasicBlock *Head = Call.getParent();
    Instruction *Terminator = Head->getTerminator();
    Instruction *CaseEnd = nullptr;
    Instruction *FallbackEnd = nullptr;
    SplitBlockAndInsertIfThenElse(emitSizeTest(Call, Case), Call.getIterator(), &CaseEnd,
                                  &FallbackEnd,
                                  MDBuilder(Call.getContext()).createBranchWeights(Case.weights));
    // This metadata describes the start of the block.
    Head->getTerminator()->copyMetadata(*Terminator, LLVMContext::MD_irr_loop);
    Terminator->setMetadata(LLVMContext::MD_irr_loop, nullptr);
    Call.moveBefore(*FallbackEnd->getParent(), FallbackEnd->getIterator());
    IRBuilder<> Builder(CaseEnd);
    Builder.SetCurrentDebugLocation(Call.getDebugLoc());
    if (Value *Result = emitCase(Builder, Call, Case))
        mergeResults(Call, *cast<Instruction>(Result));
}

} // namespace

bool specializeMemoryCall(CallInst &Call, const tp_value_edit &Edit,
                          const TargetLibraryInfo &Library)
{
    const tp_size_cases *Cases = selectCases(Call, Edit, Library);
    if (!Cases || Cases->count == 0 || isa<Constant>(Call.getArgOperand(SizeArgument)) ||
        Call.getFunction()->hasOptSize() || isSanitized(*Call.getFunction()) ||
        !canSplitBlock(Call))
        return false;
    for (const tp_size_case &Case : ArrayRef(Cases->items, Cases->count))
        addCase(Call, Case);
    return true;
}

} // namespace thinprof
