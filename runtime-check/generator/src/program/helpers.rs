//! Device functions that several kernels call, from sequential code and from parallel regions.
//!
//! Each is `void f(u64 h, int me, u64 *to)`: it stores a hash of `h`, and `me` is the caller's thread number.

use fastrand::Rng;

use super::{Code, Steps, pick};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Linkage {
    Inline,
    Static,
    External,
    OutOfLine,
    Template,
}

/// What a `parallel for` computes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Work {
    Stores,
    Reduces,
    Scans,
}

/// The numbers choose among the earlier helpers.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Action {
    /// Passes its own pointer on.
    Forward(usize),
    /// Passes the address of a local variable.
    Local(usize),
    /// Passes an element of a local array.
    Element(usize),
    AskThread,
    Region(Work),
}

const STORES: [&str; 4] = ["*to = h;", "*to = h;", "*to += h;", "if (h % 4) *to ^= h;"];

#[derive(Debug, Clone, PartialEq)]
pub struct Helper {
    linkage: Linkage,
    actions: Vec<Action>,
    store: &'static str,
}

impl Helper {
    pub fn random(rng: &mut Rng) -> Self {
        use {Linkage::*, Work::*};
        let action = |rng: &mut Rng| match rng.u32(..9) {
            0 | 1 => Action::Forward(rng.usize(..6)),
            2 | 3 => Action::Local(rng.usize(..6)),
            4 => Action::Element(rng.usize(..6)),
            5 | 6 => Action::AskThread,
            _ => Action::Region(pick(rng, &[Stores, Stores, Reduces, Reduces, Scans])),
        };
        Self {
            linkage: pick(rng, &[Inline, Inline, Static, External, OutOfLine, OutOfLine, Template]),
            actions: (0..pick(rng, &[0, 0, 1, 1, 2])).map(|_| action(rng)).collect(),
            store: pick(rng, &STORES),
        }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.add(|it| it.actions.clear());
        steps.list(|it| &mut it.actions, |_| Vec::new());
        steps.add(|it| it.linkage = Linkage::Inline);
        steps.add(|it| it.store = STORES[0]);
        steps.found
    }

    pub fn regions(&self) -> impl Iterator<Item = Work> {
        self.actions.iter().filter_map(|action| if let Action::Region(work) = action { Some(*work) } else { None })
    }

    pub fn define(&self, code: &mut Code, id: usize) {
        let (prefix, target) = match self.linkage {
            Linkage::Inline => ("inline ", "u64"),
            Linkage::Static => ("static ", "u64"),
            Linkage::External => ("", "u64"),
            Linkage::OutOfLine => ("__attribute__((noinline)) ", "u64"),
            Linkage::Template => ("template <class T> ", "T"),
        };
        code.line(format!("{prefix}void f{id}(u64 h, int me, {target} *to) {{"));
        code.line(format!("h = mix(h + {id});"));
        for &action in &self.actions {
            match action {
                Action::Forward(_) | Action::Local(_) | Action::Element(_) if id == 0 => {}
                Action::Forward(callee) => code.line(format!("f{}(h, me, to); h += *to;", callee % id)),
                Action::Local(callee) => code.line(format!("{{ u64 t = 1; f{}(h, me, &t); h += t; }}", callee % id)),
                Action::Element(callee) => code.line(format!(
                    "{{ u64 t[3] = {{}}; f{}(h, me, t + h % 3); h += t[0] + 3 * t[1] + 5 * t[2]; }}",
                    callee % id
                )),
                Action::AskThread => code.line(format!("h += {} != me;", thread_number(code))),
                Action::Region(work) => {
                    code.line("{");
                    // In a template, clang refuses a scan whose variable's type is not dependent.
                    let ty = if work == Work::Scans { target } else { "u64" };
                    code.line(format!("{ty} sum = 0, parts[5] = {{}};"));
                    work.write(code, "parallel for", 5, "parts[j]", |code| code.line("const u64 t = mix(h + j);"));
                    code.line("h += sum + parts[0] + parts[4];");
                    code.line("}");
                }
            }
        }
        code.line(self.store);
        code.line("}");
    }
}

impl Work {
    /// A loop over `j` that puts the `t` of each trip into `cell`, or `sum`, or both.
    pub fn write(self, code: &mut Code, directive: &str, trips: u64, cell: &str, define_t: impl Fn(&mut Code)) {
        // An orphaned loop gets its region's variable by address.
        let sum = if directive == "for" { "sum[0]" } else { "sum" };
        code.pragma(match self {
            Self::Stores => directive.to_owned(),
            Self::Reduces => format!("{directive} reduction(+ : {sum})"),
            Self::Scans => format!("{directive} reduction(inscan, + : sum)"),
        });
        code.line(format!("for (int j = 0; j < {trips}; j++) {{"));
        code.line("{");
        define_t(code);
        code.line(format!("{} += t;", if self == Self::Stores { cell } else { sum }));
        code.line("}");
        if self == Self::Scans {
            code.pragma("scan inclusive(sum)");
            code.line(format!("{cell} += sum;"));
        }
        code.line("}");
    }
}

pub fn thread_number(code: &Code) -> &'static str {
    if code.serial { "0" } else { "omp_get_thread_num()" }
}
