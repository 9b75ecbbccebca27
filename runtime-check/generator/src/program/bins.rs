//! Combined loops whose bodies the plugin rewrites: updates of bins, logical reductions, sums over narrow elements,
//! objects that point into themselves, and sums over arrays that the loop overwrites.

use fastrand::Rng;

use super::loops::Loop;
use super::{Code, Steps, clause, maybe, one_in, pick};

/// Ways to combine `v` with the element `A[at]`. The last of each kind keeps the array private.
const SUMS: [&str; 7] = [
    "A[at] += v;",
    "A[at] -= v;",
    "A[at]++;",
    "A[at] = A[at] + v;",
    "A[at] += 2.0 * v;",
    "{ auto &e = A[at]; e += v; }",
    "{ const auto old = A[at]; A[at] = old + v; }",
];
/// An array of `double` with only the first four is counted in integers.
const COUNTS: [&str; 6] = ["A[at]++;", "A[at] += 3;", "A[at] = 700 + A[at];", "++A[at];", "A[at]--;", "A[at] += v;"];
const EXTREMA: [&str; 8] = [
    "A[at] = std::PICK(A[at], v);",
    "A[at] = std::PICK(decltype(v)(v + mix(at) % 3), A[at]);",
    "A[at] = A[at] CMP v ? A[at] : v;",
    "A[at] = v CMP A[at] ? v : A[at];",
    "if (v CMP A[at]) A[at] = v;",
    "if (v CMP= A[at]) A[at] = v;",
    "{ auto &e = A[at]; e = std::PICK(e, v); }",
    "{ const auto old = A[at]; A[at] = old CMP v ? old : v; }",
];
/// Where a statement `S` stands. It may depend on `h`.
const PLACES: [&str; 7] = [
    "S",
    "S",
    "if (h >> 9 & 1) S",
    "if (h % 97 == 0) S",
    "if (h % 5 == 0) continue; S",
    "for (u64 m = mix(k), j = 0, h = m; j < m % 4; j++, h = mix(h)) S",
    "switch (h % 3) { case 0: S break; case 1: S }",
];
/// Ways to have `A` record whether `c` always holds.
const FLAGS: [(&str, &str); 6] = [
    ("&&", "A = A && c;"),
    ("&&", "A = c && A;"),
    ("&&", "if (!c) A = 0;"),
    ("&&", "if (A) A = c;"),
    ("||", "A = A || !c;"),
    ("||", "if (!c) A = 1;"),
];
/// Terms of a sum over `X` and `Y`, which have an element for each `k` and one more.
const TERMS: [&str; 10] = [
    "if (X[k] == 7) A++;",
    "A += X[k];",
    "A -= X[k] > 9 && X[k] < 80;",
    "A += unsigned(X[k]);",
    "A += X[k] * (k % 100);",
    "A += X[k] != Y[k];",
    "A += X[k] != X[k + 1];",
    "A += X[k] > 0 && Y[k] > 0;",
    "A += X[(unsigned char)k] * (k % 100);",
    "{ auto *p = X + k; A += mix(*p) % 100; }",
];

/// Ways for an object to take in `X`. It has four sums, a maximum and a spare element at `at`, and `alias` points there too.
const TAKES: [&str; 9] = [
    "A.at[0] += X[k];",
    "A.at[0] += X[k], A.at[1] += X[k] * X[k + 1];",
    "A.at[long(X[k]) & 3] += X[k + 1];",
    "A.at[2] += X[long(X[k])];",
    "if (X[k] > A.at[4]) A.at[4] = X[k];",
    "if (X[k] > 9) A.at[3] += X[k + 1];",
    "A.at[5] = X[k], A.at[0] += A.alias[5];",
    "A.alias[5] = X[k], A.at[1] += 1, A.at[0] += A.at[5];",
    "A.at[5] = X[k], A.at[2] += X[long(A.at[5])];",
];

/// Ways to store and load through `P`, `Q` and `R`. They point into an iteration's own elements, and may be equal.
const OVERWRITES: [&str; 9] = [
    "*P += 2 * *Q, A += long(*R);",
    "*P = k % 50, *Q = 7, A += long(*R) + long(*P);",
    "*P += *Q, *R += 3, *Q += 1, A += long(*R);",
    "A += long(*P), *P = k % 9;",
    "P[mix(k) & 1] = 11, A += long(Q[k & 1]);",
    "*P = k % 7, A += long(R[long(*Q) & 1]);",
    "if (k % 3) *P = *Q + 1, A += long(*R);",
    "*P = k % 90, A += ((unsigned char *)Q)[sizeof *Q - 1];",
    "{ auto v = *R = k % 2; __builtin_memcpy(&v, (char *)Q + sizeof v / 2, sizeof v); A += v == 0; }",
];

