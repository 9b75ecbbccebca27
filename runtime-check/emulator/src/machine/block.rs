//! A block: its warps, its shared memory and its sixteen barriers.

use super::grid::{Launch, Tier};
use super::races::{BlockOrder, Detector};
use super::raw::{self, Buffer, Entry, SHARED};
use super::thread::{BLOCK_INDEX, Event, MULTIPROCESSOR, PROGRESS};
use super::warp::Warp;
use super::{Machine, POISON, WARP_SIZE};
use crate::error::{Kind, Stop};
use crate::settings;
use fastrand::Rng;
use std::mem::swap;
use std::sync::Arc;

/// What a thread asks of a barrier, packed into its request's key.
pub struct BarrierKey(pub u64);

impl BarrierKey {
    /// The thread goes on without waiting (`bar.arrive`).
    pub const ARRIVE_ONLY: u64 = 1 << 4;
    /// The thread wants the count of true predicates (`bar.red`).
    pub const REDUCE: u64 = 1 << 5;

    /// `threads` is zero for the whole block.
    pub fn new(number: u64, threads: u64, flags: u64) -> BarrierKey {
        BarrierKey(threads << 32 | flags | number)
    }

    fn number(&self) -> usize {
        (self.0 & 15) as usize
    }

    fn threads(&self) -> u32 {
        (self.0 >> 32) as u32
    }
}

#[derive(Clone, Copy, Default)]
struct Barrier {
    /// Zero for all warps that have not exited.
    expected_warps: u32,
    arrived_warps: u32,
    /// One bit for each warp.
    waiting: u32,
    reduces: bool,
    threads: u32,
    true_predicates: u32,
}

pub struct Block {
    index: [u32; 3],
    multiprocessor: u64,
    tier: Arc<Tier>,
    warps: Vec<Warp>,
    live_warps: u32,
    shared: Buffer,
    barriers: [Barrier; 16],
    /// The detector holds it while the block runs.
    order: Box<BlockOrder>,
    /// Rounds in which some thread spun, since any thread last got somewhere.
    spins: u32,
}

impl Block {
    pub fn start(
        machine: &Machine,
        launch: &Launch,
        threads: &[[u32; 4]],
        number: u64,
        spare_shared: Option<Buffer>,
    ) -> Result<Block, Stop> {
        let exhausted = || Stop::unsupported("the host has no memory left for another block's threads");
        let tier = (launch.tier)()?;
        let shared = spare_shared.or_else(|| Buffer::new(SHARED, launch.shared_size)).ok_or_else(exhausted)?;
        shared.show();
        for (_, range) in &launch.shared_variables {
            raw::fill(SHARED << 32 | range.start, range.end - range.start, POISON).ok_or_else(exhausted)?;
        }
        #[allow(unsafe_code)]
        // SAFETY: `lower` made the entry point, the block keeps `tier` until its threads are abandoned, and the launch
        // keeps the arguments, which are packed for this kernel.
        let entry = unsafe { Entry::new(tier.entry, launch.arguments) };
        let mut warps = Vec::with_capacity(threads.len().div_ceil(WARP_SIZE as usize));
        for indices in threads.chunks(WARP_SIZE as usize) {
            let mut warp = machine.warps.borrow_mut().pop().or_else(Warp::new).ok_or_else(exhausted)?;
            warp.start(indices, entry);
            warps.push(warp);
        }
        let [x, y, _] = launch.grid.map(u64::from);
        Ok(Block {
            index: [number % x, number / x % y, number / (x * y)].map(|part| part as u32),
            multiprocessor: number % u64::from(settings::get().multiprocessors),
            tier,
            live_warps: warps.len() as u32,
            warps,
            shared,
            barriers: Default::default(),
            order: Box::new(BlockOrder::new(number as u32, threads.len())),
            spins: 0,
        })
    }

    /// Returns the shared memory, for another block of the launch.
    pub fn retire(self, machine: &Machine) -> Buffer {
        for mut warp in self.warps.into_iter().rev() {
            warp.abandon();
            machine.warps.borrow_mut().push(warp);
        }
        self.shared
    }

    pub fn is_done(&self) -> bool {
        self.live_warps == 0
    }

    /// Whether the block seems to wait for another block.
    pub fn is_stalled(&self) -> bool {
        self.spins >= 4
    }

    /// The address that one of the block's spinning threads last read.
    pub fn polled_address(&self) -> Option<u64> {
        self.warps.iter().find_map(Warp::spinner).map(|thread| thread.request.get().value)
    }

    /// Gives each warp up to `rounds` turns.
    pub fn run(&mut self, machine: &Machine, rounds: u32, rng: Option<&mut Rng>) -> Result<(), Stop> {
        machine.with_detector(|detector| swap(&mut detector.order.block, &mut self.order));
        let outcome = self.take_turns(machine, rounds, rng);
        machine.with_detector(|detector| swap(&mut detector.order.block, &mut self.order));
        outcome
    }

