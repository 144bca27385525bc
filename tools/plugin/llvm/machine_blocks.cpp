#include "tools/plugin/llvm/machine_blocks.h"

#include "tools/plugin/llvm/core.h"

#include "llvm/CodeGen/BasicBlockSectionUtils.h"
#include "llvm/CodeGen/MachineBranchProbabilityInfo.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/TailDuplicator.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/CodeLayout.h"

#include <numeric>

using namespace llvm;

namespace thinprof
{
namespace
{

uint64_t hashName(StringRef Name)
{
    const auto [Original, CloneSuffix] = tp_name_remove_link_suffixes(toSpan(Name));
    return xxh3_64bits(toStringRef(Original)) +
           (CloneSuffix.size ? xxh3_64bits(toStringRef(CloneSuffix)) : 0);
}

// Private symbols, such as those of string literals, are numbered throughout the module.
uint64_t hashOperand(const MachineOperand &Operand)
{
    if (Operand.isReg())
        return Operand.getReg().id();
    if (Operand.isImm())
        return Operand.getImm();
    if (Operand.isMBB())
        return Operand.getMBB()->getNumber();
    if (Operand.isGlobal() && isa<Function>(Operand.getGlobal()))
        return hashName(Operand.getGlobal()->getName());
    return Operand.getType();
}

bool hasInstruction(const MachineFunction &MF, function_ref<bool(const MachineInstr &)> Predicate)
{
    return any_of(MF, [&](const MachineBasicBlock &MBB) { return any_of(MBB, Predicate); });
}

// These may be described by their distance from the function's entry or from one another, which the
// assembler cannot compute across sections.
bool needsSingleSection(const MachineInstr &MI)
{
    return MI.isInlineAsm() || MI.getPCSections() ||
           is_contained({TargetOpcode::STACKMAP, TargetOpcode::PATCHPOINT, TargetOpcode::STATEPOINT,
                         TargetOpcode::FAULTING_OP, TargetOpcode::PSEUDO_PROBE},
                        MI.getOpcode());
}

bool canSplitFunction(const MachineFunction &MF)
{
    const Function &F = MF.getFunction();
    return !F.hasSection() && !F.hasGC() && !MF.shouldSplitStack() &&
           !F.hasMetadata(LLVMContext::MD_pcsections) && !hasInstruction(MF, needsSingleSection);
}

void orderNodes(const tp_weighted_graph *Graph, uint64_t *Order)
{
    if (Graph->node_count < 3) { // the algorithm's minimum
        std::iota(Order, Order + Graph->node_count, 0);
        return;
    }
    std::vector<codelayout::EdgeCount> Edges;
    for (const tp_weighted_edge &Edge : ArrayRef(Graph->edges, Graph->edge_count))
        Edges.push_back({Edge.source, Edge.target, Edge.count});
    copy(codelayout::computeExtTspLayout({Graph->sizes_bytes, Graph->node_count},
                                         {Graph->counts, Graph->node_count}, Edges),
         Order);
}

// A successor without another predecessor would be deleted.
bool duplicateSuccessor(void *Self, uint32_t BlockIndex)
{
    auto &MF = *static_cast<MachineFunction *>(Self);
    MachineBasicBlock *Source = MF.getBlockNumbered(BlockIndex);
    MachineBasicBlock *Tail = *Source->succ_begin();
    const MachineBranchProbabilityInfo Probabilities;
    TailDuplicator Duplicator;
    Duplicator.initMF(MF, /*PreRegAlloc=*/false, &Probabilities, /*MBFI=*/nullptr, /*PSI=*/nullptr,
                      /*LayoutMode=*/true, /*TailDupSize=*/UINT_MAX);
    SmallVector<MachineBasicBlock *, 1> Sources = {Source};
    return !MF.getFunction().hasOptSize() && Tail->pred_size() > 1 &&
           Duplicator.shouldTailDuplicate(/*IsSimple=*/false, *Tail) &&
           Duplicator.tailDuplicateAndUpdate(/*IsSimple=*/false, Tail, Source, nullptr, nullptr,
                                             &Sources);
}

// An alignment above the target's own was requested for a loop in the source.
bool hasRequestedAlignment(const MachineBasicBlock &MBB)
{
    return MBB.getAlignment() >
           MBB.getParent()->getSubtarget().getTargetLowering()->getPrefLoopAlignment();
}

// Another block may have become the first of its loop.
void moveRequestedAlignments(MachineFunction &MF)
{
    if (none_of(MF, hasRequestedAlignment))
        return;
    MachineDominatorTree Dominators(MF);
    const MachineLoopInfo Loops(Dominators);
    for (MachineBasicBlock &MBB : MF) {
        MachineLoop *Loop = Loops.getLoopFor(&MBB);
        if (!Loop || !hasRequestedAlignment(MBB))
            continue;
        const Align Alignment = MBB.getAlignment();
        MBB.setAlignment(Align());
        Loop->getTopBlock()->setAlignment(Alignment);
    }
}

void setAlignment(MachineBasicBlock &MBB, bool IsAligned, MaybeAlign Alignment)
{
    const MachineFunction &MF = *MBB.getParent();
    const TargetLowering &Lowering = *MF.getSubtarget().getTargetLowering();
    if (hasRequestedAlignment(MBB))
        return;
    if (IsAligned && !MF.getFunction().hasOptSize())
        MBB.setAlignment(Alignment.value_or(Lowering.getPrefLoopAlignment()),
                         Lowering.getMaxPermittedBytesForAlignment(&MBB));
    else
        MBB.setAlignment(Align());
}

void repairTerminator(MachineBasicBlock &MBB, MachineBasicBlock *PreviousFallThrough)
{
    const TargetInstrInfo &TII = *MBB.getParent()->getSubtarget().getInstrInfo();
    if (PreviousFallThrough && !MBB.isLayoutSuccessor(PreviousFallThrough))
        TII.insertUnconditionalBranch(MBB, PreviousFallThrough, MBB.findBranchDebugLoc());
    MachineBasicBlock *First = nullptr, *Second = nullptr;
    SmallVector<MachineOperand, 4> Condition;
    if (!TII.analyzeBranch(MBB, First, Second, Condition))
        MBB.updateTerminator(PreviousFallThrough);
}

// Omits the instructions that emit no code.
uint32_t countInstructions(const MachineBasicBlock &MBB)
{
    return static_cast<uint32_t>(
        count_if(MBB, [](const MachineInstr &MI) { return !MI.isMetaInstruction(); }));
}

bool endsInIndirectJump(const MachineBasicBlock &MBB)
{
    return any_of(MBB.terminators(), [](const MachineInstr &MI) { return MI.isIndirectBranch(); });
}

// If `MBB` ends in a conditional jump and a second jump, makes the first one lead to the block with
// the number `Successor`.
void jumpFirstTo(MachineBasicBlock &MBB, uint32_t Successor)
{
    const TargetInstrInfo &TII = *MBB.getParent()->getSubtarget().getInstrInfo();
    MachineBasicBlock *First = nullptr, *Second = nullptr;
    SmallVector<MachineOperand, 4> Condition;
    if (TII.analyzeBranch(MBB, First, Second, Condition) || !Second ||
        static_cast<uint32_t>(Second->getNumber()) != Successor ||
        TII.reverseBranchCondition(Condition))
        return;
    const DebugLoc Location = MBB.findBranchDebugLoc();
    TII.removeBranch(MBB);
    TII.insertBranch(MBB, Second, First, Condition, Location);
}

} // namespace

uint64_t hashMachineCode(const MachineFunction &MF)
{
    SmallVector<uint64_t, 256> Words = {hashName(MF.getName())};
    for (const MachineBasicBlock &MBB : MF) {
        for (const MachineBasicBlock *Successor : MBB.successors())
            Words.push_back(Successor->getNumber());
        for (const MachineInstr &MI : MBB) {
            if (MI.isMetaInstruction())
                continue;
            Words.push_back(MI.getOpcode());
            if (!MI.isInlineAsm()) // its operands include its position in the source
                append_range(Words, map_range(MI.explicit_operands(), hashOperand));
        }
        Words.push_back(UINT64_MAX);
    }
    return xxh3_64bits(
        StringRef(reinterpret_cast<const char *>(Words.data()), Words.size_in_bytes()));
}

// The jump of an `asm goto` may have a short range.
bool canReorderBlocks(const MachineFunction &MF)
{
    return !MF.getFunction().hasOptNone() && !MF.hasEHFunclets() &&
           !hasInstruction(MF, [](const MachineInstr &MI) {
               return MI.getOpcode() == TargetOpcode::INLINEASM_BR;
           });
}

bool hasPseudoProbes(const MachineFunction &MF)
{
    return hasInstruction(MF, [](const MachineInstr &MI) { return MI.isPseudoProbe(); });
}

// The splitter is the only optimisation that is still to come.
void disableSplitter(MachineFunction &MF)
{
    MF.getFunction().addFnAttr(Attribute::OptimizeNone);
}

MachineBlocks::MachineBlocks(MachineFunction &MF) : MF(MF), Blocks(MF.size()), Successors(MF.size())
{
    const bool CanSplit = canSplitFunction(MF);
    for (auto [MBB, Block, Indices] : zip_equal(MF, Blocks, Successors)) {
        for (const MachineBasicBlock *Successor : MBB.successors())
            Indices.push_back(Successor->getNumber());
        Block.instruction_count = countInstructions(MBB);
        Block.successor_count = Indices.size();
        Block.successors = Indices.data();
        Block.is_landing_pad = MBB.isEHPad();
        // The program may subtract the addresses of two labels.
        Block.is_pinned = !CanSplit || MBB.hasAddressTaken();
        Block.has_indirect_branch = endsInIndirectJump(MBB);
        Block.has_range_check = Block.has_indirect_branch && MBB.pred_size() == 1 &&
                                MBB.getBasicBlock() == (*MBB.pred_begin())->getBasicBlock();
    }
}

void MachineBlocks::setEstimatedCounts(const MachineBlockFrequencyInfo &Frequencies)
{
    const auto EntryCount = MF.getFunction().getEntryCount();
    EdgeCounts.resize(Blocks.size());
    for (auto [MBB, Block, Counts] : zip_equal(MF, Blocks, EdgeCounts)) {
        Block.count = Frequencies.getBlockFreqRelativeToEntryBlock(&MBB) *
                      static_cast<double>(EntryCount ? EntryCount->getCount() : 0);
        for (auto Successor = MBB.succ_begin(); Successor != MBB.succ_end(); ++Successor)
            Counts.push_back(Block.count * MBB.getSuccProbability(Successor).getNumerator() /
                             BranchProbability::getDenominator());
        Block.edge_counts = Counts.data();
    }
}

tp_machine_function &MachineBlocks::describe()
{
    Description.block_count = static_cast<uint32_t>(Blocks.size());
    Description.blocks = Blocks.data();
    Description.order_nodes = orderNodes;
    Description.duplicate_successor = duplicateSuccessor;
    Description.self = &MF;
    return Description;
}

void MachineBlocks::finishBlocks()
{
    moveRequestedAlignments(MF);
    for (MachineBasicBlock &MBB : MF) {
        setAlignment(MBB, Blocks[MBB.getNumber()].is_aligned,
                     MaybeAlign(Description.alignment_bytes));
        jumpFirstTo(MBB, Blocks[MBB.getNumber()].hottest_successor);
    }
}

void MachineBlocks::applyPlacement()
{
    std::vector<MachineBasicBlock *> FallThroughs;
    for (MachineBasicBlock &MBB : MF)
        FallThroughs.push_back(MBB.getFallThrough(/*JumpToFallThrough=*/false));
    MF.sort([&](const MachineBasicBlock &Left, const MachineBasicBlock &Right) {
        return Blocks[Left.getNumber()].position < Blocks[Right.getNumber()].position;
    });
    for (MachineBasicBlock &MBB : MF)
        repairTerminator(MBB, FallThroughs[MBB.getNumber()]);
    finishBlocks();
}

void MachineBlocks::applyLayout()
{
    MF.setBBSectionsType(BasicBlockSection::Preset);
    for (auto [MBB, Block] : zip_equal(MF, Blocks))
        if (Block.is_split)
            MBB.setSectionID(MBBSectionID::ColdSectionID);
    const auto GetRank = [&](const MachineBasicBlock &MBB) {
        return std::pair(Blocks[MBB.getNumber()].is_split, Blocks[MBB.getNumber()].position);
    };
    sortBasicBlocksAndUpdateBranches(MF,
                                     [&](const MachineBasicBlock &A, const MachineBasicBlock &B) {
                                         return GetRank(A) < GetRank(B);
                                     });
    finishBlocks();
    avoidZeroOffsetLandingPad(MF);
    MF.getFunction().setSectionPrefix("hot");
    disableSplitter(MF); // it would undo the layout
}

} // namespace thinprof
