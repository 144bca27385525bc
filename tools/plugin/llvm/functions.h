// Assigns each function of a module the index by which the C core knows it, and describes it.
#ifndef TP_TOOLS_PLUGIN_LLVM_FUNCTIONS_H
#define TP_TOOLS_PLUGIN_LLVM_FUNCTIONS_H

#include "tools/plugin/llvm/core.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Allocator.h"

#include <vector>

namespace thinprof
{

// On each function that prelink handled: the encoded match of every function whose code it holds.
constexpr const char *MatchMetadataKind = "thinprof";

// On a function that prelink never saw, and that postlink may annotate; see unprepared.h.
constexpr const char *UnpreparedMetadataKind = "thinprof.unprepared";
// On an unprepared function that LLVM's sample loader has annotated.
constexpr const char *ForeignMetadataKind = "thinprof.foreign";

// clang sets this on the functions of a file that is compiled with a sample profile.
constexpr const char *SampleProfileAttribute = "use-sample-profile";

// Indexes are assigned by name, so they outlive functions that the optimiser deletes or recreates.
class FunctionTable
{
  public:
    // Reads `M` for the first time. `AllProfiled` is set in a compile without a profile, in which
    // no function has SampleProfileAttribute.
    void scanModule(llvm::Module &M, tp_stage Stage, bool AllProfiled);

    // Reads `M` again after the optimiser has run. Functions without a body then have no flags.
    void rescanDefinitions(llvm::Module &M);

    // For a function that the module does not refer to, but that the link is known to define.
    void markCallable(const llvm::Function &F)
    {
        Declarations[getIndex(F)].flags |= TP_FUNCTION_CALLABLE;
    }

    // Required after the optimiser has run, since it may reuse the memory of a deleted function.
    void clearAddressCache()
    {
        IndexByAddress.clear();
    }

    // Each of these adds the function if the table does not have it yet.
    uint32_t getIndex(llvm::StringRef Name);
    uint32_t getIndex(const llvm::GlobalValue &Value);
    uint32_t getIndex(const llvm::DISubprogram &Subprogram);

    // Null if the module no longer has the function, or had it only in inline stacks.
    llvm::Function *getFunction(uint32_t Index) const
    {
        return Functions[Index];
    }

    const std::vector<tp_declaration> &getDeclarations() const
    {
        return Declarations;
    }

  private:
    void describeFunction(llvm::Function &F, tp_stage Stage, bool AllProfiled);
    void readMatchMetadata(const llvm::Function &F, tp_declaration &Declaration);
    void readProbeChecksums(const llvm::Module &M);

    llvm::StringMap<uint32_t, llvm::BumpPtrAllocator> IndexByName;
    llvm::DenseMap<const void *, uint32_t> IndexByAddress;
    std::vector<llvm::Function *> Functions;
    std::vector<tp_declaration> Declarations;
    llvm::BumpPtrAllocator MatchMetadataAllocator;
};

} // namespace thinprof

#endif
