//! Chooses between the GPU and the emulator, and runs a process on the choice.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use warpfold_events::Event;
use warpfold_toolchain::{Layout, flags::DEFAULT_ARCH};

use crate::process::{self, Finished};
use crate::sys::cuda::Gpu;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Choice {
    /// The GPU if there is one, else the emulator
    Auto,
    Gpu,
    /// The emulator
    Cpu,
}

/// What programs are built for. A GPU target needs no GPU.
#[derive(Debug, Clone)]
pub struct Target {
    pub arch: String,
    pub emulator: Option<PathBuf>,
}

impl Target {
    pub fn gpu(arch: Option<&str>) -> Result<Self> {
        let arch = match arch {
            Some(arch) => arch.to_owned(),
            None => Gpu::open().and_then(|gpu| gpu.capability()).map_or(DEFAULT_ARCH.into(), |n| format!("sm_{n}")),
        };
        capability(&arch)?;
        Ok(Self { arch, emulator: None })
    }

    pub fn emulated(arch: Option<&str>) -> Result<Self> {
        let arch = arch.unwrap_or(DEFAULT_ARCH);
        capability(arch)?;
        ensure!(arch == DEFAULT_ARCH, "unsupported architecture '{arch}': the emulator is an {DEFAULT_ARCH} device");
        Ok(Self { arch: arch.to_owned(), emulator: Some(Layout::current()?.emulator()?) })
    }

    pub fn choice(&self) -> Choice {
        if self.emulator.is_some() { Choice::Cpu } else { Choice::Gpu }
    }
}

fn capability(arch: &str) -> Result<u32> {
    let number = arch.strip_prefix("sm_").and_then(|rest| rest.trim_end_matches(['a', 'f']).parse().ok());
    number.ok_or_else(|| anyhow!("unsupported architecture '{arch}': name an NVIDIA one, such as {DEFAULT_ARCH}"))
}

/// Why this machine has no usable GPU, if it has none.
pub fn missing_gpu() -> Option<String> {
    Gpu::open().err().map(|error| error.to_string())
}

/// A target that is present and can run programs.
pub struct Device {
    pub target: Target,
    pub name: String,
    /// Searched for libraries before the user's own folders.
    libraries: Vec<PathBuf>,
    /// Holds the links that make the emulator the driver of our children, and of nothing else.
    links: Option<TempDir>,
}

impl Device {
    pub fn open(choice: Choice, arch: Option<&str>) -> Result<Self> {
        match choice {
            Choice::Gpu => Self::gpu(arch),
            Choice::Auto if missing_gpu().is_none() => Self::gpu(arch),
            Choice::Auto | Choice::Cpu => Self::emulator(arch),
        }
    }

    fn gpu(arch: Option<&str>) -> Result<Self> {
        let target = Target::gpu(arch)?;
        let gpu = Gpu::open().map_err(|error| anyhow!("{error}; --device cpu uses the emulator"))?;
        let (name, has, wants) = (gpu.name()?, gpu.capability()?, capability(&target.arch)?);
        ensure!(
            has / 10 == wants / 10 && has >= wants,
            "unsupported architecture: code for {} does not run on {name}; build with --arch sm_{has}",
            target.arch
        );
        Ok(Self { name: format!("{name} (sm_{has})"), target, libraries: Vec::new(), links: None })
    }

    fn emulator(arch: Option<&str>) -> Result<Self> {
        let target = Target::emulated(arch)?;
        let links = process::scratch()?;
        if let Some(library) = &target.emulator {
            for name in ["libcuda.so", "libcuda.so.1", "libwarpfold_emulator.so"] {
                std::os::unix::fs::symlink(library, links.path().join(name))?;
            }
        }
        let name = format!("CPU emulator of {}, not a GPU", target.arch);
        Ok(Self { target, name, libraries: Vec::new(), links: Some(links) })
    }

    pub fn is_emulator(&self) -> bool {
        self.target.emulator.is_some()
    }

    pub fn add_libraries(&mut self, folder: &Path) {
        self.libraries.push(folder.to_owned());
    }

    /// A command that finds its run-time libraries, those in `more`, and this device unless it is to be hidden.
    pub fn host_command(&self, program: &Path, more: &Path, hide_device: bool) -> Result<Command> {
        let driver = self.links.as_ref().map(TempDir::path).filter(|_| !hide_device);
        let mut command = self.with_libraries(program, driver.into_iter().chain([more]))?;
        command.envs(hide_device.then_some(("CUDA_VISIBLE_DEVICES", "")));
        Ok(command)
    }

