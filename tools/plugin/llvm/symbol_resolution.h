// Establishes for which functions a promoted call is safe, whatever the linker and the dynamic
// loader do with their symbols. The comparison that guards the call takes the target's address,
// which must not change the program, and the code behind it may assume the body that LLVM sees.
//
// `dso_local` on a declaration proves nothing: -fno-pic sets it on all of them, and the thin link
// sets it only for in-process backends. So prelink records the facts in a form that importing
// carries: metadata on definitions, and the stubs of prelink/address_stubs.h.
#ifndef TP_TOOLS_PLUGIN_LLVM_SYMBOL_RESOLUTION_H
#define TP_TOOLS_PLUGIN_LLVM_SYMBOL_RESOLUTION_H

#include "tools/plugin/llvm/core.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Module.h"

namespace thinprof
{

// Prelink: marks each definition that no different body can replace.
void markFinalDefinitions(llvm::Module &M);

// Prelink: adds the described stub for `Target`, unless that is not a definition or is weak.
void addAddressStub(llvm::Function &Target, const tp_address_stub &Description);

// Postlink: removes what the attributes of a declared target claim about its body. Importing copies
// them from the definition, but the linker's --wrap or --defsym may substitute another function.
void removeInferredAttributes(llvm::Function &Declaration);

// Postlink's knowledge of one module's symbols.
class SymbolResolution
{
  public:
    // For a compile that emits native code, whose linker has yet to apply --wrap and --defsym. Any
    // external function that is not ODR is then treated as one that can be interposed.
    void assumeRedefinition()
    {
        MayBeRedefined = true;
    }

    // Records the module's own and imported stubs, and erases them.
    void takeAddressStubs(llvm::Module &M);

    // The functions that had a stub, in no particular order.
    auto getStubTargets() const
    {
        return llvm::make_first_range(BodyByStubTarget);
    }

    bool isSafeTarget(const llvm::Function &Target) const;

    // For a safe target that can be interposed: an address that always denotes the body in this
    // link, which the guard must compare as well. Null for any other safe target.
    llvm::GlobalValue *getLocalAddress(llvm::Function &Target);

  private:
    bool isFinalDefinition(const llvm::Function &F) const;

    bool MayBeRedefined = false;
    // The value is an alias of the target if that can be interposed, and otherwise the target.
    llvm::DenseMap<const llvm::Function *, llvm::GlobalValue *> BodyByStubTarget;
};

} // namespace thinprof

#endif
