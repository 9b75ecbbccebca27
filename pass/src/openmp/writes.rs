//! Which memory a piece of code may write, through any depth of calls.

use std::collections::{HashMap, HashSet};

use llvm::{Function, FunctionExt, Op, Value};

use super::Runtime;
use super::runtime::is_runtime;
use crate::analysis::{CallGraph, Edge, Link, as_store, is_marker, object_of};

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

    /// Whether memory other than the function's stack variables may change.
    pub fn leave_stack(&self) -> bool {
        self.unknown || !self.objects.iter().all(|object| object.is(Op::Alloca))
    }

    fn through(&mut self, pointer: Value<'c>) {
        let object = object_of(pointer);
        if object.is(Op::Alloca) || Runtime::AllocShared.is_called_by(object) || object.as_parameter().is_some() {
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
}

/// Whether a function's writes are found by reading its code.
fn is_read(function: Function) -> bool {
    let name = function.name();
    function.has_final_body() && !is_runtime(&name) && !name.starts_with("__nv_")
}

impl<'c> WriteAnalysis<'c> {
    /// The instructions must all be in one function.
    pub fn of(&mut self, code: &[Value<'c>]) -> Writes<'c> {
        self.summarise(code.iter().filter_map(|call| call.callee()).filter(|&callee| is_read(callee)));
        self.apply_summaries(code)
    }

    fn summarise(&mut self, roots: impl IntoIterator<Item = Function<'c>>) {
        let is_new = |function: &Function<'c>| !self.functions.contains_key(function);
        let follows = |edge: &Edge<'c>| is_read(edge.to) && is_new(&edge.to);
        for function in CallGraph::below(roots.into_iter().filter(is_new), Link::Call, follows).bottom_up().concat() {
            let writes = self.apply_summaries(&function.instructions());
            self.functions.insert(function, writes);
        }
    }

    /// A call of a function that has no summary, such as a recursive one, may write anything.
    fn apply_summaries(&self, code: &[Value<'c>]) -> Writes<'c> {
        let mut writes = Writes::default();
        for &instruction in code.iter().filter(|&&at| at.may_write_memory() && !is_marker(at)) {
            let (name, arguments) = (instruction.callee_name(), instruction.arguments());
            let is_storage = matches!(Runtime::of(instruction), Some(Runtime::AllocShared | Runtime::FreeShared));
            if let Some((_, to)) = as_store(instruction) {
                writes.through(to);
            } else if name.starts_with("llvm.mem") {
                writes.through(arguments[0]);
            } else if name.starts_with("__nv_") {
                // CUDA's mathematical functions write nothing but their results.
                for result in arguments.into_iter().filter(|argument| argument.is_pointer()) {
                    writes.through(result);
                }
            } else if let Some(inner) = instruction.callee().and_then(|callee| self.functions.get(&callee)) {
                writes.unknown |= inner.unknown;
                for (_, position) in inner.objects.iter().filter_map(|object| object.as_parameter()) {
                    writes.through(arguments[position]);
                }
            } else if !is_storage && name != "llvm.assume" {
                writes.unknown = true;
            }
        }
        writes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_are_traced_to_the_callers_objects() {
        let text = "
            @global = global i32 0
            define void @set(ptr %unused, ptr %to) { store i32 1, ptr %to  ret void }
            define void @local(ptr %p) { %own = alloca i32  call void @set(ptr %p, ptr %own)  ret void }
            define void @through(ptr %p) { call void @set(ptr null, ptr %p)  ret void }
            define void @shared() { call void @through(ptr @global)  ret void }
            define void @again() { call void @again()  ret void }";
        llvm::with_parsed(text, |module| {
            let mut analysis = WriteAnalysis::default();
            let found = ["local", "through", "shared", "again"].map(|name| {
                let function = module.function(name).unwrap();
                analysis.summarise([function]);
                let writes = &analysis.functions[&function];
                (writes.leave_function(), writes.unknown)
            });
            assert_eq!(found, [(false, false), (true, false), (true, true), (true, true)]);
        });
    }
}
