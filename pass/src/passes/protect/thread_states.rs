//! Has the runtime forget the thread states that a task or a parallel region made. All releases need this.
//!
//! Once any thread has had one, the runtime runs every later region of the team in the thread that starts it. In an SPMD
//! kernel that is every thread, so each runs the whole region. It also never frees its table of the states.

use std::cell::LazyCell;

use llvm::{Emitter, Value};
use remarks::THREAD_STATES_DROPPED;

use super::serial_regions;
use crate::diagnostics::{Report, Switch};
use crate::gpu::homes::suit_either_mode;
use crate::gpu::{Bitcode, Library};
use crate::openmp::Model;
use crate::openmp::region::Region;
use crate::openmp::task::Task;
use crate::openmp::thread_states::{leading_to, may_make_state};

/// Code that may leave thread states behind.
struct Span<'c> {
    start: Value<'c>,
    ends: Vec<Value<'c>>,
    /// Whether no other thread of an SPMD kernel can be in it at its end, if it is not within a region.
    ends_together: Value<'c>,
}

fn spans<'c>(model: &Model<'_, 'c>) -> Vec<Span<'c>> {
    let module = model.module;
    let stateful = LazyCell::new(|| leading_to(module, may_make_state));
    let of_region = |region: Region<'c>| {
        let is_guarded = serial_regions::needs_guard(model, &region);
        (!region.is_unconditional() || stateful.contains(region.outlined)).then(|| Span {
            start: region.call,
            ends: Vec::from_iter(region.call.next()),
            ends_together: if is_guarded { module.i32(1) } else { region.condition() },
        })
    };
    let tasks = Task::all(module).into_iter();
    model
        .regions()
        .into_iter()
        .filter_map(of_region)
        .chain(tasks.map(|task| Span { start: task.alloc.call, ends: task.ends(), ends_together: module.i32(1) }))
        .collect()
}

pub fn drop_after_use(model: &Model) {
    let spans = if Switch::RepairThreadStates.is_on() { spans(model) } else { Vec::new() };
    if spans.is_empty() {
        return;
    }
    let module = model.module;
    let library = Library::open(module, Bitcode::Team);
    let [has, drop] = ["has_thread_states", "drop_thread_states"].map(|entry| {
        let function = library.instantiate(entry, &library.state_hooks());
        suit_either_mode(function);
        function
    });
    for span in spans {
        let text = "the runtime forgets the thread states made here, which would serialise later regions";
        module.report(THREAD_STATES_DROPPED, span.start, text);
        let had = Emitter::before(module, span.start).call(has, &[]);
        for end in span.ends {
            Emitter::before(module, end).call(drop, &[had, span.ends_together]);
        }
    }
}
