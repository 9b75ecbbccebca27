//! Translates straight-line inline PTX, which CUDA's headers and libdevice use for what has no intrinsic.

use super::emit::{Emitter, type_of};
use super::{frames, intrinsics, maths, races};
use crate::machine::math::{Function, Number};
use crate::machine::raw;
use llvm::{InlineAssembly, IntPredicate, Op, Type, TypeExt, Value};
use std::collections::HashMap;

/// The result of the assembly, or the first statement that is not understood.
pub fn lower<'c>(
    emit: &Emitter<'_, 'c>,
    assembly: &InlineAssembly,
    arguments: &[Value<'c>],
    ty: Type<'c>,
) -> Result<Value<'c>, String> {
    let InlineAssembly { code, constraints } = assembly;
    let constraints: Vec<_> =
        constraints.split(',').filter(|word| !word.is_empty() && !word.starts_with('~')).collect();
    let outputs = constraints.iter().filter(|word| word.starts_with('=')).count();
    let unknown = || code.split_whitespace().collect::<Vec<_>>().join(" ");
    if constraints.len() != outputs + arguments.len()
        || !arguments.iter().all(|value| value.ty().is_some_and(Emitter::fits_word))
    {
        return Err(unknown());
    }
    let mut state = State { emit, registers: HashMap::new(), carry: emit.constant(0) };
    for (number, &argument) in (outputs..).zip(arguments) {
        // A numeric constraint is the starting value of that output.
        let tied = constraints[number].parse::<usize>().ok();
        state
            .registers
            .extend(tied.into_iter().chain([number]).map(|number| (format!("${number}"), emit.to_word(argument))));
    }
    for statement in statements(code) {
        state.execute(&statement).ok_or(statement)?;
    }
    let output = |number: u32, ty| {
        let value = state.registers.get(&format!("${number}")).filter(|_| Emitter::fits_word(ty));
        value.map(|&value| emit.reinterpret(value, ty)).ok_or_else(unknown)
    };
    match outputs {
        0 => Ok(emit.constant(0)),
        1 => output(0, ty),
        _ => (0..outputs as u32).try_fold(ty.zero(), |all, number| {
            Ok(emit.insert(all, number, output(number, ty.element(number).ok_or_else(unknown)?)?))
        }),
    }
}

/// Leaves out comments, the braces of scopes, and declarations of registers.
fn statements(code: &str) -> Vec<String> {
    let uncommented: Vec<_> = code.lines().map(|line| line.split("//").next().unwrap_or(line)).collect();
    let code = uncommented.join(" ");
    let trimmed = code.split(';').map(|statement| statement.trim_start_matches(['{', '}', ' ', '\t']).trim_end());
    trimmed.filter(|statement| !statement.is_empty() && !statement.starts_with(".reg")).map(str::to_owned).collect()
}

/// Every register holds a 64-bit word.
struct State<'a, 'c> {
    emit: &'a Emitter<'a, 'c>,
    registers: HashMap<String, Value<'c>>,
    carry: Value<'c>,
}

fn number_type(suffix: &str) -> Option<Number> {
    match suffix.split_at_checked(1)? {
        ("f", "16") => Some(Number::F16),
        ("f", "32") => Some(Number::F32),
        ("f", "64") => Some(Number::F64),
        (kind @ ("b" | "u" | "s"), bits @ ("8" | "16" | "32" | "64")) => {
            Some(Number::Int { bits: bits.parse().ok()?, signed: kind == "s" })
        }
        _ => None,
    }
}

fn width(number: Number) -> u32 {
    match number {
        Number::F16 => 16,
        Number::F32 => 32,
        Number::F64 => 64,
        Number::Int { bits, .. } => bits as u32,
    }
}

