//! `warpfold-hoist-loads`: starts the loads of a reduction's loop before its stores to arrays that may be the same.
//!
//! A reduction across teams has few threads, so each wait for memory shows, and no load passes a store that may alias it.
//!
//! ```text
//! *p = value;                    early = *q;
//! result = *q;        becomes    *p = value;
//!                                result = p == q ? value : early;
//! ```
//!
//! Both accesses have one type and are aligned to its size, so they have all their bytes in common or none. The load would
//! have run anyway, and nothing that it passes synchronises, so no other thread can tell.

mod plan;

use llvm::{BlockExt, Emitter, Function, FunctionExt, IntPredicate, Module, Op, Value};
use remarks::{LOADS_HOISTED, LOADS_NOT_HOISTED};

use self::plan::{Group, groups_in};
use crate::analysis::{as_store, loaded_from, most_live_words, object_of};
use crate::diagnostics::{Report, require};
use crate::gpu::grid::meets_other_teams;
use crate::gpu::overlap::innermost_loops;
use crate::marks::PREFIX;

/// With more, the early values could take the kernel beyond the 64 registers at which its teams run in one wave.
const MOST_LIVE_WORDS: u64 = 40;

pub fn run(module: &Module) -> bool {
    let functions = if module.is_nvptx() { module.definitions() } else { Vec::new() };
    let is_served = |it: Function| !it.has_attribute("optnone") && meets_other_teams(it);
    functions.into_iter().filter(|&it| is_served(it) && run_on(module, it)).count() > 0
}

fn run_on<'c>(module: &Module<'c>, kernel: Function<'c>) -> bool {
    // A comparison of its address would keep a variable out of registers for good.
    let has_stack = kernel.instructions().into_iter().any(|at| at.is(Op::Alloca));
    let blocks = innermost_loops(kernel).into_iter().flatten();
    let mut found: Vec<_> = blocks.flat_map(|block| groups_in(module, &block.instructions())).collect();
    found.retain(|&(store, _)| as_store(store).is_some_and(|(_, to)| is_in_array(to, has_stack)));
    if found.is_empty() {
        return false;
    }
    let pays = require(!has_stack, "the kernel has variables on the stack")
        .and(require(most_live_words(module, kernel) <= MOST_LIVE_WORDS, "the kernel has no registers to spare"));
    let mut changed = false;
    for (store, group) in found {
        match pays.and(group) {
            Ok(group) => {
                let text = "later loads start before this store, and take its value if they have its address";
                module.report(LOADS_HOISTED, store, text);
                apply(module, &group);
                changed = true;
            }
            Err(why) => module.report(LOADS_NOT_HOISTED, store, &format!("later loads wait for this store: {why}")),
        }
    }
    if changed {
        kernel.mark_for_reoptimizing();
    }
    changed
}

/// Whether an address seems to be that of an element of the program's arrays, and not part of a private object.
fn is_in_array(address: Value, has_stack: bool) -> bool {
    let object = object_of(address);
    address != object && !object.name().starts_with(PREFIX) && (!has_stack || object.as_parameter().is_some())
}

fn apply<'c>(module: &Module<'c>, group: &Group<'c>) {
    let first = group.stores[0];
    group.addressing.iter().for_each(|at| at.move_before(first));
    for &(load, passed) in &group.loads {
        let (from, ty) = loaded_from(load).zip(load.ty()).expect("a load");
        // A new load, since what the old one's metadata says of the value need not hold before the stores.
        let early = Emitter::before(module, first);
        early.locate_at(load);
        let mut value = early.load(ty, from).aligned(load.alignment().expect("a load"));
        let emit = Emitter::before(module, load);
        for (stored, to) in group.stores[..passed].iter().filter_map(|&store| as_store(store)) {
            value = emit.select(emit.compare(IntPredicate::EQ, to, from), stored, value);
        }
        load.replace_uses_with(value);
        load.erase();
    }
}
