//! How the device compile tells the host compile that a kernel wants dynamic shared memory.
//!
//! The device object has a symbol for each such kernel, and clang embeds that object in the host module. A name can be
//! found in any format of object: a cubin, PTX or bitcode.
//!
//! ```text
//! __warpfold_request_1024_31___omp_offloading_2b_9f1_main_l7       ; the bytes, the name's length, the name
//! ```

use std::collections::HashMap;

use llvm::Module;
use memchr::memmem;

use super::offload_binary;

const START: &str = "__warpfold_request_";

pub fn symbol(kernel: &str, bytes: u64) -> String {
    format!("{START}{bytes}_{}_{kernel}", kernel.len())
}

/// The bytes that each kernel wants, by its name. With code for several GPUs, that is the most that any wants.
pub fn read(host: &Module) -> HashMap<String, u32> {
    let mut requests = HashMap::new();
    for (kernel, bytes) in offload_binary::objects(host).iter().flat_map(|object| within(object)) {
        requests.entry(kernel).and_modify(|most: &mut u32| *most = bytes.max(*most)).or_insert(bytes);
    }
    requests
}

fn within(object: &[u8]) -> impl Iterator<Item = (String, u32)> {
    memmem::find_iter(object, START).filter_map(|at| {
        let mut parts = object[at + START.len()..].splitn(3, |&letter| letter == b'_');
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
        assert_eq!(within(object.as_bytes()).collect::<Vec<_>>(), [("_a_1".into(), 64), ("b".into(), 2048)]);
    }
}