#[derive(Debug, Clone, PartialEq)]
enum Variable {
    Bins {
        operator: &'static str,
        element: &'static str,
        length: u64,
        is_fixed: bool,
        first: u64,
        updates: Vec<Update>,
        storage: Storage,
    },
    Flag {
        form: (&'static str, &'static str),
        ty: &'static str,
        odd: Option<u64>,
    },
    Sum {
        term: &'static str,
        ty: &'static str,
        elements: [(&'static str, u64); 2],
    },
    /// The private copies keep their elements on the heap if they `spill`.
    Object {
        takes: [&'static str; 2],
        element: &'static str,
        spill: bool,
    },
    Overwritten {
        steps: [&'static str; 2],
        element: &'static str,
        offsets: [u64; 3],
    },
}

/// Where the original of an array is, and what of it the device has already.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Storage {
    is_static: bool,
    /// The construct names it through a pointer.
    is_indirect: bool,
    present: Option<Present>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Present {
    All,
    /// The elements before the section.
    Before,
}

impl Storage {
    const PLAIN: Self = Self { is_static: false, is_indirect: false, present: None };
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Update {
    text: &'static str,
    place: &'static str,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Bins {
    variables: Vec<Variable>,
    form: &'static str,
    schedule: Option<&'static str>,
    iterations: Loop,
    teams: Option<u32>,
    threads: Option<u32>,
}

impl Variable {
    fn bins(rng: &mut Rng) -> Self {
        let operator = pick(rng, &["+", "+", "min", "max"]);
        let texts = if operator == "+" { pick(rng, &[&SUMS[..], &SUMS, &COUNTS, &COUNTS[..4]]) } else { &EXTREMA };
        let length = pick(rng, &[1, 3, 16, 100, 256, 700, 1024, 2500]);
        let element = pick(rng, &["double", "double", "float", "float", "int", "long", "unsigned", "u64"]);
        // A negative number has no conversion from `double` to an unsigned type, and a `float` would round large counts.
        let is_inexact =
            |it: &str| (element.starts_with('u') && it.contains("2.0")) || (element == "float" && it.contains("700"));
        let texts: Vec<_> = texts.iter().copied().filter(|it| !is_inexact(it)).collect();
        let updates =
            (0..pick(rng, &[1, 1, 2, 5])).map(|_| Update { text: pick(rng, &texts), place: pick(rng, &PLACES) });
        let updates = updates.collect();
        Self::Bins {
            operator,
            element,
            length,
            is_fixed: length < 300 && rng.bool(),
            first: pick(rng, &[0, 0, 3]),
            updates,
            storage: Storage {
                is_static: one_in(rng, 4),
                is_indirect: rng.bool(),
                present: maybe(rng, 3, &[Present::All, Present::Before]),
            },
        }
    }

    fn flag(rng: &mut Rng) -> Self {
        let ty = pick(rng, &["bool", "bool", "char", "int", "double"]);
        Self::Flag { form: pick(rng, &FLAGS), ty, odd: (!one_in(rng, 3)).then(|| rng.u64(..9000)) }
    }

    fn sum(rng: &mut Rng) -> Self {
        let offset = rng.u64(..17);
        let element = |rng: &mut Rng| {
            let ty = pick(rng, &["char", "signed char", "unsigned char", "short", "unsigned short"]);
            (ty, if one_in(rng, 4) { rng.u64(..17) } else { offset })
        };
        let (term, ty) = (pick(rng, &TERMS), pick(rng, &["long", "long", "u64", "unsigned", "double"]));
        Self::Sum { term, ty, elements: [element(rng), element(rng)] }
    }

    fn object(rng: &mut Rng) -> Self {
        let takes = [pick(rng, &TAKES), maybe(rng, 2, &TAKES).unwrap_or("")];
        Self::Object { takes, element: pick(rng, &["double", "long", "unsigned"]), spill: one_in(rng, 4) }
    }

    fn overwritten(rng: &mut Rng) -> Self {
        let steps = [pick(rng, &OVERWRITES), maybe(rng, 4, &OVERWRITES).unwrap_or("")];
        let element = pick(rng, &["double", "float", "long", "int", "short", "unsigned char"]);
        Self::Overwritten { steps, element, offsets: [(); 3].map(|()| pick(rng, &[0, 0, 1, 2])) }
    }

    fn simpler(&self) -> Vec<Self> {
        let Self::Bins { updates, .. } = self else { return Vec::new() };
        let mut steps = Steps::of(self);
        steps.add(|it| {
            if let Self::Bins { storage, .. } = it {
                *storage = Storage::PLAIN;
            }
        });
        for at in 0..updates.len() {
            steps.add(|it| it.change_updates(|updates| _ = updates.remove(at)));
            steps.add(|it| it.change_updates(|updates| updates[at].place = PLACES[0]));
        }
        steps.found
    }

    fn change_updates(&mut self, change: impl FnOnce(&mut Vec<Update>)) {
        if let Self::Bins { updates, .. } = self {
            change(updates);
        }
    }

    fn results(&self) -> u64 {
        match self {
            Self::Bins { length, first, .. } => first + length,
            Self::Object { .. } => 5,
            Self::Overwritten { .. } => 2,
            _ => 1,
        }
    }

    fn present_part(&self, name: &str) -> Option<String> {
        let Self::Bins { storage, first, .. } = self else { return None };
        let length = if storage.present? == Present::All { self.results() } else { *first };
        (length > 0).then(|| format!("{name}_all[0 : {length}]"))
    }

    /// Declares the variable and its data, and gives its clauses.
    fn declare(&self, code: &mut Code, name: &str, trips: u64) -> String {
        match self {
            Self::Bins { operator, element, length, is_fixed, first, storage, .. } => {
                let class = if storage.is_static { "static " } else { "" };
                code.line(format!("{class}{element} {name}_all[{}];", self.results()));
                code.line(format!("for (u64 e = 0; auto &it : {name}_all) it = 45 + e++ % 11;"));
                code.line(format!("auto {}{name} = {name}_all;", if storage.is_indirect { '*' } else { '&' }));
                if let Some(part) = self.present_part(name) {
                    code.pragma(format!("target enter data map(to : {part})"));
                }
                let value = if *is_fixed { length.to_string() } else { format!("opaque({length})") };
                code.line(format!("const int {name}_length = {value};"));
                format!(" reduction({operator} : {name}[{first} : {name}_length])")
            }
            Self::Flag { form: (operator, _), ty, .. } => {
                code.line(format!("{ty} {name} = {};", u8::from(*operator == "&&")));
                format!(" reduction({operator} : {name})")
            }
            Self::Sum { ty, elements, .. } => {
                code.line(format!("{ty} {name} = 2;"));
                let mut clauses = format!(" reduction(+ : {name})");
                for (part, (element, offset)) in ["x", "y"].into_iter().zip(elements) {
                    code.line(format!("{element} {name}_{part}[{}];", offset + trips.max(255) + 1));
                    code.line(format!("for (u64 e = 0; auto &it : {name}_{part}) it = mix(e++ + '{part}') >> 8;"));
                    clauses += &format!(" map(to : {name}_{part})");
                }
                clauses
            }
            Self::Object { element, spill, .. } => {
                // The original points to the host's memory, so the device reaches its elements by name.
                code.line(format!("struct {name}_type {{"));
                code.line(format!("using T = {element}; u64 zero; bool spills, spilled = false;"));
                code.line("T own[6] = {}, *at = spilled ? new T[6]() : own, *alias = (T *)(u64(at) ^ zero);");
                code.line(format!("~{name}_type() {{ if (spilled) delete[] at; }}"));
                code.line(format!("void join({name}_type &in) {{"));
                code.line("T *to = spilled ? at : own;");
                code.line("for (int e = 0; e < 4; e++) to[e] += in.at[e];");
                code.line("if (in.at[4] > to[4]) to[4] = in.at[4];");
                code.line("}");
                code.line(format!("}} {name}{{0, {spill}}};"));
                code.pragma(format!(
                    "declare reduction(join : {name}_type : omp_out.join(omp_in)) \
                     initializer(omp_priv = {name}_type{{omp_orig.zero, omp_orig.spills, omp_orig.spills}})"
                ));
                code.line(format!("{element} {name}_x[{}];", trips.max(100) + 1));
                code.line(format!("for (u64 e = 0; auto &it : {name}_x) it = mix(e++) % 100;"));
                format!(" reduction(join : {name}) map(to : {name}_x)")
            }
            Self::Overwritten { element, offsets, .. } => {
                code.line(format!("long {name} = 2; {element} {name}_x[{}];", 4 * trips.max(1)));
                code.line(format!("for (u64 e = 0; auto &it : {name}_x) it = mix(e++) % 20;"));
                for (pointer, offset) in "pqr".chars().zip(offsets) {
                    code.line(format!("const int {name}_{pointer} = opaque({offset});"));
                }
                format!(" reduction(+ : {name}) map({name}_x)")
            }
        }
    }

    fn update(&self, code: &mut Code, name: &str, trips: u64) {
        match self {
            Self::Bins { operator, element, first, updates, .. } => {
                for (shift, Update { text, place }) in (20..).zip(updates) {
                    let text =
                        text.replace("PICK", operator).replace("CMP", if *operator == "max" { ">" } else { "<" });
                    let operands = format!(
                        "const int at = {first} + (h >> {shift}) % {name}_length; const {element} v = h % 101;"
                    );
                    code.line(place.replace('S', &format!("{{ {operands} {} }}", text.replace('A', name))));
                }
            }
            Self::Flag { form: (_, text), odd, .. } => {
                let odd = odd.map_or(-1, |odd| (odd % trips.max(1)) as i64);
                code.line(format!("{{ const bool c = k != {odd}; {} }}", text.replace('A', name)));
            }
            Self::Sum { term, elements: [(_, x), (_, y)], .. } => {
                let arrays = term.replace('X', &format!("({name}_x + {x})")).replace('Y', &format!("({name}_y + {y})"));
                code.line(arrays.replace('A', name));
            }
            Self::Object { takes, .. } => code.line(takes.concat().replace('X', "A_x").replace('A', name)),
            Self::Overwritten { steps, .. } => {
                let pointers = "auto *own = A_x + 4 * k, *P = own + A_p, *Q = own + A_q, *R = own + A_r;";
                code.line(format!("{{ {pointers} {} }}", steps.concat()).replace('A', name));
            }
        }
    }
}

impl Bins {
    pub fn random(rng: &mut Rng) -> Self {
        // Most other variables would keep a sum from loading widely.
        let theme = rng.u32(..5);
        let kinds: &[fn(&mut Rng) -> Variable] = match theme {
            0 => &[Variable::sum, Variable::sum, Variable::sum, Variable::flag],
            1 => &[Variable::object, Variable::object, Variable::object, Variable::object, Variable::bins],
            2 => &[Variable::overwritten],
            _ => &[Variable::bins, Variable::bins, Variable::bins, Variable::bins, Variable::flag, Variable::sum],
        };
        // Several sums over such arrays leave no registers for early loads.
        let count = if theme == 2 { 1 } else { pick(rng, &[1, 1, 2, 3]) };
        let trips = [0, 31, 100, 1025, 5000, 9000];
        Self {
            variables: (0..count).map(|_| pick(rng, kinds)(rng)).collect(),
            form: pick(
                rng,
                &["distribute parallel for", "distribute parallel for", "distribute parallel for simd", "loop"],
            ),
            schedule: maybe(rng, 5, &["static", "static, 1"]),
            iterations: if rng.bool() { Loop::random(rng, &trips) } else { Loop::plain(pick(rng, &trips)) },
            teams: maybe(rng, 2, &[1, 2, 3, 50]),
            threads: maybe(rng, 2, &[1, 20, 32, 45, 64, 256]),
        }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.list(|it| &mut it.variables, Variable::simpler);
        steps.add(|it| it.form = "distribute parallel for");
        steps.add(|it| it.schedule = None);
        steps.add(|it| it.teams = None);
        steps.add(|it| it.threads = None);
        for iterations in self.iterations.simpler() {
            steps.add(|it| it.iterations = iterations);
        }
        steps.found
    }

    pub fn source(&self) -> String {
        let (mut code, trips) = (Code::default(), self.iterations.trips);
        let named = || self.variables.iter().enumerate().map(|(id, variable)| (format!("a{id}"), variable));
        code.both_forms(self.variables.iter().map(Variable::results).sum(), |code| {
            self.iterations.declare(code, "i");
            let clauses: String = named().map(|(name, variable)| variable.declare(code, &name, trips)).collect();
            code.pragma(format!(
                "target teams {}{clauses}{}{}{}",
                self.form,
                clause("schedule", self.schedule.filter(|_| self.form != "loop")),
                clause("num_teams", self.teams),
                clause("thread_limit", self.threads)
            ));
            self.iterations.open(code, "i");
            code.line(format!("const long k = {};", self.iterations.ordinal("i")));
            if self.variables.iter().any(|variable| matches!(variable, Variable::Bins { .. })) {
                code.line("const u64 h = mix(k);");
            }
            named().for_each(|(name, variable)| variable.update(code, &name, trips));
            code.line("}");
            for (name, variable) in named() {
                if let Some(part) = variable.present_part(&name) {
                    code.pragma(format!("target exit data map(from : {part})"));
                }
                code.line(match variable {
                    Variable::Bins { .. } => format!("for (auto e : {name}_all) *out++ = long(e);"),
                    Variable::Object { .. } => format!("for (int e = 0; e < 5; e++) *out++ = long({name}.own[e]);"),
                    Variable::Overwritten { .. } => {
                        format!("*out++ = {name}; for (auto e : {name}_x) *out = mix(*out + long(e)); out++;")
                    }
                    _ => format!("*out++ = long({name});"),
                });
            }
        });
        code.text
    }
}
