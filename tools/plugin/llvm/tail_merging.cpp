// Branch folding merges equal tails of blocks whatever their counts, which saves a few bytes and
// adds a taken jump to all but one of the blocks. It stops at an instruction with the NoMerge flag,
// but the IR can request that flag only for calls. A machine pass therefore sets it, just before
// branch folding, in the functions that the late annotation has marked.
#include "tools/plugin/llvm/tail_merging.h"

#include "llvm/Config/llvm-config.h"

#if LLVM_VERSION_MAJOR >= 21
#include "llvm/CodeGen/MachineBlockFrequencyInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#endif

using namespace llvm;

namespace thinprof
{
namespace
{

constexpr const char *MinCountAttribute = "thinprof-min-unmerged-count";

#if LLVM_VERSION_MAJOR >= 21
struct KeepHotTailsPass : MachineFunctionPass {
    static inline char ID = 0;

    KeepHotTailsPass() : MachineFunctionPass(ID)
    {
    }

    // Branch folding needs the same frequencies, so they are not computed once more.
    void getAnalysisUsage(AnalysisUsage &Usage) const override
    {
        Usage.addRequired<MachineBlockFrequencyInfoWrapperPass>();
        Usage.setPreservesAll();
        MachineFunctionPass::getAnalysisUsage(Usage);
    }

    bool runOnMachineFunction(MachineFunction &MF) override
    {
        const uint64_t MinCount = MF.getFunction().getFnAttributeAsParsedInteger(MinCountAttribute);
        if (MinCount == 0)
            return false;
        const auto &Frequencies = getAnalysis<MachineBlockFrequencyInfoWrapperPass>().getMBFI();
        for (MachineBasicBlock &MBB : MF)
            if (Frequencies.getBlockProfileCount(&MBB).value_or(0) >= MinCount)
                for (MachineInstr &MI : MBB)
                    MI.setFlag(MachineInstr::NoMerge);
        return true;
    }
};

// NOLINTBEGIN(cert-err58-cpp,bugprone-throwing-static-initialization): how machine passes register
const RegisterPass<KeepHotTailsPass> HotTailsRegistration("thinprof-keep-hot-tails",
                                                          "thinprof-keep-hot-tails");
const RegisterTargetPassConfigCallback HotTailsExtension([](TargetMachine &, PassManagerBase &,
                                                            TargetPassConfig *Config) {
    Config->insertPass(&MachineLateInstrsCleanupID, &KeepHotTailsPass::ID);
});
// NOLINTEND(cert-err58-cpp,bugprone-throwing-static-initialization)
#endif

} // namespace

void restrictTailMerging(Function &F, uint64_t MinCount)
{
    F.addFnAttr(MinCountAttribute, std::to_string(MinCount));
}

} // namespace thinprof
