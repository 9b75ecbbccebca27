//! Programs that scan each row of a table with `reduction(inscan)`.

use fastrand::Rng;

use super::loops::Loop;
use super::reduction::{TEAMS, THREADS};
use super::variable::{self, Variable};
use super::{Code, Steps, clause, maybe, one_in, pick};

#[derive(Debug, Clone, PartialEq)]
pub struct Scan {
    variables: Vec<Variable>,
    /// With none, the scan stands directly in a `target` region.
    rows: Option<u64>,
    columns: Loop,
    exclusive: bool,
    /// A second scan follows, from the first one's total.
    twice: bool,
    /// The input phase reads the cell that the scan phase overwrites.
    in_place: bool,
    call: bool,
    teams: Option<u32>,
    thread_limit: Option<u32>,
    threads: Option<u32>,
}

impl Scan {
    pub fn random(rng: &mut Rng) -> Self {
        Self {
            variables: (0..pick(rng, &[1, 1, 1, 2])).map(|_| Variable::random(rng, true)).collect(),
            rows: pick(rng, &[None, Some(1), Some(2), Some(5)]),
            columns: Loop::random(rng, &[0, 1, 2, 31, 32, 33, 100, 129, 600]),
            exclusive: rng.bool(),
            twice: one_in(rng, 6),
            in_place: one_in(rng, 3),
            call: one_in(rng, 5),
            teams: maybe(rng, 2, &TEAMS[..3]),
            thread_limit: maybe(rng, 2, &THREADS),
            threads: maybe(rng, 4, &THREADS),
        }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.add(|it| it.twice = false);
        steps.list(|it| &mut it.variables, Variable::simpler);
        steps.add(|it| it.rows = None);
        steps.add(|it| it.in_place = false);
        steps.add(|it| it.call = false);
        steps.add(|it| it.exclusive = false);
        steps.add(|it| it.teams = None);
        steps.add(|it| it.thread_limit = None);
        steps.add(|it| it.threads = None);
        for columns in self.columns.simpler() {
            steps.add(|it| it.columns = columns);
        }
        steps.found
    }

    pub fn avoid_stock_faults(&mut self) {
        self.variables.iter_mut().for_each(Variable::avoid_stock_scan_faults);
    }

    fn each(&self, code: &mut Code, write: impl Fn(&Variable, &mut Code, usize)) {
        self.variables.iter().enumerate().for_each(|(id, variable)| write(variable, code, id));
    }

    /// `out` holds each row's prefixes and then its total, and last the audit of objects.
    pub fn source(&self) -> String {
        let mut code = Code::default();
        self.each(&mut code, Variable::define);
        let width = self.columns.trips + 1;
        code.both_forms(self.rows.unwrap_or(1) * width + 1, |code| {
            self.columns.declare(code, "j");
            code.line("for (long k = 0; k < count - 1; k++) out[k] = mix(k);");
            match self.rows {
                Some(rows) => {
                    let shape = clause("num_teams", self.teams) + &clause("thread_limit", self.thread_limit);
                    code.pragma(format!("target teams distribute map(out[:count]){shape}"));
                    code.line(format!("for (long row = 0; row < {rows}; row++) {{"));
                    code.line(format!("u64 *cells = out + row * {width};"));
                }
                None => {
                    code.pragma("target map(out[:count])");
                    code.line("{");
                    code.line("u64 *cells = out;");
                }
            }
            self.each(code, Variable::declare);
            self.each(code, Variable::start);
            for _ in 0..=u32::from(self.twice) {
                self.scan(code);
            }
            self.each(code, |variable, code, id| variable.digest(code, id, &format!("cells[{}]", width - 1)));
            code.line("}");
            variable::audit(code, &self.variables, "out[count - 1]");
        });
        code.text
    }

    fn scan(&self, code: &mut Code) {
        let column = self.columns.ordinal("j");
        let cell = format!("cells[{column}]");
        let input = |code: &mut Code| {
            // An exclusive scan's input phase would read what its own scan phase has just written.
            let source = if self.in_place && !self.exclusive { &cell } else { &column };
            code.line("{");
            code.line(format!("const u64 h = {}({source});", if self.call { "mix_out_of_line" } else { "mix" }));
            self.each(code, Variable::update);
            code.line("}");
        };
        let output = |code: &mut Code| self.each(code, |variable, code, id| variable.digest_reduced(code, id, &cell));
        let items: Vec<_> = self.variables.iter().enumerate().map(|(id, variable)| variable.item(id)).collect();
        code.pragma(format!(
            "parallel for{}{}",
            variable::clauses(&self.variables, "inscan, "),
            clause("num_threads", self.threads)
        ));
        self.columns.open(code, "j");
        if self.exclusive {
            output(code);
            code.pragma(format!("scan exclusive({})", items.join(", ")));
            input(code);
        } else {
            input(code);
            code.pragma(format!("scan inclusive({})", items.join(", ")));
            output(code);
        }
        code.line("}");
    }
}
