// Describes the vtables of the classes that the host may build, and has clang emit their `declare target` methods.
//
// Clang's own vtable would bring every other method along, which may be code for the host. So the pass builds one, from
// a text that src/cxx/descriptions.rs reads. The function that holds the text names each method, which declares it.
#pragma once

#include "device_code.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

namespace warpfold {

inline bool hasDeviceMethod(const CXXRecordDecl &Class) {
  return llvm::any_of(
             Class.methods(),
             [](auto *Each) { return Each->isVirtual() && !Each->isImplicit() && targetDeclaration(*Each); }) ||
         llvm::any_of(Class.bases(), [](auto &Base) { return hasDeviceMethod(*Base.getType()->getAsCXXRecordDecl()); });
}

// The description of one file.
class Description {
public:
  explicit Description(CompilerInstance &Compiler)
      : Compiler(Compiler), Context(Compiler.getASTContext()), Code(Compiler.getSema()),
        Names(Context.createMangleContext()) {}

  std::string vtableName(const CXXRecordDecl &Class) const {
    return spell([&](raw_ostream &Out) { cast<ItaniumMangleContext>(*Names).mangleCXXVTable(&Class, Out); });
  }

  void addClass(const CXXRecordDecl &Class, StringRef Use) {
    const VTableLayout &Layout = cast<ItaniumVTableContext>(Context.getVTableContext())->getVTableLayout(&Class);
    Text += vtableName(Class) + " " + Use.str() + (Class.isExternallyVisible() ? " shared" : " local");
    for (size_t Table = 0; Table < Layout.getNumVTables(); Table++) {
      Text += ";" + std::to_string(Layout.getAddressPointIndices()[Table]);
      for (size_t At = Layout.getVTableOffset(Table), End = At + Layout.getVTableSize(Table); At < End; At++)
        Text += " " + entry(Layout, At);
    }
    Text += "\n";
  }

  // Clang crashes if the host has an `indirect` function that the device has not emitted.
  void addIndirect(FunctionDecl &Function) {
    if (Code.compiles(Function))
      resend(Function), Body.push_back(nameOf(&Function, Function.getLocation()));
  }

  void announce() {
    if (Text.empty() && Body.empty())
      return;
    // The host's code tells files apart, also those of one source, and is the same for every architecture.
    const auto Host = llvm::MemoryBuffer::getFile(Compiler.getLangOpts().OMPHostIRFile);
    const uint32_t File = Host ? llvm::xxHash64((*Host)->getBuffer()) : 0;
    FunctionDecl *Holder = defineMarker(Context, "__warpfold_classes", {}, Body);
    Holder->addAttr(SectionAttr::CreateImplicit(Context, std::to_string(File) + "\n" + Text));
    Compiler.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(Holder));
  }

private:
  CompilerInstance &Compiler;
  ASTContext &Context;
  DeviceCode Code;
  const std::unique_ptr<MangleContext> Names;
  std::string Text;
  SmallVector<Stmt *> Body;
  llvm::StringSet<> Declared;

  template <class Writer> static std::string spell(const Writer &write) {
    std::string Name;
    llvm::raw_string_ostream Out(Name);
    write(Out);
    return Name;
  }

  std::string entry(const VTableLayout &Layout, size_t At) {
    const VTableComponent &Component = Layout.vtable_components()[At];
    switch (Component.getKind()) {
    case VTableComponent::CK_VCallOffset:
      return std::to_string(Component.getVCallOffset().getQuantity());
    case VTableComponent::CK_VBaseOffset:
      return std::to_string(Component.getVBaseOffset().getQuantity());
    case VTableComponent::CK_OffsetToTop:
      return std::to_string(Component.getOffsetToTop().getQuantity());
    default:
      if (!Component.isUsedFunctionPointerKind())
        return "0";
    }
    auto &Method = const_cast<CXXMethodDecl &>(*Component.getFunctionDecl());
    if (isPure(Method) || Method.isDeleted())
      return "0";
    const bool Deletes = Component.getKind() == VTableComponent::CK_DeletingDtorPointer;
    const auto *Destructor = dyn_cast<CXXDestructorDecl>(&Method);
    const GlobalDecl Variant =
        Destructor ? GlobalDecl(Destructor, Deletes ? Dtor_Deleting : Dtor_Complete) : GlobalDecl(&Method);
    const std::string Own = spell([&](raw_ostream &Out) { Names->mangleName(Variant, Out); });
    std::string InSlot = Own;
    for (const auto &[Position, Thunk] : Layout.vtable_thunks())
      if (Position == At)
        InSlot = spell([&, &Thunk = Thunk](raw_ostream &Out) { mangleThunk(*Names, Variant, Thunk, Out); });
    // A thunk comes with its method.
    // A destructor names clang's vtable, and so brings every method along.
    if ((!Destructor || (hasDeviceMethod(*Method.getParent()) && isAllForDevice(Layout))) && isForDevice(Method))
      declare(Method, Own), declare(Method, InSlot);
    return InSlot;
  }

  static bool isAllForDevice(const VTableLayout &Layout) {
    return llvm::all_of(Layout.vtable_components(), [](const VTableComponent &Each) {
      return Each.getKind() != VTableComponent::CK_FunctionPointer || isPure(*Each.getFunctionDecl()) ||
             targetDeclaration(*Each.getFunctionDecl());
    });
  }

