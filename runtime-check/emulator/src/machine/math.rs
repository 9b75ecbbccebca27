//! PTX arithmetic that LLVM has no portable instruction for: directed rounding, flushing, approximations.
//!
//! Approximate instructions are computed exactly, which is within their stated error.

use super::thread::WORK;
use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    F16,
    F32,
    F64,
    Int { bits: usize, signed: bool },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    Add,
    Sub,
    Mul,
    Div,
    Fma,
    Rcp,
    Sqrt,
    Min,
    Max,
    Abs,
    Neg,
    /// Rounds to a whole number.
    Whole,
    /// To the given type.
    Convert(Number),
    Rsqrt,
    Exp2,
    Log2,
    Sin,
    Cos,
    Tanh,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operation {
    pub function: Function,
    pub input: Number,
    pub round: Round,
    /// Subnormal single-precision inputs and results become zero.
    pub flush: bool,
    /// The result is clamped to [0, 1].
    pub saturate: bool,
}

pub extern "C" fn evaluate(operation: &Operation, a: u64, b: u64, c: u64) -> u64 {
    WORK.add(1);
    match operation.input {
        Number::F16 => operation.on_floats::<Half>([a, b, c]),
        Number::F32 => operation.on_floats::<Single>([a, b, c]),
        Number::F64 => operation.on_floats::<Double>([a, b, c]),
        Number::Int { bits, signed } => {
            let value = if signed { i128::from((a << (64 - bits)) as i64 >> (64 - bits)) } else { i128::from(a) };
            match operation.function {
                Function::Convert(Number::F16) => operation.finish(Half::from_i128_r(value, operation.round).value),
                Function::Convert(Number::F32) => operation.finish(Single::from_i128_r(value, operation.round).value),
                _ => operation.finish(Double::from_i128_r(value, operation.round).value),
            }
        }
    }
}

trait Real: Float + FloatConvert<Half> + FloatConvert<Single> + FloatConvert<Double> {}
impl<F: Float + FloatConvert<Half> + FloatConvert<Single> + FloatConvert<Double>> Real for F {}

fn convert<From: FloatConvert<To>, To: Float>(value: From, round: Round) -> To {
    value.convert_r(round, &mut false).value
}

impl Operation {
    fn flushed<F: Float>(&self, value: F) -> F {
        if self.flush && F::BITS == 32 && value.is_denormal() { F::ZERO.copy_sign(value) } else { value }
    }

    fn finish<F: Float>(&self, value: F) -> u64 {
        let value = match self.saturate {
            true if value.is_nan() || value.is_negative() => F::ZERO,
            true => value.min(F::from_i128(1).value),
            false => value,
        };
        self.flushed(value).to_bits() as u64
    }

    fn on_floats<F: Real>(&self, operands: [u64; 3]) -> u64
    where
        Double: FloatConvert<F>,
    {
        let [a, b, c] = operands.map(|bits| self.flushed(F::from_bits(bits.into())));
        let round = self.round;
        let through_double = |function: fn(f64) -> f64| -> F {
            let input = f64::from_bits(convert::<F, Double>(a, round).to_bits() as u64);
            convert(Double::from_bits(function(input).to_bits().into()), Round::NearestTiesToEven)
        };
        self.finish(match self.function {
            Function::Add => a.add_r(b, round).value,
            Function::Sub => a.sub_r(b, round).value,
            Function::Mul => a.mul_r(b, round).value,
            Function::Div => a.div_r(b, round).value,
            Function::Fma => a.mul_add_r(b, c, round).value,
            Function::Rcp => F::from_i128(1).value.div_r(a, round).value,
            Function::Sqrt => directed_root(a, through_double(f64::sqrt), round),
            Function::Min | Function::Max if a.is_nan() || b.is_nan() => {
                if a.is_nan() {
                    b
                } else {
                    a
                }
            }
            Function::Min => a.minimum(b),
            Function::Max => a.maximum(b),
            Function::Abs => a.abs(),
            Function::Neg => -a,
            Function::Whole => a.round_to_integral(round).value,
            Function::Rsqrt => through_double(|x| x.sqrt().recip()),
            Function::Exp2 => through_double(f64::exp2),
            Function::Log2 => through_double(f64::log2),
            Function::Sin => through_double(f64::sin),
            Function::Cos => through_double(f64::cos),
            Function::Tanh => through_double(f64::tanh),
            Function::Convert(Number::F16) => return self.finish(convert::<F, Half>(a, round)),
            Function::Convert(Number::F32) => return self.finish(convert::<F, Single>(a, round)),
            Function::Convert(Number::F64) => return self.finish(convert::<F, Double>(a, round)),
            // Out-of-range values saturate. NaN gives zero, or the top bit if either type is 64 bits wide.
            Function::Convert(Number::Int { bits, .. }) if a.is_nan() => {
                return u64::from(bits == 64 || F::BITS == 64) << (bits - 1);
            }
            Function::Convert(Number::Int { bits, signed: true }) => {
                return a.to_i128_r(bits, round, &mut false).value as u64;
            }
            Function::Convert(Number::Int { bits, .. }) => return a.to_u128_r(bits, round, &mut false).value as u64,
        })
    }
}

/// Corrects `nearest`, the rounded root of `square`, by the sign of its exact residual.
fn directed_root<F: Float>(square: F, nearest: F, round: Round) -> F {
    if round == Round::NearestTiesToEven || !nearest.is_finite_non_zero() {
        return nearest;
    }
    let residual = |round| nearest.mul_add_r(nearest, -square, round).value;
    match round {
        Round::TowardPositive if residual(Round::TowardNegative) < F::ZERO => nearest.next_up().value,
        Round::TowardZero | Round::TowardNegative if residual(Round::TowardPositive) > F::ZERO => {
            nearest.next_down().value
        }
        _ => nearest,
    }
}

/// `prmt`: each selector picks one of eight bytes, or with its top bit that byte's sign.
pub extern "C" fn permute(low: u64, high: u64, selectors: u64) -> u64 {
    let bytes = (high << 32 | low).to_le_bytes();
    let pick = |position: usize| {
        let selector = selectors >> (4 * position);
        let byte = bytes[selector as usize & 7];
        if selector & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
    };
    u32::from_le_bytes(std::array::from_fn(pick)).into()
}