    fn take_turns(&mut self, machine: &Machine, rounds: u32, mut rng: Option<&mut Rng>) -> Result<(), Stop> {
        self.shared.show();
        BLOCK_INDEX.iter().zip(self.index).for_each(|(register, part)| register.set(part.into()));
        MULTIPROCESSOR.set(self.multiprocessor);
        machine.tier.replace(Some(self.tier.clone()));
        let mut order: [u8; 32] = std::array::from_fn(|number| number as u8);
        let order = &mut order[..self.warps.len()];
        for _ in 0..rounds {
            if let Some(rng) = rng.as_deref_mut() {
                rng.shuffle(order);
            }
            let progress = PROGRESS.get();
            let (mut ran, mut spun) = (false, false);
            for &number in order.iter() {
                let warp = &mut self.warps[usize::from(number)];
                if warp.can_run() {
                    ran = true;
                    warp.run(machine, rng.as_deref_mut()).map_err(|_| self.fault(machine))?;
                    machine.with_detector(Detector::end_turn);
                    spun |= self.warps[usize::from(number)].spinner().is_some();
                    self.after_turn(machine, number.into());
                }
            }
            if !ran {
                return Err(Stop::new(Kind::Deadlock, self.describe_waiting()));
            }
            self.spins = if PROGRESS.get() == progress { self.spins.saturating_add(spun.into()) } else { 0 };
            if self.is_done() || self.is_stalled() {
                break;
            }
        }
        Ok(())
    }

    /// As on a GPU, barriers count whole warps, and a warp arrives when all its live lanes have.
    fn after_turn(&mut self, machine: &Machine, number: usize) {
        let warp = &mut self.warps[number];
        if !warp.is_alive() {
            self.live_warps -= 1;
            (0..self.barriers.len()).for_each(|barrier| self.try_to_open(machine, barrier));
        } else if let Some(key) = warp.arrive() {
            let key = BarrierKey(key);
            let barrier = &mut self.barriers[key.number()];
            barrier.expected_warps = key.threads().div_ceil(WARP_SIZE);
            barrier.arrived_warps += 1;
            if key.0 & BarrierKey::REDUCE != 0 {
                barrier.reduces = true;
                barrier.threads += warp.live_threads();
                barrier.true_predicates += warp.true_predicates();
            }
            if key.0 & BarrierKey::ARRIVE_ONLY == 0 {
                barrier.waiting |= 1 << number;
            } else {
                warp.leave_barrier(None);
                machine.with_detector(|detector| detector.order.arrived(key.number(), number));
            }
            self.try_to_open(machine, key.number());
        }
    }

    fn try_to_open(&mut self, machine: &Machine, number: usize) {
        let barrier = &mut self.barriers[number];
        let expected = if barrier.expected_warps == 0 { self.live_warps } else { barrier.expected_warps };
        if barrier.arrived_warps != 0 && barrier.arrived_warps >= expected {
            let barrier = std::mem::take(barrier);
            let whole = barrier.waiting.count_ones() == self.live_warps;
            machine.with_detector(|detector| detector.order.barrier_opened(number, barrier.waiting, whole));
            let result =
                barrier.reduces.then_some(u64::from(barrier.threads) << 32 | u64::from(barrier.true_predicates));
            super::warp::lanes(barrier.waiting).for_each(|warp| self.warps[warp].leave_barrier(result));
        }
    }

    fn fault(&self, machine: &Machine) -> Stop {
        let stop = machine.stop.take().expect("a thread that stops says why");
        Stop::new(stop.kind, format!("{} of block {:?}", stop.message, self.index))
    }

    /// What the block's threads wait for, in groups.
    pub fn describe_waiting(&self) -> String {
        let mut groups: Vec<(String, u32, u32)> = Vec::new();
        for (thread, event) in self.warps.iter().flat_map(Warp::waiting) {
            let request = thread.request.get();
            let what = match (event, BarrierKey(request.key)) {
                (Event::Barrier, key) if key.threads() == 0 => format!("at barrier {}", key.number()),
                (Event::Barrier, key) => format!("at barrier {} for {} threads", key.number(), key.threads()),
                (Event::Collective, _) => format!("for lanes {:#010x}", request.key as u32),
                _ => "for memory to change".to_owned(),
            };
            let what = format!("{what} {}", request.site);
            match groups.iter_mut().find(|group| group.0 == what) {
                Some(group) => group.1 += 1,
                None => groups.push((what, 1, thread.index.get()[0])),
            }
        }
        let describe = |(what, count, first): &(String, u32, u32)| match count {
            1 => format!("thread {first} waits {what}"),
            _ => format!("{count} threads from thread {first} wait {what}"),
        };
        format!("in block {:?}, {}", self.index, groups.iter().take(6).map(describe).collect::<Vec<_>>().join("; "))
    }
}
