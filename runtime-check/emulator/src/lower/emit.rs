//! The small pieces of code that the lowering steps share.

use crate::error::Stop;
use crate::machine::{calls, raw};
use crate::site::{Place, Site};
use llvm::{BasicType, Function, FunctionExt, InlineAssembly, Module, Op, Type, TypeExt, Value};
use std::cell::{Cell, RefCell};
use std::{collections::HashSet, ops::Deref, sync::Arc};

/// The address of a function in `machine::calls`.
macro_rules! helper {
    ($function:expr) => {
        $function as *const () as u64
    };
}
pub(super) use helper;

/// The addresses of both forms of a function that switches fibers.
macro_rules! switching {
    ($($name:tt)*) => {
        (helper!(calls::$($name)*), helper!(calls::leaping::$($name)*))
    };
}
pub(super) use switching;

/// An operand that the opcode of valid IR guarantees.
pub fn operand(user: Value, index: usize) -> Value {
    user.operand(index).expect("an operand of valid IR")
}

/// The type of a value that is known to have one.
pub fn type_of(value: Value) -> Type {
    value.ty().expect("a first-class value")
}

/// What a `call` calls, be it a function of another type, a pointer or assembly. `None` for an `invoke`.
pub fn called(call: Value) -> Option<Value> {
    call.when(Op::Call)?.called_value()
}

pub fn first_instruction(function: Function) -> Value {
    function.first_instruction().expect("a function with a body")
}

pub struct Emitter<'m, 'c> {
    inner: llvm::Emitter<'m, 'c>,
    pub word: Type<'c>,
    pub pointer: Type<'c>,
    optimize: bool,
    /// The instruction being rewritten.
    at: Cell<Option<Value<'c>>>,
    names: RefCell<HashSet<Arc<str>>>,
    /// Type-based alias tags keep the program's stores from seeming to change the machine's state. They also mark an
    /// access as already lowered.
    machine_tag: Value<'c>,
    program_tag: Value<'c>,
}

impl<'m, 'c> Deref for Emitter<'m, 'c> {
    type Target = llvm::Emitter<'m, 'c>;

    fn deref(&self) -> &Self::Target {
        &self.inner
    }
}

