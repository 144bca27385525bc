// Keeps the inlining, unrolling and tail duplication that a profile causes from breaking a build.
// The limits are written as attributes, so that LLVM's own passes obey them as well as CallEditor.
#ifndef TP_TOOLS_PLUGIN_LLVM_DUPLICATION_H
#define TP_TOOLS_PLUGIN_LLVM_DUPLICATION_H

#include "llvm/IR/Module.h"

namespace thinprof
{

// Marks inline assembly that defines a symbol `noduplicate` and `convergent`, and calls
// limitStackGrowth() on every definition.
void restrictDuplication(llvm::Module &M);

// If `F` was compiled with -Wframe-larger-than, lowers its "inline-max-stacksize" to what is left
// of that limit. Call it again after inlining into `F`.
void limitStackGrowth(llvm::Function &F);

// The stack that a copy of `F` needs in its caller, without spills and dynamic allocas.
uint64_t getInlinedStackBytes(const llvm::Function &F);

// The conditions for inlining `F` into itself, beyond those for any other callee.
bool isSafeToInlineIntoItself(const llvm::Function &F);

} // namespace thinprof

#endif
