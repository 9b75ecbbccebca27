//! Replaces calls that only a GPU understands: NVVM intrinsics, the device's built-in functions, inline PTX, and
//! calls through pointers. What is not known here stops the thread that reaches it, by name.

use super::emit::{Emitter, called, helper, switching, type_of};
use super::{assembly, frames, maths, races};
use crate::error::{Kind, Stop};
use crate::machine::calls::{self, BarrierKey};
use crate::machine::raw;
use crate::machine::thread::{self, Register, Thread};
use crate::settings;
use llvm::{AtomicRMWBinOp as Rmw, Function, FunctionExt, IntPredicate, Op, Type, TypeExt, Value};
use std::mem::offset_of;

/// Target-independent intrinsics that the host's back end handles, by the word after `llvm.`.
const PORTABLE: &str = "abs bitreverse bswap canonicalize ceil convert copysign ctlz ctpop cttz expect fabs floor fma \
    fptosi fptoui fshl fshr is ldexp frexp llrint llround lrint lround maximum maxnum memcpy memmove memset minimum minnum \
    nearbyint objectsize powi ptrmask rint round roundeven sadd scmp smax smin smul sqrt sshl ssub trunc uadd ucmp umax \
    umin umul ushl usub vector sin cos exp exp2 exp10 log log2 log10 pow";
/// Intrinsics that only carry hints.
const HINTS: &str = "assume dbg donothing experimental invariant lifetime prefetch sideeffect var";

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub fn run<'c>(emit: &Emitter<'_, 'c>, function: Function<'c>) {
    for instruction in function.instructions() {
        emit.at(instruction);
        match instruction.op() {
            Some(Op::Call) => lower_call(emit, instruction),
            Some(Op::Fence) => drop(fence(emit, &[])),
            Some(Op::Unreachable) => {
                emit.stop(Stop::new(Kind::Trap, "reached code that the compiler took to be unreachable"))
            }
            Some(Op::Invoke | Op::CallBr | Op::IndirectBr | Op::VAArg) => {
                emit.stop(Stop::unsupported(format!("the instruction `{}`", instruction.text())));
            }
            _ => {}
        }
    }
}

fn lower_call<'c>(emit: &Emitter<'_, 'c>, call: Value<'c>) {
    let callee = called(call).expect("the instruction is a call");
    // What a call of a void function gives is not used.
    let (arguments, ty) = (call.arguments(), call.ty().unwrap_or(emit.word));
    let result = if let Some(assembly) = callee.as_inline_assembly() {
        assembly::lower(emit, &assembly, &arguments, ty).map_err(|statement| format!("the inline PTX `{statement}`"))
    } else if callee.as_function().is_none() {
        return call
            .set_called_value(emit.to_pointer(emit.call_helper(helper!(calls::callee), &[callee, emit.site()])));
    } else if !callee.is_declaration() {
        return;
    } else {
        let name = callee.name();
        match *name.split('.').collect::<Vec<_>>() {
            ["llvm", "nvvm", ref rest @ ..] => nvvm(emit, rest, &arguments, ty),
            ["llvm", word, ..] if is_listed(PORTABLE, word) => return,
            ["llvm", word, ..] if is_listed(HINTS, word) && call.users().iter().all(|user| user.is(Op::Call)) => {
                Some(emit.constant(0))
            }
            ref words => built_in(emit, words, &arguments),
        }
        .ok_or_else(|| format!("the function {}", llvm::demangle(&name)))
    };
    let result = result.inspect_err(|what| emit.stop(Stop::unsupported(format!("the emulator does not have {what}"))));
    if call.ty().is_some() {
        call.replace_uses_with(result.map_or(ty.zero(), |value| emit.reinterpret(value, ty)));
    }
    call.erase();
}

pub fn tick<'c>(emit: &Emitter<'_, 'c>) -> Value<'c> {
    emit.call_helper(helper!(calls::tick), &[])
}

pub fn fence<'c>(emit: &Emitter<'_, 'c>, modifiers: &[&str]) -> Value<'c> {
    races::fence(emit, modifiers);
    tick(emit)
}

/// Functions that the driver supplies, and generic intrinsics that mean something special on a GPU.
fn built_in<'c>(emit: &Emitter<'_, 'c>, name: &[&str], arguments: &[Value<'c>]) -> Option<Value<'c>> {
    Some(match (name, arguments) {
        (["malloc"], &[size]) => emit.call_helper(helper!(calls::malloc), &[size]),
        (["free"], &[pointer]) => emit.call_helper(helper!(calls::free), &[pointer, emit.site()]),
        (["vprintf"], &[format, rest]) => emit.call_helper(helper!(calls::vprintf), &[format, rest, emit.site()]),
        (["__assertfail"], &[condition, file, line, ..]) => {
            emit.call_helper(helper!(calls::assert_fail), &[condition, file, line, emit.site()])
        }
        (["llvm", "trap" | "debugtrap" | "ubsantrap"], _) => trap(emit),
        (["llvm", "stacksave", ..], []) => emit.load_state(emit.word, frames::stack_pointer(emit)),
        (["llvm", "stackrestore", ..], &[saved]) => {
            emit.store_state(emit.to_word(saved), frames::stack_pointer(emit));
            saved
        }
        (["llvm", "launder" | "strip", "invariant", "group", ..], &[pointer]) => pointer,
        (["llvm", "readcyclecounter" | "readsteadycounter"], []) => emit.call_helper(helper!(calls::clock), &[]),
        _ => return None,
    })
}

