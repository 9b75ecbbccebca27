//! Keeps those of a compile command's arguments that say what the source means.

use std::ffi::OsString;
use std::path::Path;

use warpfold_toolchain::Language;

/// Flags that choose the outputs or the GPUs. Each is given with the number of values that follow it.
const DROPPED: [(&str, usize); 16] = [
    ("--", 0),
    ("-c", 0),
    ("-S", 0),
    ("-MD", 0),
    ("-MMD", 0),
    ("-MP", 0),
    ("-g0", 0),
    ("-o", 1),
    ("--output", 1),
    ("-MF", 1),
    ("-MJ", 1),
    ("-MQ", 1),
    ("-MT", 1),
    ("--serialize-diagnostics", 1),
    ("-include-pch", 1),
    ("-Xopenmp-target", 1),
];

/// The same with a joined value, and flags that would move the source lines.
const DROPPED_PREFIXES: [&str; 15] = [
    "-MF",
    "-MJ",
    "-Wp,-M",
    "-save-temps",
    "--save-temps",
    "-ftime-trace",
    "-fsave-optimization-record",
    "-foptimization-record-",
    "-ftest-coverage",
    "--coverage",
    "-fdebug-prefix-map=",
    "-ffile-prefix-map=",
    "--offload-arch=",
    "--cuda-gpu-arch=",
    "-fopenmp-targets=",
];

pub struct Arguments {
    pub kept: Vec<OsString>,
    /// The first NVIDIA architecture that they name.
    pub arch: Option<String>,
    pub language: Option<Language>,
    pub has_openmp: bool,
}

impl Arguments {
    /// `words` have their response files read, and may name `file`.
    pub fn read(words: &[OsString], directory: &Path, file: &Path) -> Self {
        let text: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
        let text: Vec<_> = text.iter().map(AsRef::as_ref).collect();
        let identity = |path: &Path| directory.join(path).canonicalize().ok();
        let source = identity(file);
        let (mut kept, mut at) = (Vec::new(), 0);
        while at < words.len() {
            let is_source = source.is_some() && identity(words[at].as_ref()) == source;
            let dropped = if is_source { 1 } else { dropped_at_start(&text[at..]) };
            if dropped == 0 {
                kept.push(words[at].clone());
            }
            at += dropped.max(1);
        }
        let named_language = text.iter().enumerate().rev().find_map(|(at, word)| match word.strip_prefix("-x")? {
            "" => text.get(at + 1).copied(),
            joined => Some(joined),
        });
        let language = match named_language {
            None | Some("none") => Language::of(file),
            Some("c") => Some(Language::C),
            Some("c++") => Some(Language::Cxx),
            Some("cuda" | "cu") => Some(Language::Cuda),
            Some(_) => None,
        };
        let arch_lists = text.iter().filter_map(|word| word.split_once("arch=")).map(|(_, list)| list);
        let arch = arch_lists.flat_map(|list| list.split(',')).find(|arch| arch.starts_with("sm_")).map(String::from);
        let has_openmp = text.iter().any(|word| ["-fopenmp", "-qopenmp", "-mp"].iter().any(|f| word.starts_with(f)));
        Self { kept, arch, language, has_openmp }
    }
}

/// How many of the first words make up a flag that is dropped.
fn dropped_at_start(words: &[&str]) -> usize {
    let is_ours = |word: &str| word.rsplit('/').next().is_some_and(|name| name.contains("libwarpfold"));
    match words {
        // The comparison with stock clang needs a compile with no plugin, and so with none of its switches.
        [flag, ..] if (flag.starts_with("-fplugin=") || flag.starts_with("-fpass-plugin=")) && is_ours(flag) => 1,
        ["-Xclang", "-load", "-Xclang", library, ..] if is_ours(library) => 4,
        ["-Xclang", "-mllvm", "-Xclang", switch, ..] if switch.starts_with("-warpfold-") => 4,
        ["-mllvm", switch, ..] if switch.starts_with("-warpfold-") => 2,
        // A precompiled header fits only the flags that it was made with. CMake also includes its source.
        ["-Xclang", "-include-pch", "-Xclang", _, ..] => 4,
        [flag, ..] if flag.starts_with("-Xopenmp-target=") => 2,
        [flag, ..] => match DROPPED.iter().find(|(name, _)| name == flag) {
            Some((_, values)) => 1 + values,
            None => usize::from(DROPPED_PREFIXES.iter().any(|prefix| flag.starts_with(prefix))),
        },
        [] => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Arguments {
        Arguments::read(&line.split(' ').map(OsString::from).collect::<Vec<_>>(), Path::new(""), Path::new("a.cpp"))
    }

    #[test]
    fn drops_outputs_and_the_plugin() {
        let line =
            "-DA -MD -MF a.d -o a.o -c -fplugin=/x/libwarpfold-19.so -mllvm -warpfold-scan=false -I inc -mllvm -y";
        assert_eq!(read(line).kept, ["-DA", "-I", "inc", "-mllvm", "-y"]);
    }

    #[test]
    fn finds_the_architecture_and_the_language() {
        let old = read("-march=native -fopenmp -fopenmp-targets=nvptx64 -Xopenmp-target=nvptx64 -march=sm_80");
        assert_eq!((old.arch.as_deref(), old.language, old.has_openmp), (Some("sm_80"), Some(Language::Cxx), true));
        assert_eq!(old.kept, ["-march=native", "-fopenmp"]);
        let cuda = read("-x cuda --offload-arch=gfx90a,sm_70,sm_90");
        assert_eq!(
            (cuda.arch.as_deref(), cuda.language, cuda.has_openmp),
            (Some("sm_70"), Some(Language::Cuda), false)
        );
    }
}
