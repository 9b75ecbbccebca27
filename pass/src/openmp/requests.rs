//! How the device compile tells the host compile that a kernel wants dynamic shared memory, only reads a parameter, has a
//! twin, fits threads to its rows, folds its arrays once, or needs more stack.
//!
//! The device object has a symbol for each such kernel, and clang embeds that object in the host module. A name can be
//! found in any format of object: a cubin, PTX or bitcode.
//!
//! ```text
//! __warpfold_request_1024_31___omp_offloading_2b_9f1_main_l7       ; the bytes, the name's length, the name
//! __warpfold_reads_21_31___omp_offloading_2b_9f1_main_l7           ; the bits of a `ReadOnly`, and the same
//! __warpfold_whole_8_31___omp_offloading_2b_9f1_main_l7            ; an `Offer`, and the same
//! __warpfold_fitted_1_31___omp_offloading_2b_9f1_main_l7           ; `FittedRows`, and the same
//! __warpfold_folds_16384_31___omp_offloading_2b_9f1_main_l7        ; `FoldedOnce`, and the same
//! __warpfold_stack_2048_31___omp_offloading_2b_9f1_main_l7         ; `Stack`, and the same
//! ```

use std::collections::HashMap;

use memchr::memmem;

use super::offload_binary;

const START: &str = "__warpfold_request_";
const READS: &str = "__warpfold_reads_";
const WHOLE_DEVICE: &str = "__warpfold_whole_";
const FITTED: &str = "__warpfold_fitted_";
const FOLDS: &str = "__warpfold_folds_";
const STACK: &str = "__warpfold_stack_";

pub fn symbol(kernel: &str, bytes: u64) -> String {
    spell(START, bytes, kernel)
}

pub(super) fn spell(start: &str, number: u64, kernel: &str) -> String {
    format!("{start}{number}_{}_{kernel}", kernel.len())
}

/// A bit for each of the construct's parameters that a kernel only loads through, and a last one that ends the list.
#[derive(Clone, Copy, PartialEq)]
pub struct ReadOnly(u32);

impl ReadOnly {
    /// `None` if there is nothing to tell. Parameters after the first 31 are left out.
    pub fn new(parameters: impl Iterator<Item = bool>) -> Option<Self> {
        let told: Vec<bool> = parameters.take(u32::BITS as usize - 1).collect();
        told.contains(&true).then(|| Self(told.iter().rfold(1, |bits, &is_set| bits << 1 | u32::from(is_set))))
    }

    /// Whether that holds for the parameter at `position`, of the `count` that the host passes.
    pub fn has(self, position: usize, count: usize) -> bool {
        let told = self.0.checked_ilog2().unwrap_or(0) as usize;
        told == count.min(u32::BITS as usize - 1) && position < told && self.0 >> position & 1 == 1
    }

    pub fn symbol(self, kernel: &str) -> String {
        spell(READS, self.0.into(), kernel)
    }

    /// By each kernel's name.
    pub fn of_kernels(objects: &[Vec<u8>]) -> HashMap<String, Self> {
        agreed(objects, READS, Self)
    }
}

/// How to launch a kernel's [twin](twin_name).
#[derive(Clone, Copy, PartialEq)]
pub struct Offer {
    pub teams_for_multiprocessor: u8,
    /// A bit for each of the region's parameters that only gives a scan its first value and takes its total.
    pub totals: u16,
    /// An iteration may leave something for a later one of its thread. Clang's device code does not show whether the
    /// program asked for `schedule(static, 1)`, and so may rely on that, but its host code does.
    pub carries_state: bool,
}

impl Offer {
    pub fn encode(self) -> u32 {
        u32::from(self.carries_state) << 24 | u32::from(self.totals) << 8 | u32::from(self.teams_for_multiprocessor)
    }

    pub fn decode(number: u32) -> Self {
        Self { teams_for_multiprocessor: number as u8, totals: (number >> 8) as u16, carries_state: number >> 24 != 0 }
    }

    pub fn is_total(self, parameter: usize) -> bool {
        self.totals.checked_shr(parameter as u32).is_some_and(|bits| bits & 1 != 0)
    }

    /// Says that the object has the kernel's twin.
    pub fn symbol(self, kernel: &str) -> String {
        spell(WHOLE_DEVICE, self.encode().into(), kernel)
    }

    /// By each kernel's name.
    pub fn of_kernels(objects: &[Vec<u8>]) -> HashMap<String, Self> {
        agreed(objects, WHOLE_DEVICE, Self::decode)
    }
}

