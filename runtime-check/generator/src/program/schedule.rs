//! Programs that carry state from one iteration to the next, and check what the loop's schedule promises of it.
//!
//! The state tells an iteration which one its thread ran before, or how many. So a moved iteration shows in every
//! order of the threads, with no need for a race.

use fastrand::Rng;

use super::loops::Loop;
use super::{Code, Steps, clause, maybe, one_in, pick};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Form {
    ParallelFor,
    /// `parallel` around `for reduction`
    For,
    /// `parallel reduction` around `for`
    Parallel,
    /// `parallel for` after sequential code, in generic mode.
    Generic,
    /// `teams distribute parallel for`, with the chunk of its `dist_schedule`.
    Combined(Option<u64>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Policy {
    Default,
    Static,
    Dealt(u64),
    Dynamic(u64),
}

/// Where the state is.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Carrier {
    Firstprivate,
    /// The upper bytes of such a variable, whose lowest byte each iteration sets first.
    UpperBytes,
    /// An element of a `firstprivate` array.
    Element,
    /// A `private` object with a constructor.
    Object,
    /// A variable that the region declares before its loop.
    Declared,
    Sum,
    Maximum,
    /// An element of a reduced array.
    Bin,
    /// A reduction variable that counts the thread's iterations.
    Counter,
    /// Mapped memory that the schedule gives to one thread.
    Slot,
}

/// How an iteration reaches the state.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Access {
    Direct,
    Pointer,
    Lambda,
    Helper,
    OutOfLine,
}

/// How the loop knows the number of threads.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Threads {
    /// It does not, though it can measure the distance between its chunks.
    Unknown,
    EarlierRegion,
    Clause,
    Asked,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Schedule {
    form: Form,
    policy: Policy,
    carrier: Carrier,
    access: Access,
    threads: Threads,
    /// The host judges a trace of the state. Otherwise the loop judges it, and stores nothing.
    traced: bool,
    /// A `nowait` loop with the same static schedule writes what this one reads.
    paired: bool,
    limit: Option<u32>,
    iterations: Loop,
}

impl Schedule {
    pub fn random(rng: &mut Rng) -> Self {
        use {Access::*, Carrier::*, Form::*, Policy::*, Threads::*};
        let combined = Combined(maybe(rng, 2, &[1500, 2048, 1500, 2048, 1 << 30]));
        let (chunk, dynamic) = (pick(rng, &[2, 5, 32, 1 << 26]), Dynamic(pick(rng, &[1, 7])));
        Self {
            form: pick(rng, &[ParallelFor, ParallelFor, ParallelFor, For, Parallel, Generic, combined, combined]),
            policy: pick(rng, &[Default, Static, Static, Static, Dealt(1), Dealt(1), Dealt(1), Dealt(chunk), dynamic]),
            carrier: pick(
                rng,
                &[Firstprivate, UpperBytes, Element, Object, Declared, Sum, Maximum, Bin, Counter, Counter, Slot, Slot],
            ),
            access: pick(rng, &[Direct, Direct, Direct, Pointer, Lambda, Helper, OutOfLine]),
            threads: pick(rng, &[Unknown, Unknown, EarlierRegion, EarlierRegion, EarlierRegion, Clause, Asked]),
            traced: rng.bool(),
            paired: one_in(rng, 3),
            limit: maybe(rng, 3, &[32, 64, 96, 128]),
            iterations: Loop::random(rng, &[2500, 4096, 5003, 9000]),
        }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.add(|it| it.form = Form::ParallelFor);
        steps.add(|it| it.carrier = Carrier::Firstprivate);
        steps.add(|it| it.access = Access::Direct);
        steps.add(|it| it.threads = Threads::Unknown);
        steps.add(|it| it.traced = false);
        steps.add(|it| it.paired = false);
        steps.add(|it| it.limit = None);
        for iterations in self.iterations.simpler() {
            steps.add(|it| it.iterations = iterations);
        }
        steps.found
    }

