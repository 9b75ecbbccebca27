//! Puts a race into words, with the likely remedy.

use super::Race;
use super::shadow::{Access, Kind};
use crate::machine::Machine;
use crate::machine::grid::Launch;
use crate::machine::raw::SHARED;

/// What tells this race from others in the source, and its message.
pub fn describe(race: &Race, launch: &Launch, machine: &Machine) -> (String, String) {
    let mut sites = [race.earlier, race.later].map(|access| access.site().to_string());
    sites.sort();
    let (earlier, later, memory) = (access(race.earlier), access(race.later), memory(race.address, launch, machine));
    let message = format!("nothing orders {earlier} and {later}, at {memory}{}", remedy(race, launch));
    (sites.join(" "), format!("{message}; kernel {}", llvm::demangle(launch.name)))
}

fn access(access: Access) -> String {
    let what = match access.kind() {
        Kind::Read => "a read",
        Kind::Write | Kind::SameWrite => "a write",
        Kind::AtomicRead => "an atomic or volatile read",
        Kind::AtomicWrite => "an atomic or volatile write",
        Kind::AtomicUpdate | Kind::AtomicCorrection => "an atomic update",
    };
    let moment = access.moment();
    format!("{what} by thread {} of block {} {}", moment.thread, moment.block, access.site())
}

fn memory(address: u64, launch: &Launch, machine: &Machine) -> String {
    let offset = address & 0xffff_ffff;
    if address >> 32 != SHARED {
        return format!("offset {offset} of {}", machine.memory.borrow_mut().describe(address));
    }
    match launch.shared_variables.iter().find(|(_, range)| range.contains(&offset)) {
        Some((name, range)) => format!("offset {} of the shared {}", offset - range.start, llvm::demangle(name)),
        None => format!("offset {offset} of the block's shared memory"),
    }
}

fn remedy(race: &Race, launch: &Launch) -> String {
    let updates = [race.earlier, race.later].into_iter().find_map(|access| access.site().place().update);
    match updates {
        Some(operator) if launch.runtime.launch_environment.is_some() => {
            format!("; this looks like a reduction: add `reduction({operator} : ...)`, or use `omp atomic`")
        }
        Some(operator) => format!("; this looks like a reduction with `{operator}`: make the update atomic"),
        None => String::new(),
    }
}
