// thinprof's flags may add -funique-internal-linkage-names, which renames static functions but not
// the references to them in inline assembly, `asm` labels and `weakref` attributes.
#ifndef TP_TOOLS_PLUGIN_LLVM_ASSEMBLY_NAMES_H
#define TP_TOOLS_PLUGIN_LLVM_ASSEMBLY_NAMES_H

#include "llvm/IR/Module.h"

namespace thinprof
{

// Resolves declarations of a former name to the renamed function. Gives each renamed function with
// the `used` attribute a local alias under its former name, if the module's assembly contains that
// name. The alias changes no code.
void restoreAssemblyNames(llvm::Module &M);

} // namespace thinprof

#endif
