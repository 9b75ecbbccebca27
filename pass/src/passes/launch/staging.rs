//! Finds the reduction variables that may pass through pinned host memory instead of being mapped.
//!
//! A mapping copies a variable's bytes to another address and back, and so does staging, so any type allows it. But
//! every access from the kernel then crosses the bus. Staging therefore suits only a small variable that the kernel
//! touches once, to fold the result into it, or [a few times](super::small_maps).

use indexmap::IndexSet;
use llvm::{Function, FunctionExt, Module, Op, Type, Value};

use super::summary::Summaries;
use crate::analysis::{Access, Pointers};
use crate::contract::*;
use crate::diagnostics::{Reason, require};
use crate::openmp::host::{self, Fork};
use crate::openmp::launch::Launch;

/// A bit for each of its bytes fits [`StagedVariable::members`].
const LARGEST_VARIABLE: u64 = u128::BITS as u64;
/// The runtime keeps a bit for each entry of the map list in one word.
pub const MOST_ENTRIES: usize = u64::BITS as usize;
const _: () = assert!(MOST_ENTRIES as u64 * LARGEST_VARIABLE <= STAGING_SLOT_BYTES);

pub struct StagedVariable {
    /// The position in the construct's map list.
    pub entry: usize,
    /// A bit for each offset at which a part may start that the program has mapped alone.
    pub members: u128,
    /// Then it cannot be a `declare target` variable.
    pub is_on_stack: bool,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Reduced {
        bytes: u64,
    },
    /// An array or section of numbers, whose size the launch checks.
    ReducedArray {
        most_bytes: u32,
    },
    /// With the longest loop for which staging pays.
    SeldomUsed {
        most_trips: u32,
    },
    /// The kernel gets a [copy that the device keeps](super::kept_copies), and not pinned memory.
    OnlyRead,
}

impl StagedVariable {
    /// The `Variable` of host/launch.cpp.
    pub fn encode(&self) -> [u64; STAGED_VARIABLE_WORDS as usize] {
        let (kind, limit) = match self.kind {
            Kind::Reduced { .. } => (VARIABLE_REDUCED, 0),
            Kind::ReducedArray { most_bytes } => (VARIABLE_REDUCED_ARRAY, most_bytes),
            Kind::SeldomUsed { most_trips } => (VARIABLE_SELDOM_USED, most_trips),
            Kind::OnlyRead => (VARIABLE_ONLY_READ, 0),
        };
        let flags = u64::from(self.is_on_stack) << 16 | u64::from(kind) << 24;
        let rest = self.entry as u64 | flags | u64::from(limit) << 32;
        [self.members as u64, (self.members >> 64) as u64, rest]
    }
}

/// Each reduction variable that is a parameter of the kernel, or the reason why it must stay mapped.
/// `folded_once` is the size up to which the device compile has found that of the kernel's arrays.
pub fn reduction_variables<'c>(
    module: &Module<'c>,
    launch: &Launch<'c>,
    fallback: Function<'c>,
    summaries: &Summaries<'c>,
    shares_memory: bool,
    folded_once: Option<u32>,
) -> Vec<Result<StagedVariable, Reason>> {
    let parameters = fallback.parameters();
    let entries = launch.parameter_entries();
    let stage = |position: usize, uses: &Uses, folder| {
        require(entries.len() == parameters.len(), "the construct's map list does not match the region's parameters")?;
        let entry = entries[position];
        let mapped_bytes = launch.sizes.get(entry).map(|&bytes| bytes as u64);
        require(!launch.is_nowait, "the construct is 'nowait'")?;
        require(!shares_memory, "the file requires unified shared memory")?;
        let (kind, members) = if uses.as_array {
            let most_bytes = folded_once.filter(|&most| mapped_bytes.is_none_or(|bytes| bytes <= most.into()));
            let reason = "it is an array that is large, or that the kernel may update many times";
            (Kind::ReducedArray { most_bytes: most_bytes.ok_or(reason)? }, 1)
        } else {
            let bytes = Value::from(fallback).dereferenceable_bytes(position).or(mapped_bytes).filter(|&it| it > 0);
            let bytes = bytes.ok_or("its size is not known")?;
            require(bytes <= LARGEST_VARIABLE, "it is larger than 128 bytes")?;
            (Kind::Reduced { bytes }, members(module, folder, bytes))
        };
        require(is_plain_tofrom(launch.map_types[entry]), "its map type is not a plain 'tofrom'")?;
        require(
            !uses.elsewhere,
            "the region uses it outside the final fold, as an initializer that reads 'omp_orig' does",
        )?;
        require(entry < MOST_ENTRIES, "the construct has too many variables")?;
        Ok(StagedVariable { entry, members, is_on_stack: launch.on_stack.contains_key(&entry), kind })
    };

    let mut variables = Vec::new();
    for (position, &parameter) in parameters.iter().enumerate().filter(|(_, parameter)| parameter.is_pointer()) {
        let uses = Uses::of(parameter, summaries);
        if let Some(folder) = uses.folded_in {
            variables.push(stage(position, &uses, folder));
        }
    }
    variables
}

fn is_plain_tofrom(map_type: i64) -> bool {
    map_type & !(MAP_ALWAYS | MAP_IMPLICIT) == MAP_TO | MAP_FROM | MAP_PARAMETER
}

