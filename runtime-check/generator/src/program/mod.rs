//! Random programs as plain descriptions, which can be simplified and written as C++.
//!
//! Every description is valid: the writers leave out what does not apply, such as a `schedule` with no worksharing
//! loop. So any field can be drawn or simplified without regard to the others.

mod bins;
mod by_value;
mod casts;
mod copies;
mod cursors;
mod episodes;
mod helpers;
mod hierarchy;
mod kernels;
mod loops;
mod members;
mod object;
mod plain;
mod pointers;
mod reduction;
mod rows;
mod scan;
mod schedule;
mod sections;
mod sequential;
mod shared;
mod variable;
mod whole;

use fastrand::Rng;

use bins::Bins;
use copies::Copies;
use cursors::Cursors;
use hierarchy::Hierarchy;
use kernels::Kernels;
use members::Members;
use plain::Plain;
use pointers::Pointers;
use reduction::Reduction;
use rows::Rows;
use scan::Scan;
use schedule::Schedule;
use sections::Sections;
use sequential::Sequential;
use shared::Shared;
use whole::Whole;

pub const FAMILIES: [&str; 17] = [
    "reduction",
    "scan",
    "hierarchy",
    "kernels",
    "schedule",
    "copies",
    "pointers",
    "bins",
    "rows",
    "shared",
    "sections",
    "tasks",
    "plain",
    "whole",
    "members",
    "cursors",
    "sequential",
];

const UNOPTIMISED: [&str; 3] = ["-O0", "-O0", "-O0 -g"];
const OPTIMISED: [&str; 8] = ["-O1", "-O2 -g", "-O3", "-O3", "-O3", "-O3 -foffload-lto", "-Os", "-Oz"];
const CUDA_LEVELS: [&str; 4] = ["-O0 -g", "-O1", "-O3", "-Oz"];

/// How a program is compiled. Programs that agree on it can share a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Build {
    pub cuda: bool,
    pub level: &'static str,
}

impl Build {
    pub fn extension(self) -> &'static str {
        if self.cuda { "cu" } else { "cpp" }
    }

    /// The flags besides the level. Some OpenMP programs use `consteval`.
    pub fn flags(self) -> &'static str {
        if self.cuda { "-w" } else { "-w -std=c++20" }
    }
}

#[derive(Debug, Clone, PartialEq)]
enum Kind {
    Reduction(Reduction),
    Scan(Scan),
    Hierarchy(Hierarchy),
    Kernels(Kernels),
    Schedule(Schedule),
    Copies(Copies),
    Pointers(Pointers),
    Bins(Bins),
    Rows(Rows),
    Shared(Shared),
    Sections(Sections),
    Plain(Plain),
    Whole(Whole),
    Members(Members),
    Cursors(Cursors),
    Sequential(Sequential),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Program {
    pub seed: u64,
    pub build: Build,
    kind: Kind,
}

impl Program {
    pub fn new(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let kind = match rng.u32(0..100) {
            0..10 => Kind::Plain(Plain::random(rng)),
            10..12 => Kind::Cursors(Cursors::random(rng)),
            12..14 => Kind::Sequential(Sequential::random(rng)),
            14..17 => Kind::Members(Members::random(rng)),
            17..28 => Kind::Reduction(Reduction::random(rng)),
            28..36 => Kind::Sections(Sections::random(rng)),
            36..40 => Kind::Sections(Sections::random_tasks(rng)),
            40..46 => Kind::Scan(Scan::random(rng)),
            46..50 => Kind::Whole(Whole::random(rng)),
            50..54 => Kind::Hierarchy(Hierarchy::random(rng)),
            54..64 => Kind::Kernels(Kernels::random(rng)),
            64..73 => Kind::Schedule(Schedule::random(rng)),
            73..78 => Kind::Rows(Rows::random(rng)),
            78..85 => Kind::Copies(Copies::random(rng)),
            85..90 => Kind::Bins(Bins::random(rng)),
            90..94 => Kind::Pointers(Pointers::random(rng)),
            _ => Kind::Shared(Shared::random(rng)),
        };
        let cuda = matches!(kind, Kind::Hierarchy(_)) && rng.bool();
        // Unoptimised builds cost a third as much, and the passes run before the optimiser. But only in optimised code
        // do they batch loops and start regions themselves.
        let odds =
            if matches!(kind, Kind::Kernels(_) | Kind::Schedule(_) | Kind::Plain(_) | Kind::Bins(_) | Kind::Whole(_)) {
                6
            } else {
                2
            };
        let odds = if matches!(kind, Kind::Rows(_) | Kind::Cursors(_) | Kind::Sequential(_)) { 20 } else { odds };
        let levels: &[_] = match (cuda, one_in(rng, odds)) {
            (true, _) => &CUDA_LEVELS,
            (false, true) => &UNOPTIMISED,
            (false, false) => &OPTIMISED,
        };
        let level = pick(rng, levels);
        Self { seed, build: Build { cuda, level }, kind }
    }

