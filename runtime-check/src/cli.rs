//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use warpfold_check::build::Variant;
use warpfold_check::device::Choice;
use warpfold_check::plan::Settings;
use warpfold_check::program::compare::Tolerance;
use warpfold_check::program::files::Files;

/// Runs GPU programs and kernels, on a GPU or on an emulator, and says whether they are right.
#[derive(Parser)]
#[command(name = "warpfold-check", version)]
#[command(after_help = "Exit status: 0 right, 1 wrong (a device crash or hang counts), 2 could not decide.")]
pub struct Cli {
    #[command(subcommand)]
    pub mode: Mode,
}

#[derive(Subcommand)]
pub enum Mode {
    /// Build a program for the host and for the device, run both, and compare
    Program {
        /// An OpenMP offload program (.c, .cpp) or a CUDA program (.cu)
        file: PathBuf,
        /// Build no reference: exit status 0 is right. CUDA programs are always judged so
        #[arg(long)]
        self_check: bool,
        /// If stock clang is right and the plugin is not, find the switch and the kernel that make the difference
        #[arg(long, conflicts_with = "no_plugin")]
        bisect: bool,
        /// An argument for the program; repeat for more
        #[arg(long = "arg", value_name = "ARGUMENT", allow_hyphen_values = true)]
        arguments: Vec<String>,
        #[command(flatten)]
        tolerance: Tolerance,
        #[command(flatten)]
        checking: Checking,
    },
    /// Run a program that is already built, on the host and on the device, and compare
    App {
        /// Where to run
        #[arg(long, default_value = "auto")]
        device: Choice,
        /// Make no host run: exit status 0 is right
        #[arg(long, conflicts_with_all = ["outputs", "rtol", "atol", "ignore", "stderr"])]
        self_check: bool,
        #[command(flatten)]
        files: Files,
        #[command(flatten)]
        tolerance: Tolerance,
        #[command(flatten)]
        run: Run,
        /// The program and its arguments
        #[arg(required = true, last = true, value_name = "PROGRAM")]
        command: Vec<String>,
    },
    /// Launch one kernel directly, in many shapes, as a case file describes
    Kernel {
        /// The case file (.toml)
        case: PathBuf,
        #[command(flatten)]
        shapes: Shapes,
        /// Launches of each shape, in place of the case's
        #[arg(long)]
        repeats: Option<u32>,
        #[command(flatten)]
        checking: Checking,
    },
    /// Check many self-checking programs and kernel cases, each at several optimisation levels
    Suite {
        #[command(flatten)]
        selection: Selection,
        /// With --device gpu and no GPU, report every check as skipped and exit with 0
        #[arg(long)]
        skip_without_gpu: bool,
        #[command(flatten)]
        checking: Checking,
    },
    /// Build a suite into a folder that runs on a host with only the NVIDIA driver
    Pack {
        /// The folder to create
        #[arg(short, long, value_name = "FOLDER")]
        output: PathBuf,
        /// What the pack will run on
        #[arg(long, default_value = "gpu")]
        device: Choice,
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        compile: Compile,
    },
    /// Run the checks of a pack
    RunPack {
        /// The pack's folder [default: the pack that holds this program]
        pack: Option<PathBuf>,
        /// Run only the checks whose name contains TEXT
        #[arg(long, value_name = "TEXT")]
        only: Option<String>,
        /// Checks at a time [default: the number of cores]
        #[arg(short, long)]
        jobs: Option<usize>,
        #[command(flatten)]
        shapes: Shapes,
        #[command(flatten)]
        run: Run,
    },
    /// Run a program that was built for the emulator, passing its output and exit status through
    Exec {
        #[arg(long, default_value = "cpu")]
        device: Choice,
        #[command(flatten)]
        limits: Limits,
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },
    /// Print shell completions
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    KernelWorker { job: PathBuf },
}

/// Building and running on this machine.
#[derive(Args)]
pub struct Checking {
    /// Where to run
    #[arg(long, default_value = "auto")]
    pub device: Choice,
    #[command(flatten)]
    pub run: Run,
    #[command(flatten)]
    pub compile: Compile,
}

#[derive(Args)]
pub struct Compile {
    /// Check stock clang
    #[arg(long)]
    no_plugin: bool,
    /// Show stock clang beside the plugin; the plugin's result decides
    #[arg(long, conflicts_with = "no_plugin")]
    compare: bool,
    /// The GPU architecture [default: this machine's GPU, else sm_90]
    #[arg(long, value_name = "sm_NN")]
    pub arch: Option<String>,
    /// The clang to use [default: $WARPFOLD_CLANG, else clang 19]
    #[arg(long, value_name = "CLANG")]
    pub compiler: Option<PathBuf>,
    /// Compiler flags; they follow the default -O3
    #[arg(last = true, value_name = "FLAGS")]
    flags: Vec<String>,
}

impl Compile {
    pub fn settings(&self, reference: bool, tolerance: &Tolerance) -> Settings {
        let variants = match (self.compare, self.no_plugin) {
            (true, _) => vec![Variant::Stock, Variant::Plugin],
            (_, true) => vec![Variant::Stock],
            _ => vec![Variant::Plugin],
        };
        Settings { variants, reference, tolerance: tolerance.clone(), arguments: Vec::new(), flags: self.flags.clone() }
    }
}

#[derive(Args)]
pub struct Selection {
    /// Programs, kernel cases, and folders of them
    #[arg(required = true)]
    pub paths: Vec<PathBuf>,
    /// The flags of one optimisation level, such as "-O2 -g", in place of the usual three; repeat for more
    #[arg(long = "level", value_name = "FLAGS", allow_hyphen_values = true)]
    pub levels: Vec<String>,
    /// Compare programs with a host build, instead of judging them by exit status
    #[arg(long)]
    pub reference: bool,
    /// Checks at a time [default: the number of cores]
    #[arg(short, long)]
    pub jobs: Option<usize>,
    #[command(flatten)]
    pub tolerance: Tolerance,
}

#[derive(Args)]
pub struct Shapes {
    /// Team counts, in place of the kernel case's
    #[arg(long, value_delimiter = ',', value_name = "N,...")]
    pub teams: Option<Vec<u32>>,
    /// Thread counts, in place of the kernel case's
    #[arg(long, value_delimiter = ',', value_name = "N,...")]
    pub threads: Option<Vec<u32>>,
}

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Args)]
pub struct Limits {
    /// Seconds after which a run counts as hung [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Seeds the emulator's order of threads and blocks; 0 runs them in order
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("not a positive number of seconds")
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub limits: Limits,
    /// Run each build this often, on the emulator with successive seeds [default: 1; 2 for emulated kernels]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    pub runs: Option<u32>,
    /// Give every run this file as standard input [default: what is piped in]
    #[arg(long, value_name = "FILE")]
    pub stdin: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
    /// Also write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Show the evidence for right checks too
    #[arg(short, long)]
    pub verbose: bool,
}
