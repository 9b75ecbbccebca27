//! Runs the 32 lanes of a warp, and completes the operations that they do together.

use super::raw::{Entry, Fiber};
use super::thread::{Event, LANE_PEERS, LANE_VALUES, POLL_BUDGET, PROGRESS, Request, Thread, WORK};
use super::{Machine, WARP_SIZE};
use fastrand::Rng;

/// The numbers of the set bits of `mask`, lowest first.
#[inline]
pub fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % WARP_SIZE as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// Each live lane is in exactly one of these sets.
#[derive(Default)]
struct Sets {
    ready: u32,
    barrier: u32,
    collective: u32,
    active_mask: u32,
    spinning: u32,
    paused: u32,
}

pub struct Warp {
    fibers: Box<[Fiber; WARP_SIZE as usize]>,
    /// The key and value of each waiting lane's request, side by side so that they compare quickly.
    keys: [u64; WARP_SIZE as usize],
    values: [u64; WARP_SIZE as usize],
    alive: u32,
    sets: Sets,
    /// Whether the block has counted this warp at its barrier.
    arrived: bool,
}

/// A lane faulted.
pub struct Stopped;

impl Warp {
    pub fn new() -> Option<Warp> {
        let fibers: Box<[Fiber]> = (0..WARP_SIZE).map(|_| Fiber::new()).collect::<Option<_>>()?;
        Some(Warp {
            fibers: fibers.try_into().ok()?,
            keys: [0; 32],
            values: [0; 32],
            alive: 0,
            sets: Sets::default(),
            arrived: false,
        })
    }

    /// Gives each of the first lanes one of `indices` and sets it to run `entry`.
    pub fn start(&mut self, indices: &[[u32; 4]], entry: Entry) {
        for (fiber, &index) in self.fibers.iter().zip(indices) {
            fiber.thread.index.set(index);
            fiber.thread.entry.set(entry);
            fiber.thread.stack_pointer.set(0);
            fiber.thread.seen.take();
            fiber.thread.stale_polls.take();
        }
        self.alive = u32::MAX >> (WARP_SIZE - indices.len() as u32);
        self.sets = Sets { ready: self.alive, ..Sets::default() };
        self.arrived = false;
    }

    pub fn abandon(&mut self) {
        lanes(std::mem::take(&mut self.alive)).for_each(|lane| self.fibers[lane].reset());
    }

    pub fn is_alive(&self) -> bool {
        self.alive != 0
    }

    pub fn can_run(&self) -> bool {
        self.sets.ready | self.sets.spinning | self.sets.paused != 0
    }

