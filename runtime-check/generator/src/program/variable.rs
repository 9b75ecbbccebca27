//! Reduction variables: scalars, classes and arrays of either.
//!
//! Every operation is exact, so the answer does not depend on how the work is divided: floating-point values are
//! small integers, and signed ones cannot overflow.

use fastrand::Rng;

use super::{Code, Steps, clause, maybe, one_in, pick};

const TYPES: [&str; 14] = [
    "int",
    "int",
    "long",
    "long",
    "double",
    "double",
    "float",
    "float",
    "unsigned",
    "u64",
    "short",
    "unsigned short",
    "signed char",
    "unsigned char",
];
const OPERATORS: [&str; 14] = ["+", "+", "+", "+", "+", "-", "*", "min", "max", "&", "|", "^", "&&", "||"];

/// A built-in type with a built-in operator.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Scalar {
    kind: &'static str,
    operator: &'static str,
}

impl Scalar {
    const SUM: Self = Self { kind: "int", operator: "+" };

    fn random(rng: &mut Rng) -> Self {
        let operator = pick(rng, &OPERATORS);
        let kind = match (operator, pick(rng, &TYPES)) {
            ("&" | "|" | "^", "float" | "double") => "u64",
            ("&&" | "||", _) if rng.bool() => "bool",
            (_, kind) => kind,
        };
        Self { kind, operator }
    }

    fn is_unsigned(self) -> bool {
        self.kind.starts_with('u')
    }

    /// An operand drawn from the hash `h`. Operators that saturate get operands that rarely change the result.
    fn operand(self, h: &str) -> String {
        let narrow = self.kind.contains("char") || self.kind.contains("short");
        match self.operator {
            "+" | "-" if self.is_unsigned() => h.to_owned(),
            "+" | "-" => format!("long({h} % 16) - 5"),
            "*" if self.is_unsigned() && !narrow => format!("{h} | 1"),
            "*" if self.is_unsigned() => format!("{h} % 997 ? 1 : 3"),
            "*" => format!("{h} % 2 ? 1 : -1"),
            "min" | "max" if narrow => format!("{h} % 100 + 10"),
            "min" => format!("{h} % 1000003 + 10"),
            "max" if !self.is_unsigned() => format!("-10 - long({h} % 1000003)"),
            "&" => format!("{h} % 61 ? ~0ul : ~(1ul << {h} % 64)"),
            "|" => format!("{h} % 61 ? 0 : 1ul << {h} % 64"),
            "&&" => format!("{h} % 499 != 0"),
            "||" => format!("{h} % 499 == 0"),
            _ => h.to_owned(),
        }
    }

    /// A value that leaves every operand unchanged.
    fn identity(self) -> &'static str {
        match self.operator {
            "*" | "&&" => "1",
            "&" => "-1",
            "min" if self.kind.contains("char") || self.kind.contains("short") => "127",
            "min" => "2000000",
            "max" if self.is_unsigned() || self.kind.contains("char") || self.kind == "short" => "0",
            "max" => "-2000000",
            _ => "0",
        }
    }

    fn apply(self, place: &str, value: &str) -> String {
        match self.operator {
            "min" => format!("if ({value} < {place}) {place} = {value};"),
            "max" => format!("{place} = {place} > {value} ? {place} : {value};"),
            "&&" | "||" => format!("{place} = {place} {} {value};", self.operator),
            operator => format!("{place} {operator}= {value};"),
        }
    }

    fn update(self, place: &str, h: &str) -> String {
        self.apply(place, &self.value(h))
    }

    fn value(self, h: &str) -> String {
        format!("({})({})", self.kind, self.operand(h))
    }

    fn merge(self, place: &str, other: &str) -> String {
        Self { operator: if self.operator == "-" { "+" } else { self.operator }, ..self }.apply(place, other)
    }
}

/// What a class does beyond holding its fields.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Nature {
    Aggregate,
    Constructed,
    SelfPointer,
    HeapOwner,
    Polymorphic,
    /// Remembers its address and counts its instances.
    Tracked,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Initializer {
    Absent,
    Expression,
    Call,
    /// Copies a key from `omp_orig`, on which the updates depend.
    Original,
}

#[derive(Debug, Clone, PartialEq)]
struct Class {
    /// Each is an array of the given length.
    fields: Vec<(Scalar, u32)>,
    alignment: Option<u32>,
    packed: bool,
    nature: Nature,
    initializer: Initializer,
    /// Also composes affine maps, which do not commute.
    ordered: bool,
}

