//! Chooses the plugin's flags for a command that may already have some.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::bail;
use warpfold_toolchain::{Compiler, Layout, flags};

/// A second copy of the library would register its options twice and abort clang, so one that is named is kept.
pub fn missing_flags(compiler: &Compiler, arguments: &[OsString]) -> anyhow::Result<Vec<OsString>> {
    let named: Vec<_> = arguments.iter().enumerate().filter_map(|(at, _)| named_copy(&arguments[..=at])).collect();
    let Some(&(_, library)) = named.first() else {
        return Ok(flags::plugin_with_options(&Layout::current()?.plugin(compiler.major)?));
    };
    let identity = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    if let Some((_, other)) = named.iter().find(|(_, other)| identity(other) != identity(library)) {
        bail!(
            "the command names two copies of the plugin, '{}' and '{}'\n  remedy: remove one",
            library.display(),
            other.display()
        );
    }
    let is_given = |flag: &OsString| named.iter().any(|(given, _)| flag.as_bytes().starts_with(given.as_bytes()));
    Ok(flags::plugin_with_options(library).into_iter().filter(|flag| !is_given(flag)).collect())
}

/// The flag and the library, if these arguments end by loading the plugin.
fn named_copy(arguments: &[OsString]) -> Option<(&'static str, &Path)> {
    let (flag, library) = match arguments {
        [.., load, pass_on, last] if load == "-load" && pass_on == "-Xclang" => ("-fplugin=", last.as_bytes()),
        [.., last] => ["-fpass-plugin=", "-fplugin="]
            .into_iter()
            .find_map(|flag| Some((flag, last.as_bytes().strip_prefix(flag.as_bytes())?)))?,
        [] => return None,
    };
    let library = Path::new(OsStr::from_bytes(library));
    let name = library.file_name()?.to_str()?;
    (name == "libwarpfold.so" || name.starts_with("libwarpfold-")).then_some((flag, library))
}
