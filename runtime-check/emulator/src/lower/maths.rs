//! Arithmetic intrinsics, which mostly come from libdevice.

use super::emit::{Emitter, helper, type_of};
use crate::machine::math::{self, Function, Number, Operation};
use llvm::{IntPredicate, Op, TypeExt, Value};
use parking_lot::Mutex;
use rustc_apfloat::Round;

/// `name` is what follows `llvm.nvvm.`.
pub fn nvvm<'c>(emit: &Emitter<'_, 'c>, name: &[&str], arguments: &[Value<'c>]) -> Option<Value<'c>> {
    Some(match (name, arguments) {
        (["d2i", "lo"] | ["bitcast", _], &[value]) => emit.to_word(value),
        (["d2i", "hi"], &[value]) => emit.shr(emit.to_word(value), emit.constant(32)),
        (["lohi", "i2d"], &[low, high]) => emit.or(emit.to_word(low), emit.shl(emit.to_word(high), emit.constant(32))),
        (["mulhi", ty], &[a, b]) => multiply_high(emit, a, b, !ty.starts_with('u')),
        (["mul24", ty], &[a, b]) => {
            let low = |value| emit.int_cast(emit.int_cast(value, emit.int(24), false), emit.int(32), *ty == "i");
            emit.mul(low(a), low(b))
        }
        (["sad", ty], &[a, b, c]) => {
            let less = emit.compare(if ty.starts_with('u') { IntPredicate::ULT } else { IntPredicate::SLT }, a, b);
            emit.add(c, emit.select(less, emit.sub(b, a), emit.sub(a, b)))
        }
        (["prmt"], &[a, b, selectors]) => emit.call_helper(helper!(math::permute), &[a, b, selectors]),
        ([function, modifiers @ ..], [first, ..]) => {
            let (function, modifier) = match *function {
                "fmin" | "fmax" | "fabs" => (&function[1..], None),
                "floor" => ("whole", Some("rm")),
                "ceil" => ("whole", Some("rp")),
                "trunc" => ("whole", Some("rz")),
                "round" => ("whole", None),
                "saturate" => ("same", Some("sat")),
                other => (other, None),
            };
            let modifiers: Vec<_> =
                modifiers.iter().copied().filter(|word| !["f", "d"].contains(word)).chain(modifier).collect();
            let (function, input) =
                match function.split_once('2').and_then(|(from, to)| Some((letter_type(from)?, letter_type(to)?))) {
                    Some((from, to)) => (Function::Convert(to), from),
                    None => {
                        let input = hardware_real(*first)?;
                        (if function == "same" { Function::Convert(input) } else { named_function(function)? }, input)
                    }
                };
            real(emit, function, input, &modifiers, arguments)?
        }
        _ => return None,
    })
}

pub fn multiply_high<'c>(emit: &Emitter<'_, 'c>, a: Value<'c>, b: Value<'c>, signed: bool) -> Value<'c> {
    let bits = type_of(a).scalar_bits().expect("the operands are integers");
    let wide = emit.int(2 * bits);
    let product = emit.mul(emit.int_cast(a, wide, signed), emit.int_cast(b, wide, signed));
    emit.int_cast(emit.shr(product, wide.constant(bits.into())), type_of(a), false)
}

/// The kind of a `float` or a `double`.
fn hardware_real(value: Value) -> Option<Number> {
    match value.ty().filter(|ty| ty.is_float_type())?.scalar_bits()? {
        32 => Some(Number::F32),
        64 => Some(Number::F64),
        _ => None,
    }
}

/// The types in names such as `d2ull`.
fn letter_type(letters: &str) -> Option<Number> {
    Some(match letters {
        "h" => Number::F16,
        "f" => Number::F32,
        "d" => Number::F64,
        "i" | "ui" => Number::Int { bits: 32, signed: letters == "i" },
        "ll" | "ull" => Number::Int { bits: 64, signed: letters == "ll" },
        _ => return None,
    })
}

pub fn named_function(name: &str) -> Option<Function> {
    Some(match name {
        "add" => Function::Add,
        "sub" => Function::Sub,
        "mul" => Function::Mul,
        "div" => Function::Div,
        "fma" | "mad" => Function::Fma,
        "rcp" => Function::Rcp,
        "sqrt" => Function::Sqrt,
        "rsqrt" => Function::Rsqrt,
        "min" => Function::Min,
        "max" => Function::Max,
        "abs" => Function::Abs,
        "neg" => Function::Neg,
        "whole" => Function::Whole,
        "ex2" => Function::Exp2,
        "lg2" => Function::Log2,
        "sin" => Function::Sin,
        "cos" => Function::Cos,
        "tanh" => Function::Tanh,
        _ => return None,
    })
}

/// A floating-point operation with PTX's modifiers. `None` if one of them is unknown.
pub fn real<'c>(
    emit: &Emitter<'_, 'c>,
    function: Function,
    input: Number,
    modifiers: &[&str],
    arguments: &[Value<'c>],
) -> Option<Value<'c>> {
    let mut operation = Operation { function, input, round: Round::NearestTiesToEven, flush: false, saturate: false };
    for &modifier in modifiers {
        match modifier {
            "rn" | "rni" | "approx" | "full" => {}
            "rz" | "rzi" => operation.round = Round::TowardZero,
            "rm" | "rmi" => operation.round = Round::TowardNegative,
            "rp" | "rpi" => operation.round = Round::TowardPositive,
            "ftz" => operation.flush = true,
            "sat" => operation.saturate = true,
            _ => return None,
        }
    }
    if operation.round == Round::NearestTiesToEven
        && !operation.flush
        && !operation.saturate
        && arguments.iter().all(|&value| hardware_real(value).is_some())
    {
        match (function, arguments) {
            (Function::Add, &[a, b]) => return Some(emit.binary(Op::FAdd, a, b)),
            (Function::Sub, &[a, b]) => return Some(emit.binary(Op::FSub, a, b)),
            (Function::Mul, &[a, b]) => return Some(emit.binary(Op::FMul, a, b)),
            (Function::Div, &[a, b]) => return Some(emit.binary(Op::FDiv, a, b)),
            (Function::Fma, [_, _, _]) => return Some(emit.call_intrinsic("llvm.fma", arguments)),
            (Function::Sqrt, [_]) => return Some(emit.call_intrinsic("llvm.sqrt", arguments)),
            (Function::Abs, [_]) => return Some(emit.call_intrinsic("llvm.fabs", arguments)),
            _ => {}
        }
    }
    let mut words = vec![emit.constant(std::ptr::from_ref(intern(operation)) as u64)];
    words.extend(arguments);
    words.resize(4, emit.constant(0));
    Some(emit.call_helper(helper!(math::evaluate), &words))
}

fn intern(operation: Operation) -> &'static Operation {
    static KNOWN: Mutex<Vec<&Operation>> = Mutex::new(Vec::new());
    let mut known = KNOWN.lock();
    known.iter().copied().find(|known| **known == operation).unwrap_or_else(|| {
        known.push(Box::leak(Box::new(operation)));
        known[known.len() - 1]
    })
}
