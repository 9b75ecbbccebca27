//! Recognisers for the code that clang emits for OpenMP on the GPU. They read the IR and change nothing.

pub mod flow;
pub mod kernel;
pub mod loops;
pub mod region;
pub mod writes;

/// Why something was not recognised, in words for the user.
pub type Reason = &'static str;

/// `Ok` if the condition holds.
pub fn require(condition: bool, otherwise: Reason) -> Result<(), Reason> {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// The one item of a sequence.
pub fn only<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}
