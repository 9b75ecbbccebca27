//! Surrounds a launch with calls of the runtime in `host/launch.cpp`.

use llvm::{Emitter, Function, GlobalVisibility, Linkage, Module, Value};

use super::region::Loop;
use super::site::{self, Site};
use super::staging::Variable;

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

pub fn apply<'c>(module: &Module<'c>, plan: &Plan<'c>) {
    let Site { call, record, .. } = plan.site;
    let [prepare, finish] = entry_points(module);
    let (mut launch, mut variables) = (module.null(), module.null());
    if !plan.staged.is_empty() {
        let words = LAUNCH_WORDS + 2 * plan.site.map_types.len() as u32;
        let entry = Emitter::at_entry(module, call.function().expect("a call in a function"));
        launch = entry.alloca(module.context.i64_type().array_type(words), 8);
        variables = list(module, &plan.staged);
        let after = Emitter::before(module, call.next().expect("an instruction after a call"));
        after.locate_at(call);
        after.call(finish, &[record, launch, call]);
    }
    let emit = Emitter::before(module, call);
    let device = call.arguments()[1];
    emit.call(
        prepare,
        &[device, record, launch, variables, module.i32(plan.shape as u64), module.i32(plan.work.into())],
    );
    if plan.shape != Loop::Other {
        for (argument, field) in site::SHAPE_FIELDS {
            call.set_operand(argument, emit.load(module.context.i32_type(), emit.offset(record, field)));
        }
    }
}

fn list<'c>(module: &Module<'c>, variables: &[Variable]) -> Value<'c> {
    let word = module.context.i64_type();
    let words = variables.iter().flat_map(Variable::encode).chain([0; 3]).map(|it| word.const_int(it, false));
    let words = word.const_array(&words.collect::<Vec<_>>());
    let global = module.add_global(words.get_type(), None, "__warpfold_staged");
    global.set_initializer(&words);
    global.set_constant(true);
    global.set_linkage(Linkage::Private);
    global.set_unnamed_addr(true);
    global.into()
}

/// Every file that needs the runtime has a copy, of which the linker keeps one.
fn entry_points<'c>(module: &Module<'c>) -> [Function<'c>; 2] {
    if module.function(PREPARE).is_none() {
        module.link(RUNTIME);
    }
    [PREPARE, FINISH].map(|name| {
        let entry = module.function(name).expect("an entry point of the runtime");
        let global = entry.as_global_value();
        global.set_linkage(Linkage::LinkOnceODR);
        global.set_visibility(GlobalVisibility::Hidden);
        global.set_comdat(module.get_or_insert_comdat(name));
        entry
    })
}