pub fn trap<'c>(emit: &Emitter<'_, 'c>) -> Value<'c> {
    emit.stop(Stop::new(Kind::Trap, "the kernel trapped"));
    emit.constant(0)
}

/// `name` is what follows `llvm.nvvm.`. The caller converts a scalar result to `ty`.
pub fn nvvm<'c>(emit: &Emitter<'_, 'c>, name: &[&str], arguments: &[Value<'c>], ty: Type<'c>) -> Option<Value<'c>> {
    let in_segment = |pointer, segment| {
        emit.compare(IntPredicate::EQ, emit.shr(emit.to_word(pointer), emit.constant(32)), emit.constant(segment))
    };
    Some(match (name, arguments) {
        (["read", "ptx", "sreg", register @ ..], []) => special_register(emit, register)?,
        (["membar" | "fence", ..], _) => fence(emit, name),
        (["nanosleep", ..], _) => tick(emit),
        (["exit"], []) => emit.call_helper(helper!(calls::exit), &[]),
        (["isspacep", "shared"], &[pointer]) => in_segment(pointer, raw::SHARED),
        (["isspacep", "local"], &[pointer]) => in_segment(pointer, raw::LOCAL),
        (["isspacep", "global"], &[pointer]) => {
            emit.compare(IntPredicate::UGT, emit.to_word(pointer), emit.constant(raw::CODE << 32))
        }
        (["ptr", _, "to", ..], &[pointer]) => pointer,
        (["ldg" | "ldu", "global", ..], &[pointer, alignment]) => {
            let alignment = u32::try_from(alignment.as_int()?.max(1)).ok().filter(|bytes| bytes.is_power_of_two())?;
            emit.load(ty, pointer).aligned(alignment.into())
        }
        (["atomic", "load", operation, ..] | ["atomic", operation, "gen", ..], &[pointer, value]) => {
            let real = value.bits().is_none();
            // The scoped minimum and maximum do not say whether they are signed, and LLVM emits the signed ones.
            emit.atomic(atomic_operation(operation, real, true)?, pointer, value)
        }
        (["atomic", "cas", "gen", ..], &[pointer, expected, value]) => emit.compare_and_swap(pointer, expected, value),
        _ => {
            return barrier(emit, name, arguments)
                .or_else(|| warp(emit, name, arguments, ty))
                .or_else(|| maths::nvvm(emit, name, arguments));
        }
    })
}

pub fn atomic_operation(name: &str, real: bool, signed: bool) -> Option<Rmw> {
    Some(match (name, real, signed) {
        ("add", true, _) => Rmw::FAdd,
        (_, true, _) => return None,
        ("add", ..) => Rmw::Add,
        ("exch", ..) => Rmw::Xchg,
        ("and", ..) => Rmw::And,
        ("or", ..) => Rmw::Or,
        ("xor", ..) => Rmw::Xor,
        ("inc", ..) => Rmw::UIncWrap,
        ("dec", ..) => Rmw::UDecWrap,
        ("min", _, true) => Rmw::Min,
        ("max", _, true) => Rmw::Max,
        ("min", _, false) => Rmw::UMin,
        ("max", _, false) => Rmw::UMax,
        _ => return None,
    })
}

pub fn special_register<'c>(emit: &Emitter<'_, 'c>, name: &[&str]) -> Option<Value<'c>> {
    let axis = |name: &str| ["x", "y", "z"].iter().position(|axis| *axis == name);
    let read = |register: &Register| emit.load_fixed(emit.word, emit.constant(register.address()));
    let index = |part: usize| {
        emit.to_word(emit.load_fixed(emit.int(32), emit.thread_field(offset_of!(Thread, index) + 4 * part)))
    };
    let lane = || emit.and(index(0), emit.constant(31));
    Some(match *name {
        ["tid", name] => index(1 + axis(name)?),
        ["ntid", name] => read(&thread::BLOCK_SIZE[axis(name)?]),
        ["ctaid", name] => read(&thread::BLOCK_INDEX[axis(name)?]),
        ["nctaid", name] => read(&thread::GRID_SIZE[axis(name)?]),
        ["gridid"] => read(&thread::GRID_ID),
        ["smid"] => read(&thread::MULTIPROCESSOR),
        ["nsmid"] => emit.constant(settings::get().multiprocessors.into()),
        ["dynamic_smem_size"] => read(&thread::DYNAMIC_SHARED_SIZE),
        ["warpsize"] => emit.constant(32),
        ["nwarpid"] => emit.constant(64),
        ["warpid"] => emit.shr(index(0), emit.constant(5)),
        ["laneid"] => lane(),
        ["lanemask", "eq"] => emit.shl(emit.constant(1), lane()),
        ["lanemask", "lt"] => emit.sub(emit.shl(emit.constant(1), lane()), emit.constant(1)),
        ["lanemask", "le"] => emit.sub(emit.shl(emit.constant(2), lane()), emit.constant(1)),
        ["lanemask", "ge"] => emit.shl(emit.word.ones(), lane()),
        ["lanemask", "gt"] => emit.shl(emit.constant(!1), lane()),
        ["clock" | "clock64" | "globaltimer"] => emit.call_helper(helper!(calls::clock), &[]),
        _ => return None,
    })
}

