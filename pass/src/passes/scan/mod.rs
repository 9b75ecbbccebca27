//! `warpfold-scan`: team-wide prefix scans that are right and parallel.
//!
//! Clang lowers `reduction(inscan)` to two loops around a buffer that one thread scans. That loses the variable's first
//! value and swaps the operands, and for a lone `for` each thread has a buffer of its own. This pass runs both phases
//! in one loop, a tile at a time, with no buffer. It needs the blocks that clang leaves unreachable, so it runs first.
//!
//! ```text
//! opt -load-pass-plugin libwarpfold.so -passes=warpfold-scan -pass-remarks=warpfold device.ll
//! ```

mod buffer;
mod construction;
mod fallback;
mod fragment;
mod fuse;
mod helpers;
mod kokkos;
mod phases;
mod plan;
mod rewrite;
mod serial;
mod site;

use llvm::{Function, Module};
use remarks::*;

use self::construction::Initialisation;
use self::fuse::Fusion;
use self::helpers::Operations;
use self::serial::SerialScan;
use self::site::Site;
use crate::diagnostics::{Reason, Report, Switch, require};
use crate::gpu::{Binding, Library, can_query_runtime};
use crate::passes::reduce::helpers::Record;
use crate::passes::reduce::item::Item;
use crate::passes::regions::{self, Reductions};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/scan.bc"));
const UNEXPECTED: Reason = "the loop does not have the form that clang gives it";

pub fn run(module: &Module) -> bool {
    if !module.is_nvptx() {
        return false;
    }
    let scans = SerialScan::all(module);
    let stubs = if Switch::KokkosTeamScan.is_on() { kokkos::find(module) } else { Vec::new() };
    if scans.is_empty() && stubs.is_empty() {
        return false;
    }
    let library = Library::open(module, LIBRARY);
    stubs.iter().for_each(|stub| stub.supply(&library));

    let mut replaced = Vec::new();
    for serial in &scans {
        match replace(&library, serial) {
            Ok(scan) => replaced.push(scan),
            Err(reason) => {
                let text = format!("scan left as clang made it, which may give a wrong result: {reason}");
                module.report(SCAN_LEFT, serial.log2, &text);
                fallback::apply(module, serial);
            }
        }
    }
    replaced.iter().flat_map(|scan| &scan.touched).for_each(|&function| rewrite::tidy(module, function));
    join_teams(&library, &replaced);
    true
}

struct Replaced<'c> {
    function: Function<'c>,
    /// The functions that had parts cut off.
    touched: Vec<Function<'c>>,
}

/// Fits the barriers of each function that scans, and the code that starts it, to its team.
fn join_teams<'c>(library: &Library<'_, 'c>, replaced: &[Replaced<'c>]) {
    let mut functions: Vec<_> = replaced.iter().map(|scan| scan.function).collect();
    regions::use_team_barrier(library, &functions);
    regions::call_nested(library.module, &mut functions, Reductions::Replaced);
    regions::finish_kernels(library, &functions, SCAN_STARTED_DIRECTLY);
}

fn replace<'c>(library: &Library<'_, 'c>, serial: &SerialScan<'c>) -> Result<Replaced<'c>, Reason> {
    let module = library.module;
    require(can_query_runtime(module), "the OpenMP device runtime in this module is of an unknown kind")?;
    let site = Site::recognise(module, serial)?;
    let owners = site.variables.iter().filter_map(|variable| variable.buffer.allocation.function());
    let touched = owners.chain([site.function]).collect();
    let Some(loops) = &site.loops else {
        module.report(SCAN_IN_REGISTERS, serial.log2, "scan removed: its loop has no iterations");
        rewrite::apply(module, serial, &site, None);
        return Ok(Replaced { function: site.function, touched });
    };

    let items = plan::items(module, &site, loops)?;
    let record = Record::new(&items, |_| true);
    let operations = Operations::define(module, &site);
    let pinned = operations.check_movable(&items, &record).err();
    let check =
        |item: &Item<'c>| item.check_destructor().and(Initialisation::of(&loops.phases, item).check_repeatable(module));
    if let Some(Err(reason)) = pinned.map(|_| items.iter().try_for_each(check)) {
        operations.erase();
        return Err(reason);
    }

    let (phases, movable) = (&loops.phases, pinned.is_none());
    let batch = if movable { plan::batch(&site, phases, record.size) } else { 1 };
    let kind = if phases.exclusive { "exclusive" } else { "inclusive" };
    let what = format!("{kind} scan of {} bytes runs as one loop with no buffer", record.size);
    let (remark, how) = match (pinned, batch) {
        (None, 1) => (SCAN_IN_REGISTERS, "on the register path".into()),
        (None, _) => (SCAN_IN_REGISTERS, format!("on the register path, {batch} iterations at a time")),
        (Some(reason), _) => (SCAN_OF_OBJECTS, format!("on the object path: {reason}")),
    };
    module.report(remark, loops.first.start, &format!("{what}, {how}"));
    if let Some(read) = phases.premature_read() {
        let text = "the input phase of a scan runs first, but reads a variable that only the scan phase sets";
        module.report(SCAN_READS_TOO_EARLY, read, text);
    }

    construction::zero_classes(module, phases, &items);
    let mut hooks = match movable {
        true => helpers::register_hooks(library, site.function, &record, operations.combine, operations.assign),
        false => operations.object_hooks(library, &site, phases, &record),
    };
    hooks.insert("publish", Binding::Function(helpers::define_publish(module, &site)));
    hooks.insert("exclusive", Binding::Constant(module.i32(phases.exclusive.into())));
    let fusion = Fusion { library, hooks: &hooks, loops, movable, batch, length: site.length };
    rewrite::apply(module, serial, &site, Some(&fusion));
    Ok(Replaced { function: site.function, touched })
}
