//! Does for one OpenMP kernel what libomptarget of LLVM 19 does before a launch.

use anyhow::{Context, Result, ensure};

use crate::sys::cuda::{Memory, Module};

const WARP: u32 = 32;
const GENERIC_MODE: u8 = 1;
/// The sizes of the runtime's `KernelEnvironmentTy` and `KernelLaunchEnvironmentTy`.
const KERNEL_ENVIRONMENT: usize = 48;
const LAUNCH_ENVIRONMENT: usize = 16;

pub struct Runtime {
    /// In generic mode a further warp holds the team's main thread.
    pub extra_threads: u32,
    pub max_threads: u32,
    launch_environment: Memory,
    reduction_buffer: Memory,
}

impl Runtime {
    pub fn new(module: &Module, kernel: &str) -> Result<Self> {
        let unknown = "kernel mode launches OpenMP kernels of clang 19 only; use program mode";
        let environment = module.global(&format!("{kernel}_kernel_environment")).context(unknown)?.read()?;
        ensure!(environment.len() == KERNEL_ENVIRONMENT, unknown);
        let word = |at: usize| i32::from_le_bytes([0, 1, 2, 3].map(|byte| environment[at + byte])).max(0) as u32;
        let (max_threads, record_size, records) = (word(8), word(20), word(24));
        if let Some(device) = module.global("__omp_rtl_device_environment") {
            // No debugging, one device, and this is device 0.
            device.write(&[0u32, 1, 0].map(u32::to_le_bytes).concat())?;
        }
        Ok(Self {
            extra_threads: if environment[2] == GENERIC_MODE { WARP } else { 0 },
            max_threads: if max_threads == 0 { u32::MAX } else { max_threads },
            launch_environment: module.allocate(LAUNCH_ENVIRONMENT)?,
            reduction_buffer: module.allocate(record_size as usize * records as usize)?,
        })
    }

    /// Zeroes the counters and poisons the reduction buffer. Returns the kernel's hidden first argument.
    pub fn prepare(&self, poison: u8) -> Result<u64> {
        if self.reduction_buffer.size() > 0 {
            self.reduction_buffer.write(&vec![poison; self.reduction_buffer.size()])?;
        }
        self.launch_environment.write(&[0, self.reduction_buffer.address].map(u64::to_le_bytes).concat())?;
        Ok(self.launch_environment.address)
    }
}
