#include "tools/plugin/llvm/section_liveness.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace thinprof
{
namespace
{

// Whether the code generator may expand `I` to a call into libm or libatomic.
bool needsOptionalLibrary(const Instruction &I)
{
    if (!I.isAtomic() || isa<FenceInst>(I))
        return I.getOpcode() == Instruction::FRem;
    const DataLayout &Layout = I.getDataLayout();
    const Value *Accessed = isa<AtomicCmpXchgInst>(I) ? I.getOperand(1)
                            : isa<StoreInst>(I)       ? I.getOperand(0)
                                                      : &I;
    return Layout.getTypeStoreSize(Accessed->getType()) > Layout.getPointerSize();
}

// Inline assembly may name any symbol, and another object may replace a weak definition.
bool isExternal(const Value &V)
{
    if (const auto *I = dyn_cast<Instruction>(&V))
        return needsOptionalLibrary(*I);
    if (const auto *Assembly = dyn_cast<InlineAsm>(&V))
        return !Assembly->getAsmString().empty();
    const auto *Global = dyn_cast<GlobalValue>(&V);
    return Global && (Global->isDeclarationForLinker() ||
                      GlobalValue::isInterposableLinkage(Global->getLinkage()));
}

// A link has libm and libatomic only on request. Most of libm takes floating-point arguments.
bool isInEveryLink(const Value &V, const TargetLibraryInfo &Library)
{
    const auto *F = dyn_cast<Function>(&V);
    if (!F || F->getName().starts_with("__atomic_") ||
        is_contained({"nan", "nanf", "nanl", "cabs", "cabsf", "cabsl"}, F->getName()))
        return false;
    if (any_of(F->args(), [](const Argument &A) { return A.getType()->isFPOrFPVectorTy(); }))
        return is_contained({Intrinsic::fabs, Intrinsic::fmuladd}, F->getIntrinsicID());
    LibFunc Kind = NotLibFunc;
    return F->isIntrinsic() || (Library.getLibFunc(*F, Kind) && Library.has(Kind));
}

} // namespace

// The constants and inline assembly that a function's code or a constant has as operands, and the
// instructions that stand for an external symbol.
ArrayRef<const Value *> SectionLiveness::getReferences(const Value &V)
{
    auto [Entry, Inserted] = ReferenceCache.try_emplace(&V);
    if (!Inserted || isExternal(V) || !isa<User>(V))
        return Entry->second;
    SetVector<const Value *, std::vector<const Value *>> References;
    auto AddOperands = [&](const User &U) {
        for (const Value *Operand : U.operand_values())
            if (isa<Constant, InlineAsm>(Operand) && !isa<ConstantData>(Operand))
                References.insert(Operand);
    };
    AddOperands(cast<User>(V));
    if (const auto *F = dyn_cast<Function>(&V))
        for (const Instruction &I : instructions(*F)) {
            AddOperands(I);
            if (isExternal(I))
                References.insert(&I);
        }
    return Entry->second = References.takeVector();
}

// `Root` may be null.
void SectionLiveness::addReachable(const Value *Root, ValueSet &Reachable)
{
    for (SmallVector<const Value *> Pending = {Root}; !Pending.empty();)
        if (const Value *V = Pending.pop_back_val(); V && Reachable.insert(V).second)
            append_range(Pending, getReferences(*V));
}

bool SectionLiveness::addsExternalReference(const Function &Caller, const Function &Target,
                                            const TargetLibraryInfo &Library)
{
    if (std::exchange(LastCaller, &Caller) != &Caller) {
        LiveWithLastCaller.clear();
        addReachable(&Caller, LiveWithLastCaller);
        for (const char *Root : {"main", "llvm.global_ctors", "llvm.global_dtors", "llvm.used"})
            addReachable(Caller.getParent()->getNamedValue(Root), LiveWithLastCaller);
    }
    ValueSet Reachable;
    if (!LiveWithLastCaller.contains(&Target))
        addReachable(&Target, Reachable);
    return any_of(Reachable, [&](const Value *V) {
        return isExternal(*V) && !LiveWithLastCaller.contains(V) && !isInEveryLink(*V, Library);
    });
}

} // namespace thinprof
