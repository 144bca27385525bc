#include "tools/plugin/llvm/assembly_names.h"

#include "tools/plugin/llvm/compat_ir.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace thinprof
{
namespace
{

constexpr StringLiteral UniqueSuffix = ".__uniq.";

SmallVector<Function *> collectRenamedUsedFunctions(const Module &M)
{
    SmallVector<GlobalValue *> UsedValues;
    for (const bool IsCompilerUsed : {false, true})
        collectUsedGlobalVariables(M, UsedValues, IsCompilerUsed);
    SmallVector<Function *> Functions;
    for (GlobalValue *Value : UsedValues)
        if (auto *F = dyn_cast<Function>(Value); F && F->getName().contains(UniqueSuffix))
            Functions.push_back(F);
    return Functions;
}

// In C, the flag also mangles the name.
StringRef getFormerName(const Function &F)
{
    const DISubprogram *Subprogram = F.getSubprogram();
    return Subprogram && isWrittenInC(*Subprogram) ? Subprogram->getName()
                                                   : F.getName().split(UniqueSuffix).first;
}

std::string concatenateAssembly(const Module &M)
{
    std::string Assembly = getModuleAssembly(M).str();
    for (const Function &F : M)
        for (const Instruction &I : instructions(F))
            if (const auto *Call = dyn_cast<CallBase>(&I); Call && Call->isInlineAsm())
                Assembly += cast<InlineAsm>(Call->getCalledOperand())->getAsmString();
    return Assembly;
}

// A `weakref` attribute or an `asm` label has become a declaration of the former name.
void resolveDeclarations(Module &M)
{
    SmallVector<Function *> Declarations;
    for (Function &F : M) {
        if (!F.hasLocalLinkage() || !F.getName().contains(UniqueSuffix))
            continue;
        Function *Declaration = M.getFunction(getFormerName(F));
        if (Declaration && Declaration->isDeclaration() && !Declaration->use_empty()) {
            Declaration->replaceAllUsesWith(&F);
            Declarations.push_back(Declaration);
        }
    }
    for (Function *Declaration : Declarations)
        Declaration->eraseFromParent();
}

} // namespace

void restoreAssemblyNames(Module &M)
{
    resolveDeclarations(M);
    const SmallVector<Function *> Functions = collectRenamedUsedFunctions(M);
    const std::string Assembly = Functions.empty() ? "" : concatenateAssembly(M);
    SmallVector<GlobalValue *> Aliases;
    for (Function *F : Functions)
        if (const StringRef Name = getFormerName(*F);
            Assembly.contains(Name) && !M.getNamedValue(Name))
            Aliases.push_back(GlobalAlias::create(GlobalValue::InternalLinkage, Name, F));
    if (!Aliases.empty())
        appendToCompilerUsed(M, Aliases);
}

} // namespace thinprof
