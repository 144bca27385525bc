// The machine pass runs after every pass that changes the CFG. Up to there, a relink generates the
// same code as the link that was recorded, so an equal hash means that the recorded block indices
// are valid. LLVM's own block hashes cannot serve, since those of LLVM 22 depend on heap addresses.
#include "tools/plugin/llvm/block_layout.h"

#include "tools/plugin/interface/backend_messages.h"
#include "tools/plugin/llvm/compat_ir.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

#if LLVM_VERSION_MAJOR >= 22
#include "tools/plugin/llvm/machine_blocks.h"

#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

extern "C" {
#include "postlink/block_layout.h"
#include "tools/plugin/interface/address_map.h"
}
#endif

using namespace llvm;

namespace thinprof
{
namespace
{

constexpr const char *AddressMapMetadataName = "thinprof.address_map";
constexpr const char *CountsMetadataKind = "thinprof.layout";

#if LLVM_VERSION_MAJOR >= 22
// A link that asks for LLVM's own address map or block sections depends on LLVM's block ids.
bool supportsLayout(const TargetMachine &TM)
{
    const Triple &Target = TM.getTargetTriple();
    return Target.isX86_64() && !Target.isX32() && Target.isOSBinFormatELF() &&
           !TM.Options.BBAddrMap && TM.getBBSectionsType() == BasicBlockSection::None;
}

// Returns false if the function has no counts, or has changed since they were recorded.
bool layOutFunction(MachineFunction &MF, uint32_t CodeHash)
{
    const MDNode *Counts = MF.getFunction().getMetadata(CountsMetadataKind);
    if (!Counts || !canReorderBlocks(MF))
        return false;
    MachineBlocks Blocks(MF);
    tp_machine_function &Function = Blocks.describe();
    tp_error Error;
    const tp_status Status = tp_block_layout_compute(
        &Function, CodeHash, toSpan(cast<MDString>(Counts->getOperand(0))->getString()), &Error);
    if (Status == TP_NOT_FOUND)
        return false;
    if (Status != TP_OK)
        report_fatal_error(Twine("thinprof: ") + Error.message, /*gen_crash_diag=*/false);
    Blocks.applyLayout();
    return true;
}

struct BlockLayoutPass : MachineFunctionPass {
    static inline char ID = 0;

    BlockLayoutPass() : MachineFunctionPass(ID)
    {
    }

    // Each module has its own target machine.
    bool doInitialization(Module &M) override
    {
        auto &TM = getAnalysisIfAvailable<TargetPassConfig>()->getTM<TargetMachine>();
        IsEnabled = M.getNamedMetadata(AddressMapMetadataName) && supportsLayout(TM);
        TM.Options.BBAddrMap |= IsEnabled;
        return MachineFunctionPass::doInitialization(M);
    }

    bool runOnMachineFunction(MachineFunction &MF) override
    {
        const bool IsChanged = IsEnabled && !MF.empty();
        if (IsChanged)
            numberAndLayOutBlocks(MF);
        // LLVM 22 cannot assemble the probes of a function that -fsplit-machine-functions has
        // split.
        if (MF.getFunction().hasProfileData() && hasPseudoProbes(MF))
            disableSplitter(MF);
        return IsChanged;
    }

    static void numberAndLayOutBlocks(MachineFunction &MF)
    {
        MF.RenumberBlocks();
        for (MachineBasicBlock &MBB : MF)
            MBB.setBBID({static_cast<unsigned>(MBB.getNumber()), 0});
        const uint32_t CodeHash =
            std::max<uint32_t>(hashMachineCode(MF) & TP_ENTRY_ID_HASH_MASK, 1);
        const bool IsLaidOut = layOutFunction(MF, CodeHash);
        MF.front().setBBID(
            {TP_ENTRY_ID_TAG | (IsLaidOut ? TP_ENTRY_ID_LAID_OUT : 0) | CodeHash, 0});
    }

    bool IsEnabled = false;
};

// NOLINTBEGIN(cert-err58-cpp,bugprone-throwing-static-initialization): how machine passes register
const RegisterPass<BlockLayoutPass> LayoutRegistration("thinprof-block-layout",
                                                       "thinprof-block-layout");
const RegisterTargetPassConfigCallback LayoutExtension([](TargetMachine &, PassManagerBase &,
                                                          TargetPassConfig *Config) {
    Config->insertPass(&MachineSanitizerBinaryMetadataID, &BlockLayoutPass::ID);
});
// NOLINTEND(cert-err58-cpp,bugprone-throwing-static-initialization)
#endif

// A resumed module repeats its first queries, though later passes may have deleted functions.
std::vector<tp_span> listQueriedNames(const Module &M)
{
    std::vector<tp_span> Names;
    if (const NamedMDNode *Saved = M.getNamedMetadata(TP_RESUMABLE_METADATA)) {
        for (const MDOperand &Name : Saved->getOperand(0)->operands())
            Names.push_back(toSpan(cast<MDString>(Name)->getString()));
        return Names;
    }
    for (const Function &F : M)
        if (!F.isDeclarationForLinker())
            Names.push_back(toSpan(F.getName()));
    return Names;
}

MDNode *createStringTuple(LLVMContext &Context, ArrayRef<tp_span> Strings)
{
    return MDNode::get(Context, map_to_vector(Strings, [&](tp_span String) -> Metadata * {
                           return MDString::get(Context, toStringRef(String));
                       }));
}

} // namespace

tp_status requestBlockLayout(Module &M, tp_session &Session, tp_error &Error)
{
    if (!tp_session_emits_address_map(&Session, M.getCodeModel() == CodeModel::Kernel))
        return TP_OK;
    const std::vector<tp_span> Names = listQueriedNames(M);
    tp_layout_slice Slice = {};
    const tp_status Status =
        tp_session_get_layout_slice(&Session, Names.data(), Names.size(), &Slice, &Error);
    for (const auto &[Name, Counts] : zip(Names, ArrayRef(Slice.results, Slice.count)))
        if (Function *F = M.getFunction(toStringRef(Name)); F && Counts.size > 0)
            F->setMetadata(CountsMetadataKind, createStringTuple(M.getContext(), Counts));
    // The list omits the units that have no line tables.
    if (Slice.count == 0 && M.debug_compile_units().empty())
        return Status;
    M.getOrInsertNamedMetadata(AddressMapMetadataName);
    // A relink seldom repeats the backend of a module that has no samples.
    if (Slice.count == 0 && any_of(M, hasSamples))
        M.getOrInsertNamedMetadata(TP_RESUMABLE_METADATA)
            ->addOperand(createStringTuple(M.getContext(), Names));
    return Status;
}

} // namespace thinprof
