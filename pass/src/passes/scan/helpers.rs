//! The helper functions of a scan: those of a reduction, and assignment, which are made from clang's own code.

use std::collections::HashMap;

use llvm::{Emitter, Function, IntPredicate, Module, Op, Value};

use super::construction::Initialisation;
use crate::gpu::storage::SlotRequest;
use crate::gpu::{Binding, Hook, Hooks, Library, Purpose, define_helper, emit_if, storage};
use crate::openmp::scan::Scan;
use crate::openmp::scan::buffer::Assignment;
use crate::openmp::scan::phases::Phases;
use crate::record::fragments::replay;
use crate::record::{Record, heap};

const SLOTS_FOR_WARPS: SlotRequest =
    SlotRequest { fewest: 32, most: 32, buffer: "slots", purpose: Purpose::Scan, wants_many: false };
/// The running total takes a slot of its own, so objects' slots are reserved in pairs: at most enough for 1,024 threads.
const PAIRS_OF_SLOTS: SlotRequest =
    SlotRequest { fewest: 1, most: 513, buffer: "slots", purpose: Purpose::Scan, wants_many: true };

/// The functions that take two lists of variables.
pub struct Operations<'c> {
    pub combine: Function<'c>,
    pub assign: Function<'c>,
}

fn entry<'c>(emit: &Emitter<'_, 'c>, list: Value<'c>, position: usize) -> Value<'c> {
    emit.load_pointer(emit.offset(list, position as u64 * 8))
}

/// Assigns the variable at `position` of the second list to that of the first.
fn emit_assignment<'c>(emit: &Emitter<'_, 'c>, assignment: &Assignment<'c>, lists: &[Value<'c>], position: usize) {
    let into = entry(emit, lists[0], position);
    let mut values = HashMap::from([(assignment.from, entry(emit, lists[1], position))]);
    values.extend(assignment.targets.iter().map(|&(target, offset)| (target, emit.offset(into, offset))));
    replay(&assignment.code, emit, values);
}

impl<'c> Operations<'c> {
    pub fn define(module: &Module<'c>, scan: &Scan<'c>) -> Self {
        let lists = [module.pointer_type().into(); 2];
        let combine = define_helper(module, "scan_combine", None, &lists, |emit, lists| {
            let operands = scan.combiners.operands.iter().enumerate();
            let pair = |(at, &(out, other))| [(out, entry(emit, lists[0], at)), (other, entry(emit, lists[1], at))];
            replay(&scan.combiners.code, emit, operands.flat_map(pair).collect());
            None
        });
        let assign = define_helper(module, "scan_assign", None, &lists, |emit, lists| {
            for (position, variable) in scan.variables.iter().enumerate() {
                emit_assignment(emit, &variable.buffer.total, lists, position);
            }
            None
        });
        Self { combine, assign }
    }

    pub fn erase(self) {
        Value::from(self.combine).erase();
        Value::from(self.assign).erase();
    }

    /// The hooks of the object path.
    pub fn object_hooks(
        &self,
        library: &Library<'_, 'c>,
        scan: &Scan<'c>,
        phases: &Phases<'c>,
        record: &Record<'_, 'c>,
    ) -> Hooks<'c> {
        let module = library.module;
        let construct = define_helper(module, "construct", None, &[module.pointer_type().into(); 2], |emit, lists| {
            for (copy, position) in record.copies() {
                let [object, original] = [lists[0], lists[1]].map(|list| entry(emit, list, position as usize));
                Initialisation::of(phases, copy).replay(emit, object, original);
            }
            None
        });
        heap::hide_sizes(module, construct);
        let mut hooks = record.object_hooks(module, self.combine);
        hooks.extend(library.team_hooks(false));
        let pairs =
            storage::bind_slots(library, &mut hooks, scan.function, (2 * record.size, record.align), PAIRS_OF_SLOTS);
        hooks.extend([
            (Hook::SlotCount, Binding::Constant(module.i32(2 * pairs.count))),
            (Hook::Construct, Binding::Function(construct)),
            (Hook::Assign, Binding::Function(self.assign)),
        ]);
        hooks
    }
}

/// The hooks of the byte-copy path, for a scan in this function.
pub fn byte_hooks<'c>(
    library: &Library<'_, 'c>,
    function: Function<'c>,
    record: &Record<'_, 'c>,
    combine: Function<'c>,
    assign: Function<'c>,
) -> Hooks<'c> {
    let module = library.module;
    let mut hooks = record.byte_hooks(module, combine);
    hooks.extend(library.team_hooks(false));
    storage::bind_slots(library, &mut hooks, function, (record.size, record.align), SLOTS_FOR_WARPS);
    hooks.insert(Hook::Assign, Binding::Function(assign));
    hooks.insert(Hook::ShuffleUp, Binding::Function(record.define_shuffle(module, "up")));
    hooks.insert(Hook::ShuffleFrom, Binding::Function(record.define_shuffle(module, "idx")));
    hooks
}

pub fn define_publish<'c>(module: &Module<'c>, scan: &Scan<'c>) -> Function<'c> {
    let (list, flag) = (module.pointer_type().into(), module.int_type(32).into());
    define_helper(module, "scan_publish", None, &[list, list, flag], |emit, parameters| {
        let first = emit.compare(IntPredicate::NE, parameters[2], module.i32(0));
        for (position, variable) in scan.variables.iter().enumerate() {
            let total = &variable.buffer.total;
            // All threads may store the same number. Their copies of an object can differ, if only in its padding.
            if total.code.instructions.iter().all(|at| at.as_call().is_none()) {
                emit_assignment(emit, total, parameters, position);
                continue;
            }
            let original = entry(emit, parameters[0], position);
            let own = emit.call_named("llvm.nvvm.isspacep.local", Some(module.int_type(1).into()), &[original]);
            emit_if(emit, emit.binary(Op::Or, first, own), || emit_assignment(emit, total, parameters, position));
        }
        None
    })
}
