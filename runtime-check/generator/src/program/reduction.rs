//! Programs that reduce over a loop or two, under every combination of constructs and clauses.

use fastrand::Rng;

use super::loops::Loop;
use super::variable::{self, Variable};
use super::{Code, Steps, clause, maybe, one_in, pick};

pub const TEAMS: [u32; 5] = [1, 2, 3, 7, 33];
pub const THREADS: [u32; 8] = [1, 7, 32, 33, 64, 100, 128, 256];
const SCHEDULES: [&str; 9] =
    ["static", "static, 1", "static, 5", "simd : static, 4", "dynamic", "dynamic, 3", "guided", "auto", "runtime"];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Form {
    /// `target teams distribute parallel for`
    Combined,
    /// The same with `simd`.
    Simd,
    /// `target teams`, then `distribute parallel for`
    Split,
    TeamsLoop,
    TeamsDistribute,
    /// `teams distribute` around `parallel for`, both reducing.
    TwoLevel,
    /// `teams distribute` around `parallel for`, reducing a variable of each row.
    Rows,
    /// [`Form::Combined`] around a further `parallel for`.
    Nested,
    ParallelFor,
    /// `parallel` around `for reduction`
    For,
    /// `parallel reduction` around `for`
    Parallel,
    /// `parallel` around `sections reduction`, each running the loop.
    Sections,
}

impl Form {
    fn is_combined(self) -> bool {
        matches!(self, Self::Combined | Self::Simd | Self::Nested)
    }

    fn has_teams(self) -> bool {
        !matches!(self, Self::ParallelFor | Self::For | Self::Parallel | Self::Sections)
    }

    /// Whether the inner loop has a directive of its own.
    fn has_two_levels(self) -> bool {
        matches!(self, Self::TwoLevel | Self::Rows | Self::Nested)
    }
}

/// A clause, or something that the loop's body does.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Feature {
    Collapse,
    Firstprivate,
    Lastprivate,
    Nowait,
    IfTrue,
    IfNoParallel,
    IfNoTarget,
    /// `target` is a directive of its own.
    TargetApart,
    /// The variables are on the device before the construct.
    Present,
    ExplicitMap,
    Call,
    Continue,
    Atomic,
    Load,
    AliasingStore,
    ThreadNumber,
    /// The inner loop and its directive are in a function of their own.
    InFunction,
    /// Another region follows the inner loop.
    SecondRegion,
    /// A method of one of two local objects gets the numbers of both loops' trips.
    VirtualCall,
    /// An `ordered` region chains the trips' numbers.
    Ordered,
}

/// Each feature with its odds.
const FEATURES: [(Feature, u32); 20] = [
    (Feature::Collapse, 2),
    (Feature::Firstprivate, 6),
    (Feature::Lastprivate, 4),
    (Feature::Nowait, 10),
    (Feature::IfTrue, 10),
    (Feature::IfNoParallel, 8),
    (Feature::TargetApart, 2),
    (Feature::IfNoTarget, 40),
    (Feature::Present, 10),
    (Feature::ExplicitMap, 3),
    (Feature::Call, 6),
    (Feature::Continue, 5),
    (Feature::Atomic, 8),
    (Feature::Load, 2),
    (Feature::AliasingStore, 6),
    (Feature::ThreadNumber, 5),
    (Feature::InFunction, 2),
    (Feature::SecondRegion, 3),
    (Feature::VirtualCall, 4),
    (Feature::Ordered, 3),
];

#[derive(Debug, Clone, PartialEq)]
pub struct Reduction {
    form: Form,
    variables: Vec<Variable>,
    outer: Loop,
    inner: Option<Loop>,
    teams: Option<u32>,
    thread_limit: Option<u32>,
    threads: Option<u32>,
    schedule: Option<&'static str>,
    dist_schedule: Option<&'static str>,
    features: Vec<Feature>,
}

