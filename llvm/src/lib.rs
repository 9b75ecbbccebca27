//! A safe view of LLVM's IR.
//!
//! inkwell's types, functions, globals, blocks and builder are used as they are. This crate adds [`Value`], one handle
//! for anything that can be an operand, because a pass meets values whose kind it does not know beforehand.
//!
//! Invariant: as in inkwell, a handle is not used after its value has been erased. Every `SAFETY` note relies on it.

mod bridge;
mod cfg;
mod emit;
mod module;
pub mod plugin;
pub mod release;
mod signature;
mod surgery;
mod value;

pub use bridge::{FunctionName, Structor, demangle, function_name, structor};
pub use cfg::{BlockExt, Dominators, FunctionExt, clone_blocks};
pub use emit::Emitter;
pub use inkwell::attributes::{Attribute, AttributeLoc};
pub use inkwell::module::{Linkage, Module as OwnedModule};
pub use inkwell::types::{BasicType, FunctionType};
pub use inkwell::values::{GlobalValue, InstructionOpcode as Op};
pub use inkwell::{AddressSpace, AtomicOrdering, AtomicRMWBinOp, FloatPredicate, GlobalVisibility, IntPredicate};
pub use module::{Diagnostic, Module, with_parsed};
pub use signature::Signature;
pub use surgery::{Demoted, loops};
pub use value::Value;

pub type Block<'c> = inkwell::basic_block::BasicBlock<'c>;
pub type Function<'c> = inkwell::values::FunctionValue<'c>;
pub type Type<'c> = inkwell::types::BasicTypeEnum<'c>;
