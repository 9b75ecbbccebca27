//! Finds data races within a launch, on global and shared memory. `docs/races.md` has the rules.

mod describe;
mod order;
mod shadow;

use super::raw::{self, LOCAL, SHARED, current};
use crate::site::Site;
pub use describe::describe;
use foldhash::HashSet;
pub use order::{BlockOrder, Order, Scope};
pub use shadow::Kind;
use shadow::{Access, Shadow, WORD};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// Past this many bytes of synchronisation the detector starts afresh, which can hide a race but never invents one.
const MOST_HISTORY: usize = 256 << 20;

/// The memory that OpenMP's device runtime keeps for itself.
#[derive(Clone, Default)]
pub struct Runtime {
    pub variables: Vec<Range<u64>>,
    /// Holds the counters of its reduction across teams, which it takes to acquire with no fence.
    pub launch_environment: Option<u64>,
}

impl Runtime {
    fn owns(&self, address: u64) -> bool {
        self.variables.iter().any(|variable| variable.contains(&address))
    }
}

#[derive(Clone, Copy)]
pub struct Race {
    /// The first byte that both touch.
    address: u64,
    earlier: Access,
    later: Access,
}

#[derive(Default)]
pub struct Detector {
    pub order: Order,
    shadow: Shadow,
    runtime: Runtime,
    /// Races of the write in progress, each with the bytes that were there. It may yet store the same again.
    suspects: Vec<(Race, [u8; WORD as usize])>,
    seen: HashSet<(u64, u64)>,
    /// One for each pair of sites.
    pub found: Vec<Race>,
}

/// Comes before each access that may reach global or shared memory.
pub extern "C" fn access(address: u64, size: u64, kind: Kind, site: Site) {
    if address >> 32 != LOCAL && size != 0 && raw::host_address(address, size).is_some() {
        raw::current_machine().with_detector(|detector| detector.access(address, size, kind, site));
    }
}

pub extern "C" fn fence<const DEVICE: bool>() {
    let scope = if DEVICE { Scope::Device } else { Scope::Block };
    raw::current_machine().with_detector(|detector| detector.order.fence(current().index.get()[0], scope));
}

/// Resident blocks have their shared memory at the same device addresses, but not at the same host addresses.
fn unique(address: u64) -> u64 {
    match address >> 32 {
        SHARED => 1 << 63 | (raw::TABLE[SHARED as usize].base.load(Relaxed) + (address & 0xffff_ffff)),
        _ => address,
    }
}

/// What the memory that both accesses touch holds now.
fn contents(race: &Race) -> [u8; WORD as usize] {
    let mut bytes = [0; WORD as usize];
    let count = (race.earlier.bytes() & race.later.bytes()).count_ones() as usize;
    // Memory that has been freed since reads as zeros.
    let _ = raw::read(race.address, &mut bytes[..count]);
    bytes
}

impl Detector {
    /// Starts on a launch, and keeps the room that the last one needed.
    pub fn begin(&mut self, runtime: Runtime) {
        self.shadow.forget();
        (self.order, self.runtime) = (Order::default(), runtime);
        self.suspects.clear();
        self.seen.clear();
    }

    #[inline]
    fn access(&mut self, address: u64, size: u64, kind: Kind, site: Site) {
        self.settle();
        let thread = current().index.get()[0];
        // The runtime's plain reads are no guesses: they follow what its compare-and-swap published.
        let kind = if kind == Kind::AtomicCorrection && self.runtime.owns(address) { Kind::AtomicUpdate } else { kind };
        if kind.is_atomic() && kind.writes() {
            self.order.prepare_release(thread);
        }
        let (moment, end) = (self.order.moment(thread), address + size);
        let mut start = address;
        while start < end {
            let stop = end.min((start / WORD + 1) * WORD);
            let bytes = (((1u32 << (stop - start)) - 1) << (start % WORD)) as u8;
            self.record(start - start % WORD, Access::new(moment, kind, bytes, site));
            start = stop;
        }
        if kind.is_atomic() {
            self.synchronize(thread, address, size, kind);
        }
    }

