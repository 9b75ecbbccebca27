//! Programs whose kernels are in a method, and reach its object's members in several ways.

use fastrand::Rng;

use super::{Code, Steps, clause, maybe, one_in, pick};

/// What the program maps around its kernels.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Around {
    Nothing,
    Arrays,
    Object,
    /// The object under another name, with its arrays.
    Aliased,
    /// The object and its arrays, in one of [`GROUPS`]. They leave in the opposite order.
    EnteredObject(&'static [&'static str]),
}

/// The list of each construct.
const GROUPS: [&[&str]; 3] = [&["this[0:1]", "NOW", "NEXT"], &["this[0:1]", "NOW, NEXT"], &["this[0:1], NOW, NEXT"]];

const MEMBERS: [&str; 10] = [
    "char tiny = 3;",
    "int small = 5;",
    "long wide = 7;",
    "long total = 1, last = 2;",
    "long *now;",
    "long *next;",
    "short table[9] = {1, 2, 3, 4};",
    "unsigned bits : 5 = 9;",
    "Part inner;",
    "Part *far;",
];
const NUMBERS: [&str; 5] = ["tiny", "small", "wide", "table[2]", "bits"];
const BASES: [&str; 2] = ["", "long inherited = 11;"];

/// Ways to read `NUMBER`, or call the method `GET` that returns it.
const READS: [&str; 5] = ["NUMBER", "GET()", "GET_of(this)", "[&] { return NUMBER; }()", "Object(*this).GET()"];
const WRITES: [&str; 3] = ["last = now[0]", "keep(now[0])", "keepIn(*this, now[0])"];

/// List items, with a sum of what they map.
const PARTS: [(&str, &str); 6] = [
    ("inner.low, inner.high", "inner.low + inner.high"),
    ("inner.high, inner.low", "inner.low - inner.high"),
    ("inner.cells[0:2], inner.low", "inner.cells[1] + inner.low"),
    ("far->high, far->low", "far->low + far->high"),
    ("far->low, far->cells[1:1]", "far->low + far->cells[1]"),
    ("far[0:1], far->cells[0:2]", "far->high + far->cells[0]"),
];

#[derive(Debug, Clone, PartialEq)]
struct Kernel {
    /// Each way, with the position of its number.
    reads: Vec<(&'static str, usize)>,
    write: Option<&'static str>,
    parts: Option<(&'static str, &'static str)>,
    reduces: bool,
    nowait: bool,
    /// The number that the host changes afterwards.
    changed: Option<&'static str>,
    swaps: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Members {
    layout: Vec<&'static str>,
    base: Option<&'static str>,
    around: Around,
    kernels: Vec<Kernel>,
    length: u64,
}

impl Kernel {
    fn random(rng: &mut Rng) -> Self {
        Self {
            reads: (0..rng.u32(1..4)).map(|_| (pick(rng, &READS), rng.usize(..NUMBERS.len()))).collect(),
            write: maybe(rng, 2, &WRITES),
            parts: maybe(rng, 3, &PARTS),
            reduces: one_in(rng, 3),
            nowait: one_in(rng, 5),
            changed: maybe(rng, 2, &NUMBERS),
            swaps: one_in(rng, 3),
        }
    }

    fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.list(|it| &mut it.reads, |&(_, number)| vec![(READS[0], number)]);
        steps.add(|it| it.write = None);
        steps.add(|it| it.parts = None);
        steps.add(|it| it.reduces = false);
        steps.add(|it| it.nowait = false);
        steps.add(|it| (it.changed, it.swaps) = (None, false));
        steps.found
    }
}

impl Members {
    pub fn random(rng: &mut Rng) -> Self {
        use Around::*;
        let mut layout = MEMBERS.to_vec();
        rng.shuffle(&mut layout);
        let entered = EnteredObject(pick(rng, &GROUPS));
        Self {
            layout,
            base: maybe(rng, 2, &BASES),
            around: pick(rng, &[Nothing, Nothing, Arrays, Arrays, Aliased, Object, entered]),
            kernels: (0..rng.u32(1..4)).map(|_| Kernel::random(rng)).collect(),
            length: pick(rng, &[1, 33, 200]),
        }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.list(|it| &mut it.kernels, Kernel::simpler);
        steps.add(|it| it.around = Around::Nothing);
        steps.add(|it| it.base = None);
        steps.add(|it| it.layout = MEMBERS.to_vec());
        steps.add(|it| it.length = 1);
        steps.found
    }

