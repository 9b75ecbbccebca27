//! Gives a variable of a team's sequential code a place that all the team's threads can reach.

use llvm::{AttributeLoc, BlockExt, Emitter, Function, FunctionExt, IntPredicate, Module, Op, Value};
use remarks::{CAPTURE_SHARED, ESCAPING_VARIABLE_SHARED, TEAM_VARIABLE_SHARED, TEAM_VARIABLE_TOO_LARGE};

use super::dynamic_share::Borrowed;
use super::{Binding, Hook, Hooks, Library, Purpose, barrier, run_if, run_in_thread_zero, storage, thread_id};
use crate::analysis::is_lifetime_marker;
use crate::diagnostics::Report;
use crate::openmp::Runtime;
use crate::openmp::captures::Exposed;
use crate::openmp::private_copy::writes_to;

/// More teams than any GPU runs at once. With a place for each, no team waits for one while it keeps others waiting.
const RESIDENT_TEAMS: u64 = 5120;
/// What a variable's places take at most, if its teams can take turns. A variable of over 12 KiB then gets fewer.
const ARENA_BYTES: u64 = 60 << 20;
/// A thread's stack holds no more. Up to here, places for all teams take less memory than a copy on every stack does.
const STACK_BYTES: u64 = 512 << 10;

#[derive(Clone, Copy)]
pub enum Home<'c> {
    Static,
    /// In global memory, unless it has a place in the dynamic share and the launch provides that.
    Arena(Option<Borrowed<'c>>),
}

impl<'c> Home<'c> {
    pub fn is_shared(self) -> bool {
        !matches!(self, Self::Arena(None))
    }

    fn describe(self) -> &'static str {
        if self.is_shared() { "shared memory" } else { "global memory" }
    }

    /// Where a variable of this function can go. Shared memory is spent by choosing it. `may_wait` says that its team
    /// may wait for another while the variable lives.
    pub fn choose(
        library: &Library<'_, 'c>,
        function: Function<'c>,
        (bytes, align): (u64, u64),
        may_wait: bool,
    ) -> Option<Self> {
        if library.grant_shared(function, Purpose::Scratch, bytes) {
            return Some(Self::Static);
        }
        (bytes <= if may_wait { STACK_BYTES } else { ARENA_BYTES })
            .then(|| Self::Arena(library.borrow(function, (bytes, align), None)))
    }
}

/// The instruction before which a variable's life begins, and those before which it ends.
pub struct Lifetime<'c> {
    pub start: Value<'c>,
    pub ends: Vec<Value<'c>>,
}

/// The part of a function that only a main thread runs.
pub fn sequential_part(function: Function) -> Lifetime {
    let code = function.instructions();
    let (start, ends) = match Runtime::TargetInit.calls_in(function).first() {
        Some(init) => (
            init.block().and_then(|block| block.successors().first()?.instructions().first().copied()),
            Runtime::TargetDeinit.calls_in(function),
        ),
        None => (
            code.iter().copied().find(|at| !at.is(Op::Alloca)),
            code.into_iter().filter(|at| at.is(Op::Return)).collect(),
        ),
    };
    Lifetime { start: start.expect("a function with code"), ends }
}

/// The budget must have granted the bytes.
pub fn in_shared_memory<'c>(library: &Library<'_, 'c>, bytes: u64, align: u64) -> Value<'c> {
    storage::own_shared(library.module, "team_variable", bytes, align)
}

pub fn in_arena<'c>(
    library: &Library<'_, 'c>,
    layout: (u64, u64),
    borrowed: Option<Borrowed<'c>>,
    lifetime: &Lifetime<'c>,
    may_wait: bool,
) -> Value<'c> {
    let places = if may_wait { RESIDENT_TEAMS } else { (ARENA_BYTES / layout.0.max(1)).min(RESIDENT_TEAMS) };
    let (module, arena) = (library.module, Arena::new(library, places, layout, borrowed));
    let home = Emitter::before(module, lifetime.start).call(arena.claim, &[]);
    for &end in &lifetime.ends {
        Emitter::before(module, end).call(arena.release, &[home]);
    }
    home
}

/// For a variable of run-time size that every thread of a block has the runtime allocate. Only thread 0 now asks for bytes.
pub fn allocated_by_thread_zero<'c>(module: &Module<'c>, allocation: Value<'c>) -> Value<'c> {
    let emit = Emitter::before(module, allocation);
    let is_first = emit.compare(IntPredicate::EQ, thread_id(&emit), module.i32(0));
    let bytes = emit.select(is_first, allocation.arguments()[0], module.i64(0));
    let own = emit.call(allocation.callee().expect("a direct call"), &[bytes]);
    for free in allocation.users().into_iter().filter(|&user| Runtime::FreeShared.is_called_by(user)) {
        let emit = Emitter::before(module, free);
        barrier(&emit);
        emit.call(free.callee().expect("a direct call"), &[own, bytes]);
    }
    let word = storage::shared_word(module, "team_array");
    let publish = emit.store(own, word);
    barrier(&emit);
    let home = emit.load_pointer(word);
    barrier(&emit);
    run_if(module, is_first, publish);
    home
}

