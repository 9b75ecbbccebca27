//! Programs that reduce array sections of run-time length, in threads and teams or in tasks.

use fastrand::Rng;

use super::{Code, Steps, clause, maybe, one_in, pick};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Form {
    Combined,
    /// `teams` around `distribute parallel for`, both reducing.
    Split,
    Distribute,
    ParallelFor,
    /// `parallel` with the clause, around `for`.
    Block,
    /// `parallel` around `for` with the clause.
    Inner,
    /// `teams distribute` around `parallel for`, both reducing.
    Rows,
    /// The same with `simd` inside a combined construct.
    Simd,
    /// `teams loop`
    Loop,
    Taskloop,
    /// `task_reduction`, around a loop whose iterations each start a task. `parallel` says that threads share the loop.
    Group {
        parallel: bool,
    },
    /// The `task` modifier on a combined construct.
    Modifier,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Element {
    /// A type, and an operator.
    Number(&'static str, &'static str),
    /// It points into itself, and has a destructor.
    Object,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Shape {
    Scalar,
    /// `v[low:n]`
    Line,
    /// `v[low:n][0:3]`
    Grid,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Item {
    element: Element,
    shape: Shape,
    low: u64,
    length: u64,
    /// An element is updated by a function that gets its address, so no proof sees the update.
    is_hidden: bool,
}

impl Item {
    fn random(rng: &mut Rng) -> Self {
        let whole = pick(rng, &["int", "int", "unsigned", "long", "u64", "short", "unsigned char"]);
        let element = match rng.u32(..8) {
            0 => Element::Object,
            1 => Element::Number("bool", pick(rng, &["&&", "||"])),
            2 | 3 => Element::Number(pick(rng, &["double", "float"]), pick(rng, &["+", "+", "min", "max"])),
            4 => Element::Number(pick(rng, &["unsigned", "u64"]), "*"),
            _ => Element::Number(whole, pick(rng, &["+", "+", "+", "&", "|", "^", "min", "max"])),
        };
        let length = if one_in(rng, 25) { 300_000 } else { pick(rng, &[1, 2, 7, 33, 256, 1000, 2049, 4097]) };
        let shape = pick(rng, &[Shape::Line, Shape::Line, Shape::Line, Shape::Grid]);
        Self { element, shape, low: pick(rng, &[0, 0, 1, 5]), length, is_hidden: one_in(rng, 4) }
    }

    fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.add(|it| it.length = it.length.min(2));
        steps.add(|it| it.element = Element::Number("int", "+"));
        steps.add(|it| it.shape = Shape::Line);
        steps.add(|it| it.low = 0);
        steps.add(|it| it.is_hidden = false);
        steps.found
    }

    fn columns(self) -> u64 {
        if self.shape == Shape::Grid { 3 } else { 1 }
    }

    /// With one row that must stay as it is after the section.
    fn rows(self) -> u64 {
        if self.shape == Shape::Scalar { 1 } else { self.low + self.length + 1 }
    }

    fn operator(self) -> &'static str {
        if let Element::Number(_, operator) = self.element { operator } else { "+" }
    }

    /// The statement that updates `x` from the hash `h`.
    fn update(self, x: &str) -> String {
        match (self.element, self.operator()) {
            (Element::Object, _) => format!("{x}.value += h % 9;"),
            (_, "min") => format!("{{ const auto y = decltype(+{x})(h % 100); {x} = y < {x} ? y : {x}; }}"),
            (_, "max") => format!("{{ const auto y = decltype(+{x})(h % 100); {x} = y > {x} ? y : {x}; }}"),
            (_, "&&") => format!("{x} = {x} && h % 50 != 0;"),
            (_, "||") => format!("{x} = {x} || h % 50 == 0;"),
            (_, "&") => format!("{x} &= ~(1 << h % 7);"),
            (_, "*") => format!("{x} *= h % 4 * 2 + 1;"),
            (_, operator) => format!("{x} {operator}= int(h % 9);"),
        }
    }

    fn define(self, code: &mut Code, id: usize) {
        match self.element {
            Element::Number(ty, _) => code.line(format!("using T{id} = {ty};")),
            Element::Object => {
                code.line(format!("struct T{id} {{"));
                code.line("long value = 0, *self = &value;");
                code.line(format!("~T{id}() {{ *(volatile long *)&value = 99; }}"));
                code.line("};");
                code.pragma(format!("declare reduction(+ : T{id} : omp_out.value += *omp_in.self)"));
            }
        }
        if self.is_hidden {
            code.line(format!(
                "__attribute__((noinline)) void update{id}(T{id} *at, u64 h) {{ {} }}",
                self.update("(*at)")
            ));
        }
    }

    fn declare(self, code: &mut Code, id: usize) {
        let (rows, cells) = (self.rows(), self.rows() * self.columns());
        let start = match (self.element, self.operator()) {
            (Element::Object, _) => ".value = 3",
            (_, "&") => " = 127",
            (_, "min" | "max") => " = 50",
            (_, "||") => " = false",
            _ => " = 3",
        };
        code.line(format!("T{id} *const all{id} = new T{id}[{cells}];"));
        code.line(format!("for (int e = 0; e < {cells}; e++) all{id}[e]{start};"));
        code.line(format!("const Index low{id} = opaque({}), n{id} = opaque({});", self.low, self.length));
        code.line(match self.shape {
            Shape::Scalar => format!("T{id} &v{id} = *all{id};"),
            Shape::Line => format!("T{id} *v{id} = all{id};"),
            Shape::Grid => format!("auto &v{id} = *reinterpret_cast<T{id}(*)[{rows}][3]>(all{id});"),
        });
    }

    fn mapped(self, id: usize) -> String {
        if self.shape == Shape::Line { format!("v{id}[0:{}]", self.rows()) } else { format!("v{id}") }
    }

    fn reduced(self, id: usize) -> String {
        let section = match self.shape {
            Shape::Scalar => String::new(),
            Shape::Line => format!("[low{id}:n{id}]"),
            Shape::Grid => format!("[low{id}:n{id}][0:3]"),
        };
        format!("{} : v{id}{section}", self.operator())
    }

    fn statement(self, id: usize) -> String {
        let x = match self.shape {
            Shape::Scalar => format!("v{id}"),
            Shape::Line => format!("v{id}[low{id} + (h >> 20) % n{id}]"),
            Shape::Grid => format!("v{id}[low{id} + (h >> 20) % n{id}][(h >> 10) % 3]"),
        };
        if self.is_hidden { format!("update{id}(&{x}, h);") } else { self.update(&x) }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Sections {
    form: Form,
    items: Vec<Item>,
    index: &'static str,
    schedule: Option<&'static str>,
    task_clause: Option<&'static str>,
    /// A task makes an indirect call, so the runtime has to start it.
    hides_call: bool,
    in_template: bool,
    trips: u64,
    teams: Option<u32>,
    threads: u32,
}

const ROWS: u64 = 3;

impl Sections {
    pub fn random(rng: &mut Rng) -> Self {
        use Form::*;
        let mut items: Vec<_> = (0..pick(rng, &[1, 1, 2])).map(|_| Item::random(rng)).collect();
        items.extend(one_in(rng, 4).then(|| Item { shape: Shape::Scalar, ..Item::random(rng) }));
        rng.shuffle(&mut items);
        Self {
            form: pick(
                rng,
                &[Combined, Combined, Combined, Split, Distribute, ParallelFor, Block, Inner, Rows, Simd, Loop],
            ),
            items,
            index: pick(rng, &["int", "unsigned", "long", "u64"]),
            schedule: maybe(rng, 3, &["static", "static, 1", "static, 3", "dynamic, 2"]),
            task_clause: None,
            hides_call: false,
            in_template: one_in(rng, 3),
            trips: pick(rng, &[0, 1, 50, 400]),
            teams: maybe(rng, 2, &[1, 2, 9, 20]),
            threads: pick(rng, &[1, 5, 32, 40, 64]),
        }
    }

    pub fn random_tasks(rng: &mut Rng) -> Self {
        let form = pick(
            rng,
            &[Form::Taskloop, Form::Group { parallel: false }, Form::Group { parallel: true }, Form::Modifier],
        );
        let task_clause = maybe(rng, 2, &["untied", "if(low0 > 1)", "untied if(0)", "final(low0 > 1)", "mergeable"]);
        let mut program = Self { form, task_clause, hides_call: one_in(rng, 4), ..Self::random(rng) };
        if rng.bool() {
            program.items[0].shape = Shape::Scalar;
        }
        program
    }

    pub fn has_tasks(&self) -> bool {
        matches!(self.form, Form::Taskloop | Form::Group { .. } | Form::Modifier)
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.list(|it| &mut it.items, Item::simpler);
        steps.add(|it| it.schedule = None);
        steps.add(|it| it.task_clause = None);
        steps.add(|it| it.hides_call = false);
        steps.add(|it| it.in_template = false);
        steps.add(|it| it.trips = it.trips.min(1));
        steps.add(|it| it.teams = Some(1));
        steps.add(|it| it.threads = 1);
        steps.found
    }

    /// Long sections are slow to fold, and threads that cannot take turns must all have room for them.
    fn items(&self) -> Vec<Item> {
        let is_once = matches!(self.form, Form::Combined | Form::Distribute | Form::ParallelFor | Form::Inner);
        let most = if is_once && self.threads <= 5 {
            u64::MAX
        } else if self.form == Form::Simd {
            33
        } else {
            4097
        };
        // Only the first of them is long.
        let limits = std::iter::once(most).chain(std::iter::repeat(most.min(4097)));
        self.items.iter().zip(limits).map(|(&item, most)| Item { length: item.length.min(most), ..item }).collect()
    }

    /// `out` holds a digest of each item, with the elements around it.
    pub fn source(&self) -> String {
        let (mut code, items) = (Code::default(), self.items());
        code.pragma("begin declare target");
        items.iter().enumerate().for_each(|(id, item)| item.define(&mut code, id));
        if self.hides_call {
            code.line("u64 plainMix(u64 k) { return mix(k); }");
            code.line("u64 hiddenMix(u64 k) { u64 (*volatile f)(u64) = plainMix; return f(k); }");
        }
        code.pragma("end declare target");
        let mut write = |name: &str, serial: bool| {
            code.serial = serial;
            if self.in_template {
                code.line(format!("template <class Index> void {name}(u64 *out) {{"));
            } else {
                code.line(format!("void {name}(u64 *out) {{"));
                code.line(format!("using Index = {};", self.index));
            }
            self.statements(&mut code, &items);
            code.line("}");
        };
        write("onDevice", false);
        write("onHost", true);
        let argument = if self.in_template { format!("<{}>", self.index) } else { String::new() };
        code.both_forms(items.len() as u64, |code| {
            code.line(format!("{}{argument}(out);", if code.serial { "onHost" } else { "onDevice" }));
        });
        code.text
    }

    fn statements(&self, code: &mut Code, items: &[Item]) {
        let each = |text: &dyn Fn(usize, Item) -> String| -> String {
            items.iter().enumerate().map(|(id, &item)| text(id, item)).collect()
        };
        items.iter().enumerate().for_each(|(id, item)| item.declare(code, id));
        let clauses = |name: &str, modifier: &str| each(&|id, item| format!(" {name}({modifier}{})", item.reduced(id)));
        let (reduction, schedule) = (clauses("reduction", ""), clause("schedule", self.schedule));
        let maps = each(&|id, item| format!(" map({})", item.mapped(id)));
        let team = format!("{maps} thread_limit({})", self.threads);
        let grid = format!("{team}{}", clause("num_teams", self.teams));
        let extra = self.task_clause.map_or(String::new(), |text| format!(" {text}"));
        let combined = "teams distribute parallel for";

        let (outer, inner) = match self.form {
            Form::Combined => (format!("target {combined}{grid}{reduction}{schedule}"), None),
            Form::Split => (
                format!("target teams{grid}{reduction}"),
                Some(format!("distribute parallel for{reduction}{schedule}")),
            ),
            Form::Distribute => (format!("target teams distribute{grid}{reduction}"), None),
            Form::ParallelFor => (format!("target parallel for{team}{reduction}{schedule}"), None),
            Form::Block => (format!("target parallel{team}{reduction}"), Some(format!("for{schedule}"))),
            Form::Inner => (format!("target parallel{team}"), Some(format!("for{reduction}{schedule}"))),
            Form::Rows => (
                format!("target teams distribute{grid}{reduction}"),
                Some(format!("parallel for{reduction}{schedule}")),
            ),
            Form::Simd => (format!("target {combined}{grid}{reduction}"), Some(format!("simd{reduction}"))),
            Form::Loop => (format!("target teams loop{grid}{reduction}"), None),
            Form::Taskloop => (format!("target{maps}"), Some(format!("taskloop{reduction}{extra}"))),
            Form::Group { .. } => {
                (format!("target{maps}"), Some(format!("taskgroup{}", clauses("task_reduction", ""))))
            }
            Form::Modifier => (format!("target {combined}{grid}{}{schedule}", clauses("reduction", "task, ")), None),
        };
        code.pragma(outer);
        let has_rows = matches!(self.form, Form::Rows | Form::Simd);
        if has_rows {
            code.line(format!("for (int row = 0; row < {ROWS}; row++)"));
        }
        inner.into_iter().for_each(|directive| code.pragma(directive));
        if self.form == (Form::Group { parallel: true }) {
            code.pragma(format!("parallel for{schedule}"));
        }
        code.line(format!("for (Index k = 0; k < {}; k++) {{", self.trips));
        if matches!(self.form, Form::Group { .. } | Form::Modifier) {
            code.pragma(format!("task{}{extra}", clauses("in_reduction", "")));
        }
        code.line("{");
        let mix = if self.hides_call { "hiddenMix" } else { "mix" };
        code.line(format!("const u64 h = {mix}(k{});", if has_rows { " + 1000 * row" } else { "" }));
        items.iter().enumerate().for_each(|(id, item)| code.line(item.statement(id)));
        code.line("}");
        code.line("}");

        for (id, item) in items.iter().enumerate() {
            let (cells, field) =
                (item.rows() * item.columns(), if item.element == Element::Object { ".value" } else { "" });
            code.line(format!(
                "for (int e = 0; e < {cells}; e++) out[{id}] = out[{id}] * 31 + long(all{id}[e]{field});"
            ));
            code.line(format!("delete[] all{id};"));
        }
    }
}
