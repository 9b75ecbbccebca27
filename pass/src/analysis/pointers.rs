//! The forward walk over a pointer's uses.
//!
//! It follows address arithmetic, casts, `phi`, `select`, plain variables and, if asked, calls. A pointer that it finds
//! *may* point into a root's object. It *must* if every value that can flow into it does:
//!
//! ```text
//! %element = getelementptr i32, ptr %root, i64 %i       ; must
//! %either  = select i1 %c, ptr %element, ptr %other     ; may
//! ```
//!
//! To show that nothing else happens to an object, look at all its [`Use`]s. To change an access, ask for "must".

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use llvm::{Function, FunctionExt, Module, Op, Value};

use super::{CallGraph, as_store, is_marker, is_plain_variable, loaded_from, only, stored_values};

/// What an instruction does with a pointer, other than to pass it on to one that the walk has found too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access<'c> {
    Load,
    /// It stores this value at the pointer.
    Store(Value<'c>),
    Atomic,
    Compare,
    /// A lifetime marker or debug intrinsic.
    Marker,
    /// It stores the pointer itself, at this address.
    StoredAt(Value<'c>),
    /// It passes the pointer to code that the walk has not entered, at this position.
    Argument(usize),
    Return,
    /// Anything else, such as making an integer of it.
    Other,
}

#[derive(Clone, Copy)]
pub struct Use<'c> {
    pub pointer: Value<'c>,
    pub user: Value<'c>,
    pub access: Access<'c>,
}

pub struct Pointers<'c> {
    /// The roots come first.
    found: IndexSet<Value<'c>>,
    roots: usize,
    uses: Vec<Use<'c>>,
    /// The functions that the walk has passed a pointer to or taken one from.
    entered: HashSet<Function<'c>>,
    doubtful: OnceCell<HashSet<Value<'c>>>,
}

/// The functions that a walk enters, and the calls to which it follows their results.
struct Calls<'a, 'c> {
    enters: &'a dyn Fn(Function<'c>) -> bool,
    calls_of: &'a dyn Fn(Function<'c>) -> Vec<Value<'c>>,
}

impl<'c> Pointers<'c> {
    /// The pointers that are derived from this one within its function.
    pub fn derived_from(root: Value<'c>) -> Self {
        Self::across_calls([root], |_| false)
    }

