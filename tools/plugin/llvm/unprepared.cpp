#include "tools/plugin/llvm/unprepared.h"

#include "tools/plugin/llvm/functions.h"
#include "tools/plugin/llvm/metadata.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;

namespace thinprof
{
namespace
{

constexpr const char *ExcludedMetadataKind = "thinprof.excluded";

bool isUnmarkedDefinition(const Function &F)
{
    return !F.isDeclaration() && !F.hasMetadata(MatchMetadataKind) &&
           !F.hasMetadata(ExcludedMetadataKind);
}

} // namespace

void markExcludedFunctions(Module &M)
{
    for (Function &F : M)
        if (isUnmarkedDefinition(F))
            F.setMetadata(ExcludedMetadataKind, MDNode::get(M.getContext(), {}));
}

// Counts without SampleProfileAttribute come from instrumentation, and are exact.
void markUnpreparedFunctions(Module &M)
{
    MDNode *Marker = MDNode::get(M.getContext(), {});
    for (Function &F : M) {
        const bool HasCounts = F.hasMetadata(LLVMContext::MD_prof);
        if (!isUnmarkedDefinition(F) || (HasCounts && !F.hasFnAttribute(SampleProfileAttribute)))
            continue;
        F.setMetadata(UnpreparedMetadataKind, Marker);
        if (HasCounts)
            F.setMetadata(ForeignMetadataKind, Marker);
    }
}

// A function has a match only if it was compiled with a profile.
void discardPromotionRequests(Module &M)
{
    for (Function &F : M) {
        const MDNode *Matches = F.getMetadata(MatchMetadataKind);
        if (!Matches || Matches->getNumOperands() == 0)
            continue;
        removeAddedNoMerge(F);
        for (Instruction &I : instructions(F))
            if (const auto *Call = dyn_cast<CallBase>(&I); Call && Call->isIndirectCall())
                I.setMetadata(LLVMContext::MD_prof, nullptr);
    }
}

} // namespace thinprof
