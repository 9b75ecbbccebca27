//! Happens-before: which earlier accesses a thread is ordered after.
//!
//! Vector clocks would need an entry for each of millions of threads. Here a barrier of a whole block, or an operation
//! of a whole warp, only sets a time. Whatever else a thread learns is a node in a graph: a join takes constant time,
//! and the graph is searched only when two threads conflict.

use crate::machine::WARP_SIZE;
use crate::machine::warp::lanes;
use foldhash::HashMap;

const ALL: u32 = u32::MAX;

/// When a thread did something.
#[derive(Clone, Copy)]
pub struct Moment {
    pub block: u32,
    pub thread: u32,
    pub time: u64,
}

/// The threads among which a fence orders.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Block,
    Device,
}

/// These lanes of these warps, between two times.
#[derive(Clone, Copy, Default)]
struct Fact {
    block: u32,
    warps: u32,
    lanes: u32,
    since: u64,
    until: u64,
}

impl Fact {
    fn of_thread(block: u32, thread: u32, until: u64) -> Fact {
        Fact { block, warps: 1 << (thread / WARP_SIZE), lanes: 1 << (thread % WARP_SIZE), since: 0, until }
    }

    fn covers(&self, moment: Moment) -> bool {
        (self.since..self.until).contains(&moment.time)
            && moment.block == self.block
            && (self.warps >> (moment.thread / WARP_SIZE)) & (self.lanes >> (moment.thread % WARP_SIZE)) & 1 != 0
    }
}

/// A node and all that it reaches. Zero is nothing.
type Known = u32;

struct Node {
    fact: Fact,
    parents: [Known; 2],
    /// No fact from here on reaches past this time, which ends most searches early.
    latest: u64,
    /// The last search that came here.
    search: u64,
}

#[derive(Default)]
struct Graph {
    nodes: Vec<Node>,
    /// Nodes up to this number are gone.
    forgotten: Known,
    searches: u64,
    unsearched: Vec<Known>,
}

impl Graph {
    fn node(&mut self, known: Known) -> Option<&mut Node> {
        self.nodes.get_mut(known.wrapping_sub(self.forgotten).wrapping_sub(1) as usize)
    }

    fn add(&mut self, fact: Fact, parents: [Known; 2]) -> Known {
        let latest = parents.map(|parent| self.node(parent).map_or(0, |node| node.latest));
        self.nodes.push(Node { fact, parents, latest: fact.until.max(latest[0]).max(latest[1]), search: 0 });
        self.forgotten.wrapping_add(self.nodes.len() as Known)
    }

    fn join(&mut self, a: Known, b: Known) -> Known {
        let mut holds = |whole, part| {
            part == 0 || part == whole || self.node(whole).is_some_and(|node| node.parents.contains(&part))
        };
        if holds(a, b) {
            a
        } else if holds(b, a) {
            b
        } else {
            self.add(Fact::default(), [a, b])
        }
    }

    /// A fact that covers `moment`, and how many nodes the search visited.
    fn find(&mut self, known: Known, moment: Moment) -> Option<(Fact, u32)> {
        self.searches += 1;
        let (search, mut visited) = (self.searches, 0);
        self.unsearched.clear();
        self.unsearched.push(known);
        while let Some(known) = self.unsearched.pop() {
            let Some(node) = self.node(known).filter(|node| node.latest > moment.time && node.search != search) else {
                continue;
            };
            if node.fact.covers(moment) {
                return Some((node.fact, visited));
            }
            (node.search, visited) = (search, visited + 1);
            let parents = node.parents;
            self.unsearched.extend(parents);
        }
        None
    }
}

/// What a thread knows beyond its block's and its warp's times. Each pair is indexed by [`Scope`].
#[derive(Clone, Copy, Default, PartialEq)]
struct View {
    ordered: Known,
    /// What it knew at its last fence, which its atomic and volatile writes pass on.
    fenced: [Known; 2],
    /// What its atomic and volatile reads were passed, which counts from its next fence.
    observed: [Known; 2],
}

