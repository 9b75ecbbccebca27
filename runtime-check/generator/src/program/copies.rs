//! Programs that can tell the private copies which OpenMP defines from any other object.

use fastrand::Rng;

use super::object::Object;
use super::{Code, Steps, clause, maybe, one_in, pick};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Form {
    /// `target parallel`
    Parallel,
    /// `parallel` after sequential code, which declares the variables.
    Sequential,
    /// The same for each row of a `teams distribute`.
    Rows,
    /// `teams` with one thread in each.
    Teams,
    /// `teams distribute` around `parallel`, both reducing.
    TwoLevel,
    /// `teams distribute parallel for`
    Combined,
}

/// Which directive has the `reduction` clause.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Style {
    /// The one around the loop's, so that every copy's owner can run code before the loop.
    Block,
    /// A combined one.
    Loop,
    /// A `for` inside a `parallel`.
    Inner,
}

/// What a form allows its variables.
#[derive(Clone, Copy)]
pub struct Setting {
    /// Every copy's owner runs [`Object::prepare`].
    pub prepares: bool,
    /// No two copies that live at once have the same team and thread number.
    pub one_for_each_thread: bool,
    pub trips: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Copies {
    form: Form,
    style: Style,
    objects: Vec<Object>,
    /// A built-in variable is reduced as well.
    number: bool,
    /// The region reports how many threads and teams it has, which fixes the number of copies.
    counts: bool,
    trips: u64,
    teams: u32,
    threads: Option<u32>,
}

const ROWS: u64 = 3;
/// `out` holds these, and then for each object its digest and three checks of its copies.
const THREADS: &str = "out[0]";
const TEAMS: &str = "out[1]";
const NUMBER: &str = "out[2]";

fn result(id: usize, part: usize) -> String {
    format!("out[{}]", 3 + 4 * id + part)
}

impl Copies {
    pub fn random(rng: &mut Rng) -> Self {
        use {Form::*, Style::*};
        Self {
            form: pick(rng, &[Parallel, Parallel, Parallel, Sequential, Rows, Teams, TwoLevel, Combined, Combined]),
            style: pick(rng, &[Block, Block, Loop, Inner]),
            objects: (0..pick(rng, &[1, 1, 1, 2])).map(|_| Object::random(rng)).collect(),
            number: one_in(rng, 4),
            counts: !one_in(rng, 4),
            trips: pick(rng, &[1, 20, 100, 300]),
            teams: pick(rng, &[1, 2, 3, 7]),
            threads: maybe(rng, 2, &[1, 7, 32, 33, 64, 100, 256]),
        }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.list(|it| &mut it.objects, Object::simpler);
        steps.add(|it| it.form = Form::Parallel);
        steps.add(|it| it.style = Style::Loop);
        steps.add(|it| it.number = false);
        steps.add(|it| it.counts = false);
        steps.add(|it| it.trips = it.trips.min(20));
        steps.add(|it| it.teams = 1);
        steps.add(|it| it.threads = None);
        steps.found
    }

    fn rows(&self) -> u64 {
        if matches!(self.form, Form::Rows | Form::TwoLevel) { ROWS } else { 1 }
    }

    fn declares_on_device(&self) -> bool {
        matches!(self.form, Form::Sequential | Form::Rows)
    }

    fn setting(&self) -> Setting {
        Setting {
            prepares: self.style == Style::Block && !matches!(self.form, Form::TwoLevel | Form::Combined),
            one_for_each_thread: !matches!(self.form, Form::TwoLevel | Form::Combined),
            trips: self.rows() * self.trips,
        }
    }

    fn objects(&self) -> impl Iterator<Item = (usize, Object)> {
        self.objects.iter().map(|object| object.fitted(self.setting())).enumerate()
    }

    fn names(&self) -> String {
        let names = (0..self.objects.len()).map(|id| format!("v{id}"));
        names.chain(self.number.then(|| "number".to_owned())).collect::<Vec<_>>().join(", ")
    }

    pub fn source(&self) -> String {
        let mut code = Code::default();
        self.objects().for_each(|(id, object)| object.define(&mut code, id, self.setting()));
        code.both_forms(3 + 4 * self.objects.len() as u64, |code| self.statements(code));
        code.text
    }

    fn statements(&self, code: &mut Code) {
        let shape = format!("num_teams({}){}", self.teams, clause("thread_limit", self.threads));
        let target = format!("map(out[:count]) map({})", self.names());
        if self.declares_on_device() {
            self.objects().for_each(|(id, object)| object.forget_counts(code, id));
            code.pragma(match self.form {
                Form::Rows => format!("target teams distribute map(out[:count]) {shape}"),
                _ => "target map(out[:count])".to_owned(),
            });
            code.line(format!("for (int row = 0; row < {}; row++) {{", self.rows()));
            self.declare(code);
            self.region(code, "", "");
            self.collect(code);
            code.line("}");
        } else {
            self.declare(code);
            self.objects().for_each(|(id, object)| object.forget_counts(code, id));
            let reduction = self.reduction();
            match self.form {
                Form::Parallel => self.region(code, "target ", &format!(" {target}")),
                Form::Teams if self.style == Style::Block => {
                    code.pragma(format!("target teams {target} {shape}{reduction}"));
                    self.block(code, "distribute");
                }
                Form::Teams => self.iterate(code, &format!("target teams distribute {target} {shape}{reduction}")),
                Form::Combined => {
                    self.iterate(code, &format!("target teams distribute parallel for {target} {shape}{reduction}"));
                }
                _ => {
                    code.pragma(format!("target teams distribute {target} {shape}{reduction}"));
                    code.line(format!("for (int row = 0; row < {ROWS}; row++) {{"));
                    self.region(code, "", "");
                    code.line("}");
                }
            }
            self.with_device_pointers(code, |code| self.collect(code));
        }
        if !code.serial {
            self.objects().for_each(|(id, object)| self.audit(code, id, &object));
            code.line(format!("{THREADS} = {TEAMS} = 0;"));
        }
    }

