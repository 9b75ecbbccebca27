//! Places in device code. Compiled code carries a site's number, and messages turn it back into words.

use crate::error::Stop;
use parking_lot::Mutex;
use std::{fmt, sync::Arc};

#[derive(Clone)]
pub struct Place {
    pub function: Arc<str>,
    /// File and line, with `-g` or `-gline-tables-only`.
    pub line: Option<(Arc<str>, u32)>,
    /// What reaching the place means, for a trap or an instruction that the emulator lacks.
    pub stop: Option<Stop>,
    /// For a store that combines a value with the one that was there, the operator.
    pub update: Option<&'static str>,
}

#[derive(Clone, Copy, Default, PartialEq)]
#[repr(transparent)]
pub struct Site(pub u64);

static PLACES: Mutex<Vec<Place>> = Mutex::new(Vec::new());

impl Site {
    pub fn new(place: Place) -> Site {
        let mut places = PLACES.lock();
        places.push(place);
        Site(places.len() as u64 - 1)
    }

    pub fn place(self) -> Place {
        PLACES.lock()[self.0 as usize].clone()
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let place = self.place();
        write!(f, "in {}", llvm::demangle(&place.function))?;
        place.line.map_or(Ok(()), |(file, line)| write!(f, " at {file}:{line}"))
    }
}
