//! The state of one GPU thread, and the registers that compiled code reads.

use super::raw::{Entry, LOCAL};
use crate::site::Site;
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Why a thread gave up control.
#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    /// Returned from the kernel.
    Exit,
    /// Executed `exit`, so its frames are still on the fiber.
    Abandon,
    /// Waits at the barrier in its `request`.
    Barrier,
    /// Waits for the lanes in its `request`.
    Collective,
    /// Asks which lanes are at the same instruction.
    ActiveMask,
    /// Keeps reading values that it has already seen.
    Spin,
    /// Could go on, but lets others run.
    Pause,
    /// Faulted. The reason is in the machine.
    Stop,
}

#[derive(Clone, Copy, Default)]
pub struct Request {
    /// Threads that meet must agree on the key. For a collective it holds the operation and the lanes, and for a
    /// barrier the number, the thread count and whether to wait.
    pub key: u64,
    pub value: u64,
    pub site: Site,
}

#[repr(C)]
#[derive(Default)]
pub struct Thread {
    pub request: Cell<Request>,
    pub yielder: Cell<usize>,
    /// Added to a device address in this thread's stack, gives the host address.
    pub local_delta: u64,
    /// The first free byte of local memory.
    pub stack_pointer: Cell<u64>,
    /// Position in the block: flat, then x, y and z.
    pub index: Cell<[u32; 4]>,
    pub host_stack_limit: usize,
    pub entry: Cell<Entry>,
    /// The extra arguments of the variadic call being made.
    pub variadic_arguments: Cell<u64>,
    /// Hashes of the last addresses and values that the thread polled.
    pub seen: Cell<[u32; 4]>,
    /// Hashes of its stacks at its last polls, once it has long seen nothing new.
    pub states: Cell<[u32; 4]>,
    pub stale_polls: Cell<u32>,
}

impl Thread {
    pub fn new(local_memory: u64, host_stack_limit: usize) -> Thread {
        Thread { local_delta: local_memory.wrapping_sub(LOCAL << 32), host_stack_limit, ..Thread::default() }
    }

    pub fn lane(&self) -> u32 {
        self.index.get()[0] % super::WARP_SIZE
    }
}

/// A word of machine state. It is atomic only so that it can be a `static`.
#[repr(transparent)]
pub struct Register(AtomicU64);

impl Register {
    pub const fn new() -> Register {
        Register(AtomicU64::new(0))
    }

    #[inline]
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline]
    pub fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    #[inline]
    pub fn add(&self, amount: u64) {
        self.set(self.get().wrapping_add(amount));
    }

    pub fn address(&self) -> u64 {
        std::ptr::from_ref(self) as u64
    }
}

pub static BLOCK_INDEX: [Register; 3] = [const { Register::new() }; 3];
pub static BLOCK_SIZE: [Register; 3] = [const { Register::new() }; 3];
pub static GRID_SIZE: [Register; 3] = [const { Register::new() }; 3];
pub static GRID_ID: Register = Register::new();
pub static MULTIPROCESSOR: Register = Register::new();
pub static DYNAMIC_SHARED_SIZE: Register = Register::new();
/// What each lane brought to the current warp's last collective.
pub static LANE_VALUES: [Register; 32] = [const { Register::new() }; 32];
/// The lanes that took part in it, for each lane.
pub static LANE_PEERS: [Register; 32] = [const { Register::new() }; 32];
/// Counts checked accesses and fiber switches: a repeatable measure of time.
pub static WORK: Register = Register::new();
/// Counts thread exits and polls that saw something new.
pub static PROGRESS: Register = Register::new();
/// Counts polls by threads that may be doing more than waiting.
pub static ACTIVITY: Register = Register::new();
/// Polls until the current thread pauses.
pub static POLL_BUDGET: Register = Register::new();
