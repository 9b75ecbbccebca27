// Mangled C++ names.

#include "llvm/Demangle/Demangle.h"
#include <cstring>

using namespace llvm;

extern "C" {

// The caller frees the result with LLVMDisposeMessage.
char *warpfoldDemangle(const char *Name, size_t Length) { return strdup(demangle(std::string(Name, Length)).c_str()); }

// False unless `Name` is a function's. The caller frees both parts with LLVMDisposeMessage.
bool warpfoldFunctionName(const char *Name, char **Scope, char **Parameters) {
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Name) || !Demangler.isFunction())
    return false;
  *Scope = Demangler.getFunctionDeclContextName(nullptr, nullptr);
  *Parameters = Demangler.getFunctionParameters(nullptr, nullptr);
  return true;
}

// 1 for a constructor, 2 for a destructor, 0 for anything else. `Name` ends in a zero byte.
int warpfoldStructorKind(const char *Name) {
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Name) || !Demangler.isCtorOrDtor())
    return 0;
  char *Base = Demangler.getFunctionBaseName(nullptr, nullptr);
  const int Kind = Base && Base[0] == '~' ? 2 : 1;
  free(Base);
  return Kind;
}
}
