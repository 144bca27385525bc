// Runs ThinLTO backends with a pass plugin, which `clang -fthinlto-index=` cannot do. It configures
// them as lld does, so that they give the same objects and diagnostics. The command starts it from
// tools/command/backend/backend_process.c.
//
// The jobs file is a list of NUL-terminated fields. Each job is its output, its index shard, the
// identifier and the path of its module and of each import, and an empty field. A job's errors go
// to its messages file, and do not affect the exit status. An empty shard means that the module is
// already optimised.
#include "tools/plugin/interface/backend_messages.h"
#include "tools/plugin/llvm/backend/import_digest.h"
#include "tools/plugin/llvm/compat.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/LTO/LTO.h"
#include "llvm/LTO/LTOBackend.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PluginLoader.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/ThreadPool.h"

#include <dlfcn.h>

using namespace llvm;

namespace
{

const codegen::RegisterCodeGenFlags CodeGenFlags;

cl::opt<std::string> JobsFile(cl::Positional, cl::desc("JOBS"));
cl::opt<bool> Identify("backend-identify", cl::desc("Print the path of the LLVM library in use"));
cl::opt<std::string> Plugin("backend-plugin", cl::desc("The pass plugin"));
cl::opt<std::string> Profile("backend-profile", cl::desc("As lld's --lto-sample-profile"));
cl::opt<unsigned> OptLevel("backend-opt", cl::init(2), cl::desc("As lld's --lto-O"));
cl::opt<unsigned> CodeGenLevel("backend-codegen-opt", cl::init(2), cl::desc("As lld's --lto-CGO"));
cl::opt<bool> IsGold("backend-gold", cl::desc("Behave as LLVMgold.so does, and not as lld"));
cl::opt<bool> DigestOnly("backend-digest-only", cl::desc("Stop each job after importing"));
cl::opt<unsigned> Threads("backend-threads", cl::desc("Concurrent jobs; 0 for one per core"));

struct Job {
    StringRef Output, Shard;
    std::vector<std::pair<StringRef, StringRef>> Modules; // the identifier and the path of each
};

// Collects the records of backend_messages.h for one job.
struct MessageLog {
    void addMessage(tp_backend_message_kind Kind, StringRef Text)
    {
        Records += static_cast<char>(Kind);
        Records += Text.take_until([](char Character) { return Character == '\0'; });
        Records += '\0';
    }

    // Formats the diagnostic as lld::diagnosticHandler() does.
    void addDiagnostic(const DiagnosticInfo &Diagnostic)
    {
        std::string Text;
        raw_string_ostream Stream(Text);
        DiagnosticPrinterRawOStream Printer(Stream);
        if (const auto *Source = dyn_cast<DiagnosticInfoSrcMgr>(&Diagnostic);
            !IsGold && Source && Source->isInlineAsmDiag())
            Stream << Source->getModuleName() << ' ';
        Diagnostic.print(Printer);
        const DiagnosticSeverity Severity = Diagnostic.getSeverity();
        addMessage(Severity == DS_Error     ? TP_BACKEND_ERROR
                   : Severity == DS_Warning ? TP_BACKEND_WARNING
                                            : TP_BACKEND_REMARK,
                   Text);
    }