impl Class {
    fn random(rng: &mut Rng, ordered: bool) -> Self {
        use {Initializer::*, Nature::*};
        let field = |rng: &mut Rng| {
            (Scalar::random(rng), if one_in(rng, 25) { 150 } else { pick(rng, &[1, 1, 1, 1, 2, 3, 5]) })
        };
        Self {
            fields: (0..rng.u32(1..=3)).map(|_| field(rng)).collect(),
            alignment: maybe(rng, 5, &[16, 32, 64]),
            packed: one_in(rng, 6),
            nature: pick(rng, &[Aggregate, Aggregate, Constructed, SelfPointer, HeapOwner, Polymorphic, Tracked]),
            initializer: pick(rng, &[Absent, Expression, Expression, Call, Original]),
            ordered: ordered && rng.bool(),
        }
    }

    fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.add(|it| it.nature = Nature::Aggregate);
        steps.list(|it| &mut it.fields, |&(scalar, length)| vec![(scalar, 1), (Scalar::SUM, length)]);
        steps.add(|it| it.alignment = None);
        steps.add(|it| it.packed = false);
        steps.add(|it| it.initializer = Initializer::Expression);
        steps.add(|it| it.ordered = false);
        steps.found
    }

    /// The plain data, `{name}Data`.
    fn define_data(&self, code: &mut Code, name: &str) {
        let each = |statement: &dyn Fn(Scalar, String) -> String| -> String {
            let field = |(index, &(scalar, length)): (usize, &(Scalar, u32))| match length {
                1 => statement(scalar, format!("f{index}")) + " ",
                // Unrolled, a long field makes the compile slow.
                _ => format!(
                    "_Pragma(\"nounroll\") for (int e = 0; e < {length}; e++) {} ",
                    statement(scalar, format!("f{index}[e]"))
                ),
            };
            self.fields.iter().enumerate().map(field).collect()
        };
        let keyed = self.initializer == Initializer::Original;
        let only = |wanted: bool, text: &'static str| if wanted { text } else { "" };
        code.line(format!("struct {}{name}Data {{", only(self.packed, "__attribute__((packed)) ")));
        for (index, (scalar, length)) in self.fields.iter().enumerate() {
            code.line(format!(
                "{} f{index}{};",
                scalar.kind,
                if *length == 1 { String::new() } else { format!("[{length}]") }
            ));
        }
        for members in
            [only(keyed, "unsigned char key; void rekey() { key = 7; }"), only(self.ordered, "unsigned scale, shift;")]
        {
            if !members.is_empty() {
                code.line(members);
            }
        }
        let reset = each(&|scalar, field| format!("{field} = {};", scalar.identity()));
        code.line(format!(
            "void reset() {{ {reset}{}{}}}",
            only(keyed, "key = 0; "),
            only(self.ordered, "scale = 1; shift = 0; ")
        ));
        let add = each(&|scalar, field| format!("{{ h = mix(h); {} }}", scalar.update(&field, "h")));
        let compose = only(self.ordered, "scale *= h | 1; shift = shift * (h | 1) + (h >> 32); ");
        code.line(format!("void add(u64 h) {{ {}{add}{compose}}}", only(keyed, "h += key; ")));
        let merge = each(&|scalar, field| scalar.merge(&field, &format!("o.{field}")));
        let compose = only(self.ordered, "scale *= o.scale; shift = shift * o.scale + o.shift; ");
        code.line(format!("void merge(const {name}Data &o) {{ {merge}{compose}}}"));
        let digest = each(&|_, field| format!("h = h * 31 + long({field});"));
        code.line(format!(
            "u64 digest() const {{ u64 h = {}; {digest}return h; }}",
            if self.ordered { "mix(scale) + shift" } else { "0" }
        ));
        code.line("};");
    }

    fn define(&self, code: &mut Code, name: &str) {
        code.pragma("begin declare target");
        self.define_data(code, name);
        code.line(format!("struct{} {name} {{", clause("alignas", self.alignment)));
        let own = ["@Data store;", "@Data &data() const { return const_cast<@Data &>(store); }"];
        let copies = [
            "@(const @ &o) : @() { data() = o.data(); }",
            "@ &operator=(const @ &o) { data() = o.data(); return *this; }",
        ];
        let pointed = "@Data &data() const { return *at; }";
        let members: Vec<&str> = match self.nature {
            Nature::Aggregate => own.to_vec(),
            Nature::Constructed => [&own[..], &["@() { store.reset(); }"]].concat(),
            Nature::Polymorphic => vec![
                own[0],
                "virtual @Data &data() const { return const_cast<@Data &>(store); }",
                "@() { store.reset(); }",
            ],
            Nature::SelfPointer => [
                &["@Data store, *at;", pointed, "@() : at(&store) { store.reset(); }", "~@() { at = nullptr; }"],
                &copies[..],
            ]
            .concat(),
            Nature::HeapOwner => {
                let construct = "@() : at(static_cast<@Data *>(malloc(sizeof(@Data)))) { at->reset(); }";
                [&["@Data *at;", pointed, construct, "~@() { at->add(1); free(at); }"], &copies[..]].concat()
            }
            Nature::Tracked => {
                let members = [
                    own[0],
                    "const @ *self;",
                    "@Data &data() const { if (self != this) __atomic_fetch_add(&live, 1 << 20, 0); return const_cast<@Data &>(store); }",
                    "@() : self(this) { store.reset(); __atomic_fetch_add(&live, 1, 0); }",
                    "~@() { data(); self = nullptr; __atomic_fetch_add(&live, -1, 0); }",
                ];
                [&members[..], &copies].concat()
            }
        };
        let (extra, initializer) = match self.initializer {
            // Without a clause an aggregate starts as zero, which need not be the identity.
            Initializer::Absent if self.nature != Nature::Aggregate || self.starts_at_zero() => (None, None),
            // Programs differ in whether they leave the construction to the compiler.
            Initializer::Call if self.fields.len() == 2 => {
                (Some("static void prepare(@ *it) { it->data().reset(); }"), Some("@::prepare(&omp_priv)"))
            }
            Initializer::Call => {
                (Some("static void prepare(@ *it) { (new (it) @)->data().reset(); }"), Some("@::prepare(&omp_priv)"))
            }
            Initializer::Original => (
                Some("static @ like(const @ &o) { @ it; it.data().reset(); it.data().key = o.data().key; return it; }"),
                Some("omp_priv = @::like(omp_orig)"),
            ),
            _ if self.nature != Nature::Aggregate => (None, Some("omp_priv = @()")),
            _ => (Some("static @ fresh() { @ it; it.data().reset(); return it; }"), Some("omp_priv = @::fresh()")),
        };
        for member in members.into_iter().chain(extra) {
            code.line(member.replace('@', name));
        }
        code.line("};");
        code.pragma("end declare target");
        let initializer = clause("initializer", initializer).replace('@', name);
        code.pragma(format!("declare reduction(merge : {name} : omp_out.data().merge(omp_in.data())){initializer}"));
    }

    fn starts_at_zero(&self) -> bool {
        !self.ordered && self.fields.iter().all(|(scalar, _)| scalar.identity() == "0")
    }
}

