//! Device allocations, and the explanation of a bad address.

use super::POISON;
use super::raw::{self, Buffer, CODE, LOCAL, SEGMENTS, SHARED};
use crate::error::{Kind, Stop};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

/// A little under a segment, so that a small negative index never lands in the allocation before.
pub const LARGEST: u64 = (1 << 32) - (1 << 20);

/// Who made an allocation, which decides who may free it.
#[derive(Clone, PartialEq)]
pub enum Origin {
    Device,
    Pinned,
    Managed,
    Heap,
    Arguments,
    Variable(Arc<str>),
}

struct Allocation {
    origin: Origin,
    size: u64,
    /// `None` once freed.
    buffer: Option<Buffer>,
}

/// Segment numbers. A freed number rests a long while, so that a dangling pointer finds nothing.
struct Pool {
    numbers: Range<u64>,
    allocations: Vec<Option<Allocation>>,
    freed: VecDeque<u64>,
}

impl Pool {
    const fn new(numbers: Range<u64>) -> Pool {
        Pool { numbers, allocations: Vec::new(), freed: VecDeque::new() }
    }

    fn take_number(&mut self) -> Option<u64> {
        let next = self.numbers.start + self.allocations.len() as u64;
        if self.freed.len() > 1 << 16 || next == self.numbers.end {
            return self.freed.pop_front();
        }
        self.allocations.push(None);
        Some(next)
    }

    fn slot(&mut self, number: u64) -> Option<&mut Option<Allocation>> {
        self.allocations.get_mut(number.checked_sub(self.numbers.start)? as usize)
    }
}

pub struct Memory {
    /// Numbers that make valid host addresses, away from where Linux puts programs and libraries.
    host_visible: Pool,
    /// Numbers that make addresses no host access can use.
    device_only: Pool,
    pub heap_limit: u64,
    pub stack_limit: u64,
    heap_used: u64,
    pub device_used: u64,
}

impl Memory {
    pub const fn new() -> Memory {
        Memory {
            host_visible: Pool::new(0x1000..0x5000),
            device_only: Pool::new(0x10000..SEGMENTS - 1),
            heap_limit: 8 << 20,
            stack_limit: 1024,
            heap_used: 0,
            device_used: 0,
        }
    }

    fn pool(&mut self, number: u64) -> &mut Pool {
        if self.host_visible.numbers.contains(&number) { &mut self.host_visible } else { &mut self.device_only }
    }

    fn find(&mut self, number: u64) -> Option<&mut Allocation> {
        self.pool(number).slot(number)?.as_mut()
    }

    fn account(&mut self, origin: &Origin) -> Option<&mut u64> {
        match origin {
            Origin::Heap => Some(&mut self.heap_used),
            Origin::Device | Origin::Managed => Some(&mut self.device_used),
            _ => None,
        }
    }

    /// Variables and managed memory start as zeros, and the rest as poison.
    pub fn allocate(&mut self, size: u64, origin: Origin) -> Option<u64> {
        if size > LARGEST || origin == Origin::Heap && self.heap_used + size.next_multiple_of(16) > self.heap_limit {
            return None;
        }
        let (number, buffer) = if matches!(origin, Origin::Pinned | Origin::Managed) {
            (0..16).find_map(|_| {
                let number = self.host_visible.take_number()?;
                Some((number, Buffer::at_device_address(number, size)?))
            })?
        } else {
            let number = self.device_only.take_number()?;
            (number, Buffer::new(number, size)?)
        };
        buffer.show();
        if !matches!(origin, Origin::Variable(_) | Origin::Managed) {
            raw::fill(number << 32, size, POISON)?;
        }
        if let Some(used) = self.account(&origin) {
            *used += size.next_multiple_of(16);
        }
        *self.pool(number).slot(number)? = Some(Allocation { origin, size, buffer: Some(buffer) });
        Some(number << 32)
    }

    /// Frees the allocation that starts at `address`, if `may_free` accepts its origin. Otherwise says what is wrong.
    pub fn free(&mut self, address: u64, may_free: impl Fn(&Origin) -> bool) -> Result<(), String> {
        let number = address >> 32;
        let Some(allocation) = self.find(number) else {
            return Err(format!("{address:#x} was never allocated"));
        };
        if allocation.buffer.is_none() {
            return Err(format!("{} is already freed", allocation.describe()));
        }
        if address != number << 32 || !may_free(&allocation.origin) {
            return Err(format!("{address:#x} is offset {} of {}", address as u32, allocation.describe()));
        }
        allocation.buffer = None;
        let (origin, size) = (allocation.origin.clone(), allocation.size);
        if let Some(used) = self.account(&origin) {
            *used -= size.next_multiple_of(16);
        }
        self.pool(number).freed.push_back(number);
        Ok(())
    }

    pub fn free_all(&mut self, may_free: impl Fn(&Origin) -> bool) {
        let used = |pool: &Pool| pool.numbers.start..pool.numbers.start + pool.allocations.len() as u64;
        for number in used(&self.host_visible).chain(used(&self.device_only)) {
            // Those already freed, and those that must stay, are refused.
            let _ = self.free(number << 32, &may_free);
        }
    }

    /// The origin of the allocation that holds `address`, even if that is freed.
    pub fn origin(&mut self, address: u64) -> Option<Origin> {
        self.find(address >> 32).map(|allocation| allocation.origin.clone())
    }

    pub fn describe(&mut self, address: u64) -> String {
        self.find(address >> 32).map_or_else(|| "device memory".to_owned(), |allocation| allocation.describe())
    }

    /// Why an access, described by `access`, was refused.
    pub fn explain(&mut self, access: &str, address: u64, size: u64, alignment: u64) -> Stop {
        // An address just below a segment's start is a negative index into that segment.
        let below = address as u32 as u64 > LARGEST;
        let number = (address >> 32) + u64::from(below);
        let offset = address.wrapping_sub(number.wrapping_shl(32)) as i64;
        let (kind, place) = match (number, self.find(number)) {
            (LOCAL, _) => (Kind::OutOfBounds, "the thread's stack".to_owned()),
            (SHARED, _) => (Kind::OutOfBounds, "the block's shared memory".to_owned()),
            (_, Some(found)) if found.buffer.is_none() => (Kind::UseAfterFree, found.describe() + ", which is freed"),
            (_, Some(found)) => (Kind::OutOfBounds, found.describe()),
            (_, None) => {
                let what = match number {
                    0 if offset < 4096 => "a null pointer",
                    CODE => "a function",
                    _ if address >> 32 == u64::from(u32::from_ne_bytes([POISON; 4])) => "an uninitialised pointer",
                    _ => "not device memory",
                };
                return Stop::new(
                    Kind::InvalidAddress,
                    format!("{size}-byte {access} at {address:#x}, which is {what}"),
                );
            }
        };
        let message = format!("{size}-byte {access} at offset {offset} of {place}");
        match raw::host_address(address, size) {
            Some(_) => Stop::new(Kind::Misaligned, format!("{message} needs {alignment}-byte alignment")),
            None => Stop::new(kind, message),
        }
    }
}

impl Allocation {
    fn describe(&self) -> String {
        let what = match &self.origin {
            Origin::Device => "device allocation",
            Origin::Pinned => "pinned allocation",
            Origin::Managed => "managed allocation",
            Origin::Heap => "block from device malloc",
            Origin::Arguments => "block of kernel arguments",
            Origin::Variable(name) => {
                return format!("the {}-byte variable {}", self.size, llvm::demangle(name));
            }
        };
        format!("a {}-byte {what}", self.size)
    }
}
