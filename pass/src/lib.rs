//! The Warpfold LLVM pass plugin.
