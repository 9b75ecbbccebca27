//! `warpfold-unmark`: removes the marks that the passes left for one another, so that a second run finds nothing to do.

use strum::IntoEnumIterator;

use crate::marks::Mark;
use crate::openmp::Model;

pub fn run(model: &Model) -> bool {
    let mut changed = false;
    for function in model.module.get_functions().take_while(|_| model.module.is_nvptx()) {
        for mark in Mark::iter().filter(|mark| mark.is_on(function)) {
            mark.clear(function);
            changed = true;
        }
    }
    changed
}
