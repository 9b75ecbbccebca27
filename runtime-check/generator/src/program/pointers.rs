//! Programs that update one of several arrays through a pointer. Some arrays are reduced, and others are not.

use fastrand::Rng;

use super::loops::Loop;
use super::{Code, Steps, clause, maybe, one_in, pick};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Role {
    Reduced,
    /// Declared in the loop's body.
    Local,
    Private,
    /// The iteration's own row of a mapped table.
    Mapped,
}

/// Ways to update element `at` of `A` if `c` holds, and else of `B`. `OP` is the assignment and its operand.
const CHOICES: [&str; 14] = [
    "T *p = c ? A : B; p[at] OP;",
    "T *p; if (c) p = A; else p = B; p[at] OP;",
    "T *p = B; if (c) p = A; p[at] OP;",
    "T *p = c ? A + at : B + at; *p OP;",
    "(c ? A : B)[at] OP;",
    "(c ? A[at] : B[at]) OP;",
    "T &e = c ? A[at] : B[at]; e OP;",
    "T *p = A; for (int n = 0; n <= c; n++, p = B) p[at] OP;",
    "T *p = A; p[at] OP; p = B; if (c) p[at] OP;",
    "T *both[] = {B, A}; both[c][at] OP;",
    "T *p = B, **q = &p; if (c) *q = A; p[at] OP;",
    "update(c ? A : B, at, x);",
    "either(c, A, B)[at] OP;",
    "[&](T *p) { p[at] OP; }(c ? A : B);",
];
const DIRECT: &str = "A[at] OP;";

const FORMS: [&str; 4] =
    ["teams distribute parallel for", "teams distribute parallel for simd", "teams loop", "parallel for"];

#[derive(Debug, Clone, Copy, PartialEq)]
struct Update {
    text: &'static str,
    /// Chooses `A`. `B` is the next array.
    first: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Pointers {
    form: &'static str,
    /// The arrays after the first, which is reduced.
    others: Vec<Role>,
    updates: Vec<Update>,
    element: &'static str,
    operator: &'static str,
    length: u64,
    out_of_line: bool,
    iterations: Loop,
    teams: Option<u32>,
}

impl Pointers {
    pub fn random(rng: &mut Rng) -> Self {
        use Role::*;
        let update = |rng: &mut Rng, text| Update { text, first: rng.usize(..6) };
        let chosen = pick(rng, &CHOICES);
        let mut updates = vec![update(rng, chosen)];
        updates.extend(maybe(rng, 3, &CHOICES).map(|text| update(rng, text)));
        updates.extend(one_in(rng, 3).then(|| update(rng, DIRECT)));
        Self {
            form: if one_in(rng, 4) { pick(rng, &FORMS) } else { FORMS[0] },
            others: (0..pick(rng, &[1, 1, 2]))
                .map(|_| pick(rng, &[Reduced, Reduced, Local, Private, Mapped]))
                .collect(),
            updates,
            element: pick(rng, &["int", "int", "unsigned", "long", "u64"]),
            operator: pick(rng, &["+", "+", "+", "^", "|"]),
            length: pick(rng, &[2, 16, 33]),
            out_of_line: one_in(rng, 3),
            iterations: Loop::random(rng, &[33, 300, 1025]),
            teams: maybe(rng, 2, &[1, 2, 3]),
        }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.list(|it| &mut it.updates, |_| Vec::new());
        steps.list(|it| &mut it.others, |_| Vec::new());
        steps.add(|it| it.form = FORMS[0]);
        steps.add(|it| (it.element, it.operator) = ("int", "+"));
        steps.add(|it| it.length = 2);
        steps.add(|it| it.out_of_line = false);
        steps.add(|it| it.teams = None);
        for iterations in self.iterations.simpler() {
            steps.add(|it| it.iterations = iterations);
        }
        steps.found
    }

    fn names(&self, wanted: impl Fn(Role) -> bool) -> Vec<String> {
        let roles = std::iter::once(Role::Reduced).chain(self.others.iter().copied());
        roles.enumerate().filter(|&(_, role)| wanted(role)).map(|(id, _)| format!("a{id}")).collect()
    }

    /// `out` holds a digest of the arrays that are not reduced, and then the elements of those that are.
    pub fn source(&self) -> String {
        let (length, reduced) = (self.length, self.names(|role| role == Role::Reduced));
        let prefix = if self.out_of_line { "__attribute__((noinline))" } else { "inline" };
        let mut code = Code::default();
        code.line(format!("using T = {};", self.element));
        code.line(format!("{prefix} void update(T *p, int at, T x) {{ p[at] {}= x; }}", self.operator));
        code.line(format!("{prefix} T *either(bool c, T *a, T *b) {{ return c ? a : b; }}"));
        code.both_forms(1 + length * reduced.len() as u64, |code| {
            self.iterations.declare(code, "i");
            code.line("u64 digest = 0;");
            for name in self.names(|role| matches!(role, Role::Reduced | Role::Private)) {
                code.line(format!("T {name}[{length}] = {{3}};"));
            }
            for name in self.names(|role| role == Role::Mapped) {
                code.line(format!("static T {name}_rows[{}][{length}];", self.iterations.trips + 1));
            }
            let private = self.names(|role| role == Role::Private);
            code.pragma(format!(
                "target {} reduction({} : {}){}{}{}",
                self.form,
                self.operator,
                reduced.join(", "),
                clause("reduction", (reduced.len() <= self.others.len()).then_some("+ : digest")),
                clause("private", (!private.is_empty()).then(|| private.join(", "))),
                clause("num_teams", self.teams.filter(|_| self.form.starts_with("teams")))
            ));
            self.iterations.open(code, "i");
            self.body(code);
            code.line("}");
            code.line("out[0] = digest;");
            for (place, name) in (0..).zip(&reduced) {
                code.line(format!("for (int e = 0; e < {length}; e++) out[{} + e] = {name}[e];", 1 + place * length));
            }
        });
        code.text
    }

    fn body(&self, code: &mut Code) {
        code.line(format!("const long k = {};", self.iterations.ordinal("i")));
        code.line("const u64 h = mix(k);");
        code.line(format!("const int at = (h >> 40) % {};", self.length));
        // A dense operand would soon set every bit.
        code.line(format!("const T x = {};", if self.operator == "|" { "T(h % 5 == 0) << h % 31" } else { "h % 100" }));
        for name in self.names(|role| role == Role::Local) {
            code.line(format!("T {name}[{}];", self.length));
        }
        for name in self.names(|role| role == Role::Mapped) {
            code.line(format!("T *{name} = {name}_rows[k];"));
        }
        let (all, plain) = (self.names(|_| true), self.names(|role| role != Role::Reduced));
        plain.iter().for_each(|name| code.line(format!("{name}[at] = 4;")));
        for (bit, Update { text, first }) in (20..).zip(&self.updates) {
            let text = text.replace("OP", &format!("{}= x", self.operator));
            let text = text.replace('A', &all[first % all.len()]).replace('B', &all[(first + 1) % all.len()]);
            code.line(format!("{{ const bool c = h >> {bit} & 1; {text} }}"));
        }
        plain.iter().for_each(|name| code.line(format!("digest += h * {name}[at];")));
    }
}
