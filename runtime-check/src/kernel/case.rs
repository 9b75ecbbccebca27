//! The description of a kernel check: a versioned TOML file of bounded size and nesting.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};

use super::values::{Number, Type, Values};
use crate::text;

const VERSION: i64 = 1;
const MAX_FILE_MIB: u64 = 1;
const MAX_NESTING: usize = 8;
const MAX_ARGUMENTS: usize = 64;
const MAX_BUFFER_BYTES: u64 = 4 << 30;
const MAX_SHAPES: usize = 1024;
const MAX_TEAMS: u32 = i32::MAX as u32;
const MAX_THREADS: u32 = 1024;
const MAX_REPEATS: u32 = 10_000;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
pub struct Case {
    version: i64,
    pub source: PathBuf,
    pub kernel: Option<String>,
    pub flags: Vec<String>,
    pub teams: Vec<u32>,
    pub threads: Vec<u32>,
    pub repeats: u32,
    /// Whether every launch of one shape must give the same bits.
    pub repeatable: bool,
    pub shared_bytes: u32,
    pub rtol: f64,
    pub atol: f64,
    #[serde(rename = "argument")]
    pub arguments: Vec<Argument>,
}

impl Default for Case {
    fn default() -> Self {
        Self {
            version: VERSION,
            source: PathBuf::new(),
            kernel: None,
            flags: Vec::new(),
            teams: vec![1, 2, 33],
            threads: vec![1, 32, 33, 128],
            repeats: 3,
            repeatable: true,
            shared_bytes: 0,
            rtol: 0.0,
            atol: 0.0,
            arguments: Vec::new(),
        }
    }
}

/// A scalar if it has a `value`, a buffer if it has a `length`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Argument {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: Type,
    pub value: Option<Number>,
    pub length: Option<u64>,
    pub fill: Option<Values>,
    pub expect: Option<Values>,
    /// The kernel may leave anything here.
    #[serde(default)]
    pub scratch: bool,
}

impl Case {
    pub fn read(file: &Path) -> Result<Self> {
        let bytes = text::read_bounded(file, MAX_FILE_MIB)?;
        let text = std::str::from_utf8(&bytes).map_err(|error| anyhow!("{error}; save it as UTF-8"));
        text.and_then(Self::parse).with_context(|| format!("malformed case '{}'", file.display()))
    }

    fn parse(text: &str) -> Result<Self> {
        let too_deep = || anyhow!("nested deeper than the limit of {MAX_NESTING} levels");
        let located = |error: toml::de::Error| {
            let before = text.as_bytes().iter().take(error.span().map_or(0, |span| span.start));
            anyhow!("line {}: {}", before.filter(|&&byte| byte == b'\n').count() + 1, text::clip(error.message()))
        };
        // The parser has its own, higher limit, which keeps its stack safe.
        let table: toml::Table = toml::from_str(text)
            .map_err(|error| if error.message().contains("recurs") { too_deep() } else { located(error) })?;
        if table.values().any(|value| depth(value) > MAX_NESTING) {
            return Err(too_deep());
        }
        match table.get("version").map(toml::Value::as_integer) {
            Some(Some(VERSION)) => {}
            Some(Some(other)) => bail!("it has version {other}, and this program reads version {VERSION}"),
            _ => bail!("it needs the line: version = {VERSION}"),
        }
        let case: Self = toml::from_str(text).map_err(located)?;
        case.validate()?;
        Ok(case)
    }

    pub fn validate(&self) -> Result<()> {
        ensure!(!self.source.as_os_str().is_empty(), "'source' is missing");
        for (key, counts, most) in [("teams", &self.teams, MAX_TEAMS), ("threads", &self.threads, MAX_THREADS)] {
            let in_range = counts.iter().all(|count| (1..=most).contains(count));
            ensure!(!counts.is_empty() && in_range, "'{key}' needs counts from 1 to {most}");
        }
        ensure!(
            self.teams.len() * self.threads.len() <= MAX_SHAPES,
            "more than the limit of {MAX_SHAPES} launch shapes"
        );
        ensure!((2..=MAX_REPEATS).contains(&self.repeats), "'repeats' must be from 2 to {MAX_REPEATS}");
        ensure!(
            [self.rtol, self.atol].iter().all(|bound| bound.is_finite() && *bound >= 0.0),
            "'rtol' and 'atol' must be 0 or more"
        );
        ensure!(self.arguments.len() <= MAX_ARGUMENTS, "more than the limit of {MAX_ARGUMENTS} arguments");
        let bytes = |argument: &Argument| u128::from(argument.length.unwrap_or(0)) * argument.kind.size() as u128;
        ensure!(
            self.arguments.iter().map(bytes).sum::<u128>() <= MAX_BUFFER_BYTES.into(),
            "the buffers are larger than the limit of {} GiB",
            MAX_BUFFER_BYTES >> 30
        );
        for argument in &self.arguments {
            argument.validate().with_context(|| format!("argument '{}'", argument.name))?;
        }
        ensure!(
            self.arguments.iter().any(|argument| argument.expect.is_some()),
            "no argument has 'expect', so nothing would be checked"
        );
        Ok(())
    }
}

