//! The host's part: lists the file's vtables and `indirect` functions for `host/counterparts.cpp`, and calls that before
//! each launch whose kernel may translate an address.
//!
//! A file that makes such calls lists its other vtables too, so that a kernel can print its class.

use llvm::{Emitter, GlobalVisibility, IntPredicate, Linkage, Module, Op, Value};

use crate::contract::COUNTERPART_BYTES;
use crate::cxx::names::{Symbol, class_of_vtable};
use crate::gpu::abi_library::text;
use crate::gpu::{host_runtime, run_if};
use crate::openmp::counterparts::{Counterpart, DIRECTORY, MAY_TRANSLATE, has_symbol};
use crate::openmp::launch::requires_unified_memory;
use crate::openmp::{Runtime, offload_binary};

use super::quoted;
use super::symbols::is_discardable;

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host-counterparts.bc"));
const PUBLISH: &str = "__warpfold_publish_v1";
const NOTE: &str = "__warpfold_note";

struct Listed<'c> {
    symbol: String,
    /// `None` if the file's host code does not name it.
    own: Option<Value<'c>>,
    counterpart: Option<Counterpart>,
}

pub fn run(module: &Module) -> bool {
    let objects = offload_binary::objects(module);
    let has_run = module.function(PUBLISH).is_some() || module.get_global(NOTE).is_some();
    let offloads = module.get_flag("openmp").is_some() && !offload_binary::capabilities(&objects).is_empty();
    if has_run || !offloads || !host_runtime::fits(&module.triple(), host_runtime::TRIPLE) {
        return false;
    }
    // libomptarget then overwrites each record with the host's.
    let shares_memory = requires_unified_memory(module);
    let looks_up = has_symbol(&objects, DIRECTORY);
    let listed = plan(module, Counterpart::all(&objects), looks_up);
    if !listed.is_empty() {
        add_note(module, list(module, &listed, shares_memory));
    }
    if looks_up {
        host_runtime::entry_point(module, RUNTIME, PUBLISH).set_linkage(Linkage::WeakODR);
        Value::from(module.get_global(DIRECTORY).expect("the runtime's variable")).add_offload_entry(DIRECTORY);
    }
    let may_translate = has_symbol(&objects, MAY_TRANSLATE);
    if may_translate {
        Runtime::TargetKernel.calls(module).into_iter().for_each(|launch| publish_before(module, launch));
    }
    may_translate || !listed.is_empty()
}

fn plan<'c>(module: &Module<'c>, counterparts: Vec<Counterpart>, looks_up: bool) -> Vec<Listed<'c>> {
    let is_kept = |it: &Value| it.is_used() || !(it.is_declaration() || is_discardable(*it));
    let own = |name: &str| {
        module.get_global(name).map(Value::from).or(module.function(name).map(Value::from)).filter(is_kept)
    };
    let paired = counterparts.into_iter().map(|it| Listed {
        symbol: it.symbol.clone(),
        own: own(&it.symbol),
        counterpart: Some(it),
    });
    let mut listed: Vec<_> = paired.collect();
    // The list keeps a vtable that the link might drop, with all that it needs.
    let is_vtable = |name: &str| looks_up && (Symbol::Vtable.matches(name) || Symbol::ConstructionVtable.matches(name));
    for vtable in
        module.variables().into_iter().filter(|it| is_vtable(&it.name()) && !it.is_declaration() && is_kept(it))
    {
        if listed.iter().all(|it| it.own != Some(vtable)) {
            listed.push(Listed { symbol: vtable.name(), own: Some(vtable), counterpart: None });
        }
    }
    listed.retain(|it| it.own.is_some() || it.counterpart.as_ref().is_some_and(|it| it.file.is_none()));
    listed
}

