// A ThinLTO backend that hands its jobs to `thinprof distribute`. Unlike LLVM's DTLTO backend, it
// does not require a module's identifier to name a file, so archive members keep their names.
#ifndef TP_TOOLS_PLUGIN_LLVM_LINKER_DISTRIBUTED_BACKEND_H
#define TP_TOOLS_PLUGIN_LLVM_LINKER_DISTRIBUTED_BACKEND_H

#include "llvm/LTO/LTO.h"

namespace thinprof
{

// The backend writes its jobs to `Directory`, and runs `Command`. If that declines them, they run
// on `Fallback`. `Command` and `Directory` must outlive the link.
llvm::lto::ThinBackend createDistributedBackend(llvm::ArrayRef<std::string> Command,
                                                llvm::StringRef Directory,
                                                const llvm::lto::ThinBackend &Fallback);

} // namespace thinprof

#endif
