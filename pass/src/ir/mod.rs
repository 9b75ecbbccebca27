//! A safe view of LLVM's IR for the passes. All `unsafe` code of the plugin is in this module.
//!
//! inkwell's types, functions, globals, blocks and builder are used as they are. This module adds [`Value`], one handle
//! for anything that can be an operand, because a pass meets values whose kind it does not know beforehand.
//!
//! Invariant: as in inkwell, a handle is not used after its value has been erased. Every `SAFETY` note relies on it.

mod bridge;
mod cfg;
mod emit;
mod entry;
mod surgery;
mod unit;
mod value;
pub mod version;

pub use bridge::{Structor, demangle, shared_memory_allowance, structor, switch_is_on, verifies_each};
pub use cfg::{BlockExt, Dominators, FunctionExt, clone_blocks};
pub use emit::Emitter;
pub use inkwell::values::InstructionOpcode as Op;
pub use surgery::{Demoted, loops};
pub use unit::Unit;
pub use value::Value;

pub type Block<'c> = inkwell::basic_block::BasicBlock<'c>;
pub type Function<'c> = inkwell::values::FunctionValue<'c>;
pub type Type<'c> = inkwell::types::BasicTypeEnum<'c>;
