//! The last few accesses to each word of memory.

use super::order::Moment;
use crate::site::Site;

/// The bytes of memory that one cell describes.
pub const WORD: u64 = 8;
const CELLS_IN_PAGE: usize = 64;
/// Enough for 64 MiB of memory.
const PAGES: usize = 1 << 17;

#[derive(Clone, Copy, PartialEq)]
#[repr(u64)]
pub enum Kind {
    Read,
    Write,
    /// A write of the value that another thread wrote too. A read gets that value whichever comes first.
    SameWrite,
    /// Atomic or volatile, which PTX treats alike.
    AtomicRead,
    AtomicWrite,
    AtomicUpdate,
    /// A compare-and-swap, minimum or maximum. Code often guesses with a plain read, and then corrects it with these.
    AtomicCorrection,
}

impl Kind {
    const ALL: [Kind; 7] = [
        Kind::Read,
        Kind::Write,
        Kind::SameWrite,
        Kind::AtomicRead,
        Kind::AtomicWrite,
        Kind::AtomicUpdate,
        Kind::AtomicCorrection,
    ];

    pub fn is_atomic(self) -> bool {
        !matches!(self, Kind::Read | Kind::Write | Kind::SameWrite)
    }

    pub fn writes(self) -> bool {
        !matches!(self, Kind::Read | Kind::AtomicRead)
    }

    /// Whether an access of this kind must be ordered after one of `earlier`.
    pub fn conflicts_with(self, earlier: Kind) -> bool {
        match (earlier, self) {
            (Kind::SameWrite, Kind::Read | Kind::AtomicRead) => false,
            (Kind::Read, Kind::AtomicCorrection) | (Kind::AtomicCorrection, Kind::Read) => false,
            _ => (earlier.writes() || self.writes()) && !(earlier.is_atomic() && self.is_atomic()),
        }
    }
}

/// One access to one word. All zeros is none.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Access {
    /// From the top: 43 bits of time, 10 of thread, 3 of kind, and one for each byte touched.
    packed: u64,
    block: u32,
    site: u32,
}

impl Access {
    pub fn new(moment: Moment, kind: Kind, bytes: u8, site: Site) -> Access {
        let packed = moment.time << 21 | u64::from(moment.thread) << 11 | (kind as u64) << 8 | u64::from(bytes);
        Access { packed, block: moment.block, site: site.0 as u32 }
    }

    pub fn moment(self) -> Moment {
        Moment { block: self.block, thread: (self.packed >> 11) as u32 % 1024, time: self.packed >> 21 }
    }

    pub fn kind(self) -> Kind {
        Kind::ALL[(self.packed >> 8) as usize % 8]
    }

    pub fn bytes(self) -> u8 {
        self.packed as u8
    }

    pub fn site(self) -> Site {
        Site(self.site.into())
    }
}

/// One line of the host's cache.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Cell(pub [Access; 4]);

#[derive(Clone, Copy, Default)]
struct Entry {
    /// No memory is in page 0.
    page: u64,
    /// Counts from 1.
    cells: u32,
}

/// A direct-mapped cache of pages. A page that loses its place is forgotten, which can hide a race but never invents one.
pub struct Shadow {
    entries: Vec<Entry>,
    pages: Vec<[Cell; CELLS_IN_PAGE]>,
    /// The places of the entries that are in use.
    used: Vec<usize>,
    refusals: u32,
}

impl Default for Shadow {
    fn default() -> Shadow {
        let entries = vec![Entry::default(); PAGES];
        Shadow { entries, pages: Vec::new(), used: Vec::new(), refusals: 0 }
    }
}

/// An address's page, that page's place among the entries, and its cell in the page.
fn locate(address: u64) -> (u64, usize, usize) {
    let (page, cell) = (address / WORD / CELLS_IN_PAGE as u64, (address / WORD) as usize % CELLS_IN_PAGE);
    // The golden ratio keeps the starts of neighbouring segments far apart.
    let start = (address >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - PAGES.ilog2());
    (page, (page + start) as usize % PAGES, cell)
}

impl Shadow {
    /// `None` if another page has the place.
    #[inline]
    pub fn cell(&mut self, address: u64) -> Option<&mut [Access; 4]> {
        let (page, place, cell) = locate(address);
        if self.entries[place].page != page {
            self.admit(page, place)?;
        }
        Some(&mut self.pages[self.entries[place].cells as usize - 1][cell].0)
    }

    #[cold]
    fn admit(&mut self, page: u64, place: usize) -> Option<()> {
        let entry = &mut self.entries[place];
        if entry.cells == 0 {
            self.used.push(place);
            self.pages.push([Cell::default(); CELLS_IN_PAGE]);
            entry.cells = self.pages.len() as u32;
        } else {
            // Clearing a page is costly. One that many threads use still gets in soon.
            self.refusals = (self.refusals + 1) % 61;
            (self.refusals == 0).then_some(())?;
            self.pages[entry.cells as usize - 1].fill(Cell::default());
        }
        entry.page = page;
        Some(())
    }

    pub fn forget(&mut self) {
        self.used.drain(..).for_each(|place| self.entries[place] = Entry::default());
        self.pages.clear();
    }
}