    fn with_libraries<'a>(&self, program: &Path, first: impl IntoIterator<Item = &'a Path>) -> Result<Command> {
        let mut command = Command::new(program);
        let inherited = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let inherited = std::env::split_paths(&inherited).filter(|folder| !folder.as_os_str().is_empty());
        let own = first.into_iter().map(Path::to_owned).chain(self.libraries.iter().cloned());
        let folders = std::env::join_paths(own.chain(inherited));
        command.env("LD_LIBRARY_PATH", folders.context("a library folder's name holds a colon")?);
        Ok(command)
    }

    /// A command that uses this device or fails.
    pub fn command(&self, program: &Path, seed: u64) -> Result<Command> {
        let mut command = self.with_libraries(program, self.links.as_ref().map(TempDir::path))?;
        command.env("OMP_TARGET_OFFLOAD", "mandatory");
        if self.is_emulator() {
            command.env("WARPFOLD_EMULATOR_SEED", seed.to_string());
            // libomptarget's pool would hide frees from the emulator.
            command.env("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "0");
        }
        Ok(command)
    }

    /// Runs a command from [`Self::command`], and learns what it did on the device.
    pub fn observe(&self, command: &mut Command, limit: Duration, label: &str) -> Result<Observed> {
        self.observe_with(command, Stdio::null(), limit, label)
    }

    /// As [`Self::observe`], with `input` as standard input.
    pub fn observe_with(&self, command: &mut Command, input: Stdio, limit: Duration, label: &str) -> Result<Observed> {
        let folder = process::scratch()?;
        let events = folder.path().join("events");
        if self.is_emulator() {
            command.env("WARPFOLD_EMULATOR_REPORT", &events);
        } else {
            command.env("LIBOMPTARGET_INFO", "16");
        }
        let mut observed = Observed::new(process::capture_with(command, input, limit, label)?);
        if self.is_emulator() {
            observed.read_events(&std::fs::read_to_string(events).unwrap_or_default());
        } else {
            observed.read_launch_notices();
            observed.read_refusal();
        }
        Ok(observed)
    }
}

pub struct Observed {
    pub finished: Finished,
    /// Kernel launches. On a GPU only OpenMP's are seen.
    pub launches: usize,
    /// The launch that faulted, else the last.
    pub last_launch: Option<String>,
    pub fault: Option<String>,
    pub unsupported: Option<String>,
}

impl Observed {
    fn new(finished: Finished) -> Self {
        Self { finished, launches: 0, last_launch: None, fault: None, unsupported: None }
    }

    fn read_events(&mut self, events: &str) {
        for event in Event::read_all(events) {
            match event {
                Event::Launch { kernel, grid, block } if self.fault.is_none() => {
                    let [blocks, threads] = [grid, block].map(|size| size.map(u64::from).iter().product::<u64>());
                    self.launches += 1;
                    self.last_launch = Some(format!("{kernel} with {blocks} blocks and {threads} threads"));
                }
                Event::Launch { .. } => {}
                Event::Fault { kind, message } => _ = self.fault.get_or_insert(format!("{kind}: {message}")),
                Event::Unsupported { message } => _ = self.unsupported.get_or_insert(message),
            }
        }
    }

    /// A launch that the driver refuses never starts, so on a GPU only libomptarget tells of it.
    fn read_refusal(&mut self) {
        let refusal = self.finished.stderr.lines().find_map(|line| line.split_once("Error in cuLaunchKernel"));
        if let Some((_, cause)) = refusal {
            self.fault.get_or_insert(format!("the driver refused the launch{cause}"));
        }
    }

    /// Takes libomptarget's launch notices out of the error output.
    fn read_launch_notices(&mut self) {
        let mut rest = String::new();
        for line in self.finished.stderr.lines() {
            if let Some((_, launch)) = line.split_once("Launching kernel ") {
                self.launches += 1;
                self.last_launch = Some(launch.to_owned());
            } else if !line.contains(" info: The primary context") {
                rest.extend([line, "\n"]);
            }
        }
        self.finished.stderr = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_is_read_from_libomptargets_error() {
        let stderr = "error: Failure to run target region: Error in cuLaunchKernel for 'k': invalid argument\n".into();
        let mut observed = Observed::new(Finished { end: process::End::Exited(1), stdout: String::new(), stderr });
        observed.read_refusal();
        assert_eq!(observed.fault.as_deref(), Some("the driver refused the launch for 'k': invalid argument"));
    }
}
