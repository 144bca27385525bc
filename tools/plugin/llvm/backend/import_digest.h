// A digest of what a backend has once it has imported, which replaces the imported modules' whole
// contents in a cache key. docs/internals/cache-keys.md argues that it is complete.
#ifndef TP_TOOLS_PLUGIN_LLVM_BACKEND_IMPORT_DIGEST_H
#define TP_TOOLS_PLUGIN_LLVM_BACKEND_IMPORT_DIGEST_H

#include "llvm/IR/Module.h"
#include "llvm/IR/ModuleSummaryIndex.h"

namespace thinprof
{

// False if a pass after importing would read summaries from `Shard`, or if the command cannot
// replace placeholders in the object of `M`.
bool supportsImportDigest(const llvm::Module &M, const llvm::ModuleSummaryIndex &Shard);

// Gives each imported module the hash TP_PLACEHOLDER_BASE plus its index in `ModuleIds`, whose
// first item is the job's own module. The names of promoted symbols end in that hash.
void assignPlaceholderHashes(llvm::ModuleSummaryIndex &Shard,
                             llvm::ArrayRef<llvm::StringRef> ModuleIds);

// `M` is the module after importing, and `Messages` are the job's diagnostics so far. Returns
// hexadecimal digits.
std::string computeImportDigest(const llvm::Module &M, const llvm::ModuleSummaryIndex &Shard,
                                llvm::StringRef Messages);

} // namespace thinprof

#endif
