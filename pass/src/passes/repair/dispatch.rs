//! Replaces the runtime's dispatcher in a loop that is `ordered`, or whose schedule is not static.
//!
//! From LLVM 19 on, that dispatcher keeps its state on the heap behind a racy first-use check, and most such loops crash
//! on a GPU. Which ones survive depends on timing, which a new reduction changes.
//!
//! ```text
//! call void @__kmpc_dispatch_init_4(..., i32 SCHEDULE, i32 %lower, i32 %upper, i32 1, i32 %chunk)
//! while (call i32 @__kmpc_dispatch_next_4(..., ptr %is_last, ptr %first, ptr %last, ptr %stride)) ...
//! call void @__kmpc_dispatch_deinit(...)
//! ```

use llvm::{Emitter, FunctionExt, Op, Value};
use remarks::{DISPATCHER_REPLACED, NOT_REPAIRED};

use crate::contract::DISPATCH_WORDS;
use crate::diagnostics::{Reason, Report, require};
use crate::gpu::{Binding, Bitcode, Hook, Library, storage};
use crate::marks::Role;
use crate::openmp::calls::{DispatchInit, DispatchNext, Schedule};
use crate::openmp::runtime::counts_signed;
use crate::openmp::{Model, Runtime};

struct DispatchedLoop<'c> {
    init: DispatchInit<'c>,
    next: DispatchNext<'c>,
    deinit: Value<'c>,
}

pub fn run(model: &Model) -> bool {
    let module = model.module;
    let mut loops = Vec::new();
    for function in model.holders(Runtime::DispatchDeinit.calls(module)) {
        let mut calls = function.instructions();
        calls.retain(|&call| {
            matches!(Runtime::of(call), Some(Runtime::DispatchInit | Runtime::DispatchNext | Runtime::DispatchDeinit))
        });
        for (position, init) in calls.iter().enumerate().filter_map(|(at, &call)| Some((at, DispatchInit::of(call)?))) {
            match DispatchedLoop::recognise(init, &calls[position + 1..]) {
                Ok(found) => loops.push(found),
                Err(reason) => {
                    let text = format!("loop keeps the runtime's dispatcher, which can crash: {reason}");
                    module.report(NOT_REPAIRED, init.call, &text);
                }
            }
        }
    }
    if loops.is_empty() {
        return false;
    }
    let library = Library::open(module, Bitcode::Team);
    for found in loops {
        module.report(
            DISPATCHER_REPLACED,
            found.init.call,
            "loop gets its chunks without the runtime's racy dispatcher",
        );
        found.replace(&library);
    }
    true
}

impl<'c> DispatchedLoop<'c> {
    /// `later` are the function's further calls of the dispatcher.
    fn recognise(init: DispatchInit<'c>, later: &[Value<'c>]) -> Result<Self, Reason> {
        const OTHER_FORM: Reason = "its calls of the dispatcher are not the three that clang emits";
        use Schedule::*;
        require(matches!(init.schedule, Static | StaticChunked | Dynamic | Auto | AsSet), "its schedule is unknown")?;
        let &[next, deinit, ..] = later else { return Err(OTHER_FORM) };
        let next = DispatchNext::of(next).ok_or(OTHER_FORM)?;
        let ty = init.lower.ty();
        let fits = Runtime::DispatchDeinit.is_called_by(deinit)
            && next.call.bits() == Some(32)
            && counts_signed(next.call) == init.signed
            && !init.call.is_used()
            && !deinit.is_used()
            && init.step.as_int() == Some(1)
            && next.is_last.is_pointer()
            && matches!(init.lower.bits(), Some(32 | 64))
            && [init.upper, init.chunk].iter().all(|value| value.ty() == ty)
            && [next.lower, next.upper, next.stride].iter().all(|variable| variable.allocated_type() == ty);
        require(fits, OTHER_FORM)?;
        Ok(Self { init, next, deinit })
    }

    fn replace(&self, library: &Library<'_, 'c>) {
        let Self { init, next, deinit } = *self;
        let module = library.module;
        let wide = module.int_type(64);
        let mut hooks = library.team_hooks(false);
        hooks.insert(Hook::ChunksTaken, Binding::Constant(storage::shared_word(module, "chunks_taken")));

        let emit = Emitter::before(module, init.call);
        let entry = Emitter::at_entry(module, emit.function());
        let state = entry.alloca(wide.array_type(DISPATCH_WORDS), 8);
        let bounds = entry.alloca(wide.array_type(2), 8);
        // This reaches a register before OpenMPOpt runs, which may overlook a store that comes round a loop.
        let counter = entry.alloca(wide, 8);
        let widen =
            |value| if init.signed { emit.sign_extend(value, wide.into()) } else { emit.resize(value, wide.into()) };
        let (lower, upper, ordered) = (widen(init.lower), widen(init.upper), module.i32(init.ordered.into()));
        let (start, arguments) = if init.schedule == Schedule::AsSet {
            hooks.insert(Hook::RunSchedule, Binding::Function(library.run_schedule()));
            ("dispatch_start_as_set", vec![state, lower, upper, ordered])
        } else {
            let chunk = if init.schedule == Schedule::Static { module.i64(0) } else { widen(init.chunk) };
            let dynamic = module.i32((init.schedule == Schedule::Dynamic).into());
            ("dispatch_start", vec![state, lower, upper, chunk, dynamic, ordered])
        };
        emit.call(Role::Dispatch.assign(library.instantiate(start, &hooks)), &arguments);
        for word in [bounds, emit.offset(bounds, 8), counter] {
            emit.store(module.i64(0), word);
        }

        let emit = Emitter::before(module, next.call);
        let taken = emit.load(wide, counter);
        emit.store(emit.binary(Op::Add, taken, module.i64(1)), counter);
        let more = emit.call(library.instantiate("dispatch_next", &hooks), &[state, taken, next.is_last, bounds]);
        for (bound, variable) in [(bounds, next.lower), (emit.offset(bounds, 8), next.upper)] {
            emit.store(emit.resize(emit.load(wide, bound), init.lower.basic().get_type()), variable);
        }
        next.call.replace_uses_with(more);
        [init.call, next.call, deinit].into_iter().for_each(Value::erase);
    }
}
