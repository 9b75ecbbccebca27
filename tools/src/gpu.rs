//! Asks the NVIDIA driver's `nvidia-smi` about the first GPU.

use std::process::{Command, Stdio};

use warpfold_toolchain::flags::DEFAULT_ARCH;

#[derive(Debug, PartialEq, Eq)]
pub struct Gpu {
    pub name: String,
    pub driver: String,
    /// Such as `sm_90`.
    pub arch: String,
}

impl Gpu {
    pub fn find() -> Option<Self> {
        let output = Command::new("nvidia-smi")
            .args(["--query-gpu=compute_cap,driver_version,name", "--format=csv,noheader"])
            .stdin(Stdio::null())
            .output()
            .ok()?;
        Self::parse(&String::from_utf8_lossy(&output.stdout)).filter(|_| output.status.success())
    }

    fn parse(listing: &str) -> Option<Self> {
        let mut fields = listing.lines().next()?.splitn(3, ',').map(str::trim);
        let capability: u32 = fields.next()?.replace('.', "").parse().ok()?;
        Some(Self { arch: format!("sm_{capability}"), driver: fields.next()?.into(), name: fields.next()?.into() })
    }
}

/// The `--arch` option of several commands.
#[derive(clap::Args)]
pub struct Arch {
    /// The GPU architecture [default: that of this machine's first GPU, else sm_90]
    #[arg(long, value_name = "sm_NN", value_parser = parse_arch)]
    arch: Option<String>,
}

impl Arch {
    pub fn resolve(&self) -> String {
        self.or(None)
    }

    /// `project` is what a project's own flags name.
    pub fn or(&self, project: Option<String>) -> String {
        self.arch.clone().or(project).or_else(|| Some(Gpu::find()?.arch)).unwrap_or_else(|| DEFAULT_ARCH.into())
    }
}

fn parse_arch(text: &str) -> Result<String, &'static str> {
    let number = text.strip_prefix("sm_").map(|rest| rest.trim_end_matches(['a', 'f']));
    number.and_then(|n| n.parse::<u32>().ok()).map(|_| text.into()).ok_or("expected a name such as sm_80")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_first_gpu() {
        let gpu = Gpu::parse("9.0, 580.65.06, NVIDIA H100 80GB HBM3\n8.0, 580.65.06, NVIDIA A100\n").unwrap();
        assert_eq!(gpu, Gpu { name: "NVIDIA H100 80GB HBM3".into(), driver: "580.65.06".into(), arch: "sm_90".into() });
        assert_eq!(Gpu::parse("No devices were found\n"), None);
    }
}
