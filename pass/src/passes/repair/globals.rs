//! Has a reduction over a `declare target` variable, in a device function, use its private copy. All releases need this.
//!
//! Clang makes and folds a private copy, but the construct's own code goes on naming the original, so threads race.
//!
//! ```text
//! store i32 0, ptr %copy
//! store (add (load @total), %x), ptr @total                 ; the construct's code, which should name %copy
//! if (reduce(%list)) store (add (load @total), (load %copy)), ptr @total
//! ```

use itertools::Itertools;
use llvm::{Dominators, FunctionExt, Module, Op, Value, demangle};
use remarks::{GLOBAL_NOT_PRIVATISED, GLOBAL_PRIVATISED};

use crate::analysis::{Pointers, as_store, is_marker, object_of, only};
use crate::diagnostics::Report;
use crate::openmp::Model;
use crate::openmp::private_copy::PrivateCopy;
use crate::openmp::reduction::Reduction;
use crate::record::storage_edits;

struct Unprivatised<'a, 'c> {
    reduction: &'a Reduction<'c>,
    copy: &'a PrivateCopy<'c>,
    global: Value<'c>,
    /// The construct's code, if it is known where that starts.
    code: Option<Vec<Value<'c>>>,
}

pub fn run(model: &Model) -> bool {
    let module = model.module;
    let mut found = Vec::new();
    for reduction in model.reductions() {
        found.extend(reduction.copies.iter().filter_map(|copy| Unprivatised::find(module, reduction, copy)));
    }
    for Unprivatised { reduction, copy, global, code } in &found {
        let fault = format!("clang has every thread update '{}' itself", demangle(&global.name()));
        if let Some(code) = code {
            module.report(GLOBAL_PRIVATISED, reduction.call, &format!("{fault}; each now updates its private copy"));
            storage_edits::privatise(module, code, *global, copy.address, copy.size);
        } else {
            let text = format!(
                "{fault}, and nothing marks where its private copy starts; add -fplugin, or an initializer clause"
            );
            module.report(GLOBAL_NOT_PRIVATISED, reduction.call, &text);
        }
    }
    found.iter().any(|variable| variable.code.is_some())
}

/// The global variable that the reduction folds this copy into.
fn original<'c>(module: &Module<'c>, reduction: &Reduction<'c>, copy: &PrivateCopy<'c>) -> Option<Value<'c>> {
    let uses = |at: Value<'c>, copy: &PrivateCopy<'c>| at.operands().into_iter().any(|o| object_of(o) == copy.address);
    let uses_another =
        |at: Value<'c>| reduction.copies.iter().any(|other| other.address != copy.address && uses(at, other));
    let could_be_original = |base: &Value<'c>| {
        let ty = base.as_global_variable().filter(|global| !global.is_constant()).map(|global| global.get_value_type());
        ty.and_then(|ty| ty.try_into().ok()).is_some_and(|ty| module.size_of(ty) == copy.size)
    };
    // The fold deals with one variable after another.
    let fold = reduction.function().instructions().into_iter().filter(|&at| reduction.folds_in(at));
    let own_part = fold.skip_while(|&at| !uses(at, copy)).take_while(|&at| !uses_another(at));
    let written = own_part.flat_map(|at| as_store(at).map_or(at.arguments(), |(_, to)| vec![to]));
    only(written.map(|pointer| module.base_and_offset(pointer).0).filter(could_be_original).unique())
}

impl<'a, 'c> Unprivatised<'a, 'c> {
    fn find(module: &Module<'c>, reduction: &'a Reduction<'c>, copy: &'a PrivateCopy<'c>) -> Option<Self> {
        let global = original(module, reduction, copy)?;
        let (call, dominators) = (reduction.call, Dominators::new(reduction.function()));
        let fills_list = |at: Value<'c>| as_store(at).is_some_and(|(_, to)| object_of(to) == reduction.list);
        let mut code = reduction.function().instructions();
        code.retain(|&at| at != call && !dominators.dominates(call, at) && !is_marker(at) && !fills_list(at));

        // If anything but the initialisation uses the copy, clang has privatised the variable. Code that still names the
        // original then means the original.
        let pointers = Pointers::derived_from(copy.address);
        let uses_copy = |at: &Value<'c>| {
            !at.is(Op::GetElementPtr) && at.operands().into_iter().any(|operand| pointers.may_point_into(operand))
        };
        let uses: Vec<_> = code.iter().copied().filter(uses_copy).collect();
        let initialises =
            |&at: &Value<'c>| at.block() == uses[0].block() && !at.is(Op::Load) && dominators.dominates(at, call);
        if !uses.iter().all(initialises) {
            return None;
        }
        if let Some(&start) = uses.last() {
            code.retain(|&at| at != start && dominators.dominates(start, at));
        }
        let names_original = |at: &Value<'c>| at.operands().into_iter().any(|o| module.base_and_offset(o).0 == global);
        code.iter().any(names_original).then(|| Self {
            reduction,
            copy,
            global,
            code: (!uses.is_empty()).then_some(code),
        })
    }
}
