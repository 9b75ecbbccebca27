//! Programs whose distributed loop has inner loops, of lengths that call for part of a warp, a warp or a block.
//!
//! A row has a variable `acc`, a `cell` of mapped memory, and the elements `w[first]` to `w[first + n - 1]`.

use fastrand::Rng;

use super::{Code, Steps, clause, maybe, one_in, pick};

/// The directives of the rows, and of their inner loops.
const FORMS: [(&[&str], &str); 7] = [
    (&["target teams distribute"], "parallel for"),
    (&["target teams loop"], "loop"),
    (&["target teams distribute"], "parallel for simd"),
    (&["target", "teams", "distribute"], "parallel for"),
    (&["target teams distribute parallel for"], "loop"),
    (&["target teams", "loop"], "loop"),
    (&["target teams distribute"], "parallel loop"),
];

/// How many rows there are, and the length of row `r`.
const SHAPES: [(u32, &str); 16] = [
    (3, "40"),
    (9000, "1"),
    (7000, "r % 4"),
    (3300, "r % 997 ? 3 : 2100"),
    (1700, "16"),
    (900, "mix(r) % 50 ? mix(r) % 9 : 300"),
    (500, "40"),
    (260, "100"),
    (130, "mix(r) % 400"),
    (5, "r * 1100"),
    (1, "70"),
    (90, "0"),
    (4100, "6"),
    (700, "27"),
    (150, "333"),
    (9, "2100"),
];

/// How a row gets its length. From the last two the compiler can tell that all rows have the same.
const LENGTHS: [&str; 3] = ["starts[r + 1] - first", "width", "starts[1] - starts[0]"];

/// Inner loops: what precedes one, its clause, its body for element `j`, and what then joins `acc`.
const LOOPS: [[&str; 4]; 17] = [
    ["u64 s = acc;", "reduction(+ : s)", "s += w[j] ^ acc;", "s"],
    ["double s = 2;", "reduction(+ : s)", "s += w[j] % 64;", "u64(s)"],
    ["float s = 9;", "reduction(max : s)", "s = w[j] % 999 > s ? w[j] % 999 : s;", "u64(s)"],
    ["signed char s = 99;", "reduction(min : s)", "if (char(w[j]) < s) s = w[j];", "s"],
    ["unsigned s = 3, t = 0;", "reduction(* : s) reduction(^ : t)", "s *= w[j] | 1, t ^= w[j];", "s + t"],
    [
        "bool s = true, t = false;",
        "reduction(&& : s) reduction(|| : t)",
        "s = s && w[j] % 31, t = t || w[j] % 29 == 0;",
        "s + 2 * t",
    ],
    ["long s = 0;", "reduction(+ : s)", "if (w[j] % 3) continue; s += w[j] % 1000;", "s"],
    ["u64 s = 0;", "reduction(+ : s)", "u64 own[3] = {1, 2, 3}; own[w[j] % 3] = w[j]; s += own[j % 3];", "s"],
    ["", "", "w[j] = w[j] * 3 + acc;", "0"],
    ["u64 s = 0;", "reduction(+ : s)", "s += w[j]++;", "s"],
    ["u64 table[4] = {acc, 5, 6, acc / 2}, s = 0;", "reduction(+ : s)", "s += table[w[j] % 4];", "s"],
    ["Pair s{1, 2};", "reduction(join : s)", "s.sum += w[j], s.bits ^= w[j];", "s.sum + s.bits"],
    ["u64 s[3] = {};", "reduction(+ : s)", "s[w[j] % 3] += w[j];", "s[0] + s[2]"],
    // A heavy body, and one whose load must stay behind its condition.
    ["double s = 0;", "reduction(+ : s)", "for (u64 k = w[j] % 9; k; k /= 2) s += k / 0.5;", "u64(s)"],
    [
        "u64 s = 0;",
        "reduction(+ : s)",
        "const u64 *p = w[j] % 3 ? w + j : nullptr; if (p) s += *p / (w[j] % 7 + 1);",
        "s",
    ],
    // One thread leaves these for the others.
    ["u64 t = 0;", "", "if (j == first + n / 2) t = w[j];", "t"],
    ["u64 t[4] = {};", "", "if (j - first < 4) t[j - first] = w[j];", "t[acc % 4]"],
];

const STATEMENTS: [&str; 7] = [
    "cell += acc;",
    "acc += cell;",
    "if (n) acc += w[first + acc % n];",
    "if (n) w[first + acc % n] += 7;",
    "if (acc % 5 == 0) { cell ^= 1; continue; }",
    "if (n > 1) __builtin_memcpy(w + first, &cell, 8);",
    "__atomic_fetch_add(total, acc, __ATOMIC_RELAXED);",
];

/// What an inner loop may be within.
const WRAPPERS: [(&str, &str); 4] =
    [("{", "}"), ("if (acc & 4) {", "}"), ("for (int pass = 0; pass < r % 3; pass++) {", "}"), ("[&] {", "}();")];

const HEADERS: [&str; 3] = [
    "for (I j = first; j < first + n; j++) {",
    "for (I j = first + n - 1; j > first - 1; j--) {",
    "for (I j = first; j < first + n; j += 3) {",
];

