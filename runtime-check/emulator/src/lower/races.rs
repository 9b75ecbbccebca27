//! Tells the race detector of each access and fence.

use super::accesses::{bulk_operands, device_address, strip_constant_offsets};
use super::emit::{Emitter, helper, operand, type_of};
use super::layout::{LOCAL_SPACE, Layout, points_into};
use super::updates;
use crate::machine::races::{self, Kind};
use crate::{openmp, settings};
use llvm::{AtomicOrdering, AtomicRMWBinOp as Rmw, BlockExt, Function, FunctionExt, Op, Value};

pub fn run<'c>(emit: &Emitter<'_, 'c>, function: Function<'c>, layout: &Layout) {
    if !settings::get().finds_races {
        return;
    }
    let is_openmp = layout.kernels.iter().any(openmp::is_kernel);
    let instructions = function.instructions();
    let has_lines = instructions.iter().any(|instruction| instruction.source_line().is_some());
    for instruction in instructions {
        emit.at(instruction);
        let simple = instruction.is_simple_access();
        let (position, ty, kind) = match instruction.op() {
            Some(Op::Load | Op::Store) if emit.is_lowered(instruction) => continue,
            Some(Op::Load) if simple && has_lines && may_be_speculated(emit, instruction) => continue,
            Some(Op::Load) => (0, type_of(instruction), if simple { Kind::Read } else { Kind::AtomicRead }),
            Some(Op::Store) => {
                (1, type_of(operand(instruction, 0)), if simple { Kind::Write } else { Kind::AtomicWrite })
            }
            Some(Op::AtomicRMW | Op::AtomicCmpXchg) => (0, type_of(operand(instruction, 1)), update_kind(instruction)),
            _ => {
                if let Some((to, from, size)) = bulk_operands(instruction) {
                    from.inspect(|&from| watch(emit, from, size, Kind::Read, None));
                    watch(emit, to, size, Kind::Write, None);
                }
                continue;
            }
        };
        let update = if kind == Kind::Write { updates::operator(instruction) } else { None };
        let (acquires, releases) = acquires_and_releases(instruction, is_openmp);
        if releases {
            fence(emit, &[]);
        }
        watch(emit, operand(instruction, position), emit.constant(emit.module.store_size_of(ty)), kind, update);
        if acquires {
            fence(emit, &[]);
        }
    }
}

/// LLVM may load a variable in threads that never use the value, which is no race. Such a load loses its line, unless it
/// starts a loop that keeps the variable in a register. That loop's store is still watched.
fn may_be_speculated<'c>(emit: &Emitter<'_, 'c>, load: Value<'c>) -> bool {
    let precedes_loop = load.block().is_some_and(|block| block.successors().len() > 1)
        && load.users().iter().all(|user| user.is(Op::Phi));
    (load.source_line().is_none() || precedes_loop)
        && strip_constant_offsets(emit.module, operand(load, 0))
            .is_some_and(|(base, _)| base.as_global_variable().is_some() || base.as_parameter().is_some())
}

fn acquires_and_releases(access: Value, is_openmp: bool) -> (bool, bool) {
    match (access.ordering(), access.op()) {
        (Some(AtomicOrdering::Acquire), _) | (Some(AtomicOrdering::SequentiallyConsistent), Some(Op::Load)) => {
            (true, false)
        }
        (Some(AtomicOrdering::Release), _) | (Some(AtomicOrdering::SequentiallyConsistent), Some(Op::Store)) => {
            (false, true)
        }
        (Some(AtomicOrdering::AcquireRelease), _) => (true, true),
        // Clang gives this ordering to CUDA's `atomicAdd` and its kin, which promise none. OpenMP's locks rely on it.
        (Some(AtomicOrdering::SequentiallyConsistent), _) => (is_openmp, is_openmp),
        _ => (false, false),
    }
}

fn update_kind(atomic: Value) -> Kind {
    match atomic.as_instruction().and_then(|atomic| atomic.get_atomic_rmw_bin_op()) {
        None | Some(Rmw::Min | Rmw::Max | Rmw::UMin | Rmw::UMax | Rmw::FMin | Rmw::FMax) => Kind::AtomicCorrection,
        Some(_) => Kind::AtomicUpdate,
    }
}

fn watch<'c>(emit: &Emitter<'_, 'c>, pointer: Value<'c>, size: Value<'c>, kind: Kind, update: Option<&'static str>) {
    let mut base = pointer;
    while matches!(base.op(), Some(Op::GetElementPtr | Op::AddrSpaceCast)) {
        base = operand(base, 0);
    }
    if !base.is(Op::Alloca) && !points_into(pointer, LOCAL_SPACE) {
        let arguments = [device_address(emit, pointer), size, emit.constant(kind as u64), emit.updating_site(update)];
        emit.call_helper(helper!(races::access), &arguments);
    }
}

/// `modifiers` are those of the PTX instruction.
pub fn fence(emit: &Emitter, modifiers: &[&str]) {
    if settings::get().finds_races {
        let in_block = modifiers.contains(&"cta");
        emit.call_helper(if in_block { helper!(races::fence::<false>) } else { helper!(races::fence::<true>) }, &[]);
    }
}