    /// Runs `statements` where the variables' pointers are valid.
    fn with_device_pointers(&self, code: &mut Code, statements: impl Fn(&mut Code)) {
        if !self.declares_on_device() && self.objects.iter().any(Object::has_pointer) {
            code.pragma(format!("target map(out[:count]) map({})", self.names()));
        }
        code.line("{");
        statements(code);
        code.line("}");
    }

    fn declare(&self, code: &mut Code) {
        self.objects().for_each(|(id, object)| object.declare(code, id));
        if self.number {
            code.line("u64 number = 5;");
        }
        let row = if self.declares_on_device() { "row" } else { "0" };
        self.with_device_pointers(code, |code| self.objects().for_each(|(id, object)| object.start(code, id, row)));
    }

    fn collect(&self, code: &mut Code) {
        let add = |code: &mut Code, to: &str, value: &str| code.line(format!("__atomic_fetch_add(&{to}, {value}, 0);"));
        for (id, object) in self.objects() {
            add(code, &result(id, 0), &object.digest(id));
            if let (Some(weight), false) = (object.weight(id), code.serial) {
                add(code, &result(id, 1), &weight);
            }
        }
        if self.number {
            add(code, NUMBER, "number");
        }
    }

    fn reduction(&self) -> String {
        let objects = self.objects().map(|(id, _)| format!(" reduction(join : v{id})"));
        objects.chain([clause("reduction", self.number.then_some("+ : number"))]).collect()
    }

    fn region(&self, code: &mut Code, prefix: &str, clauses: &str) {
        let (clauses, reduction) = (format!("{clauses}{}", clause("num_threads", self.threads)), self.reduction());
        match self.style {
            Style::Block => {
                code.pragma(format!("{prefix}parallel{clauses}{reduction}"));
                self.block(code, "for");
            }
            Style::Loop => self.iterate(code, &format!("{prefix}parallel for{clauses}{reduction}")),
            Style::Inner => {
                code.pragma(format!("{prefix}parallel{clauses}"));
                self.iterate(code, &format!("for{reduction}"));
            }
        }
    }

    fn block(&self, code: &mut Code, directive: &str) {
        code.line("{");
        self.objects().for_each(|(id, object)| object.prepare(code, id));
        self.iterate(code, directive);
        code.line("}");
    }

    fn iterate(&self, code: &mut Code, directive: &str) {
        code.pragma(directive);
        code.line(format!("for (int j = 0; j < {}; j++) {{", self.trips));
        code.line(match self.rows() {
            1 => "const int k = j;".to_owned(),
            _ => format!("const int k = row * {} + j;", self.trips),
        });
        if self.counts && !code.serial {
            if self.form != Form::Teams {
                code.line(format!("if (j == 0) __atomic_fetch_add(&{THREADS}, omp_get_num_threads(), 0);"));
            }
            if matches!(self.form, Form::Teams | Form::TwoLevel | Form::Combined) {
                code.line(format!("if (k == 0) {TEAMS} = omp_get_num_teams();"));
            }
        }
        self.objects().for_each(|(id, object)| object.update(code, id));
        if self.number {
            code.line("number += mix(k);");
        }
        code.line("}");
    }

    /// Leaves zeros if the copies that were made, combined and destroyed are as many as OpenMP defines.
    fn audit(&self, code: &mut Code, id: usize, object: &Object) {
        let excess = |copies: &str| match (self.counts, self.form) {
            (false, _) => "0".to_owned(),
            // Clang makes the team's copy in every thread, and the threads' copies anew for each chunk of the team.
            (true, Form::Combined) => {
                let most = format!("(2 * {TEAMS} + 1) * {THREADS} + {}", self.trips);
                format!("{copies} < {TEAMS} + {THREADS} || {copies} > {most} ? {copies} + 1 : 0")
            }
            (true, _) => format!("{copies} - {THREADS} - {TEAMS}"),
        };
        let (weight, elements) = (result(id, 1), object.elements());
        if object.weight(id).is_some() {
            code.line(format!("{weight} = {};", excess(&weight)));
        }
        if let Some((made, ended)) = object.fetch_counts(code, id) {
            let originals = if self.declares_on_device() { self.rows() } else { 0 };
            code.line(format!("{} = {};", result(id, 2), excess(&format!("({made} / {elements} - {originals})"))));
            code.line(format!("{} = {made} - {ended};", result(id, 3)));
        }
    }
}
