//! The small pieces of code that the lowering steps share.

use crate::error::Stop;
use crate::llvm::{Builder, Module, Opcode, Type, TypeKind, Value};
use crate::machine::{calls, raw};
use crate::site::{Place, Site};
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

pub struct Emitter<'m> {
    pub module: &'m Module<'m>,
    builder: Builder<'m>,
    pub word: Type,
    optimize: bool,
    /// The instruction being rewritten.
    at: Cell<Option<Value>>,
    names: RefCell<HashSet<Arc<str>>>,
    /// Type-based alias tags keep the program's stores from seeming to change the machine's state. They also mark an
    /// access as already lowered.
    alias_kind: u32,
    machine_tag: Value,
    program_tag: Value,
}

impl<'m> Deref for Emitter<'m> {
    type Target = Builder<'m>;

    fn deref(&self) -> &Builder<'m> {
        &self.builder
    }
}

impl<'m> Emitter<'m> {
    pub fn new(module: &'m Module<'m>, optimize: bool) -> Emitter<'m> {
        let context = module.context;
        let word = context.int(64);
        let root = context.metadata_node(&[context.metadata_string("warpfold")]);
        let tag = |name| {
            let ty = context.metadata_node(&[context.metadata_string(name), root, word.zero()]);
            context.metadata_node(&[ty, ty, word.zero()])
        };
        Emitter {
            module,
            builder: Builder::new(context),
            word,
            optimize,
            at: Cell::new(None),
            names: RefCell::default(),
            alias_kind: context.metadata_kind("tbaa"),
            machine_tag: tag("machine"),
            program_tag: tag("program"),
        }
    }

    pub fn at(&self, instruction: Value) {
        self.at.set(Some(instruction));
        self.before(instruction);
    }

    pub fn constant(&self, bits: u64) -> Value {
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

    fn new_site(&self, stop: Option<Stop>) -> Value {
        let at = self.at.get().expect("the emitter has a position");
        let line = at.source_line().map(|(file, line)| (self.intern(&file), line));
        self.constant(Site::new(Place { function: self.intern(&at.function().name()), line, stop }).0)
    }

    /// A new site for the instruction being rewritten.
    pub fn site(&self) -> Value {
        self.new_site(None)
    }

    /// Stops the launch if a thread gets here.
    pub fn stop(&self, stop: Stop) {
        self.call_helper(helper!(calls::reach), &[self.new_site(Some(stop))]);
    }

    pub fn call_helper(&self, address: u64, arguments: &[Value]) -> Value {
        let words: Vec<_> = arguments.iter().map(|&argument| self.to_word(argument)).collect();
        let ty = self.word.function(&vec![self.word; words.len()]);
        self.call(ty, self.module.context.pointer().constant(address), &words)
    }

    pub fn call_switching(&self, (plain, leaping): (u64, u64), arguments: &[Value]) -> Value {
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
        let ty = self.word.tuple(passed.len()).function(&vec![self.word; words.len()]);
        self.extract(self.call(ty, ty.assembly(raw::LEAP, &constraints.join(",")), &words), 0)
    }

    pub fn call_intrinsic(&self, name: &str, arguments: &[Value]) -> Value {
        let function = self.module.intrinsic(name, &[arguments[0].ty()]);
        self.call(function.value_type(), function, arguments)
    }

    pub fn fits_word(ty: Type) -> bool {
        ty.kind() == TypeKind::LLVMPointerTypeKind || ty.scalar_bits().is_some_and(|bits| bits <= 64)
    }

    /// The bits of a scalar, extended with zeros.
    pub fn to_word(&self, value: Value) -> Value {
        match value.ty().scalar_bits() {
            Some(bits) => {
                self.resize(self.cast(Opcode::LLVMBitCast, value, self.module.context.int(bits)), self.word, false)
            }
            None => self.cast(Opcode::LLVMPtrToInt, value, self.word),
        }
    }

    /// The scalar of type `ty` with the low bits of another scalar.
    pub fn reinterpret(&self, value: Value, ty: Type) -> Value {
        if value.ty() == ty {
            return value;
        }
        let word = self.to_word(value);
        match ty.scalar_bits() {
            Some(bits) => self.cast(Opcode::LLVMBitCast, self.resize(word, self.module.context.int(bits), false), ty),
            None => self.cast(Opcode::LLVMIntToPtr, word, ty),
        }
    }

    pub fn to_pointer(&self, value: Value) -> Value {
        self.reinterpret(value, self.module.context.pointer())
    }

    pub fn is_lowered(&self, access: Value) -> bool {
        access.has_metadata(self.alias_kind)
    }

    pub fn mark_program_access(&self, access: Value) {
        access.set_metadata(self.alias_kind, self.program_tag);
    }

    pub fn load_state(&self, ty: Type, address: Value) -> Value {
        let load = self.load(ty, self.to_pointer(address));
        load.set_metadata(self.alias_kind, self.machine_tag);
        load
    }

    pub fn store_state(&self, value: Value, address: Value) {
        self.store(value, self.to_pointer(address)).set_metadata(self.alias_kind, self.machine_tag);
    }

    /// Loads state that is the same whenever this thread runs.
    pub fn load_fixed(&self, ty: Type, address: Value) -> Value {
        let (load, context) = (self.load_state(ty, address), self.module.context);
        load.set_metadata(context.metadata_kind("invariant.load"), context.metadata_node(&[]));
        load
    }

    /// The host address of a field of the current thread.
    pub fn thread_field(&self, offset: usize) -> Value {
        let thread = self.load_fixed(self.word, self.constant(raw::CURRENT.as_ptr() as u64));
        self.add(thread, self.constant(offset as u64))
    }
}