#[derive(Debug, Clone, Copy, PartialEq)]
struct Stage {
    before: Option<&'static str>,
    text: [&'static str; 4],
    wrapper: (&'static str, &'static str),
    header: &'static str,
    clause: &'static str,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Rows {
    form: (&'static [&'static str], &'static str),
    shape: (u32, &'static str),
    length: &'static str,
    index: &'static str,
    stages: Vec<Stage>,
    threads: Option<u32>,
}

impl Rows {
    pub fn random(rng: &mut Rng) -> Self {
        let stage = |rng: &mut Rng| Stage {
            before: maybe(rng, 2, &STATEMENTS),
            text: pick(rng, &LOOPS),
            wrapper: maybe(rng, 2, &WRAPPERS).unwrap_or(WRAPPERS[0]),
            header: maybe(rng, 2, &HEADERS).unwrap_or(HEADERS[0]),
            clause: maybe(rng, 16, &["schedule(static)", "schedule(static, 1)", "num_threads(40)"]).unwrap_or(""),
        };
        Self {
            form: if one_in(rng, 2) { pick(rng, &FORMS) } else { pick(rng, &FORMS[..2]) },
            shape: pick(rng, &SHAPES),
            length: pick(rng, &LENGTHS),
            index: pick(rng, &["int", "int", "long", "unsigned", "u64"]),
            stages: (0..pick(rng, &[1, 2, 2, 3])).map(|_| stage(rng)).collect(),
            threads: maybe(rng, 4, &[1, 20, 32, 50, 96, 256]),
        }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        let simpler = |stage: &Stage| {
            let mut steps = Steps::of(stage);
            steps.add(|it| it.before = None);
            steps.add(|it| it.text = LOOPS[0]);
            steps.add(|it| it.wrapper = WRAPPERS[0]);
            steps.add(|it| (it.header, it.clause) = (HEADERS[0], ""));
            steps.found
        };
        steps.list(|it| &mut it.stages, simpler);
        steps.add(|it| it.form = FORMS[0]);
        steps.add(|it| it.shape = SHAPES[0]);
        steps.add(|it| it.length = LENGTHS[0]);
        steps.add(|it| it.index = "int");
        steps.add(|it| it.threads = None);
        steps.found
    }

    /// `out` holds digests of the cells and of the elements, and the total.
    pub fn source(&self) -> String {
        let (rows, length) = self.shape;
        let mut code = Code::default();
        code.line(format!("using I = {};", self.index));
        code.line("struct Pair { u64 sum; unsigned bits; };");
        code.pragma(
            "declare reduction(join : Pair : omp_out = Pair{omp_out.sum + omp_in.sum, omp_out.bits ^ omp_in.bits})",
        );
        code.both_forms(3, |code| {
            code.line(format!("const I rows = opaque({rows});"));
            code.line("I *starts = new I[rows + 1]{1};");
            code.line(format!("for (I r = 0; r < rows; r++) starts[r + 1] = starts[r] + ({length});"));
            code.line("u64 *w = new u64[starts[rows]], *cells = new u64[rows](), *total = out + 2;");
            code.line("for (I j = 0; j < starts[rows]; j++) w[j] = mix(j);");
            code.line("const I width = starts[1] - starts[0];");
            code.pragma("target data map(starts[:rows + 1], w[:starts[rows]], cells[:rows], total[:1])");
            for directive in self.form.0 {
                let threads = self.threads.filter(|_| directive.contains("teams"));
                code.pragma(format!("{directive}{}", clause("thread_limit", threads)));
            }
            code.line("for (I r = 0; r < rows; r++) {");
            let spelling = if length.contains('r') { LENGTHS[0] } else { self.length };
            code.line(format!("const I first = starts[r], n = {spelling};"));
            code.line("u64 acc = r, &cell = cells[r];");
            self.stages.iter().for_each(|stage| self.stage(code, stage));
            code.line("cell += acc;");
            code.line("}");
            code.line("for (I r = 0; r < rows; r++) out[0] = mix(out[0] + cells[r]);");
            code.line("for (I j = 0; j < starts[rows]; j++) out[1] = mix(out[1] + w[j]);");
            code.line("delete[] starts, delete[] w, delete[] cells;");
        });
        code.text
    }

    fn stage(&self, code: &mut Code, stage: &Stage) {
        let ([declaration, reduction, body, result], inner) = (stage.text, self.form.1);
        // A `loop` in a lambda would need a `bind` clause.
        let wrapper = if inner == "loop" && stage.wrapper == WRAPPERS[3] { WRAPPERS[0] } else { stage.wrapper };
        stage.before.inspect(|statement| code.line(statement));
        code.line(wrapper.0);
        code.line(declaration);
        code.pragma(format!("{inner} {reduction} {}", if inner.contains("for") { stage.clause } else { "" }));
        code.line(stage.header);
        code.line(body);
        code.line("}");
        code.line(format!("acc = (acc + ({result})) * 0x9e3779b97f4a7c15 >> 3;"));
        code.line(wrapper.1);
    }
}
