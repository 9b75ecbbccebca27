//! The functions that compiled code calls. Every argument and result is a 64-bit word.

pub use super::block::BarrierKey;
use super::memory::Origin;
pub use super::polling::{clock, poll, tick};
use super::raw::{self, CODE, LOCAL, LOCAL_SIZE, current};
use super::thread::{Event, LANE_PEERS, LANE_VALUES, Request, WORK};
use super::{POISON, lock, printf, warp};
use crate::error::{Kind, Stop};
use crate::site::Site;

/// Ends the launch. The closure keeps the message out of the caller's frame, which is never unwound.
#[cold]
#[inline(never)]
fn stop(site: Site, why: impl FnOnce() -> Stop) -> ! {
    {
        let stop = why();
        let [_, thread @ ..] = current().index.get();
        lock().stop.set(Some(Stop::new(stop.kind, format!("{} {site}; thread {thread:?}", stop.message))));
    }
    raw::suspend(Event::Stop);
    unreachable!("a stopped thread is never resumed")
}

/// A trap, or an instruction that the emulator lacks.
pub extern "C" fn reach(site: Site) -> ! {
    stop(site, || site.place().stop.expect("the site was made with a reason"))
}

/// Set beside the alignment mask of an access.
pub const WRITE: u64 = 1 << 8;

pub extern "C" fn bad_access(address: u64, size: u64, how: u64, site: Site) -> ! {
    let access = if how & WRITE == 0 { "read" } else { "write" };
    stop(site, || lock().memory.borrow_mut().explain(access, address, size, (how & !WRITE) + 1))
}

/// The host address for an access. `lower/resolve.ll` is the same check for optimised code.
pub extern "C" fn resolve(address: u64, size: u64, how: u64, site: Site) -> u64 {
    WORK.add(1);
    match raw::host_address(address, size) {
        Some(host) if address & how & !WRITE == 0 => host as u64,
        _ if size == 0 => address,
        _ => bad_access(address, size, how, site),
    }
}

/// Follows each `atom` instruction, which PTX defines only for global and shared memory.
pub extern "C" fn atomic(address: u64, value: u64, site: Site) {
    if address >> 32 == LOCAL {
        stop(site, || Stop::new(Kind::StackAtomic, "atomic operation on the thread's stack"));
    }
    poll(address, value, site);
}

/// Takes `size` bytes of the thread's stack.
pub extern "C" fn push(size: u64, alignment: u64, site: Site) -> u64 {
    let thread = current();
    let start = (thread.stack_pointer.get() + alignment - 1) & !(alignment - 1);
    let end = start.saturating_add(size);
    if end > LOCAL_SIZE || (&raw const end as usize) < thread.host_stack_limit {
        stop(site, || Stop::new(Kind::StackOverflow, "the thread's stack is full"));
    }
    thread.stack_pointer.set(end);
    LOCAL << 32 | start
}

/// For a variable whose size the driver cannot provide for. The frames around it, which count too, are not known here.
pub extern "C" fn push_unplanned(size: u64, alignment: u64, site: Site) -> u64 {
    let limit = lock().memory.borrow().stack_limit;
    if size > limit {
        let text = format!("a variable of {size} bytes does not fit the device's stack limit of {limit}");
        stop(site, || Stop::new(Kind::StackOverflow, text));
    }
    push(size, alignment, site)
}

/// The device address of a module's function.
pub fn function_address(number: u64) -> u64 {
    CODE << 32 | number << 4
}

/// The host code for an indirect call.
pub extern "C" fn callee(address: u64, site: Site) -> u64 {
    let code = lock().tier.borrow().as_ref().and_then(|tier| {
        let offset = address.checked_sub(function_address(tier.first_function)).filter(|offset| offset % 16 == 0)?;
        tier.functions.get(offset as usize / 16).copied().filter(|&code| code != 0)
    });
    match code {
        Some(code) => code as u64,
        None if address >> 32 == CODE && address.is_multiple_of(16) => {
            stop(site, || Stop::unsupported("call through a pointer to a function that this module does not define"))
        }
        None => stop(site, || {
            Stop::new(Kind::InvalidAddress, format!("call to {address:#x}, which is not a device function"))
        }),
    }
}

pub extern "C" fn exit() -> ! {
    raw::suspend(Event::Abandon);
    unreachable!("the fiber is reset")
}

/// Returns the number of threads in the upper half and of true predicates in the lower, if `flags` asks for them.
#[inline(always)]
pub extern "C" fn barrier(number: u64, threads: u64, flags: u64, predicate: u64, site: Site) -> u64 {
    if number > 15 {
        stop(site, || Stop::new(Kind::IllegalInstruction, format!("barrier {number} does not exist")));
    }
    if !threads.is_multiple_of(32) {
        stop(site, || {
            Stop::new(Kind::IllegalInstruction, format!("barrier for {threads} threads, not a multiple of 32"))
        });
    }
    current().request.set(Request { key: BarrierKey::new(number, threads, flags).0, value: predicate, site });
    raw::suspend(Event::Barrier);
    current().request.get().value
}

/// Waits for the lanes in `mask` to do the same `operation`, and returns those that did.
#[inline(always)]
fn meet(operation: u64, mask: u64, value: u64, site: Site) -> u32 {
    let thread = current();
    let lane = thread.lane();
    if mask >> lane & 1 == 0 {
        stop(site, || {
            Stop::new(Kind::IllegalInstruction, format!("warp operation whose mask {mask:#010x} omits the caller"))
        });
    }
    thread.request.set(Request { key: operation << 32 | mask, value, site });
    raw::suspend(Event::Collective);
    LANE_PEERS[lane as usize].get() as u32
}

