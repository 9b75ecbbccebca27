//! Translates straight-line inline PTX, which CUDA's headers and libdevice use for what has no intrinsic.

use super::emit::Emitter;
use super::{intrinsics, maths};
use crate::llvm::{Compare, Opcode, Type, TypeKind, Value};
use crate::machine::math::{Function, Number};
use crate::machine::raw;
use std::collections::HashMap;

/// The result of the assembly, or the first statement that is not understood.
pub fn lower(emit: &Emitter, assembly: Value, arguments: &[Value], ty: Type) -> Result<Value, String> {
    let (code, constraints) = assembly.assembly();
    let constraints: Vec<_> =
        constraints.split(',').filter(|word| !word.is_empty() && !word.starts_with('~')).collect();
    let outputs = constraints.iter().filter(|word| word.starts_with('=')).count();
    let unknown = || code.split_whitespace().collect::<Vec<_>>().join(" ");
    if constraints.len() != outputs + arguments.len() || !arguments.iter().all(|value| Emitter::fits_word(value.ty())) {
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
    let uncommented: Vec<_> = code.lines().map(|line| line.split("//").next().unwrap_or(line)).collect();
    for statement in uncommented.join(" ").split(';') {
        let statement = statement.trim_start_matches(['{', '}', ' ', '\t']).trim_end();
        if !statement.is_empty() && !statement.starts_with(".reg") {
            state.execute(statement).ok_or(statement)?;
        }
    }
    let output = |number: u32, ty| {
        let value = state.registers.get(&format!("${number}")).filter(|_| Emitter::fits_word(ty));
        value.map(|&value| emit.reinterpret(value, ty)).ok_or_else(unknown)
    };
    match outputs {
        0 => Ok(emit.constant(0)),
        1 => output(0, ty),
        _ => (0..outputs as u32)
            .try_fold(ty.zero(), |all, number| Ok(emit.insert(all, number, output(number, ty.element(number))?))),
    }
}

/// Every register holds a 64-bit word.
struct State<'a> {
    emit: &'a Emitter<'a>,
    registers: HashMap<String, Value>,
    carry: Value,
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

impl State<'_> {
    fn int(&self, bits: u32) -> Type {
        self.emit.module.context.int(bits)
    }

    fn read(&self, operand: &str, bits: u32) -> Option<Value> {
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
        Some(emit.reinterpret(word, self.int(bits)))
    }

    fn read_all(&self, operands: &[&str], bits: u32) -> Option<Vec<Value>> {
        operands.iter().map(|operand| self.read(operand, bits)).collect()
    }

    fn write(&mut self, operand: &str, value: Value) {
        self.registers.insert(operand.to_owned(), self.emit.to_word(value));
    }

    /// `[base]` or `[base+offset]`, in the state space that `modifiers` name.
    fn address(&self, operand: &str, modifiers: &[&str]) -> Option<Value> {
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
            (["membar" | "fence" | "nanosleep", ..], _) => _ = intrinsics::tick(emit),
            (["exit"] | ["bar", "warp", "sync"], _) => _ = nvvm(&words, &operands)?,
            (["bar" | "barrier", "sync"] | ["barrier", "sync", "aligned"], [_]) => {
                nvvm(&["barrier", "sync"], &operands)?;
            }
            (["bar" | "barrier", "sync"] | ["barrier", "sync", "aligned"], [_, _]) => {
                nvvm(&["barrier"], &operands)?;
            }
            (["bar" | "barrier", "arrive", ..], _) => _ = nvvm(&["barrier", "arrive"], &operands)?,
            (["activemask", "b32"], [to]) => self.write(to, nvvm(&["activemask"], &[])?),
            (["prmt", "b32"], [to, rest @ ..]) => self.write(to, nvvm(&["prmt"], rest)?),
            (["shfl", "sync", _, "b32"], &[to, value, b, c, mask]) if !to.contains('|') => {
                self.write(to, nvvm(&words, &[mask, value, b, c])?);
            }
            ([name @ ("ld" | "st" | "atom" | "red"), modifiers @ .., suffix], _) => {
                self.access(name, modifiers, number_type(suffix)?, &operands)?;
            }
            (["mov", suffix] | ["cvta", "to", _, suffix] | ["cvta", "global", suffix], [to, from]) => {
                self.mov(to, from, width(number_type(suffix)?))?;
            }
            (["cvt", modifiers @ .., to_suffix, from_suffix], [to, from]) => {
                let (output, input) = (number_type(to_suffix)?, number_type(from_suffix)?);
                let value = self.read(from, width(input))?;
                let result = match (output, input) {
                    (Number::Int { .. }, Number::Int { signed, .. }) => {
                        modifiers.is_empty().then(|| emit.resize(value, self.int(width(output)), signed))?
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
            self.write(register, emit.reinterpret(part, self.int(to_bits)));
        }
        Some(())
    }

    fn integer(&mut self, name: &str, modifiers: &[&str], signed: bool, values: &[Value]) -> Option<Value> {
        let emit = self.emit;
        let sets_carry = modifiers.last() == Some(&"cc");
        let (opcode, a, b) = match (name, &modifiers[..modifiers.len() - usize::from(sets_carry)], values) {
            ("add" | "addc", [], &[a, b]) => (Opcode::LLVMAdd, a, b),
            ("sub" | "subc", [], &[a, b]) => (Opcode::LLVMSub, a, b),
            ("mad" | "madc", ["lo"], &[a, b, c]) => (Opcode::LLVMAdd, emit.mul(a, b), c),
            ("mad" | "madc", ["hi"], &[a, b, c]) => (Opcode::LLVMAdd, maths::multiply_high(emit, a, b, signed), c),
            ("mul", ["lo"], &[a, b]) => return Some(emit.mul(a, b)),
            ("mul", ["hi"], &[a, b]) => return Some(maths::multiply_high(emit, a, b, signed)),
            ("and", [], &[a, b]) => return Some(emit.and(a, b)),
            ("or", [], &[a, b]) => return Some(emit.or(a, b)),
            ("xor", [], &[a, b]) => return Some(emit.binary(Opcode::LLVMXor, a, b)),
            ("bfind", ["shiftamt"], &[a]) if !signed => {
                let zeros = emit.call_intrinsic("llvm.ctlz", &[a, self.int(1).zero()]);
                return Some(emit.select(emit.compare(Compare::LLVMIntEQ, a, a.ty().zero()), a.ty().ones(), zeros));
            }
            _ => return None,
        };
        // One extra bit catches the carry or borrow.
        let bits = a.ty().scalar_bits()?;
        let wide = self.int(bits + 1);
        let mut sum = emit.binary(opcode, emit.resize(a, wide, false), emit.resize(b, wide, false));
        if name.ends_with('c') {
            sum = emit.binary(opcode, sum, emit.resize(self.carry, wide, false));
        }
        if sets_carry {
            self.carry = emit.shr(sum, wide.constant(bits.into()));
        }
        Some(emit.resize(sum, a.ty(), false))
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
                        emit.load(self.int(bits), pointer)
                    } else {
                        emit.store(self.read(part, bits)?, pointer)
                    };
                    if modifiers
                        .iter()
                        .any(|word| ["volatile", "relaxed", "acquire", "release", "cg", "cv"].contains(word))
                    {
                        access.set_volatile();
                    }
                    if name == "ld" {
                        self.write(part, emit.resize(access, emit.word, signed));
                    }
                }
            }
            ("atom", ["cas"], &[expected, value]) => {
                self.write(data, emit.compare_and_swap(emit.to_pointer(address), expected, value))
            }
            ("atom" | "red", [operation], &[value]) => {
                let value = match number {
                    Number::Int { .. } => value,
                    _ => emit.reinterpret(value, emit.module.context.real(bits)),
                };
                let real = value.ty().kind() != TypeKind::LLVMIntegerTypeKind;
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
