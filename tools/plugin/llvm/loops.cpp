#include "tools/plugin/llvm/loops.h"

#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace thinprof
{

// LLVM has no metadata that disables peeling, but stops once it has peeled this many iterations.
constexpr unsigned MaxPeelCount = 7;

void writeLoopOptions(const LoopInfo &Loops, const LiftedFunction &Lifted, const uint8_t *Options)
{
    for (const auto &[Index, BB] : enumerate(Lifted.Blocks)) {
        if (!Options[Index] || !Loops.isLoopHeader(BB))
            continue;
        Loop *L = Loops.getLoopFor(BB);
        if ((Options[Index] & TP_LOOP_NO_VECTORIZE) &&
            hasVectorizeTransformation(L) == TM_Unspecified)
            addStringMetadataToLoop(L, "llvm.loop.vectorize.enable", 0);
        if ((Options[Index] & TP_LOOP_NO_RUNTIME_UNROLL) &&
            hasUnrollTransformation(L) == TM_Unspecified)
            addStringMetadataToLoop(L, "llvm.loop.unroll.runtime.disable", 1);
        if ((Options[Index] & TP_LOOP_NO_PEEL) && hasUnrollTransformation(L) == TM_Unspecified)
            addStringMetadataToLoop(L, "llvm.loop.peeled.count", MaxPeelCount);
    }
}

// Only discriminators that are emitted for profiling, and are not flow-sensitive, encode a factor.
void writeDuplicationFactors(const Function &F, const LiftedFunction &Lifted,
                             const uint8_t *Factors)
{
    if (!F.shouldEmitDebugInfoForProfiling() || EnableFSDiscriminator)
        return;
    for (const auto &[Index, BB] : enumerate(Lifted.Blocks)) {
        if (Factors[Index] < 2)
            continue;
        for (Instruction &I : *BB)
            if (const DILocation *Location = I.getDebugLoc())
                if (auto Multiplied = Location->cloneByMultiplyingDuplicationFactor(Factors[Index]))
                    I.setDebugLoc(*Multiplied);
    }
}

} // namespace thinprof
