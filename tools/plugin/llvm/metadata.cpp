#include "tools/plugin/llvm/metadata.h"

#include "tools/plugin/llvm/compat_ir.h"
#include "tools/plugin/llvm/prefetch.h"
#include "tools/plugin/llvm/value_profile.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/IR/ProfileSummary.h"

using namespace llvm;

namespace thinprof
{
namespace
{

// Accompanies a `nomerge` that prelink added, to distinguish it from the programmer's.
constexpr const char *AddedNoMergeAttribute = "thinprof-nomerge";

// An empty `Weights` removes the instruction's weights.
void writeWeights(Instruction &I, ArrayRef<uint32_t> Weights, bool IsHint, WeightNodeCache &Cache)
{
    if (Weights.empty()) {
        I.setMetadata(LLVMContext::MD_prof, nullptr);
        return;
    }
    if (IsHint || Weights.size() > 2) {
        setBranchWeights(I, Weights, IsHint);
        return;
    }
    MDNode *&Node = Cache[{uint64_t{Weights.size()} << 32 | Weights.front(), Weights.back()}];
    if (!Node)
        Node = MDBuilder(I.getContext()).createBranchWeights(Weights);
    I.setMetadata(LLVMContext::MD_prof, Node);
}

void writeBranchWeights(const LiftedFunction &Lifted, const tp_edits &Edits, WeightNodeCache &Cache)
{
    const tp_counts &Counts = *Edits.counts;
    for (uint32_t Block = 0; Block < Edits.body->nblocks; Block++) {
        if (Counts.origins[Block] == TP_ORIGIN_CLEARED) {
            Lifted.Blocks[Block]->getTerminator()->setMetadata(LLVMContext::MD_prof, nullptr);
        } else if (tp_origin_is_written(Counts.origins[Block])) {
            const ArrayRef Weights(Counts.weights + Edits.body->blocks[Block].first_edge,
                                   tp_body_get_successor_count(Edits.body, Block));
            writeWeights(*Lifted.Blocks[Block]->getTerminator(), Weights,
                         Counts.confirms_hint[Block], Cache);
        }
    }
}

void addNoMerge(CallBase &Call)
{
    if (Call.hasFnAttr(Attribute::NoMerge))
        return;
    Call.addFnAttr(Attribute::NoMerge);
    Call.addFnAttr(Attribute::get(Call.getContext(), AddedNoMergeAttribute));
}

void writeCallProfiles(const LiftedFunction &Lifted, const tp_edits &Edits, WeightNodeCache &Cache)
{
    ArrayRef<tp_value_profile_entry> Remaining(Edits.counts->values, Edits.counts->value_count);
    const tp_block *Blocks = Edits.body->blocks;
    for (uint32_t Block = 0; Block < Edits.body->nblocks; Block++) {
        for (uint32_t Site = Blocks[Block].first_site; Site < Blocks[Block + 1].first_site;
             Site++) {
            CallBase *Call = Lifted.Calls[Site];
            if (!Call)
                continue;
            const auto Values = Remaining.take_while(
                [&](const tp_value_profile_entry &Value) { return Value.site == Site; });
            Remaining = Remaining.drop_front(Values.size());
            if (Values.empty()) {
                const tp_call_weights Weights =
                    tp_edits_get_call_weights(&Edits, Block, Site, isa<InvokeInst>(Call));
                writeWeights(*Call, {Weights.weights, Weights.count}, /*IsHint=*/false, Cache);
                continue;
            }
            writeValueProfile(*Call, Values);
            if (Edits.add_nomerge)
                addNoMerge(*Call);
        }
    }
}

// Any block with several predecessors may be the header of an irreducible loop.
void writeIrreducibleHeaderWeights(Function &F, const LiftedFunction &Lifted, const tp_edits &Edits)
{
    const DominatorTree Dominators(F);
    SmallVector<bool> IsBackEdge;
    for (const BasicBlock *BB : Lifted.Blocks)
        for (const BasicBlock *Successor : successors(BB))
            IsBackEdge.push_back(Dominators.dominates(Successor, BB));
    std::vector<uint64_t> Weights(Lifted.Blocks.size());
    tp_edits_get_header_weights(&Edits, IsBackEdge.data(), Weights.data());
    for (const auto &[BB, Weight] : zip(Lifted.Blocks, Weights))
        if (BB->hasNPredecessorsOrMore(2))
            BB->getTerminator()->setMetadata(
                LLVMContext::MD_irr_loop,
                MDBuilder(F.getContext()).createIrrLoopHeaderWeight(Weight));
}

void clearSelectWeights(Function &F)
{
    for (Instruction &I : instructions(F))
        if (isa<SelectInst>(I) && !hasBranchWeightOrigin(I))
            I.setMetadata(LLVMContext::MD_prof, nullptr);
}

} // namespace

void writeAnnotation(Function &F, const LiftedFunction &Lifted, const tp_edits &Edits,
                     WeightNodeCache &Cache)
{
    if (Edits.counts->entry == TP_UNKNOWN)
        F.setMetadata(LLVMContext::MD_prof, nullptr);
    else
        setEntryCount(F, Edits.counts->entry,
                      GuidSet(Edits.imports, Edits.imports + Edits.import_count));
    writeBranchWeights(Lifted, Edits, Cache);
    writeCallProfiles(Lifted, Edits, Cache);
    if (Edits.add_irreducible_header_weights)
        writeIrreducibleHeaderWeights(F, Lifted, Edits);
    if (Edits.clear_select_weights)
        clearSelectWeights(F);
}

void removeAddedNoMerge(Function &F)
{
    forEachBlock(F, [](BasicBlock &BB) {
        for (Instruction &I : BB) {
            auto *Call = dyn_cast<CallBase>(&I);
            if (Call && Call->getAttributes().hasFnAttr(Attribute::NoMerge) &&
                Call->getAttributes().hasFnAttr(AddedNoMergeAttribute)) {
                Call->removeFnAttr(Attribute::NoMerge);
                Call->removeFnAttr(AddedNoMergeAttribute);
            }
        }
    });
}

void writeProfileSummary(Module &M, const tp_thresholds &Thresholds, bool IsPartial)
{
    SummaryEntryVector Cutoffs;
    for (const tp_cutoff &Cutoff : ArrayRef(Thresholds.cutoffs, Thresholds.cutoff_count))
        Cutoffs.emplace_back(Cutoff.per_million, Cutoff.min_count, Cutoff.location_count);
    ProfileSummary Summary(
        ProfileSummary::PSK_Sample, Cutoffs, Thresholds.total, Thresholds.max_count,
        /*MaxInternalCount=*/0, Thresholds.max_function_count,
        static_cast<uint32_t>(TP_MIN(Thresholds.location_count, UINT32_MAX)),
        static_cast<uint32_t>(TP_MIN(Thresholds.function_count, UINT32_MAX)), IsPartial);
    M.setProfileSummary(Summary.getMD(M.getContext()), ProfileSummary::PSK_Sample);
}

void removeProfileSummary(Module &M)
{
    NamedMDNode *Flags = M.getModuleFlagsMetadata();
    if (!Flags)
        return;
    SmallVector<MDNode *, 16> OtherFlags;
    for (MDNode *Flag : Flags->operands())
        if (!Flag->getOperand(1).equalsStr("ProfileSummary"))
            OtherFlags.push_back(Flag);
    Flags->clearOperands();
    for (MDNode *Flag : OtherFlags)
        Flags->addOperand(Flag);
}

} // namespace thinprof
