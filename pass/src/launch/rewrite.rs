//! Surrounds a launch with calls of the runtime in `host/launch.cpp`.

use inkwell::GlobalVisibility;
use inkwell::module::Linkage;

use super::region::Loop;
use super::site::{self, Site};
use super::staging::Variable;
use crate::ir::{Emitter, Function, Unit, Value};

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host-launch.bc"));
const PREPARE: &str = "__warpfold_prepare_v2";
const FINISH: &str = "__warpfold_finish_v2";
/// The size of `Launch` in host/launch.cpp.
const LAUNCH_WORDS: u32 = 4;

/// What the runtime is told about a site.
pub struct Plan<'c> {
    pub site: Site<'c>,
    pub staged: Vec<Variable>,
    pub shape: Loop,
    pub work: u32,
}

pub fn apply<'c>(unit: &Unit<'c>, plan: &Plan<'c>) {
    let Site { call, record, .. } = plan.site;
    let [prepare, finish] = entry_points(unit);
    let (mut launch, mut variables) = (unit.null(), unit.null());
    if !plan.staged.is_empty() {
        let words = LAUNCH_WORDS + 2 * plan.site.map_types.len() as u32;
        let entry = Emitter::at_entry(unit, call.function().expect("a call in a function"));
        launch = entry.alloca(unit.context.i64_type().array_type(words), 8);
        variables = list(unit, &plan.staged);
        let after = Emitter::before(unit, call.next().expect("an instruction after a call"));
        after.locate_at(call);
        after.call(finish, &[record, launch, call]);
    }
    let emit = Emitter::before(unit, call);
    let device = call.arguments()[1];
    emit.call(prepare, &[device, record, launch, variables, unit.i32(plan.shape as u64), unit.i32(plan.work.into())]);
    if plan.shape != Loop::Other {
        for (argument, field) in site::SHAPE_FIELDS {
            call.set_operand(argument, emit.load(unit.context.i32_type(), emit.offset(record, field)));
        }
    }
}

fn list<'c>(unit: &Unit<'c>, variables: &[Variable]) -> Value<'c> {
    let word = unit.context.i64_type();
    let words = variables.iter().flat_map(Variable::encode).chain([0; 3]).map(|it| word.const_int(it, false));
    let words = word.const_array(&words.collect::<Vec<_>>());
    let global = unit.module.add_global(words.get_type(), None, "__warpfold_staged");
    global.set_initializer(&words);
    global.set_constant(true);
    global.set_linkage(Linkage::Private);
    global.set_unnamed_addr(true);
    global.into()
}

/// Every file that needs the runtime has a copy, of which the linker keeps one.
fn entry_points<'c>(unit: &Unit<'c>) -> [Function<'c>; 2] {
    if unit.function(PREPARE).is_none() {
        unit.link(RUNTIME);
    }
    [PREPARE, FINISH].map(|name| {
        let entry = unit.function(name).expect("an entry point of the runtime");
        let global = entry.as_global_value();
        global.set_linkage(Linkage::LinkOnceODR);
        global.set_visibility(GlobalVisibility::Hidden);
        global.set_comdat(unit.module.get_or_insert_comdat(name));
        entry
    })
}