/// An array of the runtime's `Listed`.
fn list<'c>(module: &Module<'c>, listed: &[Listed<'c>], shares_memory: bool) -> Value<'c> {
    let remark = if shares_memory {
        " under 'requires unified_shared_memory'"
    } else {
        ", which needs 'declare target' and -fplugin"
    };
    let item = |Listed { symbol, own, counterpart }: &Listed<'c>| {
        let is_local = own
            .and_then(Value::as_symbol)
            .is_some_and(|it| matches!(it.get_linkage(), Linkage::Internal | Linkage::Private));
        let name = match symbol.starts_with("_ZT") {
            true => format!("class '{}'{remark}", class_of_vtable(symbol)),
            false => quoted(symbol),
        };
        let bytes =
            own.filter(|it| !it.is_declaration()).and_then(Value::variable_type).map_or(0, |ty| module.size_of(ty));
        let fields = [
            if is_local { module.null() } else { text(module, symbol) },
            text(module, &name),
            own.unwrap_or_else(|| weak_reference(module, symbol)),
            module.i64(bytes),
            counterpart.as_ref().filter(|_| !shares_memory).map_or(module.null(), |it| record(module, it)),
            module.i64(counterpart.as_ref().is_some_and(|it| it.is_complete).into()),
        ];
        module.context.const_struct(&fields.map(Value::basic), false)
    };
    let mut items: Vec<_> = listed.iter().map(item).collect();
    let ty = items[0].get_type();
    items.push(ty.const_zero());
    private(module, "__warpfold_listed", ty.const_array(&items).into(), true)
}

/// Another file or a library may define it.
fn weak_reference<'c>(module: &Module<'c>, symbol: &str) -> Value<'c> {
    if let Some(unused) = module.get_global(symbol).map(Value::from).or(module.function(symbol).map(Value::from)) {
        unused.erase();
    }
    let reference = module.add_global(module.context.i8_type(), None, symbol);
    reference.set_linkage(Linkage::ExternalWeak);
    reference.into()
}

fn record<'c>(module: &Module<'c>, counterpart: &Counterpart) -> Value<'c> {
    let zeros = module.int_type(64).array_type(COUNTERPART_BYTES as u32 / 8).const_zero();
    let record = private(module, "__warpfold_record", zeros.into(), false);
    record.add_offload_entry(&counterpart.record_name());
    record
}

fn private<'c>(module: &Module<'c>, name: &str, value: Value<'c>, is_constant: bool) -> Value<'c> {
    let variable = module.add_global(value.basic().get_type(), None, name);
    variable.set_initializer(&value.basic());
    variable.set_constant(is_constant);
    variable.set_linkage(Linkage::Private);
    variable.into()
}

/// Its value is the distance from the note to the list, which needs no relocation at load time.
fn add_note<'c>(module: &Module<'c>, list: Value<'c>) {
    // The runtime looks for this name, which is padded to a multiple of 4 bytes.
    const OWNER: &[u8] = b"Warpfold vtables 1\0\0";
    let value = |distance: Value<'c>| {
        let [name_bytes, value_bytes, kind] = [OWNER.len() as u64 - 1, 8, 1].map(|number| module.i32(number));
        let fields = [name_bytes, value_bytes, kind, module.context.const_string(OWNER, false).into(), distance];
        module.context.const_struct(&fields.map(Value::basic), true)
    };
    let note = private(module, NOTE, value(module.i64(0)).into(), true);
    let [to, from] = [list, note].map(|it| it.basic().into_pointer_value().const_to_int(module.int_type(64)));
    let variable = note.as_global_variable().expect("a variable");
    variable.set_initializer(&value(to.const_sub(from).into()));
    variable.set_section(Some(".note.warpfold"));
    variable.set_alignment(4);
    note.exempt_from_sanitizers();
    note.mark_used();
}

/// The runtime is there only if some file of the program or library looks addresses up.
fn publish_before<'c>(module: &Module<'c>, launch: Value<'c>) {
    let publish = module.function(PUBLISH).unwrap_or_else(|| {
        let ty = module.context.void_type().fn_type(&[module.int_type(64).into()], false);
        let declared = module.add_function(PUBLISH, ty, Some(Linkage::ExternalWeak));
        declared.as_global_value().set_visibility(GlobalVisibility::Hidden);
        declared
    });
    let emit = Emitter::before(module, launch);
    let address = emit.cast(Op::PtrToInt, publish.into(), module.int_type(64));
    let exists = emit.compare(IntPredicate::NE, address, module.i64(0));
    run_if(module, exists, emit.call(publish, &launch.arguments()[1..2]));
}
