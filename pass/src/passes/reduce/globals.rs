//! Reductions over a `declare target` variable in a device function.
//!
//! Clang makes and folds a private copy, but the construct's own code goes on naming the original, so threads race.

use llvm::{Dominators, FunctionExt, Module, Op, Value};

use super::item::Item;
use super::site::Site;
use crate::analysis::{as_store, is_marker, object_of, only};
use crate::diagnostics::Reason;
use crate::openmp::derived_pointers;

pub struct Unprivatised<'c> {
    pub global: Value<'c>,
    /// The construct's code, or why it is not known where that starts.
    pub code: Result<Vec<Value<'c>>, Reason>,
}

/// The global variable that the site folds this item into.
fn original<'c>(module: &Module<'c>, site: &Site<'c>, item: &Item<'c>) -> Option<Value<'c>> {
    let uses = |at: Value<'c>, item: &Item<'c>| at.operands().into_iter().any(|o| object_of(o) == item.private);
    let uses_another = |at: Value<'c>| site.items.iter().any(|other| other.private != item.private && uses(at, other));
    let fold = site.function().instructions().into_iter().filter(|&at| site.folds_in(at));
    let own = fold.skip_while(|&at| !uses(at, item)).take_while(|&at| !uses_another(at));
    let written = own.flat_map(|at| as_store(at).map_or(at.arguments(), |(_, to)| vec![to]));
    let mut globals: Vec<_> = written.map(|pointer| module.base_and_offset(pointer).0).collect();
    globals.retain(|base| {
        let ty = base.as_global_variable().filter(|global| !global.is_constant()).map(|global| global.get_value_type());
        ty.and_then(|ty| ty.try_into().ok()).is_some_and(|ty| module.size_of(ty) == item.size)
    });
    globals.dedup();
    only(globals)
}

impl<'c> Unprivatised<'c> {
    pub fn find(module: &Module<'c>, site: &Site<'c>, item: &Item<'c>) -> Option<Self> {
        let (global, dominators) = (original(module, site, item)?, Dominators::new(site.function()));
        let pointers = derived_pointers(item.private);
        let is_listing = |at: Value<'c>| as_store(at).is_some_and(|(_, to)| object_of(to) == site.list);
        let mut code = site.function().instructions();
        code.retain(|&at| at != site.call && !dominators.dominates(site.call, at) && !is_marker(at) && !is_listing(at));

        // Code that uses the copy after its initialisation was not meant to name it where it names the original.
        let uses_copy =
            |at: &Value<'c>| !at.is(Op::GetElementPtr) && at.operands().iter().any(|o| pointers.contains(o));
        let uses: Vec<_> = code.iter().copied().filter(uses_copy).collect();
        if !uses
            .iter()
            .all(|&at| at.block() == uses[0].block() && !at.is(Op::Load) && dominators.dominates(at, site.call))
        {
            return None;
        }
        code.retain(|&at| uses.last().is_none_or(|&start| at != start && dominators.dominates(start, at)));
        let is_named = code.iter().any(|at| at.operands().into_iter().any(|o| module.base_and_offset(o).0 == global));
        let code = if uses.is_empty() { Err("nothing marks where its private copy starts") } else { Ok(code) };
        is_named.then_some(Self { global, code })
    }
}