    fn has_teams(&self) -> bool {
        matches!(self.form, Form::Combined(_))
    }

    fn has_block(&self) -> bool {
        matches!(self.form, Form::For | Form::Parallel)
    }

    /// The iterations that one team gets at a time.
    fn stretch(&self) -> u64 {
        if let Form::Combined(Some(chunk)) = self.form { chunk } else { self.iterations.trips.max(1) }
    }

    /// With no `dist_schedule`, any iteration may begin a team's chunk, so the `schedule` promises nothing.
    fn promise(&self) -> Policy {
        if self.form == Form::Combined(None) { Policy::Default } else { self.policy }
    }

    fn carrier(&self) -> Carrier {
        match self.carrier {
            Carrier::Declared if !self.has_block() => Carrier::Firstprivate,
            // A thread may or may not get new copies for each of its team's chunks.
            Carrier::Counter | Carrier::Slot if self.has_teams() => Carrier::Sum,
            carrier => carrier,
        }
    }

    fn threads(&self) -> Threads {
        match self.threads {
            Threads::EarlierRegion | Threads::Clause if self.has_teams() => Threads::Unknown,
            Threads::Unknown if self.carrier() == Carrier::Slot => Threads::EarlierRegion,
            threads => threads,
        }
    }

    fn is_paired(&self) -> bool {
        self.paired && self.has_block() && matches!(self.policy, Policy::Static | Policy::Dealt(_))
    }

    fn learns_gap(&self) -> bool {
        matches!(self.promise(), Policy::Dealt(_))
            && !self.traced
            && self.threads() == Threads::Unknown
            && self.carrier() != Carrier::Counter
    }

    /// The state's declaration, its data-sharing clause, and its name in an iteration. It starts at zero or below.
    fn state(&self) -> (&'static str, &'static str, String) {
        let (declaration, sharing, name) = match self.carrier() {
            Carrier::Firstprivate | Carrier::UpperBytes => ("long state = 0;", " firstprivate(state)", "state"),
            Carrier::Element => ("long state[3] = {};", " firstprivate(state)", "state[1]"),
            Carrier::Object => ("Cursor state;", " private(state)", "state.at"),
            Carrier::Declared => ("", "", "state"),
            Carrier::Sum | Carrier::Counter => ("long state = 0;", " reduction(+ : state)", "state"),
            Carrier::Maximum => ("long state = 0;", " reduction(max : state)", "state"),
            Carrier::Bin => ("long state[3] = {};", " reduction(+ : state)", "state[1]"),
            Carrier::Slot => {
                let owner = match self.policy {
                    Policy::Dealt(chunk) => format!("k / {chunk} % threads"),
                    _ => "omp_get_thread_num()".to_owned(),
                };
                return ("long state[1024] = {};", "", format!("state[{owner}]"));
            }
        };
        (declaration, sharing, name.to_owned())
    }

    /// Sets `seen` from the state at `place`, and moves the state on.
    fn advance(&self, place: &str) -> String {
        match self.carrier() {
            Carrier::Counter => format!("seen = {place} += 1;"),
            Carrier::UpperBytes => format!("seen = (*(char *)&{place} = 0, {place} >> 8) - 1; {place} = (k + 1) << 8;"),
            Carrier::Sum | Carrier::Bin => format!("seen = {place} - 1; {place} += k - seen;"),
            _ => format!("seen = {place} > 0 ? {place} - 1 : -1; {place} = k + 1;"),
        }
    }

