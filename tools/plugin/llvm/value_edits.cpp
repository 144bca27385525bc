#include "tools/plugin/llvm/value_edits.h"

#include "tools/plugin/llvm/memory_calls.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/ProfDataUtils.h"

using namespace llvm;

namespace thinprof
{
namespace
{

// The relation in which `Condition` is true. The code generator may swap the operands of an
// ordering, except that it keeps a constant on the right.
std::optional<tp_relation> getRelation(const Value &Condition)
{
    const auto *Compare = dyn_cast<ICmpInst>(&Condition);
    if (!Compare || Condition.getType()->isVectorTy())
        return std::nullopt;
    const CmpInst::Predicate Predicate = Compare->getPredicate();
    if (Compare->isEquality())
        return Predicate == CmpInst::ICMP_EQ ? TP_RELATION_EQUAL : TP_RELATION_UNEQUAL;
    if (!isa<ConstantInt>(Compare->getOperand(1)))
        return std::nullopt;
    return ICmpInst::isLT(Predicate) || ICmpInst::isLE(Predicate) ? TP_RELATION_LESS
                                                                  : TP_RELATION_GREATER;
}

void writeSelectWeights(SelectInst &Select, const tp_value_edit &Edit, bool ReplacesWeights)
{
    const std::optional<tp_relation> Relation = getRelation(*Select.getCondition());
    const bool KeepsWeights =
        hasBranchWeightMD(Select) && (!ReplacesWeights || hasBranchWeightOrigin(Select));
    if (Relation && Edit.relation_weights[*Relation] != 0 && !KeepsWeights)
        setBranchWeights(Select,
                         {Edit.relation_weights[*Relation], Edit.relation_weights[*Relation ^ 1U]},
                         /*IsExpected=*/false);
}

// `I` is a select or a conditional branch.
void editCondition(Instruction &I, const tp_value_edit &Edit, bool ReplacesWeights)
{
    if (Edit.is_unpredictable)
        I.setMetadata(LLVMContext::MD_unpredictable,
                      MDBuilder(I.getContext()).createUnpredictable());
    if (auto *Select = dyn_cast<SelectInst>(&I))
        writeSelectWeights(*Select, Edit, ReplacesWeights);
}

} // namespace

bool applyValueEdits(const LiftedFunction &Lifted, const tp_edits &Edits,
                     const TargetLibraryInfo &Library)
{
    DenseMap<std::tuple<uint32_t, uint32_t, uint64_t>, const tp_value_edit *> EditByLocation;
    for (const tp_value_edit &Edit : ArrayRef(Edits.values.items, Edits.values.count)) {
        const tp_site &Site = Edits.body->sites[Edit.site];
        EditByLocation[{Edit.block, Site.frame, Site.key}] = &Edit;
        if (Edit.has_line_zero_sizes)
            EditByLocation[{Edit.block, Site.frame, TP_NO_LOCATION}] = &Edit;
    }
    bool HasSplitBlocks = false;
    for (const ValueSite &Site : Lifted.ValueSites) {
        const tp_value_edit *Edit = EditByLocation.lookup({Site.Block, Site.Frame, Site.Location});
        if (!Edit)
            continue;
        if (auto *Call = dyn_cast<CallInst>(Site.Instruction))
            HasSplitBlocks |= specializeMemoryCall(*Call, *Edit, Library);
        else if (Site.Location != TP_NO_LOCATION)
            editCondition(*Site.Instruction, *Edit, Edits.values.replaces_weights);
    }
    return HasSplitBlocks;
}

} // namespace thinprof