#[inline(always)]
pub extern "C" fn sync_warp(mask: u64, site: Site) {
    meet(0, mask, 0, site);
}

pub const SHUFFLE_UP: u64 = 1;
pub const SHUFFLE_DOWN: u64 = 2;
pub const SHUFFLE_BUTTERFLY: u64 = 3;
pub const SHUFFLE_INDEX: u64 = 4;
const GATHER: u64 = 5;

/// `shfl.sync`. Bit 32 of the result says whether the source lane was in range.
#[inline(always)]
pub extern "C" fn shuffle<const MODE: u64>(mask: u64, value: u64, b: u64, c: u64, site: Site) -> u64 {
    let lane = current().lane() as i32;
    let (b, clamp, segment) = (b as i32 & 31, c as i32 & 31, (c as i32) >> 8 & 31);
    let limit = lane & segment | clamp & !segment;
    let source = match MODE {
        SHUFFLE_UP => lane - b,
        SHUFFLE_DOWN => lane + b,
        SHUFFLE_BUTTERFLY => lane ^ b,
        _ => lane & segment | b & !segment,
    };
    let in_range = if MODE == SHUFFLE_UP { source >= limit } else { source <= limit };
    let source = if in_range { source } else { lane } as usize % 32;
    let peers = meet(MODE, mask, value, site);
    // What a lane that takes no part supplies is undefined.
    let value =
        if peers >> source & 1 != 0 { LANE_VALUES[source].get() } else { u32::from_ne_bytes([POISON; 4]).into() };
    u64::from(in_range) << 32 | value
}

/// The lanes that took part, in the upper half, and those that brought the same value, in the lower.
/// Votes and matches are both built on it.
pub extern "C" fn match_lanes(mask: u64, value: u64, site: Site) -> u64 {
    let peers = meet(GATHER, mask, value, site);
    let same = warp::lanes(peers).filter(|&lane| LANE_VALUES[lane].get() == value).fold(0, |set, lane| set | 1 << lane);
    u64::from(peers) << 32 | same
}

type Combine = fn(u32, u32) -> u32;

pub const REDUCTIONS: [(&str, Combine); 8] = [
    ("add", u32::wrapping_add),
    ("min", |a, b| (a as i32).min(b as i32) as u32),
    ("max", |a, b| (a as i32).max(b as i32) as u32),
    ("umin", u32::min),
    ("umax", u32::max),
    ("and", |a, b| a & b),
    ("or", |a, b| a | b),
    ("xor", |a, b| a ^ b),
];

/// `redux.sync`. `operation` indexes [`REDUCTIONS`].
pub extern "C" fn reduce_lanes(operation: u64, mask: u64, value: u64, site: Site) -> u64 {
    let values =
        warp::lanes(meet(GATHER + 1 + operation, mask, value, site)).map(|lane| LANE_VALUES[lane].get() as u32);
    values.reduce(REDUCTIONS[operation as usize].1).unwrap_or(0).into()
}

/// The commonest switches again, for [`raw::LEAP`].
pub mod leaping {
    use super::Site;
    use crate::machine::raw::{Frame, leap_back};

    pub extern "C" fn barrier(number: u64, threads: u64, flags: u64, predicate: u64, site: Site, frame: Frame) -> ! {
        leap_back(frame, super::barrier(number, threads, flags, predicate, site))
    }

    pub extern "C" fn sync_warp(mask: u64, site: Site, _: u64, _: u64, _: u64, frame: Frame) -> ! {
        super::sync_warp(mask, site);
        leap_back(frame, 0)
    }

    pub extern "C" fn shuffle<const MODE: u64>(mask: u64, value: u64, b: u64, c: u64, site: Site, frame: Frame) -> ! {
        leap_back(frame, super::shuffle::<MODE>(mask, value, b, c, site))
    }
}

pub extern "C" fn active_mask(site: Site) -> u64 {
    current().request.set(Request { key: site.0, value: 0, site });
    raw::suspend(Event::ActiveMask);
    LANE_PEERS[current().lane() as usize].get()
}

pub extern "C" fn malloc(size: u64) -> u64 {
    // On a GPU `malloc` is slow, and libomptarget 19 depends on that: every thread of a block must have tested a shared
    // pointer before thread 0 is back to set it.
    (0..8).for_each(|_| raw::suspend(Event::Pause));
    lock().memory.borrow_mut().allocate(size, Origin::Heap).unwrap_or(0)
}

pub extern "C" fn free(address: u64, site: Site) {
    if address == 0 {
        return;
    }
    let outcome = lock().memory.borrow_mut().free(address, |origin| *origin == Origin::Heap);
    if let Err(why) = outcome {
        stop(site, || Stop::new(Kind::InvalidFree, format!("free: {why}")));
    }
}

pub extern "C" fn vprintf(format: u64, arguments: u64, site: Site) -> u64 {
    match printf::format(format, arguments) {
        Ok((text, count)) => {
            raw::print(&text);
            count
        }
        Err(why) => stop(site, || why),
    }
}

pub extern "C" fn assert_fail(condition: u64, file: u64, line: u64, site: Site) -> ! {
    stop(site, || match (printf::string(condition), printf::string(file)) {
        (Ok(condition), Ok(file)) => Stop::new(
            Kind::Assert,
            format!("{}:{line}: `{}` failed", file.to_string_lossy(), condition.to_string_lossy()),
        ),
        (Err(why), _) | (_, Err(why)) => why,
    })
}