/// `out` holds these, then a result for each variable, then one for each row, then a cell for each trip.
const ATOMIC: &str = "out[0]";
const LAST: &str = "out[1]";
const AUDIT: &str = "out[2]";
const CHAIN: &str = "out[3]";
const FIXED_RESULTS: u64 = 4;

impl Reduction {
    pub fn random(rng: &mut Rng) -> Self {
        use Form::*;
        let forms = [
            Combined,
            Combined,
            Combined,
            Combined,
            Combined,
            Combined,
            Simd,
            Split,
            TeamsLoop,
            TeamsDistribute,
            TwoLevel,
            Rows,
            Rows,
            Nested,
            ParallelFor,
            For,
            Parallel,
            Sections,
        ];
        let form = pick(rng, &forms);
        let inner =
            (form.has_two_levels() || one_in(rng, 3)).then(|| Loop::random(rng, &[0, 1, 3, 3, 31, 33, 70, 130]));
        let few = inner.is_some() || form == TeamsDistribute;
        Self {
            form,
            variables: (0..pick(rng, &[1, 1, 1, 2, 3])).map(|_| Variable::random(rng, false)).collect(),
            outer: Loop::random(
                rng,
                if few { &[0, 1, 2, 5, 9, 17, 34] } else { &[0, 1, 31, 33, 128, 257, 1000, 1025, 4099] },
            ),
            inner,
            teams: maybe(rng, 2, &TEAMS),
            thread_limit: maybe(rng, 2, &THREADS),
            threads: maybe(rng, 5, &THREADS),
            schedule: maybe(rng, 3, &SCHEDULES),
            dist_schedule: maybe(rng, 5, &["static", "static, 1", "static, 50"]),
            features: FEATURES.iter().filter(|(_, odds)| one_in(rng, *odds)).map(|&(feature, _)| feature).collect(),
        }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.add(|it| it.features.clear());
        steps.add(|it| (it.schedule, it.dist_schedule, it.teams, it.thread_limit, it.threads) = Default::default());
        steps.list(|it| &mut it.variables, Variable::simpler);
        steps.list(|it| &mut it.features, |_| Vec::new());
        steps.add(|it| it.form = Form::Combined);
        steps.add(|it| it.inner = None);
        steps.add(|it| it.schedule = None);
        steps.add(|it| it.dist_schedule = None);
        steps.add(|it| it.teams = None);
        steps.add(|it| it.thread_limit = None);
        steps.add(|it| it.threads = None);
        for outer in self.outer.simpler() {
            steps.add(|it| it.outer = outer);
        }
        for inner in self.inner.iter().flat_map(Loop::simpler) {
            steps.add(|it| it.inner = Some(inner));
        }
        steps.found
    }

    pub fn avoid_stock_faults(&mut self) {
        self.variables.iter_mut().for_each(Variable::avoid_stock_faults);
        // The host runtime hangs on `teams` in a deferred task.
        if self.form.has_teams() && self.has(Feature::Nowait) {
            self.features.retain(|&feature| feature != Feature::IfNoTarget);
        }
    }

    /// Whether the program has `feature`, and its form admits it.
    fn has(&self, feature: Feature) -> bool {
        let form = self.form;
        self.features.contains(&feature)
            && match feature {
                Feature::Collapse => self.inner.is_some() && !form.has_two_levels() && form != Form::Sections,
                Feature::Lastprivate => {
                    matches!(form, Form::Combined | Form::Simd | Form::ParallelFor) && self.trips() > 0
                }
                Feature::IfNoParallel => form.is_combined() || form == Form::Split || !form.has_teams(),
                Feature::TargetApart => !self.has(Feature::Lastprivate),
                Feature::IfNoTarget => !self.is_resident() && form != Form::Rows && !self.has(Feature::IfTrue),
                Feature::ThreadNumber => !matches!(form, Form::TeamsLoop | Form::Simd | Form::TeamsDistribute),
                Feature::Atomic => !matches!(form, Form::TeamsLoop),
                Feature::AliasingStore => form != Form::Sections,
                Feature::InFunction | Feature::SecondRegion => form.has_two_levels(),
                Feature::VirtualCall => self.has(Feature::Collapse),
                Feature::Ordered => {
                    matches!(form, Form::ParallelFor | Form::For | Form::Parallel) && self.inner.is_none()
                }
                _ => true,
            }
    }

