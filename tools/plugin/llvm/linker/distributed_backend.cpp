#include "tools/plugin/llvm/linker/distributed_backend.h"

#include "tools/plugin/interface/backend_messages.h"
#include "tools/plugin/interface/linker_plugin.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace thinprof
{
namespace
{

// The backend program's options for what LLVMgold.so derives from the kind of output.
std::vector<std::string> getCodeGenOptions(const lto::Config &Config)
{
    std::vector<std::string> Options = {
        "-backend-gold", formatv("-function-sections={0}", Config.Options.FunctionSections != 0),
        formatv("-data-sections={0}", Config.Options.DataSections != 0),
        formatv("-x86-relax-relocations={0}", Config.Options.MCOptions.X86RelaxRelocations),
        formatv("-backend-codegen-opt={0}", std::to_underlying(Config.CGOptLevel))};
    if (Config.RelocModel)
        Options.emplace_back(*Config.RelocModel == Reloc::Static ? "-relocation-model=static"
                                                                 : "-relocation-model=pic");
    return Options;
}

Error writeFile(const std::string &Path, StringRef Contents)
{
    return writeToOutput(Path, [Contents](raw_ostream &Stream) {
        Stream << Contents;
        return Error::success();
    });
}

Expected<std::unique_ptr<MemoryBuffer>> readFile(const std::string &Path)
{
    auto File = MemoryBuffer::getFile(Path);
    if (!File)
        return createFileError(Path, File.getError());
    return std::move(*File);
}

// Copies the module, as `llvm-modextract -b` does, without parsing it.
Error writeModule(const std::string &Path, const BitcodeModule &Module)
{
    SmallVector<char, 0> Bitcode;
    BitcodeWriter Writer(Bitcode);
    append_range(Bitcode, Module.getBuffer());
    Writer.copyStrtab(Module.getStrtab());
    return writeFile(Path, {Bitcode.data(), Bitcode.size()});
}

class DistributedBackend : public lto::ThinBackendProc
{
  public:
    DistributedBackend(const lto::Config &Config, ModuleSummaryIndex &Index,
                       const DenseMap<StringRef, GVSummaryMapTy> &Definitions, AddStreamFn Output,
                       ArrayRef<std::string> CommandArgs, StringRef JobDirectory,
                       std::unique_ptr<ThinBackendProc> FallbackBackend)
        : ThinBackendProc(Config, Index, Definitions, nullptr, /*ShouldEmitImportsFiles=*/false,
                          hardware_concurrency(1)),
          AddStream(std::move(Output)), Command(CommandArgs.begin(), CommandArgs.end()),
          Directory(JobDirectory), Fallback(std::move(FallbackBackend))
    {
    }

    // LTO keeps the arguments alive until wait() has returned.
    Error start(unsigned Task, BitcodeModule Module, const FunctionImporter::ImportMapTy &Imports,
                const FunctionImporter::ExportSetTy &Exports,
                const std::map<GlobalValue::GUID, GlobalValue::LinkageTypes> &ResolvedODR,
                MapVector<StringRef, BitcodeModule> &Modules) override
    {
        const size_t JobIndex = Jobs.size();
        Jobs.push_back({Task, Module.getModuleIdentifier(), [&, this, Task, Module] {
                            return Fallback->start(Task, Module, Imports, Exports, ResolvedODR,
                                                   Modules);
                        }});
        if (Error Failure = writeModule(getPath(JobIndex, TP_LINKER_PLUGIN_MODULE_SUFFIX), Module))
            return Failure;
        return emitFiles(Imports, Module.getModuleIdentifier(), "",
                         getPath(JobIndex, TP_LINKER_PLUGIN_SHARD_SUFFIX), std::nullopt);
    }

    Error wait() override
    {
        if (Error Failure = writeJobList())
            return Failure;
        std::string Message = "see its messages above";
        const int Status =
            sys::ExecuteAndWait(Command.front(), Command, std::nullopt, {}, 0, 0, &Message);
        if (Status == TP_LINKER_PLUGIN_DECLINED_STATUS)
            return runFallback();
        if (Status != 0)
            return createStringError("'thinprof distribute' failed: " + Message);
        for (size_t JobIndex = 0; JobIndex < Jobs.size(); ++JobIndex)
            if (Error Failure = joinErrors(reportMessages(JobIndex), addObject(JobIndex)))
                return Failure;
        return Error::success();
    }

  private:
    struct Job {
        unsigned Task;
        StringRef ModuleId;
        std::function<Error()> StartFallback;
    };

    [[nodiscard]] std::string getPath(size_t JobIndex, StringRef Suffix) const
    {
        return (Directory + "/" + Twine(JobIndex) + Suffix).str();
    }

    Error writeJobList() const
    {
        std::string Fields;
        for (const std::string &Option : getCodeGenOptions(Conf))
            Fields += Option + '\0';
        Fields += '\0';
        for (const Job &Job : Jobs)
            Fields += Job.ModuleId.str() + '\0';
        return writeFile((Directory + "/" TP_LINKER_PLUGIN_JOBS_FILE).str(), Fields);
    }

    Error runFallback()
    {
        for (const Job &Job : Jobs)
            if (Error Failure = Job.StartFallback())
                return joinErrors(std::move(Failure), Fallback->wait());
        return Fallback->wait();
    }

    // The linker prints them, and applies its --fatal-warnings. The distributor declines on errors.
    Error reportMessages(size_t JobIndex) const
    {
        auto File =
            readFile(getPath(JobIndex, TP_LINKER_PLUGIN_OBJECT_SUFFIX TP_BACKEND_MESSAGES_SUFFIX));
        if (!File)
            return File.takeError();
        for (StringRef Record : split((*File)->getBuffer(), '\0')) {
            const bool IsWarning = Record.starts_with(TP_BACKEND_WARNING);
            if (IsWarning || Record.starts_with(TP_BACKEND_REMARK))
                Conf.DiagHandler(
                    DiagnosticInfoGeneric(Record.drop_front(), IsWarning ? DS_Warning : DS_Remark));
        }
        return Error::success();
    }

    Error addObject(size_t JobIndex) const
    {
        auto File = readFile(getPath(JobIndex, TP_LINKER_PLUGIN_OBJECT_SUFFIX));
        if (!File)
            return File.takeError();
        auto Stream = AddStream(Jobs[JobIndex].Task, Jobs[JobIndex].ModuleId);
        if (!Stream)
            return Stream.takeError();
        *(*Stream)->OS << (*File)->getBuffer();
        return (*Stream)->commit();
    }

    AddStreamFn AddStream;
    std::vector<StringRef> Command;
    StringRef Directory;
    std::unique_ptr<ThinBackendProc> Fallback;
    std::vector<Job> Jobs;
};

} // namespace

lto::ThinBackend createDistributedBackend(ArrayRef<std::string> Command, StringRef Directory,
                                          const lto::ThinBackend &Fallback)
{
    auto Create = [Command, Directory, CreateFallback = Fallback](
                      const lto::Config &Config, ModuleSummaryIndex &Index,
                      const DenseMap<StringRef, GVSummaryMapTy> &Definitions,
                      const AddStreamFn &AddStream, const FileCache &Cache) mutable {
        return std::make_unique<DistributedBackend>(
            Config, Index, Definitions, AddStream, Command, Directory,
            CreateFallback(Config, Index, Definitions, AddStream, Cache));
    };
    return {Create, Fallback.getParallelism()};
}

} // namespace thinprof
