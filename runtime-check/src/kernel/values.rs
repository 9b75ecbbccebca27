//! The element types of kernel arguments, and the ways a case spells their values.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number")]
pub enum Number {
    Signed(i64),
    Unsigned(u64),
    Real(#[serde(with = "real")] f64),
}

/// JSON, in which packs store cases, has no infinities and no NaN, so there they are strings.
mod real {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(value: &f64, to: S) -> Result<S::Ok, S::Error> {
        if value.is_finite() { to.serialize_f64(*value) } else { to.collect_str(value) }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Spelling {
            Number(f64),
            Text(String),
        }
        match Spelling::deserialize(from)? {
            Spelling::Number(value) => Ok(value),
            Spelling::Text(text) if ["inf", "-inf", "NaN"].contains(&&*text) => text.parse().map_err(Error::custom),
            Spelling::Text(_) => Err(Error::custom("expected a number")),
        }
    }
}

impl Number {
    fn real(self) -> f64 {
        match self {
            Self::Signed(value) => value as f64,
            Self::Unsigned(value) => value as f64,
            Self::Real(value) => value,
        }
    }

    fn integer(self) -> Result<i128> {
        match self {
            Self::Signed(value) => Ok(value.into()),
            Self::Unsigned(value) => Ok(value.into()),
            Self::Real(value) => bail!("{value:?} is not an integer"),
        }
    }
}

impl Type {
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// `start + step * index` in this type, in the low bytes of the result.
    fn term(self, start: Number, step: Number, index: u64) -> Result<u64> {
        let real = || if index == 0 { start.real() } else { start.real() + step.real() * index as f64 };
        match self {
            Self::F32 => return Ok((real() as f32).to_bits().into()),
            Self::F64 => return Ok(real().to_bits()),
            _ => {}
        }
        let value = start.integer()?.saturating_add(step.integer()?.saturating_mul(index.into()));
        let span = 1i128 << (8 * self.size());
        let low = if self.is_signed() { -span / 2 } else { 0 };
        ensure!((low..low + span).contains(&value), "{value} does not fit in {}", format!("{self:?}").to_lowercase());
        Ok(value.rem_euclid(span) as u64)
    }

    pub fn encode(self, number: Number) -> Result<u64> {
        self.term(number, Number::Signed(0), 0)
    }

    /// An element's value, if this is a floating-point type.
    pub fn real(self, element: &[u8]) -> Option<f64> {
        match self {
            Self::F32 => Some(f32::from_le_bytes(element.try_into().ok()?).into()),
            Self::F64 => Some(f64::from_le_bytes(element.try_into().ok()?)),
            _ => None,
        }
    }

    pub fn show(self, element: &[u8]) -> String {
        let mut bytes = [0; 8];
        bytes[..element.len()].copy_from_slice(element);
        let (bits, unused) = (u64::from_le_bytes(bytes), 64 - 8 * element.len());
        match self {
            Self::F32 => format!("{:?}", f32::from_bits(bits as u32)),
            Self::F64 => format!("{:?}", f64::from_bits(bits)),
            _ if self.is_signed() => ((bits as i64) << unused >> unused).to_string(),
            _ => bits.to_string(),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number, a list of numbers, or { start = A, step = B, period = N }")]
pub enum Values {
    Same(Number),
    List(Vec<Number>),
    Ramp(Ramp),
}

/// Element `i` is `start + step * (i % period)`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ramp {
    start: Number,
    step: Number,
    period: Option<std::num::NonZeroU64>,
}

impl Values {
    fn element(&self, kind: Type, index: u64) -> Result<u64> {
        match self {
            Self::Same(number) => kind.encode(*number),
            Self::List(numbers) => kind.encode(numbers[index as usize]),
            Self::Ramp(ramp) => kind.term(ramp.start, ramp.step, ramp.period.map_or(index, |period| index % period)),
        }
    }

    /// Checks that there are `length` values of `kind`, without producing them.
    pub fn validate(&self, kind: Type, length: u64) -> Result<()> {
        let last = match self {
            Self::Same(_) => 0,
            Self::Ramp(ramp) => ramp.period.map_or(length, |period| length.min(period.get())) - 1,
            Self::List(numbers) => {
                ensure!(
                    numbers.len() as u64 == length,
                    "the list has {} values, but length is {length}",
                    numbers.len()
                );
                return numbers.iter().try_for_each(|&number| kind.encode(number).map(drop));
            }
        };
        self.element(kind, 0).and(self.element(kind, last)).map(drop)
    }

    pub fn bytes(&self, kind: Type, length: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length as usize * kind.size());
        for index in 0..length {
            bytes.extend_from_slice(&self.element(kind, index)?.to_le_bytes()[..kind.size()]);
        }
        Ok(bytes)
    }
}