    /// Whether the device constructs the variables, in a region of their own.
    fn is_resident(&self) -> bool {
        self.form != Form::Rows && (self.has(Feature::Present) || !self.variables.iter().all(Variable::is_mappable))
    }

    fn inner(&self) -> Option<Loop> {
        self.inner.or(self.form.has_two_levels().then_some(Loop::plain(1)))
    }

    fn trips(&self) -> u64 {
        self.outer.trips * self.inner().map_or(1, |inner| inner.trips)
    }

    fn first_row(&self) -> u64 {
        FIXED_RESULTS + self.variables.len() as u64
    }

    fn first_cell(&self) -> u64 {
        self.first_row() + if self.form == Form::Rows { self.outer.trips } else { 0 }
    }

    fn has_cells(&self) -> bool {
        self.has(Feature::Load) || self.has(Feature::AliasingStore)
    }

    fn each(&self, code: &mut Code, write: impl Fn(&Variable, &mut Code, usize)) {
        self.variables.iter().enumerate().for_each(|(id, variable)| write(variable, code, id));
    }

    fn names(&self) -> String {
        (0..self.variables.len()).map(|id| format!("v{id}")).collect::<Vec<_>>().join(", ")
    }

    pub fn source(&self) -> String {
        let mut code = Code::default();
        self.each(&mut code, Variable::define);
        if self.has(Feature::VirtualCall) {
            code.line("struct Step { virtual int of(int i, int j) const = 0; };");
            code.line("struct Same : Step { int of(int, int j) const override { return j; } };");
            code.line("struct Twice : Step { int of(int i, int j) const override { return j + 2 * i + 1; } };");
        }
        let count = self.first_cell() + if self.has_cells() { self.trips() + 1 } else { 0 };
        code.both_forms(count, |code| self.statements(code));
        code.text
    }

    fn statements(&self, code: &mut Code) {
        self.outer.declare(code, "i");
        self.inner().inspect(|inner| inner.declare(code, "j"));
        if self.has_cells() {
            code.line(format!("for (long k = {}; k < count; k++) out[k] = mix(k);", self.first_cell()));
        }
        if self.has(Feature::AliasingStore) {
            code.line("const long shift = opaque(0);");
        }
        if self.has(Feature::Firstprivate) {
            code.line("struct { int a; long b; } salt = {3, opaque(4)};");
        }
        if self.has(Feature::Lastprivate) {
            code.line("long last = -1;");
        }
        let digest = |variable: &Variable, code: &mut Code, id| {
            variable.digest(code, id, &format!("out[{}]", FIXED_RESULTS + id as u64))
        };
        if self.form == Form::Rows {
            self.construct(code);
        } else if self.is_resident() && !code.serial {
            let present = format!("map(alloc : {})", self.names());
            self.each(code, Variable::declare_raw);
            code.pragma(format!("target data {present}"));
            code.line("{");
            code.pragma(format!("target {present}"));
            code.line("{");
            self.each(code, |variable, code, id| variable.each(code, id, &format!("new (&@) T{id};")));
            self.each(code, Variable::start);
            code.line("}");
            self.construct(code);
            code.pragma(format!("target {present} map(out[:count])"));
            code.line("{");
            self.each(code, digest);
            self.each(code, |variable, code, id| variable.each(code, id, &format!("@.~T{id}();")));
            code.line("}");
            code.line("}");
        } else {
            self.each(code, Variable::declare);
            self.each(code, Variable::start);
            self.construct(code);
            self.each(code, digest);
        }
        if self.has(Feature::Lastprivate) {
            code.line(format!("{LAST} = last;"));
        }
        variable::audit(code, &self.variables, AUDIT);
    }