    /// The same for several roots, through the parameters and results of the functions that `enters` accepts. A result
    /// is followed to every direct call, so the walk does not tell one call of a function from another.
    pub fn across_calls(roots: impl IntoIterator<Item = Value<'c>>, enters: impl Fn(Function<'c>) -> bool) -> Self {
        Self::walk(roots, &Calls { enters: &enters, calls_of: &FunctionExt::direct_calls })
    }

    /// The same through the functions and calls of a graph.
    pub fn within(roots: impl IntoIterator<Item = Value<'c>>, graph: &CallGraph<'c>) -> Self {
        Self::walk(
            roots,
            &Calls { enters: &|callee| graph.contains(callee), calls_of: &|callee| graph.calls_of(callee) },
        )
    }

    fn walk(roots: impl IntoIterator<Item = Value<'c>>, calls: &Calls<'_, 'c>) -> Self {
        let found = IndexSet::from_iter(roots);
        let roots = found.len();
        let mut walk = Self { found, roots, uses: Vec::new(), entered: HashSet::new(), doubtful: OnceCell::new() };
        let mut plain = HashMap::new();
        let mut next = 0;
        while let Some(&pointer) = walk.found.get_index(next) {
            for user in pointer.users() {
                let operands = user.operands().into_iter().enumerate();
                for (position, _) in operands.filter(|&(_, operand)| operand == pointer) {
                    if let Some(access) = walk.follow(user, position, calls, &mut plain) {
                        walk.uses.push(Use { pointer, user, access });
                    }
                }
            }
            next += 1;
        }
        walk
    }

    /// Adds the pointers that this operand flows into, or else says how it is used. `plain` remembers the variables seen.
    fn follow(
        &mut self,
        user: Value<'c>,
        position: usize,
        calls: &Calls<'_, 'c>,
        plain: &mut HashMap<Value<'c>, bool>,
    ) -> Option<Access<'c>> {
        match (user.op(), as_store(user)) {
            (Some(Op::GetElementPtr | Op::AddrSpaceCast | Op::BitCast | Op::Phi | Op::Select), _) => {
                self.found.insert(user);
                None
            }
            (_, Some((value, _))) if position == 1 => Some(Access::Store(value)),
            (_, Some((_, variable))) => {
                let is_followed = *plain.entry(variable).or_insert_with(|| self.follow_variable(variable));
                (!is_followed).then_some(Access::StoredAt(variable))
            }
            (Some(Op::Load), _) => Some(Access::Load),
            (Some(Op::AtomicRMW | Op::AtomicCmpXchg), _) if position == 0 => Some(Access::Atomic),
            (Some(Op::ICmp), _) => Some(Access::Compare),
            (Some(Op::Return), _) => {
                let Some(function) = user.function().filter(|&function| (calls.enters)(function)) else {
                    return Some(Access::Return);
                };
                self.entered.insert(function);
                self.found.extend((calls.calls_of)(function));
                None
            }
            _ if is_marker(user) => Some(Access::Marker),
            _ if position < user.arguments().len() => {
                let callee = user.callee().filter(|&callee| callee.has_final_body() && (calls.enters)(callee));
                let Some(parameter) = callee.and_then(|callee| callee.parameters().get(position).copied()) else {
                    return Some(Access::Argument(position));
                };
                self.entered.extend(callee);
                self.found.insert(parameter);
                None
            }
            _ => Some(Access::Other),
        }
    }

    fn follow_variable(&mut self, variable: Value<'c>) -> bool {
        let is_plain = is_plain_variable(variable);
        if is_plain {
            self.found.extend(variable.users().into_iter().filter(|user| user.is(Op::Load)));
        }
        is_plain
    }

    /// Every pointer that may point into a root's object, the roots first.
    pub fn all(&self) -> impl Iterator<Item = Value<'c>> {
        self.found.iter().copied()
    }

    pub fn may_point_into(&self, pointer: Value<'c>) -> bool {
        self.found.contains(&pointer)
    }

    pub fn must_point_into(&self, pointer: Value<'c>) -> bool {
        self.may_point_into(pointer) && !self.doubtful.get_or_init(|| self.find_doubtful()).contains(&pointer)
    }

    /// How many bytes a pointer lies after its root whenever it comes from one, if that is a constant.
    pub fn offset_of(&self, module: &Module<'c>, pointer: Value<'c>) -> Option<i64> {
        // How far the pointer lies after each value that it can come from.
        let mut distances = IndexMap::from([(pointer, 0i64)]);
        let mut from_roots = Vec::new();
        let mut next = 0;
        while let Some((&value, &distance)) = distances.get_index(next) {
            next += 1;
            if self.found.get_index_of(&value)? < self.roots {
                from_roots.push(distance);
                continue;
            }
            let distance = distance.checked_add(constant_step(module, value)?)?;
            for source in self.sources(value)? {
                let disagrees = self.may_point_into(source) && *distances.entry(source).or_insert(distance) != distance;
                if disagrees || !source.is_pointer() {
                    return None;
                }
            }
        }
        only(from_roots)
    }

    /// All that is done with those pointers.
    pub fn uses(&self) -> impl Iterator<Item = Use<'c>> {
        self.uses.iter().copied()
    }

    /// The pointers that a value from elsewhere can flow into.
    fn find_doubtful(&self) -> HashSet<Value<'c>> {
        let mut flows_to: HashMap<Value, Vec<Value>> = HashMap::new();
        let mut pending = Vec::new();
        for &pointer in &self.found[self.roots..] {
            match self.sources(pointer).filter(|sources| sources.iter().all(|source| self.found.contains(source))) {
                Some(sources) => {
                    sources.into_iter().for_each(|source| flows_to.entry(source).or_default().push(pointer))
                }
                None => pending.push(pointer),
            }
        }
        let mut doubtful = HashSet::new();
        while let Some(pointer) = pending.pop() {
            if doubtful.insert(pointer) {
                pending.extend(flows_to.remove(&pointer).unwrap_or_default());
            }
        }
        doubtful
    }

    /// Every value that can flow into a derived pointer, if all are known.
    fn sources(&self, pointer: Value<'c>) -> Option<Vec<Value<'c>>> {
        if let Some((function, position)) = pointer.as_parameter() {
            let calls = Value::from(function).users();
            let is_closed = function.is_local() && calls.iter().all(|call| call.callee() == Some(function));
            return is_closed.then(|| calls.into_iter().map(|call| call.arguments()[position]).collect());
        }
        if let Some(callee) = pointer.callee().filter(|callee| self.entered.contains(callee)) {
            return Some(callee.instructions().into_iter().filter_map(|at| at.when(Op::Return)?.operand(0)).collect());
        }
        Some(match (pointer.op()?, loaded_from(pointer)) {
            (_, Some(variable)) => stored_values(variable),
            (Op::Phi, _) => pointer.operands(),
            (Op::Select, _) => pointer.operands().split_off(1),
            _ => vec![pointer.operand(0)?],
        })
    }
}

