//! Programs of several kernels that share helpers. LLVM changes a helper for one kernel's sake, and the others run it.

use fastrand::Rng;

use super::episodes::Episode;
use super::helpers::{Helper, Work, thread_number};
use super::{Code, Steps, clause, maybe, one_in, pick};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Form {
    /// `teams distribute` over the rows, in generic mode.
    Rows,
    /// One thread goes through the rows, in generic mode.
    Serial,
    /// `teams distribute parallel for` over the rows, in SPMD mode.
    Combined,
    /// `parallel for` over the rows, in SPMD mode.
    ParallelFor,
}

/// What a kernel does for each row. The numbers choose helpers.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Step {
    /// The helper stores to a variable that regions read.
    ToLocal(usize),
    /// The helper stores to mapped memory.
    ToCell(usize),
    Region(Work, Option<usize>),
    /// A `parallel` region calls a function with a `for` in it.
    Orphan(Work),
    /// A function takes a lambda by value, and reduces its results in a region.
    ByValue,
    Episode(Episode),
}

impl Step {
    fn is_region(self) -> bool {
        matches!(self, Self::Region(..) | Self::Orphan(_) | Self::ByValue | Self::Episode(_))
    }
}

#[derive(Debug, Clone, PartialEq)]
struct Kernel {
    form: Form,
    steps: Vec<Step>,
    /// The rows' results are reduced too.
    totals: bool,
    teams: Option<u32>,
    thread_limit: Option<u32>,
    /// The `num_threads` and `if` clauses of the regions that a row starts, and the size of their teams if OpenMP fixes it.
    region_clauses: Option<(&'static str, Option<&'static str>)>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Kernels {
    helpers: Vec<Helper>,
    kernels: Vec<Kernel>,
    /// The helper that the orphaned loops call.
    orphans_call: Option<usize>,
    rows: u64,
    columns: u64,
}

const REGION_CLAUSES: [(&str, Option<&str>); 4] = [
    ("num_threads(8)", Some("8")),
    ("num_threads(33 + row)", Some("33 + row")),
    ("num_threads(8) if(row % 2)", Some("row % 2 ? 8 : 1")),
    ("if(row % 2 == 0)", None),
];
const CHOICES: [usize; 6] = [0, 1, 2, 3, 4, 5];

impl Kernel {
    fn random(rng: &mut Rng, work: &[Work]) -> Self {
        use Form::*;
        let call = |rng: &mut Rng| pick(rng, &[Step::ToLocal, Step::ToLocal, Step::ToCell])(pick(rng, &CHOICES));
        let region = |rng: &mut Rng| match one_in(rng, 6) {
            // Clang refuses an orphaned scan.
            true => Step::Orphan(if pick(rng, work) == Work::Stores { Work::Stores } else { Work::Reduces }),
            false => Step::Region(pick(rng, work), maybe(rng, 3, &CHOICES)),
        };
        let form = pick(rng, &[Rows, Rows, Rows, Rows, Rows, Serial, Combined, ParallelFor]);
        let mut steps = vec![call(rng)];
        if matches!(form, Rows | Serial) || one_in(rng, 4) {
            steps.push(region(rng));
        }
        steps.extend(one_in(rng, 3).then(|| call(rng)));
        steps.extend(one_in(rng, 8).then(|| region(rng)));
        steps.extend((work != [Work::Stores] && one_in(rng, 4)).then_some(Step::ByValue));
        if work != [Work::Stores] && rng.bool() {
            steps.insert(rng.usize(..=steps.len()), Step::Episode(Episode::random(rng)));
        }
        Self {
            form,
            steps,
            totals: work != [Work::Stores] && (one_in(rng, 4) || matches!(form, Combined | ParallelFor)),
            teams: maybe(rng, 3, &[1, 2, 3]),
            thread_limit: maybe(rng, 4, &[64, 96, 128]),
            region_clauses: maybe(rng, 2, &REGION_CLAUSES),
        }
    }

    fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.list(
            |it| &mut it.steps,
            |step| match *step {
                Step::Region(work, _) | Step::Orphan(work) => vec![Step::Region(work, None)],
                Step::ToLocal(_) | Step::ToCell(_) | Step::ByValue | Step::Episode(_) => Vec::new(),
            },
        );
        steps.add(|it| it.totals = false);
        steps.add(|it| it.region_clauses = None);
        steps.add(|it| it.form = Form::Rows);
        steps.add(|it| (it.teams, it.thread_limit) = (None, None));
        steps.found
    }

    /// Whether the code of a row is in a region.
    fn is_parallel(&self) -> bool {
        matches!(self.form, Form::Combined | Form::ParallelFor)
    }

    fn directive(&self) -> String {
        let shape = clause("num_teams", self.teams) + &clause("thread_limit", self.thread_limit);
        let total = clause("reduction", self.totals.then_some("+ : total"));
        match self.form {
            Form::Rows => format!("target teams distribute{shape}{total}"),
            Form::Serial => "target".to_owned(),
            Form::Combined => format!("target teams distribute parallel for{shape}{total}"),
            Form::ParallelFor => format!("target parallel for{}{total}", clause("num_threads", self.thread_limit)),
        }
    }
}

