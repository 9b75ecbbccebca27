//! Has calls go to the twins.
//!
//! ```text
//! if (pointer == A::take)       A::take.by_address(this, &object);
//! else if (pointer == B::take)  B::take.by_address(this, &object);
//! else                          pointer(this, object);              // with a note
//! ```
//!
//! A function has one address in the whole program. So the test also holds if the linker has kept the copy of an inline
//! function, or of a vtable, from a file that was built without the plugin.

use llvm::{Attribute, AttributeLoc, BlockExt, Emitter, Function, IntPredicate, Module, Op, Value};

use super::checks;
use super::notes::Notes;
use super::plan::{Call, Route, Target};
use super::twins::{Twins, take_addresses};
use crate::gpu::define_helper;
use crate::marks::{FALLBACK_CALL, PREFIX};

pub fn redirect<'c>(module: &Module<'c>, planned: &Call<'c>, twins: &mut Twins<'_, 'c>, notes: &Notes<'_, 'c>) {
    match &planned.route {
        Route::Direct(callee) => call_twin(planned.call, twins.of(*callee), &planned.positions),
        Route::Compared(targets) => {
            if !targets.is_empty() {
                test_for(module, planned, targets, twins);
            }
            if planned.is_checked {
                checks::check_call(module, planned.call);
            }
            notes.leave(planned.call, &planned.positions);
        }
    }
}

fn call_twin<'c>(call: Value<'c>, twin: Function<'c>, positions: &[usize]) {
    call.set_callee(twin);
    take_addresses(call, positions);
}

fn test_for<'c>(module: &Module<'c>, planned: &Call<'c>, targets: &[Target<'c>], twins: &mut Twins<'_, 'c>) {
    let (call, context) = (planned.call, module.context);
    let pointer = call.called_value().expect("a call");
    let emit = Emitter::open_before(module, call);
    let unknown = call.block().expect("a call in a block");
    let join = call.next().expect("an instruction after a call").split_block();

    let mut results = vec![(call, unknown)];
    for target in targets {
        // Or LLVM could not fold a comparison of two methods.
        target.function.as_global_value().set_unnamed_addr(false);
        let otherwise = emit.new_block();
        let then = emit.new_block();
        emit.branch_if(emit_test(&emit, pointer, target), then, otherwise);
        emit.continue_in(then);
        let direct = emit.replay(call);
        call_twin(direct, twins.of(target.function), &planned.positions);
        if !target.is_likely {
            let no_inline = context.create_enum_attribute(Attribute::get_named_enum_kind_id("noinline"), 0);
            direct.as_call().expect("a call").add_attribute(AttributeLoc::Function, no_inline);
        }
        emit.branch(join);
        results.push((direct, then));
        emit.continue_in(otherwise);
    }
    emit.branch(unknown);

    if let Some(ty) = call.ty().filter(|_| call.is_used()) {
        let users = call.users();
        let result = Emitter::before(module, join.instructions()[0]).phi(ty, &results);
        users.into_iter().for_each(|user| user.replace_operand(call, result));
    }
    let mark = context.create_string_attribute(FALLBACK_CALL, "");
    call.as_call().expect("a call").add_attribute(AttributeLoc::Function, mark);
}

fn emit_test<'c>(emit: &Emitter<'_, 'c>, pointer: Value<'c>, target: &Target<'c>) -> Value<'c> {
    let is_original = emit.compare(IntPredicate::EQ, pointer, target.function.into());
    if !target.may_be_copied {
        return is_original;
    }
    // As an argument, the function is replaced by its copy here too.
    let (module, name) = (emit.module, "same_function");
    let same = module.function(&format!("{PREFIX}{name}")).unwrap_or_else(|| {
        define_helper(
            module,
            name,
            Some(module.int_type(1).into()),
            &[module.pointer_type().into(); 2],
            |emit, both| Some(emit.compare(IntPredicate::EQ, both[0], both[1])),
        )
    });
    emit.binary(Op::Or, is_original, emit.call(same, &[pointer, target.function.into()]))
}
