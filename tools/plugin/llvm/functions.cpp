#include "tools/plugin/llvm/functions.h"

#include "tools/plugin/llvm/compat_ir.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Instruction.h"
#include "llvm/IR/PseudoProbe.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace thinprof
{
namespace
{

// The definition of an unused declaration may have been dropped from the program, and a body that
// is always inlined need not be defined anywhere. Under CFI, a pointer holds the address of a jump
// table's entry, never that of the body NAME.cfi.
bool isCallable(Function &F)
{
    if (F.getName().ends_with(".cfi"))
        return false;
    if (F.isDeclaration()) {
        if (any_of(F.users(), IsaPred<Instruction>))
            return true;
        F.removeDeadConstantUsers();
        return !F.use_empty();
    }
    return !F.hasAvailableExternallyLinkage() || !F.hasFnAttribute(Attribute::AlwaysInline);
}

uint32_t getUnpreparedFlags(const Function &F)
{
    if (!F.hasMetadata(UnpreparedMetadataKind))
        return 0;
    return TP_FUNCTION_UNPREPARED | TP_FUNCTION_PROFILED |
           (F.hasMetadata(ForeignMetadataKind) ? TP_FUNCTION_FOREIGN : 0);
}

uint32_t getFunctionFlags(Function &F, bool AllProfiled)
{
    uint32_t Flags = isCallable(F) ? TP_FUNCTION_CALLABLE : 0;
    if (F.isDeclaration())
        return Flags;
    auto SetFlag = [&](tp_function_flag Flag, bool Value) { Flags |= Value ? Flag : 0; };
    const bool IsPrelinked = AllProfiled || F.hasMetadata(MatchMetadataKind);
    Flags |= getUnpreparedFlags(F);
    const bool IsForeign =
        !IsPrelinked && !(Flags & TP_FUNCTION_UNPREPARED) && F.hasMetadata(LLVMContext::MD_prof);
    SetFlag(TP_FUNCTION_DEFINED, true);
    SetFlag(TP_FUNCTION_IMPORTED, F.hasAvailableExternallyLinkage());
    SetFlag(TP_FUNCTION_LOCAL, F.hasLocalLinkage());
    SetFlag(TP_FUNCTION_ADDRESS_TAKEN, F.hasAddressTaken());
    SetFlag(TP_FUNCTION_WEAK_FOR_LINKER, F.isWeakForLinker());
    SetFlag(TP_FUNCTION_NO_INLINE, F.hasFnAttribute(Attribute::NoInline) || F.isInterposable());
    SetFlag(TP_FUNCTION_DEBUG_INFO, F.getSubprogram() != nullptr);
    SetFlag(TP_FUNCTION_PROFILED,
            IsPrelinked || (!IsForeign && F.hasFnAttribute(SampleProfileAttribute)));
    SetFlag(TP_FUNCTION_ACCURATE, F.hasFnAttribute("profile-sample-accurate"));
    SetFlag(TP_FUNCTION_FOREIGN, IsForeign);
    SetFlag(TP_FUNCTION_ZERO_ENTRY_COUNT, getEntryCount(F) == 0U);
    return Flags;
}

// An imported alias and a specialised function are clones of the function that their debug
// information names, and profiles use that name for them.
bool isClone(const Function &F, const DISubprogram &Subprogram)
{
    const StringRef OriginalName = Subprogram.getLinkageName();
    return !OriginalName.empty() && OriginalName != stripLinkSuffixes(F.getName());
}

} // namespace

uint32_t FunctionTable::getIndex(StringRef Name)
{
    auto [Entry, Inserted] = IndexByName.try_emplace(Name, Declarations.size());
    if (Inserted) {
        Functions.push_back(nullptr);
        Declarations.emplace_back().name = toSpan(Entry->getKey());
    }
    return Entry->second;
}

uint32_t FunctionTable::getIndex(const GlobalValue &Value)
{
    auto [Entry, Inserted] = IndexByAddress.try_emplace(&Value);
    if (Inserted)
        Entry->second = getIndex(GlobalValue::dropLLVMManglingEscape(Value.getName()));
    return Entry->second;
}

uint32_t FunctionTable::getIndex(const DISubprogram &Subprogram)
{
    auto [Entry, Inserted] = IndexByAddress.try_emplace(&Subprogram);
    if (Inserted) {
        const StringRef LinkageName = Subprogram.getLinkageName();
        Entry->second = getIndex(LinkageName.empty() ? Subprogram.getName() : LinkageName);
    }
    return Entry->second;
}

void FunctionTable::readMatchMetadata(const Function &F, tp_declaration &Declaration)
{
    const MDNode *List = F.getMetadata(MatchMetadataKind);
    if (!List)
        return;
    auto *Spans = MatchMetadataAllocator.Allocate<tp_span>(List->getNumOperands());
    Declaration.match_metadata = Spans;
    for (const MDOperand &Operand : List->operands())
        if (const auto *Encoded = dyn_cast_or_null<MDString>(Operand))
            Spans[Declaration.match_metadata_count++] = toSpan(Encoded->getString());
}

void FunctionTable::describeFunction(Function &F, tp_stage Stage, bool AllProfiled)
{
    const uint32_t Index = getIndex(F);
    if (Functions[Index] && !Functions[Index]->isDeclaration())
        return; // a second unnamed function
    Functions[Index] = &F;
    tp_declaration &Declaration = Declarations[Index];
    Declaration.flags = getFunctionFlags(F, AllProfiled);
    if (F.isDeclaration())
        return;
    if (const DISubprogram *Subprogram = F.getSubprogram()) {
        if (Stage == TP_STAGE_PRELINK || !isClone(F, *Subprogram))
            IndexByAddress[Subprogram] = Index;
        if (Stage == TP_STAGE_PRELINK || Declaration.flags & TP_FUNCTION_UNPREPARED) {
            Declaration.file = toSpan(sys::path::filename(Subprogram->getFilename()));
            Declaration.line = Subprogram->getLine();
        }
    }
    readMatchMetadata(F, Declaration);
}

// Each descriptor is a GUID, a checksum and a name.
void FunctionTable::readProbeChecksums(const Module &M)
{
    const NamedMDNode *Descriptors = M.getNamedMetadata(PseudoProbeDescMetadataName);
    if (!Descriptors)
        return;
    for (const MDNode *Descriptor : Descriptors->operands()) {
        if (Descriptor->getNumOperands() < 3)
            continue;
        const auto *Checksum = mdconst::dyn_extract<ConstantInt>(Descriptor->getOperand(1));
        const auto *Name = dyn_cast<MDString>(Descriptor->getOperand(2));
        auto Entry = Name ? IndexByName.find(Name->getString()) : IndexByName.end();
        if (Checksum && Entry != IndexByName.end())
            Declarations[Entry->second].checksum = Checksum->getZExtValue();
    }
}

void FunctionTable::scanModule(Module &M, tp_stage Stage, bool AllProfiled)
{
    IndexByAddress.reserve(static_cast<unsigned>(M.size()));
    for (Function &F : M)
        if (!F.isIntrinsic())
            describeFunction(F, Stage, AllProfiled);
    if (Stage == TP_STAGE_PRELINK)
        readProbeChecksums(M);
}

void FunctionTable::rescanDefinitions(Module &M)
{
    clearAddressCache();
    for (size_t Index = 0; Index < Declarations.size(); Index++) {
        Functions[Index] = nullptr;
        Declarations[Index].flags = Declarations[Index].match_metadata_count = 0;
    }
    for (Function &F : M)
        if (!F.empty())
            describeFunction(F, TP_STAGE_POSTLINK, /*AllProfiled=*/false);
}

} // namespace thinprof
