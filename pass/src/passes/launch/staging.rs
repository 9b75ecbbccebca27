//! Finds the reduction variables that may pass through pinned host memory instead of being mapped.
//!
//! A mapping copies a variable's bytes to another address and back, and so does staging, so no type can tell them
//! apart. But every access from the kernel then crosses the bus. Staging therefore suits only a small variable that the
//! kernel touches once, to fold the result into it.

use std::collections::HashSet;

use llvm::{Attribute, AttributeLoc, Function, FunctionExt, Module, Op, Type, Value};

use super::layout;
use super::region::Regions;
use super::site::Site;
use crate::analysis::{as_store, is_plain_variable};

/// Mirrors `SlotBytes` in host/launch.cpp.
const SLOT_BYTES: u64 = 256;
const LARGEST_VARIABLE: u64 = 128;

const MAP_TO_FROM: i64 = 0x3;
const MAP_ALWAYS: i64 = 0x4;
const MAP_PARAMETER: i64 = 0x20;
const MAP_IMPLICIT: i64 = 0x200;

pub struct Variable {
    /// The position in the construct's map list.
    entry: usize,
    pub bytes: u64,
    /// A bit for each offset at which a member starts. A program may have mapped any member alone.
    members: u128,
    /// Then it cannot be a `declare target` variable.
    is_on_stack: bool,
}

impl Variable {
    /// Mirrors `Variable` in host/launch.cpp.
    pub fn encode(&self) -> [u64; 3] {
        [self.members as u64, (self.members >> 64) as u64, self.entry as u64 | u64::from(self.is_on_stack) << 32]
    }
}

/// Each reduction variable that is a parameter of the kernel, or the reason why it must stay mapped.
pub fn reduction_variables<'c>(
    module: &Module<'c>,
    site: &Site<'c>,
    regions: &mut Regions<'c>,
    shares_memory: bool,
) -> Vec<Result<Variable, &'static str>> {
    let parameters = site.fallback.parameters();
    let entries: Vec<_> =
        (0..site.map_types.len()).filter(|&entry| site.map_types[entry] & MAP_PARAMETER != 0).collect();
    if entries.len() != parameters.len() {
        return Vec::new();
    }
    let (mut variables, mut used) = (Vec::new(), 0u64);
    for (index, (parameter, entry)) in parameters.into_iter().zip(entries).enumerate() {
        let uses = Uses::of(parameter, regions);
        let Some(folder) = uses.folded_in else { continue };
        let size = Attribute::get_named_enum_kind_id("dereferenceable");
        let size = site.fallback.get_enum_attribute(AttributeLoc::Param(index as u32), size);
        let bytes = size.map_or(0, Attribute::get_enum_value);
        // The runtime aligns a variable to the largest power of two that divides its size.
        let end = used.next_multiple_of((bytes & bytes.wrapping_neg()).max(1)) + bytes;
        variables.push(if site.is_nowait {
            Err("the construct is 'nowait'")
        } else if shares_memory {
            Err("the file requires unified shared memory")
        } else if uses.as_array || bytes == 0 {
            Err("it is an array")
        } else if bytes > LARGEST_VARIABLE {
            Err("it is larger than 128 bytes")
        } else if site.map_types[entry] & !(MAP_ALWAYS | MAP_IMPLICIT) != MAP_TO_FROM | MAP_PARAMETER {
            Err("its map type is not a plain 'tofrom'")
        } else if uses.elsewhere {
            Err("the region uses it outside the final fold, as an initializer that reads 'omp_orig' does")
        } else if end > SLOT_BYTES || entry >= u64::BITS as usize {
            Err("the construct has too many variables")
        } else {
            used = end;
            let is_on_stack = site.on_stack.contains(&entry);
            Ok(Variable { entry, bytes, members: members(module, folder, bytes), is_on_stack })
        });
    }
    variables
}

/// The variable's private copy is one of the locals of its size in `folder`, unless an allocator provides it.
fn members<'c>(module: &Module<'c>, folder: Function<'c>, bytes: u64) -> u128 {
    let locals = folder.instructions().into_iter().filter_map(Value::allocated_type);
    let candidates = locals.filter(|&ty| module.size_of(ty) == bytes).map(|ty| member_starts(module, ty));
    candidates.reduce(|all, one| all | one).unwrap_or(u128::MAX >> (LARGEST_VARIABLE - bytes)) | 1
}

fn member_starts<'c>(module: &Module<'c>, ty: Type<'c>) -> u128 {
    let (parts, is_packed) = match ty {
        _ if module.size_of(ty) == 0 => return 0,
        Type::StructType(it) => (it.get_field_types(), it.is_packed()),
        Type::ArrayType(it) => (vec![it.get_element_type(); it.len() as usize], false),
        _ => return 1,
    };
    let (mut starts, mut offset) = (0, 0u64);
    for part in parts {
        offset = if is_packed { offset } else { offset.next_multiple_of(module.align_of(part)) };
        starts |= member_starts(module, part).checked_shl(offset as u32).unwrap_or(0);
        offset += module.size_of(part);
    }
    starts
}

/// How a region uses the address in one of its parameters.
#[derive(Default)]
struct Uses<'c> {
    /// In the fold that ends this function's reduction, which is the outermost and runs once.
    folded_in: Option<Function<'c>>,
    /// The fold is a loop over elements.
    as_array: bool,
    elsewhere: bool,
}

/// Which threads, and how often, run the function that holds a copy of the address.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    /// The initial thread, once.
    Initial,
    /// The region's outermost teams or parallel region, once. A reduction here has one final fold.
    Outermost,
    Repeated,
}

impl<'c> Uses<'c> {
    fn of(parameter: Value<'c>, regions: &mut Regions<'c>) -> Self {
        let mut uses = Self::default();
        let mut pending = vec![(parameter, Level::Initial)];
        let mut seen = HashSet::new();
        while let Some((address, level)) = pending.pop() {
            if !address.is_pointer() || !seen.insert(address) {
                continue;
            }
            for user in address.users() {
                if let Some(reloads) = reloads(user, address) {
                    pending.extend(reloads.into_iter().map(|reload| (reload, level)));
                } else if level == Level::Outermost && is_in_final_fold(user, regions) {
                    uses.folded_in = user.function();
                    uses.as_array |= user.is(Op::ICmp) || user.is(Op::Phi);
                } else if user.is(Op::GetElementPtr) {
                    pending.push((user, level));
                } else if let Some(receivers) = layout::receivers(user, address) {
                    let repeated = user.function().is_none_or(|function| regions.layout(function).is_in_loop(user));
                    let inner = match level {
                        _ if repeated => Level::Repeated,
                        _ if !layout::is_fork(user) => level,
                        Level::Initial => Level::Outermost,
                        _ => Level::Repeated,
                    };
                    pending.extend(receivers.into_iter().map(|receiver| (receiver, inner)));
                } else {
                    uses.elsewhere = true;
                }
            }
        }
        uses
    }
}

/// If `store` keeps `address` in a local variable that is only loaded and stored, the loads of that variable.
fn reloads<'c>(store: Value<'c>, address: Value<'c>) -> Option<Vec<Value<'c>>> {
    let (_, local) = as_store(store).filter(|&(value, local)| value == address && is_plain_variable(local))?;
    Some(local.users().into_iter().filter(|user| user.is(Op::Load)).collect())
}

fn is_in_final_fold<'c>(instruction: Value<'c>, regions: &mut Regions<'c>) -> bool {
    let Some(function) = instruction.function() else { return false };
    let layout = regions.layout(function);
    let position = layout.position(instruction);
    layout.folds.iter().any(|fold| fold.contains(&position))
}