    /// `out` holds the sum and the number of misplaced iterations.
    pub fn source(&self) -> String {
        let mut code = Code::default();
        code.pragma("begin declare target");
        if self.carrier() == Carrier::Object {
            code.line("struct Cursor { long at = 0; };");
        }
        if matches!(self.access, Access::Helper | Access::OutOfLine) {
            let prefix = if self.access == Access::Helper { "inline" } else { "__attribute__((noinline))" };
            code.line(format!(
                "{prefix} long advance(long *at, long k) {{ long {} return seen; }}",
                self.advance("at[0]")
            ));
        }
        code.pragma("end declare target");
        code.both_forms(2, |code| {
            self.iterations.declare(code, "i");
            code.line("u64 sum = 0;");
            code.line("long wrong = 0;");
            if code.serial {
                self.open(code);
                code.line("sum += mix(k);");
                code.line("}");
            } else {
                self.construct(code);
            }
            code.line("out[0] = sum, out[1] = wrong;");
        });
        code.text
    }

    fn open(&self, code: &mut Code) {
        self.iterations.open(code, "i");
        code.line(format!("const long k = {};", self.iterations.ordinal("i")));
    }

    fn construct(&self, code: &mut Code) {
        let (declaration, sharing, _) = self.state();
        let (trips, limit) = (self.iterations.trips.max(1), clause("thread_limit", self.limit));
        let fixed = (self.threads() == Threads::Clause).then_some(self.limit.unwrap_or(64));
        code.line(format!("long gap = 0, threads = {};", fixed.unwrap_or(0)));
        code.line(format!("static long trace[{trips}];"));
        code.line(declaration);
        let count_threads = |code: &mut Code, directive: &str| {
            code.pragma(directive);
            code.line("if (omp_get_thread_num() == 0) threads = omp_get_num_threads();");
        };
        let counts_first = self.threads() == Threads::EarlierRegion;
        if counts_first && self.form != Form::Generic {
            count_threads(code, &format!("target parallel map(threads){limit}"));
        }
        let is_mapped = sharing.contains("reduction") || self.carrier() == Carrier::Slot;
        let target = format!("map(sum, wrong{}){limit}", if is_mapped { ", state" } else { "" });
        let data = format!(
            " reduction(+ : sum{}){sharing}{}",
            if self.traced { "" } else { ", wrong" },
            clause("firstprivate", self.learns_gap().then_some("gap"))
        );
        let threads = clause("num_threads", fixed);
        let schedule = match self.policy {
            Policy::Default => String::new(),
            Policy::Static => " schedule(static)".to_owned(),
            Policy::Dealt(chunk) => format!(" schedule(static, {chunk})"),
            Policy::Dynamic(chunk) => format!(" schedule(dynamic, {chunk})"),
        };
        match self.form {
            Form::ParallelFor => code.pragma(format!("target parallel for {target}{data}{threads}{schedule}")),
            Form::Combined(chunk) => {
                let spread = clause("dist_schedule", chunk.map(|chunk| format!("static, {chunk}")));
                code.pragma(format!("target teams distribute parallel for {target}{data}{spread}{schedule}"));
            }
            Form::Generic => {
                // The main thread's warp counts against a generic kernel's limit.
                code.pragma(format!(
                    "target {}",
                    if fixed.is_some() { &target[..target.len() - limit.len()] } else { &target }
                ));
                code.line("{");
                code.line("sum = 0;");
                if counts_first {
                    count_threads(code, "parallel");
                }
                code.pragma(format!("parallel for{data}{threads}{schedule}"));
            }
            Form::For | Form::Parallel => {
                let (outer, inner) = if self.form == Form::For { ("", &data[..]) } else { (&data[..], "") };
                code.pragma(format!("target parallel {target}{outer}{threads}"));
                code.line("{");
                if self.carrier() == Carrier::Declared {
                    code.line("long state = 0;");
                }
                if self.is_paired() {
                    code.pragma(format!("for nowait{schedule}"));
                    self.open(code);
                    code.line("trace[k] = mix(k);");
                    code.line("}");
                }
                code.pragma(format!("for{inner}{schedule}"));
            }
        }
        self.open(code);
        self.body(code);
        code.line("}");
        if self.has_block() || self.form == Form::Generic {
            code.line("}");
        }
        if self.traced {
            self.judge_trace(code);
        }
    }

