//! A safe view of LLVM's IR, for the plugin and the emulator.
//!
//! inkwell's types, functions, globals and blocks are used as they are. This crate adds [`Value`], one handle for
//! anything that can be an operand, because a pass meets values whose kind it does not know beforehand.
//!
//! # Erased values
//!
//! Every handle comes from a borrowed [`Module`], and cannot outlive the borrow. Until the borrow ends, no instruction,
//! block, function or global variable that a handle could name is freed: erasing only takes it out of the module. A
//! stale handle is therefore harmless, and never equal to a new one. [`Value::is_erased`] tells it from a live one;
//! queries on it give nothing, and changes panic. Every `SAFETY` note relies on this.
//!
//! Two things are outside that guarantee:
//!
//! - Some of inkwell's safe methods free IR. `clippy.toml` forbids them.
//! - LLVM frees a compound constant, or wrapped metadata, when a global in it is replaced. A [`Value`] notices that, but
//!   inkwell's typed handles do not, so keep such a constant as a [`Value`].
//!
//! LLVM's passes free what they like, so they run only on a [`ParsedModule`] that is not borrowed.

mod analysis;
mod attributes;
mod block;
mod bridge;
mod call;
mod constant;
mod diagnostics;
mod emit;
mod function;
mod global;
mod instruction;
pub mod jit;
mod link;
mod mangling;
mod metadata;
mod module;
mod parsed;
pub mod plugin;
pub mod release;
mod signature;
mod ssa;
mod text;
mod types;
mod value;

pub use analysis::{Dominators, loops, unroll_loops};
pub use block::{BlockExt, clone_blocks};
pub use call::InlineAssembly;
pub use diagnostics::Diagnostic;
pub use emit::Emitter;
pub use function::FunctionExt;
pub use inkwell::attributes::{Attribute, AttributeLoc};
pub use inkwell::module::{Linkage, Module as OwnedModule};
pub use inkwell::types::{BasicType, FunctionType};
pub use inkwell::values::{GlobalValue, InstructionOpcode as Op};
pub use inkwell::{AddressSpace, AtomicOrdering, AtomicRMWBinOp, FloatPredicate, GlobalVisibility, IntPredicate};
pub use link::UnlinkedModule;
pub use mangling::{FunctionName, Structor, demangle, function_name, structor};
pub use module::Module;
pub use parsed::{Context, ParsedModule, with_parsed};
pub use signature::Signature;
pub use ssa::Demoted;
pub use types::TypeExt;
pub use value::Value;

pub type Block<'c> = inkwell::basic_block::BasicBlock<'c>;
pub type Function<'c> = inkwell::values::FunctionValue<'c>;
pub type Type<'c> = inkwell::types::BasicTypeEnum<'c>;
