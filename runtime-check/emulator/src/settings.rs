//! The `WARPFOLD_EMULATOR_*` environment variables.

use std::{env, path::PathBuf, str::FromStr, sync::LazyLock};

const PREFIX: &str = "WARPFOLD_EMULATOR_";

/// When a kernel is recompiled with optimisation.
#[derive(Clone, Copy, PartialEq)]
pub enum Optimize {
    Never,
    WhenHot,
    Always,
}

pub struct Settings {
    /// Zero runs blocks, warps and lanes in order.
    pub seed: u64,
    pub multiprocessors: u32,
    pub optimize: Optimize,
    pub finds_races: bool,
    pub report: Option<PathBuf>,
    /// The first variable that could not be understood. `cuInit` fails with it.
    pub problem: Option<String>,
}

pub fn get() -> &'static Settings {
    static SETTINGS: LazyLock<Settings> = LazyLock::new(read);
    &SETTINGS
}

fn read() -> Settings {
    let mut settings = Settings {
        seed: 0,
        multiprocessors: 4,
        optimize: Optimize::WhenHot,
        finds_races: true,
        report: None,
        problem: None,
    };
    for (name, value) in env::vars_os() {
        let name = name.to_string_lossy();
        let Some(key) = name.strip_prefix(PREFIX) else { continue };
        let text = value.to_string_lossy();
        let outcome = match key {
            "SEED" => number(&text, 0, u64::MAX).map(|seed| settings.seed = seed),
            "SMS" => number(&text, 1, 1024).map(|count| settings.multiprocessors = count),
            "OPTIMIZE" => match &*text {
                "never" => Ok(Optimize::Never),
                "hot" => Ok(Optimize::WhenHot),
                "always" => Ok(Optimize::Always),
                _ => Err("expected never, hot or always".to_owned()),
            }
            .map(|when| settings.optimize = when),
            "RACES" => number(&text, 0, 1).map(|on| settings.finds_races = on == 1),
            "REPORT" => {
                settings.report = Some(value.clone().into());
                Ok(())
            }
            _ => Err("no such setting; there are SEED, SMS, OPTIMIZE, RACES and REPORT".to_owned()),
        };
        if let Err(why) = outcome {
            settings.problem.get_or_insert(format!("{name}={text}: {why}"));
        }
    }
    settings
}

fn number<T: FromStr + PartialOrd + std::fmt::Display>(text: &str, least: T, most: T) -> Result<T, String> {
    let value = text.parse().ok().filter(|value| *value >= least && *value <= most);
    value.ok_or_else(|| format!("expected a whole number from {least} to {most}"))
}
