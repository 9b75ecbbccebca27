//! Programs with one long loop in a `target` region that has no `teams`, and with code that could tell one block from many.

use fastrand::Rng;

use super::loops::Loop;
use super::variable::{self, Variable};
use super::{Code, Steps, maybe, one_in, pick};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Work {
    Inclusive,
    Exclusive,
    Reduction,
    Plain,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Form {
    /// `target parallel for`, with mapped variables.
    Combined,
    /// `target` on its own line, with mapped variables.
    Separate,
    /// `target` around a block that declares the variables.
    Block,
}

/// What a [`Form::Block`] does besides its loop.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Extra {
    /// Fills a local table that the loop reads.
    Table,
    /// Counts its runs in memory, before the loop.
    CountsBefore,
    /// Reads the cell that the first iteration overwrites, directly or from an address in an integer.
    ReadsBefore,
    ReadsThroughInteger,
    /// Has the last iteration set a local variable, by name or through a pointer.
    SetsLocal,
    SetsThroughPointer,
    /// Counts the iterations atomically, in a local variable or in memory.
    CountsInLocal,
    CountsInMemory,
    /// Runs the loop under a condition that is false, or twice.
    Skipped,
    Repeated,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Whole {
    work: Work,
    form: Form,
    variables: Vec<Variable>,
    iterations: Loop,
    extra: Option<Extra>,
    /// Each iteration adds the number of teams, which must be 1.
    counts_teams: bool,
    in_place: bool,
    simd: bool,
}

impl Whole {
    pub fn random(rng: &mut Rng) -> Self {
        use {Extra::*, Form::*, Work::*};
        let work = pick(rng, &[Inclusive, Inclusive, Exclusive, Exclusive, Reduction, Reduction, Reduction, Plain]);
        let is_scan = matches!(work, Inclusive | Exclusive);
        let extras = [
            Table,
            CountsBefore,
            ReadsBefore,
            ReadsThroughInteger,
            SetsLocal,
            SetsThroughPointer,
            CountsInLocal,
            CountsInMemory,
            Skipped,
            Repeated,
        ];
        Self {
            work,
            form: pick(rng, &[Combined, Separate, Block, Block]),
            variables: (0..pick(rng, &[1, 1, 1, 2])).map(|_| Variable::random(rng, is_scan)).collect(),
            iterations: Loop::random(rng, &[0, 1, 700, 4096, 9000, 16_000, 16_384, 21_000, 25_000]),
            extra: maybe(rng, 2, &extras),
            counts_teams: one_in(rng, 12),
            in_place: one_in(rng, 3),
            simd: one_in(rng, 6),
        }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.add(|it| it.extra = None);
        steps.list(|it| &mut it.variables, Variable::simpler);
        steps.add(|it| it.form = Form::Separate);
        steps.add(|it| it.counts_teams = false);
        steps.add(|it| it.in_place = false);
        steps.add(|it| it.simd = false);
        for iterations in self.iterations.simpler() {
            steps.add(|it| it.iterations = iterations);
        }
        steps.found
    }

    pub fn avoid_stock_faults(&mut self) {
        let avoid = if self.is_scan() { Variable::avoid_stock_scan_faults } else { Variable::avoid_stock_faults };
        self.variables.iter_mut().for_each(avoid);
    }

    fn is_scan(&self) -> bool {
        matches!(self.work, Work::Inclusive | Work::Exclusive)
    }

    fn reduced(&self) -> &[Variable] {
        if self.work == Work::Plain { &[] } else { &self.variables }
    }

    fn form(&self) -> Form {
        match self.form {
            _ if !self.reduced().iter().all(Variable::is_mappable) => Form::Block,
            // Clang rejects a scan there.
            Form::Combined if self.is_scan() => Form::Separate,
            form => form,
        }
    }

    fn has(&self, extra: Extra) -> bool {
        self.form() == Form::Block && self.extra == Some(extra)
    }

    fn each(&self, code: &mut Code, write: impl Fn(&Variable, &mut Code, usize)) {
        self.reduced().iter().enumerate().for_each(|(id, variable)| write(variable, code, id));
    }

    /// `out` holds a cell for each iteration, then a digest of the totals, a counter, and the audit of objects.
    pub fn source(&self) -> String {
        let mut code = Code::default();
        self.each(&mut code, Variable::define);
        code.both_forms(self.iterations.trips + 3, |code| {
            self.iterations.declare(code, "j");
            code.line("for (long k = 0; k < count - 1; k++) out[k] = mix(k);");
            let mapped: String = (0..self.reduced().len()).map(|id| format!(", v{id}")).collect();
            if self.form() == Form::Block {
                code.pragma("target map(out[:count])");
            }
            code.line("{");
            self.each(code, Variable::declare);
            self.each(code, Variable::start);
            match self.form() {
                Form::Combined => self.write_loop(code, "target parallel for", &format!(" map(out[:count]{mapped})")),
                Form::Separate => {
                    code.pragma(format!("target map(out[:count]{mapped})"));
                    self.write_loop(code, "parallel for", "");
                }
                Form::Block => self.write_block(code),
            }
            self.each(code, |variable, code, id| variable.digest(code, id, "out[count - 3]"));
            code.line("}");
            variable::audit(code, self.reduced(), "out[count - 1]");
        });
        code.text
    }

    fn write_block(&self, code: &mut Code) {
        code.line("u64 local = 5;");
        match self.extra {
            Some(Extra::Table) => code.line("u64 table[5]; for (int k = 0; k < 5; k++) table[k] = mix(k);"),
            Some(Extra::CountsBefore) => code.line("out[count - 2]++;"),
            Some(Extra::ReadsBefore) => code.line("local = out[0];"),
            Some(Extra::ReadsThroughInteger) => code.line("local = [](u64 at) { return *(u64 *)at; }((u64)out);"),
            Some(Extra::SetsThroughPointer) => code.line("u64 *pointer = &local;"),
            Some(Extra::Skipped) => code.line("if (local == 6)"),
            Some(Extra::Repeated) => code.line("for (int round = 0; round < 2; round++)"),
            _ => {}
        }
        self.write_loop(code, "parallel for", "");
        // It runs once, and sees what any iteration wrote.
        code.line("out[count - 2] = out[count - 2] * 3 + local + out[0] + out[count / 2 - 1];");
    }

    fn write_loop(&self, code: &mut Code, directive: &str, clauses: &str) {
        let reductions = variable::clauses(self.reduced(), if self.is_scan() { "inscan, " } else { "" });
        let is_atomic = self.has(Extra::CountsInLocal) || self.has(Extra::CountsInMemory);
        let simd = if self.simd && !is_atomic && !self.counts_teams { " simd" } else { "" };
        code.pragma(format!("{directive}{simd}{reductions}{clauses}"));
        self.iterations.open(code, "j");
        let items: Vec<_> = self.reduced().iter().enumerate().map(|(id, variable)| variable.item(id)).collect();
        let cell = format!("out[{}]", self.iterations.ordinal("j"));
        let output = |code: &mut Code| self.each(code, |variable, code, id| variable.digest_reduced(code, id, &cell));
        if self.work == Work::Exclusive {
            output(code);
            code.pragma(format!("scan exclusive({})", items.join(", ")));
        }
        self.write_input(code, &cell);
        if self.work == Work::Inclusive {
            code.pragma(format!("scan inclusive({})", items.join(", ")));
            output(code);
        }
        code.line("}");
    }

    fn write_input(&self, code: &mut Code, cell: &str) {
        let ordinal = self.iterations.ordinal("j");
        // An exclusive scan's input phase would read what its own scan phase has just written.
        let in_place = self.in_place && self.work != Work::Exclusive;
        code.line("{");
        code.line(format!("u64 h = mix({});", if in_place { cell } else { &ordinal }));
        if self.counts_teams {
            code.line(if code.serial { "h += 1;" } else { "h += omp_get_num_teams();" });
        }
        let when_last = format!("if ({ordinal} == count - 4)");
        match self.extra.filter(|&extra| self.has(extra)) {
            Some(Extra::Table) => code.line("h += table[h % 5];"),
            Some(Extra::ReadsBefore | Extra::ReadsThroughInteger) => code.line("h += local;"),
            Some(Extra::SetsLocal) => code.line(format!("{when_last} local = h;")),
            Some(Extra::SetsThroughPointer) => code.line(format!("{when_last} *pointer = h;")),
            Some(extra @ (Extra::CountsInLocal | Extra::CountsInMemory)) => {
                code.pragma("atomic");
                code.line(if extra == Extra::CountsInLocal { "local += h;" } else { "out[count - 2] += h;" });
            }
            _ => {}
        }
        self.each(code, Variable::update);
        if self.work == Work::Plain || (self.work == Work::Reduction && in_place) {
            code.line(format!("{cell} = h;"));
        }
        code.line("}");
    }
}
