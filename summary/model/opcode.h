/* The opcode numbers that go into a site's `opcode_hash`.
 *
 * Summaries and baselines store those hashes and outlive the compiler, but LLVM renumbers its
 * opcodes whenever it adds one. The numbers here never change. They are those of LLVM 22, which
 * summary format 1 hashed directly. A new opcode gets the next unused number, and one that is split
 * from an older opcode gets the number of that opcode.
 *
 * Each name ends in LLVM's spelling, so that the bridge derives its mapping from Instruction.def,
 * and an opcode that is missing here is a compile error. */
#ifndef TP_SUMMARY_MODEL_OPCODE_H
#define TP_SUMMARY_MODEL_OPCODE_H

#include <stdint.h>

enum tp_opcode : uint8_t {
    TP_OPCODE_Ret = 1,
    TP_OPCODE_Br = 2,
    TP_OPCODE_UncondBr = TP_OPCODE_Br, /* LLVM 23 splits Br into these two */
    TP_OPCODE_CondBr = TP_OPCODE_Br,
    TP_OPCODE_Switch = 3,
    TP_OPCODE_IndirectBr = 4,
    TP_OPCODE_Invoke = 5,
    TP_OPCODE_Resume = 6,
    TP_OPCODE_Unreachable = 7,
    TP_OPCODE_CleanupRet = 8,
    TP_OPCODE_CatchRet = 9,
    TP_OPCODE_CatchSwitch = 10,
    TP_OPCODE_CallBr = 11,
    TP_OPCODE_FNeg = 12,
    TP_OPCODE_Add = 13,
    TP_OPCODE_FAdd = 14,
    TP_OPCODE_Sub = 15,
    TP_OPCODE_FSub = 16,
    TP_OPCODE_Mul = 17,
    TP_OPCODE_FMul = 18,
    TP_OPCODE_UDiv = 19,
    TP_OPCODE_SDiv = 20,
    TP_OPCODE_FDiv = 21,
    TP_OPCODE_URem = 22,
    TP_OPCODE_SRem = 23,
    TP_OPCODE_FRem = 24,
    TP_OPCODE_Shl = 25,
    TP_OPCODE_LShr = 26,
    TP_OPCODE_AShr = 27,
    TP_OPCODE_And = 28,
    TP_OPCODE_Or = 29,
    TP_OPCODE_Xor = 30,
    TP_OPCODE_Alloca = 31,
    TP_OPCODE_Load = 32,
    TP_OPCODE_Store = 33,
    TP_OPCODE_GetElementPtr = 34,
    TP_OPCODE_Fence = 35,
    TP_OPCODE_AtomicCmpXchg = 36,
    TP_OPCODE_AtomicRMW = 37,
    TP_OPCODE_Trunc = 38,
    TP_OPCODE_ZExt = 39,
    TP_OPCODE_SExt = 40,
    TP_OPCODE_FPToUI = 41,
    TP_OPCODE_FPToSI = 42,
    TP_OPCODE_UIToFP = 43,
    TP_OPCODE_SIToFP = 44,
    TP_OPCODE_FPTrunc = 45,
    TP_OPCODE_FPExt = 46,
    TP_OPCODE_PtrToInt = 47,
    TP_OPCODE_PtrToAddr = 48,
    TP_OPCODE_IntToPtr = 49,
    TP_OPCODE_BitCast = 50,
    TP_OPCODE_AddrSpaceCast = 51,
    TP_OPCODE_CleanupPad = 52,
    TP_OPCODE_CatchPad = 53,
    TP_OPCODE_ICmp = 54,
    TP_OPCODE_FCmp = 55,
    TP_OPCODE_PHI = 56,
    TP_OPCODE_Call = 57,
    TP_OPCODE_Select = 58,
    TP_OPCODE_UserOp1 = 59,
    TP_OPCODE_UserOp2 = 60,
    TP_OPCODE_VAArg = 61,
    TP_OPCODE_ExtractElement = 62,
    TP_OPCODE_InsertElement = 63,
    TP_OPCODE_ShuffleVector = 64,
    TP_OPCODE_ExtractValue = 65,
    TP_OPCODE_InsertValue = 66,
    TP_OPCODE_LandingPad = 67,
    TP_OPCODE_Freeze = 68,
};

/* Combines `hash` with the opcode or opcode hash `value` of a later instruction. */
static inline uint8_t tp_opcode_hash_combine(uint8_t hash, uint8_t value)
{
    return (uint8_t)((hash * 37U) + value);
}

/* The hash of one instruction. `predicate` is 0 unless it is a comparison, and then the number that
 * LLVM's bitcode format assigns to its predicate, which is the same in every version. */
static inline uint8_t tp_opcode_hash_instruction(enum tp_opcode opcode, uint8_t predicate)
{
    return tp_opcode_hash_combine(predicate, opcode);
}

#endif
