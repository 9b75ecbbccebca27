//! How the device compile tells the host compile of the vtables and functions that both have.
//!
//! Each has a record on the device, which [`super::requests`] spells and finds by its name.
//!
//! ```text
//! __warpfold_counterpart_1_11__ZTV6Linear       ; the file's number and a bit, the name's length, the name
//! ```

use itertools::Itertools;
use memchr::memmem;

use super::requests::{agreed, spell};

const START: &str = "__warpfold_counterpart_";
/// The variable in which device code looks addresses up.
pub const DIRECTORY: &str = "__warpfold_directory_v1";
/// Says that the file's kernels may reach such code, also in another file.
pub const MAY_TRANSLATE: &str = "__warpfold_may_translate";

pub struct Counterpart {
    pub symbol: String,
    /// The file's number, for a symbol that is its own.
    pub file: Option<u32>,
    /// Whether the file has all the methods that any file can have.
    pub is_complete: bool,
}

impl Counterpart {
    pub fn record_name(&self) -> String {
        let file = self.file.map_or(0, |file| file | 2) & !1;
        spell(START, (file | u32::from(self.is_complete)).into(), &self.symbol)
    }

    pub fn is_record(name: &str) -> bool {
        name.starts_with(START)
    }

    /// Those that the device has, whichever of the file's architectures it is.
    pub fn all(objects: &[Vec<u8>]) -> Vec<Self> {
        let read = |(symbol, number): (String, u32)| Self {
            symbol,
            file: Some(number).filter(|&number| number > 1),
            is_complete: number & 1 == 1,
        };
        agreed(objects, START, |number| number).into_iter().sorted().map(read).collect()
    }
}

/// Whether the file's device code has a symbol, for every architecture.
pub fn has_symbol(objects: &[Vec<u8>], name: &str) -> bool {
    let mut images = objects.iter().flat_map(|object| super::offload_binary::images(object)).peekable();
    images.peek().is_some() && images.all(|image| memmem::find(image, name.as_bytes()).is_some())
}
