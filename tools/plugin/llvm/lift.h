// Lifts a function: reduces its IR to a tp_body.
#ifndef TP_TOOLS_PLUGIN_LLVM_LIFT_H
#define TP_TOOLS_PLUGIN_LLVM_LIFT_H

#include "tools/plugin/llvm/functions.h"

#include "llvm/IR/InstrTypes.h"

#include <vector>

namespace thinprof
{

// An instruction that a recording may have values for, and the site that it belongs to.
struct ValueSite {
    llvm::Instruction *Instruction;
    uint32_t Block, Frame;
    uint64_t Location;
};

// The IR objects that a body's block and site indexes stand for.
struct LiftedFunction {
    std::vector<llvm::BasicBlock *> Blocks;
    std::vector<llvm::CallBase *> Calls; // one per site; null if the site is not a call
    std::vector<ValueSite> ValueSites;
};

// Null unless `I` is a call that a profile counts: neither an intrinsic nor inline assembly.
llvm::CallBase *getProfiledCall(llvm::Instruction &I);

// The function that `Call` names, also through an alias; null if the call is indirect.
const llvm::GlobalValue *getDirectCallee(const llvm::CallBase &Call);

class Lifter
{
  public:
    Lifter(FunctionTable &Table, bool UsesProbes) : Table(Table), UsesProbes(UsesProbes)
    {
    }

    // The arrays of `Body` and getEdgeWeights() are valid until the next call.
    LiftedFunction liftFunction(uint32_t FunctionIndex, tp_body &Body);

    const uint32_t *getEdgeWeights() const
    {
        return EdgeWeights.data();
    }

    // The hash of a call's inline stack and location, as tp_inline_stack_hash_extend() defines it.
    uint64_t hashInlineStack(const llvm::DILocation &DebugLocation);

  private:
    using CallSiteKey = std::pair<uint32_t, uint64_t>; // the parent frame, and the location in it

    // What follows from the scope and the inlined-at chain of a debug location.
    struct ScopeInfo {
        const llvm::Metadata *Scope = nullptr, *InlinedAt = nullptr;
        uint32_t Frame = 0;
        unsigned FirstLine = 0; // of the subprogram
    };

    uint64_t getLocation(const llvm::DILocation &DebugLocation, unsigned FirstLine) const;
    uint64_t getSiteLocation(const llvm::DILocation &DebugLocation, unsigned FirstLine) const;
    uint64_t hashInlineStack(const llvm::DILocation &DebugLocation, uint64_t Location);
    uint32_t getFrame(const llvm::DISubprogram &Subprogram, const llvm::DILocation *InlinedAt);
    const ScopeInfo &getScopeInfo(const llvm::DILocation &DebugLocation);
    tp_site makeSite(const llvm::Instruction &I, tp_site_kind Kind);
    void eraseSite(size_t Index);
    void addSite(tp_site Site, llvm::CallBase *Call);
    void addCall(llvm::CallBase &Call);
    void addInstruction(llvm::Instruction &I);
    void addValueSite(llvm::Instruction &I);
    void addTerminator(const llvm::Instruction &Terminator);
    void resolveEdgeTargets();
    void resetState();
    tp_body makeBody(const llvm::Function &F);

    FunctionTable &Table;
    const bool UsesProbes;

    LiftedFunction Lifted;
    ScopeInfo LastScope; // adjacent instructions mostly share it
    uint32_t InstructionCount = 0;
    std::vector<tp_frame> Frames;
    std::vector<tp_block> Blocks;
    std::vector<tp_edge> Edges;
    std::vector<uint32_t> EdgeWeights;
    std::vector<const llvm::BasicBlock *> EdgeTargets;
    std::vector<tp_site> Sites;
    std::vector<tp_value_profile_entry> Values;
    llvm::DenseMap<std::pair<const void *, const void *>, uint32_t> FrameByScope;
    llvm::DenseMap<std::pair<CallSiteKey, uint32_t>, uint32_t> FrameByCallSite;
};

} // namespace thinprof

#endif