impl View {
    fn join(self, other: View, graph: &mut Graph) -> View {
        let mut pair = |a: [Known; 2], b: [Known; 2]| [0, 1].map(|scope| graph.join(a[scope], b[scope]));
        let (fenced, observed) = (pair(self.fenced, other.fenced), pair(self.observed, other.observed));
        View { ordered: graph.join(self.ordered, other.ordered), fenced, observed }
    }
}

/// The order within one block.
#[derive(Default)]
pub struct BlockOrder {
    pub number: u32,
    threads: usize,
    /// When all its threads last met, and when all of each warp's did.
    met: u64,
    warps_met: [u64; 32],
    /// Empty until some thread needs one, and then one for each thread.
    views: Vec<View>,
    /// For each barrier, what the warps brought that arrived and did not wait.
    arrivals: [Known; 16],
}

impl BlockOrder {
    pub fn new(number: u32, threads: usize) -> BlockOrder {
        BlockOrder { number, threads, ..BlockOrder::default() }
    }

    fn view(&mut self, thread: usize) -> &mut View {
        self.views.resize(self.threads.next_multiple_of(WARP_SIZE as usize), View::default());
        &mut self.views[thread]
    }
}

fn threads_of(warps: u32, members: u32) -> impl Iterator<Item = usize> {
    lanes(warps).flat_map(move |warp| lanes(members).map(move |lane| warp * WARP_SIZE as usize + lane))
}

/// The order within one launch, as the running block sees it.
#[derive(Default)]
pub struct Order {
    pub block: Box<BlockOrder>,
    now: u64,
    graph: Graph,
    /// What was released at an address: to one block, or with `None` to the device.
    released: HashMap<(u64, Option<u32>), Known>,
}

impl Order {
    pub fn moment(&self, thread: u32) -> Moment {
        Moment { block: self.block.number, thread, time: self.now }
    }

    fn tick(&mut self) -> u64 {
        self.now += 1;
        self.now
    }

    /// Whether program order, a whole block's barrier or a whole warp's operation puts `moment` before `thread`.
    #[inline]
    pub fn plainly_precedes(&self, moment: Moment, thread: u32) -> bool {
        let (block, warp) = (&self.block, thread / WARP_SIZE);
        moment.block == block.number
            && (moment.thread == thread
                || moment.time < block.met
                || moment.thread / WARP_SIZE == warp && moment.time < block.warps_met[warp as usize % 32])
    }

    /// Whether anything else does.
    pub fn precedes(&mut self, moment: Moment, thread: u32) -> bool {
        let known = self.block.views.get(thread as usize).map_or(0, |view| view.ordered);
        let Some((fact, visited)) = self.graph.find(known, moment) else { return false };
        // Or each holder of a lock would search through all the holders before it.
        if visited > 64 {
            self.block.view(thread as usize).ordered = self.graph.add(fact, [known, 0]);
        }
        true
    }

    /// Orders `thread` after a moment of its own block and all that came before it, with no reason but the caller's.
    pub fn assume(&mut self, moment: Moment, thread: u32) {
        self.tick();
        let parents = [thread, moment.thread].map(|thread| self.block.view(thread as usize).ordered);
        let fact = Fact::of_thread(moment.block, moment.thread, moment.time + 1);
        self.block.view(thread as usize).ordered = self.graph.add(fact, parents);
    }

    fn pooled(&mut self, warps: u32, members: u32) -> View {
        let (mut all, mut previous) = (View::default(), View::default());
        for view in threads_of(warps, members).filter_map(|thread| self.block.views.get(thread)) {
            if *view != previous {
                (all, previous) = (all.join(*view, &mut self.graph), *view);
            }
        }
        all
    }

    /// Threads that meet share their fences too: code often fences in one thread and signals from another.
    fn meet(&mut self, warps: u32, members: u32, learnt: Known) {
        if self.block.views.is_empty() && learnt == 0 {
            return;
        }
        let mut all = self.pooled(warps, members);
        let observed = std::mem::take(&mut all.observed[Scope::Block as usize]);
        all.ordered = [observed, learnt].into_iter().fold(all.ordered, |a, b| self.graph.join(a, b));
        threads_of(warps, members).for_each(|thread| *self.block.view(thread) = all);
    }

