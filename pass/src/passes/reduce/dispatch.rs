//! Replaces the runtime's dispatcher in a reduction loop with a `dynamic`, `guided` or `auto` schedule.
//!
//! That dispatcher keeps its state on the heap behind a racy first-use check, and most such loops crash on a GPU. Which
//! ones survive depends on timing, which a new reduction changes, so the loop gets a dispatcher that works.

use llvm::{Emitter, Value};

use crate::gpu::{Binding, Library, storage};
use crate::openmp::loops::MODIFIERS;

/// `kmp_sched_dynamic`, `kmp_sched_guided` and `kmp_sched_auto`. The runtime, too, runs `guided` as `dynamic`.
const DYNAMIC: [i64; 2] = [35, 36];
const AUTO: i64 = 38;
/// The words of `Dispatch` in device/dispatch.h.
const STATE_WORDS: u32 = 6;

pub struct DispatchedLoop<'c> {
    pub init: Value<'c>,
    next: Value<'c>,
    deinit: Value<'c>,
    dynamic: bool,
}

pub fn is_dispatch_call(call: Value) -> bool {
    call.callee_name().starts_with("__kmpc_dispatch_")
}

impl<'c> DispatchedLoop<'c> {
    /// `calls` are three consecutive calls of the dispatcher.
    pub fn recognise(calls: &[Value<'c>]) -> Option<Self> {
        let &[init, next, deinit] = calls else { return None };
        let variant = init.callee_name().strip_prefix("__kmpc_dispatch_init_")?.to_owned();
        let &[_, _, schedule, lower, upper, step, chunk] = &init.arguments()[..] else { return None };
        let &[_, _, is_last, first, last, stride] = &next.arguments()[..] else { return None };
        let schedule = schedule.as_int()? & !MODIFIERS;
        let fits = next.calls(&format!("__kmpc_dispatch_next_{variant}"))
            && next.bits() == Some(32)
            && deinit.calls("__kmpc_dispatch_deinit")
            && !init.is_used()
            && !deinit.is_used()
            && step.as_int() == Some(1)
            && is_last.is_pointer()
            && matches!(lower.bits(), Some(32 | 64))
            && [upper, chunk].iter().all(|value| value.ty() == lower.ty())
            && [first, last, stride].iter().all(|variable| variable.allocated_type() == lower.ty());
        let dynamic = DYNAMIC.contains(&schedule);
        (fits && (dynamic || schedule == AUTO)).then_some(Self { init, next, deinit, dynamic })
    }

    pub fn apply(&self, library: &Library<'_, 'c>) {
        let module = library.module;
        let (wide, signed) = (module.int_type(64), !self.init.callee_name().ends_with('u'));
        let mut hooks = library.team_hooks(false);
        hooks.insert("chunks_taken", Binding::Constant(storage::shared_word(module, "chunks_taken")));

        let emit = Emitter::before(module, self.init);
        let entry = Emitter::at_entry(module, emit.function());
        let (state, bounds) = (entry.alloca(wide.array_type(STATE_WORDS), 8), entry.alloca(wide.array_type(2), 8));
        let widen = |value| if signed { emit.sign_extend(value, wide.into()) } else { emit.resize(value, wide.into()) };
        let given = self.init.arguments();
        let arguments = [state, widen(given[3]), widen(given[4]), widen(given[6]), module.i32(self.dynamic.into())];
        emit.call(library.instantiate("dispatch_start", &hooks), &arguments);
        [bounds, emit.offset(bounds, 8)].into_iter().for_each(|bound| _ = emit.store(module.i64(0), bound));

        let (emit, outputs) = (Emitter::before(module, self.next), self.next.arguments());
        let more = emit.call(library.instantiate("dispatch_next", &hooks), &[state, outputs[2], bounds]);
        let narrow = given[3].basic().get_type();
        for (bound, variable) in [(bounds, outputs[3]), (emit.offset(bounds, 8), outputs[4])] {
            emit.store(emit.resize(emit.load(wide, bound), narrow), variable);
        }
        self.next.replace_uses_with(more);
        [self.init, self.next, self.deinit].into_iter().for_each(Value::erase);
    }
}
