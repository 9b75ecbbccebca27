//! Copies a stretch of clang's code into another place.

use std::collections::HashMap;

use llvm::{BlockExt, Emitter, Op, Value};

use crate::analysis::is_marker;
use crate::openmp::fragment::Fragment;

/// Appends a copy of the fragment to the emitter's open block, with the inputs that `values` maps and with new temporaries.
pub fn replay<'c>(fragment: &Fragment<'c>, emit: &Emitter<'_, 'c>, mut values: HashMap<Value<'c>, Value<'c>>) {
    let Some(head) = fragment.instructions.first().and_then(|first| first.block()) else { return };
    let mut blocks = HashMap::from([(head, emit.block())]);
    for block in fragment.instructions.iter().chain([&fragment.end]).filter_map(|instruction| instruction.block()) {
        blocks.entry(block).or_insert_with(|| emit.module.context.append_basic_block(emit.function(), ""));
    }
    values.extend(blocks.iter().map(|(old, new)| (old.value(), new.value())));

    let operands = fragment.instructions.iter().flat_map(|instruction| instruction.operands());
    let temporaries: Vec<_> = operands.filter(|&operand| fragment.is_temporary(operand)).collect();

    let mut copies = Vec::new();
    for &instruction in fragment.instructions.iter().filter(|&&instruction| !is_marker(instruction)) {
        emit.continue_in(blocks[&instruction.block().expect("an instruction")]);
        let incoming: Vec<_> = instruction.incoming().iter().map(|&(value, from)| (value, blocks[&from])).collect();
        let copy = match instruction.ty() {
            Some(ty) if instruction.is(Op::Phi) => emit.phi(ty, &incoming),
            _ => emit.replay(instruction),
        };
        values.insert(instruction, copy);
        copies.push(copy);
    }
    for temporary in temporaries {
        values.entry(temporary).or_insert_with(|| Emitter::at_entry(emit.module, emit.function()).replay(temporary));
    }
    for copy in copies {
        for (index, operand) in copy.operands().into_iter().enumerate() {
            if let Some(&value) = values.get(&operand) {
                copy.set_operand(index, value);
            }
        }
    }
    emit.continue_in(blocks[&fragment.end.block().expect("an instruction")]);
}
