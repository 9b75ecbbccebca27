//! Runs a launch: chooses which blocks are resident, and notices when all of them only spin.

use super::block::Block;
use super::memory::Origin;
use super::races::{self, Runtime};
use super::raw::Buffer;
use super::thread::{ACTIVITY, BLOCK_SIZE, DYNAMIC_SHARED_SIZE, GRID_ID, GRID_SIZE, WORK};
use super::{Guard, Machine};
use crate::error::{Kind, Stop};
use crate::{report, settings};
use fastrand::Rng;
use llvm::jit::Code;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Each fiber takes two of the 65,530 mappings that Linux gives a process.
pub const MOST_RESIDENT_THREADS: usize = 16384;
/// How long every thread must spin with nothing changing before that counts as a deadlock: another host thread may
/// yet copy or launch something.
const PATIENCE: Duration = Duration::from_secs(1);

/// One compilation of a kernel.
pub struct Tier {
    /// The address of the entry point that `lower` made for the kernel.
    pub entry: usize,
    /// The host address for each function address of the module, from `first_function` on. Zero if there is none.
    pub functions: Arc<[usize]>,
    pub first_function: u64,
    /// Keeps the addresses valid.
    pub _code: Arc<Code>,
}

pub struct Launch<'a> {
    pub name: &'a str,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Static and dynamic.
    pub shared_size: u64,
    pub dynamic_shared_size: u64,
    /// The parts of shared memory that this kernel can name.
    pub shared_variables: Vec<(&'a str, Range<u64>)>,
    pub runtime: Runtime,
    /// The device address of the packed arguments, which stay allocated until the launch ends.
    pub arguments: u64,
    /// Where the work that the kernel does is added up.
    pub work: &'a AtomicU64,
    /// Gives the code for the next block.
    pub tier: &'a dyn Fn() -> Result<Arc<Tier>, Stop>,
}

struct Grid<'a> {
    launch: &'a Launch<'a>,
    id: u64,
    threads: Vec<[u32; 4]>,
    rng: Option<Rng>,
    unstarted: Range<u64>,
    /// The lowest blocks that have not started. A seed picks among them, so no block is overtaken without limit.
    window: VecDeque<u64>,
    resident: Vec<Block>,
    spare_shared: Vec<Buffer>,
}

pub fn run(machine: &mut Guard, launch: &Launch) -> Result<(), Stop> {
    let id = machine.launches_begun.get() + 1;
    machine.launches_begun.set(id);
    let seed = settings::get().seed;
    let [x, y, z] = launch.block;
    let mut grid = Grid {
        launch,
        id,
        threads: (0..x * y * z).map(|flat| [flat, flat % x, flat / x % y, flat / (x * y)]).collect(),
        rng: (seed != 0).then(|| Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ id)),
        unstarted: 0..launch.grid.map(u64::from).iter().product(),
        window: VecDeque::new(),
        resident: Vec::new(),
        spare_shared: Vec::new(),
    };
    machine.launches_running.update(|count| count + 1);
    if settings::get().finds_races {
        machine.races.borrow_mut().get_or_insert_default().begin(launch.runtime.clone());
    }
    let outcome = grid.run(machine);
    machine.launches_running.update(|count| count - 1);
    grid.resident.into_iter().for_each(|block| drop(block.retire(machine)));
    machine.tier.take();
    outcome
}

impl Grid<'_> {
    fn run(&mut self, machine: &mut Guard) -> Result<(), Stop> {
        let (wanted, time_slice) = if self.rng.is_some() { (3, 20_000) } else { (1, 1_000_000) };
        let (mut slice_used, mut sweeps_since_finish) = (0, 0u64);
        let mut stalled_since = None;
        loop {
            while self.resident.len() < wanted && self.admit(machine, false)? {}
            if self.resident.is_empty() {
                return Ok(());
            }
            let (work, activity, count) = (WORK.get(), ACTIVITY.get(), self.resident.len());
            let outcome = self.sweep(machine);
            self.report_races(machine);
            outcome?;
            self.launch.work.fetch_add(WORK.get() - work, Relaxed);
            slice_used += WORK.get() - work;
            sweeps_since_finish = if self.resident.len() < count { 0 } else { sweeps_since_finish + 1 };

            // A block may wait for an earlier one. One that counts its attempts never looks stalled, so a long time
            // without any block finishing lets another in too.
            let stalled = !self.resident.is_empty() && self.resident.iter().all(Block::is_stalled);
            let admitted = (stalled || sweeps_since_finish % 1024 == 1023) && self.admit(machine, true)?;
            if !stalled || admitted || ACTIVITY.get() != activity {
                stalled_since = None;
            } else if stalled_since.get_or_insert_with(Instant::now).elapsed()
                > PATIENCE * machine.launches_running.get()
                && sweeps_since_finish > 256
            {
                return Err(self.deadlock(machine));
            }
            if slice_used > time_slice {
                slice_used = 0;
                // Another launch may run meanwhile.
                let detector = machine.races.take();
                Guard::bump(machine);
                machine.races.replace(detector);
            }
        }
    }

    /// Starts one more block if there is one and it fits.
    fn admit(&mut self, machine: &Machine, lowest: bool) -> Result<bool, Stop> {
        self.window.extend(self.unstarted.by_ref().take(32 - self.window.len()));
        if self.window.is_empty()
            || (self.resident.len() + 1) * self.threads.len().next_multiple_of(32) > MOST_RESIDENT_THREADS
        {
            return Ok(false);
        }
        let choice = self.rng.as_mut().filter(|_| !lowest).map_or(0, |rng| rng.usize(..self.window.len()));
        let number = self.window.remove(choice).expect("the choice is within the window");
        self.resident.push(Block::start(machine, self.launch, &self.threads, number, self.spare_shared.pop())?);
        Ok(true)
    }

    /// Gives each resident block a turn, and retires those that finish.
    fn sweep(&mut self, machine: &Machine) -> Result<(), Stop> {
        for axis in 0..3 {
            GRID_SIZE[axis].set(self.launch.grid[axis].into());
            BLOCK_SIZE[axis].set(self.launch.block[axis].into());
        }
        GRID_ID.set(self.id);
        DYNAMIC_SHARED_SIZE.set(self.launch.dynamic_shared_size);
        for block in &mut self.resident {
            let rounds = self.rng.as_mut().map_or(64, |rng| rng.u32(1..8));
            block.run(machine, rounds, self.rng.as_mut())?;
        }
        self.spare_shared
            .extend(self.resident.extract_if(.., |block| block.is_done()).map(|block| block.retire(machine)));
        Ok(())
    }

    fn report_races(&self, machine: &Machine) {
        machine.with_detector(|detector| {
            for race in detector.found.drain(..) {
                let (places, message) = races::describe(&race, self.launch, machine);
                report::race(places, message);
            }
        });
    }

    fn deadlock(&self, machine: &Machine) -> Stop {
        let waiting = self.resident[0].describe_waiting();
        let origin = self.resident[0].polled_address().and_then(|address| machine.memory.borrow_mut().origin(address));
        if matches!(origin, Some(Origin::Pinned | Origin::Managed)) {
            Stop::unsupported(format!("the kernel may be waiting for the host, which waits for it here: {waiting}"))
        } else if !self.window.is_empty() {
            Stop::unsupported(format!("more than {MOST_RESIDENT_THREADS} threads would have to run at once: {waiting}"))
        } else {
            Stop::new(Kind::Deadlock, format!("every running block spins on memory that does not change: {waiting}"))
        }
    }
}