    /// Takes out what stock clang gets wrong for reasons that the plugin does not address; see docs/clang-faults.md.
    pub fn without_stock_faults(mut self) -> Self {
        match &mut self.kind {
            Kind::Reduction(reduction) => reduction.avoid_stock_faults(),
            Kind::Scan(scan) => scan.avoid_stock_faults(),
            Kind::Whole(whole) => whole.avoid_stock_faults(),
            _ => {}
        }
        self
    }

    pub fn family(&self) -> &'static str {
        match self.kind {
            Kind::Reduction(_) => "reduction",
            Kind::Scan(_) => "scan",
            Kind::Hierarchy(_) => "hierarchy",
            Kind::Kernels(_) => "kernels",
            Kind::Schedule(_) => "schedule",
            Kind::Copies(_) => "copies",
            Kind::Pointers(_) => "pointers",
            Kind::Bins(_) => "bins",
            Kind::Rows(_) => "rows",
            Kind::Shared(_) => "shared",
            Kind::Sections(ref sections) if sections.has_tasks() => "tasks",
            Kind::Sections(_) => "sections",
            Kind::Plain(_) => "plain",
            Kind::Whole(_) => "whole",
            Kind::Members(_) => "members",
            Kind::Cursors(_) => "cursors",
            Kind::Sequential(_) => "sequential",
        }
    }

    /// How many simple programs this one counts as, when a file is filled.
    pub fn weight(&self) -> u16 {
        match &self.kind {
            Kind::Kernels(kernels) => kernels.weight(),
            Kind::Plain(plain) => plain.weight(),
            _ => 1,
        }
    }

    /// Where an indirect call survives, the linker charges a kernel for the shared memory of the file's other regions.
    pub fn can_share_file(&self, other: &Self) -> bool {
        !matches!((&self.kind, &other.kind), (Kind::Shared(_), Kind::Shared(_)))
    }

    /// The programs that are one step simpler, the boldest steps first.
    pub fn simpler(&self) -> Vec<Self> {
        let kinds: Vec<_> = match &self.kind {
            Kind::Reduction(reduction) => reduction.simpler().into_iter().map(Kind::Reduction).collect(),
            Kind::Scan(scan) => scan.simpler().into_iter().map(Kind::Scan).collect(),
            Kind::Hierarchy(hierarchy) => hierarchy.simpler().into_iter().map(Kind::Hierarchy).collect(),
            Kind::Kernels(kernels) => kernels.simpler().into_iter().map(Kind::Kernels).collect(),
            Kind::Schedule(schedule) => schedule.simpler().into_iter().map(Kind::Schedule).collect(),
            Kind::Copies(copies) => copies.simpler().into_iter().map(Kind::Copies).collect(),
            Kind::Pointers(pointers) => pointers.simpler().into_iter().map(Kind::Pointers).collect(),
            Kind::Bins(bins) => bins.simpler().into_iter().map(Kind::Bins).collect(),
            Kind::Rows(rows) => rows.simpler().into_iter().map(Kind::Rows).collect(),
            Kind::Shared(shared) => shared.simpler().into_iter().map(Kind::Shared).collect(),
            Kind::Sections(sections) => sections.simpler().into_iter().map(Kind::Sections).collect(),
            Kind::Plain(plain) => plain.simpler().into_iter().map(Kind::Plain).collect(),
            Kind::Whole(whole) => whole.simpler().into_iter().map(Kind::Whole).collect(),
            Kind::Members(members) => members.simpler().into_iter().map(Kind::Members).collect(),
            Kind::Cursors(cursors) => cursors.simpler().into_iter().map(Kind::Cursors).collect(),
            Kind::Sequential(code) => code.simpler().into_iter().map(Kind::Sequential).collect(),
        };
        kinds.into_iter().map(|kind| Self { kind, ..*self }).collect()
    }

    /// Defines `count`, `compute` and `serial` in a namespace of the program's own.
    pub fn source(&self) -> String {
        let body = match &self.kind {
            Kind::Reduction(reduction) => reduction.source(),
            Kind::Scan(scan) => scan.source(),
            Kind::Hierarchy(hierarchy) => hierarchy.source(self.build.cuda),
            Kind::Kernels(kernels) => kernels.source(),
            Kind::Schedule(schedule) => schedule.source(),
            Kind::Copies(copies) => copies.source(),
            Kind::Pointers(pointers) => pointers.source(),
            Kind::Bins(bins) => bins.source(),
            Kind::Rows(rows) => rows.source(),
            Kind::Shared(shared) => shared.source(),
            Kind::Sections(sections) => sections.source(),
            Kind::Plain(plain) => plain.source(),
            Kind::Whole(whole) => whole.source(),
            Kind::Members(members) => members.source(),
            Kind::Cursors(cursors) => cursors.source(),
            Kind::Sequential(code) => code.source(),
        };
        format!("namespace p{} {{\n{body}}}\n", self.seed)
    }
}