    /// The clauses of the `target` part.
    fn target_clauses(&self) -> String {
        let only = |wanted: bool, text: &str| if wanted { format!(" {text}") } else { String::new() };
        let uses_out = self.has_cells()
            || [Feature::Atomic, Feature::SecondRegion, Feature::Ordered].into_iter().any(|it| self.has(it))
            || self.form == Form::Rows;
        // A reduction clause on the target directive itself implies the map.
        let mapped = matches!(self.form, Form::For | Form::Sections)
            || ((self.has(Feature::TargetApart) || self.has(Feature::ExplicitMap)) && self.form != Form::Rows);
        [
            only(uses_out, "map(out[:count])"),
            only(mapped, &format!("map({})", self.names())),
            only(self.has(Feature::Lastprivate), "map(last) lastprivate(last)"),
            only(self.has(Feature::Firstprivate), "firstprivate(salt)"),
            only(self.has(Feature::IfTrue), "if(target : opaque(1))"),
            only(self.has(Feature::IfNoTarget), "if(target : opaque(0))"),
            only(self.has(Feature::Nowait), "nowait"),
        ]
        .concat()
    }

    fn construct(&self, code: &mut Code) {
        let (target, reduction) = (self.target_clauses(), variable::clauses(&self.variables, ""));
        let collapse = clause("collapse", self.has(Feature::Collapse).then_some(2));
        let threads = clause("num_threads", self.threads.or(self.thread_limit.filter(|_| !self.form.has_teams())));
        let (schedule, spread) = (clause("schedule", self.schedule), clause("dist_schedule", self.dist_schedule));
        let schedule = schedule + if self.has(Feature::Ordered) { " ordered" } else { "" };
        let nested = format!("parallel for{reduction}{schedule}{threads}");
        let threads =
            threads + &clause("if", self.has(Feature::IfNoParallel).then_some("parallel : i_first != i_first"));
        let shared = format!("{reduction}{spread}{schedule}{threads}{collapse}");
        let (first, second) = match self.form {
            Form::Combined | Form::Nested => (format!("teams distribute parallel for{shared}"), None),
            Form::Simd => (format!("teams distribute parallel for simd{shared}"), None),
            Form::Split => (format!("teams{reduction}"), Some(format!("distribute parallel for{shared}"))),
            Form::TeamsLoop => (format!("teams loop{reduction}{collapse}"), None),
            Form::TeamsDistribute | Form::TwoLevel => (format!("teams distribute{reduction}{spread}{collapse}"), None),
            Form::Rows => (format!("teams distribute{spread}"), None),
            Form::ParallelFor => (format!("parallel for{reduction}{schedule}{threads}{collapse}"), None),
            Form::For => (format!("parallel{threads}"), Some(format!("for{reduction}{schedule}{collapse}"))),
            Form::Parallel => (format!("parallel{reduction}{threads}"), Some(format!("for{schedule}{collapse}"))),
            Form::Sections => (format!("parallel{threads}"), Some(format!("sections{reduction}"))),
        };
        let first = first
            + &clause("num_teams", self.teams.filter(|_| self.form.has_teams()))
            + &clause("thread_limit", self.thread_limit.filter(|_| self.form.has_teams()));
        if self.has(Feature::TargetApart) {
            code.pragma(format!("target{target}"));
            code.pragma(first);
        } else {
            code.pragma(format!("target {first}{target}"));
        }
        second.inspect(|directive| code.pragma(directive));
        if self.form == Form::Sections {
            code.line("{");
            for _ in 0..2 {
                code.pragma("section");
                self.loops(code, &nested);
            }
            code.line("}");
        } else {
            self.loops(code, &nested);
        }
        if self.has(Feature::Nowait) {
            code.pragma("taskwait");
        }
    }

