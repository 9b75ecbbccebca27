//! Has libomptarget attach what a reference member refers to at that member.
//!
//! The base of an entry for a pointer and its object is the pointer's address. For a reference, clang passes that of the
//! structure around it, so the device's address overwrites the first field. If it refers to a pointer, clang passes
//! the member's address for that pointer's. Only a launch gets the right one, since libomptarget then maps that pointer,
//! and no later construct could map a structure that holds it.

use std::iter::successors;

use llvm::{Module, Op, Value};
use remarks::REFERENCE_ATTACHED;

use crate::analysis::loaded_from;
use crate::diagnostics::{Report, Switch};
use crate::openmp::Runtime;
use crate::openmp::launch::place;
use crate::openmp::map_list::{MapList, attaches};

/// The store of each such base, with the member's address.
pub fn plan<'c>(module: &Module<'c>, list: &MapList<'c>) -> Option<Vec<(Value<'c>, Value<'c>)>> {
    let examine = |(entry, [base, begin]): (usize, [Value<'c>; 2])| {
        attaches(list.types[entry]).then_some(())?;
        let pointer = successors(begin.operand(0), |it| it.when(Op::GetElementPtr)?.operand(0)).last()?;
        let member = loaded_from(pointer)?;
        let given = base.operand(0)?;
        let is_early = module.base_and_offset(given).1 < module.base_and_offset(member).1;
        let is_reference = loaded_from(member).is_some_and(|it| is_same_field(it, given));
        (is_early || (is_reference && Runtime::TargetKernel.is_called_by(list.call))).then_some((base, member))
    };
    // The end of a construct has the lists of its start, and libomptarget attaches nothing there.
    let is_on = Switch::RepairReferenceMembers.is_on() && !Runtime::TargetDataEnd.is_called_by(list.call);
    let stores = list.stores(module).into_iter().filter(|_| is_on);
    let members = Some(stores.filter_map(examine).collect::<Vec<_>>()).filter(|members| !members.is_empty())?;
    module.report(
        REFERENCE_ATTACHED,
        place(module, list.call),
        "a reference member is made to refer to the device's copy",
    );
    Some(members)
}

/// Clang computes an address anew for each use.
fn is_same_field<'c>(a: Value<'c>, b: Value<'c>) -> bool {
    a.indexed_type().is_some_and(|ty| ty.is_struct_type())
        && a.indexed_type() == b.indexed_type()
        && a.operand(2) == b.operand(2)
}

pub fn apply<'c>(members: &[(Value<'c>, Value<'c>)]) {
    members.iter().for_each(|&(base, member)| base.set_operand(0, member));
}
