//! `warpfold-unmark`: removes the marks that the passes left for one another, and keeps a second run from repairing again.

use strum::IntoEnumIterator;

use crate::marks::{self, Mark};
use crate::openmp::Model;

pub fn run(model: &Model) -> bool {
    let mut changed = model.is_served();
    for subject in model.constructs.subjects().filter(|_| changed) {
        marks::finish(model.module, subject);
    }
    for function in model.module.get_functions().take_while(|_| model.module.is_nvptx()) {
        for mark in Mark::iter().filter(|mark| mark.is_on(function)) {
            mark.clear(function);
            changed = true;
        }
    }
    changed
}