    fn loops(&self, code: &mut Code, inner_directive: &str) {
        self.outer.open(code, "i");
        let row = self.outer.ordinal("i");
        if self.form == Form::Rows {
            self.each(code, Variable::declare);
            self.each(code, Variable::start);
        }
        match self.inner() {
            Some(inner) => {
                if self.has(Feature::InFunction) {
                    code.line("[&] {");
                }
                if self.form.has_two_levels() {
                    code.pragma(inner_directive);
                }
                inner.open(code, "j");
                self.body(code, &format!("{row} * {} + {}", inner.trips, inner.ordinal("j")));
                code.line(if self.has(Feature::InFunction) { "} }();" } else { "}" });
                if self.has(Feature::SecondRegion) {
                    code.pragma("parallel for");
                    code.line("for (int m = 0; m < 40; m++) {");
                    code.pragma("atomic");
                    code.line(format!("{ATOMIC} += mix(m + {row}); }}"));
                }
            }
            None => self.body(code, &row),
        }
        if self.form == Form::Rows {
            self.each(code, |variable, code, id| {
                variable.digest(code, id, &format!("out[{} + {row}]", self.first_row()))
            });
        }
        code.line("}");
    }

    fn body(&self, code: &mut Code, trip: &str) {
        let cell = format!("out[{} + k]", self.first_cell());
        code.line(format!("const long k = {trip};"));
        code.line(match (self.has(Feature::Load), self.has(Feature::Call)) {
            (true, false) => format!("u64 h = {cell};"),
            (true, true) => format!("u64 h = mix_out_of_line({cell});"),
            (false, true) => "u64 h = mix_out_of_line(k);".to_owned(),
            (false, false) => "u64 h = mix(k);".to_owned(),
        });
        if self.has(Feature::Lastprivate) {
            code.line("last = k;");
        }
        if self.has(Feature::Firstprivate) {
            code.line("h += salt.a * salt.b;");
        }
        if let Some(inner) = self.inner.filter(|_| self.has(Feature::VirtualCall)) {
            let (row, column) = (self.outer.ordinal("i"), inner.ordinal("j"));
            code.line("Same same; Twice twice;");
            code.line(format!("h += ({row} & 1 ? static_cast<Step *>(&same) : &twice)->of({row}, {column});"));
        }
        if self.has(Feature::AliasingStore) {
            code.line(format!("{cell} += 9;"));
            code.line(format!("h ^= out[{} + k + shift] << 1;", self.first_cell()));
        }
        if self.has(Feature::ThreadNumber) && !code.serial {
            code.line(format!("h += {};", self.misplaced()));
        }
        if self.has(Feature::Continue) {
            code.line("if (h % 3 == 0) continue;");
        }
        if self.has(Feature::Atomic) {
            code.pragma("atomic");
            code.line(format!("{ATOMIC} += h;"));
        }
        if self.has(Feature::Ordered) {
            code.pragma("ordered");
            code.line(format!("{CHAIN} = {CHAIN} * 3 + k;"));
        }
        self.each(code, Variable::update);
    }

    /// A condition that holds only if trip `k` runs on a thread or team that its schedule rules out.
    fn misplaced(&self) -> String {
        let chunk = |schedule: Option<&'static str>| {
            let whole = self.inner.is_none() || self.has(Feature::Collapse);
            schedule.and_then(|schedule| schedule.strip_prefix("static, ")).filter(|_| whole)
        };
        match (self.form, chunk(self.schedule), chunk(self.dist_schedule)) {
            (Form::ParallelFor | Form::For | Form::Parallel, Some(chunk), _) => {
                format!("omp_get_thread_num() != k / {chunk} % omp_get_num_threads()")
            }
            (Form::Combined | Form::Split, _, Some(chunk)) => {
                format!("omp_get_team_num() != k / {chunk} % omp_get_num_teams()")
            }
            _ => {
                "omp_get_thread_num() >= omp_get_num_threads() || omp_get_team_num() >= omp_get_num_teams()".to_owned()
            }
        }
    }
}
