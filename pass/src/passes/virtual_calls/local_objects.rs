//! Proves the class of a local object.
//!
//! ```text
//! %square = alloca %struct.Square
//! call void @_ZN6SquareC1Ev(ptr %square)      ; stores Square's vtable pointer
//! store ptr %square, ptr %shape               ; virtual calls through %shape reach Square's methods
//! ```
//!
//! The class is the same at every call if the object's address never leaves the code that can be seen, and only that
//! constructor and the class's destructor write the vtable pointers. This rules out a method that builds another object
//! in its own place.

use std::cell::OnceCell;
use std::collections::HashMap;

use indexmap::IndexSet;
use llvm::{Function, FunctionExt, Module, Op, Value};

use super::locals::{Origin, is_local, is_pointer_variable, marks_lifetime};
use crate::analysis::{Access, Pointers, Use, as_store};
use crate::cxx::names::{self, MethodName};
use crate::cxx::{SLOT_BYTES, VirtualCall, Vtables};

/// Bounds the work for one object, so that many objects and long call chains do not multiply.
const MOST_POINTERS: usize = 512;
const MEMORY_INTRINSICS: [&str; 3] = ["llvm.memcpy.", "llvm.memmove.", "llvm.memset."];

/// The objects in one function's locals.
pub struct LocalObjects<'m, 'c> {
    module: &'m Module<'c>,
    vtables: &'m Vtables<'c>,
    function: Function<'c>,
    /// The calls of constructors on each local.
    constructions: OnceCell<HashMap<Value<'c>, Vec<Value<'c>>>>,
    /// The objects that keep their class, in each local that has been asked about.
    proven: HashMap<Value<'c>, Vec<Object<'m, 'c>>>,
}

impl<'m, 'c> LocalObjects<'m, 'c> {
    pub fn new(module: &'m Module<'c>, vtables: &'m Vtables<'c>, function: Function<'c>) -> Self {
        Self { module, vtables, function, constructions: OnceCell::new(), proven: HashMap::new() }
    }

    /// The one method that a call of the function reaches, if that can be proven.
    pub fn target(&mut self, site: &VirtualCall<'c>) -> Option<Function<'c>> {
        let this = Origin::of(self.module, site.object());
        if !site.reads_own_object() || !is_local(this.base) {
            return None;
        }
        let constructions = self.constructions.get_or_init(|| constructions(self.module, self.function));
        let objects = self.proven.entry(this.base).or_insert_with(|| {
            let calls = constructions.get(&this.base).into_iter().flatten();
            let objects = calls.filter_map(|&call| Object::constructed_by(self.module, self.vtables, call));
            objects.filter(Object::keeps_its_class).collect()
        });
        let vtable_of =
            |object: &Object<'m, 'c>| self.vtables.of_subobject(object.group, this.offset - object.place.offset);
        objects.iter().find_map(vtable_of)?.method(site.slot).filter(|&method| site.accepts(method))
    }
}

fn constructions<'c>(module: &Module<'c>, function: Function<'c>) -> HashMap<Value<'c>, Vec<Value<'c>>> {
    let mut calls = HashMap::<_, Vec<_>>::new();
    for call in function.instructions() {
        if call.callee().is_some_and(|callee| names::is_constructor(&callee.name()))
            && let Some(&this) = call.arguments().first()
        {
            calls.entry(Origin::of(module, this).base).or_default().push(call);
        }
    }
    calls
}

struct Object<'m, 'c> {
    module: &'m Module<'c>,
    vtables: &'m Vtables<'c>,
    construction: Value<'c>,
    class: String,
    /// The class's vtables.
    group: Value<'c>,
    place: Origin<'c>,
}

/// A pointer that may point into the object, and from which a walk over one function starts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Alias<'c> {
    pointer: Value<'c>,
    /// From the start of the object, if it is constant.
    offset: Option<i64>,
    /// Whether the constructor or the destructor is running.
    in_structor: bool,
    /// Whether this is their own code, or that of a base or member, which may write the vtable pointers.
    sets_class: bool,
}

impl<'m, 'c> Object<'m, 'c> {
    fn constructed_by(module: &'m Module<'c>, vtables: &'m Vtables<'c>, construction: Value<'c>) -> Option<Self> {
        let constructor = construction.callee()?;
        // The variant for a complete object may only call the one for a base.
        let group = stored_group(module, vtables, constructor)
            .or_else(|| calls_on_this(module, constructor).find_map(|callee| stored_group(module, vtables, callee)))?;
        let class = MethodName::of(&constructor.name())?.class;
        let place = Origin::of(module, *construction.arguments().first()?);
        let is_own = vtables.in_group(group).first()?.class() == class;
        is_own.then_some(Self { module, vtables, construction, class, group, place })
    }

    /// Looks at every use of every pointer that *may* point into the object.
    fn keeps_its_class(&self) -> bool {
        let storage =
            Alias { pointer: self.place.base, offset: Some(-self.place.offset), in_structor: false, sets_class: false };
        let mut roots = IndexSet::from([storage]);
        let mut visited = 0;
        let mut next = 0;
        while let Some(&root) = roots.get_index(next) {
            next += 1;
            let pointers = Pointers::derived_from(root.pointer);
            visited += pointers.all().count();
            if visited > MOST_POINTERS || !pointers.all().all(Value::is_pointer) {
                return false;
            }
            for found in pointers.uses().filter(|found| !only_reads(found)) {
                let moved = pointers.offset_of(self.module, found.pointer);
                let offset = root.offset.zip(moved).and_then(|(start, moved)| start.checked_add(moved));
                let Some(aliases) = self.follow(found, Alias { pointer: found.pointer, offset, ..root }) else {
                    return false;
                };
                roots.extend(aliases);
            }
        }
        true
    }