impl Kernels {
    pub fn random(rng: &mut Rng) -> Self {
        use Work::*;
        let kinds: [&[Work]; 4] = [&[Stores], &[Reduces, Reduces, Scans], &[Stores], &[Stores, Reduces, Scans]];
        let count = pick(rng, &[2, 2, 2, 3, 3, 4]);
        let mut kernels: Vec<_> = kinds[..count].iter().map(|work| Kernel::random(rng, work)).collect();
        rng.shuffle(&mut kernels);
        Self {
            helpers: (0..pick(rng, &[1, 2, 2, 3])).map(|_| Helper::random(rng)).collect(),
            kernels,
            orphans_call: maybe(rng, 2, &CHOICES),
            rows: pick(rng, &[1, 3, 5]),
            columns: pick(rng, &[3, 33, 100, 140]),
        }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.list(|it| &mut it.kernels, Kernel::simpler);
        steps.list(|it| &mut it.helpers, Helper::simpler);
        steps.add(|it| it.orphans_call = None);
        steps.add(|it| it.rows = 1);
        steps.add(|it| it.columns = 3);
        steps.found
    }

    /// Nested regions are what LLVM's OpenMP optimiser is slowest at.
    pub fn weight(&self) -> u16 {
        let nests = |kernel: &Kernel| kernel.is_parallel() && kernel.steps.iter().any(|step| step.is_region());
        if self.helpers.iter().any(|helper| helper.regions().next().is_some()) || self.kernels.iter().any(nests) {
            5
        } else {
            2
        }
    }

    /// `out` holds, for each kernel, its total and then its rows. A row ends in a cell for the sequential code.
    pub fn source(&self) -> String {
        let mut code = Code::default();
        for (space, serial) in [("offloaded", false), ("plain", true)] {
            code.serial = serial;
            code.line(format!("namespace {space} {{"));
            self.define(&mut code);
            code.line("}");
        }
        let each = 1 + self.rows * (self.columns + 1);
        code.both_forms(each * self.kernels.len() as u64, |code| {
            code.line(format!("using namespace {};", if code.serial { "plain" } else { "offloaded" }));
            for (id, kernel) in (0..).zip(&self.kernels) {
                self.launch(code, kernel, id * each);
            }
        });
        code.text
    }

    fn define(&self, code: &mut Code) {
        code.pragma("begin declare target");
        self.helpers.iter().enumerate().for_each(|(id, helper)| helper.define(code, id));
        for work in [Work::Stores, Work::Reduces] {
            if self.kernels.iter().any(|kernel| kernel.steps.contains(&Step::Orphan(work))) {
                code.line(format!("void orphan{work:?}(u64 w, u64 *cells, u64 *sum) {{"));
                self.share_columns(code, "for", work, self.orphans_call);
                code.line("}");
            }
        }
        if self.kernels.iter().any(|kernel| kernel.steps.contains(&Step::ByValue)) {
            code.line("template <class F> u64 byValue(F f) {");
            code.line("u64 sum = 0;");
            Work::Reduces.write(code, "parallel for", self.columns, "", |code| code.line("u64 t = f(j);"));
            code.line("return sum;");
            code.line("}");
        }
        use Episode::*;
        for episode in [Recursion, BehindPointer, ChosenInRegion, PrivateGlobals, RegionInCallee] {
            if self.kernels.iter().any(|kernel| kernel.steps.contains(&Step::Episode(episode))) {
                episode.define(code);
            }
        }
        code.pragma("end declare target");
    }

    fn call(&self, choice: usize, arguments: &str) -> String {
        format!("f{}({arguments});", choice % self.helpers.len())
    }

    fn share_columns(&self, code: &mut Code, directive: &str, work: Work, helper: Option<usize>) {
        work.write(code, directive, self.columns, "cells[j]", |code| {
            code.line("u64 t = w * (j + 1);");
            helper.inspect(|&helper| code.line(self.call(helper, &format!("t, {}, &t", thread_number(code)))));
        });
    }

    fn launch(&self, code: &mut Code, kernel: &Kernel, first: u64) {
        let me = if kernel.is_parallel() { thread_number(code) } else { "0" };
        let last = format!("cells[{}]", self.columns);
        let (clauses, team) = kernel.region_clauses.filter(|_| !kernel.is_parallel()).unwrap_or_default();
        let parallel_for = format!("parallel for {clauses}");
        code.line("{");
        code.line("u64 total = 1;");
        code.line("const u64 values[] = {3, 14, 159, 2653}, *table = values;");
        code.pragma(format!(
            "{} map(out[:count]) map(to : table[:4]){}",
            kernel.directive(),
            clause("map", kernel.totals.then_some("total"))
        ));
        code.line(format!("for (int row = 0; row < {}; row++) {{", self.rows));
        code.line(format!("u64 *cells = out + {} + row * {};", first + 1, self.columns + 1));
        code.line(format!("u64 w = row + {first}, sum = 0;"));
        for &step in &kernel.steps {
            match step {
                Step::ToLocal(helper) => code.line(self.call(helper, &format!("w + sum, {me}, &w"))),
                Step::ToCell(helper) => code.line(self.call(helper, &format!("w + sum, {me}, &{last}"))),
                Step::Region(work, helper) => self.share_columns(code, parallel_for.trim_end(), work, helper),
                Step::ByValue => code.line("sum += byValue([w, &sum](int j) { return w * j + sum; });"),
                Step::Episode(episode) => episode.write(code, parallel_for.trim_end(), self.columns),
                Step::Orphan(work) => {
                    code.pragma("parallel");
                    code.line(format!("orphan{work:?}(w, cells, &sum);"));
                }
            }
        }
        if let Some(team) = team {
            code.pragma(format!("parallel {clauses}"));
            let size = if code.serial { team } else { "omp_get_num_threads()" };
            code.line(format!("if ({} == 0) w += {size};", thread_number(code)));
        }
        code.line(format!("{last} += w + sum;"));
        if kernel.totals {
            code.line("total += w ^ sum;");
        }
        code.line("}");
        code.line(format!("out[{first}] = total;"));
        code.line("}");
    }
}
