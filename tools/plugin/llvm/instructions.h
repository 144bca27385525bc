// Translates single instructions into the enumerations of summary/model. Summaries store the
// results, so they must not depend on the version of LLVM.
#ifndef TP_TOOLS_PLUGIN_LLVM_INSTRUCTIONS_H
#define TP_TOOLS_PLUGIN_LLVM_INSTRUCTIONS_H

#include "tools/plugin/llvm/compat_ir.h"
#include "tools/plugin/llvm/core.h"

#include "llvm/IR/IntrinsicInst.h"

#include <optional>

namespace thinprof
{

inline tp_opcode getOpcode(const llvm::Instruction &I)
{
    switch (I.getOpcode()) {
#define HANDLE_INST(Number, Name, Class)                                                           \
    case llvm::Instruction::Name:                                                                  \
        return TP_OPCODE_##Name;
#include "llvm/IR/Instruction.def"
    default:
        llvm_unreachable("an opcode that Instruction.def does not list");
    }
}

// An intrinsic counts as a call, since intrinsic IDs also differ between versions.
inline uint8_t hashInstruction(const llvm::Instruction &I)
{
    static_assert(llvm::CmpInst::FCMP_FALSE == 0 && llvm::CmpInst::FCMP_TRUE == 15 &&
                      llvm::CmpInst::ICMP_EQ == 32 && llvm::CmpInst::ICMP_SLE == 41,
                  "the predicates must have the numbers of the bitcode format");
    const auto *Compare = llvm::dyn_cast<llvm::CmpInst>(&I);
    return tp_opcode_hash_instruction(getOpcode(I),
                                      Compare ? static_cast<uint8_t>(Compare->getPredicate()) : 0);
}

// For an instruction that is not a profiled call. Empty if it produces no machine code of its own.
inline std::optional<tp_site_kind> getSiteKind(const llvm::Instruction &I)
{
    switch (getOpcode(I)) {
    case TP_OPCODE_PHI:
    case TP_OPCODE_Alloca:
    case TP_OPCODE_Unreachable:
        return std::nullopt;
    case TP_OPCODE_Br:
        return getBranchCondition(I) ? TP_SITE_BRANCH : TP_SITE_JUMP;
    case TP_OPCODE_Switch:
    case TP_OPCODE_IndirectBr:
        return TP_SITE_BRANCH;
    case TP_OPCODE_Ret:
        return TP_SITE_RETURN;
    case TP_OPCODE_Select:
        return TP_SITE_SELECT;
    case TP_OPCODE_Load:
        return TP_SITE_LOAD;
    default:
        break;
    }
    if (const auto *Intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&I);
        Intrinsic && Intrinsic->isAssumeLikeIntrinsic())
        return std::nullopt;
    return I.mayWriteToMemory() ? TP_SITE_STORE : TP_SITE_VALUE;
}

inline tp_exit getExitKind(const llvm::Instruction &Terminator, unsigned SuccessorCount)
{
    if (SuccessorCount == 0)
        return llvm::isa<llvm::ReturnInst>(Terminator) ? TP_EXIT_RETURN : TP_EXIT_UNREACHABLE;
    if (SuccessorCount == 1)
        return TP_EXIT_JUMP;
    switch (getOpcode(Terminator)) {
    case TP_OPCODE_Br:
        return TP_EXIT_BRANCH;
    case TP_OPCODE_Switch:
        return TP_EXIT_SWITCH;
    case TP_OPCODE_IndirectBr:
        return TP_EXIT_INDIRECT;
    case TP_OPCODE_Invoke:
        return TP_EXIT_INVOKE;
    default:
        return TP_EXIT_OTHER;
    }
}

inline tp_test getTestKind(const llvm::Value *Condition)
{
    const auto *Compare = llvm::dyn_cast<llvm::ICmpInst>(Condition);
    if (!Compare)
        return TP_TEST_OTHER;
    const bool IsPointer = Compare->getOperand(0)->getType()->isPointerTy();
    const auto *Constant = llvm::dyn_cast<llvm::ConstantInt>(Compare->getOperand(1));
    const bool IsZero = Constant && Constant->isZero();
    switch (Compare->getPredicate()) {
    case llvm::CmpInst::ICMP_EQ:
        if (IsPointer)
            return TP_TEST_POINTER_EQUAL;
        return IsZero ? TP_TEST_ZERO : TP_TEST_EQUAL;
    case llvm::CmpInst::ICMP_NE:
        if (IsPointer)
            return TP_TEST_POINTER_UNEQUAL;
        return IsZero ? TP_TEST_NONZERO : TP_TEST_UNEQUAL;
    case llvm::CmpInst::ICMP_SLT:
        return IsZero || (Constant && Constant->isOne()) ? TP_TEST_NEGATIVE : TP_TEST_OTHER;
    case llvm::CmpInst::ICMP_SGE:
    case llvm::CmpInst::ICMP_SGT:
        return IsZero || (Constant && Constant->isMinusOne()) ? TP_TEST_NONNEGATIVE : TP_TEST_OTHER;
    default:
        return TP_TEST_OTHER;
    }
}

} // namespace thinprof

#endif