/// The bytes that a value adds to the pointer that it comes from.
fn constant_step<'c>(module: &Module<'c>, value: Value<'c>) -> Option<i64> {
    let Some(address) = value.when(Op::GetElementPtr) else { return Some(0) };
    let (base, after) = module.base_and_offset(address);
    let (same_base, before) = module.base_and_offset(address.operand(0)?);
    after.checked_sub(before).filter(|_| base == same_base)
}

#[cfg(test)]
mod tests {
    use super::*;

    const IR: &str = "
        declare void @unknown(i32, ptr)
        define internal ptr @next(ptr %given) {
          %moved = getelementptr i8, ptr %given, i64 4
          ret ptr %moved
        }
        define void @f(ptr %root, ptr %other, i1 %c) {
        entry:
          %ours = alloca ptr
          %mixed = alloca ptr
          %element = getelementptr i8, ptr %root, i64 8
          %either = select i1 %c, ptr %element, ptr %other
          %beyond = getelementptr i8, ptr %either, i64 8
          store ptr %root, ptr %ours
          store ptr %element, ptr %ours
          %kept = load ptr, ptr %ours
          store ptr %root, ptr %mixed
          store ptr %other, ptr %mixed
          %unsure = load ptr, ptr %mixed
          %result = call ptr @next(ptr %kept)
          br label %loop
        loop:
          %cursor = phi ptr [ %root, %entry ], [ %step, %loop ]
          %step = getelementptr i8, ptr %cursor, i64 1
          br i1 %c, label %loop, label %exit
        exit:
          %value = load i32, ptr %beyond
          store ptr %step, ptr %other
          call void @unknown(i32 %value, ptr %unsure)
          ret void
        }";

    fn split(pointers: &Pointers) -> [String; 2] {
        let (must, may): (Vec<_>, Vec<_>) = pointers.all().partition(|&pointer| pointers.must_point_into(pointer));
        [must, may].map(|values| itertools::sorted(values.into_iter().map(Value::name)).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn may_is_kept_apart_from_must() {
        llvm::with_parsed(IR, |module| {
            let pointers = Pointers::derived_from(module.function("f").unwrap().parameters()[0]);
            assert_eq!(split(&pointers), ["cursor element kept root step", "beyond either unsure"]);
        });
    }

    #[test]
    fn an_offset_is_known_only_if_all_ways_from_the_root_agree() {
        llvm::with_parsed(IR, |module| {
            let pointers = Pointers::derived_from(module.function("f").unwrap().parameters()[0]);
            let offset = |name| pointers.offset_of(module, pointers.all().find(|it| it.name() == name).unwrap());
            assert_eq!(["root", "element", "beyond", "unsure"].map(offset), [0, 8, 16, 0].map(Some));
            assert_eq!(["kept", "step"].map(offset), [None, None]);
        });
    }

    #[test]
    fn every_use_that_is_not_followed_is_listed() {
        llvm::with_parsed(IR, |module| {
            let parameters = module.function("f").unwrap().parameters();
            let pointers = Pointers::derived_from(parameters[0]);
            let uses: HashMap<_, _> = pointers.uses().map(|found| (found.pointer.name(), found.access)).collect();
            let expected = [
                ("kept", Access::Argument(0)),
                ("unsure", Access::Argument(1)),
                ("beyond", Access::Load),
                ("step", Access::StoredAt(parameters[1])),
            ];
            assert_eq!(uses, expected.into_iter().map(|(name, access)| (name.to_owned(), access)).collect());
        });
    }

    #[test]
    fn a_parameter_is_certain_only_if_all_calls_are_known() {
        for (linkage, expected) in [("internal", true), ("", false)] {
            llvm::with_parsed(&IR.replace("internal", linkage), |module| {
                let pointers = Pointers::across_calls([module.function("f").unwrap().parameters()[0]], |_| true);
                let result = pointers.all().find(|pointer| pointer.name() == "result").unwrap();
                assert_eq!(pointers.must_point_into(result), expected);
            });
        }
    }
}