impl Argument {
    fn validate(&self) -> Result<()> {
        let described = self.fill.is_some() || self.expect.is_some() || self.scratch;
        match (self.value, self.length) {
            (Some(value), None) => {
                ensure!(
                    !described,
                    "'fill', 'expect' and 'scratch' are for buffers, which have a 'length' and no 'value'"
                );
                self.kind.encode(value).map(drop)
            }
            (None, Some(length)) => {
                ensure!(length > 0, "'length' must be 1 or more");
                ensure!(described, "a buffer needs 'fill', 'expect' or 'scratch = true'");
                ensure!(!(self.scratch && self.expect.is_some()), "a scratch buffer has no 'expect'");
                self.fill.iter().try_for_each(|values| values.validate(self.kind, length)).context("fill")?;
                self.expect.iter().try_for_each(|values| values.validate(self.kind, length)).context("expect")
            }
            _ => bail!("give either 'value', for a scalar, or 'length', for a buffer"),
        }
    }
}

fn depth(value: &toml::Value) -> usize {
    match value {
        toml::Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        toml::Value::Table(table) => 1 + table.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case(top: &str, argument: &str) -> Result<Case> {
        Case::parse(&format!("version = 1\nsource = 'k.cu'\n{top}\n[[argument]]\nname = 'x'\n{argument}"))
    }

    fn refusal(top: &str, argument: &str) -> String {
        format!("{:#}", case(top, argument).unwrap_err())
    }

    const OUTPUT: &str = "type = 'i8'\nlength = 2\nexpect = 1";

    #[test]
    fn values_become_the_devices_bytes() {
        let case = case("", "type = 'i16'\nlength = 3\nexpect = { start = -1, step = 2, period = 2 }").unwrap();
        let bytes = case.arguments[0].expect.as_ref().unwrap().bytes(Type::I16, 3).unwrap();
        assert_eq!(bytes, [255, 255, 1, 0, 255, 255]);
        assert_eq!(Type::I16.show(&bytes[..2]), "-1");
    }

    #[test]
    fn infinities_survive_a_pack() {
        let case = case("", "type = 'f64'\nlength = 2\nexpect = [-inf, 0.1]").unwrap();
        let stored: Case = serde_json::from_str(&serde_json::to_string(&case).unwrap()).unwrap();
        let bytes = stored.arguments[0].expect.as_ref().unwrap().bytes(Type::F64, 2).unwrap();
        assert_eq!(bytes, [f64::NEG_INFINITY.to_le_bytes(), 0.1f64.to_le_bytes()].concat());
    }

    #[test]
    fn mistakes_are_named() {
        assert!(refusal("thread = [1]", OUTPUT).contains("line 3: unknown field `thread`"));
        assert!(refusal("threads = [0]", OUTPUT).contains("from 1 to 1024"));
        assert!(
            refusal("", "type = 'i8'\nlength = 200\nexpect = { start = 0, step = 1 }")
                .contains("199 does not fit in i8")
        );
        assert!(refusal("", "type = 'i8'\nlength = 2\nexpect = [1]").contains("1 values, but length is 2"));
        assert!(refusal("", "type = 'i8'\nlength = 2\nexpect = 0.5").contains("not an integer"));
        assert!(refusal("", "type = 'i8'\nlength = 2\nfill = 1").contains("nothing would be checked"));
        assert!(Case::parse("version = 2\nnew = 1").unwrap_err().to_string().contains("version 2"));
    }

    #[test]
    fn limits_are_enforced() {
        for levels in [9, 100_000] {
            let lists = format!("flags = {}{}", "[".repeat(levels), "]".repeat(levels));
            assert!(refusal(&lists, OUTPUT).contains("limit of 8 levels"));
            assert!(refusal(&format!("{}a = 1", "a.".repeat(levels)), OUTPUT).contains("limit of 8 levels"));
        }
        assert!(refusal("", "type = 'f64'\nlength = 9223372036854775807\nexpect = 0").contains("limit of 4 GiB"));
    }
}
