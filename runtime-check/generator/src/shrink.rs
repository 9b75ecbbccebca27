//! Makes a failing program smaller for as long as it keeps failing.

use std::collections::HashSet;

use anyhow::Result;

use crate::program::Program;

/// Takes single steps until none keeps `fails` true. Each distinct text is tried once.
pub fn shrink(mut program: Program, mut fails: impl FnMut(&Program) -> Result<bool>) -> Result<Program> {
    let mut passing = HashSet::new();
    loop {
        // After a step succeeds, the pass goes on from the same place: the steps before it have just failed.
        let (mut place, mut changed) = (0, false);
        while let Some(candidate) = program.simpler().into_iter().nth(place) {
            let text = candidate.source();
            if text == program.source() || (!passing.contains(&text) && fails(&candidate)?) {
                (program, changed) = (candidate, true);
            } else {
                passing.insert(text);
                place += 1;
            }
        }
        if !changed {
            return Ok(program);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_cause_and_drops_the_rest() {
        let has = |program: &Program, text: &str| program.source().contains(text);
        let cluttered =
            |program: &Program| ["lastprivate", "struct T", "num_teams"].iter().all(|text| has(program, text));
        let start = (0..).map(Program::new).find(cluttered).unwrap();
        let shrunk = shrink(start, |program| Ok(has(program, "lastprivate"))).unwrap();
        assert!(has(&shrunk, "lastprivate") && !has(&shrunk, "struct T") && !has(&shrunk, "num_teams"));
    }

    #[test]
    fn ends_for_every_kind_of_program() {
        for program in (0..200).map(Program::new) {
            assert!(shrink(program, |_| Ok(true)).unwrap().simpler().is_empty());
        }
    }
}
