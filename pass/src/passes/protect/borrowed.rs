//! Keeps a local variable on the stack if another file's function only borrows it. Builds without LTO need this.
//!
//! Clang takes the device's heap for a variable whose address escapes, and OpenMPOpt undoes that only if it sees the callee.
//! That is slow, and with a full device of threads the heap runs out. So each file publishes a bit for every parameter that
//! its functions only borrow. The caller has a weak 0 for a callee that publishes nothing.
//!
//! ```text
//! %local = select i1 (load @__warpfold_borrows_v1_callee) & bit, ptr %stack, ptr %allocated
//! ```

use llvm::{Emitter, Function, FunctionExt, GlobalValue, IntPredicate, Linkage, Module, Op, Value};
use remarks::BORROWED_ON_STACK;

use crate::analysis::{Access, Pointers};
use crate::diagnostics::Report;
use crate::gpu::run_if;
use crate::marks::{PREFIX, TWIN};
use crate::openmp::outside_calls::{is_exported, is_in_other_file};
use crate::openmp::private_copy::alignment_for;
use crate::openmp::runtime::{ALLOCATION_ALIGN, allocated_size};
use crate::openmp::runtime_state::is_runtime_linked;
use crate::openmp::runtime_use::{is_provided, user_callees};
use crate::openmp::{Model, Runtime};

/// Every resident thread gets this much more stack.
const MAX_BYTES: u64 = 1 << 10;

/// A function of another file, and the bit of one of its parameters.
type Borrower<'c> = (Function<'c>, u64);

fn bit_of(position: usize) -> Option<u64> {
    1u64.checked_shl(position as u32)
}

/// The other files' parameters that get this pointer. `None` if this file may keep it, or needs it to be off the stack.
fn borrowers(pointer: Value) -> Option<Vec<Borrower>> {
    let mut found = Vec::new();
    let is_own = |function: Function| !is_provided(&function.name()) && Some(function) != owner_of(pointer);
    for each in Pointers::across_calls([pointer], is_own).uses() {
        match each.access {
            Access::Load | Access::Store(_) if !each.user.is_atomic() => {}
            Access::Marker | Access::Compare => {}
            Access::Argument(_) if each.user.callee_name().starts_with("llvm.mem") => {}
            Access::Argument(_) if Runtime::FreeShared.is_called_by(each.user) && each.pointer == pointer => {}
            Access::Argument(at) => found.push((each.user.callee().filter(|&it| is_elsewhere(it))?, bit_of(at)?)),
            _ => return None,
        }
    }
    Some(found)
}

/// The twin of another file's function has only a stand-in here.
fn is_elsewhere(function: Function) -> bool {
    is_in_other_file(function) || function.name().contains(TWIN)
}

fn owner_of(pointer: Value) -> Option<Function> {
    pointer.as_parameter().map(|(function, _)| function).or_else(|| pointer.function())
}

fn bits_of<'c>(module: &Module<'c>, function: Function<'c>, linkage: Linkage, bits: u64) -> GlobalValue<'c> {
    let name = format!("{PREFIX}borrows_v1_{}", function.name());
    module.get_global(&name).unwrap_or_else(|| {
        let global = module.add_global(module.int_type(64), None, &name);
        global.set_linkage(linkage);
        global.set_initializer(&module.i64(bits).basic());
        global
    })
}

pub fn publish(module: &Module) {
    for function in module.get_functions().filter(|&it| is_exported(it) && it.get_linkage() == Linkage::External) {
        let is_borrowed = |&it: &Value| it.is_pointer() && borrowers(it).is_some_and(|further| further.is_empty());
        let parameters = function.parameters().into_iter().enumerate();
        let bits = parameters.filter(|(_, it)| is_borrowed(it)).filter_map(|(at, _)| bit_of(at)).sum();
        if bits != 0 {
            bits_of(module, function, Linkage::External, bits);
        }
    }
}

pub fn keep_on_stack(model: &Model) {
    let module = model.module;
    let mut variables = Runtime::AllocShared.calls(module);
    // A recursion has only the stack that the program asks for.
    if variables.is_empty() || !is_runtime_linked(module) || !model.user_code().recursive().is_empty() {
        return;
    }
    // The variables of these get shared memory.
    let sequential = user_callees(model.kernels().iter().filter(|kernel| !kernel.spmd).map(|kernel| kernel.function));
    variables.retain(|call| call.function().is_some_and(|it| !sequential.contains(it) && !is_provided(&it.name())));
    let plan = |variable| {
        let bytes = allocated_size(variable).filter(|&bytes| bytes <= MAX_BYTES)?;
        Some((variable, bytes, borrowers(variable).filter(|all| !all.is_empty())?))
    };
    for (variable, bytes, borrowers) in variables.into_iter().filter_map(plan) {
        module.report(BORROWED_ON_STACK, variable, "variable stays on the stack if the other file only borrows it");
        use_stack_if_borrowed(module, variable, bytes, &borrowers);
    }
}

fn use_stack_if_borrowed<'c>(module: &Module<'c>, variable: Value<'c>, bytes: u64, borrowers: &[Borrower<'c>]) {
    let (emit, users) = (Emitter::before(module, variable), variable.users());
    let may_keep = |&(callee, bit): &Borrower<'c>| {
        let bits = emit.load(module.int_type(64), bits_of(module, callee, Linkage::WeakAny, 0).into());
        emit.compare(IntPredicate::EQ, emit.binary(Op::And, bits, module.i64(bit)), module.i64(0))
    };
    let is_kept = borrowers.iter().map(may_keep).reduce(|a, b| emit.binary(Op::Or, a, b)).expect("a borrower");
    let (ty, align) = (module.int_type(8).array_type(bytes as u32), alignment_for(bytes).max(ALLOCATION_ALIGN));
    let on_stack = (Emitter::at_entry(module, emit.function()).alloca(ty, align), emit.block());
    let next = run_if(module, is_kept, variable);
    let sources = [on_stack, (variable, variable.block().expect("an instruction"))];
    let address = Emitter::before(module, next).phi(module.pointer_type().into(), &sources);
    for user in users {
        user.replace_operand(variable, address);
        if Runtime::FreeShared.is_called_by(user) {
            run_if(module, is_kept, user);
        }
    }
}
