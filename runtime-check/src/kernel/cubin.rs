//! Reads what the checker needs from compiled device code: its kernels and the sizes of their parameters.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use object::{Object, ObjectSection, ObjectSymbol, SymbolFlags, SymbolKind};

/// Marks a kernel in a symbol's `st_other`.
const ENTRY: u8 = 0x10;
/// In `.nv.info.KERNEL`: the record format that carries a length, and the record that describes a parameter.
const SIZED_RECORD: u8 = 4;
const PARAMETER_RECORD: u8 = 0x17;
const OFFLOAD_MAGIC: [u8; 4] = [0x10, 0xff, 0x10, 0xad];

fn field(bytes: &[u8], at: usize, size: usize) -> Option<usize> {
    Some(bytes.get(at..)?.get(..size)?.iter().rev().fold(0, |value, &byte| value << 8 | usize::from(byte)))
}

/// The device image that clang's offload linker put in a host library.
pub fn embedded(library: &[u8]) -> Result<&[u8]> {
    let file = object::File::parse(library)?;
    let section = file.section_by_name(".llvm.offloading").context("the source has no target region")?.data()?;
    // LLVM's offload binary: a header gives the entry's place, and the entry the image's.
    let image = || {
        let entry = field(section.strip_prefix(&OFFLOAD_MAGIC)?, 12, 8)?;
        section.get(field(section, entry + 24, 8)?..)?.get(..field(section, entry + 32, 8)?)
    };
    image().context("this clang's offload format is not known")
}

/// The machine code of a kernel or a device function.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Function<'a> {
    pub name: &'a str,
    pub is_kernel: bool,
    code: &'a [u8],
}

pub fn functions(cubin: &[u8]) -> Result<BTreeSet<Function<'_>>> {
    let file = object::File::parse(cubin).context("the device code is not a cubin")?;
    let mut functions = BTreeSet::new();
    for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text) {
        if let Some(section) = symbol.section_index() {
            let code = file.section_by_index(section)?.data()?;
            functions.insert(Function { name: short(symbol.name()?), is_kernel: is_kernel(&symbol), code });
        }
    }
    Ok(functions)
}

fn is_kernel(symbol: &object::Symbol) -> bool {
    symbol.kind() == SymbolKind::Text
        && matches!(symbol.flags(), SymbolFlags::Elf { st_other, .. } if st_other & ENTRY != 0)
}

pub struct Kernel {
    pub symbol: String,
    pub parameter_sizes: Vec<usize>,
    pub openmp: bool,
}

/// Finds the kernel `wanted`, or the only one.
pub fn kernel(cubin: &[u8], wanted: Option<&str>) -> Result<Kernel> {
    let file = object::File::parse(cubin).context("the device code is not a cubin")?;
    let has = |prefix: &str| file.symbols().any(|symbol| symbol.name().is_ok_and(|name| name.starts_with(prefix)));
    ensure!(!has("__init_array_object_"), "the device code has global constructors, which only program mode runs");
    let entries = file.symbols().filter(is_kernel);
    let all: Vec<_> =
        entries.filter_map(|symbol| symbol.name().ok()).filter(|name| !name.starts_with("nvptx$")).collect();
    let chosen: Vec<_> = all.iter().filter(|symbol| wanted.is_none_or(|wanted| is_named(symbol, wanted))).collect();
    let symbol = match (&chosen[..], wanted) {
        ([symbol], _) => **symbol,
        _ if all.is_empty() => bail!("the source has no kernel"),
        ([], Some(wanted)) => bail!("no kernel is named '{wanted}'; there are: {}", all.join(", ")),
        _ => bail!(
            "set 'kernel' to one of: {}",
            chosen.iter().map(|symbol| short(symbol)).collect::<Vec<_>>().join(", ")
        ),
    };
    let info = file.section_by_name(&format!(".nv.info.{symbol}")).context("the cubin does not describe the kernel")?;
    Ok(Kernel {
        symbol: symbol.to_owned(),
        parameter_sizes: parameter_sizes(info.data()?).context("the cubin's description of the kernel is cut short")?,
        openmp: symbol.starts_with("__omp_offloading_"),
    })
}

/// An OpenMP kernel is `__omp_offloading_DEVICE_INODE_FUNCTION_lLINE`. Only the end is the same in every build.
fn short(symbol: &str) -> &str {
    symbol.strip_prefix("__omp_offloading_").and_then(|rest| rest.splitn(3, '_').nth(2)).unwrap_or(symbol)
}

fn is_named(symbol: &str, wanted: &str) -> bool {
    let short = short(symbol);
    let function =
        if short == symbol { symbol } else { short.rsplit_once("_l").map_or(short, |(function, _)| function) };
    [symbol, short, function].contains(&wanted) || function.starts_with(&format!("_Z{}{wanted}", wanted.len()))
}

fn parameter_sizes(mut records: &[u8]) -> Option<Vec<usize>> {
    let mut sizes = Vec::new();
    while let [format, attribute, ..] = *records {
        let length = if format == SIZED_RECORD { field(records, 2, 2)? } else { 0 };
        if attribute == PARAMETER_RECORD {
            sizes.push((field(records, 8, 2)?, field(records, 12, 4)? >> 18));
        }
        records = records.get(4 + length..)?;
    }
    sizes.sort_unstable();
    Some(sizes.into_iter().map(|(_, size)| size).collect())
}
