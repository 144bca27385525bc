// A program that builds without a profile can depend on code not being duplicated in two ways that
// LLVM does not check: assembly that defines a symbol, and a limit on the size of stack frames.
#include "tools/plugin/llvm/duplication.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace thinprof
{
namespace
{

// The frame limit is divided by this to reserve space for spills, saved registers and padding,
// whose size only the code generator knows.
constexpr uint64_t SpillReserveDivisor = 4;

// Inlining a function into itself can add this much to every level of a deep recursion. It is
// comparable to the registers that a call saves anyway.
constexpr uint64_t MaxRecursiveStackBytes = 128;

// The symbol or directive that starts `Statement`, with any substitutions such as ${0:c}.
StringRef takeFirstWord(StringRef Statement)
{
    const auto IsSymbolCharacter = [](char C) {
        return isAlnum(C) || !isASCII(C) || StringRef("_.$\"\\").contains(C);
    };
    StringRef Rest = Statement;
    while (!Rest.empty() && IsSymbolCharacter(Rest.front()))
        Rest = Rest.starts_with("${") ? Rest.split('}').second : Rest.drop_front();
    return Statement.drop_back(Rest.size());
}

// Whether a second copy of an assembler statement would be an error. Numeric labels can be defined
// repeatedly, and LLVM expands ${:uid}, which is %= in C, to another number in each copy.
bool isUniqueDefinition(StringRef Statement)
{
    for (;;) {
        Statement = Statement.ltrim();
        const StringRef Word = takeFirstWord(Statement);
        StringRef Rest = Statement.drop_front(Word.size()).ltrim();
        if (is_contained({".macro", ".equiv", ".eqv", ".lcomm", ".comm"}, Word))
            return !Rest.contains("${:uid}");
        if (Word.empty() || !Rest.consume_front(":"))
            return false;
        if (!all_of(Word, isDigit) && !Word.contains("${:uid}"))
            return true;
        Statement = Rest;
    }
}

bool definesSymbol(const InlineAsm &Assembly)
{
    SmallVector<StringRef> Statements;
    SplitString(Assembly.getAsmString(), Statements, "\n;");
    return any_of(Statements, isUniqueDefinition);
}

// Such a statement compiles only once inlining or unrolling has made that operand a constant.
bool hasVariableImmediate(const CallBase &Call, const InlineAsm &Assembly)
{
    unsigned ArgumentIndex = 0;
    for (const InlineAsm::ConstraintInfo &Constraint : Assembly.ParseConstraints()) {
        if (!Constraint.hasArg())
            continue;
        const Value *Argument = Call.getArgOperand(ArgumentIndex++);
        if (!isa<Constant>(Argument) &&
            all_of(Constraint.Codes, [](StringRef Code) { return Code == "i" || Code == "n"; }))
            return true;
    }
    return false;
}

// The code generator's tail duplication ignores `noduplicate`, but obeys `convergent`.
void restrictAssemblyDuplication(CallBase &Call)
{
    const auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand());
    if (!Assembly || !definesSymbol(*Assembly) || hasVariableImmediate(Call, *Assembly))
        return;
    Call.setCannotDuplicate();
    Call.setConvergent();
}

uint64_t getStaticAllocaBytes(const Function &F)
{
    uint64_t Total = 0;
    for (const Instruction &I : F.getEntryBlock())
        if (const auto *Alloca = dyn_cast<AllocaInst>(&I))
            if (const auto Bytes = Alloca->getAllocationSize(F.getParent()->getDataLayout()))
                Total = SaturatingAdd<uint64_t>(Total, Bytes->getKnownMinValue());
    return Total;
}

bool inspectsStackFrame(const Instruction &I)
{
    const auto *Call = dyn_cast<IntrinsicInst>(&I);
    return Call && is_contained({Intrinsic::returnaddress, Intrinsic::addressofreturnaddress,
                                 Intrinsic::frameaddress, Intrinsic::sponentry},
                                Call->getIntrinsicID());
}

} // namespace

void limitStackGrowth(Function &F)
{
    const uint64_t Limit = F.getFnAttributeAsParsedInteger("warn-stack-size", UINT64_MAX);
    if (Limit == UINT64_MAX)
        return;
    const StringRef Name = InlineConstants::MaxInlineStackSizeAttributeName;
    const uint64_t Available = Limit - (Limit / SpillReserveDivisor);
    const uint64_t Remaining = Available - std::min(Available, getStaticAllocaBytes(F));
    if (Remaining < F.getFnAttributeAsParsedInteger(Name, UINT64_MAX))
        F.addFnAttr(Name, utostr(Remaining));
}

void restrictDuplication(Module &M)
{
    for (Function &F : M) {
        if (F.isDeclaration())
            continue;
        limitStackGrowth(F);
        for (Instruction &I : instructions(F))
            if (auto *Call = dyn_cast<CallBase>(&I))
                restrictAssemblyDuplication(*Call);
    }
}

// Inlining copies each `byval` argument into an alloca.
uint64_t getInlinedStackBytes(const Function &F)
{
    uint64_t Total = getStaticAllocaBytes(F);
    for (const Argument &Parameter : F.args())
        Total = SaturatingAdd<uint64_t>(
            Total, Parameter.getPassPointeeByValueCopySize(F.getParent()->getDataLayout()));
    return Total;
}

// Since LLVM never inlines a recursive function, such a function can rely on having a frame per
// call without being declared `noinline`.
bool isSafeToInlineIntoItself(const Function &F)
{
    return getInlinedStackBytes(F) <= MaxRecursiveStackBytes &&
           none_of(instructions(F), inspectsStackFrame);
}

} // namespace thinprof
