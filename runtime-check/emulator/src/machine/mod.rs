//! The GPU that lowered code runs on: memory, threads, warps, blocks and grids.
//!
//! One GPU thread runs at a time in the whole process, under [`lock`]. That makes atomics plain, a seed repeatable,
//! and "the current thread" a global. Launches from several host threads take turns.

mod block;
pub mod calls;
pub mod grid;
pub mod math;
pub mod memory;
mod polling;
mod printf;
pub mod races;
#[allow(unsafe_code)]
pub mod raw;
pub mod thread;
mod warp;

use crate::error::Stop;
use parking_lot::{ReentrantMutex, ReentrantMutexGuard};
use std::cell::{Cell, RefCell};
use std::sync::Arc;

pub const WARP_SIZE: u32 = 32;
/// What fresh memory holds, so that reading it before writing shows.
pub const POISON: u8 = 0xcd;

pub struct Machine {
    pub memory: RefCell<memory::Memory>,
    /// Idle warps. Fibers are costly to make, so they are kept.
    warps: RefCell<Vec<warp::Warp>>,
    /// Why the current thread stopped.
    stop: Cell<Option<Stop>>,
    /// The code that the current block runs.
    tier: RefCell<Option<Arc<grid::Tier>>>,
    /// The detector of the launch that is running, or between launches a spare one.
    races: RefCell<Option<Box<races::Detector>>>,
    launches_begun: Cell<u64>,
    launches_running: Cell<u32>,
}

pub type Guard = ReentrantMutexGuard<'static, Machine>;

static MACHINE: ReentrantMutex<Machine> = ReentrantMutex::new(Machine {
    memory: RefCell::new(memory::Memory::new()),
    warps: RefCell::new(Vec::new()),
    stop: Cell::new(None),
    tier: RefCell::new(None),
    races: RefCell::new(None),
    launches_begun: Cell::new(0),
    launches_running: Cell::new(0),
});

/// Reentrant because device code, which runs under the lock, calls back for `malloc` and to report faults.
pub fn lock() -> Guard {
    MACHINE.lock()
}

impl Machine {
    /// Does nothing if races are not looked for.
    #[inline]
    fn with_detector(&self, work: impl FnOnce(&mut races::Detector)) {
        self.races.borrow_mut().as_deref_mut().map(work);
    }
}
