#include "tools/plugin/llvm/lift.h"

#include "tools/plugin/llvm/instructions.h"
#include "tools/plugin/llvm/prefetch.h"
#include "tools/plugin/llvm/value_profile.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/IR/PseudoProbe.h"
#include "llvm/Support/MD5.h"

using namespace llvm;

namespace thinprof
{
namespace
{

// How many of a block's latest sites are searched for one with the same location. A duplicate that
// lies further back is harmless.
constexpr size_t MaxSiteLookback = 24;

bool belongsToParentFunction(const PseudoProbeInst &Probe)
{
    return Probe.getFuncGuid()->getZExtValue() ==
           MD5Hash(stripLinkSuffixes(Probe.getFunction()->getName()));
}

const DISubprogram &getSubprogram(const DILocation &DebugLocation)
{
    return *DebugLocation.getScope()->getSubprogram();
}

// A select, a conditional branch, or a call whose third argument may be the size of a memory
// region.
bool mayHaveRecordedValues(const Instruction &I)
{
    if (const auto *Call = dyn_cast<CallInst>(&I))
        return isa<MemIntrinsic>(I) || (Call->arg_size() == 3 && Call->onlyReadsMemory());
    return isa<SelectInst>(I) || getBranchCondition(I) != nullptr;
}

template <typename T> uint32_t getCount(const std::vector<T> &Items)
{
    return static_cast<uint32_t>(Items.size());
}

} // namespace

CallBase *getProfiledCall(Instruction &I)
{
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || Call->isInlineAsm())
        return nullptr;
    const Function *Callee = Call->getCalledFunction();
    return Callee && Callee->isIntrinsic() ? nullptr : Call;
}

const GlobalValue *getDirectCallee(const CallBase &Call)
{
    return dyn_cast<GlobalValue>(Call.getCalledOperand()->stripPointerCastsAndAliases());
}

uint64_t Lifter::getLocation(const DILocation &DebugLocation, unsigned FirstLine) const
{
    if (UsesProbes) {
        const unsigned Discriminator = DebugLocation.getDiscriminator();
        return DILocation::isPseudoProbeDiscriminator(Discriminator)
                   ? tp_key(PseudoProbeDwarfDiscriminator::extractProbeIndex(Discriminator), 0)
                   : TP_NO_LOCATION;
    }
    return tp_key((DebugLocation.getLine() - FirstLine) & 0xffff,
                  DebugLocation.getBaseDiscriminator());
}

// Line 0 marks an instruction that was merged from several lines.
uint64_t Lifter::getSiteLocation(const DILocation &DebugLocation, unsigned FirstLine) const
{
    return UsesProbes || DebugLocation.getLine() != 0 ? getLocation(DebugLocation, FirstLine)
                                                      : TP_NO_LOCATION;
}

uint64_t Lifter::hashInlineStack(const DILocation &DebugLocation)
{
    return hashInlineStack(DebugLocation,
                           getSiteLocation(DebugLocation, getSubprogram(DebugLocation).getLine()));
}

uint64_t Lifter::hashInlineStack(const DILocation &DebugLocation, uint64_t Location)
{
    const DILocation *InlinedAt = DebugLocation.getInlinedAt();
    if (!InlinedAt)
        return tp_inline_stack_hash_extend(0, {}, Location);
    const uint32_t FunctionIndex = Table.getIndex(getSubprogram(DebugLocation));
    const tp_span Name = Table.getDeclarations()[FunctionIndex].name;
    const uint64_t CallLocation = getLocation(*InlinedAt, getSubprogram(*InlinedAt).getLine());
    return tp_inline_stack_hash_extend(hashInlineStack(*InlinedAt, CallLocation), Name, Location);
}

uint32_t Lifter::getFrame(const DISubprogram &Subprogram, const DILocation *InlinedAt)
{
    if (!InlinedAt)
        return 0;
    if (auto Cached = FrameByScope.find({&Subprogram, InlinedAt}); Cached != FrameByScope.end())
        return Cached->second;
    const DISubprogram &Caller = getSubprogram(*InlinedAt);
    const tp_frame Frame = {getLocation(*InlinedAt, Caller.getLine()),
                            getFrame(Caller, InlinedAt->getInlinedAt()),
                            Table.getIndex(Subprogram)};
    auto [Entry, Inserted] = FrameByCallSite.try_emplace(
        {{Frame.parent, Frame.call_location}, Frame.function}, Frames.size());
    if (Inserted)
        Frames.push_back(Frame);
    return FrameByScope[{&Subprogram, InlinedAt}] = Entry->second;
}