fn barrier<'c>(emit: &Emitter<'_, 'c>, name: &[&str], arguments: &[Value<'c>]) -> Option<Value<'c>> {
    let zero = emit.constant(0);
    let wait = |number, threads, flags, predicate| {
        emit.call_switching(switching!(barrier), &[number, threads, emit.constant(flags), predicate, emit.site()])
    };
    Some(match (name, arguments) {
        (["barrier0"], []) => wait(zero, zero, 0, zero),
        (["barrier", "n"] | ["bar" | "barrier", "sync"], &[number]) => wait(number, zero, 0, zero),
        (["barrier"] | ["barrier", "sync", "cnt"], &[number, threads]) => wait(number, threads, 0, zero),
        (["barrier", "arrive"], &[number, threads]) => wait(number, threads, BarrierKey::ARRIVE_ONLY, zero),
        (["barrier0", how @ ("popc" | "and" | "or")], &[predicate]) => {
            let predicate = emit.compare(IntPredicate::NE, predicate, type_of(predicate).zero());
            let counts = wait(zero, zero, BarrierKey::REDUCE, predicate);
            let count = emit.and(counts, emit.constant(0xffff_ffff));
            match *how {
                "popc" => count,
                "and" => emit.compare(IntPredicate::EQ, count, emit.shr(counts, emit.constant(32))),
                _ => emit.compare(IntPredicate::NE, count, zero),
            }
        }
        _ => return None,
    })
}

fn warp<'c>(emit: &Emitter<'_, 'c>, name: &[&str], arguments: &[Value<'c>], ty: Type<'c>) -> Option<Value<'c>> {
    // The lanes that took part, and those among them that brought the same value.
    let match_lanes = |mask, value| {
        let both = emit.call_helper(helper!(calls::match_lanes), &[mask, value, emit.site()]);
        (emit.shr(both, emit.constant(32)), emit.and(both, emit.constant(0xffff_ffff)))
    };
    let with_predicate = |value, predicate| match (ty.is_struct_type(), ty.element(0), ty.element(1)) {
        (true, Some(value_type), Some(predicate_type)) => {
            let first = emit.insert(ty.zero(), 0, emit.reinterpret(value, value_type));
            emit.insert(first, 1, emit.reinterpret(predicate, predicate_type))
        }
        _ => value,
    };
    Some(match (name, arguments) {
        (["activemask"], []) => emit.call_helper(helper!(calls::active_mask), &[emit.site()]),
        (["bar", "warp", "sync"], &[mask]) => emit.call_switching(switching!(sync_warp), &[mask, emit.site()]),
        (["shfl", "sync", mode, _], &[mask, value, b, c]) => {
            let shuffle = match *mode {
                "up" => switching!(shuffle::<{ calls::SHUFFLE_UP }>),
                "down" => switching!(shuffle::<{ calls::SHUFFLE_DOWN }>),
                "bfly" => switching!(shuffle::<{ calls::SHUFFLE_BUTTERFLY }>),
                "idx" => switching!(shuffle::<{ calls::SHUFFLE_INDEX }>),
                _ => return None,
            };
            let result = emit.call_switching(shuffle, &[mask, value, b, c, emit.site()]);
            with_predicate(result, emit.shr(result, emit.constant(32)))
        }
        (["vote", how, "sync"], &[mask, predicate]) => {
            let (peers, same) = match_lanes(mask, predicate);
            let ballot = emit.select(predicate, same, emit.sub(peers, same));
            match *how {
                "ballot" => ballot,
                "all" => emit.compare(IntPredicate::EQ, ballot, peers),
                "any" => emit.compare(IntPredicate::NE, ballot, emit.constant(0)),
                "uni" => emit.compare(IntPredicate::EQ, same, peers),
                _ => return None,
            }
        }
        (["match", "any", "sync", _], &[mask, value]) => match_lanes(mask, value).1,
        (["match", "all", "sync", _], &[mask, value]) => {
            let (peers, same) = match_lanes(mask, value);
            let all = emit.compare(IntPredicate::EQ, same, peers);
            with_predicate(emit.select(all, peers, emit.constant(0)), all)
        }
        (["redux", "sync", operation], &[value, mask]) => {
            let operation = calls::REDUCTIONS.iter().position(|(name, _)| name == operation)?;
            emit.call_helper(helper!(calls::reduce_lanes), &[emit.constant(operation as u64), mask, value, emit.site()])
        }
        _ => return None,
    })
}
