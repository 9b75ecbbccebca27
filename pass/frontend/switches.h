// Reads the plugin's switches.
#pragma once

#include "llvm/Support/CommandLine.h"

namespace warpfold {

inline bool isOn(llvm::StringRef Switch) {
  return *static_cast<llvm::cl::opt<bool> *>(llvm::cl::getRegisteredOptions()[Switch]);
}

} // namespace warpfold
