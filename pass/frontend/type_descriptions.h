// Describes each class that has a vtable to the passes, in the body of a function `__warpfold_types`.
#pragma once

#include "type_symbols.h"

#include "clang/AST/RecordLayout.h"
#include "clang/AST/VTTBuilder.h"
#include "clang/AST/VTableBuilder.h"
#include "llvm/ADT/SetVector.h"

namespace warpfold {

class TypeDescriptions {
public:
  explicit TypeDescriptions(TypeSymbols &Symbols) : Symbols(Symbols), Context(Symbols.Context) {}

  // All of them, since code generation decides only later which vtables it emits.
  void describeClasses() {
    llvm::SetVector<const CXXRecordDecl *> Classes;
    for (const Type *Each : Context.getTypes())
      if (const auto *Record = dyn_cast<RecordType>(Each))
        if (const CXXRecordDecl *Class = Record->getAsCXXRecordDecl(); Class && (Class = Class->getDefinition()))
          if (!Class->isDependentContext() && !Class->isInvalidDecl() && Class->isDynamicClass())
            Classes.insert(Class);
    for (const CXXRecordDecl *Class : Classes)
      describe(*Class);
  }

  bool isEmpty() const { return Calls.empty(); }

  // The calls follow a return, so that they need no definitions if the passes do not run. A label has clang emit them.
  FunctionDecl *function() const {
    FunctionDecl *Function = defineMarker(Context, Name, {}, {});
    auto *Label = LabelDecl::Create(Context, Function, {}, &Context.Idents.get("classes"));
    Label->setStmt(new (Context) LabelStmt({}, Label, CompoundStmt::Create(Context, Calls, {}, {}, {})));
    Stmt *const Body[] = {ReturnStmt::Create(Context, {}, nullptr, nullptr), Label->getStmt()};
    Function->setBody(CompoundStmt::Create(Context, Body, {}, {}, {}));
    return Function;
  }

private:
  static constexpr const char *Name = "__warpfold_types";

  TypeSymbols &Symbols;
  ASTContext &Context;
  SmallVector<Stmt *> Calls;

  struct Subobject {
    const CXXRecordDecl *Class;
    // Where the whole object's vtable has the offset of the virtual base that holds this one; 0 if none does.
    int64_t Anchor;
    int64_t Offset;
    bool IsPublic;
  };

  Expr *type(const CXXRecordDecl &Class) { return Symbols.address(typeOf(Context, Class)); }

  void describe(const CXXRecordDecl &Class) {
    Calls.push_back(Symbols.call("__warpfold_class", {type(Class)}));
    describeBasesOf(Class, {&Class, 0, 0, true});
    if (!Class.getNumVBases())
      return;

    llvm::DenseSet<const CXXRecordDecl *> Public;
    findPublicVirtualBases(Class, Public);
    auto &Vtables = cast<ItaniumVTableContext>(*Context.getVTableContext());
    for (const CXXBaseSpecifier &Each : Class.vbases()) {
      const CXXRecordDecl *Base = Each.getType()->getAsCXXRecordDecl();
      describeBase(Class,
                   {Base, Vtables.getVirtualBaseOffsetOffset(&Class, Base).getQuantity(), 0, Public.contains(Base)});
    }

    const VTTBuilder Vtt(Context, &Class, /*GenerateDefinition=*/true);
    for (const VTTComponent &Entry : Vtt.getVTTComponents())
      Calls.push_back(
          Symbols.call("__warpfold_vtt_entry", {type(Class), type(*Vtt.getVTTVTables()[Entry.VTableIndex].getBase())}));
  }

  void describeBase(const CXXRecordDecl &Whole, const Subobject &Base) {
    Calls.push_back(Symbols.call("__warpfold_base", {type(Whole), type(*Base.Class), Symbols.number(Base.Anchor),
                                                     Symbols.number(Base.Offset), Symbols.number(Base.IsPublic)}));
    describeBasesOf(Whole, Base);
  }

  // Those that are not virtual.
  void describeBasesOf(const CXXRecordDecl &Whole, const Subobject &Part) {
    for (const CXXBaseSpecifier &Each : Part.Class->bases()) {
      if (Each.isVirtual())
        continue;
      const CXXRecordDecl *Base = Each.getType()->getAsCXXRecordDecl();
      const int64_t Offset = Context.getASTRecordLayout(Part.Class).getBaseClassOffset(Base).getQuantity();
      describeBase(Whole,
                   {Base, Part.Anchor, Part.Offset + Offset, Part.IsPublic && Each.getAccessSpecifier() == AS_public});
    }
  }

  // One public path is enough.
  static void findPublicVirtualBases(const CXXRecordDecl &Class, llvm::DenseSet<const CXXRecordDecl *> &Found) {
    for (const CXXBaseSpecifier &Each : Class.bases()) {
      const CXXRecordDecl *Base = Each.getType()->getAsCXXRecordDecl();
      if (Each.getAccessSpecifier() == AS_public && (!Each.isVirtual() || Found.insert(Base).second))
        findPublicVirtualBases(*Base, Found);
    }
  }
};

} // namespace warpfold
