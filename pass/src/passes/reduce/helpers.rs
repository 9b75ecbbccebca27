//! The helper functions of a site: view, copy, combine, destroy and shuffle. device/team.h declares them.

use llvm::{BasicType, Emitter, Function, Module, Op, Type, Value};

use super::heap;
use super::item::Item;
use crate::gpu::{Binding, Hooks, define_helper};

/// Up to this many words are shuffled without a loop, so that they can stay in registers.
const UNROLLED_WORDS: u64 = 32;

/// One value of each variable, side by side. A variable keeps its position in the site's lists.
pub struct Record<'a, 'c> {
    fields: Vec<Field<'a, 'c>>,
    list_length: u32,
    pub size: u64,
    pub align: u64,
}

struct Field<'a, 'c> {
    item: &'a Item<'c>,
    position: u64,
    offset: u64,
}

impl<'c> Field<'_, 'c> {
    fn address(&self, emit: &Emitter<'_, 'c>, list: Value<'c>) -> Value<'c> {
        emit.load_pointer(emit.offset(list, self.position * 8))
    }

    fn copy_bytes(&self, emit: &Emitter<'_, 'c>, into: Value<'c>, from: Value<'c>) {
        emit.copy_bytes(self.address(emit, into), self.address(emit, from), self.item.size, self.item.known_align);
    }

    fn destroy(&self, emit: &Emitter<'_, 'c>, list: Value<'c>) {
        let Some(call) = self.item.destructor else { return };
        let (start, module) = (self.address(emit, list), emit.module);
        // C++ destroys an array from its end.
        emit.repeat(self.item.count, |done| {
            let index = emit.binary(Op::Sub, module.i64(self.item.count - 1), done);
            let element = emit.index(self.item.element, start, index);
            emit.replay(call).set_operand(0, element);
        });
    }

    /// `shuffle` sends one 32-bit word and returns the word that arrives.
    fn shuffle(
        &self,
        emit: &Emitter<'_, 'c>,
        into: Value<'c>,
        from: Value<'c>,
        shuffle: impl Fn(Value<'c>) -> Value<'c>,
    ) {
        let (module, size, known_align) = (emit.module, self.item.size, self.item.known_align);
        let (into, from, word) = (self.address(emit, into), self.address(emit, from), module.int_type(32));
        let send = |into: Value<'c>, from: Value<'c>, bytes: u64| {
            let (ty, align) = (module.int_type(bytes as u32 * 8), known_align.min(bytes));
            let received = shuffle(emit.resize(emit.load(ty, from).aligned(align), word.into()));
            emit.store(emit.resize(received, ty.into()), into).aligned(align);
        };
        let mut done = 0;
        if size / 4 > UNROLLED_WORDS {
            emit.repeat(size / 4, |index| send(emit.index(word, into, index), emit.index(word, from, index), 4));
            done = size / 4 * 4;
        }
        while done < size {
            let bytes = 1 << (size - done).min(4).ilog2();
            send(emit.offset(into, done), emit.offset(from, done), bytes);
            done += bytes;
        }
    }
}

impl<'a, 'c> Record<'a, 'c> {
    /// Lays out the items that `keep` accepts, by position.
    pub fn new(items: &'a [Item<'c>], keep: impl Fn(usize) -> bool) -> Self {
        let (mut fields, mut size, mut align) = (Vec::new(), 0u64, 1);
        for (position, item) in items.iter().enumerate().filter(|&(position, item)| keep(position) && item.size > 0) {
            let offset = size.next_multiple_of(item.align);
            fields.push(Field { item, position: position as u64, offset });
            (size, align) = (offset + item.size, align.max(item.align));
        }
        Self { fields, list_length: items.len() as u32, size: size.next_multiple_of(align), align }
    }

    pub fn list_type(&self, module: &Module<'c>) -> Type<'c> {
        module.pointer_type().array_type(self.list_length).into()
    }

    /// The items that it holds, each with its position in a list.
    pub fn items(&self) -> impl Iterator<Item = (&'a Item<'c>, u64)> {
        self.fields.iter().map(|field| (field.item, field.position))
    }

    /// The hooks for values that move as bytes. `combine` takes two lists.
    pub fn byte_hooks(&self, module: &Module<'c>, combine: Function<'c>) -> Hooks<'c> {
        let mut hooks = self.common_hooks(module, combine);
        let copy = self.define_for_fields(module, "copy", |emit, field, p| field.copy_bytes(emit, p[0], p[1]));
        hooks.extend([("copy", copy), ("shuffle", Binding::Function(self.define_shuffle(module, "down")))]);
        hooks
    }

    /// The hooks for values that stay where they were constructed.
    pub fn object_hooks(&self, module: &Module<'c>, combine: Function<'c>) -> Hooks<'c> {
        heap::hide_sizes(module, combine);
        let destroy = define_helper(module, "destroy", None, &[module.pointer_type().into()], |emit, p| {
            self.fields.iter().rev().for_each(|field| field.destroy(emit, p[0]));
            None
        });
        let mut hooks = self.common_hooks(module, combine);
        hooks.insert("destroy", Binding::Function(destroy));
        hooks
    }

    fn common_hooks(&self, module: &Module<'c>, combine: Function<'c>) -> Hooks<'c> {
        let view = self.define_for_fields(module, "view", |emit, field, p| {
            emit.store(emit.offset(p[1], field.offset), emit.offset(p[0], field.position * 8));
        });
        let bytes = module.int_type(8).array_type(u32::try_from(self.size).expect("a record below 4 GiB"));
        Hooks::from([
            ("record_size", Binding::Constant(module.i64(self.size))),
            ("record_align", Binding::Constant(module.i64(self.align))),
            ("new_record", Binding::Stack(bytes.as_basic_type_enum(), self.align)),
            ("new_list", Binding::Stack(self.list_type(module), 8)),
            ("view", view),
            ("combine", Binding::Function(combine)),
        ])
    }

    /// Defines a helper that takes two pointers, and does something for each field.
    fn define_for_fields(
        &self,
        module: &Module<'c>,
        name: &str,
        body: impl Fn(&Emitter<'_, 'c>, &Field<'a, 'c>, &[Value<'c>]),
    ) -> Binding<'c> {
        Binding::Function(define_helper(module, name, None, &[module.pointer_type().into(); 2], |emit, parameters| {
            self.fields.iter().for_each(|field| body(emit, field, parameters));
            None
        }))
    }

    /// Defines `shuffle(into, from, mask, operand)` for one of the modes of `shfl.sync`, such as `down`.
    pub fn define_shuffle(&self, module: &Module<'c>, mode: &str) -> Function<'c> {
        let (pointer, word) = (module.pointer_type().into(), module.int_type(32).into());
        let intrinsic = format!("llvm.nvvm.shfl.sync.{mode}.i32");
        define_helper(module, "shuffle", None, &[pointer, pointer, word, word], |emit, p| {
            // The last operand is the lane to clamp at.
            let clamp = module.i32(if mode == "up" { 0 } else { 31 });
            let send = |value| emit.call_named(&intrinsic, Some(word), &[p[2], value, p[3], clamp]);
            self.fields.iter().for_each(|field| field.shuffle(emit, p[0], p[1], send));
            None
        })
    }
}
