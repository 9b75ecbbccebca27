//! Finds the switches and the kernels that make a program wrong with the plugin, where stock clang is right.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::build::{Builder, Variant};
use crate::check::Check;
use crate::kernel::cubin;
use crate::plan::Plan;
use crate::process;
use crate::report::{Outcome, Verdict};
use crate::runner::Runner;

/// A whole pass has a switch, and so has the part of it that is at fault.
const CURES_SOUGHT: usize = 3;

/// Checks `plan`, which builds with stock clang and then the plugin, and adds what it finds to the plugin's evidence.
pub fn check(plan: &Plan, builder: &Builder, runner: &Runner, root: &Path) -> Outcome {
    let check = plan.build(builder, root, "check");
    let mut outcome = check.run(runner, root);
    if let [.., stock, plugin] = &mut outcome.builds[..]
        && plugin.build == Variant::Plugin
    {
        let search = Search { plan, check: &check, builder, runner, root };
        plugin.finding.details.extend(match (stock.finding.verdict, plugin.finding.verdict) {
            (_, Verdict::Right) => vec!["nothing to bisect".into()],
            (Verdict::Right, _) => search.evidence().unwrap_or_else(|error| vec![format!("cannot bisect: {error:#}")]),
            _ => vec!["cannot bisect: stock clang is not right either".into()],
        });
    }
    outcome
}

struct Search<'a> {
    plan: &'a Plan,
    check: &'a Check,
    builder: &'a Builder,
    runner: &'a Runner,
    root: &'a Path,
}

impl Search<'_> {
    fn evidence(&self) -> Result<Vec<String>> {
        let mut lines = vec![format!("warpfold {}, {}", env!("CARGO_PKG_VERSION"), self.builder.describe())];
        let mut off: Vec<_> = self.builder.switches()?.iter().map(|switch| format!("{switch}=false")).collect();
        for round in 0..CURES_SOUGHT {
            let Some(cure) = smallest(off.clone(), |off| self.is_right(off))? else {
                lines.extend((round == 0).then(|| "still not right with every switch off".into()));
                break;
            };
            if cure.is_empty() {
                lines.push("right when built and run again, so the failure comes and goes; try --runs".into());
                break;
            }
            lines.push(format!("right with {}", cure.join(" ")));
            let changes = self.changes(&cure).unwrap_or_else(|error| format!("  no kernel is named: {error:#}"));
            lines.extend(changes.lines().next().map(str::to_owned));
            off.retain(|switch| !cure.contains(switch));
        }
        Ok(lines)
    }

    fn is_right(&self, off: &[String]) -> Result<bool> {
        let mut artifacts = self.check.artifacts.clone();
        artifacts.retain(|artifact| artifact.variant == Variant::Reference);
        artifacts.extend(self.plan.with_switches(off).build(self.builder, self.root, "trial").artifacts);
        let verdict = Check { artifacts, ..self.check.clone() }.run(self.runner, self.root).verdict;
        ensure!(!process::interrupted(), "interrupted");
        eprintln!("switches off: {:2}  {verdict}", off.len());
        Ok(verdict == Verdict::Right)
    }

    /// Names the device code that differs between the wrong build and the right one.
    fn changes(&self, cure: &[String]) -> Result<String> {
        let image = |off| self.plan.with_switches(off).device_code(self.builder, self.root);
        let images = [image(&[])?, image(cure)?];
        let [wrong, right] = [cubin::functions(&images[0])?, cubin::functions(&images[1])?];
        let changed: BTreeSet<_> = wrong.symmetric_difference(&right).map(|code| (code.is_kernel, code.name)).collect();
        let names =
            |kernels| changed.iter().filter(move |code| code.0 == kernels).map(|code| code.1).collect::<Vec<_>>();
        Ok(match (names(true), names(false)) {
            _ if changed.is_empty() => "  which changes no device function, so look at the launch".into(),
            (kernels, functions) if kernels.is_empty() => {
                format!("  which changes the functions: {}", functions.join(", "))
            }
            (kernels, _) => format!("  which changes the kernels: {}", kernels.join(", ")),
        })
    }
}

/// A few of `candidates` that suffice, if all do. Each is found by halving, and the result itself has been tried.
fn smallest<T: Clone>(mut candidates: Vec<T>, mut suffice: impl FnMut(&[T]) -> Result<bool>) -> Result<Option<Vec<T>>> {
    if !suffice(&candidates)? {
        return Ok(None);
    }
    let mut needed = Vec::new();
    while !candidates.is_empty() && !suffice(&needed)? {
        let (mut too_few, mut enough) = (0, candidates.len());
        while enough - too_few > 1 {
            let middle = too_few.midpoint(enough);
            *if suffice(&[&needed, &candidates[..middle]].concat())? { &mut enough } else { &mut too_few } = middle;
        }
        candidates.truncate(enough);
        needed.extend(candidates.pop());
    }
    Ok(Some(needed))
}

#[cfg(test)]
mod tests {
    #[test]
    fn exactly_the_needed_ones_are_found() {
        let find = |needed: &[u32]| {
            super::smallest((0..60).collect(), |tried| Ok(needed.iter().all(|one| tried.contains(one)))).unwrap()
        };
        for needed in [&[][..], &[0], &[59], &[41, 7], &[59, 1, 0]] {
            assert_eq!(find(needed).as_deref(), Some(needed));
        }
        assert_eq!(find(&[60]), None);
    }
}