    std::string Records;
};

bool readsFiles(StringRef Assembly)
{
    return Assembly.contains_insensitive(".incbin") || Assembly.contains_insensitive(".include");
}

bool readsFiles(const Module &Module)
{
    for (const Function &Function : Module)
        for (const Instruction &Instruction : instructions(Function))
            if (const auto *Call = dyn_cast<CallBase>(&Instruction);
                Call && Call->isInlineAsm() &&
                readsFiles(cast<InlineAsm>(Call->getCalledOperand())->getAsmString()))
                return true;
    return readsFiles(thinprof::getModuleAssembly(Module));
}

lto::Config createConfig(MessageLog &Log)
{
    lto::Config Config;
    Config.Options = codegen::InitTargetOptionsFromCodeGenFlags(Triple());
    if (!IsGold) { // lld enables these regardless of its options
        Config.Options.EmitAddrsig = true;
        Config.Options.FunctionSections = true;
        Config.Options.DataSections = true;
    }
    Config.RelocModel = codegen::getExplicitRelocModel();
    Config.CodeModel = codegen::getExplicitCodeModel();
    Config.CPU = codegen::getCPUStr();
    Config.MAttrs = codegen::getMAttrs();
    Config.OptLevel = OptLevel;
    Config.CGOptLevel =
        CodeGenOpt::getLevel(static_cast<int>(CodeGenLevel)).value_or(CodeGenOptLevel::Default);
    Config.PTO.LoopVectorization = Config.PTO.SLPVectorization = OptLevel > 1;
    Config.SampleProfile = Profile;
    thinprof::addPassPlugin(Config, Plugin);
    Config.PreCodeGenModuleHook = [&Log](unsigned /*Task*/, const Module &Module) {
        if (readsFiles(Module))
            Log.addMessage(TP_BACKEND_UNCACHEABLE, "");
        return true;
    };
    Config.DiagHandler = [&Log](const DiagnosticInfo &Info) { Log.addDiagnostic(Info); };
    return Config;
}

struct Inputs {
    std::vector<std::unique_ptr<MemoryBuffer>> Files;
    MapVector<StringRef, BitcodeModule> Modules;
};

Error loadInputs(const Job &Job, Inputs &Inputs)
{
    for (auto [ModuleId, Path] : Job.Modules) {
        auto File = MemoryBuffer::getFile(Path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
        if (!File)
            return createFileError(Path, File.getError());
        Expected<BitcodeModule> Module =
            lto::findThinLTOModule(MemoryBufferRef((*File)->getBuffer(), ModuleId));
        if (!Module)
            return createFileError(ModuleId, Module.takeError());
        Inputs.Files.push_back(std::move(*File));
        Inputs.Modules.insert({ModuleId, *Module});
    }
    return Error::success();
}

// Makes the job report its import digest. Returns false if it has none.
bool enableImportDigest(lto::Config &Config, const Inputs &Inputs, const Module &Module,
                        ModuleSummaryIndex &Shard, MessageLog &Log)
{
    if (Inputs.Modules.size() == 1 || !thinprof::supportsImportDigest(Module, Shard))
        return false;
    thinprof::assignPlaceholderHashes(Shard, to_vector(make_first_range(Inputs.Modules)));
    Config.PostImportModuleHook = [&Shard, &Log](unsigned /*Task*/, const llvm::Module &Imported) {
        Log.addMessage(TP_BACKEND_IMPORT_DIGEST,
                       thinprof::computeImportDigest(Imported, Shard, Log.Records));
        return !DigestOnly;
    };
    return true;
}

AddStreamFn createOutput(const Job &Job)
{
    return [&Job](unsigned, const Twine &) -> Expected<std::unique_ptr<CachedFileStream>> {
        std::error_code Failure;
        auto Stream = std::make_unique<raw_fd_ostream>(Job.Output, Failure);
        if (Failure)
            return createFileError(Job.Output, Failure);
        return std::make_unique<CachedFileStream>(std::move(Stream));
    };
}

// The code generator's output depends on the order of use lists. A failure costs only time.
void saveOptimizedModule(const Job &Job, const Module &Module)
{
    if (Module.getNamedMetadata(TP_RESUMABLE_METADATA))
        consumeError(writeToOutput(
            (Job.Output + TP_BACKEND_OPTIMIZED_SUFFIX).str(), [&](raw_ostream &Stream) {
                WriteBitcodeToFile(Module, Stream, /*ShouldPreserveUseListOrder=*/true);
                return Error::success();
            }));
}

Error resumeBackend(const Job &Job, MessageLog &Log)
{
    const auto [ModuleId, Path] = Job.Modules.front();
    auto File = MemoryBuffer::getFile(Path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
    if (!File)
        return createFileError(Path, File.getError());
    lto::Config Config = createConfig(Log);
    Config.OptPipeline = TP_RESUME_PASS_NAME;
    Config.DisableVerify = true; // the first run verified the module
    lto::LTOLLVMContext Context(Config);
    auto Module = parseBitcodeFile(MemoryBufferRef((*File)->getBuffer(), ModuleId), Context);
    if (!Module)
        return Module.takeError();
    ModuleSummaryIndex EmptyIndex(/*HaveGVs=*/false);
    return lto::backend(Config, createOutput(Job), 1, **Module, EmptyIndex);
}

Error runBackend(const Job &Job, MessageLog &Log)
{
    if (uint64_t ShardBytes = 0; !sys::fs::file_size(Job.Shard, ShardBytes) && ShardBytes == 0)
        return resumeBackend(Job, Log);
    Inputs Inputs;
    if (Error Failure = loadInputs(Job, Inputs))
        return Failure;
    auto Index = getModuleSummaryIndexForFile(Job.Shard);
    if (!Index)
        return createFileError(Job.Shard, Index.takeError());
    const StringRef ModuleId = Job.Modules.front().first;
    lto::Config Config = createConfig(Log);
    lto::LTOLLVMContext Context(Config);
    auto Module = Inputs.Modules.front().second.parseModule(Context);
    if (!Module)
        return Module.takeError();
    if ((*Index)->skipModuleByDistributedBackend()) { // the link does not use it
        auto Empty = std::make_unique<llvm::Module>("empty", Context);
        Empty->setTargetTriple((*Module)->getTargetTriple());
        Empty->setDataLayout((*Module)->getDataLayout());
        *Module = std::move(Empty);
        Config.CodeGenOnly = true;
    }
    if (!enableImportDigest(Config, Inputs, **Module, **Index, Log) && DigestOnly)
        return Error::success();
    DenseMap<StringRef, GVSummaryMapTy> Definitions;
    (*Index)->collectDefinedGVSummariesPerModule(Definitions);
    Config.PostOptModuleHook = [&Job](unsigned /*Task*/, const llvm::Module &Optimized) {
        saveOptimizedModule(Job, Optimized);
        return true;
    };
    return thinprof::runThinBackend(Config, createOutput(Job), **Module, **Index,
                                    Definitions[ModuleId], Inputs.Modules);
}

void runJob(const Job &Job)
{
    MessageLog Log;
    if (Error Failure = runBackend(Job, Log))
        Log.addMessage(TP_BACKEND_ERROR, toString(std::move(Failure)));
    std::error_code Failure;
    raw_fd_ostream Stream((Job.Output + TP_BACKEND_MESSAGES_SUFFIX).str(), Failure);
    if (!Failure) // otherwise the command reports the missing file
        Stream << Log.Records;
}

std::vector<Job> parseJobs(StringRef Remaining)
{
    auto ReadField = [&Remaining] {
        StringRef Field;
        std::tie(Field, Remaining) = Remaining.split('\0');
        return Field;
    };
    std::vector<Job> Jobs;
    while (!Remaining.empty()) {
        Job Job{ReadField(), ReadField(), {}};
        for (StringRef ModuleId = ReadField(); !ModuleId.empty(); ModuleId = ReadField())
            Job.Modules.emplace_back(ModuleId, ReadField());
        if (!Job.Modules.empty())
            Jobs.push_back(std::move(Job));
    }
    return Jobs;
}

} // namespace

#ifdef TP_SANITIZE
// Only the plugin is instrumented. LLVM does not free its memory, and handles its own signals.
extern "C" const char *__asan_default_options()
{
    return "detect_leaks=0:alloc_dealloc_mismatch=0:handle_segv=0";
}
#endif

int main(int argc, char **argv)
{
    const InitLLVM Init(argc, argv);
    InitializeAllTargets();
    InitializeAllTargetMCs();
    InitializeAllAsmPrinters();
    InitializeAllAsmParsers();
    cl::ParseCommandLineOptions(argc, argv, "thinprof's ThinLTO backend\n");
    if (Identify) {
        Dl_info Library{};
        if (!dladdr(reinterpret_cast<void *>(&lto::thinBackend), &Library))
            return 1;
        outs() << Library.dli_fname;
        return 0;
    }
    auto File = MemoryBuffer::getFile(JobsFile);
    if (!File) {
        errs() << JobsFile << ": " << File.getError().message() << '\n';
        return 1;
    }
    const std::vector<Job> Jobs = parseJobs((*File)->getBuffer());
    DefaultThreadPool Pool(heavyweight_hardware_concurrency(Threads));
    for (const Job &Job : Jobs)
        Pool.async([&Job] { runJob(Job); });
    Pool.wait();
    return 0;
}
