//! Makes copies of functions in which each question to the runtime is replaced by its answer.

use std::collections::{HashMap, HashSet};

use llvm::{Emitter, Function, FunctionExt, Linkage, Op, Value};
use remarks::NESTED_DIRECT;

use super::questions::{Question, Survey, Team};
use crate::diagnostics::Report;
use crate::gpu::{Hooks, Library, barrier, block_size, thread_id};
use crate::openmp::loops::{MODIFIERS, STATIC_CHUNKED};
use crate::openmp::region::{FIRST_CAPTURE, Region, is_runtime};

/// Calls an outlined function in this thread, as the runtime would.
pub fn call_region<'c>(emit: &Emitter<'_, 'c>, outlined: Function<'c>, captures: &[Value<'c>]) {
    let module = emit.module;
    let id = Emitter::at_entry(module, emit.function()).alloca(module.int_type(32), 4);
    emit.store(module.i32(0), id);
    // The region passes its thread ids only to the runtime, which it does without.
    let mut arguments = vec![id; FIRST_CAPTURE];
    for (&capture, parameter) in captures.iter().zip(&outlined.parameters()[FIRST_CAPTURE..]) {
        arguments.push(if parameter.is_pointer() {
            capture
        } else {
            emit.cast(Op::PtrToInt, capture, module.int_type(64))
        });
    }
    emit.call(outlined, &arguments);
}

pub struct Answered<'c> {
    pub function: Function<'c>,
    pub original: Function<'c>,
    pub team: Team,
}

pub struct Outcome<'c> {
    pub copies: Vec<Answered<'c>>,
    /// These handles serve only for comparing.
    pub erased: HashSet<Function<'c>>,
}

pub struct Answers<'a, 'c> {
    pub survey: &'a Survey<'a, 'c>,
    /// Needed for the loops of [`Team::Block`].
    library: Option<&'a Library<'a, 'c>>,
    copies: HashMap<(Function<'c>, Team), Function<'c>>,
    made: Vec<Answered<'c>>,
    /// Functions that have lost a user, and may have no other.
    spare: Vec<Function<'c>>,
    reported: HashSet<Value<'c>>,
}

impl<'a, 'c> Answers<'a, 'c> {
    pub fn new(survey: &'a Survey<'a, 'c>, library: Option<&'a Library<'a, 'c>>) -> Self {
        Self { survey, library, copies: HashMap::new(), made: Vec::new(), spare: Vec::new(), reported: HashSet::new() }
    }

    /// The function to call in place of one that the survey has accepted for this team.
    pub fn copy(&mut self, function: Function<'c>, team: Team) -> Function<'c> {
        let (module, questions) = (self.survey.module, self.survey.questions(function, team));
        if questions.is_empty() {
            return function;
        }
        if let Some(&known) = self.copies.get(&(function, team)) {
            return known;
        }
        let copy = function.duplicate();
        Value::from(copy).make_internal();
        self.copies.insert((function, team), copy);
        self.made.push(Answered { function: copy, original: function, team });
        self.spare.extend([function, copy]);
        let (originals, code) = (function.instructions(), copy.instructions());
        for &(at, question) in questions {
            if matches!(question, Question::Region(_)) && self.reported.insert(originals[at]) {
                module.report(
                    NESTED_DIRECT,
                    originals[at],
                    "nested parallel region is called directly: it has one thread",
                );
            }
            self.answer(code[at], question, team);
        }
        // Clang asks for this only to pass it to the runtime.
        let is_spare = |call: &Value| call.calls("__kmpc_global_thread_num") && !call.is_used();
        copy.instructions().into_iter().filter(is_spare).for_each(Value::erase);
        copy
    }

    fn answer(&mut self, call: Value<'c>, question: Question<'c>, team: Team) {
        let (module, alone) = (self.survey.module, team == Team::Alone);
        let emit = Emitter::before(module, call);
        match question {
            Question::ThreadNumber => call.replace_uses_with(if alone { module.i32(0) } else { thread_id(&emit) }),
            Question::TeamSize => call.replace_uses_with(if alone { module.i32(1) } else { block_size(&emit) }),
            Question::Barrier if !alone => barrier(&emit),
            Question::Barrier | Question::Nothing => {}
            Question::LoopStart if alone => take_whole_loop(&emit, call),
            Question::LoopStart => share_loop(self.library.expect("a library for a block"), &emit, call),
            Question::Reduction => return,
            Question::Call(callee) => return call.set_callee(self.copy(callee, team)),
            Question::Region(outlined) => {
                let region = Region::started_by(module, call).expect("a copy of a recognised region");
                call_region(&emit, self.copy(outlined, Team::Alone), &region.captures());
            }
        }
        self.erase(call);
    }

    /// Erases a call, and later the functions that only it kept alive.
    pub fn erase(&mut self, call: Value<'c>) {
        self.release(call);
        call.erase();
    }

    /// For a call that is about to go by other means.
    pub fn release(&mut self, call: Value<'c>) {
        self.spare.extend(call.operands().into_iter().filter_map(Value::as_function));
    }

    /// Erases what is no longer used. A copy takes over the name of an internal original that has gone.
    pub fn finish(mut self) -> Outcome<'c> {
        let mut seen = HashSet::new();
        self.spare.retain(|&function| is_discardable(function) && seen.insert(function));
        let (mut erased, mut names) = (HashSet::new(), HashMap::new());
        loop {
            let dead: Vec<_> = self.spare.extract_if(.., |function| !Value::from(*function).is_used()).collect();
            if dead.is_empty() {
                break;
            }
            for function in dead {
                erased.insert(function);
                names.extend((function.get_linkage() == Linkage::Internal).then(|| (function, function.name())));
                Value::from(function).erase();
            }
        }
        self.made.retain(|copy| !erased.contains(&copy.function));
        for copy in &self.made {
            names.remove(&copy.original).inspect(|name| Value::from(copy.function).rename(name));
        }
        Outcome { copies: self.made, erased }
    }
}

/// The runtime's own functions stay, because OpenMPOpt may yet call them.
fn is_discardable(function: Function) -> bool {
    matches!(function.get_linkage(), Linkage::Internal | Linkage::LinkOnceODR) && !is_runtime(&function.name())
}

/// One chunk with every iteration.
fn take_whole_loop<'c>(emit: &Emitter<'_, 'c>, init: Value<'c>) {
    let (module, arguments) = (emit.module, init.arguments());
    let &[_, _, _, is_last, lower, upper, stride, _, chunk] = &arguments[..] else { unreachable!("a checked call") };
    let ty = chunk.basic().get_type();
    let span = emit.binary(Op::Sub, emit.load(ty, upper), emit.load(ty, lower));
    emit.store(emit.binary(Op::Add, span, emit.resize(module.i64(1), ty)), stride);
    emit.store(module.i32(1), is_last);
}

fn share_loop<'c>(library: &Library<'_, 'c>, emit: &Emitter<'_, 'c>, init: Value<'c>) {
    let arguments = init.arguments();
    let &[_, _, schedule, is_last, lower, upper, stride, _, chunk] = &arguments[..] else {
        unreachable!("a checked call")
    };
    let chunked = schedule.as_int().is_some_and(|kind| kind & !MODIFIERS == STATIC_CHUNKED);
    let chunk = if chunked { chunk } else { chunk.basic().get_type().const_zero().into() };
    let entry = if chunk.bits() == Some(32) { "share_loop_32" } else { "share_loop_64" };
    emit.call(library.instantiate(entry, &Hooks::new()), &[is_last, lower, upper, stride, chunk]);
}
