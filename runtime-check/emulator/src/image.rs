//! Finds the LLVM IR in what a program hands to `cuModuleLoadData`.

use crate::error::Stop;
use memchr::memmem;

const ELF: &[u8] = b"\x7fELF";
const FATBIN: &[u8] = &[0x50, 0xed, 0x55, 0xba];
const BITCODE: &[u8] = b"BC\xc0\xde";
/// Opens each record that `capture.cpp` writes.
const RECORD: &[u8] = b"\x7fWARPFOLD-IR-v01";

fn number(bytes: &[u8]) -> usize {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | usize::from(byte))
}

/// The size of a cubin or fatbin, given a way to read bytes at an offset. Text, which ends in a NUL, has none.
pub fn size(byte: impl Fn(usize) -> u8) -> Option<usize> {
    let field = |at: usize, width: usize| number(&(at..at + width).map(&byte).collect::<Vec<_>>());
    let starts_with = |magic: &[u8]| magic.iter().enumerate().all(|(at, &expected)| byte(at) == expected);
    if starts_with(ELF) {
        // The section and program header tables follow all contents.
        let sections = field(0x28, 8) + field(0x3a, 2) * field(0x3c, 2);
        Some(sections.max(field(0x20, 8) + field(0x36, 2) * field(0x38, 2)))
    } else {
        starts_with(FATBIN).then(|| field(6, 2) + field(8, 8))
    }
}

/// The modules, as bitcode or text, that make up `image`.
pub fn modules(image: &[u8]) -> Result<Vec<&[u8]>, Stop> {
    if image.starts_with(ELF) {
        records(image)
    } else if image.starts_with(FATBIN) {
        // One cubin for each architecture: any one of them is the whole program.
        let cubin = memmem::find(image, ELF).map_or(&[][..], |start| &image[start..]);
        let length = size(|at| cubin.get(at).copied().unwrap_or(0));
        records(length.and_then(|length| cubin.get(..length)).unwrap_or_default())
    } else if !image.starts_with(BITCODE) && memmem::find(image, b"\n.target sm_").is_some() {
        Err(Stop::unsupported("the emulator runs LLVM IR, and this module is PTX"))
    } else {
        Ok(vec![image])
    }
}

fn records(cubin: &[u8]) -> Result<Vec<&[u8]>, Stop> {
    let record = |start: usize| {
        let (length, rest) = cubin[start + RECORD.len()..].split_at_checked(8)?;
        rest.get(..number(length))
    };
    let found: Option<Vec<_>> = memmem::find_iter(cubin, RECORD).map(record).collect();
    found.filter(|found| !found.is_empty()).ok_or_else(|| {
        Stop::unsupported(
            "the device image holds no LLVM IR: build it with -fpass-plugin=libwarpfold_emulator.so, and CUDA also \
             with -Xcuda-fatbinary --compress=false",
        )
    })
}
