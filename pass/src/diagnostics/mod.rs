//! What the user sets and sees: switches, remarks, and the reasons that they give.

#[allow(unsafe_code)]
pub mod options;
mod report;
pub mod source_names;
mod switches;

pub use report::{Report, set_running_pass};
pub use switches::{SWITCHES, Switch};

/// Why something was left as it is, in words for the user.
pub type Reason = &'static str;

/// `Ok` if the condition holds.
pub fn require(condition: bool, otherwise: Reason) -> Result<(), Reason> {
    if condition { Ok(()) } else { Err(otherwise) }
}
