#include "tools/plugin/llvm/stage.h"

#include "tools/plugin/llvm/assembly_names.h"
#include "tools/plugin/llvm/block_layout.h"
#include "tools/plugin/llvm/claim_markers.h"
#include "tools/plugin/llvm/duplication.h"
#include "tools/plugin/llvm/embedded_data.h"
#include "tools/plugin/llvm/host.h"
#include "tools/plugin/llvm/unprepared.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/PseudoProbe.h"
#include "llvm/Support/Path.h"

#include <map>
#include <mutex>

using namespace llvm;

namespace thinprof
{
namespace
{

// Building an attribute list is slow, and most functions share theirs, so the results are cached.
void removeSampleProfileAttributes(Module &M)
{
    DenseMap<AttributeList, AttributeList> Replacements;
    for (Function &F : M) {
        const AttributeList Attributes = F.getAttributes();
        auto [Entry, Inserted] = Replacements.try_emplace(Attributes);
        if (Inserted)
            Entry->second = Attributes.removeFnAttribute(M.getContext(), SampleProfileAttribute);
        F.setAttributes(Entry->second);
    }
}

// LLVM does not inline between functions that differ in SampleProfileAttribute, and prelink's
// `nomerge` has served its purpose once postlink sees the calls.
void removePrelinkAttributes(Module &M)
{
    removeSampleProfileAttributes(M);
    for (Function &F : M)
        if (const MDNode *Matches = F.getMetadata(MatchMetadataKind);
            Matches && Matches->getNumOperands() > 0)
            removeAddedNoMerge(F);
}

bool hasTypeMetadata(const Module &M)
{
    return any_of(M.global_objects(), [](const GlobalObject &Object) {
        return Object.hasMetadata(LLVMContext::MD_type);
    });
}

// The optimiser may have deleted or recreated any function, so the targets are found by name.
void addAddressStubs(Module &M, const FunctionTable &Table, ArrayRef<tp_function_output> Outputs)
{
    for (const auto &[Output, Declaration] : zip(Outputs, Table.getDeclarations()))
        if (Output.address_stub.name)
            if (Function *Target = M.getFunction(toStringRef(Declaration.name)))
                addAddressStub(*Target, Output.address_stub);
}

// The sessions of a process share one open index. If opening it fails here, it fails again in each
// module's own session, which reports the error.
std::shared_ptr<tp_session> getIndexOwner(const std::vector<const char *> &Settings)
{
    static std::mutex Mutex;
    static std::map<std::vector<std::string>, std::shared_ptr<tp_session>> OwnerBySettings;
    const std::scoped_lock Lock(Mutex);
    auto [Entry, Inserted] = OwnerBySettings.try_emplace({Settings.begin(), Settings.end()});
    if (Inserted) {
        tp_session_request Request = {};
        Request.settings = Settings.data();
        Request.setting_count = Settings.size();
        Request.module_name = toSpan("");
        tp_session *Owner = nullptr;
        tp_error Ignored;
        tp_session_open(&Request, &Owner, &Ignored);
        Entry->second.reset(Owner, tp_session_close);
    }
    return Entry->second;
}

// An unprepared function has no probes that prelink could have verified.
void prepareLinkedModule(Module &M, const tp_session &Session)
{
    if (!tp_session_has_profile(&Session))
        discardPromotionRequests(M);
    else if (!tp_session_uses_probes(&Session))
        markUnpreparedFunctions(M);
    static std::once_flag HasWarned; // a link's backends share the process
    if (const char *Warning = tp_session_get_link_warning(&Session))
        std::call_once(HasWarned, [&] {
            M.getContext().diagnose(DiagnosticInfoSampleProfile(Warning, DS_Warning));
        });
}

} // namespace

bool removePrelinkData(Module &M)
{
    const bool HadGuard = !removePostlinkGuard(M).empty();
    takeClaimMarkers(M);
    SymbolResolution().takeAddressStubs(M);
    return HadGuard;
}

StageRunner::StageRunner(tp_stage Stage, ArrayRef<std::string> Settings) : Stage(Stage)
{
    for (const std::string &Setting : Settings)
        this->Settings.push_back(Setting.c_str());
}

StageRunner::~StageRunner() = default;

bool StageRunner::replacesSampleLoader() const
{
    return tp_session_expects_profile(Settings.data(), Settings.size());
}

tp_status StageRunner::openSession(Module &M, StringRef PrelinkPayload, tp_error &Error)
{
    if (Stage == TP_STAGE_POSTLINK || Pipeline == TP_PIPELINE_NO_LTO)
        IndexOwner = getIndexOwner(Settings);
    tp_session_request Request = {};
    Request.stage = Stage;
    Request.pipeline = Pipeline;
    Request.settings = Settings.data();
    Request.setting_count = Settings.size();
    Request.module_name = toSpan(sys::path::filename(M.getSourceFileName()));
    Request.module_id = toSpan(M.getModuleIdentifier());
    Request.has_probes = M.getNamedMetadata(PseudoProbeDescMetadataName) != nullptr;
    Request.has_type_metadata = Stage == TP_STAGE_PRELINK && hasTypeMetadata(M);
    Request.misexpect_tolerance = M.getContext().getDiagnosticsMisExpectTolerance();
    Request.prelink_payload = toSpan(PrelinkPayload);
    const std::vector<uint64_t> ClaimMarkers = takeClaimMarkers(M);
    Request.claim_markers = ClaimMarkers.data();
    Request.claim_marker_count =
        Stage == TP_STAGE_POSTLINK ? static_cast<uint32_t>(ClaimMarkers.size()) : 0;
    Request.index_owner = IndexOwner.get();
    tp_session *Opened = nullptr;
    const tp_status Status = tp_session_open(&Request, &Opened, &Error);
    Session.reset(Opened);
    return Status;
}

void StageRunner::closeSession()
{
    Session.reset();
    Host.reset();
}

// Returns whether `Status` is TP_OK, and otherwise reports `Error` and closes the session. In
// a link the error is fatal, since after an ordinary one lld still caches the backend's object.
bool StageRunner::checkStatus(Module &M, tp_status Status, const tp_error &Error)
{
    if (Status == TP_OK)
        return true;
    closeSession();
    const std::string Message = std::string("thinprof: ") + Error.message;
    if (Stage == TP_STAGE_POSTLINK && Pipeline != TP_PIPELINE_NO_LTO)
        report_fatal_error(Twine(Message), /*gen_crash_diag=*/false);
    M.getContext().emitError(Message);
    return false;
}

bool StageRunner::runBeforeOptimizer(Module &M, ModuleAnalysisManager &Analyses)
{
    // A merged module without a guard holds no code of ours, and in a compile a missing guard
    // means that prelink has reported an error.
    if (Stage == TP_STAGE_POSTLINK && Pipeline != TP_PIPELINE_THIN_LTO && !hasPostlinkGuard(M))
        return false;
    const bool IsForeign = Stage == TP_STAGE_POSTLINK && isForeignModule(M);
    tp_error Error;
    if (!checkStatus(M, openSession(M, removePostlinkGuard(M), Error), Error))
        return false;
    if (Stage == TP_STAGE_PRELINK)
        restoreAssemblyNames(M);
    const bool HasProfile = tp_session_has_profile(Session.get());
    Host =
        std::make_unique<ModuleHost>(M, Analyses, tp_session_uses_probes(Session.get()), IsForeign);
    if (Pipeline == TP_PIPELINE_NO_LTO) {
        Host->Symbols.assumeRedefinition();
        Host->Liveness.emplace();
    }
    Host->Symbols.takeAddressStubs(M);
    if (Stage == TP_STAGE_POSTLINK)
        prepareLinkedModule(M, *Session);
    Host->Table.scanModule(M, Stage, Stage == TP_STAGE_PRELINK && !HasProfile);
    for (const Function *Target : Host->Symbols.getStubTargets())
        Host->Table.markCallable(*Target);
    if (Stage == TP_STAGE_POSTLINK && HasProfile)
        removePrelinkAttributes(M);
    if (HasProfile)
        restrictDuplication(M);
    const tp_status Status = tp_session_run(Session.get(), &Host->Callbacks, &Error);
    Host->Editor.eraseClones();
    Host->Lifted.clear();
    checkStatus(M, Status, Error);
    return HasProfile;
}

void StageRunner::embedPrelinkOutput(Module &M, const tp_session_output &Output)
{
    const bool HasProfile = tp_session_has_profile(Session.get());
    const ArrayRef<tp_function_output> Outputs(Output.functions, Output.function_count);
    const bool HasMatches = any_of(
        Outputs, [](const tp_function_output &Entry) { return Entry.match_metadata.size > 0; });
    const bool IncludesAll = !HasProfile && !tp_session_is_opted_out(Session.get());
    Host->Table.clearAddressCache();
    for (Function &F : M)
        if (!F.isDeclaration() && (IncludesAll || F.hasFnAttribute(SampleProfileAttribute)))
            attachMatchMetadata(F, Host->Table,
                                Outputs.take_front(HasMatches ? Outputs.size() : 0));
    markExcludedFunctions(M);
    markFinalDefinitions(M);
    if (HasProfile) {
        if (Pipeline == TP_PIPELINE_THIN_LTO)
            addAddressStubs(M, Host->Table, Outputs);
        removeSampleProfileAttributes(M);
        removeProfileSummary(M);
        removeCompilationDirectory(M);
        for (const tp_function_output &Entry : Outputs)
            for (const uint64_t Id :
                 ArrayRef(Entry.defined_markers.ids, Entry.defined_markers.count))
                defineClaimMarker(M, Id);
    }
    addPostlinkGuard(M, toStringRef(Output.payload), Pipeline);
}

bool StageRunner::runAfterOptimizer(Module &M)
{
    if (!Session)
        return removePrelinkData(M);
    const bool HasProfile = tp_session_has_profile(Session.get());
    tp_error Error;
    if (Stage == TP_STAGE_POSTLINK) {
        Host->Table.rescanDefinitions(M);
        if (!checkStatus(M, tp_session_annotate_late(Session.get(), &Error), Error) ||
            !checkStatus(M, requestBlockLayout(M, *Session, Error), Error))
            return false;
    }
    tp_session_output Output = {};
    if (!checkStatus(M, tp_session_finish(Session.get(), &Output, &Error), Error))
        return false;
    if (Stage == TP_STAGE_PRELINK)
        embedPrelinkOutput(M, Output);
    else if (Output.payload.size > 0)
        embedPayloadSection(M, toStringRef(Output.payload), Pipeline);
    closeSession();
    return HasProfile;
}

void StageRunner::resumeAfterOptimizer(Module &M)
{
    tp_error Error;
    if (checkStatus(M, openSession(M, "", Error), Error) &&
        checkStatus(M, requestBlockLayout(M, *Session, Error), Error))
        closeSession();
}

} // namespace thinprof