/// The fold uses all of a number. The IR does not give the variable's type, but its private copy is one of the locals of its
/// size in `folder`, unless an allocator provides it.
fn members<'c>(module: &Module<'c>, folder: Function<'c>, bytes: u64) -> u128 {
    let locals = folder.instructions().into_iter().filter_map(Value::allocated_type);
    let mut candidates = locals.filter(|&ty| module.size_of(ty) == bytes).peekable();
    let is_number = candidates.peek().is_some() && candidates.all(|ty| !ty.is_struct_type() && !ty.is_array_type());
    if is_number { 1 } else { every_byte(bytes) }
}

/// A type does not show where a union's other members start, nor a section of a variable's bytes.
fn every_byte(bytes: u64) -> u128 {
    u128::MAX >> (LARGEST_VARIABLE - bytes)
}

/// The offsets at which an entry of this many bytes may be present, if they are known.
pub fn members_of_entry<'c>(module: &Module<'c>, launch: &Launch<'c>, entry: usize, bytes: u64) -> Option<u128> {
    // Only an implicit map may find a part of its variable present.
    if launch.map_types[entry] & (MAP_IMPLICIT | MAP_PRIVATE) != MAP_IMPLICIT {
        return Some(1);
    }
    let ty = launch.on_stack.get(&entry)?.allocated_type()?;
    (module.size_of(ty) == bytes && (1..=LARGEST_VARIABLE).contains(&bytes)).then_some(())?;
    Some(if is_lambda(ty) { capture_starts(module, ty) | 1 } else { every_byte(bytes) })
}

fn is_lambda(ty: Type) -> bool {
    matches!(ty, Type::StructType(it) if it.get_name().is_some_and(|name| name.to_bytes().starts_with(b"class.anon")))
}

/// A program cannot name a lambda's bytes, whose layout is the compiler's, but only a capture's.
fn capture_starts<'c>(module: &Module<'c>, ty: Type<'c>) -> u128 {
    let (parts, is_packed) = match ty {
        _ if module.size_of(ty) == 0 => return 0,
        Type::StructType(it) if is_lambda(ty) => (it.get_field_types(), it.is_packed()),
        Type::StructType(_) | Type::ArrayType(_) => return every_byte(module.size_of(ty)),
        _ => return 1,
    };
    let mut starts = 0;
    let mut offset = 0u64;
    for part in parts {
        offset = if is_packed { offset } else { offset.next_multiple_of(module.align_of(part)) };
        starts |= capture_starts(module, part).checked_shl(offset as u32).unwrap_or(0);
        offset += module.size_of(part);
    }
    starts
}

/// How a region may use the address in one of its parameters.
#[derive(Default)]
struct Uses<'c> {
    /// In the fold that ends this function's reduction, which is the outermost and runs once.
    folded_in: Option<Function<'c>>,
    /// The fold is a loop over elements, which compares addresses.
    as_array: bool,
    elsewhere: bool,
}

/// Which threads run a function, and how often.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Execution {
    /// The initial thread, once.
    Initial,
    /// The region's outermost teams or parallel region, once. A reduction here has one final fold.
    Outermost,
    Repeated,
}

impl Execution {
    /// That of the function which a call runs.
    fn within(self, call: Value, is_in_loop: bool) -> Self {
        match (self, Fork::of(call)) {
            _ if is_in_loop => Self::Repeated,
            (_, None) => self,
            (Self::Initial, Some(_)) => Self::Outermost,
            (_, Some(_)) => Self::Repeated,
        }
    }
}

impl<'c> Uses<'c> {
    fn of(parameter: Value<'c>, summaries: &Summaries<'c>) -> Self {
        let mut uses = Self::default();
        let mut parameters = IndexSet::from([(parameter, Execution::Initial)]);
        let mut next = 0;
        while let Some(&(parameter, execution)) = parameters.get_index(next) {
            next += 1;
            let (function, _) = parameter.as_parameter().expect("a parameter");
            let flow = summaries.control_flow(function);
            for found in Pointers::derived_from(parameter).uses() {
                if execution == Execution::Outermost && flow.is_in_final_fold(found.user) {
                    uses.folded_in = Some(function);
                    uses.as_array |= found.access == Access::Compare;
                } else if let Access::Argument(position) = found.access
                    && let Some(receiver) = host::parameter_receiving(found.user, position)
                {
                    parameters.insert((receiver, execution.within(found.user, flow.is_in_loop(found.user))));
                } else if !is_subtracted(found.user) {
                    uses.elsewhere = true;
                }
            }
        }
        uses
    }
}

/// Whether an address only goes into a difference, as it does to find the offset of a section.
fn is_subtracted(user: Value) -> bool {
    user.is(Op::PtrToInt) && user.users().into_iter().all(|difference| difference.is(Op::Sub))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_number_is_present_as_a_whole() {
        let text = "define void @f() { alloca { i8, [2 x i16] }  alloca <{ i8, i32, i8 }>  alloca i64  ret void }";
        llvm::with_parsed(text, |module| {
            let members = |bytes| members(module, module.function("f").unwrap(), bytes);
            assert_eq!([members(6), members(8), members(3)], [0b111111, 1, 0b111]);
        });
    }
}
