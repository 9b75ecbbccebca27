//! Sends every access to memory through the segment table, and keeps the host from trapping where a GPU would not.

use super::RESOLVE;
use super::emit::{Emitter, called, helper, operand, type_of};
use super::layout::{LOCAL_SPACE, Layout, SHARED_SPACE, points_into};
use crate::machine::raw;
use crate::machine::{calls, thread::Thread};
use llvm::{Function, FunctionExt, IntPredicate, Module, Op, Type, TypeExt, Value};
use std::mem::offset_of;

pub fn run<'c>(emit: &Emitter<'_, 'c>, function: Function<'c>, layout: &Layout) {
    let accesses = Accesses { emit, layout, inline_check: emit.module.function(RESOLVE) };
    for instruction in function.instructions() {
        match instruction.op() {
            Some(Op::Load | Op::Store) if emit.is_lowered(instruction) => {}
            Some(Op::Load) => accesses.scalar(instruction, 0, type_of(instruction), 0),
            Some(Op::Store) => accesses.scalar(instruction, 1, type_of(operand(instruction, 0)), calls::WRITE),
            Some(Op::AtomicRMW | Op::AtomicCmpXchg) => {
                accesses.scalar(instruction, 0, type_of(operand(instruction, 1)), calls::WRITE);
            }
            Some(Op::Call) => accesses.bulk(instruction),
            Some(opcode @ (Op::UDiv | Op::URem | Op::SDiv | Op::SRem)) => {
                guard_division(emit, instruction, opcode);
            }
            _ => {}
        }
    }
}

struct Accesses<'a, 'c> {
    emit: &'a Emitter<'a, 'c>,
    layout: &'a Layout,
    inline_check: Option<Function<'c>>,
}

/// The alignment that the widest instruction used for an access needs. The back end splits an access that is
/// declared with less than its natural alignment.
fn needed_alignment(declared: u64, size: u64, widest: u64) -> u64 {
    declared.min(1 << size.max(1).ilog2()).clamp(1, widest)
}

/// The destination, the source and the size of a `memcpy` or `memmove`, or of a `memset`, which has no source.
pub fn bulk_operands(call: Value) -> Option<(Value, Option<Value>, Value)> {
    let name = called(call)?.as_function()?.name();
    let copies = name.starts_with("llvm.memcpy") || name.starts_with("llvm.memmove");
    (copies || name.starts_with("llvm.memset"))
        .then(|| (operand(call, 0), copies.then(|| operand(call, 1)), operand(call, 2)))
}

pub fn device_address<'c>(emit: &Emitter<'_, 'c>, pointer: Value<'c>) -> Value<'c> {
    let address = emit.to_word(pointer);
    // These instructions take an offset, whatever the pointer was made from.
    let spaces = [(SHARED_SPACE, raw::SHARED), (LOCAL_SPACE, raw::LOCAL)];
    match spaces.into_iter().find(|&(space, _)| points_into(pointer, space)) {
        Some((_, segment)) => emit.or(emit.and(address, emit.constant(0xffff_ffff)), emit.constant(segment << 32)),
        None => address,
    }
}

