// A function is unprepared if prelink never saw it: it comes from another front end, such as rustc,
// or from a clang without the plugin. Postlink matches and annotates such functions itself.
//
// Importing copies functions, not modules, so each state is metadata on the function.
#ifndef TP_TOOLS_PLUGIN_LLVM_UNPREPARED_H
#define TP_TOOLS_PLUGIN_LLVM_UNPREPARED_H

#include "llvm/IR/Module.h"

namespace thinprof
{

// For prelink's output: marks the definitions without match metadata, whose file has opted out of
// the profile, so that no link takes them for unprepared.
void markExcludedFunctions(llvm::Module &M);

// Marks the unprepared definitions that postlink may annotate. Call it before the module is scanned
// and SampleProfileAttribute is removed.
void markUnpreparedFunctions(llvm::Module &M);

// For a link without a profile: removes what prelink left on indirect calls for postlink to
// promote them. LLVM's own promotion would use it without checking that the target is safe.
void discardPromotionRequests(llvm::Module &M);

} // namespace thinprof

#endif