/// Has all code use `home` for a stack variable, or for one that the runtime allocates.
pub fn move_variable<'c>(variable: Value<'c>, home: Value<'c>) {
    let ends_or_starts = |&user: &Value| is_lifetime_marker(user) || Runtime::FreeShared.is_called_by(user);
    variable.users().into_iter().filter(ends_or_starts).for_each(Value::erase);
    variable.replace_uses_with(home);
    variable.erase();
}

/// The same for a variable of an SPMD teams region, which every thread runs. Only thread 0 then writes it there.
pub fn share_team_variable<'c>(module: &Module<'c>, variable: Value<'c>, home: Value<'c>) {
    for write in writes_to(variable) {
        run_in_thread_zero(module, write);
    }
    move_variable(variable, home);
}

/// Places in global memory, of which a team holds one between its calls of these two functions.
pub struct Arena<'c> {
    pub claim: Function<'c>,
    /// Takes what `claim` gave.
    pub release: Function<'c>,
}

impl<'c> Arena<'c> {
    /// Teams beyond the number of `places` wait for one. None needs one if its launch has the `borrowed` place.
    pub fn new(
        library: &Library<'_, 'c>,
        places: u64,
        (bytes, align): (u64, u64),
        borrowed: Option<Borrowed<'c>>,
    ) -> Self {
        let (module, bytes) = (library.module, bytes.next_multiple_of(align));
        let size = Binding::Constant(module.i64(bytes));
        let mut hooks = Hooks::from([(Hook::IsSpmd, library.is_spmd()), (Hook::RecordSize, size)]);
        storage::bind_own_arena(library, &mut hooks, places, (bytes, align), borrowed);
        let [claim, release] = ["claim_home", "release_home"].map(|entry| library.instantiate(entry, &hooks));
        [claim, release].into_iter().for_each(suit_either_mode);
        Self { claim, release }
    }
}

/// For an entry point that copes with OpenMPOpt making every thread of a generic kernel call it, if it is left whole.
pub fn suit_either_mode(function: Function) {
    function.add_flag("noinline");
    let amenable = function.get_type().get_context().create_string_attribute("llvm.assume", "ompx_spmd_amenable");
    function.add_attribute(AttributeLoc::Function, amenable);
}

/// Reports what became of `size` bytes of an SPMD teams region's variables.
pub fn report_team_variables<'c>(module: &Module<'c>, at: Value<'c>, size: u64, home: Option<Home>) {
    let what = format!("{size} bytes of variables that belong to the team, which clang copies for each thread,");
    match home {
        Some(home) => module.report(TEAM_VARIABLE_SHARED, at, &format!("{what} moved to {}", home.describe())),
        None => module.report(
            TEAM_VARIABLE_TOO_LARGE,
            at,
            &format!(
                "{what} have no place that its threads share; map them, or give the region a reduction of its own"
            ),
        ),
    }
}

/// Moves a stack variable that a region could reach to the `address` of its home, and reports that.
pub fn move_capture<'c>(module: &Module<'c>, exposed: Exposed<'c>, home: Home, address: Value<'c>) {
    let size = exposed.size.map_or("run-time size".into(), |size| format!("{size} bytes"));
    let text = format!("stack variable of {size} moved to {}, where a region's threads can read it", home.describe());
    let remark = if exposed.is_captured { CAPTURE_SHARED } else { ESCAPING_VARIABLE_SHARED };
    module.report(remark, first_use(exposed.variable), &text);
    let Some((function, _)) = exposed.variable.as_parameter() else { return move_variable(exposed.variable, address) };
    // The caller has put the value on the stack.
    let start = address.next().or(function.instructions().into_iter().find(|at| !at.is(Op::Alloca)));
    let size = exposed.size.expect("a parameter of known size");
    exposed.variable.replace_uses_with(address);
    Emitter::before(module, start.expect("a terminator")).copy_bytes(address, exposed.variable, size, exposed.align);
}

/// A stack variable has no source location of its own.
pub fn first_use(variable: Value) -> Value {
    let users = variable.users();
    *users.iter().find(|user| user.has_location()).or(users.first()).unwrap_or(&variable)
}
