//! Gives each thread its own record of the last assignment to a `lastprivate(conditional:)` variable, and has the team
//! find the latest. All releases need this.
//!
//! Clang keeps one record for the whole device and never resets it. So teams mix their values, a second run of the
//! construct finds the first one's, and an original that no iteration assigns is overwritten.

use llvm::{Emitter, FunctionExt, IntPredicate, Op};
use remarks::{CONDITIONAL_KEPT_BY_THREAD, CONDITIONAL_REFUSED};

use crate::diagnostics::Report;
use crate::gpu::{Binding, Bitcode, Hook, Library, run_if, storage};
use crate::openmp::Model;
use crate::openmp::conditional::{self, Conditional};

pub fn run(model: &Model) -> bool {
    let (module, found) = (model.module, conditional::all(model.module));
    if found.is_empty() {
        return false;
    }
    let library = Library::open(module, Bitcode::Team);
    for (at, variable) in found {
        match variable {
            Ok(variable) => {
                module.report(CONDITIONAL_KEPT_BY_THREAD, at, "team finds the last value of a conditional lastprivate");
                repair(&library, &variable);
            }
            Err(reason) => {
                let text = format!("conditional lastprivate would be wrong: {reason}; reduce the last index by 'max'");
                module.report(CONDITIONAL_REFUSED, at, &text);
            }
        }
    }
    true
}

fn repair<'c>(library: &Library<'_, 'c>, variable: &Conditional<'c>) {
    let (module, function) = (library.module, variable.function);
    let (entry, long) = (Emitter::at_entry(module, function), module.int_type(64));
    // The key is 1 more than the iteration, and 0 until there is one.
    let [value, iteration, key] = [(); 3].map(|()| entry.alloca(long, 8));
    let reset = |emit: &Emitter<'_, 'c>| [iteration, key].map(|it| emit.store(module.i64(0), it));
    let start = function.instructions().into_iter().find(|at| !at.is(Op::Alloca)).expect("a terminator");
    reset(&Emitter::before(module, start));
    for at in function.instructions() {
        if variable.lock.is_some_and(|lock| at.arguments().contains(&lock)) {
            at.erase();
        } else if at.is(Op::Store) && at.operand(1) == Some(variable.iteration) {
            let emit = Emitter::before(module, at);
            let number = emit.resize(at.operand(0).expect("a value"), long.into());
            emit.store(emit.binary(Op::Add, number, module.i64(1)), key);
        }
        at.replace_operand(variable.value, value);
        at.replace_operand(variable.iteration, iteration);
    }

    let emit = Emitter::before(module, variable.barrier.unwrap_or(variable.result));
    let mut latest = emit.load(long, key);
    if variable.barrier.is_some() {
        let mut hooks = library.team_hooks(false);
        hooks.insert(Hook::TeamWord, Binding::Constant(storage::shared_word(module, "last_assignment")));
        latest = emit.call(library.instantiate("latest_in_team", &hooks), &[latest, value]);
    }
    reset(&emit);
    let is_assigned = emit.compare(IntPredicate::NE, latest, module.i64(0));
    run_if(module, is_assigned, variable.copy_out);
}
