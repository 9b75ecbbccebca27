//! Reduction variables that go wrong if an object is invented, initialised twice or combined twice.

use fastrand::Rng;

use super::copies::Setting;
use super::{Code, Steps, clause, maybe, one_in, pick};

/// What the object holds.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Payload {
    Sum,
    Least,
    /// A sum under a modulus that the combiner reads from the named operand, and never writes.
    Residue(&'static str),
    /// The head of a linked list.
    List,
    /// A pointer to a cell of its own.
    Workspace,
}

/// How a private copy gets its first value.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Start {
    Constructor,
    Consteval,
    Expression,
    Call,
    /// No constructor and no initializer.
    Zero,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Ending {
    Trivial,
    /// The destructor spoils the fields.
    Spoiling,
    /// Constructors and the destructor count their calls, too.
    Counting,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Shape {
    Plain,
    Array,
    /// The variable's class derives from these, one of which the reduction is declared for.
    Derived(&'static str),
    /// The pointer itself, with no class around it.
    Bare,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Object {
    payload: Payload,
    start: Start,
    ending: Ending,
    shape: Shape,
    /// Each copy starts with a weight of one, which is no identity, and the combiner adds the weights.
    weighed: bool,
    /// The first value is useless, and the copy's owner sets it.
    late: bool,
}

/// More than any form's copies, or teams times threads.
const CELLS: u64 = 16384;
const MODULUS: &str = "1009";
const GREATEST: &str = "~0ul";

impl Object {
    pub fn random(rng: &mut Rng) -> Self {
        use {Ending::*, Payload::*, Shape::*, Start::*};
        let residue = Residue(pick(rng, &["in", "out"]));
        let shapes = [Array, Bare, Derived("Base, Label"), Derived("Label, Base"), Derived("Label, Base")];
        Self {
            payload: pick(rng, &[Sum, Least, Least, residue, List, Workspace]),
            start: pick(rng, &[Constructor, Constructor, Consteval, Expression, Expression, Call, Zero]),
            ending: pick(rng, &[Trivial, Spoiling, Spoiling, Counting, Counting]),
            shape: maybe(rng, 2, &shapes).unwrap_or(Plain),
            weighed: one_in(rng, 3),
            late: rng.bool(),
        }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.add(|it| it.weighed = false);
        steps.add(|it| it.late = false);
        steps.add(|it| it.shape = Shape::Plain);
        steps.add(|it| it.payload = Payload::Sum);
        steps.add(|it| it.start = Start::Constructor);
        steps.add(|it| it.ending = Ending::Trivial);
        steps.add(|it| it.ending = if it.ending == Ending::Counting { Ending::Spoiling } else { it.ending });
        steps.found
    }

    /// The nearest description whose parts go together. The methods that write code expect one.
    pub fn fitted(mut self, setting: Setting) -> Self {
        self.late &= setting.prepares && matches!(self.payload, Payload::Least | Payload::Residue(_));
        if self.shape == Shape::Bare && self.payload != Payload::List {
            self.shape = Shape::Plain;
        }
        // An array's elements would share their thread's cell.
        if self.shape == Shape::Array && self.payload == Payload::Workspace {
            self.shape = Shape::Plain;
        }
        if self.shape == Shape::Bare {
            (self.start, self.ending, self.weighed) = (Start::Zero, Ending::Trivial, false);
        }
        let may_be_zero = self.late || matches!(self.payload, Payload::Sum | Payload::List);
        match self.start {
            Start::Zero if !may_be_zero => self.start = Start::Constructor,
            Start::Consteval if self.payload == Payload::Workspace => self.start = Start::Constructor,
            _ => {}
        }
        self.weighed &= self.start != Start::Zero;
        if self.ending == Ending::Counting && matches!(self.start, Start::Consteval | Start::Zero) {
            self.ending = Ending::Spoiling;
        }
        self
    }

    pub fn has_pointer(&self) -> bool {
        matches!(self.payload, Payload::List | Payload::Workspace)
    }

    pub fn elements(&self) -> u64 {
        if self.shape == Shape::Array { 2 } else { 1 }
    }

    /// Each field's type, name, and value in a new private copy.
    fn fields(&self) -> Vec<(&'static str, &'static str, &'static str)> {
        let mut fields = match self.payload {
            Payload::Sum => vec![("u64", "value", "0")],
            Payload::Least => vec![("u64", "value", if self.late { "0" } else { GREATEST })],
            Payload::Residue(_) => {
                vec![("u64", "value", "0"), ("u64", "modulus", if self.late { "1" } else { MODULUS })]
            }
            Payload::List => vec![("Node *", "head", "nullptr")],
            Payload::Workspace => vec![("u64 *", "cell", "new_cell()")],
        };
        fields.extend(self.weighed.then_some(("u64", "weight", "1")));
        fields
    }

    /// Defines `o{id}::Variable` and its reduction.
    pub fn define(&self, code: &mut Code, id: usize, setting: Setting) {
        code.pragma("begin declare target");
        code.line(format!("namespace o{id} {{"));
        self.define_storage(code, setting);
        if self.shape == Shape::Bare {
            code.line("using Base = Node *;");
        } else {
            self.define_class(code);
        }
        code.line(match self.shape {
            Shape::Plain => "using Variable = Base;".to_owned(),
            // A pointer on its own would be mapped as an array section.
            Shape::Array | Shape::Bare => format!("using Variable = Base[{}];", self.elements()),
            Shape::Derived(bases) => format!("struct Label {{ long id; }}; struct Variable : {bases} {{}};"),
        });
        let join = match self.payload {
            Payload::Sum => "out.value += in.value;".to_owned(),
            Payload::Least => "if (in.value < out.value) out.value = in.value;".to_owned(),
            Payload::Residue(side) => format!("out.value = (out.value + in.value) % {side}.modulus;"),
            Payload::List => format!("out{0} = append(out{0}, in{0});", self.head()),
            Payload::Workspace => "*out.cell += *in.cell;".to_owned(),
        };
        let weigh = if self.weighed { " out.weight += in.weight;" } else { "" };
        code.line(format!("inline void join(Base &out, const Base &in) {{ {join}{weigh} }}"));
        code.line("}");
        code.pragma("end declare target");
        let initializer = match self.start {
            Start::Expression => Some(format!("omp_priv = o{id}::Base(0)")),
            Start::Call => Some(format!("o{id}::Base::build(&omp_priv)")),
            _ => None,
        };
        let initializer = clause("initializer", initializer);
        code.pragma(format!("declare reduction(join : o{id}::Base : o{id}::join(omp_out, omp_in)){initializer}"));
    }

    fn define_storage(&self, code: &mut Code, setting: Setting) {
        if self.ending == Ending::Counting {
            code.line("u64 made, ended;");
        }
        match self.payload {
            // A list that was joined to itself has no end, so every walk is bounded.
            Payload::List => {
                let most = setting.trips;
                code.line(format!("struct Node {{ Node *next; u64 value; }} nodes[{most}];"));
                code.line("inline Node *append(Node *a, Node *b) {");
                code.line("if (!a || !b) return a ? a : b;");
                code.line("Node *last = b;");
                code.line(format!("for (int n = 0; last->next && n < {most}; n++) last = last->next;"));
                code.line("last->next = a;");
                code.line("return b;");
                code.line("}");
                code.line("inline u64 total(const Node *at) {");
                code.line("u64 sum = 0;");
                code.line(format!("for (int n = 0; at && n <= {most}; n++, at = at->next) sum += at->value;"));
                code.line("return sum;");
                code.line("}");
            }
            Payload::Workspace => {
                let place = match setting.one_for_each_thread {
                    true => "omp_get_team_num() * 1024 + omp_get_thread_num()",
                    false => "__atomic_fetch_add(&taken, 1, 0)",
                };
                code.line(format!("u64 cells[{CELLS}], totals[8], taken;"));
                code.line(format!("inline u64 *new_cell() {{ return &(cells[{place}] = 0); }}"));
            }
            _ => {}
        }
    }

    fn define_class(&self, code: &mut Code) {
        let fields = self.fields();
        let count = |counter: &str| match self.ending {
            Ending::Counting => format!("__atomic_fetch_add(&{counter}, 1, 0); "),
            _ => String::new(),
        };
        let values: Vec<_> = fields.iter().map(|(_, name, value)| format!("{name}({value})")).collect();
        let (values, made) = (values.join(", "), count("made"));
        code.line("struct Base {");
        fields.iter().for_each(|(kind, name, _)| code.line(format!("{kind} {name};")));
        match self.start {
            Start::Zero => {}
            Start::Constructor => code.line(format!("Base() : {values} {{ {made}}}")),
            Start::Consteval => code.line(format!("consteval Base() : {values} {{}}")),
            Start::Expression | Start::Call => {
                code.line(format!("Base() {{ {made}}}"));
                code.line(format!("Base(int) : {values} {{ {made}}}"));
                // clang hands the function raw memory.
                code.line("static void build(Base *it) { new (it) Base(0); }");
            }
        }
        if self.ending != Ending::Trivial {
            let spoil = |(kind, name, _): &(&str, &str, &str)| format!("{name} = {}; ", u8::from(*kind == "u64") * 3);
            let prefix = if self.start == Start::Consteval { "constexpr " } else { "" };
            code.line(format!(
                "{prefix}~Base() {{ {}{}}}",
                fields.iter().map(spoil).collect::<String>(),
                count("ended")
            ));
        }
        code.line("};");
    }

    fn head(&self) -> &'static str {
        if self.shape == Shape::Bare { "" } else { ".head" }
    }

    fn each_element(&self, id: usize) -> Vec<String> {
        match self.shape {
            Shape::Array | Shape::Bare => (0..self.elements()).map(|index| format!("v{id}[{index}]")).collect(),
            _ => vec![format!("v{id}")],
        }
    }

    pub fn declare(&self, code: &mut Code, id: usize) {
        code.line(format!("o{id}::Variable v{id};"));
    }

    /// Gives the original its first value.
    pub fn start(&self, code: &mut Code, id: usize, row: &str) {
        for it in self.each_element(id) {
            code.line(match self.payload {
                Payload::Sum => format!("{it}.value = 7;"),
                Payload::Least => format!("{it}.value = {GREATEST};"),
                Payload::Residue(_) => format!("{it}.value = 7, {it}.modulus = {MODULUS};"),
                Payload::List => format!("{it}{} = nullptr;", self.head()),
                Payload::Workspace => format!("{it}.cell = &(o{id}::totals[{row}] = 7);"),
            });
            if self.weighed {
                code.line(format!("{it}.weight = 0;"));
            }
        }
    }

    /// What the owner of a copy does before the loop.
    pub fn prepare(&self, code: &mut Code, id: usize) {
        for it in self.each_element(id).iter().filter(|_| self.late) {
            code.line(match self.payload {
                Payload::Least => format!("{it}.value = {GREATEST};"),
                _ => format!("{it}.modulus = {MODULUS};"),
            });
        }
    }

    /// Folds in trip `k`.
    pub fn update(&self, code: &mut Code, id: usize) {
        let it = match self.shape {
            Shape::Array | Shape::Bare => format!("v{id}[k % {}]", self.elements()),
            _ => format!("v{id}"),
        };
        code.line(match self.payload {
            Payload::Sum => format!("{it}.value += mix(k);"),
            Payload::Least => format!("if (mix(k) < {it}.value) {it}.value = mix(k);"),
            Payload::Residue(_) => format!("{it}.value = ({it}.value + mix(k) % 500) % {it}.modulus;"),
            Payload::List => {
                format!("o{id}::nodes[k] = {{{it}{0}, mix(k)}}, {it}{0} = o{id}::nodes + k;", self.head())
            }
            Payload::Workspace => format!("*{it}.cell += mix(k);"),
        });
    }

    pub fn digest(&self, id: usize) -> String {
        let value = |(it, factor): (String, u32)| match self.payload {
            Payload::List => format!("{factor} * o{id}::total({it}{})", self.head()),
            Payload::Workspace => format!("{factor} * *{it}.cell"),
            _ => format!("{factor} * {it}.value"),
        };
        self.each_element(id).into_iter().zip([1, 31]).map(value).collect::<Vec<_>>().join(" + ")
    }

    /// The number of copies that have reached the original.
    pub fn weight(&self, id: usize) -> Option<String> {
        self.each_element(id).pop().filter(|_| self.weighed).map(|it| format!("{it}.weight"))
    }

    /// Leaves the host's own objects out of the counts, should the regions run there.
    pub fn forget_counts(&self, code: &mut Code, id: usize) {
        if self.ending == Ending::Counting {
            code.line(format!("o{id}::made = o{id}::ended = 0;"));
        }
    }

    /// Names the numbers of constructions and destructions on the device.
    pub fn fetch_counts(&self, code: &mut Code, id: usize) -> Option<(String, String)> {
        (self.ending == Ending::Counting).then(|| {
            code.pragma(format!("target update from(o{id}::made, o{id}::ended)"));
            (format!("o{id}::made"), format!("o{id}::ended"))
        })
    }
}