/// Splits at the commas that are outside braces.
fn split_operands(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let parts = text.split(move |letter| {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        letter == ',' && depth == 0
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).collect()
}

fn vector(operand: &str) -> Vec<&str> {
    split_operands(operand.trim_start_matches('{').trim_end_matches('}'))
}

impl<'c> State<'_, 'c> {
    fn read(&self, operand: &str, bits: u32) -> Option<Value<'c>> {
        let emit = self.emit;
        let hexadecimal = ["0x", "0X", "0f", "0F", "0d", "0D"].iter().find_map(|prefix| operand.strip_prefix(prefix));
        let word = if let Some(&value) = self.registers.get(operand) {
            value
        } else if let Some(name) = operand.strip_prefix('%') {
            let name = name.replace("lanemask_", "lanemask.");
            intrinsics::special_register(emit, &name.split('.').collect::<Vec<_>>())?
        } else if let Some(digits) = hexadecimal {
            emit.constant(u64::from_str_radix(digits.trim_end_matches('U'), 16).ok()?)
        } else {
            emit.constant(operand.trim_end_matches('U').parse::<i64>().ok()? as u64)
        };
        Some(emit.reinterpret(word, emit.int(bits)))
    }

    fn read_all(&self, operands: &[&str], bits: u32) -> Option<Vec<Value<'c>>> {
        operands.iter().map(|operand| self.read(operand, bits)).collect()
    }

    fn write(&mut self, operand: &str, value: Value<'c>) {
        self.registers.insert(operand.to_owned(), self.emit.to_word(value));
    }

    /// `[base]` or `[base+offset]`, in the state space that `modifiers` name.
    fn address(&self, operand: &str, modifiers: &[&str]) -> Option<Value<'c>> {
        let emit = self.emit;
        let terms = operand.strip_prefix('[')?.strip_suffix(']')?.split('+');
        let address =
            terms.map(str::trim).try_fold(emit.constant(0), |sum, term| Some(emit.add(sum, self.read(term, 64)?)))?;
        let segment =
            [("shared", raw::SHARED), ("local", raw::LOCAL)].into_iter().find(|(space, _)| modifiers.contains(space));
        Some(segment.map_or(address, |(_, segment)| {
            emit.or(emit.and(address, emit.constant(0xffff_ffff)), emit.constant(segment << 32))
        }))
    }

    fn execute(&mut self, statement: &str) -> Option<()> {
        let emit = self.emit;
        let (opcode, operands) = statement.split_once([' ', '\t']).unwrap_or((statement, ""));
        let (words, operands): (Vec<_>, _) = (opcode.split('.').collect(), split_operands(operands));
        let nvvm =
            |name: &[&str], operands: &[&str]| intrinsics::nvvm(emit, name, &self.read_all(operands, 32)?, emit.word);
        match (&words[..], &operands[..]) {
            (["trap"], []) => _ = intrinsics::trap(emit),
            (["membar" | "fence", ..], _) => _ = intrinsics::fence(emit, &words),
            (["pmevent", ..], _) => {}
            (["nanosleep", ..], _) => _ = intrinsics::tick(emit),
            (["exit"] | ["bar", "warp", "sync"], _) => _ = nvvm(&words, &operands)?,
            (["bar" | "barrier", "sync"] | ["barrier", "sync", "aligned"], [_]) => {
                nvvm(&["barrier", "sync"], &operands)?;
            }
            (["bar" | "barrier", "sync"] | ["barrier", "sync", "aligned"], [_, _]) => {
                nvvm(&["barrier"], &operands)?;
            }
            (["bar" | "barrier", "arrive", ..], _) => _ = nvvm(&["barrier", "arrive"], &operands)?,
            (["stacksave", "u64"], [to]) => self.write(to, emit.load_state(emit.word, frames::stack_pointer(emit))),
            (["stackrestore", "u64"], [from]) => emit.store_state(self.read(from, 64)?, frames::stack_pointer(emit)),
            (["activemask", "b32"], [to]) => self.write(to, nvvm(&["activemask"], &[])?),
            (["prmt", "b32"], [to, rest @ ..]) => self.write(to, nvvm(&["prmt"], rest)?),
            (["shfl", "sync", _, "b32"], &[to, value, b, c, mask]) if !to.contains('|') => {
                self.write(to, nvvm(&words, &[mask, value, b, c])?);
            }
            ([name @ ("ld" | "st" | "atom" | "red"), modifiers @ .., suffix], _) => {
                let orders = |half| modifiers.contains(&half) || modifiers.contains(&"acq_rel");
                if orders("release") {
                    races::fence(emit, modifiers);
                }
                self.access(name, modifiers, number_type(suffix)?, &operands)?;
                if orders("acquire") {
                    races::fence(emit, modifiers);
                }
            }
            (["mov", suffix] | ["cvta", "to", _, suffix] | ["cvta", "global", suffix], [to, from]) => {
                self.mov(to, from, width(number_type(suffix)?))?;
            }
            (["cvt", modifiers @ .., to_suffix, from_suffix], [to, from]) => {
                let (output, input) = (number_type(to_suffix)?, number_type(from_suffix)?);
                let value = self.read(from, width(input))?;
                let result = match (output, input) {
                    (Number::Int { .. }, Number::Int { signed, .. }) => {
                        modifiers.is_empty().then(|| emit.int_cast(value, emit.int(width(output)), signed))?
                    }
                    _ if output == input && modifiers.iter().any(|word| word.ends_with('i')) => {
                        maths::real(emit, Function::Whole, input, modifiers, &[value])?
                    }
                    _ => maths::real(emit, Function::Convert(output), input, modifiers, &[value])?,
                };
                self.write(to, result);
            }
            ([name, modifiers @ .., suffix], [to, sources @ ..]) => {
                let number = number_type(suffix)?;
                let values = self.read_all(sources, width(number))?;
                let result = match number {
                    Number::Int { signed, .. } => self.integer(name, modifiers, signed, &values)?,
                    _ => maths::real(emit, maths::named_function(name)?, number, modifiers, &values)?,
                };
                self.write(to, result);
            }
            _ => return None,
        }
        Some(())
    }

    /// Either side may be a vector of narrower registers.
    fn mov(&mut self, to: &str, from: &str, bits: u32) -> Option<()> {
        let emit = self.emit;
        let (to, from) = (vector(to), vector(from));
        let (to_bits, from_bits) = (bits.checked_div(to.len() as u32)?, bits.checked_div(from.len() as u32)?);
        let mut word = emit.constant(0);
        for (position, part) in (0..).zip(self.read_all(&from, from_bits)?) {
            word = emit.or(word, emit.shl(emit.to_word(part), emit.constant(position * u64::from(from_bits))));
        }
        for (position, register) in (0..).zip(to) {
            let part = emit.shr(word, emit.constant(position * u64::from(to_bits)));
            self.write(register, emit.reinterpret(part, emit.int(to_bits)));
        }
        Some(())
    }

    fn integer(&mut self, name: &str, modifiers: &[&str], signed: bool, values: &[Value<'c>]) -> Option<Value<'c>> {
        let emit = self.emit;
        let sets_carry = modifiers.last() == Some(&"cc");
        let (opcode, a, b) = match (name, &modifiers[..modifiers.len() - usize::from(sets_carry)], values) {
            ("add" | "addc", [], &[a, b]) => (Op::Add, a, b),
            ("sub" | "subc", [], &[a, b]) => (Op::Sub, a, b),
            ("mad" | "madc", ["lo"], &[a, b, c]) => (Op::Add, emit.mul(a, b), c),
            ("mad" | "madc", ["hi"], &[a, b, c]) => (Op::Add, maths::multiply_high(emit, a, b, signed), c),
            ("mul", ["lo"], &[a, b]) => return Some(emit.mul(a, b)),
            ("mul", ["hi"], &[a, b]) => return Some(maths::multiply_high(emit, a, b, signed)),
            ("and", [], &[a, b]) => return Some(emit.and(a, b)),
            ("or", [], &[a, b]) => return Some(emit.or(a, b)),
            ("xor", [], &[a, b]) => return Some(emit.binary(Op::Xor, a, b)),
            ("bfind", ["shiftamt"], &[a]) if !signed => {
                let zeros = emit.call_intrinsic("llvm.ctlz", &[a, emit.int(1).zero()]);
                return Some(emit.select(
                    emit.compare(IntPredicate::EQ, a, type_of(a).zero()),
                    type_of(a).ones(),
                    zeros,
                ));
            }
            _ => return None,
        };
        // One extra bit catches the carry or borrow.
        let bits = type_of(a).scalar_bits()?;
        let wide = emit.int(bits + 1);
        let mut sum = emit.binary(opcode, emit.int_cast(a, wide, false), emit.int_cast(b, wide, false));
        if name.ends_with('c') {
            sum = emit.binary(opcode, sum, emit.int_cast(self.carry, wide, false));
        }
        if sets_carry {
            self.carry = emit.shr(sum, wide.constant(bits.into()));
        }
        Some(emit.int_cast(sum, type_of(a), false))
    }

    /// Loads, stores and atomics. Cache hints and scopes change nothing here.
    fn access(&mut self, name: &str, modifiers: &[&str], number: Number, operands: &[&str]) -> Option<()> {
        const HARMLESS: &str = "global shared local nc ca cg cs cv lu wb wt weak cta gpu sys v2 v4 volatile relaxed acquire release acq_rel";
        let emit = self.emit;
        let bits = width(number);
        let operation: Vec<_> =
            modifiers.iter().copied().filter(|word| !HARMLESS.split(' ').any(|known| known == *word)).collect();
        let signed = matches!(number, Number::Int { signed: true, .. });
        let (data, address, sources) = match (name, operands) {
            ("ld" | "atom", [data, address, sources @ ..]) => (*data, address, sources),
            ("st", [address, data]) => (*data, address, &[][..]),
            ("red", [address, sources @ ..]) => ("_", address, sources),
            _ => return None,
        };
        let address = self.address(address, modifiers)?;
        match (name, &operation[..], &self.read_all(sources, bits)?[..]) {
            ("ld" | "st", [], []) => {
                let parts = vector(data);
                for (position, part) in (0..).zip(&parts) {
                    let pointer = emit.to_pointer(emit.add(address, emit.constant(position * u64::from(bits / 8))));
                    let access = if name == "ld" {
                        emit.load(emit.int(bits), pointer)
                    } else {
                        emit.store(self.read(part, bits)?, pointer)
                    };
                    if modifiers
                        .iter()
                        .any(|word| ["volatile", "relaxed", "acquire", "release", "cg", "cv"].contains(word))
                    {
                        access.make_volatile();
                    }
                    if name == "ld" {
                        self.write(part, emit.int_cast(access, emit.word, signed));
                    }
                }
            }
            ("atom", ["cas"], &[expected, value]) => {
                self.write(data, emit.compare_and_swap(emit.to_pointer(address), expected, value))
            }
            ("atom" | "red", [operation], &[value]) => {
                let value = match number {
                    Number::Int { .. } => value,
                    _ => emit.reinterpret(value, emit.real(bits)),
                };
                let real = value.bits().is_none();
                self.write(
                    data,
                    emit.atomic(
                        intrinsics::atomic_operation(operation, real, signed)?,
                        emit.to_pointer(address),
                        value,
                    ),
                );
            }
            _ => return None,
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use llvm::FunctionExt;

    /// The 32-bit output `$0` of code whose inputs `$1`, `$2`, ... are constants, which LLVM's builder folds.
    fn evaluate(code: &str, inputs: &[u32]) -> Result<u32, String> {
        llvm::with_parsed("define void @f() { ret void }", |module| {
            let emit = Emitter::new(module, false);
            emit.at(module.definitions()[0].instructions()[0]);
            let assembly =
                InlineAssembly { code: code.into(), constraints: format!("=r{}", ",r".repeat(inputs.len())) };
            let arguments: Vec<_> = inputs.iter().map(|&input| module.i32(input.into())).collect();
            Ok(lower(&emit, &assembly, &arguments, emit.int(32))?.as_int().expect("a folded result") as u32)
        })
    }

    #[test]
    fn statements_lose_comments_scopes_and_declarations() {
        let code = "{ .reg .b32 t; // not; code\n\tmov.b32 t, $1;\n mov.b32 $0, t; }";
        assert_eq!(statements(code), ["mov.b32 t, $1", "mov.b32 $0, t"]);
    }

    #[test]
    fn operands_are_split_outside_braces() {
        assert_eq!(split_operands("{lo, hi}, [$1+4] ,3"), ["{lo, hi}", "[$1+4]", "3"]);
        assert_eq!(vector("{lo, hi}"), ["lo", "hi"]);
    }

    #[test]
    fn only_known_types_have_a_width() {
        let widths = ["b8", "s32", "f64", "f8", "b128", "pred", ""].map(|suffix| number_type(suffix).map(width));
        assert_eq!(widths, [Some(8), Some(32), Some(64), None, None, None, None]);
    }

    #[test]
    fn literals_are_decimal_hexadecimal_or_the_bits_of_a_real() {
        assert_eq!(evaluate("add.u32 $0, -1, 0x10U;", &[]), Ok(15));
        assert_eq!(evaluate("mov.b32 $0, 0f3F800000;", &[]), Ok(1f32.to_bits()));
    }

    #[test]
    fn a_carry_reaches_the_next_addition() {
        let code = "add.cc.u32 low, $1, $2; addc.u32 $0, 10, 0;";
        assert_eq!(evaluate(code, &[u32::MAX, 1]), Ok(11));
        assert_eq!(evaluate(code, &[u32::MAX, 0]), Ok(10));
    }

    #[test]
    fn vectors_are_unpacked_and_packed_low_part_first() {
        assert_eq!(evaluate("mov.b32 {lo, hi}, $1; mov.b32 $0, {hi, lo};", &[0x1111_2222]), Ok(0x2222_1111));
    }

    #[test]
    fn the_type_decides_the_sign() {
        assert_eq!(evaluate("mul.hi.u32 $0, $1, 2;", &[u32::MAX]), Ok(1));
        assert_eq!(evaluate("mul.hi.s32 $0, $1, 2;", &[u32::MAX]), Ok(u32::MAX));
        assert_eq!(evaluate("cvt.s32.s8 $0, $1;", &[0x80]), Ok(0xffff_ff80));
    }

    #[test]
    fn what_is_not_understood_is_named() {
        assert_eq!(evaluate("mov.b32 $0, 1; @p bra done;", &[]), Err("@p bra done".into()));
        assert_eq!(evaluate("add.u32 $0, unset, 1;", &[]), Err("add.u32 $0, unset, 1".into()));
        assert_eq!(evaluate("mov.b32  other, 1;", &[]), Err("mov.b32 other, 1;".into()));
    }
}
