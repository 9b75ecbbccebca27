//! Which memory a piece of code may write, through any depth of calls.

use std::collections::{HashMap, HashSet};

use llvm::{Function, FunctionExt, Op, Value};

use super::region::is_runtime;
use crate::analysis::{as_store, is_marker, object_of};

/// Calls nested deeper than this may write anything, which bounds the recursion.
const DEEPEST_CALL: usize = 64;

#[derive(Clone, Default)]
pub struct Writes<'c> {
    /// The variables and pointer parameters of the code's own function that it writes into.
    pub objects: HashSet<Value<'c>>,
    /// Whether it may also write through other pointers, or have effects such as output.
    pub unknown: bool,
}

impl<'c> Writes<'c> {
    /// Whether memory outside the function's own variables may change.
    pub fn leave_function(&self) -> bool {
        self.unknown || self.objects.iter().any(|object| object.as_parameter().is_some())
    }

    fn through(&mut self, pointer: Value<'c>) {
        let object = object_of(pointer);
        if object.is(Op::Alloca) || object.calls("__kmpc_alloc_shared") || object.as_parameter().is_some() {
            self.objects.insert(object);
        } else {
            self.unknown = true;
        }
    }
}

/// Remembers what each function writes. The functions must not change while it is in use.
#[derive(Default)]
pub struct WriteAnalysis<'c> {
    functions: HashMap<Function<'c>, Writes<'c>>,
    depth: usize,
}

impl<'c> WriteAnalysis<'c> {
    /// The instructions must all be in one function.
    pub fn of(&mut self, code: impl IntoIterator<Item = Value<'c>>) -> Writes<'c> {
        let mut writes = Writes::default();
        for instruction in code.into_iter().filter(|&at| at.may_write_memory() && !is_marker(at)) {
            let (name, arguments) = (instruction.callee_name(), instruction.arguments());
            if let Some((_, to)) = as_store(instruction) {
                writes.through(to);
            } else if name.starts_with("llvm.mem") {
                writes.through(arguments[0]);
            } else if name.starts_with("__nv_") {
                // CUDA's mathematical functions write nothing but their results.
                arguments.into_iter().filter(|argument| argument.is_pointer()).for_each(|to| writes.through(to));
            } else if ["llvm.assume", "__kmpc_alloc_shared", "__kmpc_free_shared"].contains(&name.as_str()) {
                continue;
            } else if let Some(callee) = instruction.callee().filter(|f| f.has_final_body() && !is_runtime(&name)) {
                let inner = self.of_function(callee);
                writes.unknown |= inner.unknown;
                let written = inner.objects.iter().filter_map(|object| object.as_parameter());
                written.for_each(|(_, position)| writes.through(arguments[position]));
            } else {
                writes.unknown = true;
            }
        }
        writes
    }

    fn of_function(&mut self, function: Function<'c>) -> Writes<'c> {
        let anything = Writes { unknown: true, ..Writes::default() };
        if !self.functions.contains_key(&function) && self.depth < DEEPEST_CALL {
            // A recursive call finds this entry.
            self.functions.insert(function, anything.clone());
            self.depth += 1;
            let writes = self.of(function.instructions());
            self.depth -= 1;
            self.functions.insert(function, writes);
        }
        self.functions.get(&function).cloned().unwrap_or(anything)
    }
}
