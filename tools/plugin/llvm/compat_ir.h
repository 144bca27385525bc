// The part of compat.h that concerns the IR. It is a separate header so that most of the bridge
// compiles without the headers of the pass builder and of LTO.
//
// A version of LLVM changes the interface behind each function here, as its comment says. The
// bridge uses those interfaces nowhere else.
#ifndef TP_TOOLS_PLUGIN_LLVM_COMPAT_IR_H
#define TP_TOOLS_PLUGIN_LLVM_COMPAT_IR_H

#include "llvm/ADT/DenseSet.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

#include <optional>

#if LLVM_VERSION_MAJOR > 22
#error "the plugin supports LLVM up to 22; port compat.h and compat_ir.h to use a newer version"
#endif

namespace thinprof
{

using GuidSet = llvm::DenseSet<llvm::GlobalValue::GUID>;

// Null unless `I` is a conditional branch. LLVM 23 splits BranchInst into two classes.
inline llvm::Value *getBranchCondition(const llvm::Instruction &I)
{
    const auto *Branch = llvm::dyn_cast<llvm::BranchInst>(&I);
    return Branch && Branch->isConditional() ? Branch->getCondition() : nullptr;
}

// In LLVM 23, an entry count is a plain integer.
inline std::optional<uint64_t> getEntryCount(const llvm::Function &F)
{
    const auto Count = F.getEntryCount();
    return Count ? std::optional(Count->getCount()) : std::nullopt;
}

inline bool hasSamples(const llvm::Function &F)
{
    return getEntryCount(F).value_or(0) > 0;
}

// `Imports` are the functions that the thin link is to import into the module of `F`.
inline void setEntryCount(llvm::Function &F, uint64_t Count, const GuidSet &Imports)
{
    F.setEntryCount(Count, llvm::Function::PCT_Real, &Imports);
}

// In LLVM 22, a language may have a version.
inline bool isWrittenInC(const llvm::DISubprogram &Subprogram)
{
    const auto Language = Subprogram.getUnit()->getSourceLanguage();
#if LLVM_VERSION_MAJOR >= 22
    return Language.hasVersionedName()
               ? Language.getName() == llvm::dwarf::DW_LNAME_C
               : llvm::dwarf::isC(static_cast<llvm::dwarf::SourceLanguage>(Language.getName()));
#else
    return llvm::dwarf::isC(static_cast<llvm::dwarf::SourceLanguage>(Language));
#endif
}

// In LLVM 23, module assembly is a list of fragments.
inline llvm::StringRef getModuleAssembly(const llvm::Module &M)
{
    return M.getModuleInlineAsm();
}

inline void appendModuleAssembly(llvm::Module &M, llvm::StringRef Assembly)
{
    M.appendModuleInlineAsm(Assembly);
}

} // namespace thinprof

#endif
