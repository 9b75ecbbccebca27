//! Canonical loops: their index type, direction, stride and bounds.

use fastrand::Rng;

use super::{Code, Steps, one_in, pick};

#[derive(Debug, Clone, Copy, PartialEq)]
struct Index {
    name: &'static str,
    min: i128,
    max: i128,
}

const fn index(name: &'static str, min: i128, max: i128) -> Index {
    Index { name, min, max }
}

const INT: Index = index("int", i32::MIN as i128, i32::MAX as i128);
const LONG: Index = index("long", i64::MIN as i128, i64::MAX as i128);
const INDICES: [Index; 7] = [
    INT,
    INT,
    LONG,
    LONG,
    index("unsigned", 0, u32::MAX as i128),
    index("u64", 0, u64::MAX as i128),
    index("short", i16::MIN as i128, i16::MAX as i128),
];

/// Where the loop's range lies within its type.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Place {
    Zero,
    AroundZero,
    Lowest,
    Highest,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Test {
    Strict,
    Inclusive,
    NotEqual,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Loop {
    pub trips: u64,
    index: Index,
    stride: u64,
    descending: bool,
    place: Place,
    test: Test,
    /// The optimiser cannot see the bounds.
    opaque: bool,
}

impl Loop {
    pub fn plain(trips: u64) -> Self {
        Self { trips, index: INT, stride: 1, descending: false, place: Place::Zero, test: Test::Strict, opaque: false }
    }

    pub fn random(rng: &mut Rng, trips: &[u64]) -> Self {
        use {Place::*, Test::*};
        Self {
            trips: pick(rng, trips),
            index: pick(rng, &INDICES),
            stride: pick(rng, &[1, 1, 1, 1, 2, 3, 7, 1 << 18]),
            descending: one_in(rng, 4),
            place: pick(rng, &[Zero, Zero, Zero, AroundZero, Lowest, Highest]),
            test: pick(rng, &[Strict, Strict, Strict, Inclusive, NotEqual]),
            opaque: !one_in(rng, 3),
        }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.add(|it| *it = Self::plain(it.trips));
        steps.add(|it| it.trips /= 8);
        steps.add(|it| it.trips /= 2);
        steps.add(|it| it.index = INT);
        steps.add(|it| it.stride = 1);
        steps.add(|it| it.descending = false);
        steps.add(|it| it.place = Place::Zero);
        steps.add(|it| it.test = Test::Strict);
        steps.found
    }

    /// OpenMP leaves the trip count unspecified if computing it overflows, so the range fits in half the type.
    fn step(&self) -> i128 {
        i128::from(self.stride).min(self.index.max / 2 / (i128::from(self.trips) + 1)).max(1)
    }

    /// Declares `{name}_first` and `{name}_end`. The index's value after the last trip fits its type as well.
    pub fn declare(&self, code: &mut Code, name: &str) {
        let span = self.step() * i128::from(self.trips);
        // An empty inclusive loop ends one short of its start.
        let margin = i128::from(self.trips == 0);
        let low = match self.place {
            Place::Zero => margin,
            Place::AroundZero => (-span / 2 - 3).max(self.index.min + 5),
            Place::Lowest => self.index.min + margin,
            Place::Highest => self.index.max - span - margin,
        };
        let (first, past, inward) = if self.descending { (low + span, low, 1) } else { (low, low + span, -1) };
        let end = if self.test == Test::Inclusive { past + inward } else { past };
        let kind = self.index.name;
        for (part, value) in [("first", first), ("end", end)] {
            let value = match value {
                _ if value == LONG.min => format!("{} - 1", value + 1),
                _ if value > LONG.max => format!("{value}ul"),
                _ => value.to_string(),
            };
            code.line(match self.opaque {
                true => format!("const {kind} {name}_{part} = opaque<{kind}>({value});"),
                false => format!("constexpr {kind} {name}_{part} = {value};"),
            });
        }
    }

    pub fn open(&self, code: &mut Code, name: &str) {
        let (sign, towards) = if self.descending { ('-', '>') } else { ('+', '<') };
        let test = match self.test {
            Test::NotEqual if self.step() == 1 => "!=".to_owned(),
            Test::Inclusive => format!("{towards}="),
            _ => towards.to_string(),
        };
        let next = match self.step() {
            1 => format!("{name}{sign}{sign}"),
            step => format!("{name} {sign}= {step}"),
        };
        code.line(format!("for ({} {name} = {name}_first; {name} {test} {name}_end; {next}) {{", self.index.name));
    }

    /// The number of the current trip, from 0.
    pub fn ordinal(&self, name: &str) -> String {
        let distance =
            if self.descending { format!("{name}_first - {name}") } else { format!("{name} - {name}_first") };
        match self.step() {
            1 => format!("long({distance})"),
            step => format!("long({distance}) / {step}"),
        }
    }
}
