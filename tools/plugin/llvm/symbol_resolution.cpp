#include "tools/plugin/llvm/symbol_resolution.h"

#include "tools/plugin/llvm/compat_ir.h"

#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/GlobalAlias.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace thinprof
{
namespace
{

constexpr const char *FinalMetadataKind = "thinprof.final";

bool isOdr(const Function &F)
{
    return F.hasLinkOnceODRLinkage() || F.hasWeakODRLinkage();
}

// A definition that the module emits, and that the static linker cannot replace by a different one.
bool isStrongOrOdrDefinition(const Function &F)
{
    return !F.isDeclarationForLinker() && !GlobalValue::isInterposableLinkage(F.getLinkage());
}

bool mayBecomeSharedLibrary(const Module &M)
{
    return M.getPICLevel() != PICLevel::NotPIC && M.getPIELevel() == PIELevel::Default;
}

// Whether a different body can interpose `F` if it is linked into a shared library. This ignores
// `dso_local`, since -fno-semantic-interposition sets that only in the defining module.
bool isPreemptibleInLibrary(const Function &F)
{
    return !F.hasLocalLinkage() && F.hasDefaultVisibility() && !isOdr(F);
}

// A local alias cannot refer into a comdat, which the linker may discard, and under CFI the address
// of a function with type metadata is that of a jump table's entry.
bool canHaveLocalAlias(const Function &F)
{
    return isStrongOrOdrDefinition(F) && !F.hasComdat() && !F.hasMetadata(LLVMContext::MD_type);
}

// The thin link imports a function with internal linkage by its plain name only if no other module
// has one of that name, so the stubs of an ODR function must be ODR too. Instrumentation would add
// references to the stub.
Function *createStub(Function &Target, StringRef Name, Type *ReturnType)
{
    Function *Stub = Function::Create(FunctionType::get(ReturnType, /*isVarArg=*/false),
                                      isOdr(Target) ? GlobalValue::LinkOnceODRLinkage
                                                    : GlobalValue::InternalLinkage,
                                      Name, Target.getParent());
    if (isOdr(Target))
        Stub->setVisibility(GlobalValue::HiddenVisibility);
    for (const auto Kind :
         {Attribute::NoUnwind, Attribute::NoProfile, Attribute::NoSanitizeCoverage,
          Attribute::DisableSanitizerInstrumentation})
        Stub->addFnAttr(Kind);
    return Stub;
}

// The pair of the target and its body; null if the stub was dead, and so is only declared.
const ConstantStruct *getStubResult(const Function &Stub)
{
    const auto *Return =
        Stub.empty() ? nullptr : dyn_cast<ReturnInst>(Stub.front().getTerminator());
    return Return ? dyn_cast_or_null<ConstantStruct>(Return->getReturnValue()) : nullptr;
}

// The attributes in `Attributes` that do not affect how a value is passed.
AttributeMask getNonAbiAttributes(AttributeSet Attributes)
{
    constexpr Attribute::AttrKind AbiKinds[] = {
        Attribute::Alignment, Attribute::ByRef,        Attribute::ByVal,
        Attribute::InAlloca,  Attribute::InReg,        Attribute::Nest,
        Attribute::SExt,      Attribute::Preallocated, Attribute::StackAlignment,
        Attribute::StructRet, Attribute::SwiftAsync,   Attribute::SwiftError,
        Attribute::SwiftSelf, Attribute::ZExt};
    AttributeMask Mask;
    for (const Attribute &Attr : Attributes)
        if (!Attr.isStringAttribute() && !is_contained(AbiKinds, Attr.getKindAsEnum()))
            Mask.addAttribute(Attr);
    return Mask;
}

} // namespace

void markFinalDefinitions(Module &M)
{
    const bool MayBeLibrary = mayBecomeSharedLibrary(M);
    const unsigned Kind = M.getMDKindID(FinalMetadataKind);
    MDNode *Marker = MDNode::get(M.getContext(), {});
    for (Function &F : M)
        if (isStrongOrOdrDefinition(F) && !(MayBeLibrary && isPreemptibleInLibrary(F)))
            F.setMetadata(Kind, Marker);
}

void addAddressStub(Function &Target, const tp_address_stub &Description)
{
    Module &M = *Target.getParent();
    const StringRef Name = Description.name;
    const bool NeedsAlias = isPreemptibleInLibrary(Target) && mayBecomeSharedLibrary(M);
    if (!isStrongOrOdrDefinition(Target) || (NeedsAlias && !canHaveLocalAlias(Target)) ||
        M.getNamedValue(Name))
        return;
    Constant *Body = &Target;
    if (NeedsAlias)
        Body =
            GlobalAlias::create(GlobalValue::InternalLinkage, Target.getName() + ".local", &Target);
    Constant *Result = ConstantStruct::getAnon({&Target, Body});
    if (!Description.returns_address)
        Result = Constant::getNullValue(Result->getType());
    Function *Stub = createStub(Target, Name, Result->getType());
    if (Description.imports_target)
        setEntryCount(*Stub, UINT64_MAX, {Target.getGUID()}); // LLVM reads -1 as an unknown count
    ReturnInst::Create(M.getContext(), Result, BasicBlock::Create(M.getContext(), "", Stub));
}

// Clang repeats the attributes from the source on each direct call, so those calls keep them.
void removeInferredAttributes(Function &Declaration)
{
    for (const auto Kind :
         {Attribute::Memory, Attribute::MustProgress, Attribute::NoFree, Attribute::NoRecurse,
          Attribute::NoReturn, Attribute::NoSync, Attribute::NoUnwind, Attribute::WillReturn})
        Declaration.removeFnAttr(Kind);
    const AttributeList Attributes = Declaration.getAttributes();
    Declaration.removeRetAttrs(getNonAbiAttributes(Attributes.getRetAttrs()));
    for (unsigned Index = 0; Index < Declaration.arg_size(); Index++)
        Declaration.removeParamAttrs(Index, getNonAbiAttributes(Attributes.getParamAttrs(Index)));
}

void SymbolResolution::takeAddressStubs(Module &M)
{
    for (Function &Stub : make_early_inc_range(M)) {
        if (!Stub.getName().starts_with(TP_ADDRESS_STUB_PREFIX))
            continue;
        if (const ConstantStruct *Result = getStubResult(Stub)) {
            const auto *Target = dyn_cast<Function>(Result->getOperand(0));
            auto *Body = dyn_cast<GlobalValue>(Result->getOperand(1));
            if (Target && Body && !MayBeRedefined)
                BodyByStubTarget[Target] = Body;
        }
        if (Stub.use_empty())
            Stub.eraseFromParent();
    }
    for (const auto &[Target, Body] : BodyByStubTarget) {
        Target->removeDeadConstantUsers();
        Body->removeDeadConstantUsers();
    }
}

bool SymbolResolution::isFinalDefinition(const Function &F) const
{
    if (F.isDeclaration() || (MayBeRedefined && !F.hasLocalLinkage() && !isOdr(F)))
        return false;
    return F.hasMetadata(FinalMetadataKind) ||
           (!F.hasAvailableExternallyLinkage() && F.isDSOLocal());
}

// LTO makes a definition weak if the linker's --wrap or --defsym replaces it. A local function
// whose address is not taken is no call's target, and may be live only because the profile names
// it.
bool SymbolResolution::isSafeTarget(const Function &Target) const
{
    if (GlobalValue::isInterposableLinkage(Target.getLinkage()) ||
        (Target.hasLocalLinkage() && !Target.hasAddressTaken()))
        return false;
    return isFinalDefinition(Target) || BodyByStubTarget.contains(&Target) ||
           canHaveLocalAlias(Target);
}

GlobalValue *SymbolResolution::getLocalAddress(Function &Target)
{
    if (isFinalDefinition(Target))
        return nullptr;
    GlobalValue *&Body = BodyByStubTarget[&Target];
    if (!Body)
        Body =
            GlobalAlias::create(GlobalValue::PrivateLinkage, Target.getName() + ".local", &Target);
    if (Body == &Target)
        return nullptr;
    // An imported alias is a declaration, which LLVM would otherwise take to differ from `Target`.
    if (Body->isDeclaration())
        Body->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
    return Body;
}

} // namespace thinprof
