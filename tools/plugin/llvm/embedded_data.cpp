#include "tools/plugin/llvm/embedded_data.h"

#include "tools/plugin/llvm/claim_markers.h"
#include "tools/plugin/llvm/compat_ir.h"
#include "tools/plugin/llvm/prefetch.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace thinprof
{
namespace
{

constexpr const char *GuardName = "thinprof: this object needs postlink; link with 'thinprof cc' "
                                  "or $(thinprof flags --link), or compile it with -fno-lto";
constexpr const char *PayloadMetadataKind = "thinprof.summary";
// AddressSanitizer instruments the body of each constructor that runs after its own.
constexpr int GuardPriority = 0;

// DataFlowSanitizer runs after prelink, and gives every function a suffix.
Function *findPostlinkGuard(const Module &M)
{
    Function *Guard = M.getFunction(GuardName);
    return Guard ? Guard : M.getFunction(std::string(GuardName) + ".dfsan");
}

void removeConstructor(Module &M, const Function &Constructor)
{
    GlobalVariable *Variable = M.getNamedGlobal("llvm.global_ctors");
    const auto *Entries = Variable && Variable->hasInitializer()
                              ? dyn_cast<ConstantArray>(Variable->getInitializer())
                              : nullptr;
    if (!Entries)
        return;
    SmallVector<Constant *, 4> OtherEntries;
    for (const Use &Entry : Entries->operands())
        if (cast<Constant>(Entry)->getAggregateElement(1) != &Constructor)
            OtherEntries.push_back(cast<Constant>(Entry));
    if (!OtherEntries.empty()) {
        ArrayType *Type = ArrayType::get(Entries->getType()->getElementType(), OtherEntries.size());
        // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the module owns it
        (new GlobalVariable(M, Type, /*isConstant=*/false, Variable->getLinkage(),
                            ConstantArray::get(Type, OtherEntries), "", Variable))
            ->takeName(Variable);
    }
    Variable->eraseFromParent();
}

// `Node` may be null.
StringRef getPayload(const MDNode *Node)
{
    const auto *Payload = Node && Node->getNumOperands() > 0
                              ? dyn_cast_or_null<MDString>(Node->getOperand(0))
                              : nullptr;
    return Payload ? Payload->getString() : StringRef();
}

// The indexes of `F` and of every function that has been inlined into it.
SetVector<uint32_t> collectContainedFunctions(Function &F, FunctionTable &Table)
{
    SetVector<uint32_t> Indexes;
    Indexes.insert(Table.getIndex(F));
    if (const DISubprogram *Subprogram = F.getSubprogram())
        Indexes.insert(Table.getIndex(*Subprogram));
    DenseSet<const DILocation *> VisitedCallSites;
    const DILocation *LastInlinedAt = nullptr;
    forEachBlock(F, [&](const BasicBlock &BB) {
        for (const Instruction &I : BB) {
            const DILocation *Location = getDebugLocation(I);
            if (!Location || Location->getInlinedAt() == LastInlinedAt)
                continue;
            LastInlinedAt = Location->getInlinedAt();
            for (; Location->getInlinedAt() &&
                   VisitedCallSites.insert(Location->getInlinedAt()).second;
                 Location = Location->getInlinedAt())
                Indexes.insert(Table.getIndex(*Location->getScope()->getSubprogram()));
        }
    });
    return Indexes;
}

} // namespace

void addPostlinkGuard(Module &M, StringRef Payload, tp_pipeline Pipeline)
{
    LLVMContext &Context = M.getContext();
    auto *Guard =
        cast<Function>(M.getOrInsertFunction(GuardName, Type::getVoidTy(Context)).getCallee());
    Guard->setVisibility(GlobalValue::HiddenVisibility);
    MDNode *Node = MDNode::get(Context, MDString::get(Context, Payload));
    if (Pipeline == TP_PIPELINE_FULL_LTO)
        M.getOrInsertNamedMetadata(PayloadMetadataKind)->addOperand(Node);
    else
        Guard->setMetadata(PayloadMetadataKind, Node);
    appendToGlobalCtors(M, Guard, GuardPriority);
}

bool hasPostlinkGuard(const Module &M)
{
    return findPostlinkGuard(M) != nullptr;
}

std::string removePostlinkGuard(Module &M)
{
    Function *Guard = findPostlinkGuard(M);
    if (!Guard)
        return {};
    std::string Payloads = getPayload(Guard->getMetadata(PayloadMetadataKind)).str();
    if (NamedMDNode *Nodes = M.getNamedMetadata(PayloadMetadataKind)) {
        for (const MDNode *Node : Nodes->operands())
            Payloads += getPayload(Node);
        Nodes->eraseFromParent();
    }
    removeConstructor(M, *Guard);
    Guard->removeDeadConstantUsers();
    if (Guard->use_empty())
        Guard->eraseFromParent();
    return Payloads;
}

bool isForeignModule(const Module &M)
{
    return !hasPostlinkGuard(M) && M.getProfileSummary(/*IsCS=*/false);
}

void attachMatchMetadata(Function &F, FunctionTable &Table, ArrayRef<tp_function_output> Outputs)
{
    LLVMContext &Context = F.getContext();
    SmallVector<Metadata *, 8> Operands;
    GuidSet ImportGuids, MarkerGuids;
    if (!Outputs.empty()) {
        for (const uint32_t Index : collectContainedFunctions(F, Table)) {
            if (Index >= Outputs.size())
                continue;
            const tp_function_output &Output = Outputs[Index];
            if (Output.match_metadata.size > 0)
                Operands.push_back(MDString::get(Context, toStringRef(Output.match_metadata)));
            ImportGuids.insert(Output.imports, Output.imports + Output.import_count);
            for (const uint64_t Id :
                 ArrayRef(Output.competing_markers.ids, Output.competing_markers.count))
                MarkerGuids.insert(getClaimMarkerGuid(Id));
        }
    }
    F.setMetadata(MatchMetadataKind, MDNode::get(Context, Operands));
    // A function without an entry count needs only the markers. LLVM reads -1 as an unknown count.
    const auto EntryCount = getEntryCount(F);
    if (!EntryCount)
        ImportGuids.clear();
    ImportGuids.insert(MarkerGuids.begin(), MarkerGuids.end());
    if (!ImportGuids.empty())
        setEntryCount(F, EntryCount.value_or(UINT64_MAX), ImportGuids);
}

void removeCompilationDirectory(Module &M)
{
    // This range omits the units that emit no debug information.
    if (!M.debug_compile_units().empty())
        return;
    DebugInfoFinder Finder;
    Finder.processModule(M);
    SetVector<DIFile *> Files;
    auto CollectFiles = [&](const auto &Scopes) {
        for (const DIScope *Scope : Scopes)
            if (DIFile *File = Scope->getFile())
                Files.insert(File);
    };
    CollectFiles(Finder.compile_units());
    CollectFiles(Finder.subprograms());
    CollectFiles(Finder.scopes());
    constexpr unsigned DirectoryOperand = 1;
    for (DIFile *File : Files)
        File->replaceOperandWith(DirectoryOperand, nullptr);
}

// Only assembly can create a section that is not loaded.
void embedPayloadSection(Module &M, StringRef Payload, tp_pipeline Pipeline)
{
    if (!Triple(M.getTargetTriple()).isOSBinFormatELF())
        return;
    std::string Assembly;
    raw_string_ostream Stream(Assembly);
    Stream << ".pushsection " TP_SUMMARIES_SECTION ",\""
           << (Pipeline == TP_PIPELINE_NO_LTO ? "e" : "") << "\",%progbits\n.ascii \"";
    Stream.write_escaped(Payload);
    Stream << "\"\n.popsection\n";
    appendModuleAssembly(M, Assembly);
}

} // namespace thinprof
