#include "tools/plugin/llvm/claim_markers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/MD5.h"

using namespace llvm;

namespace thinprof
{
namespace
{

constexpr StringLiteral MarkerPrefix = "thinprof.claim.";

std::string getMarkerName(uint64_t Id)
{
    return (MarkerPrefix + utohexstr(Id, /*LowerCase=*/true)).str();
}

} // namespace

// Several modules may define one marker. Instrumentation would add references to it.
void defineClaimMarker(Module &M, uint64_t Id)
{
    const std::string Name = getMarkerName(Id);
    if (M.getNamedValue(Name))
        return;
    LLVMContext &Context = M.getContext();
    Function *Marker = Function::Create(FunctionType::get(Type::getVoidTy(Context), false),
                                        GlobalValue::LinkOnceODRLinkage, Name, M);
    Marker->setVisibility(GlobalValue::HiddenVisibility);
    for (const auto Kind :
         {Attribute::NoUnwind, Attribute::NoProfile, Attribute::NoSanitizeCoverage,
          Attribute::DisableSanitizerInstrumentation})
        Marker->addFnAttr(Kind);
    ReturnInst::Create(Context, BasicBlock::Create(Context, "", Marker));
}

uint64_t getClaimMarkerGuid(uint64_t Id)
{
    return MD5Hash(getMarkerName(Id));
}

// A marker that nothing requests is dead, and ThinLTO has already made it a declaration.
std::vector<uint64_t> takeClaimMarkers(Module &M)
{
    std::vector<uint64_t> Ids;
    for (Function &Marker : make_early_inc_range(M)) {
        StringRef Name = Marker.getName();
        if (!Name.consume_front(MarkerPrefix))
            continue;
        if (uint64_t Id = 0; !Marker.isDeclaration() && !Name.consumeInteger(16, Id))
            Ids.push_back(Id);
        if (Marker.use_empty())
            Marker.eraseFromParent();
    }
    sort(Ids);
    return Ids;
}

} // namespace thinprof
