//! Takes clang's lowering of a scan apart: the buffers, the serial scan and the second loop.
//!
//! What is cut off stays in place until [`tidy`], because other scans of the function need their unreachable phases.

use std::collections::HashMap;

use llvm::{Block, Emitter, Function, FunctionExt, Module, Op, Value};

use super::construction;
use super::plan::{Plan, Spread, Tiling};
use super::tiles::TiledLoop;
use crate::gpu::{Library, whole_device};
use crate::marks::Mark;
use crate::openmp::region::Region;
use crate::openmp::scan::Variable;

/// Goes from before `from` straight to `to`.
fn skip<'c>(module: &Module<'c>, from: Value<'c>, to: Value<'c>) {
    let target = to.split_block();
    Emitter::open_before(module, from).branch(target);
}

fn jump<'c>(module: &Module<'c>, end: Value<'c>, to: Block<'c>) {
    Emitter::before(module, end).branch(to);
    end.erase();
}

/// The original's address, computed before `at`.
fn original_before<'c>(module: &Module<'c>, variable: &Variable<'c>, at: Value<'c>) -> Value<'c> {
    let (emit, mut copies) = (Emitter::before(module, at), HashMap::new());
    for &step in &variable.address_steps {
        let copy = emit.replay(step);
        for (&old, &new) in &copies {
            copy.replace_operand(old, new);
        }
        copies.insert(step, copy);
    }
    let original = variable.buffer.total.original;
    emit.generic(*copies.get(&original).unwrap_or(&original))
}

pub fn apply<'c>(library: &Library<'_, 'c>, plan: &Plan<'_, 'c>) {
    let Plan { serial, scan, tiling } = plan;
    let module = library.module;
    Mark::Scans.set(scan.function);
    let tiled = scan.loops.as_ref().zip(tiling.as_ref()).map(|(loops, tiling)| {
        construction::zero_classes(module, loops, &tiling.copies);
        TiledLoop::new(library, scan, loops, tiling)
    });
    // A parallel region is handed the original where it was handed the buffer.
    for variable in &scan.variables {
        if let Some(capture) = variable.buffer.capture {
            capture.set_operand(0, original_before(module, variable, capture));
        }
    }
    if let Some(tiled) = tiled {
        let (first, second) = (&tiled.loops.first, &tiled.loops.second);
        let original = |variable: &Variable<'c>| match variable.buffer.capture {
            Some(_) => variable.pointer,
            None => original_before(module, variable, first.start),
        };
        let originals: Vec<_> = scan.variables.iter().map(original).collect();
        let resume = first.resume.split_block();
        let emit = Emitter::open_before(module, first.start);
        tiled.emit(&emit, &originals);
        emit.branch(resume);
        skip(module, second.start, second.resume);
    }

    Emitter::open_before(module, serial.log2).branch(serial.exit);
    for guard in &scan.guards {
        if guard.is_used() {
            guard.replace_uses_with(module.i32(0));
        }
        guard.erase();
    }
    scan.variables.iter().for_each(|variable| remove_buffer(module, variable));
    if let Some(Spread { lone, offer, .. }) = tiling.as_ref().and_then(Tiling::spreads) {
        if !lone.kernel.spmd {
            whole_device::guard_sequel(library, lone);
        }
        whole_device::offer(module, lone.kernel, *offer);
    }
}

fn remove_buffer<'c>(module: &Module<'c>, variable: &Variable<'c>) {
    let buffer = &variable.buffer;
    buffer.total.code.instructions.iter().rev().for_each(|instruction| instruction.erase());
    for &(entry, after) in &buffer.loops {
        jump(module, entry, after);
    }
    buffer.calls.iter().for_each(|call| call.erase());
    // What still names the buffer is unused or unreachable.
    buffer.allocation.replace_uses_with(module.null());
    buffer.allocation.erase();
}

/// Removes what was cut off, and the saving of a stack that does not grow, which NVPTX cannot always compile.
pub fn tidy<'c>(module: &Module<'c>, function: Function<'c>) {
    function.remove_unreachable_blocks();
    if !function.instructions().into_iter().any(grows_stack) {
        forget_stack(module, function);
    }
}

/// Empties the functions of a scan that is an error. Clang goes on to the back end, which would crash on them.
pub fn discard<'c>(module: &Module<'c>, function: Function<'c>) {
    let around = Region::around(module, function).and_then(|region| region.call.function());
    for owner in around.into_iter().chain([function]) {
        Emitter::open_before(module, owner.first_instruction().expect("a body")).unreachable();
        owner.remove_unreachable_blocks();
    }
}

/// Whether this is an alloca that is not part of the function's fixed frame.
fn grows_stack(alloca: Value) -> bool {
    let in_entry = || alloca.block() == alloca.function().and_then(|function| function.get_first_basic_block());
    alloca.is(Op::Alloca) && !(in_entry() && alloca.operand(0).is_some_and(Value::is_constant))
}

/// Removes the calls that save and restore the stack pointer. The stack then shrinks when the function returns.
fn forget_stack<'c>(module: &Module<'c>, function: Function<'c>) {
    for call in function.instructions().into_iter().filter(|call| is_stack_call(*call)) {
        if call.is_used() {
            call.replace_uses_with(module.null());
        }
        call.erase();
    }
}

fn is_stack_call(call: Value) -> bool {
    ["llvm.stacksave", "llvm.stackrestore"].iter().any(|name| call.callee_name().starts_with(name))
}
