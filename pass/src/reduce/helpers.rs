//! The helper functions of a site: view, construct, copy, combine, destroy and shuffle. device/team.h declares them.

use inkwell::types::BasicType;

use super::heap;
use super::item::{Construction, Item};
use crate::device::{Binding, Hooks, define_helper};
use crate::ir::{Emitter, Function, Op, Type, Unit, Value};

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

    /// Runs `body` with a function that turns the start of an array into its current element.
    fn for_each_element(&self, emit: &Emitter<'_, 'c>, body: impl Fn(&dyn Fn(Value<'c>) -> Value<'c>)) {
        match self.item.count {
            1 => body(&|start| start),
            count => emit.repeat(count, |index| body(&|start| emit.index(self.item.element, start, index))),
        }
    }

    fn copy_bytes(&self, emit: &Emitter<'_, 'c>, into: Value<'c>, from: Value<'c>) {
        emit.copy_bytes(self.address(emit, into), self.address(emit, from), self.item.size, self.item.known_align);
    }

    fn construct(&self, emit: &Emitter<'_, 'c>, list: Value<'c>, originals: Value<'c>) {
        let start = self.address(emit, list);
        match self.item.construction {
            Construction::Number => {}
            Construction::Initializer { call, .. } => {
                let original = self.address(emit, originals);
                self.for_each_element(emit, |current| {
                    let (element, original) = (current(start), current(original));
                    replay_on(emit, call, element).set_operand(1, original);
                });
            }
            Construction::Default(constructor) => {
                emit.zero_bytes(start, self.item.size, self.item.known_align);
                if let Some(call) = constructor {
                    self.for_each_element(emit, |current| _ = replay_on(emit, call, current(start)));
                }
            }
        }
    }

    fn destroy(&self, emit: &Emitter<'_, 'c>, list: Value<'c>) {
        let Some(call) = self.item.destructor else { return };
        let (start, unit) = (self.address(emit, list), emit.unit);
        // C++ destroys an array from its end.
        emit.repeat(self.item.count, |done| {
            let index = emit.binary(Op::Sub, unit.i64(self.item.count - 1), done);
            replay_on(emit, call, emit.index(self.item.element, start, index));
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
        let (unit, size, known_align) = (emit.unit, self.item.size, self.item.known_align);
        let (into, from, word) = (self.address(emit, into), self.address(emit, from), unit.int_type(32));
        let send = |into: Value<'c>, from: Value<'c>, bytes: u64| {
            let (ty, align) = (unit.int_type(bytes as u32 * 8), known_align.min(bytes));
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

/// Repeats a call for another object.
fn replay_on<'c>(emit: &Emitter<'_, 'c>, call: Value<'c>, object: Value<'c>) -> Value<'c> {
    let copy = emit.replay(call);
    copy.set_operand(0, object);
    copy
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

    fn list_type(&self, unit: &Unit<'c>) -> Type<'c> {
        unit.pointer_type().array_type(self.list_length).into()
    }

    /// Emits the list of what `omp_orig` names, for the helpers that construct.
    pub fn originals(&self, emit: &Emitter<'_, 'c>) -> Value<'c> {
        let list = Emitter::at_entry(emit.unit, emit.function()).alloca(self.list_type(emit.unit), 8);
        for field in &self.fields {
            if let Construction::Initializer { original, .. } = field.item.construction {
                emit.store(original, emit.offset(list, field.position * 8));
            }
        }
        list
    }

    /// Defines the helpers. `combine` takes two lists. If `movable`, copies are made of bytes and need no destruction.
    pub fn hooks(&self, unit: &Unit<'c>, combine: Function<'c>, movable: bool) -> Hooks<'c> {
        let pointer = unit.pointer_type().into();
        let define = |name: &str, parameters: &[Type<'c>], body: &dyn Fn(&Emitter<'_, 'c>, &[Value<'c>])| {
            define_helper(unit, name, None, parameters, |emit, parameters| {
                body(emit, parameters);
                None
            })
        };
        let view = define("view", &[pointer; 2], &|emit, p| {
            for field in &self.fields {
                emit.store(emit.offset(p[1], field.offset), emit.offset(p[0], field.position * 8));
            }
        });
        let objects = || self.fields.iter().filter(|_| !movable);
        let construct =
            define("construct", &[pointer; 2], &|emit, p| objects().for_each(|f| f.construct(emit, p[0], p[1])));
        if !movable {
            heap::hide_sizes(unit, &[construct, combine]);
        }
        let destroy = define("destroy", &[pointer], &|emit, p| objects().rev().for_each(|f| f.destroy(emit, p[0])));
        let copy = define("copy", &[pointer; 3], &|emit, p| {
            let as_bytes = |field: &&Field| movable || matches!(field.item.construction, Construction::Number);
            let copy_bytes =
                || self.fields.iter().filter(as_bytes).for_each(|field| field.copy_bytes(emit, p[0], p[1]));
            copy_bytes();
            if !movable {
                // The copy constructor is seldom in the module, so an object is copied by combining it into a new one.
                // That combines the numbers too, which are then put right.
                emit.call(construct, &[p[0], p[2]]);
                emit.call(combine, &[p[0], p[1]]);
                copy_bytes();
            }
        });
        let bytes = unit.int_type(8).array_type(u32::try_from(self.size).expect("a record below 4 GiB"));
        let mut hooks = Hooks::from([
            ("record_size", Binding::Constant(unit.i64(self.size))),
            ("record_align", Binding::Constant(unit.i64(self.align))),
            ("new_record", Binding::Stack(bytes.as_basic_type_enum(), self.align)),
            ("new_list", Binding::Stack(self.list_type(unit), 8)),
            ("view", Binding::Function(view)),
            ("construct", Binding::Function(construct)),
            ("copy", Binding::Function(copy)),
            ("combine", Binding::Function(combine)),
            ("destroy", Binding::Function(destroy)),
        ]);
        hooks.extend(movable.then(|| ("shuffle", Binding::Function(self.define_shuffle(unit, "down")))));
        hooks
    }

    /// Defines `shuffle(into, from, mask, operand)` for one of the modes of `shfl.sync`, such as `down`.
    pub fn define_shuffle(&self, unit: &Unit<'c>, mode: &str) -> Function<'c> {
        let (pointer, word) = (unit.pointer_type().into(), unit.int_type(32).into());
        let intrinsic = format!("llvm.nvvm.shfl.sync.{mode}.i32");
        define_helper(unit, "shuffle", None, &[pointer, pointer, word, word], |emit, p| {
            // The last operand is the lane to clamp at.
            let clamp = unit.i32(if mode == "up" { 0 } else { 31 });
            let send = |value| emit.call_named(&intrinsic, Some(word), &[p[2], value, p[3], clamp]);
            self.fields.iter().for_each(|field| field.shuffle(emit, p[0], p[1], send));
            None
        })
    }
}