    pub fn spinner(&self) -> Option<&'static Thread> {
        lanes(self.sets.spinning).next().map(|lane| self.fibers[lane].thread)
    }

    fn request(&self, lane: usize) -> Request {
        self.fibers[lane].thread.request.get()
    }

    /// Runs until every lane has exited, yielded or is waiting for something outside the warp.
    pub fn run(&mut self, machine: &Machine, mut rng: Option<&mut Rng>) -> Result<(), Stopped> {
        self.sets.ready |= std::mem::take(&mut self.sets.spinning) | std::mem::take(&mut self.sets.paused);
        while self.sets.ready != 0 {
            let ready = std::mem::take(&mut self.sets.ready);
            WORK.add(u64::from(ready.count_ones()) * 4);
            match rng.as_deref_mut() {
                None => lanes(ready).try_for_each(|lane| self.resume(lane, 256))?,
                Some(rng) => {
                    // An odd stride visits all 32 lanes.
                    let (first, stride) = (rng.usize(..32), rng.usize(..16) * 2 + 1);
                    let order = (0..32).map(|step| (first + step * stride) % 32);
                    for lane in order.filter(|lane| ready >> lane & 1 != 0) {
                        self.resume(lane, rng.u64(1..8))?;
                    }
                }
            }
            self.complete_collectives(machine);
            // A lane that only paused is still converged with the rest.
            if self.sets.ready | self.sets.paused == 0 {
                self.complete_active_masks();
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn resume(&mut self, lane: usize, polls: u64) -> Result<(), Stopped> {
        POLL_BUDGET.set(polls);
        let bit = 1 << lane;
        let event = self.fibers[lane].resume();
        Request { key: self.keys[lane], value: self.values[lane], .. } = self.request(lane);
        match event {
            Event::Collective => self.sets.collective |= bit,
            Event::Barrier => self.sets.barrier |= bit,
            event @ (Event::Exit | Event::Abandon) => {
                if event == Event::Abandon {
                    self.fibers[lane].reset();
                }
                self.alive &= !bit;
                PROGRESS.add(1);
            }
            Event::ActiveMask => self.sets.active_mask |= bit,
            Event::Spin => self.sets.spinning |= bit,
            Event::Pause => self.sets.paused |= bit,
            Event::Stop => return Err(Stopped),
        }
        Ok(())
    }

    /// The lanes among `candidates` whose request has `key`.
    #[inline]
    fn with_key(&self, candidates: u32, key: u64) -> u32 {
        if self.keys.iter().fold(0, |differences, other| differences | other ^ key) == 0 {
            return candidates;
        }
        lanes(candidates).fold(0, |found, lane| found | u32::from(self.keys[lane] == key) << lane)
    }

    /// Readies `group`. Its lanes read the result as soon as they resume, before any other warp runs.
    #[inline]
    fn release(&mut self, group: u32) {
        for lane in lanes(group) {
            LANE_VALUES[lane].set(self.values[lane]);
            LANE_PEERS[lane].set(group.into());
        }
        self.sets.ready |= group;
    }

    /// A collective completes when each lane that it names has made the same request or has exited.
    fn complete_collectives(&mut self, machine: &Machine) {
        let mut rest = self.sets.collective;
        while let Some(first) = lanes(rest).next() {
            let key = self.keys[first];
            let group = self.with_key(rest, key);
            rest &= !group;
            if key as u32 & self.alive == group {
                self.sets.collective &= !group;
                let number = self.fibers[first].thread.index.get()[0] / WARP_SIZE;
                machine.with_detector(|detector| detector.order.warp_met(number, group, group == self.alive));
                self.release(group);
            }
        }
    }

    fn complete_active_masks(&mut self) {
        while let Some(first) = lanes(self.sets.active_mask).next() {
            let group = self.with_key(self.sets.active_mask, self.keys[first]);
            self.sets.active_mask &= !group;
            self.release(group);
        }
    }

    /// The first time that all live lanes wait at one barrier, its key.
    pub fn arrive(&mut self) -> Option<u64> {
        if self.arrived || self.sets.barrier != self.alive {
            return None;
        }
        let key = self.keys[lanes(self.alive).next()?];
        self.arrived = self.with_key(self.alive, key) == self.alive;
        self.arrived.then_some(key)
    }

    pub fn true_predicates(&self) -> u32 {
        lanes(self.alive).map(|lane| self.values[lane] as u32).sum()
    }

    pub fn live_threads(&self) -> u32 {
        self.alive.count_ones()
    }

    /// Lets the warp past its barrier. Lanes that asked for a `result` find it in their request.
    pub fn leave_barrier(&mut self, result: Option<u64>) {
        if let Some(value) = result {
            lanes(self.alive)
                .for_each(|lane| self.fibers[lane].thread.request.set(Request { value, ..self.request(lane) }));
        }
        self.sets.ready = std::mem::take(&mut self.sets.barrier);
        self.arrived = false;
    }

    /// Each waiting thread, and what it waits for.
    pub fn waiting(&self) -> impl Iterator<Item = (&'static Thread, Event)> {
        let sets = [
            (self.sets.barrier, Event::Barrier),
            (self.sets.collective, Event::Collective),
            (self.sets.spinning, Event::Spin),
        ];
        sets.into_iter().flat_map(move |(set, event)| lanes(set).map(move |lane| (self.fibers[lane].thread, event)))
    }
}
