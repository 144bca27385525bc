// The address map and the block layout of `--layout`. Postlink leaves its requests in metadata, and
// a machine pass carries them out. Only LLVM 22 for x86-64 ELF acts on them.
#ifndef TP_TOOLS_PLUGIN_LLVM_BLOCK_LAYOUT_H
#define TP_TOOLS_PLUGIN_LLVM_BLOCK_LAYOUT_H

#include "tools/plugin/llvm/core.h"

namespace llvm
{
class Module;
}

namespace thinprof
{

// Requests an address map if the module can be recorded, and attaches to each function its counts
// from the session's layout index. Call it after the optimiser, and before tp_session_finish().
tp_status requestBlockLayout(llvm::Module &M, tp_session &Session, tp_error &Error);

} // namespace thinprof

#endif