    /// Some lanes have done an operation together. `whole` says that no other lane of the warp is alive.
    pub fn warp_met(&mut self, warp: u32, members: u32, whole: bool) {
        let until = self.tick();
        let mut learnt = 0;
        if whole {
            self.block.warps_met[warp as usize] = until;
        } else {
            learnt = self
                .graph
                .add(Fact { block: self.block.number, warps: 1 << warp, lanes: members, since: 0, until }, [0; 2]);
        }
        self.meet(1 << warp, members, learnt);
    }

    /// A warp has arrived at a barrier for which it does not wait.
    pub fn arrived(&mut self, barrier: usize, warp: usize) {
        let fact = Fact { block: self.block.number, warps: 1 << warp, lanes: ALL, since: 0, until: self.tick() };
        let parents = [self.block.arrivals[barrier], self.pooled(1 << warp, ALL).ordered];
        self.block.arrivals[barrier] = self.graph.add(fact, parents);
    }

    /// A barrier lets these warps go. `whole` says that no other warp of the block is alive.
    pub fn barrier_opened(&mut self, barrier: usize, warps: u32, whole: bool) {
        let until = self.tick();
        let mut learnt = std::mem::take(&mut self.block.arrivals[barrier]);
        if whole {
            self.block.met = until;
        } else {
            learnt = self.graph.add(Fact { block: self.block.number, warps, lanes: ALL, since: 0, until }, [learnt, 0]);
        }
        self.meet(warps, ALL, learnt);
    }

    pub fn fence(&mut self, thread: u32, scope: Scope) {
        let (until, block, warp) = (self.tick(), self.block.number, thread / WARP_SIZE);
        let facts = [
            Fact { block, warps: ALL, lanes: ALL, since: 0, until: self.block.met },
            Fact { block, warps: 1 << warp, lanes: ALL, since: 0, until: self.block.warps_met[warp as usize] },
            Fact::of_thread(block, thread, until),
        ];
        let view = self.block.view(thread as usize);
        for observed in &mut view.observed[..=scope as usize] {
            view.ordered = self.graph.join(view.ordered, std::mem::take(observed));
        }
        let past = facts.into_iter().fold(view.ordered, |known, fact| self.graph.add(fact, [known, 0]));
        view.fenced[..=scope as usize].fill(past);
    }

    /// Comes before an atomic or volatile write, so that no other access has its time.
    pub fn prepare_release(&mut self, thread: u32) {
        if self.has_fenced(thread) {
            self.tick();
        }
    }

    fn has_fenced(&self, thread: u32) -> bool {
        self.block.views.get(thread as usize).is_some_and(|view| view.fenced != [0; 2])
    }

    /// An atomic or volatile write. It passes on what came before the last fence, and itself.
    pub fn release(&mut self, thread: u32, address: u64) {
        if !self.has_fenced(thread) {
            return;
        }
        let until = self.tick();
        let write = Fact { since: until - 1, ..Fact::of_thread(self.block.number, thread, until) };
        let view = self.block.views[thread as usize];
        for (fenced, to) in view.fenced.into_iter().zip([Some(self.block.number), None]) {
            if fenced != 0 {
                let released = self.released.entry((address, to)).or_default();
                *released = self.graph.add(write, [*released, fenced]);
            }
        }
    }

    /// An atomic or volatile read.
    pub fn observe(&mut self, thread: u32, address: u64) {
        for (scope, to) in [Some(self.block.number), None].into_iter().enumerate() {
            if let Some(&released) = self.released.get(&(address, to)) {
                let observed = &mut self.block.view(thread as usize).observed[scope];
                *observed = self.graph.join(*observed, released);
            }
        }
    }

    pub fn bytes(&self) -> usize {
        self.graph.nodes.len() * size_of::<Node>() + self.released.len() * size_of::<((u64, Option<u32>), Known)>()
    }

    /// Only once no earlier access is remembered either.
    pub fn forget(&mut self) {
        self.graph.forgotten = self.graph.forgotten.wrapping_add(self.graph.nodes.len() as Known);
        self.graph.nodes.clear();
        self.released.clear();
    }
}
