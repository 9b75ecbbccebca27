//! Programs that fill most of the portable 48 KiB of shared memory themselves, and reduce or scan large variables.

use fastrand::Rng;

use super::{Code, Steps, clause, maybe, one_in, pick};

const PORTABLE: u64 = 48 << 10;
/// A little more than stock clang's runtime takes at -O0.
const RUNTIME: u64 = 2400;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Form {
    Combined,
    ParallelFor,
    /// `teams distribute` around `parallel for`, in generic mode.
    Rows,
    /// The same with a scan.
    Scan,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Memory {
    /// A static variable with `omp_pteam_mem_alloc`.
    Static,
    Dynamic,
    /// The optimiser cannot see the size.
    OpaqueDynamic,
    /// Half static and half dynamic.
    Both,
    /// The launch asks for dynamic memory that nothing in the file uses.
    Untouched,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Item {
    Array { element: &'static str, length: u64 },
    Record { words: u64, destructor: bool },
}

impl Item {
    fn random(rng: &mut Rng) -> Self {
        match rng.bool() {
            true => Self::Array {
                element: pick(rng, &["int", "int", "u64", "float"]),
                length: pick(rng, &[60, 600, 2048, 4000]),
            },
            false => Self::Record { words: pick(rng, &[1, 7, 30, 64, 500, 1000]), destructor: rng.bool() },
        }
    }

    fn simpler(&self) -> Vec<Self> {
        match *self {
            Self::Array { element, length } => {
                vec![Self::Array { element: "int", length }, Self::Array { element, length: length.div_ceil(2) }]
            }
            Self::Record { words, destructor } => {
                vec![Self::Record { words, destructor: false }, Self::Record { words: words.div_ceil(2), destructor }]
            }
        }
    }

    fn length(self) -> u64 {
        let (Self::Array { length, .. } | Self::Record { words: length, .. }) = self;
        length
    }

    fn size(self) -> u64 {
        self.length() * if matches!(self, Self::Array { element: "int" | "float", .. }) { 4 } else { 8 }
    }

    fn define(self, code: &mut Code, id: usize) {
        match self {
            Self::Array { element, length } => code.line(format!("using T{id} = {element}[{length}];")),
            Self::Record { words, destructor } => {
                code.line(format!("struct T{id} {{"));
                code.line(format!("u64 words[{words}] = {{}};"));
                code.line("u64 &operator[](long e) { return words[e]; }");
                code.line(format!("void operator+=(T{id} &o) {{"));
                code.line(format!("_Pragma(\"nounroll\") for (int e = 0; e < {words}; e++) words[e] += o[e];"));
                code.line("}");
                if destructor {
                    code.line(format!("~T{id}() {{ *(volatile u64 *)words = 99; }}"));
                }
                code.line("};");
                code.pragma(format!("declare reduction(+ : T{id} : omp_out += omp_in)"));
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Shared {
    form: Form,
    memory: Memory,
    items: Vec<Item>,
    /// The bytes that stock clang leaves unused.
    spare: u64,
    trips: u64,
    teams: u64,
    /// Each thread has its own large copies, so a team is small.
    threads: u32,
}

impl Shared {
    pub fn random(rng: &mut Rng) -> Self {
        use {Form::*, Memory::*};
        Self {
            form: pick(rng, &[Combined, Combined, Combined, ParallelFor, Rows, Scan]),
            memory: pick(
                rng,
                &[Static, Static, Static, Dynamic, Dynamic, OpaqueDynamic, Both, Untouched, Untouched, Untouched],
            ),
            items: (0..1 + u32::from(one_in(rng, 3))).map(|_| Item::random(rng)).collect(),
            spare: maybe(rng, 2, &[500, 3000, 12000]).unwrap_or(0),
            trips: pick(rng, &[5, 64, 150]),
            teams: pick(rng, &[1, 2, 3]),
            threads: pick(rng, &[4, 32, 64, 64]),
        }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.list(|it| &mut it.items, Item::simpler);
        steps.add(|it| it.form = Form::Combined);
        steps.add(|it| it.memory = Memory::Static);
        steps.add(|it| it.trips = 5);
        steps.add(|it| it.teams = 1);
        steps.found
    }

    fn is_generic(&self) -> bool {
        matches!(self.form, Form::Rows | Form::Scan)
    }

    /// In generic mode LLVM moves the team's variables to shared memory, so they must leave room. Clang cannot scan
    /// an array.
    fn items(&self) -> Vec<Item> {
        let fit = |&item: &Item| match (self.form, item) {
            (Form::Scan, Item::Array { length, .. }) => Item::Record { words: length.min(64), destructor: false },
            (Form::Scan, Item::Record { words, destructor }) => Item::Record { words: words.min(500), destructor },
            (Form::Rows, Item::Array { element, length }) => Item::Array { element, length: length.min(1500) },
            _ => item,
        };
        self.items.iter().map(fit).collect()
    }

    /// The words of static and of dynamic shared memory.
    fn own_words(&self) -> (u64, u64) {
        let moved = if self.is_generic() { 256 + self.items().iter().map(|item| item.size()).sum::<u64>() } else { 0 };
        let words = (PORTABLE - RUNTIME - moved - self.spare) / 16 * 2;
        match self.memory {
            Memory::Static => (words, 0),
            Memory::Dynamic | Memory::OpaqueDynamic | Memory::Untouched => (0, words),
            Memory::Both => (words / 2, words / 2),
        }
    }

    /// `out` holds a digest for each row.
    pub fn source(&self) -> String {
        let mut code = Code::default();
        code.pragma("begin declare target");
        if let (words @ 1.., _) = self.own_words() {
            // libomptarget would look a global variable up, and the driver knows none in shared memory.
            code.line("u64 *table() {");
            code.line(format!("static u64 words[{words}];"));
            code.pragma("allocate(words) allocator(omp_pteam_mem_alloc)");
            code.line("return words;");
            code.line("}");
        }
        self.items().iter().enumerate().for_each(|(id, item)| item.define(&mut code, id));
        code.pragma("end declare target");
        code.both_forms(self.teams, |code| self.statements(code));
        code.text
    }

    fn statements(&self, code: &mut Code) {
        let items = self.items();
        let names = (0..items.len()).map(|id| format!("v{id}")).collect::<Vec<_>>().join(", ");
        let dynamic = match self.own_words().1 * 8 {
            0 => None,
            bytes if self.memory == Memory::OpaqueDynamic => Some(format!("opaque({bytes})")),
            bytes => Some(bytes.to_string()),
        };
        if code.serial && dynamic.is_some() && self.memory != Memory::Untouched {
            code.line(format!("u64 dynamic[{}];", self.own_words().1));
        }
        let shape = format!("thread_limit({}){}", self.threads, clause("ompx_dyn_cgroup_mem", dynamic));
        let teams = format!("num_teams({}) {shape}", self.teams);
        if self.is_generic() {
            code.pragma(format!("target teams distribute map(out[:count]) {teams}"));
        }
        code.line(if self.is_generic() {
            "for (int row = 0; row < count; row++) {"
        } else {
            "if (int row = 0; true) {"
        });
        (0..items.len()).for_each(|id| code.line(format!("T{id} v{id} = {{}};")));
        code.pragma(match self.form {
            Form::Combined => format!("target teams distribute parallel for reduction(+ : {names}) {teams}"),
            Form::ParallelFor => format!("target parallel for reduction(+ : {names}) {shape}"),
            Form::Rows => format!("parallel for reduction(+ : {names})"),
            Form::Scan => format!("parallel for reduction(inscan, + : {names})"),
        });
        code.line(format!("for (int k = 0; k < {}; k++) {{", self.trips));
        code.line("{");
        code.line("u64 h = mix(k + 1000 * row);");
        for word in self.words_of_trip(code) {
            code.line(format!("{word} = h;"));
            code.line(format!("h = mix({word});"));
        }
        for (id, item) in items.iter().enumerate() {
            code.line(format!("v{id}[(h >> 40) % {}] += h % 100;", item.length()));
        }
        code.line("}");
        if self.form == Form::Scan {
            code.pragma(format!("scan inclusive({names})"));
            code.pragma("atomic");
            code.line("out[row] += v0[0] * k;");
        }
        code.line("}");
        for (id, item) in items.iter().enumerate() {
            code.line(format!("for (int e = 0; e < {}; e++) out[row] = out[row] * 31 + v{id}[e];", item.length()));
        }
        if self.is_generic() {
            // The team's own memory must have come through unharmed.
            for word in self.words_of_trip(code) {
                code.line(format!("for (int k = 0; k < {}; k++) out[row] += {word};", self.trips));
            }
        }
        code.line("}");
    }

    /// The words of shared memory that only trip `k` uses. They spread out from the last one.
    fn words_of_trip(&self, code: &Code) -> Vec<String> {
        let (fixed, dynamic) = if self.memory == Memory::Untouched { (0, 0) } else { self.own_words() };
        let dynamic_start = if code.serial { "dynamic" } else { "llvm_omp_target_dynamic_shared_alloc()" };
        let word = |(start, words): (&str, u64)| {
            (words > 0).then(|| format!("((volatile u64 *){start})[{} - k * {}]", words - 1, words / self.trips))
        };
        [("table()", fixed), (dynamic_start, dynamic)].into_iter().filter_map(word).collect()
    }
}
