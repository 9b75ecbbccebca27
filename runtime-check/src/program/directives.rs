//! Reads the `// warpfold-check:` comments with which a program says how to build and judge it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::Program;
use crate::{build, text};

const SOURCE_LIMIT_MIB: u64 = 64;

#[derive(Debug, Default)]
pub struct Directives {
    pub flags: Vec<String>,
    /// Further files, each with whether the plugin may see it.
    pub sources: Vec<(PathBuf, bool)>,
    pub levels: Option<Vec<Vec<String>>>,
    pub needs_gpu: Option<String>,
    pub task: Program,
}

impl Directives {
    pub fn read(file: &Path) -> Result<Self> {
        let bytes = text::read_bounded(file, SOURCE_LIMIT_MIB)?;
        build::language(file)?;
        let mut directives = Self::default();
        for (index, line) in String::from_utf8_lossy(&bytes).lines().enumerate() {
            let comment = line.trim().strip_prefix("//").map(str::trim_start);
            if let Some(words) = comment.and_then(|comment| comment.strip_prefix("warpfold-check:")) {
                directives.add(words, file).with_context(|| format!("{}:{}", file.display(), index + 1))?;
            }
        }
        Ok(directives)
    }

    fn add(&mut self, line: &str, file: &Path) -> Result<()> {
        let words = split(line)?;
        let (name, values) = words.split_first().context("empty directive")?;
        ensure!(!values.is_empty() || name == "expect-failure", "directive '{name}' needs a value");
        match name.as_str() {
            "flags" => self.flags.extend_from_slice(values),
            "args" => self.task.arguments.extend_from_slice(values),
            "levels" => self.levels = Some(values.iter().map(|level| split(level)).collect::<Result<_>>()?),
            "needs-gpu" => self.needs_gpu = Some(values.join(" ")),
            "expect-output" => self.task.expect_output.push(values.join(" ")),
            "expect-failure" => self.task.expect_failure = true,
            "source" | "stock-source" => {
                for value in values {
                    let path = file.with_file_name("").join(value);
                    ensure!(path.is_file(), "source '{}' is not a file", path.display());
                    self.sources.push((path, name == "source"));
                }
            }
            "env" => {
                for value in values {
                    let (key, value) = value.split_once('=').context("'env' takes NAME=VALUE")?;
                    self.task.environment.insert(key.to_owned(), value.to_owned());
                }
            }
            _ => bail!(
                "unknown directive '{name}'; the known ones are flags, source, stock-source, levels, args, env, \
                 expect-output, expect-failure and needs-gpu"
            ),
        }
        Ok(())
    }
}

/// Splits at spaces outside quotes. Nothing is expanded.
pub fn split(line: &str) -> Result<Vec<String>> {
    shlex::split(line).with_context(|| format!("unclosed quote in: {}", line.trim()))
}
