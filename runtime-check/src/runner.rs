//! Where and how checks are run.

use std::time::Duration;

use crate::device::Device;
use crate::input::Input;

pub struct Runner {
    pub device: Device,
    pub input: Input,
    pub timeout: Duration,
    /// The emulator's seed for the first run. Each further run takes the next.
    pub seed: u64,
    pub runs: Option<u32>,
    /// Options of this invocation that a repeating command needs too.
    pub options: Vec<String>,
}

impl Runner {
    pub fn seeds(&self, default_runs: u32) -> impl Iterator<Item = u64> + '_ {
        (0..self.runs.unwrap_or(default_runs)).map(|run| self.seed.wrapping_add(run.into()))
    }
}
