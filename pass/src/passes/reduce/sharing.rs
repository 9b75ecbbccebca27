//! Chooses which variables a team keeps one copy of, where clang keeps one for each thread, and where that copy goes.

use std::collections::HashMap;

use llvm::{Function, Value};
use remarks::{ARRAY_NOT_SHARED, ARRAY_SHARED};

use super::histogram::{self, Histogram};
use super::plan::Plan;
use super::team_variables::{self, Inner, TeamVariable};
use super::tune::Fusion;
use super::{report, share};
use crate::diagnostics::{Report, Switch};
use crate::gpu::homes::Home;
use crate::gpu::{Library, Purpose};
use crate::openmp::kernel::Kernel;
use crate::openmp::region::Region;

/// The variables to share in every SPMD teams region that has a reduction at either level.
pub fn find_team_variables<'c>(
    library: &Library<'_, 'c>,
    plans: &mut [Plan<'c>],
    across_teams: &HashMap<Function<'c>, usize>,
) -> Vec<(TeamVariable<'c>, Home)> {
    let module = library.module;
    let mut teams_regions: Vec<Function> = Vec::new();
    let mut inner: HashMap<Function, Vec<Inner>> = HashMap::new();
    for group in plans.chunk_by(|a, b| a.site.function() == b.site.function()) {
        let function = group[0].site.function();
        let region = Region::around(module, function);
        let teams = region.as_ref().and_then(|region| region.call.function()).unwrap_or(function);
        if !inner.contains_key(&teams) && Kernel::running(teams).is_some_and(|kernel| kernel.spmd) {
            teams_regions.push(teams);
        }
        let sites = group.iter().map(|plan| &plan.site).collect();
        inner.entry(teams).or_default().extend(region.map(|region| Inner { region, sites }));
    }

    let updated = |teams: &Function<'c>| {
        let site = across_teams.get(teams).map(|&at| &plans[at].site);
        site.map_or(Vec::new(), |site| team_variables::updated_privates(module, site, &inner[teams]))
    };
    let updated: Vec<_> = teams_regions.iter().map(updated).collect();

    let mut variables = Vec::new();
    for (teams, updated) in teams_regions.into_iter().zip(updated) {
        let lastprivates = team_variables::lastprivates(teams).into_iter();
        let mut homes: Vec<_> = lastprivates.map(|found| (found, Home::choose(library, teams, found.size))).collect();
        let mut at = Value::from(teams);
        if let Some(plan) = across_teams.get(&teams).map(|&outer| &mut plans[outer]) {
            at = plan.site.call;
            homes.extend(share_team_copies(library, plan, updated));
        }
        report::team_variables(module, at, &homes);
        variables.extend(homes.into_iter().filter_map(|(variable, home)| Some((variable, home?))));
    }
    variables
}

/// Finds homes for the copies that a team's threads update directly. On the object path the team's slot is one.
fn share_team_copies<'c>(
    library: &Library<'_, 'c>,
    plan: &mut Plan<'c>,
    updated: Vec<TeamVariable<'c>>,
) -> Vec<(TeamVariable<'c>, Option<Home>)> {
    let (teams, size) = (plan.site.function(), updated.iter().map(|variable| variable.size).sum());
    let fits = plan.pinned.is_none() && (size == 0 || library.grant_shared(teams, Purpose::Variables, size));
    let has_slot = !fits && plan.pin("the team's threads share more than shared memory has room for");
    plan.team_shared = !updated.is_empty() || (has_slot && team_variables::always_forks(library.module, teams));
    updated.into_iter().filter(|_| !has_slot).map(|variable| (variable, fits.then_some(Home::Shared))).collect()
}

/// Replaces the integer arrays of a fused construct that its threads can share. `inner` and `outer` index its two plans.
pub fn share_arrays<'c>(
    library: &Library<'_, 'c>,
    plans: &mut [Plan<'c>],
    fusion: &Fusion<'c>,
    inner: usize,
    outer: usize,
) {
    let module = library.module;
    for position in 0..plans[inner].site.items.len() {
        let (site, teams) = (&plans[inner].site, &plans[outer].site);
        let item = &site.items[position];
        if !histogram::is_integer_array(item) || !Switch::ShareArrays.is_on() {
            continue;
        }
        let array = format!("private array of {} integers", item.count);
        match Histogram::find(module, fusion, site, teams, position) {
            Err(reason) => module.report(ARRAY_NOT_SHARED, site.call, &format!("{array} stays private: {reason}")),
            Ok(found) => {
                let home = share::choose_home(library, site, item, fusion.direct);
                let place = match home {
                    Some(Home::Shared) => "one copy a team in shared memory",
                    Some(Home::Global) => "one copy a team in global memory, as shared memory has no room",
                    None => "the original, as it is too large for shared memory",
                };
                module.report(ARRAY_SHARED, site.call, &format!("{array} replaced by atomic updates of {place}"));
                share::apply(library, &found, site, teams, home);
                plans[inner].dropped.push(position);
                plans[outer].dropped.push(found.outer.position);
            }
        }
    }
}
