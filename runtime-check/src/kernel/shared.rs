//! Poisons a GPU's shared memory between launches.
//!
//! A block inherits what the last one left there. In a repeated launch those are the very values that a thread should
//! have waited for, which hides a missing barrier.

use anyhow::Result;

use crate::sys::cuda::{Function, Gpu, LaunchError, Module};

pub const PTX: &str = include_str!("poison.ptx");

pub struct Poisoner<'a> {
    function: Function<'a>,
    blocks: u32,
    bytes: u32,
}

impl<'a> Poisoner<'a> {
    /// `module` holds [`PTX`].
    pub fn new(gpu: &Gpu, module: &'a Module) -> Result<Self> {
        let (function, bytes) = (module.function("poison")?, gpu.shared_bytes()?);
        function.allow_shared(bytes)?;
        // A block this large has a multiprocessor to itself, so the grid reaches them all.
        Ok(Self { function, blocks: 2 * gpu.multiprocessors()?, bytes })
    }

    pub fn run(&self, poison: u8) -> Result<()> {
        let arguments = [self.bytes, u32::from_le_bytes([poison; 4])].map(u64::from);
        match self.function.launch(self.blocks, 256, self.bytes, &arguments) {
            Ok(_) => Ok(()),
            Err(LaunchError::Refused(error) | LaunchError::Faulted(error)) => {
                Err(error.context("cannot poison shared memory"))
            }
        }
    }
}