/// A self-checking file that holds `programs`, which share one [`Build`].
pub fn unit(programs: &[Program]) -> String {
    let mut code = Code::default();
    code.line("// Written by warpfold-generate.");
    code.line(format!("// warpfold-check: levels \"{}\"", programs[0].build.level));
    code.line(format!("// warpfold-check: flags {}", programs[0].build.flags()));
    // The driver cannot work out the stack of a recursion, and the objects passed by value may need more than its 1 KiB.
    if programs.iter().any(|program| matches!(program.kind, Kind::Hierarchy(_))) {
        code.line("// warpfold-check: env LIBOMPTARGET_STACK_SIZE=4096");
    }
    code.text.push_str(include_str!("prelude.h"));
    if programs.iter().any(|program| matches!(program.kind, Kind::Schedule(_))) {
        code.text.extend(["\n", include_str!("schedule.h")]);
    }
    if programs.iter().any(|program| matches!(program.kind, Kind::Bins(_))) {
        code.line("#include <algorithm>");
    }
    for program in programs {
        code.text.extend(["\n", &program.source()]);
    }
    code.line("");
    code.line("int main(int argc, char **argv) {");
    code.line("int wrong = 0;");
    for Program { seed, .. } in programs {
        code.line(format!("if (chosen({seed}, argc, argv)) wrong += verdict({seed}, p{seed}::count, p{seed}::compute, p{seed}::serial);"));
    }
    code.line("return wrong != 0;");
    code.line("}");
    code.text
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.u32(..choices.len() as u32) as usize]
}

fn one_in(rng: &mut Rng, odds: u32) -> bool {
    rng.u32(..odds) == 0
}

fn maybe<T: Copy>(rng: &mut Rng, odds: u32, choices: &[T]) -> Option<T> {
    one_in(rng, odds).then(|| pick(rng, choices))
}

/// Collects the changed copies of a description.
struct Steps<'a, T> {
    original: &'a T,
    found: Vec<T>,
}

impl<'a, T: Clone + PartialEq> Steps<'a, T> {
    fn of(original: &'a T) -> Self {
        Self { original, found: Vec::new() }
    }

    fn add(&mut self, change: impl FnOnce(&mut T)) {
        let mut copy = self.original.clone();
        change(&mut copy);
        if copy != *self.original {
            self.found.push(copy);
        }
    }

    /// Drops each of a list's items, keeping one, and simplifies each.
    fn list<I>(&mut self, list: impl Fn(&mut T) -> &mut Vec<I>, simpler: impl Fn(&I) -> Vec<I>) {
        let items = std::mem::take(list(&mut self.original.clone()));
        for index in (0..items.len()).filter(|_| items.len() > 1) {
            self.add(|copy| _ = list(copy).remove(index));
        }
        for (index, item) in items.iter().enumerate() {
            for item in simpler(item) {
                self.add(|copy| list(copy)[index] = item);
            }
        }
    }
}

/// C++ text, indented by its braces. The serial form of a computation is the same text less its directives.
#[derive(Default)]
struct Code {
    text: String,
    depth: usize,
    serial: bool,
}

impl Code {
    fn line(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.depth -= usize::from(line.starts_with('}'));
        self.text.extend(["  ".repeat(self.depth).as_str(), line, "\n"]);
        self.depth += usize::from(line.ends_with('{'));
    }

    fn pragma(&mut self, directive: impl AsRef<str>) {
        if !self.serial {
            self.text.extend(["#pragma omp ", directive.as_ref(), "\n"]);
        }
    }

    /// Writes `compute` and `serial` from one description of their statements.
    fn both_forms(&mut self, count: u64, statements: impl Fn(&mut Self)) {
        self.line(format!("constexpr long count = {count};"));
        for (name, serial) in [("compute", false), ("serial", true)] {
            self.serial = serial;
            self.line(format!("void {name}(u64 *out) {{"));
            statements(self);
            self.line("}");
        }
    }
}

/// ` name(value)`, or nothing.
fn clause(name: &str, value: Option<impl std::fmt::Display>) -> String {
    value.map(|value| format!(" {name}({value})")).unwrap_or_default()
}