    fn body(&self, code: &mut Code) {
        code.line(if self.is_paired() { "sum += trace[k];" } else { "sum += mix(k);" });
        if self.threads() == Threads::Asked {
            code.line("const long threads = omp_get_num_threads();");
        }
        let (.., place) = self.state();
        code.line(match self.access {
            Access::Direct => format!("long {}", self.advance(&place)),
            Access::Pointer => format!("long *at = &{place}, {}", self.advance("at[0]")),
            Access::Lambda => format!("long seen = [&] {{ long {} return seen; }}();", self.advance(&place)),
            Access::Helper | Access::OutOfLine => format!("long seen = advance(&{place}, k);"),
        });
        if self.traced {
            code.line("trace[k] = seen;");
        } else if self.carrier() == Carrier::Counter {
            code.line(format!("if ({}) wrong++;", self.bad_count()));
        } else {
            code.line(format!("const long place = k % {};", self.stretch()));
            code.line(format!("const bool fresh = seen < k - place || seen >= k - place + {};", self.stretch()));
            if let (true, Policy::Dealt(chunk)) = (self.learns_gap(), self.policy) {
                code.line(format!("if (fresh) gap = 0; else if (!gap && place % {chunk} == 0) gap = k - seen;"));
            }
            code.line(format!("if ({}) wrong++;", self.bad_link()));
        }
    }

    /// A condition that holds only if the thread cannot have run iteration `seen` before `k`.
    fn bad_link(&self) -> String {
        match self.promise() {
            Policy::Default => "seen == k".to_owned(),
            Policy::Static => "!fresh && seen != k - 1".to_owned(),
            Policy::Dynamic(chunk) => format!("place % {chunk} ? seen != k - 1 : seen == k"),
            Policy::Dealt(chunk) if self.learns_gap() => {
                format!("place % {chunk} ? seen != k - 1 : !fresh && seen != k - gap")
            }
            Policy::Dealt(chunk) => format!(
                "place % {chunk} ? seen != k - 1 : place < {chunk} * threads ? !fresh : \
                 seen != k - 1 - {chunk} * (threads - 1)"
            ),
        }
    }

    /// A condition that holds only if `k` cannot be the thread's iteration number `seen`, counted from 1.
    fn bad_count(&self) -> String {
        match self.promise() {
            // Chunks are about equal in size, so with this many iterations none has only one.
            Policy::Static if self.iterations.trips > 2048 => "k == 1 && seen != 2".to_owned(),
            Policy::Dealt(chunk) if self.threads() != Threads::Unknown => {
                format!("seen - 1 != k / {chunk} / threads * {chunk} + k % {chunk}")
            }
            Policy::Dealt(chunk) => format!("(seen - 1) % {chunk} != k % {chunk}"),
            _ => format!("seen > {}", self.iterations.trips),
        }
    }

    fn judge_trace(&self, code: &mut Code) {
        let (trips, stretch) = (self.iterations.trips, self.stretch());
        let promise = match self.promise() {
            Policy::Default => "{false, false, 0}".to_owned(),
            Policy::Static => "{true, false, 0}".to_owned(),
            Policy::Dealt(chunk) => format!("{{true, true, {chunk}}}"),
            Policy::Dynamic(chunk) => format!("{{true, false, {chunk}}}"),
        };
        if self.carrier() == Carrier::Counter {
            code.line(format!("wrong = misplaced_counts(trace, {trips}, {promise});"));
        } else {
            code.line(format!("for (long first = 0; first < {trips}; first += {stretch}) {{"));
            code.line(format!("const long end = first + {stretch} < {trips} ? first + {stretch} : {trips};"));
            code.line(format!("wrong += misplaced_links(trace, first, end, {promise});"));
            code.line("}");
        }
    }
}
