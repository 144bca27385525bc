// A function that is called through the GOT must exist when the program is loaded, whether or not
// the call runs. So only the standard functions of a hosted executable qualify. If the link defines
// one, the linker turns the call back into a direct one.
#include "tools/plugin/llvm/plt_bypass.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace thinprof
{
namespace
{

// A shared library may leave even a standard function undefined.
bool isForExecutable(const Module &M)
{
    return M.getPICLevel() == PICLevel::NotPIC || M.getPIELevel() != PIELevel::Default;
}

// Other targets cannot relax the call. -ffreestanding disables all library functions, and a
// retpoline would cost more than the PLT.
bool canCallThroughGOT(const Function &F, const TargetLibraryInfo &Library)
{
    const Module &M = *F.getParent();
    const Triple Target(M.getTargetTriple());
    return Target.getArch() == Triple::x86_64 && Target.isOSLinux() && isForExecutable(M) &&
           M.getCodeModel() != CodeModel::Kernel && Library.has(LibFunc_malloc) &&
           !F.getFnAttribute("target-features").getValueAsString().contains("+retpoline");
}

bool isStandardFunction(const Function &Callee, const TargetLibraryInfo &Library)
{
    LibFunc Kind = NotLibFunc;
    if (Library.getLibFunc(Callee, Kind))
        return Library.has(Kind);
    const StringRef Name = Callee.getName();
    return Name.starts_with("_ZSt") || Name.starts_with("_ZNSt") || Name.starts_with("_ZNKSt");
}

// Inline assembly may need a function's address as a constant, which one in the GOT is not.
bool isLibraryFunction(const Function &Callee, const TargetLibraryInfo &Library)
{
    return Callee.isDeclaration() && Callee.hasExternalLinkage() && Callee.hasDefaultVisibility() &&
           isStandardFunction(Callee, Library) && !Callee.hasAddressTaken();
}

// Whether the code generator expands `I` to a call of a function that the IR does not name.
bool becomesLibraryCall(const Instruction &I)
{
    if (const auto *Memory = dyn_cast<MemIntrinsic>(&I))
        return !isa<Constant>(Memory->getLength());
    const auto *Call = dyn_cast<IntrinsicInst>(&I);
    return Call ? is_contained({Intrinsic::sin, Intrinsic::cos, Intrinsic::exp, Intrinsic::exp2,
                                Intrinsic::log, Intrinsic::log2, Intrinsic::log10, Intrinsic::pow},
                               Call->getIntrinsicID())
                : I.getOpcode() == Instruction::FRem;
}

void bypassPLTAt(Instruction &I, const TargetLibraryInfo &Library)
{
    const auto *Call = dyn_cast<CallBase>(&I);
    Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (becomesLibraryCall(I) && !I.getModule()->getModuleFlag("RtLibUseGOT")) {
        I.getModule()->setRtLibUseGOT();
    } else if (Callee && !Callee->hasFnAttribute(Attribute::NonLazyBind) &&
               isLibraryFunction(*Callee, Library)) {
        Callee->addFnAttr(Attribute::NonLazyBind);
        Callee->setDSOLocal(false);
    }
}

} // namespace

void bypassPLT(Function &F, const LiftedFunction &Lifted, const bool *IsSelected,
               const TargetLibraryInfo &Library)
{
    if (!canCallThroughGOT(F, Library))
        return;
    for (const auto &[Index, BB] : enumerate(Lifted.Blocks))
        if (IsSelected[Index])
            for (Instruction &I : *BB)
                bypassPLTAt(I, Library);
}

} // namespace thinprof