#[derive(Debug, Clone, PartialEq)]
enum Element {
    Scalar(Scalar),
    Class(Class),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Variable {
    element: Element,
    length: Option<u32>,
    /// Only the elements from the second to the last but one are reduced.
    section: bool,
}

impl Variable {
    /// Only a variable for a scan is `ordered`: a reduction may combine in any order.
    pub fn random(rng: &mut Rng, ordered: bool) -> Self {
        let (element, lengths): (_, &[u32]) = match one_in(rng, 3) {
            true => (Element::Class(Class::random(rng, ordered)), &[1, 3, 4]),
            false => (Element::Scalar(Scalar::random(rng)), &[1, 3, 8, 33, 100]),
        };
        Self { element, length: maybe(rng, if ordered { 10 } else { 4 }, lengths), section: rng.bool() }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.add(|it| it.element = Element::Scalar(Scalar::SUM));
        steps.add(|it| it.length = None);
        steps.add(|it| it.section = false);
        steps.add(|it| it.length = it.length.map(|length| length.min(3)));
        if let Element::Class(class) = &self.element {
            for class in class.simpler() {
                steps.add(|it| it.element = Element::Class(class));
            }
        }
        steps.found
    }

    /// clang's front end emits invalid IR for a reduction of an array of `bool`.
    pub fn avoid_stock_faults(&mut self) {
        if let (Element::Scalar(scalar @ Scalar { kind: "bool", .. }), Some(_)) = (&mut self.element, self.length) {
            scalar.kind = "unsigned char";
        }
    }

    /// clang's front end emits invalid IR for a scan of an array.
    pub fn avoid_stock_scan_faults(&mut self) {
        self.length = None;
    }

    fn nature(&self) -> Nature {
        match &self.element {
            Element::Class(class) => class.nature,
            Element::Scalar(_) => Nature::Aggregate,
        }
    }

    /// Whether a host object may be copied to the device as bytes.
    pub fn is_mappable(&self) -> bool {
        matches!(self.nature(), Nature::Aggregate | Nature::Constructed)
    }