    /// `out` holds three members, and then both arrays.
    pub fn source(&self) -> String {
        let length = self.length;
        let mut code = Code::default();
        code.line("struct Part { long low = 2; int gap[9]; long high = 6, *cells; };");
        code.line(format!("struct Base {{ {} }};", self.base.unwrap_or_default()));
        code.both_forms(3 + 2 * length, |code| {
            code.line(format!("struct Object{} {{", if self.base.is_some() { " : Base" } else { "" }));
            self.layout.iter().for_each(|member| code.line(member));
            for (at, number) in NUMBERS.iter().enumerate() {
                code.line(format!("long get{at}() const {{ return {number}; }}"));
                code.line(format!("static long get{at}_of(const Object *it) {{ return it->{number}; }}"));
            }
            code.line("void keep(long value) { last = value; }");
            code.line("static void keepIn(Object &it, long value) { it.last = value; }");
            self.run(code);
            code.line("} object;");
            code.line("long cells[2] = {13, 17}, *arrays = reinterpret_cast<long *>(out + 3);");
            code.line(format!("for (int i = 0; i < 2 * {length}; i++) arrays[i] = mix(i) % 100;"));
            code.line("Part far;");
            code.line("object.inner.cells = far.cells = cells, object.far = &far;");
            code.line(format!("object.now = arrays, object.next = arrays + {length};"));
            code.line("object.run();");
            code.line("out[0] = object.total, out[1] = object.last, out[2] = object.now - arrays;");
        });
        code.text
    }

    fn arrays(&self) -> String {
        format!("now[0:{0}], next[0:{0}]", self.length)
    }

    fn constructs(&self, code: &mut Code, start: &str, groups: impl Iterator<Item = &'static &'static str>) {
        let [now, next] = ["now", "next"].map(|name| format!("{name}[0:{}]", self.length));
        for items in groups {
            code.pragma(format!("target {start} : {})", items.replace("NOW", &now).replace("NEXT", &next)));
        }
    }

    fn run(&self, code: &mut Code) {
        let arrays = self.arrays();
        code.line("void run() {");
        match self.around {
            Around::Nothing => {}
            Around::Arrays => code.pragma(format!("target data map({arrays})")),
            Around::EnteredObject(groups) => self.constructs(code, "enter data map(to", groups.iter()),
            Around::Aliased => {
                code.line("Object *self = this;");
                code.pragma(format!("target data map(self[0:1]) map({arrays})"));
            }
            Around::Object => code.pragma(format!("target data map(this[0:1], {arrays})")),
        }
        code.line("{");
        self.kernels.iter().for_each(|kernel| self.kernel(code, kernel));
        code.line("}");
        if let Around::EnteredObject(groups) = self.around {
            self.constructs(code, "exit data map(from", groups.iter().rev());
        }
        code.line("}");
    }

    fn kernel(&self, code: &mut Code, kernel: &Kernel) {
        code.pragma(format!(
            "target teams distribute parallel for{}{}{}{}",
            clause("map", (self.around == Around::Nothing).then(|| self.arrays())),
            clause("map", kernel.parts.map(|(items, _)| format!("to : {items}"))),
            clause("reduction", kernel.reduces.then_some("+ : total")),
            if kernel.nowait { " nowait" } else { "" }
        ));
        code.line(format!("for (int i = 0; i < {}; i++) {{", self.length));
        // A copy of the object would race with the writes.
        let is_racy = |way: &str| way.starts_with("Object(") && kernel.write.is_some();
        let read = |&(way, at): &(&str, usize)| {
            (if is_racy(way) { READS[0] } else { way })
                .replace("NUMBER", NUMBERS[at])
                .replace("GET", &format!("get{at}"))
        };
        let terms: Vec<_> = kernel.reads.iter().map(read).chain(kernel.parts.map(|(_, sum)| sum.into())).collect();
        code.line(format!("next[i] = 3 * next[i] + now[i] + {};", terms.join(" + ")));
        if kernel.reduces {
            code.line("total += next[i];");
        }
        if let Some(write) = kernel.write {
            code.line(format!("if (i == 0) {write};"));
        }
        code.line("}");
        code.pragma("taskwait");
        // A mapped object would keep its old values on the device.
        if matches!(self.around, Around::Nothing | Around::Arrays) {
            kernel.changed.iter().for_each(|number| code.line(format!("{number} += 4;")));
            if kernel.swaps {
                code.line("{ long *old = now; now = next, next = old; }");
            }
        }
    }
}