macro_rules! binary {
    ($($name:ident $op:ident,)*) => {
        $(pub fn $name(&self, a: Value<'c>, b: Value<'c>) -> Value<'c> { self.binary(Op::$op, a, b) })*
    };
}

impl<'m, 'c> Emitter<'m, 'c> {
    pub fn new(module: &'m Module<'c>, optimize: bool) -> Self {
        let root = module.metadata_node(&[module.metadata_string("warpfold")]);
        let tag = |name| {
            let ty = module.metadata_node(&[module.metadata_string(name), root, module.i64(0)]);
            module.metadata_node(&[ty, ty, module.i64(0)])
        };
        Emitter {
            inner: llvm::Emitter::new(module),
            word: module.int_type(64).into(),
            pointer: module.pointer_type().into(),
            optimize,
            at: Cell::new(None),
            names: RefCell::default(),
            machine_tag: tag("machine"),
            program_tag: tag("program"),
        }
    }

    pub fn at(&self, instruction: Value<'c>) {
        self.at.set(Some(instruction));
        self.continue_before(instruction);
    }

    binary! {
        add Add,
        sub Sub,
        mul Mul,
        and And,
        or Or,
        shl Shl,
        shr LShr,
    }

    pub fn int(&self, bits: u32) -> Type<'c> {
        self.module.int_type(bits).into()
    }

    /// The IEEE type with 16, 32 or 64 bits.
    pub fn real(&self, bits: u32) -> Type<'c> {
        match bits {
            16 => self.module.context.f16_type().into(),
            32 => self.module.context.f32_type().into(),
            _ => self.module.context.f64_type().into(),
        }
    }

    /// A structure of `count` words.
    pub fn words(&self, count: usize) -> Type<'c> {
        self.module.context.struct_type(&vec![self.word; count], false).into()
    }

    pub fn constant(&self, bits: u64) -> Value<'c> {
        self.word.constant(bits)
    }

    fn intern(&self, name: &str) -> Arc<str> {
        let mut names = self.names.borrow_mut();
        names.get(name).cloned().unwrap_or_else(|| {
            let name = Arc::<str>::from(name);
            names.insert(name.clone());
            name
        })
    }

    fn new_site(&self, stop: Option<Stop>, update: Option<&'static str>) -> Value<'c> {
        let at = self.at.get().expect("the emitter has a position");
        let line = at.source_line().map(|(file, line)| (self.intern(&file), line));
        self.constant(Site::new(Place { function: self.intern(&self.function().name()), line, stop, update }).0)
    }

    /// A new site for the instruction being rewritten.
    pub fn site(&self) -> Value<'c> {
        self.new_site(None, None)
    }

    /// The same for a store that may combine with an operator.
    pub fn updating_site(&self, operator: Option<&'static str>) -> Value<'c> {
        self.new_site(None, operator)
    }

    /// Stops the launch if a thread gets here.
    pub fn stop(&self, stop: Stop) {
        self.call_helper(helper!(calls::reach), &[self.new_site(Some(stop), None)]);
    }

    pub fn call_helper(&self, address: u64, arguments: &[Value<'c>]) -> Value<'c> {
        let words: Vec<_> = arguments.iter().map(|&argument| self.to_word(argument)).collect();
        let ty = self.word.fn_type(&vec![self.word.into(); words.len()], false);
        self.call_pointer(ty, self.pointer.constant(address), &words)
    }

    pub fn call_switching(&self, (plain, leaping): (u64, u64), arguments: &[Value<'c>]) -> Value<'c> {
        if !self.optimize {
            return self.call_helper(plain, arguments);
        }
        let passed = ["rax", "rdi", "rsi", "rdx", "rcx", "r8"];
        let mut words = vec![self.constant(leaping)];
        words.extend(arguments.iter().map(|&argument| self.to_word(argument)));
        let mut constraints: Vec<_> = passed.iter().map(|name| format!("={{{name}}}")).collect();
        constraints.extend(passed[..words.len()].iter().map(|name| format!("{{{name}}}")));
        constraints.extend(["rbx", "memory", "flags"].map(|name| format!("~{{{name}}}")));
        for (family, numbers) in [("r", 9..16), ("xmm", 0..32), ("k", 0..8)] {
            constraints.extend(numbers.map(|number| format!("~{{{family}{number}}}")));
        }
        let ty = self.words(passed.len()).fn_type(&vec![self.word.into(); words.len()], false);
        let leap = InlineAssembly { code: raw::LEAP.into(), constraints: constraints.join(",") };
        self.extract(self.call_assembly(ty, leap, &words), 0)
    }

    pub fn call_intrinsic(&self, name: &str, arguments: &[Value<'c>]) -> Value<'c> {
        self.call(self.module.intrinsic(name, &[type_of(arguments[0])]), arguments)
    }

    pub fn fits_word(ty: Type) -> bool {
        ty.is_pointer_type() || ty.scalar_bits().is_some_and(|bits| bits <= 64)
    }

    /// The bits of a scalar, extended with zeros.
    pub fn to_word(&self, value: Value<'c>) -> Value<'c> {
        match type_of(value).scalar_bits() {
            Some(bits) => self.int_cast(self.cast(Op::BitCast, value, self.int(bits)), self.word, false),
            None => self.cast(Op::PtrToInt, value, self.word),
        }
    }

    /// The scalar of type `ty` with the low bits of another scalar.
    pub fn reinterpret(&self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        if value.ty() == Some(ty) {
            return value;
        }
        let word = self.to_word(value);
        match ty.scalar_bits() {
            Some(bits) => self.cast(Op::BitCast, self.int_cast(word, self.int(bits), false), ty),
            None => self.cast(Op::IntToPtr, word, ty),
        }
    }

    pub fn to_pointer(&self, value: Value<'c>) -> Value<'c> {
        self.reinterpret(value, self.pointer)
    }

    pub fn is_lowered(&self, access: Value<'c>) -> bool {
        access.has_metadata("tbaa")
    }

    pub fn mark_program_access(&self, access: Value<'c>) {
        access.set_metadata("tbaa", self.program_tag);
    }

    pub fn load_state(&self, ty: Type<'c>, address: Value<'c>) -> Value<'c> {
        let load = self.load(ty, self.to_pointer(address));
        load.set_metadata("tbaa", self.machine_tag);
        load
    }

    pub fn store_state(&self, value: Value<'c>, address: Value<'c>) {
        self.store(value, self.to_pointer(address)).set_metadata("tbaa", self.machine_tag);
    }

    /// Loads state that is the same whenever this thread runs.
    pub fn load_fixed(&self, ty: Type<'c>, address: Value<'c>) -> Value<'c> {
        let load = self.load_state(ty, address);
        load.set_metadata("invariant.load", self.module.metadata_node(&[]));
        load
    }

    /// The host address of a field of the current thread.
    pub fn thread_field(&self, offset: usize) -> Value<'c> {
        let thread = self.load_fixed(self.word, self.constant(raw::CURRENT.as_ptr() as u64));
        self.add(thread, self.constant(offset as u64))
    }
}
