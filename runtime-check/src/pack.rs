//! Stores built checks with their run-time libraries in a folder that runs on a host with only the NVIDIA driver.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::build::Builder;
use crate::check::{Check, Task};
use crate::device::{Choice, Target};
use crate::plan::Plan;
use crate::process::{self, End};
use crate::{schedule, text};

const VERSION: u64 = 1;
const MANIFEST: &str = "pack.json";
const MANIFEST_LIMIT_MIB: u64 = 256;
pub const CHECKS: &str = "checks";
pub const LIBRARIES: &str = "lib";

/// The C library must match the host's loader, and the driver its kernel module.
const HOST_LIBRARIES: [&str; 10] = [
    "libc.so",
    "libm.so",
    "libdl.so",
    "librt.so",
    "libpthread.so",
    "libresolv.so",
    "libutil.so",
    "ld-linux",
    "libcuda.so",
    "libnvidia-",
];

#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    version: u64,
    pub device: Choice,
    pub arch: String,
    pub compiler: String,
    pub checks: Vec<Check>,
}

impl Manifest {
    pub fn read(pack: &Path) -> Result<Self> {
        let file = pack.join(MANIFEST);
        let bytes = text::read_bounded(&file, MANIFEST_LIMIT_MIB)
            .with_context(|| format!("'{}' is not a pack", pack.display()))?;
        let damaged = || format!("'{}' is damaged", file.display());
        let value: serde_json::Value = serde_json::from_slice(&bytes).with_context(damaged)?;
        let version = &value["version"];
        ensure!(
            version == VERSION,
            "the pack has version {version}, and this program reads {VERSION}; run the pack's own bin/warpfold-check"
        );
        let manifest: Self = serde_json::from_value(value).with_context(damaged)?;
        for check in &manifest.checks {
            if let Task::Kernel(case) = &check.task {
                case.validate().with_context(damaged)?;
            }
        }
        Ok(manifest)
    }
}

/// Builds `plans` into the new folder `output`, which appears only once it is complete.
pub fn create(
    plans: &[Plan],
    builder: &Builder,
    target: &Target,
    jobs: Option<usize>,
    output: &Path,
) -> Result<Manifest> {
    ensure!(output.symlink_metadata().is_err(), "'{}' exists; a pack needs a new folder", output.display());
    let parent = std::path::absolute(output)?.with_file_name("");
    let staging =
        tempfile::Builder::new().prefix(".pack-").permissions(fs::Permissions::from_mode(0o777)).tempdir_in(&parent);
    let staging = staging.with_context(|| format!("cannot write in '{}'", parent.display()))?;
    let root = staging.path();
    for folder in [CHECKS, LIBRARIES, "bin"] {
        fs::create_dir(root.join(folder))?;
    }
    let checks = schedule::map(plans, jobs, |index, plan| {
        eprintln!("[{}/{}] building {}", index + 1, plans.len(), plan.check.name);
        plan.build(builder, &root.join(CHECKS), &index.to_string())
    })?;

    fs::copy(std::env::current_exe()?, root.join("bin/warpfold-check"))?;
    let mut libraries = BTreeMap::new();
    if let Some(emulator) = &target.emulator {
        let folder = root.join("lib/warpfold");
        fs::create_dir(&folder)?;
        fs::copy(emulator, folder.join("libwarpfold_emulator.so"))?;
        libraries.extend(needed_libraries(emulator)?);
    }
    for check in checks.iter().filter(|check| matches!(check.task, Task::Program(_))) {
        for file in check.artifacts.iter().flat_map(|artifact| &artifact.file) {
            libraries.extend(needed_libraries(&root.join(CHECKS).join(file))?);
        }
    }
    for (name, path) in libraries {
        fs::copy(&path, root.join(LIBRARIES).join(&name))
            .with_context(|| format!("cannot copy '{}'", path.display()))?;
        // To connect a profiler, the two OpenMP runtimes open each other by their unversioned names.
        if let Some((stem @ ("libomp" | "libomptarget"), _)) = name.split_once(".so.") {
            symlink(&name, root.join(LIBRARIES).join(format!("{stem}.so")))?;
        }
    }

    let manifest = Manifest {
        version: VERSION,
        device: target.choice(),
        arch: target.arch.clone(),
        compiler: builder.describe(),
        checks,
    };
    fs::write(root.join(MANIFEST), serde_json::to_vec_pretty(&manifest)?)?;
    fs::rename(root, output).with_context(|| format!("cannot create '{}'", output.display()))?;
    Ok(manifest)
}

/// The libraries that `executable` loads at start, by the name it asks for.
fn needed_libraries(executable: &Path) -> Result<Vec<(String, PathBuf)>> {
    let listed = process::capture(
        Command::new("ldd").env("LC_ALL", "C").arg(executable),
        Duration::from_secs(60),
        "listing libraries",
    )?;
    if listed.end != End::Exited(0) {
        ensure!(listed.stderr.contains("not a dynamic executable"), "ldd {}: {}", listed.end, listed.stderr);
    }
    let mut found = Vec::new();
    for (name, place) in listed.stdout.lines().filter_map(|line| line.trim().split_once(" => ")) {
        if name.contains('/')
            || name == "libwarpfold_emulator.so"
            || HOST_LIBRARIES.iter().any(|host| name.starts_with(host))
        {
            continue;
        }
        match place.rsplit_once(" (0x") {
            Some((path, _)) => found.push((name.to_owned(), path.into())),
            None => bail!("a check needs {name}, which was not found; add its folder to LD_LIBRARY_PATH"),
        }
    }
    Ok(found)
}