    /// The aliases that a use passes the pointer on to, or `None` if it might change the object's class.
    fn follow(&self, found: Use<'c>, alias: Alias<'c>) -> Option<Vec<Alias<'c>>> {
        let user = found.user;
        match found.access {
            Access::Store(value) => self.may_write(alias, Some(self.module.size_of(value.ty()?) as i64)).then(Vec::new),
            Access::StoredAt(variable) if is_pointer_variable(variable) => {
                let loads = variable.users().into_iter().filter(|user| user.is(Op::Load));
                Some(loads.map(|pointer| Alias { pointer, ..alias }).collect())
            }
            Access::Argument(0) if is_memory_intrinsic(user) => {
                let [_to, _from, bytes, ..] = user.arguments()[..] else { return None };
                self.may_write(alias, bytes.as_int()).then(Vec::new)
            }
            Access::Argument(position) if user.is(Op::Call) => {
                let callee = user.callee().or_else(|| self.virtual_callee(user, alias))?;
                let pointer = *callee.parameters().get(position).filter(|_| callee.has_final_body())?;
                let destroys = alias.offset == Some(0) && self.is_destructor(callee);
                let begins = destroys || user == self.construction;
                let goes_on = || names::is_destructor(&callee.name()) || initialises_part(self.module, user);
                let sets_class = position == 0 && (begins || (alias.sets_class && goes_on()));
                Some(vec![Alias { pointer, in_structor: alias.in_structor || begins, sets_class, ..alias }])
            }
            _ => None,
        }
    }

    /// Whether a write of so many bytes leaves the object its class.
    fn may_write(&self, alias: Alias<'c>, bytes: Option<i64>) -> bool {
        let misses_vtable_pointers = |(start, bytes): (i64, i64)| {
            let mut tables = self.vtables.in_group(self.group).iter();
            tables.all(|table| start + bytes <= table.subobject || table.subobject + SLOT_BYTES <= start)
        };
        alias.sets_class || alias.offset.zip(bytes).is_some_and(misses_vtable_pointers)
    }

    /// What a virtual call on the alias reaches whenever the alias points into the object.
    fn virtual_callee(&self, call: Value<'c>, alias: Alias<'c>) -> Option<Function<'c>> {
        let site = VirtualCall::recognise(self.module, call)?;
        // During construction and destruction the object has the classes of its bases.
        if alias.in_structor || !site.reads_own_object() || site.object() != alias.pointer {
            return None;
        }
        self.vtables.of_subobject(self.group, alias.offset?)?.method(site.slot).filter(|&method| site.accepts(method))
    }

    fn is_destructor(&self, function: Function<'c>) -> bool {
        let name = function.name();
        names::is_destructor(&name) && MethodName::of(&name).is_some_and(|method| method.class == self.class)
    }
}

/// Whether a constructor's call is the first thing to happen to a part of its object. A later one builds another there.
fn initialises_part<'c>(module: &Module<'c>, call: Value<'c>) -> bool {
    let constructed_by =
        |at: Value<'c>| at.arguments().first().copied().filter(|_| names::is_constructor(&at.callee_name()));
    let (Some(caller), Some(part)) = (call.function(), constructed_by(call)) else { return false };
    let part = Origin::of(module, part);
    let earlier = caller.instructions().into_iter().take_while(|&at| at != call);
    let mut written = earlier.filter_map(|at| as_store(at).map(|(_, to)| to).or_else(|| constructed_by(at)));
    names::is_constructor(&caller.name())
        && caller.parameters().first() == Some(&part.base)
        && written.all(|to| Origin::of(module, to) != part)
}

fn only_reads(found: &Use) -> bool {
    match found.access {
        Access::Load | Access::Compare | Access::Marker => true,
        Access::Argument(position) => marks_lifetime(found.user) || (position > 0 && is_memory_intrinsic(found.user)),
        _ => false,
    }
}

fn is_memory_intrinsic(call: Value) -> bool {
    let name = call.callee_name();
    MEMORY_INTRINSICS.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether a pointer in a method is its `this`.
fn is_this<'c>(module: &Module<'c>, method: Function<'c>, pointer: Value<'c>) -> bool {
    method.has_final_body()
        && method.parameters().first().is_some_and(|&base| Origin::of(module, pointer) == Origin { base, offset: 0 })
}

/// The group of the last vtable that a constructor itself stores at the start of its object.
fn stored_group<'c>(module: &Module<'c>, vtables: &Vtables<'c>, constructor: Function<'c>) -> Option<Value<'c>> {
    let mut stores = constructor.instructions().into_iter().rev().filter_map(as_store);
    stores.find_map(|(value, to)| Some(vtables.at(module, value).filter(|_| is_this(module, constructor, to))?.group))
}

fn calls_on_this<'c>(module: &Module<'c>, method: Function<'c>) -> impl Iterator<Item = Function<'c>> {
    let passes_this = move |call: &Value<'c>| call.arguments().first().is_some_and(|&it| is_this(module, method, it));
    method.instructions().into_iter().filter(passes_this).filter_map(Value::callee)
}
