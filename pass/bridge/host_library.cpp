// Links the host runtime's bitcode into a user's module.

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;

extern "C" bool warpfoldLinkHostLibrary(LLVMModuleRef Into, const char *Bitcode, size_t Length) {
  Module &M = *unwrap(Into);
  auto Library = parseBitcodeFile(MemoryBufferRef(StringRef(Bitcode, Length), "warpfold"), M.getContext());
  if (!Library) {
    consumeError(Library.takeError());
    return false;
  }
  // The user's options, such as the PIC level, must not be merged with those that the library was built with.
  while (!(*Library)->named_metadata_empty())
    (*Library)->eraseNamedMetadata(&*(*Library)->named_metadata_begin());
  (*Library)->setTargetTriple(M.getTargetTriple());
  (*Library)->setDataLayout(M.getDataLayout());
  return !Linker::linkModules(M, std::move(*Library));
}
