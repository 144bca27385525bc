#include "tools/plugin/llvm/value_profile.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Metadata.h"

using namespace llvm;

namespace thinprof
{
namespace
{

// A value profile is "VP", the kind of value and the total, followed by pairs of GUID and count.
constexpr unsigned TotalOperand = 2;
constexpr unsigned FirstValueOperand = 3;

uint64_t getIntegerOperand(const MDNode &Node, unsigned Index)
{
    const auto *Value = mdconst::dyn_extract<ConstantInt>(Node.getOperand(Index));
    return Value ? Value->getZExtValue() : 0;
}

} // namespace

void readValueProfile(const CallBase &Call, uint32_t Site,
                      std::vector<tp_value_profile_entry> &Values)
{
    const MDNode *Node = Call.getMetadata(LLVMContext::MD_prof);
    if (!Node || Node->getNumOperands() < FirstValueOperand || !Node->getOperand(0).equalsStr("VP"))
        return;
    uint64_t UnlistedCount = getIntegerOperand(*Node, TotalOperand);
    for (unsigned Index = FirstValueOperand; Index + 1 < Node->getNumOperands(); Index += 2) {
        Values.push_back(
            {Site, getIntegerOperand(*Node, Index), getIntegerOperand(*Node, Index + 1)});
        if (Values.back().count != TP_PROMOTED)
            UnlistedCount = tp_count_subtract(UnlistedCount, Values.back().count);
    }
    if (UnlistedCount > 0)
        Values.push_back({Site, 0, UnlistedCount});
}

void writeValueProfile(CallBase &Call, ArrayRef<tp_value_profile_entry> Values)
{
    LLVMContext &Context = Call.getContext();
    auto MakeInteger = [&](unsigned Bits, uint64_t Value) {
        return ConstantAsMetadata::get(ConstantInt::get(IntegerType::get(Context, Bits), Value));
    };
    SmallVector<Metadata *, 16> Operands = {MDString::get(Context, "VP"), MakeInteger(32, 0),
                                            nullptr};
    uint64_t Total = 0;
    for (const tp_value_profile_entry &Value : Values) {
        if (Value.count != TP_PROMOTED)
            Total = tp_count_add(Total, Value.count);
        if (Value.guid != 0)
            Operands.append({MakeInteger(64, Value.guid), MakeInteger(64, Value.count)});
    }
    Operands[TotalOperand] = MakeInteger(64, Total);
    Call.setMetadata(LLVMContext::MD_prof, MDNode::get(Context, Operands));
}

} // namespace thinprof