    pub fn is_tracked(&self) -> bool {
        self.nature() == Nature::Tracked
    }

    /// The first reduced element and their number.
    fn reduced(&self) -> Option<(u32, u32)> {
        self.length.map(|length| if self.section && length > 2 { (1, length - 2) } else { (0, length) })
    }

    /// Defines the variable's element type, `T{id}`.
    pub fn define(&self, code: &mut Code, id: usize) {
        match &self.element {
            Element::Class(class) => class.define(code, &format!("T{id}")),
            Element::Scalar(scalar) => code.line(format!("using T{id} = {};", scalar.kind)),
        }
    }

    fn extent(&self) -> String {
        self.length.map(|length| format!("[{length}]")).unwrap_or_default()
    }

    pub fn declare(&self, code: &mut Code, id: usize) {
        code.line(format!("T{id} v{id}{};", self.extent()));
    }

    /// Declares the variable over raw memory, for the device to construct.
    pub fn declare_raw(&self, code: &mut Code, id: usize) {
        let extent = self.extent();
        code.line(format!("alignas(T{id}) char raw{id}[sizeof(T{id}{extent})];"));
        code.line(format!("auto &v{id} = reinterpret_cast<T{id} (&){extent}>(raw{id});"));
    }

    /// Writes a statement for each element, which it calls `@`.
    pub fn each(&self, code: &mut Code, id: usize, statement: &str) {
        over(code, id, self.length.map(|length| (0, length)), statement);
    }

    /// Gives the variable a first value other than the identity.
    pub fn start(&self, code: &mut Code, id: usize) {
        self.each(
            code,
            id,
            &match &self.element {
                Element::Scalar(scalar) => format!("@ = {};", scalar.value(&format!("mix({id})"))),
                Element::Class(class) if class.initializer == Initializer::Original => {
                    "@.data().reset(); @.data().rekey(); @.data().add(5);".into()
                }
                Element::Class(_) => "@.data().reset(); @.data().add(5);".into(),
            },
        );
    }

    /// Folds in the hash `h`.
    pub fn update(&self, code: &mut Code, id: usize) {
        let place = match self.reduced() {
            Some((first, count)) => format!("v{id}[{first} + (h >> 40) % {count}]"),
            None => format!("v{id}"),
        };
        code.line(match &self.element {
            Element::Scalar(scalar) => scalar.update(&place, "h"),
            Element::Class(_) => format!("{place}.data().add(h);"),
        });
    }

    /// Folds the variable's value into `result`.
    pub fn digest(&self, code: &mut Code, id: usize, result: &str) {
        self.each(code, id, &self.digest_statement(result));
    }

    /// The same for a private copy, which has only the reduced elements.
    pub fn digest_reduced(&self, code: &mut Code, id: usize, result: &str) {
        over(code, id, self.reduced(), &self.digest_statement(result));
    }

    fn digest_statement(&self, result: &str) -> String {
        let value = if matches!(self.element, Element::Class(_)) { "@.data().digest()" } else { "long(@)" };
        format!("{result} = {result} * 31 + {value};")
    }

    /// The variable as a clause lists it.
    pub fn item(&self, id: usize) -> String {
        let part = self.reduced().filter(|_| self.section).map(|(first, count)| format!("[{first}:{count}]"));
        format!("v{id}{}", part.unwrap_or_default())
    }

    fn clause(&self, id: usize, modifier: &str) -> String {
        let operator = if let Element::Scalar(scalar) = &self.element { scalar.operator } else { "merge" };
        format!(" reduction({modifier}{operator} : {})", self.item(id))
    }
}

fn over(code: &mut Code, id: usize, elements: Option<(u32, u32)>, statement: &str) {
    code.line(match elements {
        Some((first, count)) => {
            format!(
                "for (int e = {first}; e < {}; e++) {{ {} }}",
                first + count,
                statement.replace('@', &format!("v{id}[e]"))
            )
        }
        None => statement.replace('@', &format!("v{id}")),
    });
}

/// The `reduction` clauses for all of a program's variables.
pub fn clauses(variables: &[Variable], modifier: &str) -> String {
    variables.iter().enumerate().map(|(id, variable)| variable.clause(id, modifier)).collect()
}

/// Puts the number of leaked or misplaced objects in `result`, where the program has a type that counts them.
pub fn audit(code: &mut Code, variables: &[Variable], result: &str) {
    if variables.iter().any(Variable::is_tracked) && !code.serial {
        code.pragma("target map(out[:count])");
        code.line(format!("{{ {result} = live; live = 0; }}"));
    }
}
