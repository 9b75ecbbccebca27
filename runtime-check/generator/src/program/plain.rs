//! Whole programs of loops with no reduction. Each kernel works on what the one before it has left on the device.

use fastrand::Rng;

use super::{Code, Steps, clause, maybe, one_in, pick};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Construct {
    Combined,
    CombinedSimd,
    TeamsLoop,
    TargetApart,
    /// `teams distribute` around a `parallel for`.
    Rows,
    Distribute,
    OneTeam,
    Serial,
    /// `teams` around `parallel` around `for`. The loop reads a parameter of the kernel, which this code has changed.
    Layers(Changer),
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Changer {
    Nobody,
    SequentialCode,
    EarlierRegion,
    FirstThread,
    EarlierLoop,
}

impl Changer {
    /// Also opens the two blocks around the loop.
    fn write(self, code: &mut Code) {
        let change_if = |code: &mut Code, changer: Self, directive: Option<&str>, test: &str| {
            if self == changer {
                directive.into_iter().for_each(|directive| code.pragma(directive));
                code.line(format!("{} salt += 7;", if code.serial { "" } else { test }));
            }
        };
        let (first_thread, once) = ("if (omp_get_thread_num() == 0)", "for (int k = 0; k < 1; k++)");
        code.line("{");
        change_if(code, Self::SequentialCode, None, "");
        change_if(code, Self::EarlierRegion, Some("parallel"), first_thread);
        code.pragma("parallel");
        code.line("{");
        change_if(code, Self::EarlierLoop, Some("for"), once);
        change_if(code, Self::FirstThread, None, first_thread);
        if self == Self::FirstThread {
            code.pragma("barrier");
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Extra {
    Last {
        is_mapped: bool,
    },
    Conditional,
    FirstTable(u32),
    /// A mapped section that starts at this element. If present, the device holds other values than the host.
    SmallTable {
        start: u32,
        is_present: bool,
    },
    /// A mapped table that the kernel changes, and that does not come back.
    Scratch,
    /// Two `firstprivate` structures: this many bytes, and then one that needs alignment.
    Packed(u32),
    /// A lambda from the host, with a pointer to the cells.
    Closure,
    Flag,
    Critical,
    Atomic,
    Lambda,
    Nested,
    Task,
    Alloca,
    Allocator,
    Wide,
}

const CELLS: u64 = 2400;
/// The results of each kernel that are not cells.
const SCALARS: u64 = 4;
const EXTENTS: [&[u64]; 8] = [&[1], &[37], &[700], &[2400], &[9, 31], &[60, 40], &[3, 1, 50], &[7, 11, 13]];
const SCHEDULES: [&str; 6] = ["static", "static, 1", "static, 3", "static, 1 << 25", "dynamic", "guided"];

#[derive(Debug, Clone, PartialEq)]
struct Kernel {
    construct: Construct,
    extents: &'static [u64],
    counter: &'static str,
    /// The first value and the step of each counter.
    start: u64,
    step: u64,
    has_constant_bounds: bool,
    schedule: Option<&'static str>,
    teams: Option<u32>,
    threads: Option<u32>,
    /// How often it is launched. What it reads from the host changes every fourth time.
    rounds: u32,
    extras: Vec<Extra>,
}

impl Kernel {
    fn random(rng: &mut Rng) -> Self {
        use {Changer::*, Construct::*, Extra::*};
        let layers = Layers(pick(rng, &[Nobody, SequentialCode, EarlierRegion, FirstThread, EarlierLoop]));
        let table = SmallTable { start: pick(rng, &[0, 5]), is_present: one_in(rng, 3) };
        let (last, first) = (Last { is_mapped: rng.bool() }, FirstTable(pick(rng, &[3, 2000])));
        let all =
            [last, Conditional, first, table, Flag, Critical, Atomic, Lambda, Nested, Task, Alloca, Allocator, Wide];
        let all = all.into_iter().chain([Scratch, Packed(pick(rng, &[5, 12, 28])), Closure]);
        let constructs = [
            Combined,
            Combined,
            Combined,
            CombinedSimd,
            TeamsLoop,
            TargetApart,
            Rows,
            Rows,
            Distribute,
            OneTeam,
            OneTeam,
            Serial,
            layers,
            layers,
        ];
        Self {
            construct: pick(rng, &constructs),
            extents: pick(rng, &EXTENTS),
            counter: pick(rng, &["int", "int", "long", "unsigned", "u64"]),
            start: pick(rng, &[0, 0, 1, 1000]),
            step: pick(rng, &[1, 1, 3]),
            has_constant_bounds: one_in(rng, 4),
            schedule: maybe(rng, 3, &SCHEDULES),
            teams: maybe(rng, 3, &[1, 2, 5]),
            threads: maybe(rng, 3, &[1, 2, 20, 33, 64]),
            rounds: pick(rng, &[1, 1, 6]),
            extras: all.filter(|_| one_in(rng, 5)).collect(),
        }
    }

    fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.add(|it| it.extras.clear());
        steps.list(|it| &mut it.extras, |_| Vec::new());
        steps.add(|it| it.construct = Construct::Combined);
        steps.add(|it| it.extents = EXTENTS[1]);
        steps.add(|it| (it.counter, it.start, it.step) = ("int", 0, 1));
        steps.add(|it| it.schedule = None);
        steps.add(|it| it.rounds = 1);
        steps.add(|it| it.teams = None);
        steps.add(|it| it.threads = None);
        steps.found
    }

    /// Those that OpenMP allows in the construct.
    fn extras(&self) -> impl Iterator<Item = Extra> {
        use {Construct::*, Extra::*};
        self.extras.iter().copied().filter(|extra| match (extra, self.construct) {
            (Scratch, construct) => construct == Serial,
            (Conditional, construct) => construct == OneTeam,
            // A critical section excludes only the threads of one team.
            (Critical, construct) => matches!(construct, OneTeam | Serial),
            (Last { .. }, construct) => !matches!(construct, TeamsLoop | Rows | Serial | TargetApart | Layers(_)),
            (Atomic | Task | Allocator, TeamsLoop) | (Nested | Task, CombinedSimd) => false,
            _ => true,
        })
    }

    fn write(&self, code: &mut Code, results: u64) {
        code.line(format!("for (int round = 0; round < {}; round++) {{", self.rounds));
        code.line("u64 last = 1, found = 2, flag = 3, total = 4, salt = 5;");
        let mut clauses = String::new();
        for extra in self.extras() {
            clauses += &extra.declare(code);
        }
        for (level, extent) in self.extents.iter().enumerate() {
            let end = format!("{}", self.start + self.step * extent);
            let end = if self.has_constant_bounds { end } else { format!("opaque({end})") };
            code.line(format!("const {} end{level} = {end};", self.counter));
        }
        self.write_loops(code, &clauses);
        self.extras().for_each(|extra| extra.finish(code));
        for (at, name) in (results..).zip(["last", "found", "flag", "total"]) {
            code.line(format!("out[{at}] = {name};"));
        }
        code.line("}");
    }

    fn write_loops(&self, code: &mut Code, clauses: &str) {
        use Construct::*;
        let shape = clause("num_teams", self.teams) + &clause("thread_limit", self.threads);
        let schedule = clause("schedule", self.schedule);
        let collapse = |depth: usize| clause("collapse", Some(depth).filter(|&depth| depth > 1));
        let all = collapse(self.extents.len());
        match self.construct {
            Combined => code.pragma(format!("target teams distribute parallel for{shape}{schedule}{all}{clauses}")),
            CombinedSimd => {
                code.pragma(format!("target teams distribute parallel for simd{shape}{schedule}{all}{clauses}"))
            }
            TeamsLoop => code.pragma(format!("target teams loop{shape}{all}{clauses}")),
            Distribute => code.pragma(format!("target teams distribute{shape}{all}{clauses}")),
            Rows => code.pragma(format!("target teams distribute{shape}{clauses}")),
            OneTeam => {
                code.pragma(format!(
                    "target parallel for{}{schedule}{all}{clauses}",
                    clause("num_threads", self.threads)
                ));
            }
            Serial => code.pragma(format!("target{clauses}")),
            Layers(changer) => {
                code.pragma(format!("target teams num_teams(1){}{clauses}", clause("thread_limit", self.threads)));
                changer.write(code);
                code.pragma(format!("for{schedule}{all}"));
            }
            TargetApart => {
                code.pragma(format!("target{clauses}"));
                code.pragma(format!("teams distribute parallel for{shape}{schedule}{all}"));
            }
        }
        let mut cell = "0".to_owned();
        for (level, extent) in self.extents.iter().enumerate() {
            let Self { counter, start, step, .. } = self;
            if level == 1 && self.construct == Rows {
                code.pragma(format!("parallel for{schedule}{}", collapse(self.extents.len() - 1)));
            }
            code.line(format!("for ({counter} i{level} = {start}; i{level} < end{level}; i{level} += {step}) {{"));
            cell = format!("({cell}) * {extent} + (i{level} - {start}) / {step}");
        }
        code.line(format!("const long cell = {cell};"));
        code.line("u64 h = mix(cells[cell] + cell + salt);");
        self.extras().for_each(|extra| extra.write(code));
        code.line("cells[cell] = h;");
        let blocks = self.extents.len() + if matches!(self.construct, Layers(_)) { 2 } else { 0 };
        (0..blocks).for_each(|_| code.line("}"));
    }
}

impl Extra {
    /// Gives its clauses.
    fn declare(self, code: &mut Code) -> String {
        match self {
            Self::Last { is_mapped } => format!(" lastprivate(last){}", if is_mapped { " map(last)" } else { "" }),
            Self::Conditional => " lastprivate(conditional : found)".into(),
            Self::FirstTable(length) => {
                code.line(format!("struct {{ int at[{length}]; }} first;"));
                code.line(format!("for (int k = 0; k < {length}; k++) first.at[k] = 3 * k;"));
                " firstprivate(first)".into()
            }
            Self::SmallTable { start, is_present } => {
                code.line("u64 entries[16], *table = entries;");
                code.line("for (int k = 0; k < 16; k++) table[k] = mix(k) + round / 4;");
                if is_present && !code.serial {
                    code.pragma("target enter data map(to : table[0 : 16])");
                    code.line("for (int k = 0; k < 16; k++) table[k] = 0;");
                }
                format!(" map(to : table[{start} : 8])")
            }
            Self::Scratch => {
                code.line("u64 scratch[2] = {1, 2};");
                " map(to : scratch)".into()
            }
            Self::Packed(bytes) => {
                code.line(format!("struct {{ char at[{bytes}]; }} odd = {{{{1, 2, char(round / 4)}}}};"));
                code.line("struct alignas(16) { u64 before; struct { u64 low, high; } it; } holder = {0, {3, 4}};");
                code.line("auto &pair = holder.it;");
                " firstprivate(odd, pair)".into()
            }
            Self::Closure => {
                code.line("const auto old = [cells, more = round / 4](long at) { return cells[at] + more; };");
                String::new()
            }
            Self::Flag => " map(flag)".into(),
            Self::Atomic => " map(total)".into(),
            _ => String::new(),
        }
    }

    fn finish(self, code: &mut Code) {
        if let Self::SmallTable { is_present: true, .. } = self {
            code.pragma("target exit data map(release : table[0 : 16])");
        }
    }

    fn write(self, code: &mut Code) {
        match self {
            Self::Last { .. } => code.line("last = h;"),
            Self::Conditional => code.line("if (h % 64 == 0) found = h;"),
            Self::FirstTable(length) => code.line(format!("h += first.at[cell % {length}];")),
            Self::SmallTable { start, .. } => {
                code.line(format!("for (int k = 0; k < 2; k++) h += table[{start} + (cell + k) % 8];"))
            }
            Self::Scratch => code.line("h += scratch[cell % 2]++;"),
            Self::Packed(_) => code.line("h += odd.at[cell % 3] + pair.high;"),
            Self::Closure => code.line("h += old(cell);"),
            Self::Flag => code.line("if (cell == 30) flag += h;"),
            Self::Critical => {
                code.pragma("critical(merge)");
                code.line(format!("cells[{CELLS}] += h;"));
            }
            Self::Atomic => {
                code.pragma("atomic");
                code.line("total += h;");
            }
            Self::Lambda => code.line("[&](u64 more) { h = mix_out_of_line(h + more); }(cell);"),
            Self::Nested => {
                code.line("u64 parts[3];");
                code.pragma("parallel for");
                code.line("for (int k = 0; k < 3; k++) parts[k] = mix(h + k);");
                code.line("h = parts[0] + parts[2];");
            }
            Self::Task => {
                code.pragma("task shared(h)");
                code.line("h = mix(h);");
                code.pragma("taskwait");
            }
            Self::Alloca => code.line("h = through_stack(h, 1 + cell % 5);"),
            Self::Allocator => {
                code.line("u64 *block = static_cast<u64 *>(omp_calloc(2, sizeof(u64), omp_default_mem_alloc));");
                code.line("h += block[1] + 1;");
                code.line("omp_free(block, omp_default_mem_alloc);");
            }
            Self::Wide => code.line("h += u64(__int128(double(__int128(long(h)) * 77777)) >> 20);"),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Plain {
    kernels: Vec<Kernel>,
}

impl Plain {
    pub fn random(rng: &mut Rng) -> Self {
        Self { kernels: (0..rng.u32(1..4)).map(|_| Kernel::random(rng)).collect() }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.list(|it| &mut it.kernels, Kernel::simpler);
        steps.found
    }

    pub fn weight(&self) -> u16 {
        self.kernels.len() as u16
    }

    pub fn source(&self) -> String {
        let mut code = Code::default();
        if self.kernels.iter().any(|kernel| kernel.extras.contains(&Extra::Alloca)) {
            code.line("inline u64 through_stack(u64 h, int length) {");
            code.line("u64 *work = static_cast<u64 *>(__builtin_alloca(length * sizeof(u64)));");
            code.line("for (int k = 0; k < length; k++) work[k] = mix(h + k);");
            code.line("return work[h % length];");
            code.line("}");
        }
        // The cell after the last is for critical sections.
        let mapped = CELLS + 1;
        code.both_forms(mapped + SCALARS * self.kernels.len() as u64, |code| {
            code.line("u64 *cells = out;");
            code.pragma(format!("target data map(cells[0 : {mapped}])"));
            code.line("{");
            for (number, kernel) in (0..).zip(&self.kernels) {
                kernel.write(code, mapped + SCALARS * number);
            }
            code.line("}");
        });
        code.text
    }
}