  bool isForDevice(CXXMethodDecl &Method) {
    const auto isIncomplete = [](QualType Type) { return !Type->isVoidType() && Type->isIncompleteType(); };
    const auto *Type = Method.getType()->castAs<FunctionProtoType>();
    if (isIncomplete(Type->getReturnType()) || llvm::any_of(Type->param_types(), isIncomplete))
      return false;
    // The program has no place to mark an implicit destructor.
    const bool IsImplicit = Method.isImplicit() && Method.hasBody() && !Method.hasAttr<OMPDeclareTargetDeclAttr>();
    if (!(IsImplicit || targetDeclaration(Method)) || !Code.compiles(Method))
      return false;
    if (IsImplicit)
      markForDevice(Method);
    return true;
  }

  // Clang has kept a definition for later only if it was `declare target` when clang met it.
  void resend(FunctionDecl &Function) {
    if (FunctionDecl *Defined = Function.getDefinition(); Defined && Defined->doesThisDeclarationHaveABody())
      Compiler.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(Defined));
  }

  // No expression names a virtual method's own code, a thunk or one variant of a destructor, but a symbol does.
  void declare(CXXMethodDecl &Method, const std::string &Symbol) {
    if (!Declared.insert(Symbol).second)
      return;
    const auto *Type = Method.getType()->castAs<FunctionProtoType>();
    SmallVector<QualType> Parameters{Context.VoidPtrTy};
    llvm::append_range(Parameters, Type->param_types());
    resend(Method);
    const SourceLocation At = Method.getLocation();
    FunctionDecl *Named = declareFunction(Context, At, Symbol, Type->getReturnType(), Parameters, Type->isVariadic());
    Body.push_back(nameOf(withOwnName(Named), At));
  }
};

// Collects what a file's description needs.
class HostClasses {
public:
  void addClass(const CXXRecordDecl &Class) {
    if (Class.isDependentContext() || Class.isInvalidDecl())
      return;
    if (Class.isDynamicClass())
      Classes.insert(&Class);
    if (const FunctionDecl *Function = Class.isLocalClass(); Function && Class.getIdentifier())
      if (!Locals.insert({Function, Class.getIdentifier()}).second)
        Repeated.insert(Class.getName());
  }

  void addBuiltOnHost(const CXXRecordDecl &Class) {
    if (Class.isDynamicClass())
      BuiltOnHost.insert(Class.getDefinition());
  }

  void addFunction(FunctionDecl &Function) {
    if (Function.doesThisDeclarationHaveABody() && !isa<CXXConstructorDecl, CXXDestructorDecl>(Function))
      Functions.insert(&Function);
  }

  void announce(CompilerInstance &Compiler) {
    Description File(Compiler);
    for (const CXXRecordDecl *Class : Classes.takeVector())
      if (servesDevice(*Class) && Class->getTemplateSpecializationKind() != TSK_ExplicitInstantiationDeclaration &&
          (!Class->isAbstract() || isUsed(*Class)) &&
          (Class->isExternallyVisible() || hasOneName(File.vtableName(*Class))))
        File.addClass(*Class, Class->isAbstract()           ? "base"
                              : BuiltOnHost.contains(Class) ? "built"
                              : isUsed(*Class)              ? "used"
                                                            : "seen");
    for (FunctionDecl *Function : Functions.takeVector())
      if (const auto *Target = targetDeclaration(*Function); Target && Target->getIndirect() && Function->isUsed())
        File.addIndirect(*Function);
    File.announce();
  }

private:
  llvm::SetVector<const CXXRecordDecl *> Classes;
  llvm::DenseSet<const CXXRecordDecl *> BuiltOnHost;
  llvm::SetVector<FunctionDecl *> Functions;
  llvm::DenseSet<std::pair<const FunctionDecl *, const IdentifierInfo *>> Locals;
  // The names that one function gives to several classes.
  llvm::StringSet<> Repeated;

  // A virtual base is found through the vtable too. The library's streams have one, and never reach the device.
  static bool servesDevice(const CXXRecordDecl &Class) {
    const bool IsLibrarys = Class.getASTContext().getSourceManager().isInSystemHeader(Class.getLocation());
    return hasDeviceMethod(Class) || (Class.getNumVBases() && !IsLibrarys);
  }

  // Clang has then instantiated or defined all its methods.
  static bool isUsed(const CXXRecordDecl &Class) {
    const CXXMethodDecl *Key = Class.getASTContext().getCurrentKeyFunction(&Class);
    return (Key && Key->hasBody()) || Class.getTemplateSpecializationKind() == TSK_ExplicitInstantiationDefinition ||
           llvm::any_of(Class.ctors(), [](auto *Each) { return Each->isUsed(); });
  }

  // Each compile numbers a file's own lambdas and repeated names as it meets them, so a number may mean two classes.
  bool hasOneName(StringRef Symbol) const {
    return !Symbol.contains("$_") && llvm::none_of(Repeated.keys(), [&](StringRef Name) {
      return Symbol.contains(std::to_string(Name.size()) + Name.str());
    });
  }
};

} // namespace warpfold