    #[inline(never)]
    fn synchronize(&mut self, thread: u32, address: u64, size: u64, kind: Kind) {
        if kind != Kind::AtomicWrite {
            // `std::shared_ptr` reads its two counts at once.
            (address..address + size).step_by(4).for_each(|part| self.order.observe(thread, unique(part)));
        }
        if self.runtime.launch_environment.is_some_and(|start| start >> 32 == address >> 32) {
            self.order.fence(thread, Scope::Device);
        }
        if kind.writes() {
            self.order.release(thread, unique(address));
        }
    }

    /// Compares an access with the word's earlier ones, and then keeps it in place of the least useful.
    #[inline]
    fn record(&mut self, word: u64, later: Access) {
        let Some(cell) = self.shadow.cell(unique(word)) else { return };
        let (kind, now) = (later.kind(), later.moment());
        let (mut free, mut alike, mut racing) = (None, None, None);
        for (slot, earlier) in cell.iter_mut().enumerate() {
            // Shared memory is new for each block.
            if earlier.bytes() == 0 || word >> 32 == SHARED && earlier.moment().block != now.block {
                free = Some(slot);
                continue;
            }
            alike = if earlier.kind() == kind { Some(slot) } else { alike };
            if earlier.bytes() & later.bytes() == 0 {
                continue;
            }
            let conflicts = kind.conflicts_with(earlier.kind());
            if self.order.plainly_precedes(earlier.moment(), now.thread)
                || conflicts && self.order.precedes(earlier.moment(), now.thread)
            {
                // Whatever would race with the earlier access races with this one.
                if (kind == Kind::Write || kind == earlier.kind()) && earlier.bytes() & !later.bytes() == 0 {
                    (*earlier, free) = (Access::default(), Some(slot));
                }
            } else if conflicts && racing.is_none_or(|known: Access| !known.kind().writes()) {
                racing = Some(*earlier);
            }
        }
        let read = || cell.iter().position(|earlier| !earlier.kind().writes());
        cell[free.or(alike).or_else(read).unwrap_or(0)] = later;
        if let Some(earlier) = racing {
            let address = word + u64::from((earlier.bytes() & later.bytes()).trailing_zeros());
            self.suspect(Race { address, earlier, later });
        }
    }

    #[cold]
    fn suspect(&mut self, race: Race) {
        if self.runtime.owns(race.address) {
            // The runtime hands over memory this way too.
            self.order.assume(race.earlier.moment(), race.later.moment().thread);
        } else if race.later.kind().writes() {
            self.suspects.push((race, contents(&race)));
        } else {
            self.confirm(race);
        }
    }

    /// Judges the last write. It must be done, with no other since, and its block's shared memory must still show.
    #[inline]
    fn settle(&mut self) {
        while let Some((race, before)) = self.suspects.pop() {
            self.judge_write(race, before);
        }
    }

    #[cold]
    fn judge_write(&mut self, race: Race, before: [u8; WORD as usize]) {
        if contents(&race) != before {
            return self.confirm(race);
        }
        for access in self.shadow.cell(unique(race.address)).into_iter().flatten() {
            if access.kind() == Kind::Write && access.bytes() & race.later.bytes() != 0 {
                *access = Access::new(access.moment(), Kind::SameWrite, access.bytes(), access.site());
            }
        }
    }

    fn confirm(&mut self, race: Race) {
        if self.seen.insert((race.earlier.site().0, race.later.site().0)) {
            self.found.push(race);
        }
    }

    /// Follows each warp's turn.
    pub fn end_turn(&mut self) {
        self.settle();
        if self.order.bytes() > MOST_HISTORY {
            self.shadow.forget();
            self.order.forget();
        }
    }
}
