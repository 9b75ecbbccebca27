//! Reads the device images that clang has embedded in a host module.
//!
//! ```text
//! @llvm.embedded.object = private constant [N x i8] c"\10\FF\10\AD...", section ".llvm.offloading"
//! ```

use llvm::{Module, Value};

/// Byte offsets in the header of LLVM's `OffloadBinary`, and in its entry.
const BINARY_SIZE: u64 = 8;
const BINARY_ENTRY: u64 = 16;
const ENTRY_STRINGS: u64 = 8;
const ENTRY_STRING_COUNT: u64 = 16;
/// The offsets of a key and of its value.
const STRING_PAIR: u64 = 16;

/// What clang has embedded in the host module. Each object holds device images that lie end to end.
pub fn objects(module: &Module) -> Vec<Vec<u8>> {
    let globals = module.get_globals().map(Value::from).filter(|it| it.name().starts_with("llvm.embedded.object"));
    globals.filter_map(|global| global.initializer()?.as_bytes()).collect()
}

/// The compute capabilities of the embedded device code, such as 90 for `sm_90a`.
pub fn capabilities(objects: &[Vec<u8>]) -> Vec<u8> {
    objects.iter().flat_map(|object| images(object)).filter_map(|image| Binary(image).capability()).collect()
}

/// The device images of an object, each with its header.
pub fn images(mut object: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let size = Binary(object).word(BINARY_SIZE).filter(|&size| size > 0)?;
        object.split_off(..object.len().min(usize::try_from(size).ok()?))
    })
}

/// One of an object's device images.
struct Binary<'a>(&'a [u8]);

impl Binary<'_> {
    fn byte(&self, at: u64) -> Option<u8> {
        self.0.get(usize::try_from(at).ok()?).copied()
    }

    fn word(&self, at: u64) -> Option<u64> {
        (0..8).rev().try_fold(0, |word, index| Some(word << 8 | u64::from(self.byte(at.checked_add(index)?)?)))
    }

    /// The string whose offset is the word at `at`.
    fn text(&self, at: u64) -> Option<String> {
        let letters = (self.word(at)?..u64::MAX).map_while(|at| self.byte(at).filter(|&letter| letter != 0));
        Some(letters.map(char::from).collect())
    }

    fn capability(&self) -> Option<u8> {
        let entry = self.word(BINARY_ENTRY)?;
        let field = |offset| self.word(entry.checked_add(offset)?);
        let pairs = (field(ENTRY_STRINGS)?..u64::from(u32::MAX)).step_by(STRING_PAIR as usize);
        let mut keys = pairs.take(field(ENTRY_STRING_COUNT)? as usize).map_while(|at| Some((at, self.text(at)?)));
        let (pair, _) = keys.find(|(_, key)| key == "arch")?;
        self.text(pair + STRING_PAIR / 2)?.strip_prefix("sm_")?.trim_end_matches(char::is_alphabetic).parse().ok()
    }
}
