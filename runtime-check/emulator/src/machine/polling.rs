//! Tells a thread that waits for memory from one that works, so that waiting threads yield and a deadlock is certain.

use super::raw::{self, current};
use super::thread::{ACTIVITY, Event, POLL_BUDGET, PROGRESS, Request, Thread};
use crate::site::Site;
use std::cell::Cell;
use std::time::SystemTime;

/// After this many polls in a row with nothing new, a thread yields at each one.
const SPINNING: u32 = 8;
/// After this many, the thread's own state is compared too: a long loop may well read the same flag each time.
const SUSPECT: u32 = 128;

fn mix(hash: u64, word: u64) -> u64 {
    (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Whether `hash` is not among the last few, which it then joins.
fn is_new(recent: &Cell<[u32; 4]>, hash: u64) -> bool {
    let (hash, known) = ((hash >> 32) as u32 | 1, recent.get());
    let new = !known.contains(&hash);
    if new {
        recent.set([hash, known[0], known[1], known[2]]);
    }
    new
}

/// Follows each volatile or atomic read.
pub extern "C" fn poll(address: u64, value: u64, site: Site) {
    let thread = current();
    if is_new(&thread.seen, mix(mix(0, address), value)) {
        thread.stale_polls.set(0);
        PROGRESS.add(1);
    } else if thread.stale_polls.replace(thread.stale_polls.get().saturating_add(1)) >= SPINNING {
        thread.request.set(Request { key: 0, value: address, site });
        watch(thread);
        // The switch makes this function save the caller's registers on the stack, where `watch` sees them.
        return raw::suspend(Event::Spin);
    }
    tick();
}

/// Counts the thread as active unless its stacks repeat an earlier state.
#[inline(never)]
fn watch(thread: &Thread) {
    let polls = thread.stale_polls.get();
    let changed = polls < SUSPECT || is_new(&thread.states, raw::hash_stacks(mix));
    ACTIVITY.add(changed.into());
    if changed && polls > SUSPECT + 8 {
        thread.stale_polls.set(SPINNING);
    }
}

/// A point where a seed may switch threads: a fence, a sleep, or a volatile or atomic access.
pub extern "C" fn tick() {
    POLL_BUDGET.set(POLL_BUDGET.get() - 1);
    if POLL_BUDGET.get() == 0 {
        raw::suspend(Event::Pause);
    }
}

/// Nanoseconds, which also serve as clock cycles. A thread that watches the clock is not stuck.
pub extern "C" fn clock() -> u64 {
    PROGRESS.add(1);
    tick();
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_nanos() as u64)
}
