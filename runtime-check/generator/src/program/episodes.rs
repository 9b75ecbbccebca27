//! Regions within a kernel's row that leave something behind for later code. Each adds to the row's `sum`.

use fastrand::Rng;

use super::{Code, pick};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Episode {
    /// A region reads through a copy of the kernel's pointer `table`, which this code may have moved.
    View(Mover),
    /// These give a region's threads states of their own in the runtime.
    Task,
    NestedRegion,
    ControlVariable,
    /// A `simd` loop reduces a local whose address is taken, so that clang keeps it off the stack.
    LentToSimd,
    /// A function reduces, and then calls itself.
    Recursion,
    /// A function that reduces over a structure passed by value is called through a pointer.
    BehindPointer,
    /// A region's threads choose between that function and another.
    ChosenInRegion,
    /// A region updates its private copy atomically.
    AtomicOnCopy,
    /// A function's region has private copies of global variables.
    PrivateGlobals,
    /// A region with a large frame calls a function that starts another.
    RegionInCallee,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mover {
    Nobody,
    SequentialCode,
    Region,
    CalleeOfRegion,
}

impl Episode {
    pub fn random(rng: &mut Rng) -> Self {
        let view = Self::View(pick(rng, &[Mover::Nobody, Mover::SequentialCode, Mover::Region, Mover::CalleeOfRegion]));
        let with_state = pick(rng, &[Self::Task, Self::NestedRegion, Self::ControlVariable]);
        let call = pick(rng, &[Self::Recursion, Self::BehindPointer, Self::ChosenInRegion]);
        let other = pick(rng, &[Self::LentToSimd, Self::AtomicOnCopy, Self::PrivateGlobals, Self::RegionInCallee]);
        pick(rng, &[view, view, with_state, with_state, call, call, call, other, other, other])
    }

    /// Defines the function that it calls, if it has one.
    pub fn define(self, code: &mut Code) {
        let (head, term, rest) = match self {
            Self::Recursion => (
                "struct Level { u64 w, depth; }; u64 levels(Level at) {",
                "at.w + j",
                "at.depth ? levels({at.w + 1, at.depth - 1}) : 0",
            ),
            Self::ChosenInRegion => ("u64 unchanged(u64 w) { return w; } u64 chosen(u64 w) {", "w + j", "0"),
            Self::BehindPointer => ("struct Pair { u64 of[2]; }; u64 pairs(Pair pair) {", "pair.of[j % 2]", "0"),
            Self::PrivateGlobals => (
                "u64 scratch = 7, start = 3; u64 privately(u64 w) {",
                "(scratch = w + j, start++, mix_out_of_line(j), scratch)",
                "scratch + start",
            ),
            Self::RegionInCallee => ("u64 inner(const u64 *frame) {", "frame[j]", "0"),
            _ => return,
        };
        code.line(head);
        code.line("u64 sum = 0;");
        let copies = if self == Self::PrivateGlobals { " private(scratch) firstprivate(start)" } else { "" };
        code.pragma(format!("parallel for reduction(+ : sum){copies}"));
        code.line(format!("for (int j = 0; j < 40; j++) sum += {term};"));
        code.line(format!("const u64 rest = {rest};"));
        code.line("return 3 * sum + rest;");
        code.line("}");
    }

    pub fn write(self, code: &mut Code, parallel_for: &str, columns: u64) {
        let region = |code: &mut Code, trips: u64, body: &dyn Fn(&mut Code)| {
            code.pragma(format!("{parallel_for} reduction(+ : sum)"));
            code.line(format!("for (int j = 0; j < {trips}; j++) {{"));
            body(code);
            code.line("}");
        };
        let through = |directive: &'static str, value: &'static str| {
            move |code: &mut Code| {
                code.line("u64 t = 0;");
                code.pragma(format!("{directive} shared(t)"));
                code.line(format!("t = {};", if code.serial { "w + j" } else { value }));
                code.pragma("taskwait");
                code.line("sum += t;");
            }
        };
        code.line("{");
        match self {
            Self::View(mover) => {
                code.line("const u64 *view = table;");
                match mover {
                    Mover::Nobody => {}
                    Mover::SequentialCode => code.line("if (row % 2 == 0) view++;"),
                    Mover::Region => region(code, 1, &|code| code.line("view++, sum++;")),
                    Mover::CalleeOfRegion => {
                        region(code, 1, &|code| code.line("[](const u64 *&it) { it++; }(view), sum++;"))
                    }
                }
                region(code, columns, &|code| code.line("sum += view[j % 3];"));
            }
            Self::Task => region(code, columns, &through("task", "w + j")),
            Self::NestedRegion => {
                region(code, columns, &through("parallel num_threads(1)", "w + j + (omp_get_level() < 2)"))
            }
            Self::ControlVariable => region(code, columns, &|code| {
                code.line(if code.serial { "sum += j;" } else { "omp_set_num_threads(2), sum += j;" })
            }),
            Self::Recursion => code.line("sum += levels({w, u64(1 + row % 2)});"),
            Self::ChosenInRegion => {
                region(code, columns, &|code| code.line("sum += chosen(j) + (j % 3 ? chosen : unchanged)(w);"))
            }
            Self::AtomicOnCopy => region(code, columns, &|code| {
                code.pragma("atomic");
                code.line("sum += w + j;");
            }),
            Self::PrivateGlobals => {
                code.line(if code.serial { "sum += 3 * (40 * w + 780) + 10;" } else { "sum += privately(w);" })
            }
            Self::RegionInCallee => region(code, columns, &|code| {
                code.line("u64 frame[40]; for (int k = 0; k < 40; k++) frame[k] = w * k + j; sum += inner(frame);")
            }),
            Self::BehindPointer => code.line("u64 (*volatile call)(Pair) = pairs; sum += call({{w, sum}});"),
            Self::LentToSimd => {
                code.line("u64 part = w + 1;");
                code.pragma("simd reduction(+ : part)");
                code.line(format!(
                    "for (int j = 0; j < {columns}; j++) [](u64 *to, int by) {{ *to += by; }}(&part, j);"
                ));
                region(code, 1, &|code| code.line("sum += part;"));
            }
        }
        code.line("}");
    }
}
