//! Random sequential code on a few variables, which helpers reach through pointers, references and methods.
//!
//! Values are mostly small constants, so that an optimiser tries to follow them through memory.

use fastrand::Rng;

use super::{Code, Steps, one_in, pick};

/// Every function has `s`, `q` and `k`.
const PLACES: [&str; 8] = ["s.a", "s.a", "s.b", "s.v[0]", "s.v[1]", "(*s.p)", "(*q)", "(*q)"];
/// `@` stands for one of the places, `$` for an expression and `?` for a condition.
const WAYS: [&str; 5] = ["(*same(&@))", "larger(@, @)", "(*Ref(@).p)", "s.cell(1)", "s.v[@ % 3]"];
const EXPRESSIONS: [&str; 6] =
    ["($ + $)", "($ + $)", "($ ^ $)", "($ * $)", "choose(?, $, $)", "(mix_out_of_line($) % 5)"];
const CONDITIONS: [&str; 4] = ["$ < $", "$ == $", "$ != $", "$ >= $"];
const SIMPLE: [&str; 8] =
    ["@ = $;", "@ = $;", "@ += $;", "@++;", "s.add($);", "s.p = q;", "s.p = &s.b;", "if (?) return $;"];
/// `#` stands for statements, and `~` for the call of an earlier function.
const COMPOUND: [&str; 10] = [
    "for (u64 i = 0;; i++) { s.v[1] = s.v[1] * 3 + @; if (i >= k) break; ~; }",
    "s.v[1] += get(&@) + get(&@);",
    "{ const u64 t = ~; if (t) @ = t; }",
    "~;",
    "if (?) { # }",
    "if (?) { # } else { # }",
    "for (u64 i = 0; i < k % 4; i++) { # }",
    "for (u64 i = 0; step(&i, 3) && ~;) { # }",
    "for (u64 i = 0;; i++) { # if (i >= k) break; # }",
    "{ u64 i = 0; do { # } while (step(&i, 2) && ?); }",
];
const ATTRIBUTES: [&str; 3] = ["static", "inline", "static __attribute__((noinline))"];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Home {
    /// Clang has the runtime allocate it, if its address is taken.
    Local,
    /// It is on the stack from the start.
    Temporary,
    Heap,
}

#[derive(Debug, Clone, PartialEq)]
struct Helper {
    attributes: &'static str,
    statements: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Sequential {
    /// Each may call those before it. The last owns the variables.
    functions: Vec<Helper>,
    accessors: &'static str,
    home: Home,
    directive: &'static str,
}

/// Fills a pattern in for the function that has `callees` before it.
fn fill(rng: &mut Rng, pattern: &str, depth: u32, callees: usize) -> String {
    let deeper = |rng: &mut Rng, patterns: &[&str]| {
        let pattern = pick(rng, patterns);
        fill(rng, pattern, depth.saturating_sub(1), callees)
    };
    let mut text = String::new();
    for symbol in pattern.chars() {
        text += &match symbol {
            '@' if depth > 0 && one_in(rng, 5) => deeper(rng, &WAYS),
            '@' => pick(rng, &PLACES).into(),
            '$' if depth > 0 && rng.bool() => deeper(rng, &EXPRESSIONS),
            '$' => deeper(rng, &["@", "@", "@", "0ul", "1ul", "2ul", "k"]),
            '?' => deeper(rng, &CONDITIONS),
            '~' if callees > 0 => format!("f{}{}", rng.usize(..callees), deeper(rng, &["(s, &@, $ % 4)"])),
            '~' => "s.add(1)".into(),
            '#' if one_in(rng, 3) => fill(rng, "# #", depth.saturating_sub(1), callees),
            '#' if depth > 1 && rng.bool() => deeper(rng, &COMPOUND),
            '#' => deeper(rng, &SIMPLE),
            other => other.into(),
        };
    }
    text
}

impl Sequential {
    pub fn random(rng: &mut Rng) -> Self {
        let helper = |rng: &mut Rng, callees| Helper {
            attributes: pick(rng, &ATTRIBUTES),
            statements: (0..rng.u32(1..4)).map(|_| fill(rng, "#", 4, callees)).collect(),
        };
        Self {
            functions: (0..rng.usize(1..4)).map(|callees| helper(rng, callees)).collect(),
            accessors: pick(rng, &ATTRIBUTES),
            home: pick(rng, &[Home::Local, Home::Temporary, Home::Temporary, Home::Heap]),
            directive: pick(rng, &["target teams distribute parallel for", "target teams distribute", "target"]),
        }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        for at in 0..self.functions.len() {
            steps.add(|it| it.functions[at].statements.clear());
            steps.list(|it| &mut it.functions[at].statements, |_| Vec::new());
            steps.add(|it| it.functions[at].attributes = ATTRIBUTES[0]);
        }
        steps.add(|it| it.accessors = ATTRIBUTES[0]);
        steps.add(|it| it.home = Home::Local);
        steps.found
    }

    pub fn source(&self) -> String {
        let mut code = Code::default();
        code.line(
            "struct S { u64 a, b, v[3], x, *p; S() {} u64 add(u64 x) { return a += x; } u64 &cell(int i) { return v[i]; } };",
        );
        code.line("struct Ref { u64 *p; Ref(u64 &x) : p(&x) {} };");
        for accessor in [
            "u64 get(const u64 *p) { return *p; }",
            "u64 *same(u64 *p) { return p; }",
            "u64 &larger(u64 &a, u64 &b) { return a < b ? b : a; }",
            "u64 choose(bool c, u64 a, u64 b) { return c ? a : b; }",
            "bool step(u64 *i, u64 n) { return (*i)++ < n; }",
        ] {
            code.line(format!("{} {accessor}", self.accessors));
        }
        let (owner, helpers) = self.functions.split_last().expect("a function");
        for (id, helper) in helpers.iter().enumerate() {
            code.line(format!("{} u64 f{id}(S &s, u64 *q, u64 k) {{", helper.attributes));
            helper.statements.iter().for_each(|statement| code.line(statement));
            code.line("return s.a + *q;");
            code.line("}");
        }
        code.line(format!("{} u64 run(u64 k, S &&temporary) {{", owner.attributes));
        code.line(match self.home {
            Home::Local => "S s;",
            Home::Temporary => "S &s = temporary;",
            Home::Heap => "S &s = *static_cast<S *>(malloc(sizeof(S)));",
        });
        code.line("u64 *q = &s.x;");
        code.line("s.a = 0, s.b = k, s.v[0] = 1, s.v[1] = 0, s.v[2] = 2, s.x = 0, s.p = q;");
        for statement in &owner.statements {
            code.line(statement.replace("return ", "s.b = "));
        }
        code.line("const u64 result = (s.a * 31 + s.v[1]) * 31 + s.x;");
        code.line(if self.home == Home::Heap { "return free(&s), result;" } else { "return result;" });
        code.line("}");
        code.both_forms(6, |code| {
            code.pragma(format!("{} map(from : out[0 : count])", self.directive));
            code.line("for (u64 k = 0; k < count; k++) out[k] = run(k, S());");
        });
        code.text
    }
}
