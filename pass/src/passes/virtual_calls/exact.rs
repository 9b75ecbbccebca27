//! Proves the class of a local object.
//!
//! A constructor that is called on a local gives the object its class. The class is the same at every call if the
//! object's address never leaves the code that can be seen, and only that constructor and the class's destructor write
//! the vtable pointers. This rules out a method that builds another object in its own place.

use std::collections::{HashMap, HashSet};

use llvm::{Function, FunctionExt, Module, Op, Structor, Value, structor};

use super::names::split_method;
use super::site::Site;
use super::variables::{accesses, is_bookkeeping, is_local, origin};
use super::vtables::{SLOT_BYTES, Vtables};

/// Bounds the work for one object.
const MOST_POINTERS: usize = 512;

struct Object<'c> {
    construction: Value<'c>,
    class: String,
    vtable: Value<'c>,
    storage: Value<'c>,
    /// Where the object starts in its storage.
    start: i64,
}

/// For each call of a function, the one method that it reaches, if that can be proven.
pub fn targets<'c>(
    module: &Module<'c>,
    vtables: &Vtables<'c>,
    function: Function<'c>,
    sites: &[Site<'c>],
) -> Vec<Option<Function<'c>>> {
    let mut objects = HashMap::<_, Vec<_>>::new();
    let target = |site: &Site<'c>| {
        let (storage, offset) = origin(module, read_object(site)?);
        let objects = objects.entry(storage).or_insert_with(|| {
            let calls = if is_local(storage) { function.instructions() } else { Vec::new() };
            let found = calls.into_iter().filter_map(|call| constructed(module, vtables, call, storage));
            found.filter(|object| keeps_its_class(module, vtables, object).is_some()).collect()
        });
        let table = objects.iter().find_map(|object| vtables.of_subobject(object.vtable, offset - object.start))?;
        table.method(site.slot).filter(|&method| site.accepts(method))
    };
    sites.iter().map(target).collect()
}

/// The object of a call, if the vtable pointer is read straight from it.
fn read_object<'c>(site: &Site<'c>) -> Option<Value<'c>> {
    site.vtable_pointer.when(Op::Load)?.operand(0).filter(|&address| address == site.object())
}

fn constructed<'c>(
    module: &Module<'c>,
    vtables: &Vtables<'c>,
    call: Value<'c>,
    storage: Value<'c>,
) -> Option<Object<'c>> {
    let (constructor, (base, start)) = (call.callee()?, origin(module, *call.arguments().first()?));
    if base != storage || structor(&constructor.name()) != Some(Structor::Constructor) {
        return None;
    }
    let vtable = installed_by(module, vtables, constructor, 2)?;
    let (class, _) = split_method(constructor)?;
    let is_own = vtables.of(vtable).next()?.class() == class;
    is_own.then_some(Object { construction: call, class, vtable, storage, start })
}

/// The vtable that a constructor stores in its object, itself or through the variant that it forwards to.
fn installed_by<'c>(
    module: &Module<'c>,
    vtables: &Vtables<'c>,
    function: Function<'c>,
    depth: u32,
) -> Option<Value<'c>> {
    let this = *function.parameters().first().filter(|_| depth > 0 && function.has_final_body())?;
    let is_this = |pointer: Option<Value<'c>>| pointer.is_some_and(|pointer| origin(module, pointer) == (this, 0));
    let body = function.instructions();
    let stores = body.iter().filter(|it| it.is(Op::Store) && is_this(it.operand(1)));
    let mut stored = stores.filter_map(|store| vtables.at(module, store.operand(0)?));
    stored.next_back().map(|table| table.global).or_else(|| {
        let mut calls = body.iter().filter(|it| is_this(it.arguments().first().copied()));
        calls.find_map(|call| installed_by(module, vtables, call.callee()?, depth - 1))
    })
}

/// A pointer that may point into the object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Alias<'c> {
    pointer: Value<'c>,
    /// From the start of the object, if it is constant.
    offset: Option<i64>,
    /// Whether it is in use by the constructor or the destructor, which may write the vtable pointers.
    privileged: bool,
}

fn keeps_its_class<'c>(module: &Module<'c>, vtables: &Vtables<'c>, object: &Object<'c>) -> Option<()> {
    let mut pending = vec![Alias { pointer: object.storage, offset: Some(-object.start), privileged: false }];
    let mut seen = HashSet::new();
    while let Some(alias) = pending.pop() {
        if seen.insert(alias) {
            (seen.len() <= MOST_POINTERS).then_some(())?;
            for user in alias.pointer.users() {
                pending.extend(follow(module, vtables, object, alias, user)?);
            }
        }
    }
    Some(())
}

/// The aliases that a use makes, or `None` if it might change the object's class.
fn follow<'c>(
    module: &Module<'c>,
    vtables: &Vtables<'c>,
    object: &Object<'c>,
    alias: Alias<'c>,
    user: Value<'c>,
) -> Option<Vec<Alias<'c>>> {
    let same = |pointer| Alias { pointer, ..alias };
    let write = |size: Option<i64>| {
        let misses = |at: i64, size| {
            vtables.of(object.vtable).all(|it| at + size <= it.subobject || it.subobject + SLOT_BYTES <= at)
        };
        (alias.privileged || misses(alias.offset?, size?)).then(Vec::new)
    };
    match user.op()? {
        Op::Load | Op::ICmp => Some(Vec::new()),
        Op::Phi | Op::Select | Op::AddrSpaceCast => Some(vec![same(user)]),
        Op::GetElementPtr => {
            let ((base, outer), (inner_base, inner)) =
                (module.base_and_offset(user), module.base_and_offset(alias.pointer));
            let offset = alias.offset.filter(|_| base == inner_base).and_then(|at| at.checked_add(outer - inner));
            Some(vec![Alias { offset, ..same(user) }])
        }
        Op::Store if user.operand(0)? == alias.pointer => {
            Some(accesses(user.operand(1)?)?.1.into_iter().map(same).collect())
        }
        Op::Store => write(Some(module.size_of(user.operand(0)?.ty()?) as i64)),
        Op::Call if is_bookkeeping(user) => Some(Vec::new()),
        Op::Call
            if ["llvm.memcpy.", "llvm.memmove.", "llvm.memset."]
                .iter()
                .any(|it| user.callee_name().starts_with(it)) =>
        {
            if user.operand(0)? == alias.pointer {
                write(user.operand(2)?.as_int())
            } else {
                Some(Vec::new())
            }
        }
        Op::Call => {
            let callee = user.callee().or_else(|| {
                let site = Site::recognise(module, user).filter(|site| read_object(site) == Some(alias.pointer))?;
                let table = vtables.of_subobject(object.vtable, alias.offset.filter(|_| !alias.privileged)?)?;
                table.method(site.slot).filter(|&method| site.accepts(method))
            });
            let callee = callee.filter(|callee| callee.has_final_body())?;
            let destroys = alias.offset == Some(0)
                && split_method(callee).is_some_and(|(class, _)| class == object.class)
                && structor(&callee.name()) == Some(Structor::Destructor);
            let privileged = alias.privileged || destroys || user == object.construction;
            let passed = user.arguments().into_iter().enumerate().filter(|(_, argument)| *argument == alias.pointer);
            let parameters = callee.parameters();
            passed.map(|(index, _)| Some(Alias { privileged, ..same(*parameters.get(index)?) })).collect()
        }
        _ => None,
    }
}
