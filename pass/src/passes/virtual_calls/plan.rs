//! Finds the methods that a virtual call may reach.
//!
//! The IR does not name the class of a call, so every vtable whose slot holds a fitting method counts. A wrong guess
//! costs a comparison and nothing else: a target is called only when the object points to a vtable that holds it.

use std::collections::{HashMap, HashSet};

use llvm::{Function, FunctionExt, Module, Value, demangle};

use super::site::Site;
use super::vtables::{Table, Vtables};
use crate::passes::abi::linking;

/// The most vtables that one call compares with. Each costs two instructions on every call.
const MOST_VTABLES: usize = 8;

/// Functions of the driver. clang marks them convergent like every declaration, but they wait for no other thread.
const UNSYNCHRONISED: [&str; 4] = ["malloc", "free", "vprintf", "__assertfail"];

pub struct Target<'c> {
    pub function: Function<'c>,
    /// The vtables that hold it, each as a global and the offset of the address point.
    pub address_points: Vec<(Value<'c>, i64)>,
}

pub struct Plan<'c> {
    pub site: Site<'c>,
    /// Never empty.
    pub targets: Vec<Target<'c>>,
    /// Whether no other target is possible.
    pub closed: bool,
}

pub struct Planner<'m, 'c> {
    module: &'m Module<'c>,
    vtables: &'m Vtables<'c>,
    synchronising: HashMap<Function<'c>, bool>,
    /// Whether each vtable needs a definition from another file.
    incomplete: HashMap<Value<'c>, bool>,
}

impl<'m, 'c> Planner<'m, 'c> {
    pub fn new(module: &'m Module<'c>, vtables: &'m Vtables<'c>) -> Self {
        Self { module, vtables, synchronising: HashMap::new(), incomplete: HashMap::new() }
    }

    /// The plan, or the reason why there is none.
    pub fn plan(&mut self, site: &Site<'c>) -> Result<Plan<'c>, String> {
        if site.call.is_must_tail_call() {
            return Err("it must stay a tail call".into());
        }
        let method = |table: &Table<'c>| table.method(site.slot).filter(|&method| site.accepts(method));
        let certain =
            |&source: &Value<'c>| self.vtables.at(self.module, source).filter(|table| method(table).is_some());
        let closed: Option<Vec<_>> = site.sources.iter().map(certain).collect();
        let mut tables = closed
            .clone()
            .unwrap_or_else(|| self.vtables.tables.iter().filter(|table| method(table).is_some()).collect());
        if closed.is_none() && linking::optimises_again(self.module) {
            // A comparison keeps alive a vtable that the link might have dropped, with all that its methods refer to.
            tables.retain(|&&Table { global, .. }| {
                !*self.incomplete.entry(global).or_insert_with(|| linking::needs_other_files(global))
            });
        }
        if tables.len() > MOST_VTABLES && closed.is_none() {
            // An object has such a class only while it is constructed or destroyed.
            let is_complete = |table: &Table| (0..table.slots.len()).all(|slot| table.method(slot).is_some());
            let lasting: Vec<_> =
                tables.iter().copied().filter(|it| !it.is_for_construction() && is_complete(it)).collect();
            if !lasting.is_empty() {
                tables = lasting;
            }
        }
        match tables.len() {
            0 => return Err("no vtable in this file has a method for it".into()),
            count if count > MOST_VTABLES => {
                return Err(format!("{count} vtables fit it, and the limit is {MOST_VTABLES}"));
            }
            _ => {}
        }

        let mut targets: Vec<Target> = Vec::new();
        for table in tables {
            let (Some(function), address_point) = (method(table), (table.global, table.address_point)) else {
                continue;
            };
            match targets.iter_mut().find(|target| target.function == function) {
                Some(target) => target.address_points.push(address_point),
                None => targets.push(Target { function, address_points: vec![address_point] }),
            }
        }
        // Threads that must meet in a method could otherwise arrive in two copies of it.
        if let Some(target) =
            targets.iter().find(|it| it.function.count_basic_blocks() > 0 && self.synchronises(it.function))
        {
            return Err(format!("'{}' may synchronise threads", demangle(&target.function.name())));
        }
        Ok(Plan { site: site.clone(), targets, closed: closed.is_some() })
    }

    /// Whether an instruction may wait for other threads or exchange values with them.
    pub fn may_synchronise(&mut self, instruction: Value<'c>) -> bool {
        instruction.is_convergent_call() && instruction.callee().is_none_or(|callee| self.synchronises(callee))
    }

    /// Looks through direct calls. What a function calls indirectly is never copied with it.
    fn synchronises(&mut self, function: Function<'c>) -> bool {
        *self.synchronising.entry(function).or_insert_with(|| {
            let (mut pending, mut seen) = (vec![function], HashSet::from([function]));
            while let Some(function) = pending.pop() {
                if function.count_basic_blocks() == 0 && !UNSYNCHRONISED.contains(&&*function.name()) {
                    return true;
                }
                for call in function.instructions().into_iter().filter(|it| it.is_convergent_call()) {
                    if call.called_value().is_some_and(Value::is_inline_assembly) {
                        return true;
                    }
                    pending.extend(call.callee().filter(|&callee| seen.insert(callee)));
                }
            }
            false
        })
    }
}