impl<'c> Accesses<'_, 'c> {
    fn scalar(&self, access: Value<'c>, position: usize, ty: Type<'c>, write: u64) {
        let emit = self.emit;
        emit.at(access);
        let (pointer, size) = (operand(access, position), emit.module.store_size_of(ty));
        let alignment = needed_alignment(access.alignment().expect("an access to memory"), size, 16);
        access.set_operand(position, self.resolve(pointer, emit.constant(size), alignment, write));
        access.aligned(alignment);
        emit.mark_program_access(access);

        let opcode = access.op();
        if access.is_simple_access() {
            return;
        }
        let site = emit.site();
        emit.continue_before(access.next().expect("an access is not a terminator"));
        match opcode {
            Some(Op::Store) => emit.call_helper(helper!(calls::tick), &[]),
            _ => {
                let value = if opcode == Some(Op::AtomicCmpXchg) { emit.extract(access, 0) } else { access };
                let value = if Emitter::fits_word(type_of(value)) { value } else { emit.constant(0) };
                // The back end makes plain accesses of an atomic in the local address space.
                let is_atom = opcode != Some(Op::Load) && !points_into(pointer, LOCAL_SPACE);
                let helper = if is_atom { helper!(calls::atomic) } else { helper!(calls::poll) };
                emit.call_helper(helper, &[pointer, value, site])
            }
        };
    }

    /// `memcpy`, `memmove` and `memset`.
    fn bulk(&self, call: Value<'c>) {
        let emit = self.emit;
        let Some((_, from, size)) = bulk_operands(call) else { return };
        emit.at(call);
        let (size, copies) = (emit.to_word(size), from.is_some());
        // The back end unrolls a short copy into words, and makes a byte loop of any other.
        let unrolled = size.as_int().filter(|size| (0..128).contains(size)).unwrap_or(0) as u64;
        let declared = |position| call.parameter_alignment(position).unwrap_or(1);
        let declared = if copies { declared(0).min(declared(1)) } else { declared(0) };
        let resolve = |position, write| {
            self.resolve(operand(call, position), size, needed_alignment(declared, unrolled, 8), write)
        };
        if copies {
            let from = resolve(1, 0);
            emit.move_bytes(resolve(0, calls::WRITE), from, size);
        } else {
            emit.fill_bytes(resolve(0, calls::WRITE), operand(call, 1), size);
        }
        call.erase();
    }

    fn resolve(&self, pointer: Value<'c>, size: Value<'c>, alignment: u64, write: u64) -> Value<'c> {
        let emit = self.emit;
        let known_size = size.as_int().map(|size| size as u64).filter(|size| (1..1 << 32).contains(size));
        if let Some(delta) = known_size.and_then(|size| self.delta_if_safe(pointer, size, alignment)) {
            return emit.to_pointer(emit.add(emit.to_word(pointer), delta));
        }
        let arguments = [device_address(emit, pointer), size, emit.constant(write | (alignment - 1)), emit.site()];
        emit.to_pointer(match self.inline_check.filter(|_| known_size.is_some()) {
            Some(check) => emit.call(check, &arguments),
            None => emit.call_helper(helper!(calls::resolve), &arguments),
        })
    }

    /// For an access that is provably aligned and inside one variable, what to add to get its host address.
    fn delta_if_safe(&self, pointer: Value<'c>, size: u64, alignment: u64) -> Option<Value<'c>> {
        let emit = self.emit;
        let (base, offset) = strip_constant_offsets(emit.module, pointer)?;
        let fits = |start: u64, length: u64| offset + size <= length && (start + offset).is_multiple_of(alignment);
        if base.is(Op::Alloca) {
            let length = emit.module.size_of(base.allocated_type()?).checked_mul(operand(base, 0).as_int()? as u64)?;
            let safe = fits(0, length) && base.alignment()? >= alignment;
            return safe.then(|| emit.load_fixed(emit.word, emit.thread_field(offset_of!(Thread, local_delta))));
        }
        let variable = self.layout.variables.get(&base.as_global_variable().map(|_| base.name())?)?;
        if !fits(variable.address, variable.size) {
            return None;
        }
        if variable.address >> 32 == raw::SHARED {
            let base = emit.load_fixed(emit.word, emit.constant(raw::TABLE[raw::SHARED as usize].base.as_ptr() as u64));
            return Some(emit.sub(base, emit.constant(raw::SHARED << 32)));
        }
        let host = raw::host_address(variable.address, variable.size)? as u64;
        Some(emit.constant(host.wrapping_sub(variable.address)))
    }
}

/// Splits a pointer into a base and a small offset that is not negative.
pub fn strip_constant_offsets<'c>(module: &Module<'c>, mut pointer: Value<'c>) -> Option<(Value<'c>, u64)> {
    let mut offset = 0i64;
    loop {
        match pointer.op() {
            Some(Op::AddrSpaceCast) => {}
            Some(Op::GetElementPtr) => {
                let mut ty = pointer.indexed_type()?;
                for position in 1..pointer.operand_count() {
                    let index = operand(pointer, position).as_int()?;
                    let step = if position > 1 && ty.is_struct_type() {
                        let structure = ty;
                        ty = structure.element(index as u32)?;
                        module.offset_of(structure, index as u32)? as i64
                    } else {
                        ty = if position > 1 { ty.element(0)? } else { ty };
                        index.checked_mul(module.size_of(ty) as i64)?
                    };
                    offset = offset.checked_add(step)?;
                }
            }
            _ => return Some((pointer, u32::try_from(offset).ok()?.into())),
        }
        pointer = operand(pointer, 0);
    }
}

/// x86 raises a signal where a GPU gives all ones for division by zero, and wraps on overflow.
fn guard_division<'c>(emit: &Emitter<'_, 'c>, division: Value<'c>, opcode: Op) {
    if operand(division, 1).as_int().is_some_and(|divisor| divisor != 0 && divisor != -1) {
        return;
    }
    emit.at(division);
    let (dividend, divisor, ty) =
        (emit.freeze(operand(division, 0)), emit.freeze(operand(division, 1)), type_of(division));
    let equal = |a, b| emit.compare(IntPredicate::EQ, a, b);
    let one = emit.sub(ty.zero(), ty.ones());
    let by_zero = equal(divisor, ty.zero());
    let mut traps = by_zero;
    if matches!(opcode, Op::SDiv | Op::SRem) {
        let least = emit.add(emit.shr(ty.ones(), one), one);
        traps = emit.or(traps, emit.and(equal(divisor, ty.ones()), equal(dividend, least)));
    }
    let result = emit.binary(opcode, dividend, emit.select(traps, one, divisor));
    division.replace_uses_with(emit.select(by_zero, ty.ones(), result));
    division.erase();
}