const Lifter::ScopeInfo &Lifter::getScopeInfo(const DILocation &DebugLocation)
{
    if (DebugLocation.getRawScope() != LastScope.Scope ||
        DebugLocation.getRawInlinedAt() != LastScope.InlinedAt) {
        const DISubprogram &Subprogram = getSubprogram(DebugLocation);
        LastScope = {DebugLocation.getRawScope(), DebugLocation.getRawInlinedAt(),
                     getFrame(Subprogram, DebugLocation.getInlinedAt()), Subprogram.getLine()};
    }
    return LastScope;
}

tp_site Lifter::makeSite(const Instruction &I, tp_site_kind Kind)
{
    tp_site Site = {};
    Site.key = TP_NO_LOCATION;
    Site.callee = TP_NONE;
    Site.copies = 1;
    Site.kind = static_cast<uint8_t>(Kind);
    Site.opcode_hash = hashInstruction(I);
    const DILocation *DebugLocation = getDebugLocation(I);
    if (!DebugLocation)
        return Site;
    const ScopeInfo &Scope = getScopeInfo(*DebugLocation);
    Site.frame = Scope.Frame;
    Site.key = getSiteLocation(*DebugLocation, Scope.FirstLine);
    if (!UsesProbes && DebugLocation->getDiscriminator() != 0)
        Site.copies = static_cast<uint16_t>(DebugLocation->getDuplicationFactor());
    return Site;
}

void Lifter::eraseSite(size_t Index)
{
    for (size_t End = Values.size(); End > 0 && Values[End - 1].site > Index; End--)
        Values[End - 1].site--;
    Sites.erase(Sites.begin() + static_cast<ptrdiff_t>(Index));
    Lifted.Calls.erase(Lifted.Calls.begin() + static_cast<ptrdiff_t>(Index));
}

// Within a block, a site of a kind below TP_SITE_BRANCH is merged into the latest site with the
// same location. A call or a branch absorbs such a site, but never another call or branch.
void Lifter::addSite(tp_site Site, CallBase *Call)
{
    const size_t First = std::max<size_t>(Blocks.back().first_site,
                                          Sites.size() - std::min(Sites.size(), MaxSiteLookback));
    for (size_t Index = Sites.size(); Site.key != TP_NO_LOCATION && Index-- > First;) {
        tp_site &Earlier = Sites[Index];
        if (Earlier.key != Site.key || Earlier.frame != Site.frame)
            continue;
        const uint8_t MergedHash = tp_opcode_hash_combine(Earlier.opcode_hash, Site.opcode_hash);
        if (Site.kind < TP_SITE_BRANCH) {
            Earlier.kind = std::max(Earlier.kind, Site.kind);
            Earlier.opcode_hash = MergedHash;
            return;
        }
        if (Earlier.kind < TP_SITE_BRANCH) {
            Site.opcode_hash = MergedHash;
            eraseSite(Index);
        }
        break;
    }
    Sites.push_back(Site);
    Lifted.Calls.push_back(Call);
}

void Lifter::addCall(CallBase &Call)
{
    const GlobalValue *Callee = getDirectCallee(Call);
    tp_site Site = makeSite(Call, Callee ? TP_SITE_CALL : TP_SITE_INDIRECT_CALL);
    if (Callee)
        Site.callee = Table.getIndex(*Callee);
    if (Call.hasFnAttr(Attribute::Cold))
        Blocks.back().flags |= TP_BLOCK_COLD;
    addSite(Site, &Call);
    if (!Callee)
        readValueProfile(Call, getCount(Sites) - 1, Values);
}

void Lifter::addInstruction(Instruction &I)
{
    if (const auto *Probe = dyn_cast<PseudoProbeInst>(&I)) {
        // A probe that was inlined from a function without debug information has no inline stack.
        if (!UsesProbes || (!Probe->getDebugLoc() && !belongsToParentFunction(*Probe)))
            return;
        tp_site Site = makeSite(I, TP_SITE_PROBE);
        Site.key = tp_key(static_cast<uint32_t>(Probe->getIndex()->getZExtValue()), 0);
        addSite(Site, nullptr);
        return;
    }
    if (CallBase *Call = getProfiledCall(I)) {
        InstructionCount++;
        addCall(*Call);
        return;
    }
    const std::optional<tp_site_kind> Kind = getSiteKind(I);
    if (!Kind)
        return;
    InstructionCount++;
    if (!UsesProbes) {
        if (const tp_site Site = makeSite(I, *Kind); Site.key != TP_NO_LOCATION)
            addSite(Site, nullptr);
    } else if (Sites.size() > Blocks.back().first_site) {
        const bool ProbeHasNoCode =
            *Kind == TP_SITE_JUMP && isa_and_nonnull<PseudoProbeInst>(I.getPrevNode());
        uint8_t &Hash = Sites.back().opcode_hash;
        Hash = ProbeHasNoCode ? 0 : tp_opcode_hash_combine(Hash, hashInstruction(I));
    }
}