/// Says that a kernel fits threads to its rows. It is right with any shape, so this only bears on speed.
#[derive(Clone, Copy, PartialEq)]
pub struct FittedRows {
    /// Whether they all have one length, and their loops only load and combine.
    pub are_light: bool,
}

impl FittedRows {
    pub fn symbol(self, kernel: &str) -> String {
        spell(FITTED, self.are_light.into(), kernel)
    }

    /// By each kernel's name.
    pub fn of_kernels(objects: &[Vec<u8>]) -> HashMap<String, Self> {
        agreed(objects, FITTED, |number| Self { are_light: number != 0 })
    }
}

/// Says that the small arrays which a kernel reduces hold numbers, and that only one final fold touches the originals.
#[derive(Clone, Copy, PartialEq)]
pub struct FoldedOnce {
    /// The largest array for which that holds.
    pub most_bytes: u32,
    /// Whether it holds only in a launch with the dynamic shared memory that the kernel wants.
    pub needs_share: bool,
}

impl FoldedOnce {
    pub fn symbol(self, kernel: &str) -> String {
        spell(FOLDS, u64::from(self.most_bytes) << 1 | u64::from(self.needs_share), kernel)
    }

    /// By each kernel's name, for a launch that asks for what the kernel wants.
    pub fn most_bytes_of_kernels(objects: &[Vec<u8>]) -> HashMap<String, u32> {
        let (said, asks) = (agreed(objects, FOLDS, |number| number), agreed(objects, START, |_| ()));
        let holds = |(kernel, number): &(String, u32)| number & 1 == 0 || asks.contains_key(kernel);
        said.into_iter().filter(holds).map(|(kernel, number)| (kernel, number >> 1)).collect()
    }
}

/// The bytes of stack that a kernel wants for each thread, beyond CUDA's default.
#[derive(Clone, Copy)]
pub struct Stack(pub u32);

impl Stack {
    pub fn symbol(self, kernel: &str) -> String {
        spell(STACK, self.0.into(), kernel)
    }

    /// By each kernel's name.
    pub fn of_kernels(objects: &[Vec<u8>]) -> HashMap<String, Self> {
        objects.iter().flat_map(|object| within(object, STACK)).map(|(kernel, bytes)| (kernel, Self(bytes))).collect()
    }
}

/// The name of a kernel's copy that is right with any number of teams.
pub fn twin_name(kernel: &str) -> String {
    format!("{kernel}_whole")
}

/// What the symbols with this start say of each kernel. With code for several GPUs, all must say the same.
pub(super) fn agreed<T: PartialEq>(
    objects: &[Vec<u8>],
    start: &'static str,
    decode: fn(u32) -> T,
) -> HashMap<String, T> {
    let each = objects
        .iter()
        .flat_map(|object| offload_binary::images(object))
        .map(|image| within(image, start).map(|(kernel, number)| (kernel, decode(number))).collect::<HashMap<_, _>>());
    let agreed = each.reduce(|mut all, one| {
        all.retain(|kernel, said| one.get(kernel) == Some(said));
        all
    });
    agreed.unwrap_or_default()
}

/// The bytes that each kernel wants, by its name. With code for several GPUs, that is the most that any wants.
pub fn read(objects: &[Vec<u8>]) -> HashMap<String, u32> {
    let mut requests = HashMap::new();
    for (kernel, bytes) in objects.iter().flat_map(|object| within(object, START)) {
        requests.entry(kernel).and_modify(|most: &mut u32| *most = bytes.max(*most)).or_insert(bytes);
    }
    requests
}

fn within<'a>(object: &'a [u8], start: &'a str) -> impl Iterator<Item = (String, u32)> {
    memmem::find_iter(object, start).filter_map(|at| {
        let mut parts = object[at + start.len()..].splitn(3, |&letter| letter == b'_');
        let mut number = || str::from_utf8(parts.next()?).ok()?.parse::<u32>().ok();
        let (bytes, length) = (number()?, number()?);
        Some((str::from_utf8(parts.next()?.get(..length as usize)?).ok()?.to_owned(), bytes))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_found_with_nothing_between_them() {
        let object = format!("\u{1}{}{}7{START}12_900_cut", symbol("_a_1", 64), symbol("b", 2048));
        assert_eq!(within(object.as_bytes(), START).collect::<Vec<_>>(), [("_a_1".into(), 64), ("b".into(), 2048)]);
    }
}
