//! `warpfold-early-loads`: starts the loads of a batch before its stores to a private object.
//!
//! The copy of an object that points into itself stays in memory, on the stack or in a slot. LLVM cannot tell that a store
//! to it misses the loop's input, so each load waits for the iteration before it. The GPU can tell:
//!
//! ```text
//! if (each object is in local or shared memory && each input is in global memory)
//!   the loop, with the loads of the inputs at its top
//! else
//!   the loop as it was
//! ```
//!
//! An access stays within the object of the pointer that it is based on, and no object is in two of those memories.

mod plan;

use llvm::{BlockExt, Demoted, Emitter, Function, FunctionExt, Module, Op, Value, clone_blocks};
use remarks::{LOADS_NOT_EARLY, LOADS_START_EARLY};

use self::plan::Plan;
use crate::diagnostics::Report;
use crate::openmp::runtime::is_device_compile;

pub fn run(module: &Module) -> bool {
    let functions = if module.is_nvptx() && is_device_compile(module) { module.definitions() } else { Vec::new() };
    functions.into_iter().filter(|&it| !it.has_attribute("optnone") && run_on(module, it)).count() > 0
}

fn run_on<'c>(module: &Module<'c>, function: Function<'c>) -> bool {
    let mut changed = false;
    for (header, store) in plan::candidates(function) {
        // Copying one loop replaces values that the next may use.
        let blocks = llvm::loops(function).into_iter().find(|blocks| blocks[0] == header).expect("the loop");
        match Plan::new(blocks) {
            Ok(plan) => {
                let text = "this loop's loads start before its stores to a private object, if they read global memory";
                module.report(LOADS_START_EARLY, store, text);
                apply(module, function, &plan);
                changed = true;
            }
            Err(reason) => {
                let text = format!("this loop's loads wait for its stores to a private object: {reason}");
                module.report(LOADS_NOT_EARLY, store, &text);
            }
        }
    }
    if changed {
        function.mark_for_reoptimizing();
    }
    changed
}

fn apply<'c>(module: &Module<'c>, function: Function<'c>, plan: &Plan<'c>) {
    let (header, emit) = (plan.blocks[0], Emitter::before(module, plan.entry));
    // The loop may never use a pointer, which can then be undefined.
    let is_in = |space: &str, pointer: Value<'c>| {
        let name = format!("llvm.nvvm.isspacep.{space}");
        emit.call_named(&name, Some(module.int_type(1).into()), &[emit.freeze(pointer)])
    };
    let objects = plan.objects.iter().map(|&it| emit.binary(Op::Or, is_in("local", it), is_in("shared", it)));
    let tests: Vec<_> = objects.chain(plan.inputs.iter().map(|&it| is_in("global", it))).collect();
    let are_apart = tests.into_iter().reduce(|all, test| emit.binary(Op::And, all, test)).expect("a store");

    let demoted = Demoted::around(&plan.blocks);
    let (unchanged, choice) = (clone_blocks(&plan.blocks)[0], emit.new_block());
    plan.entry.replace_operand(header.value(), choice.value());
    emit.continue_in(choice);
    emit.branch_if(are_apart, header, unchanged);
    demoted.promote(function);

    // LLVM can then keep the objects' fields in registers. The scope means the same everywhere, so it needs no identity.
    let named = |name, rest: &[Value<'c>]| module.metadata_node(&[&[module.metadata_string(name)], rest].concat());
    let global = module.metadata_node(&[named("global memory", &[named("warpfold: memory spaces", &[])])]);
    for at in plan.blocks.iter().flat_map(|block| block.instructions()) {
        if at.is(Op::Store) {
            at.set_metadata("noalias", global);
        } else if at.is(Op::Load) && plan.early.contains(&at) {
            at.set_metadata("alias.scope", global);
        }
    }
    let stays = |at: &Value<'c>| !at.is(Op::Phi) && !plan.early.contains(at);
    let rest = header.instructions().into_iter().find(stays).expect("a terminator");
    plan.early.iter().for_each(|at| at.move_before(rest));
}
