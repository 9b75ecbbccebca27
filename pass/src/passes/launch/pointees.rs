//! Has `host/pointees.cpp` see each launch that maps a structure through a member or a global pointer.

use llvm::{Emitter, Module, Value};

use super::{data_constructs, host_runtime, stand_ins};
use crate::openmp::Runtime;
use crate::openmp::map_list::{MapList, attaches};

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host-pointees.bc"));

pub fn plan<'c>(module: &Module<'c>, list: &MapList<'c>) -> Option<()> {
    let is_in_structure =
        |store: Value| store.operand(0).and_then(Value::indexed_type).is_some_and(stand_ins::is_structure);
    let is_pointee = |(entry, [_, begin]): (usize, [Value; 2])| attaches(list.types[entry]) && is_in_structure(begin);
    let has_one = Runtime::TargetKernel.is_called_by(list.call) && list.stores(module).into_iter().any(is_pointee);
    (has_one && stand_ins::is_on(module)).then_some(())
}

/// This comes before the launch's other runtimes, which ask what is present.
pub fn apply<'c>(module: &Module<'c>, list: &MapList<'c>) {
    let (call, given) = (list.call, list.call.arguments());
    data_constructs::link(module);
    let [enter, exit] = ["__warpfold_enter_pointees_v1", "__warpfold_exit_pointees_v1"]
        .map(|name| host_runtime::entry_point(module, RUNTIME, name));
    let after = Emitter::before(module, call.next().expect("an instruction after a call"));
    after.locate_at(call);
    after.call(exit, &[Emitter::before(module, call).call(enter, &[given[1], given[given.len() - 1]])]);
}
