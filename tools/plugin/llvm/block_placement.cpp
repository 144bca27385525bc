// A machine pass that follows LLVM's block placement, in the functions that the late annotation has
// marked. It computes their frequencies again, since LLVM's tail duplication does not update them,
// and applies the layout that postlink/block_placement.h chooses.
#include "tools/plugin/llvm/block_placement.h"

#include "llvm/Config/llvm-config.h"

#if LLVM_VERSION_MAJOR >= 21
#include "tools/plugin/llvm/machine_blocks.h"

#include "llvm/CodeGen/MachineBlockFrequencyInfo.h"
#include "llvm/CodeGen/MachineBranchProbabilityInfo.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

extern "C" {
#include "postlink/block_placement.h"
}
#endif

using namespace llvm;

namespace thinprof
{
namespace
{

constexpr const char *SavedCountAttribute = "thinprof-min-saved-branch-count";

#if LLVM_VERSION_MAJOR >= 21
// -enable-ext-tsp-block-placement=false disables our ext-TSP as well as LLVM's.
bool isPlacementRequested(const MachineFunction &MF)
{
    if (!MF.getFunction().hasFnAttribute(SavedCountAttribute))
        return false;
    const auto *Option = static_cast<const cl::opt<bool> *>(
        cl::getRegisteredOptions().lookup("enable-ext-tsp-block-placement"));
    return !Option || Option->getNumOccurrences() == 0 || Option->getValue();
}

// Only x86 repairs the unwind table for any order of blocks. LLVM's CFIFixup, which AArch64 and
// RISC-V use, assumes that a shrink-wrapped prologue precedes every block that has a frame.
bool dependsOnPrologueOrder(const MachineFunction &MF)
{
    const auto IsPrologue = [](const MachineInstr &MI) {
        return MI.getFlag(MachineInstr::FrameSetup) && !MI.isMetaInstruction();
    };
    return !MF.getTarget().getTargetTriple().isX86() &&
           any_of(drop_begin(MF),
                  [&](const MachineBasicBlock &MBB) { return any_of(MBB, IsPrologue); });
}

struct BlockPlacementPass : MachineFunctionPass {
    static inline char ID = 0;

    BlockPlacementPass() : MachineFunctionPass(ID)
    {
    }

    // Loops and frequencies are not required here, so that unmarked functions do not pay for them.
    void getAnalysisUsage(AnalysisUsage &Usage) const override
    {
        Usage.addRequired<MachineBranchProbabilityInfoWrapperPass>();
        MachineFunctionPass::getAnalysisUsage(Usage);
    }

    bool runOnMachineFunction(MachineFunction &MF) override
    {
        if (MF.size() < 3 || !isPlacementRequested(MF) || skipFunction(MF.getFunction()) ||
            dependsOnPrologueOrder(MF))
            return false;
        MF.RenumberBlocks();
        MachineDominatorTree Dominators(MF);
        MachineLoopInfo Loops(Dominators);
        const MachineBlockFrequencyInfo Frequencies(
            MF, getAnalysis<MachineBranchProbabilityInfoWrapperPass>().getMBPI(), Loops);
        MachineBlocks Blocks(MF);
        Blocks.setEstimatedCounts(Frequencies);
        tp_machine_function &Function = Blocks.describe();
        const uint64_t MinSavedCount =
            MF.getFunction().getFnAttributeAsParsedInteger(SavedCountAttribute);
        tp_error Error;
        if (tp_block_placement_compute(&Function, static_cast<double>(MinSavedCount), &Error) !=
            TP_OK)
            report_fatal_error(Twine("thinprof: ") + Error.message, /*gen_crash_diag=*/false);
        Blocks.applyPlacement();
        MF.RenumberBlocks();
        return true;
    }
};

// Tail duplication makes loops irreducible, above all that of an interpreter with computed gotos.
// LLVM assumes that the headers of such a loop are equally hot unless they have weights. This pass
// runs before the duplication, and gives each block its present frequency as that weight.
struct HeaderWeightsPass : MachineFunctionPass {
    static inline char ID = 0;

    HeaderWeightsPass() : MachineFunctionPass(ID)
    {
    }

    // Branch folding needs the same analyses, so they are not computed once more.
    void getAnalysisUsage(AnalysisUsage &Usage) const override
    {
        Usage.addRequired<MachineBlockFrequencyInfoWrapperPass>();
        Usage.addRequired<MachineLoopInfoWrapperPass>();
        Usage.setPreservesAll();
        MachineFunctionPass::getAnalysisUsage(Usage);
    }

    bool runOnMachineFunction(MachineFunction &MF) override
    {
        if (!isPlacementRequested(MF))
            return false;
        for (MachineBasicBlock &MBB : MF)
            MBB.setIrrLoopHeaderWeight(sumEntries(MBB).getFrequency());
        return true;
    }

    // LLVM treats a natural loop as one node, so the weight of its header excludes the back edges.
    [[nodiscard]] BlockFrequency sumEntries(const MachineBasicBlock &MBB) const
    {
        const auto &Frequencies = getAnalysis<MachineBlockFrequencyInfoWrapperPass>().getMBFI();
        const MachineLoop *Loop =
            getAnalysis<MachineLoopInfoWrapperPass>().getLI().getLoopFor(&MBB);
        if (!Loop || Loop->getHeader() != &MBB)
            return Frequencies.getBlockFreq(&MBB);
        BlockFrequency Sum;
        for (const MachineBasicBlock *Source : MBB.predecessors())
            if (!Loop->contains(Source))
                Sum += Frequencies.getBlockFreq(Source) *
                       Frequencies.getMBPI()->getEdgeProbability(Source, &MBB);
        return Sum;
    }
};

// NOLINTBEGIN(cert-err58-cpp,bugprone-throwing-static-initialization): how machine passes register
const RegisterPass<HeaderWeightsPass> HeaderWeightsRegistration("thinprof-header-weights",
                                                                "thinprof-header-weights");
const RegisterPass<BlockPlacementPass> PlacementRegistration("thinprof-block-placement",
                                                             "thinprof-block-placement");
const RegisterTargetPassConfigCallback PlacementExtension([](TargetMachine &, PassManagerBase &,
                                                             TargetPassConfig *Config) {
    Config->insertPass(&MachineLateInstrsCleanupID, &HeaderWeightsPass::ID);
    Config->insertPass(&MachineBlockPlacementID, &BlockPlacementPass::ID);
});
// NOLINTEND(cert-err58-cpp,bugprone-throwing-static-initialization)
#endif

} // namespace

void requestBlockPlacement(Function &F, uint64_t MinSavedBranchCount)
{
    F.addFnAttr(SavedCountAttribute, std::to_string(MinSavedBranchCount));
}

} // namespace thinprof