// As in the recorder, an instruction without a probe belongs to the block probe before it.
void Lifter::addValueSite(Instruction &I)
{
    tp_site Site = makeSite(I, TP_SITE_VALUE);
    if (UsesProbes && Site.key == TP_NO_LOCATION) {
        const auto Earlier = reverse(ArrayRef(Sites).drop_front(Blocks.back().first_site));
        const auto Probe =
            find_if(Earlier, [](const tp_site &S) { return S.kind == TP_SITE_PROBE; });
        Site = Probe == Earlier.end() ? Site : *Probe;
    }
    Lifted.ValueSites.push_back({&I, getCount(Blocks) - 1, Site.frame, Site.key});
}

void Lifter::addTerminator(const Instruction &Terminator)
{
    tp_block &Block = Blocks.back();
    const unsigned SuccessorCount = Terminator.getNumSuccessors();
    Block.exit = getExitKind(Terminator, SuccessorCount);
    if (Block.exit == TP_EXIT_BRANCH)
        Block.test = getTestKind(getBranchCondition(Terminator));
    for (unsigned Index = 0; Index < SuccessorCount; Index++)
        EdgeTargets.push_back(Terminator.getSuccessor(Index));
    Edges.resize(EdgeTargets.size());
    SmallVector<uint32_t, 4> Weights;
    const MDNode *Profile = SuccessorCount > 1 && !isa<CallBase>(Terminator)
                                ? Terminator.getMetadata(LLVMContext::MD_prof)
                                : nullptr;
    if (Profile && extractBranchWeights(Profile, Weights) && Weights.size() == SuccessorCount) {
        Block.flags |= TP_BLOCK_WEIGHTED | (hasBranchWeightOrigin(Profile) ? TP_BLOCK_HINTED : 0);
        append_range(EdgeWeights, Weights);
    }
    EdgeWeights.resize(Edges.size());
}

void Lifter::resolveEdgeTargets()
{
    DenseMap<const BasicBlock *, uint32_t> BlockIndexes(getCount(Lifted.Blocks));
    for (const BasicBlock *BB : Lifted.Blocks)
        BlockIndexes.try_emplace(BB, BlockIndexes.size());
    for (size_t Edge = 0; Edge < EdgeTargets.size(); Edge++)
        Edges[Edge].target = BlockIndexes.lookup(EdgeTargets[Edge]);
}

// The containers keep their capacity from one function to the next.
void Lifter::resetState()
{
    Lifted.Blocks.clear();
    Lifted.Calls.clear();
    Lifted.ValueSites.clear();
    LastScope = {};
    InstructionCount = 0;
    Frames.clear();
    Blocks.clear();
    Edges.clear();
    EdgeWeights.clear();
    EdgeTargets.clear();
    Sites.clear();
    Values.clear();
    FrameByScope.clear();
    FrameByCallSite.clear();
}

tp_body Lifter::makeBody(const Function &F)
{
    tp_body Body = {};
    Body.nframes = getCount(Frames);
    Body.nblocks = getCount(Lifted.Blocks);
    Body.nedges = getCount(Edges);
    Body.nsites = getCount(Sites);
    Body.nvalues = getCount(Values);
    Body.size = InstructionCount;
    Body.entry_count = getEntryCount(F).value_or(TP_UNKNOWN);
    Body.frames = Frames.data();
    Body.blocks = Blocks.data();
    Body.edges = Edges.data();
    Body.sites = Sites.data();
    Body.values = Values.data();
    return Body;
}

LiftedFunction Lifter::liftFunction(uint32_t FunctionIndex, tp_body &Body)
{
    Function &F = *Table.getFunction(FunctionIndex);
    const DISubprogram *Subprogram = F.getSubprogram();
    resetState();
    Frames.push_back({0, TP_NONE, Subprogram ? Table.getIndex(*Subprogram) : FunctionIndex});
    forEachBlock(F, [&](BasicBlock &BB) {
        Lifted.Blocks.push_back(&BB);
        Blocks.push_back({getCount(Sites), getCount(Edges), 0, 0, 0});
        for (Instruction &I : BB) {
            addInstruction(I);
            if (mayHaveRecordedValues(I))
                addValueSite(I);
        }
        addTerminator(*BB.getTerminator());
    });
    resolveEdgeTargets();
    Blocks.push_back({getCount(Sites), getCount(Edges), 0, 0, 0}); // the sentinel
    Body = makeBody(F);
    return Lifted;
}

} // namespace thinprof
