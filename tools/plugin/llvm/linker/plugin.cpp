// The plugin for ld.bfd, gold and mold. LLVMgold.so implements those linkers' plugin interface, but
// has no option that loads a pass plugin or selects another ThinLTO backend. This library loads
// LLVMgold.so, leaves the whole interface to it, and interposes lto::LTO::run() to set those two.
#include "tools/plugin/llvm/compat.h"
#include "tools/plugin/llvm/linker/distributed_backend.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/PluginLoader.h"

#include <dlfcn.h>

using namespace llvm;

namespace
{

// LLVMgold.so passes each -plugin-opt that it does not know to LLVM's parser.
// NOLINTBEGIN(cert-err58-cpp,bugprone-throwing-static-initialization): how options register
cl::opt<std::string> PassPluginPath("linker-pass-plugin", cl::desc("As lld's --load-pass-plugin"));
cl::opt<std::string> JobDirectory("linker-job-directory",
                                  cl::desc("Where to write the distributor's jobs"));
cl::list<std::string> Distributor("linker-distributor",
                                  cl::desc("One argument of the distributor's command"));
// NOLINTEND(cert-err58-cpp,bugprone-throwing-static-initialization)

constexpr int LinkerStatusError = 3; // LDPS_ERR

// The linker loads a plugin with RTLD_LOCAL. In the global scope, this library precedes libLLVM,
// which it depends on, and the pass plugin finds LLVM's symbols there.
bool moveToGlobalScope()
{
    Dl_info Self{};
    return dladdr(&LinkerStatusError, &Self) &&
           dlopen(Self.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
}

} // namespace

// The linker's entry point. `TransferVector` is its array of ld_plugin_tv.
extern "C" int onload(void *TransferVector) // NOLINT(misc-use-internal-linkage)
{
    void *GoldPlugin = moveToGlobalScope() ? dlopen(TP_GOLD_PLUGIN_PATH, RTLD_NOW) : nullptr;
    void *Entry = GoldPlugin ? dlsym(GoldPlugin, "onload") : nullptr;
    if (Entry)
        return reinterpret_cast<decltype(&onload)>(Entry)(TransferVector);
    errs() << "thinprof: error: " << dlerror() << "; install LLVM's gold plugin, or use lld\n";
    return LinkerStatusError;
}

// LLVMgold's cache is not used: its keys omit thinprof's settings, and a hit writes no summaries.
// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is LLVM's
Error lto::LTO::run(AddStreamFn AddStream, FileCache /*Cache*/)
{
    constexpr char MangledName[] =
        "_ZN4llvm3lto3LTO3runESt8functionIFNS_8ExpectedISt10unique_ptrINS_16CachedFileStreamESt14"
        "default_deleteIS5_EEEEjRKNS_5TwineEEENS_9FileCacheE";
    auto *RunInLLVM =
        reinterpret_cast<Error (*)(LTO *, AddStreamFn, FileCache)>(dlsym(RTLD_NEXT, MangledName));
    if (!RunInLLVM)
        return createStringError(Twine("thinprof: ") + dlerror() + "; rebuild it for this LLVM");
    thinprof::addPassPlugin(Conf, PassPluginPath);
    if (!Distributor.empty())
        ThinLTO.Backend =
            thinprof::createDistributedBackend(*&Distributor, JobDirectory, ThinLTO.Backend);
    return RunInLLVM(this, std::move(AddStream), {});
}
