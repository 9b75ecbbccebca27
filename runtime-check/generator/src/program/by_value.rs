//! A method of a [hierarchy](super::hierarchy) that takes objects by value, and the code that calls it.

use fastrand::Rng;

use super::{Code, Steps, one_in, pick};

/// Each but `Plain` shows in another way if the callee has only a copy of its bytes.
const CLASSES: &str = "\
struct Owner {
u64 *ended, value;
BOTH Owner(u64 *ended, u64 value) : ended(ended), value(value) {}
BOTH Owner(Owner &&from) : ended(from.ended), value(from.value) { from.value = 0; }
BOTH ~Owner() { *ended += value; }
BOTH u64 touch() { return Owner(static_cast<Owner &&>(*this)).value; }
};
struct Tally {
u64 *ended, value;
BOTH Tally(u64 *ended, u64 value) : ended(ended), value(value) {}
BOTH ~Tally() { *ended += value; }
BOTH u64 touch() { return value += 5; }
};
struct Anchored {
u64 value, *at = &value;
BOTH Anchored(u64 *, u64 value) : value(value) {}
BOTH Anchored(const Anchored &from) : value(from.value) {}
BOTH u64 touch() { *at += 3; return value; }
};
struct Plain {
u64 value;
BOTH Plain(u64 *, u64 value) : value(value) {}
BOTH u64 touch() { return value += 9; }
};";

/// How the method is reached.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Route {
    Virtual,
    MemberPointer,
    FunctionPointer,
    Lambda,
    Recursion,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ByValue {
    /// The class of each parameter. With none, there is no method.
    parameters: Vec<&'static str>,
    route: Route,
    /// The method returns its first parameter.
    returns_first: bool,
}

impl ByValue {
    pub fn random(rng: &mut Rng) -> Self {
        let routes = [Route::Virtual, Route::MemberPointer, Route::FunctionPointer, Route::Lambda, Route::Recursion];
        Self {
            parameters: (0..rng.u32(..4)).map(|_| pick(rng, &["Owner", "Tally", "Anchored", "Plain"])).collect(),
            route: if rng.bool() { Route::Virtual } else { pick(rng, &routes) },
            returns_first: one_in(rng, 4),
        }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.add(|it| it.parameters.clear());
        steps.list(|it| &mut it.parameters, |_| Vec::new());
        steps.add(|it| it.route = Route::Virtual);
        steps.add(|it| it.returns_first = false);
        steps.found
    }

    fn each(&self, separator: &str, text: impl Fn(usize, &str) -> String) -> String {
        self.parameters.iter().enumerate().map(|(at, class)| text(at, class)).collect::<Vec<_>>().join(separator)
    }

    fn declared(&self) -> String {
        self.each(", ", |at, class| format!("{class} p{at}"))
    }

    fn moved(&self) -> String {
        self.each(", ", |at, class| format!("static_cast<{class} &&>(p{at})"))
    }

    /// The number that a call of the method gives.
    fn number(&self, call: String) -> String {
        if self.returns_first { call + ".touch()" } else { call }
    }

    pub fn define_parameters(&self, code: &mut Code) {
        if !self.parameters.is_empty() {
            CLASSES.lines().for_each(|line| code.line(line));
        }
    }

    /// Within class `id`. It may pass its objects on to the method of a `base`.
    pub fn define_method(&self, code: &mut Code, id: usize, base: Option<usize>) {
        let Some(first) = self.parameters.first() else { return };
        let result = if self.returns_first { first } else { "u64" };
        code.line(format!("BOTH virtual {result} take({}) const {{", self.declared()));
        code.line(format!("u64 sum = state + {id} + {};", self.each(" + ", |at, _| format!("p{at}.value++"))));
        if let Some(base) = base {
            code.line(format!("sum += {};", self.number(format!("C{base}::take({})", self.moved()))));
        }
        code.line(format!("sum += {};", self.each(" + ", |at, _| format!("{} * p{at}.touch()", 2 + at))));
        code.line(if self.returns_first { "p0.value += sum; return p0;" } else { "return sum;" });
        code.line("}");
    }

    /// Defines `by_value(it, x)`, whose result depends on what the destructors have seen.
    pub fn define_caller(&self, code: &mut Code) {
        if self.parameters.is_empty() {
            return code.line("BOTH u64 by_value(const C0 *, u64) { return 0; }");
        }
        let (declared, moved) = (self.declared(), self.moved());
        let arguments = self.each(", ", |at, class| format!("{class}(&ended, x + {at})"));
        let passed_on = self.number(format!("it->take({moved})"));
        let (pointer, call) = match self.route {
            Route::Virtual => (None, self.number(format!("it->take({arguments})"))),
            Route::MemberPointer => (Some("&C0::take".into()), self.number(format!("(it->*pointer)({arguments})"))),
            Route::FunctionPointer => {
                code.line(format!("BOTH u64 relay(const C0 *it, {declared}) {{ return {passed_on}; }}"));
                (Some("relay".into()), format!("pointer(it, {arguments})"))
            }
            Route::Lambda => {
                let lambda = format!("+[](const C0 *it, {declared}) {{ return {passed_on}; }}");
                (Some(lambda), format!("pointer(it, {arguments})"))
            }
            Route::Recursion => {
                code.line(format!("BOTH u64 descend(const C0 *it, u64 depth, {declared}) {{"));
                code.line(format!("u64 below = depth ? descend(it, depth - 1, {moved}) : {passed_on};"));
                code.line("return 3 * below + p0.touch();");
                code.line("}");
                (None, format!("descend(it, x % 2, {arguments})"))
            }
        };
        code.line("BOTH u64 by_value(const C0 *it, u64 x) {");
        if let Some(pointer) = pointer {
            code.line(format!("auto volatile pointer = {pointer};"));
        }
        code.line("u64 ended = 0;");
        code.line(format!("u64 result = {call};"));
        code.line("return result + 7 * ended;");
        code.line("}");
    }
}
