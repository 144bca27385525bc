#include "tools/plugin/llvm/backend/import_digest.h"

#include "tools/plugin/interface/backend_messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/HashBuilder.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace thinprof
{
namespace
{

// Passes visit a value's uses in list order, so the order is an input too.
SmallVector<char, 0> encodeModule(const Module &M)
{
    SmallVector<char, 0> Bitcode;
    BitcodeWriter Writer(Bitcode);
    Writer.writeModule(M, /*ShouldPreserveUseListOrder=*/true);
    Writer.writeStrtab();
    return Bitcode;
}

bool embedsBitcode()
{
    const cl::Option *Option = cl::getRegisteredOptions().lookup("lto-embed-bitcode");
    return Option && Option->getNumOccurrences() > 0;
}

} // namespace

bool supportsImportDigest(const Module &M, const ModuleSummaryIndex &Shard)
{
    const Triple &Target = Triple(M.getTargetTriple()); // a string in LLVM 19
    return Target.isOSBinFormatELF() && Target.isArch64Bit() && !Target.isX32() &&
           Target.isLittleEndian() && !embedsBitcode() && Shard.typeIds().empty() &&
           Shard.cfiFunctionDefs().empty() && Shard.cfiFunctionDecls().empty() &&
           Shard.stackIds().empty() && !Shard.hasParamAccess();
}

void assignPlaceholderHashes(ModuleSummaryIndex &Shard, ArrayRef<StringRef> ModuleIds)
{
    for (size_t Index = 1; Index < ModuleIds.size(); Index++) {
        const uint64_t Hash = TP_PLACEHOLDER_BASE + Index;
        Shard.addModule(ModuleIds[Index])->second = {Hi_32(Hash), Lo_32(Hash)};
    }
}

std::string computeImportDigest(const Module &M, const ModuleSummaryIndex &Shard,
                                StringRef Messages)
{
    HashBuilder<BLAKE3, endianness::little> Builder;
    const SmallVector<char, 0> Bitcode = encodeModule(M);
    Builder.add(StringRef(Bitcode.data(), Bitcode.size()), Messages, Shard.getFlags());
    // Importing advances the counter with which the module makes names unique. Bitcode omits it.
    for (const auto &Entry : Shard)
        for (const auto &Summary : Shard.getValueInfo(Entry).getSummaryList())
            Builder.add(Entry.first, Shard.getModuleHash(Summary->modulePath())[1],
                        Summary->importType());
    return toHex(Builder.final(), /*LowerCase=*/true);
}

} // namespace thinprof
