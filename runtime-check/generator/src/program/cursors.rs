//! Programs whose threads each walk a cursor in memory. An optimiser must carry its writes from round to round.

use fastrand::Rng;

use super::{Code, Steps, one_in, pick};

/// Bodies of `int advance(Cursor *c, u64 *range)`, which gives the next range of three, or 0 at the end. Cell 0 counts.
const ADVANCES: [&str; 5] = [
    "const u64 at = c->cells[0]++; NOTE if (at >= c->end) return 0; GIVE return 1;",
    "const u64 at = c->cells[0]; c->cells[0] = at + 1; NOTE GIVE return at < c->end;",
    "if (c->cells[0] >= c->end) return 0; const u64 at = c->cells[0]++; NOTE GIVE return 1;",
    "const u64 at = take(c); NOTE if (at >= c->end) return 0; GIVE return 1;",
    "const u64 at = c->cells[0]; c->cells[0] = at + 1 + c->end % 2; NOTE if (at >= c->end) return 0; GIVE return 1;",
];
const GIVES: [&str; 2] = [
    "range[0] = 3 * at; range[1] = 3 * at + 3;",
    "range[0] = 3 * at; if (at == c->end - 1) range[1] = c->length; else range[1] = 3 * at + 3;",
];
/// Ways to run `BODY` for each range.
const WALKS: [&str; 5] = [
    "while (advance(&c, range)) { BODY }",
    "for (;;) { if (!advance(&c, range)) break; BODY }",
    "for (int more = 1; more;) { more = advance(&c, range); if (more) { BODY } }",
    "again: if (advance(&c, range)) { BODY goto again; }",
    // This cycle has two entries.
    "if (k % 2) goto middle; while (advance(&c, range)) { { BODY } middle: sum++; }",
];
const BODIES: [&str; 5] = [
    "for (u64 j = range[0]; j < range[1]; j++) sum += MIX(j);",
    "for (u64 j = range[0]; j < range[1]; j++) { const u64 x = MIX(j); all = all && x % 16 != k % 16; }",
    "for (u64 j = range[0]; j < range[1]; j++) if (j % 3 == 2) sum += MIX(j + k);",
    "switch (range[0] % 4) { case 0: sum += MIX(k); break; case 3: sum ^= range[1]; }",
    "sum += MIX(range[0]);",
];
const ATTRIBUTES: [&str; 3] = ["static", "static", "static __attribute__((noinline))"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cursors {
    advance: &'static str,
    give: &'static str,
    walk: &'static str,
    body: &'static str,
    advance_is: &'static str,
    walk_is: &'static str,
    mix: &'static str,
    starts_at_zero: bool,
    /// A store to a cell that is chosen at run time keeps the cursor out of registers for good.
    takes_notes: bool,
    /// Otherwise the walk is part of the kernel's loop.
    in_function: bool,
}

impl Cursors {
    pub fn random(rng: &mut Rng) -> Self {
        Self {
            advance: pick(rng, &ADVANCES),
            give: pick(rng, &GIVES),
            walk: pick(rng, &WALKS),
            body: pick(rng, &BODIES),
            advance_is: pick(rng, &ATTRIBUTES),
            walk_is: pick(rng, &ATTRIBUTES),
            mix: pick(rng, &["mix", "mix_out_of_line"]),
            starts_at_zero: !one_in(rng, 4),
            takes_notes: rng.bool(),
            in_function: !one_in(rng, 4),
        }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.add(|it| it.advance = ADVANCES[0]);
        steps.add(|it| it.give = GIVES[0]);
        steps.add(|it| it.walk = WALKS[0]);
        steps.add(|it| it.body = BODIES[0]);
        steps.add(|it| it.advance_is = ATTRIBUTES[0]);
        steps.add(|it| it.walk_is = ATTRIBUTES[0]);
        steps.add(|it| it.mix = "mix");
        steps.add(|it| it.starts_at_zero = true);
        steps.add(|it| it.takes_notes = false);
        steps.add(|it| it.in_function = false);
        steps.found
    }

    pub fn source(&self) -> String {
        let mut code = Code::default();
        code.line("struct Cursor { u64 length, end, noted, cells[4]; };");
        code.line("static u64 take(Cursor *c) { return c->cells[0]++; }");
        let note = if self.takes_notes { "c->cells[c->noted] = at;" } else { "" };
        let advance = self.advance.replace("GIVE", self.give).replace("NOTE", note);
        code.line(format!("{} int advance(Cursor *c, u64 *range) {{ {advance} }}", self.advance_is));
        code.line(format!("{} void walk(u64 k, u64 *out) {{", self.walk_is));
        self.walk(&mut code);
        code.line("}");
        code.both_forms(40, |code| {
            code.pragma("target teams distribute parallel for map(from : out[0 : count])");
            code.line("for (u64 k = 0; k < count; k++) {");
            if self.in_function {
                code.line("walk(k, out);")
            } else {
                self.walk(code)
            }
            code.line("}");
        });
        code.text
    }

    fn walk(&self, code: &mut Code) {
        code.line("u64 sum = 0, range[2] = {};");
        code.line("bool all = true;");
        code.line("Cursor c;");
        code.line("c.length = k, c.end = (k + 2) / 3;");
        if self.takes_notes {
            code.line("c.noted = k < 1000 ? 2 : k % 4, c.cells[2] = 0;");
        }
        code.line(format!("c.cells[0] = {};", if self.starts_at_zero { "0" } else { "k % 2" }));
        code.line(self.walk.replace("BODY", &self.body.replace("MIX", self.mix)));
        let notes = if self.takes_notes { " + c.cells[2]" } else { "" };
        code.line(format!("out[k] = 2 * sum + all{notes};"));
    }
}
