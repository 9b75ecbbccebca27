//! Proves that a combiner cannot tell a byte copy of its operands from the operands.
//!
//! Only the combiner ever sees a moved copy. It cannot tell if it touches nothing but its operands' own bytes, its
//! locals and globals, and lets no operand's address leak. A pointer that it reads from memory may lead back into the
//! original, or to memory that the original owns, so it must not be followed.

use std::collections::{HashMap, HashSet};

use llvm::{Function, FunctionExt, Op, Type, Value};

use crate::analysis::{as_store, is_marker, is_plain_variable, stored_values};
use crate::diagnostics::{Reason, require};

const FOLLOWS: Reason = "the combiner follows a pointer that it reads from memory";
const OBSERVES: Reason = "the combiner keeps or compares the address of an operand";
const OPAQUE: Reason = "the combiner calls code that is not visible here";

/// Where a pointer may point, as a set of these bits.
type Targets = u8;
const LIST: Targets = 1;
const OPERAND: Targets = 2;
const LOCAL: Targets = 4;
const UNKNOWN: Targets = 8;

#[derive(Default)]
struct Analysis<'c> {
    targets: HashMap<Value<'c>, Targets>,
    results: HashMap<Function<'c>, Targets>,
    /// The instructions of every function reached so far.
    code: Vec<Value<'c>>,
    reached: HashSet<Function<'c>>,
    changed: bool,
}

/// Checks a function that takes two lists of operands.
pub fn check_lists(reducer: Function) -> Result<(), Reason> {
    check(reducer, LIST)
}

/// Checks a function whose pointer parameters are the operands.
pub fn check_operands(combiner: Function) -> Result<(), Reason> {
    check(combiner, OPERAND)
}

fn check(root: Function, parameters: Targets) -> Result<(), Reason> {
    let mut analysis = Analysis::default();
    analysis.reach(root);
    root.parameters().into_iter().for_each(|parameter| analysis.add(parameter, parameters));
    while std::mem::take(&mut analysis.changed) {
        analysis.code.clone().into_iter().for_each(|instruction| analysis.propagate(instruction));
    }
    analysis.code.iter().try_for_each(|&instruction| analysis.check_use(instruction))
}

fn is_runtime_storage(call: Value) -> bool {
    call.calls("__kmpc_alloc_shared") || call.calls("__kmpc_free_shared")
}

fn visible_callee(call: Value) -> Option<Function> {
    call.callee()
        .filter(|callee| callee.has_final_body() && !callee.get_type().is_var_arg() && !is_runtime_storage(call))
}

impl<'c> Analysis<'c> {
    fn of(&self, value: Value<'c>) -> Targets {
        match value.is_pointer() {
            true if value.is_constant() => LOCAL,
            true => self.targets.get(&value).copied().unwrap_or(0),
            false => 0,
        }
    }

    fn of_all(&self, values: Vec<Value<'c>>) -> Targets {
        values.into_iter().fold(0, |all, value| all | self.of(value))
    }

    fn add(&mut self, value: Value<'c>, targets: Targets) {
        let known = self.targets.entry(value).or_default();
        self.changed |= targets & !*known != 0;
        *known |= targets;
    }

    fn reach(&mut self, function: Function<'c>) {
        if self.reached.insert(function) {
            self.code.extend(function.instructions());
            self.changed = true;
        }
    }

    fn propagate(&mut self, instruction: Value<'c>) {
        let targets = match (instruction.op(), visible_callee(instruction)) {
            (_, Some(callee)) => {
                self.reach(callee);
                for (parameter, argument) in callee.parameters().into_iter().zip(instruction.arguments()) {
                    self.add(parameter, self.of(argument));
                }
                self.results.get(&callee).copied().unwrap_or(0)
            }
            (Some(Op::Return), _) => {
                let returned = self.of_all(instruction.operands());
                let known = self.results.entry(instruction.function().expect("a function")).or_default();
                self.changed |= returned & !*known != 0;
                *known |= returned;
                return;
            }
            _ if !instruction.is_pointer() => return,
            (Some(Op::Alloca), _) => LOCAL,
            (Some(Op::GetElementPtr | Op::AddrSpaceCast | Op::Phi | Op::Select), _) => {
                self.of_all(instruction.operands())
            }
            (Some(Op::Load), _) => match instruction.operand(0).expect("an address") {
                from if is_plain_variable(from) => self.of_all(stored_values(from)),
                from => match self.of(from) {
                    0 => 0,
                    LIST => OPERAND,
                    _ => UNKNOWN,
                },
            },
            _ if is_runtime_storage(instruction) => LOCAL,
            _ => UNKNOWN,
        };
        self.add(instruction, targets);
    }

    fn check_use(&self, instruction: Value<'c>) -> Result<(), Reason> {
        let all = self.of_all(instruction.operands());
        if is_marker(instruction) || is_runtime_storage(instruction) || visible_callee(instruction).is_some() {
            return Ok(());
        }
        if let Some((value, to)) = as_store(instruction) {
            require(self.of(to) & UNKNOWN == 0, FOLLOWS)?;
            return require(self.of(value) & (OPERAND | LIST) == 0 || is_plain_variable(to), OBSERVES);
        }
        match instruction.op() {
            Some(Op::GetElementPtr | Op::AddrSpaceCast | Op::Phi | Op::Select | Op::Return) => Ok(()),
            Some(Op::Load) => require(all & UNKNOWN == 0, FOLLOWS),
            Some(Op::ICmp) => require(all & OPERAND == 0 || all & UNKNOWN == 0, OBSERVES),
            Some(Op::PtrToInt) => require(all & OPERAND == 0 || self.is_only_subtracted(instruction), OBSERVES),
            Some(Op::Call) if instruction.callee_name().starts_with("llvm.mem") => require(all & UNKNOWN == 0, FOLLOWS),
            Some(Op::Call | Op::Invoke) => {
                // A local, an aggregate or an integer of a pointer's width may hold a pointer.
                let may_lead_back = |argument: &Value<'c>| match argument.ty() {
                    Some(Type::FloatType(_)) => false,
                    Some(Type::IntType(integer)) => integer.get_bit_width() >= 64,
                    _ => !argument.is_constant(),
                };
                let is_intrinsic = instruction.callee_name().starts_with("llvm.");
                require(
                    all & !LOCAL == 0 && (is_intrinsic || !instruction.arguments().iter().any(may_lead_back)),
                    OPAQUE,
                )
            }
            Some(Op::AtomicRMW | Op::AtomicCmpXchg) => {
                require(all & UNKNOWN == 0, FOLLOWS)?;
                require(self.of_all(instruction.operands().split_off(1)) & OPERAND == 0, OBSERVES)
            }
            _ => require(all & OPERAND == 0, OBSERVES),
        }
    }

    /// The distance between two addresses in an operand is the same in a copy.
    fn is_only_subtracted(&self, address: Value<'c>) -> bool {
        let is_address = |value: Value<'c>| value.is(Op::PtrToInt) && self.of_all(value.operands()) & UNKNOWN == 0;
        address.users().into_iter().all(|user| user.is(Op::Sub) && user.operands().into_iter().all(is_address))
    }
}
