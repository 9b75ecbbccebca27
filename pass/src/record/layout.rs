//! The layout of a record, and its helper functions: view, copy, combine, destroy and shuffle. device/team.h has the hooks.

use llvm::{Emitter, Function, Module, Op, Type, Value};

use super::heap;
use crate::gpu::{Binding, Hook, Hooks, define_helper};
use crate::openmp::private_copy::PrivateCopy;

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
    copy: &'a PrivateCopy<'c>,
    position: u64,
    offset: u64,
}

impl<'c> Field<'_, 'c> {
    fn address(&self, emit: &Emitter<'_, 'c>, list: Value<'c>) -> Value<'c> {
        emit.load_pointer(emit.offset(list, self.position * 8))
    }

    fn copy_bytes(&self, emit: &Emitter<'_, 'c>, into: Value<'c>, from: Value<'c>) {
        emit.copy_bytes(self.address(emit, into), self.address(emit, from), self.copy.size, self.copy.known_align);
    }

    fn destroy(&self, emit: &Emitter<'_, 'c>, list: Value<'c>) {
        let Some(call) = self.copy.destructor else { return };
        let (start, module) = (self.address(emit, list), emit.module);
        // C++ destroys an array from its end.
        emit.repeat(self.copy.count, |done| {
            let index = emit.binary(Op::Sub, module.i64(self.copy.count - 1), done);
            let element = emit.index(self.copy.element, start, index);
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
        let (module, size, known_align) = (emit.module, self.copy.size, self.copy.known_align);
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
    /// Lays out the copies that `keep` accepts, by position.
    pub fn new(copies: &'a [PrivateCopy<'c>], keep: impl Fn(usize) -> bool) -> Self {
        let (mut fields, mut size, mut align) = (Vec::new(), 0u64, 1);
        for (position, copy) in copies.iter().enumerate().filter(|&(position, copy)| keep(position) && copy.size > 0) {
            let offset = size.next_multiple_of(copy.align);
            fields.push(Field { copy, position: position as u64, offset });
            (size, align) = (offset + copy.size, align.max(copy.align));
        }
        Self { fields, list_length: copies.len() as u32, size: size.next_multiple_of(align), align }
    }

    pub fn list_type(&self, module: &Module<'c>) -> Type<'c> {
        module.pointer_type().array_type(self.list_length).into()
    }

    /// The type of a record's storage.
    pub fn storage_type(&self, module: &Module<'c>) -> Type<'c> {
        module.int_type(8).array_type(u32::try_from(self.size).expect("a record below 4 GiB")).into()
    }

    /// The copies that it holds, each with its position in a list.
    pub fn copies(&self) -> impl Iterator<Item = (&'a PrivateCopy<'c>, u64)> {
        self.fields.iter().map(|field| (field.copy, field.position))
    }

    /// The hooks for values that move as bytes. `combine` takes two lists.
    pub fn byte_hooks(&self, module: &Module<'c>, combine: Function<'c>) -> Hooks<'c> {
        let mut hooks = self.common_hooks(module, combine);
        let copy = self.define_for_fields(module, "copy", |emit, field, p| field.copy_bytes(emit, p[0], p[1]));
        hooks.insert(Hook::Copy, copy);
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
        hooks.insert(Hook::Destroy, Binding::Function(destroy));
        hooks
    }

    /// Points a list at the fields of a record.
    pub fn emit_view(&self, emit: &Emitter<'_, 'c>, list: Value<'c>, record: Value<'c>) {
        for field in &self.fields {
            emit.store(emit.offset(record, field.offset), emit.offset(list, field.position * 8));
        }
    }

    fn common_hooks(&self, module: &Module<'c>, combine: Function<'c>) -> Hooks<'c> {
        let view = define_helper(module, "view", None, &[module.pointer_type().into(); 2], |emit, parameters| {
            self.emit_view(emit, parameters[0], parameters[1]);
            None
        });
        Hooks::from([
            (Hook::RecordSize, Binding::Constant(module.i64(self.size))),
            (Hook::RecordAlign, Binding::Constant(module.i64(self.align))),
            (Hook::NewRecord, Binding::Stack(self.storage_type(module), self.align)),
            (Hook::NewList, Binding::Stack(self.list_type(module), 8)),
            (Hook::View, Binding::Function(view)),
            (Hook::Combine, Binding::Function(combine)),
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::openmp::private_copy::Construction;

    #[test]
    fn fields_are_aligned_and_keep_their_positions() {
        llvm::with_parsed("", |module| {
            let copies = [(1, 1), (0, 1), (16, 16), (4, 4), (2, 2)].map(|(size, align)| PrivateCopy {
                address: module.null(),
                element: module.int_type(8).into(),
                count: size,
                size,
                align,
                known_align: align,
                promised_align: 1,
                construction: Construction::Number,
                init_loop: None,
                destructor: None,
            });
            let record = Record::new(&copies, |position| position != 3);
            let fields: Vec<_> = record.fields.iter().map(|field| (field.position, field.offset)).collect();
            assert_eq!(fields, [(0, 0), (2, 16), (4, 32)]);
            assert_eq!((record.size, record.align, record.list_length), (48, 16, 5));
        });
    }
}
