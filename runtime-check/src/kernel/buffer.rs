//! A buffer argument on the device: guarded on both sides, poisoned or filled before a launch, inspected after it.

use anyhow::Result;

use super::case::{Argument, Case};
use crate::program::compare::close;
use crate::report::Finding;
use crate::sys::cuda::{Memory, Module};

/// A multiple of every alignment that a kernel may assume.
const GUARD: usize = 4096;
const SHOWN: usize = 3;

pub struct Buffer<'a> {
    pub argument: &'a Argument,
    memory: Memory,
    fill: Option<Vec<u8>>,
    expect: Option<Vec<u8>>,
}

impl<'a> Buffer<'a> {
    pub fn new(module: &Module, argument: &'a Argument, length: u64) -> Result<Self> {
        let [fill, expect] = [&argument.fill, &argument.expect]
            .map(|values| values.as_ref().map(|values| values.bytes(argument.kind, length)));
        let memory = module.allocate(length as usize * argument.kind.size() + 2 * GUARD)?;
        Ok(Self { argument, memory, fill: fill.transpose()?, expect: expect.transpose()? })
    }

    pub fn address(&self) -> u64 {
        self.memory.address + GUARD as u64
    }

    pub fn reset(&self, poison: u8) -> Result<()> {
        let mut bytes = vec![poison; self.memory.size()];
        if let Some(fill) = &self.fill {
            bytes[GUARD..][..fill.len()].copy_from_slice(fill);
        }
        self.memory.write(&bytes)
    }

    /// The contents that must repeat, which are none for an input, or what is wrong.
    pub fn inspect(&self, case: &Case, poison: u8) -> Result<Result<Vec<u8>, Finding>> {
        let bytes = self.memory.read()?;
        let (Argument { name, kind, .. }, end) = (self.argument, bytes.len() - GUARD);
        if let Some(at) = (end..bytes.len()).chain((0..GUARD).rev()).find(|&at| bytes[at] != poison) {
            let index = (at as isize - GUARD as isize).div_euclid(kind.size() as isize);
            let length = (end - GUARD) / kind.size();
            return Ok(Err(Finding::wrong(format!("out-of-bounds write to {name}[{index}]; its length is {length}"))));
        }
        let got = &bytes[GUARD..end];
        if let Some(expect) = &self.expect {
            let same = |want: &[u8], got: &[u8]| {
                kind.real(want).zip(kind.real(got)).is_some_and(|(want, got)| close(want, got, case.rtol, case.atol))
            };
            let finding = self.differences(expect, got, same, self.fill.is_none().then_some(poison));
            return Ok(match finding {
                Some(finding) => Err(finding),
                None => Ok(got.to_vec()),
            });
        }
        let input = self.fill.as_ref().filter(|_| !self.argument.scratch);
        Ok(match input.and_then(|fill| self.differences(fill, got, |_, _| false, None)) {
            Some(finding) => Err(Finding { reason: format!("the kernel changed its input '{name}'"), ..finding }),
            None => Ok(Vec::new()),
        })
    }

    /// The elements that differ in their bits and are not the `same` either.
    pub fn differences(
        &self,
        want: &[u8],
        got: &[u8],
        same: impl Fn(&[u8], &[u8]) -> bool,
        poison: Option<u8>,
    ) -> Option<Finding> {
        let Argument { name, kind, .. } = self.argument;
        let pairs = want.chunks(kind.size()).zip(got.chunks(kind.size())).enumerate();
        let differing = pairs.filter(|(_, (want, got))| want != got && !same(want, got));
        let unwritten = |got: &[u8]| got.iter().all(|&byte| Some(byte) == poison);
        let details: Vec<_> = (differing.clone().take(SHOWN))
            .map(|(index, (want, got))| match unwritten(got) {
                true => format!("{name}[{index}] was not written, want {}", kind.show(want)),
                false => format!("{name}[{index}] = {}, want {}", kind.show(got), kind.show(want)),
            })
            .collect();
        if details.is_empty() {
            return None;
        }
        let what =
            if differing.clone().all(|(_, (_, got))| unwritten(got)) { "unwritten output" } else { "wrong values" };
        let reason = format!("{what} in '{name}': {} of {} elements", differing.count(), want.len() / kind.size());
        Some(Finding::wrong(reason).with(details))
    }
}
