// The data that an object carries from one stage to the next.
//
// Prelink registers an undefined function, the postlink guard, as a constructor, so a link without
// postlink fails with an error that shows the function's name, which gives the remedy. The stage
// payload is metadata of that declaration, which importing never copies. For full LTO it is named
// metadata, which the linker concatenates. Match metadata is attached to each function, and so is
// imported with it.
#ifndef TP_TOOLS_PLUGIN_LLVM_EMBEDDED_DATA_H
#define TP_TOOLS_PLUGIN_LLVM_EMBEDDED_DATA_H

#include "tools/plugin/llvm/functions.h"

#include "llvm/ADT/ArrayRef.h"

namespace thinprof
{

void addPostlinkGuard(llvm::Module &M, llvm::StringRef Payload, tp_pipeline Pipeline);

bool hasPostlinkGuard(const llvm::Module &M);

// Returns the concatenated payloads of the objects that `M` consists of; empty without a guard.
std::string removePostlinkGuard(llvm::Module &M);

// Whether another annotator compiled `M`. It then keeps its ProfileSummary and LLVM's promotion.
bool isForeignModule(const llvm::Module &M);

// Gives `F` the match metadata and the imports of every function whose code it now holds.
// `Outputs` is indexed like `Table`, and is empty if no function has a match.
void attachMatchMetadata(llvm::Function &F, FunctionTable &Table,
                         llvm::ArrayRef<tp_function_output> Outputs);

// Removes the working directory from debug locations that exist only for the profile.
void removeCompilationDirectory(llvm::Module &M);

// Puts `Payload` into the native object's section TP_SUMMARIES_SECTION, which is not loaded.
// Without LTO the section has SHF_EXCLUDE, so that no linker copies it into a program. Other
// formats than ELF get no section.
void embedPayloadSection(llvm::Module &M, llvm::StringRef Payload, tp_pipeline Pipeline);

} // namespace thinprof

#endif
