//! `dynamic_cast` and `typeid` on the objects of a hierarchy. The host's own operators give the answers.

use fastrand::Rng;

use super::{Code, Steps, one_in};

#[derive(Debug, Clone, PartialEq)]
pub struct Casts {
    /// A bit for each class that is cast to, and for each that is compared with.
    targets: u32,
    compared: u32,
    /// Casts to `Side`, and from there on.
    across: bool,
    references: bool,
    to_void: bool,
    names: bool,
}

impl Casts {
    /// Constructors call it too, before the later classes are defined.
    pub const DECLARATION: &str = "struct C0; BOTH u64 identify(const C0 *it);";

    pub fn random(rng: &mut Rng) -> Self {
        Self {
            targets: rng.u32(..1 << 7),
            compared: rng.u32(..1 << 7),
            across: rng.bool(),
            references: one_in(rng, 3),
            to_void: rng.bool(),
            names: one_in(rng, 3),
        }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.add(|it| it.targets = 0);
        steps.add(|it| it.compared = 0);
        steps.add(|it| it.targets &= it.targets.wrapping_sub(1));
        steps.add(|it| it.across = false);
        steps.add(|it| it.references = false);
        steps.add(|it| it.to_void = false);
        steps.add(|it| it.names = false);
        steps.found
    }

    /// Defines `identify`, which sums up what the operators say of an object. The classes are `C0` and those after it.
    pub fn define(&self, code: &mut Code, classes: usize) {
        let chosen = |bits: u32| (0..classes).filter(move |id| bits >> id & 1 == 1);
        code.line("BOTH u64 identify(const C0 *it) {");
        code.line("u64 seen = 0;");
        code.line("[[maybe_unused]] const auto note = [&](const void *found) { seen = mix(seen + (found ? u64(found) - u64(it) : 1)); };");
        if self.across {
            code.line("const Side *side = dynamic_cast<const Side *>(it);");
            code.line("note(side);");
        }
        for id in chosen(self.targets) {
            code.line(format!("note(dynamic_cast<const C{id} *>(it));"));
            if self.across {
                code.line(format!("note(dynamic_cast<const C{id} *>(side));"));
            }
            if self.references {
                code.line(format!("if (dynamic_cast<const C{id} *>(it)) note(&dynamic_cast<const C{id} &>(*it));"));
            }
        }
        if self.to_void {
            code.line("note(dynamic_cast<const void *>(it));");
        }
        for id in chosen(self.compared) {
            code.line(format!(
                "seen = 4 * seen + (typeid(*it) == typeid(C{id})) + 2 * typeid(*it).before(typeid(C{id}));"
            ));
        }
        if self.names {
            code.line("seen += typeid(*it).hash_code();");
        }
        code.line("return seen;");
        code.line("}");
    }
}
