//! The machine's contact with raw memory: the segment table, buffers, fibers and calls into compiled code.
//!
//! A device address is a segment number in its upper half and an offset in its lower half. Every allocation is one
//! segment. A table entry with a length always describes live host memory. Everything here is used under the
//! machine's lock.

use super::thread::{Event, Thread};
use super::{MACHINE, Machine, lock};
use corosensei::stack::{Stack, StackPointer};
use corosensei::{Coroutine, CoroutineResult, Yielder};
use std::ffi::{CStr, c_int, c_void};
use std::ptr::{self, null_mut};
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};

pub const SEGMENTS: u64 = 1 << 20;
/// The current thread's stack. Every thread sees its own at the same addresses, as on a GPU.
pub const LOCAL: u64 = 1;
/// The current block's shared memory.
pub const SHARED: u64 = 2;
/// Function addresses. Never readable.
pub const CODE: u64 = 3;
/// What a GPU allows one thread.
pub const LOCAL_SIZE: u64 = 512 << 10;

#[repr(C)]
pub struct Segment {
    pub base: AtomicU64,
    length: AtomicU64,
}

pub static TABLE: [Segment; SEGMENTS as usize] =
    [const { Segment { base: AtomicU64::new(0), length: AtomicU64::new(0) } }; SEGMENTS as usize];

fn set_segment(number: u64, base: u64, length: u64) {
    TABLE[number as usize].base.store(base, Relaxed);
    TABLE[number as usize].length.store(length, Relaxed);
}

/// Where device memory is for the host, if all of it is in bounds. Using the pointer needs the machine's lock.
#[inline]
pub fn host_address(address: u64, size: u64) -> Option<*mut u8> {
    let segment = TABLE.get((address >> 32) as usize)?;
    let offset = address & 0xffff_ffff;
    let inside = offset.checked_add(size)? <= segment.length.load(Relaxed);
    inside.then(|| (segment.base.load(Relaxed) + offset) as *mut u8)
}

/// Like [`write`] and [`fill`], this gives `None` and does nothing unless all of the memory is in bounds.
pub fn read(address: u64, bytes: &mut [u8]) -> Option<()> {
    let _machine = lock();
    let start = host_address(address, bytes.len() as u64)?;
    // SAFETY: the range was just checked, and the lock keeps it allocated.
    unsafe { ptr::copy(start, bytes.as_mut_ptr(), bytes.len()) };
    Some(())
}

pub fn write(address: u64, bytes: &[u8]) -> Option<()> {
    let _machine = lock();
    let start = host_address(address, bytes.len() as u64)?;
    // SAFETY: as in `read`.
    unsafe { ptr::copy(bytes.as_ptr(), start, bytes.len()) };
    Some(())
}

pub fn fill(address: u64, size: u64, byte: u8) -> Option<()> {
    let _machine = lock();
    let start = host_address(address, size)?;
    // SAFETY: as in `read`.
    unsafe { ptr::write_bytes(start, byte, size as usize) };
    Some(())
}

fn map(at: u64, size: usize, extra_flags: c_int) -> Option<*mut c_void> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | extra_flags;
    // SAFETY: a new anonymous mapping that replaces nothing.
    let start = unsafe { libc::mmap(at as *mut c_void, size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
    (start != libc::MAP_FAILED).then_some(start)
}

/// Zeroed host memory that backs a segment.
pub struct Buffer {
    base: u64,
    size: u64,
    segment: u64,
    mapped: bool,
}

impl Buffer {
    pub fn new(segment: u64, size: u64) -> Option<Buffer> {
        // SAFETY: plain allocation.
        let base = unsafe { libc::calloc(size.max(1) as usize, 1) } as u64;
        (base != 0).then(|| Buffer { base, size, segment, mapped: false })
    }

    /// A buffer whose host address is its device address. `None` if something else lives there.
    pub fn at_device_address(segment: u64, size: u64) -> Option<Buffer> {
        let base = map(segment << 32, size.max(1) as usize, libc::MAP_FIXED_NOREPLACE)? as u64;
        Some(Buffer { base, size, segment, mapped: true }).filter(|_| base == segment << 32)
    }

    /// Makes this buffer the contents of its segment.
    pub fn show(&self) {
        set_segment(self.segment, self.base, self.size);
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if TABLE[self.segment as usize].base.load(Relaxed) == self.base {
            set_segment(self.segment, 0, 0);
        }
        // SAFETY: the buffer owns the memory, and the table has stopped pointing to it.
        unsafe {
            if self.mapped {
                libc::munmap(self.base as *mut c_void, self.size.max(1) as usize);
            } else {
                libc::free(self.base as *mut c_void);
            }
        }
    }
}

/// A compiled kernel and its arguments: where they are for the host, and for the device.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    code: Option<unsafe extern "C" fn(usize, u64)>,
    host_arguments: usize,
    device_arguments: u64,
}

impl Entry {
    /// # Safety
    /// `code` must be an entry point that `lower` made, and `arguments` the device address of that kernel's packed
    /// arguments. Both must stay valid for as long as a fiber that was given the result is resumed.
    pub unsafe fn new(code: usize, arguments: u64) -> Entry {
        let host_arguments = host_address(arguments, 0).expect("the arguments are allocated") as usize;
        // SAFETY: the caller's promise; an entry point has this signature.
        let code = unsafe { std::mem::transmute::<usize, Option<unsafe extern "C" fn(usize, u64)>>(code) };
        Entry { code, host_arguments, device_arguments: arguments }
    }
}

/// One mapping for each thread, never unmapped: a guard page, the host stack growing down from `top`, and the
/// thread's local memory growing up from it. The two hot ends share a page.
#[derive(Clone, Copy)]
struct FiberStack {
    start: usize,
    top: usize,
}

const PAGE: usize = 4096;
const HOST_STACK: usize = 1 << 20;
/// Room kept for one large frame and for the emulator's own calls.
const HOST_STACK_RESERVE: usize = 384 << 10;

// SAFETY: the mapping is never unmapped, starts with a guard page, and both ends are aligned to 64 bytes.
unsafe impl Stack for FiberStack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.top).expect("a mapping is never at zero")
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.start).expect("a mapping is never at zero")
    }
}

/// Null unless a fiber is running.
pub static CURRENT: AtomicPtr<Thread> = AtomicPtr::new(null_mut());

/// The GPU thread that is running. Only for functions that device code calls: it panics if there is none.
#[inline]
pub fn current() -> &'static Thread {
    // SAFETY: `Fiber::resume` stores only null and leaked threads.
    unsafe { CURRENT.load(Relaxed).as_ref() }.expect("device code is running")
}

/// The machine, without the cost of locking it again. Only for functions that device code calls.
#[inline]
pub(super) fn current_machine() -> &'static Machine {
    // SAFETY: device code runs only on the host thread that holds the lock, which gives out only shared references.
    unsafe { &*MACHINE.data_ptr() }
}

/// Hands control to the scheduler. Only for functions that device code calls, and with nothing to drop in their frames.
#[inline(always)]
pub fn suspend(event: Event) {
    // SAFETY: the running fiber stored its own yielder, which lives at the base of its stack, when it started.
    unsafe { &*(current().yielder.get() as *const Yielder<(), Event>) }.suspend(event);
}

/// Folds the current thread's live host stack and local memory. Only for functions that device code calls.
#[inline(always)]
pub fn hash_stacks(mix: fn(u64, u64) -> u64) -> u64 {
    let bottom: u64;
    // SAFETY: only reads the stack pointer.
    unsafe { std::arch::asm!("mov {}, rsp", out(reg) bottom, options(nomem, nostack)) };
    let end = TABLE[LOCAL as usize].base.load(Relaxed) + current().stack_pointer.get();
    // SAFETY: the two are adjacent parts of the fiber's mapping, and the reads are aligned.
    let word = |address| unsafe { (address as *const u64).read_volatile() };
    (bottom..end).step_by(8).map(word).fold(0, mix)
}

/// Calls a function that switches fibers, from optimised code, with jumps in place of `call` and `ret`. A return
/// address that is pushed on one side of a switch and popped on the other is always mispredicted, and those two misses
/// cost more than all the rest of a switch.
///
/// The function is in `rax` and ends in [`leap_back`]. Its sixth argument is the frame to go back to.
pub const LEAP: &str = "leaq -128(%rsp), %rsp; pushq %rbp; leaq 1f(%rip), %r9; pushq %r9; movq %rsp, %r9; \
    andq $$-16, %rsp; pushq %r9; jmpq *%rax; 1: popq %rbp; leaq 128(%rsp), %rsp";

/// A stack pointer saved by [`LEAP`], which is the only maker of one.
#[repr(transparent)]
pub struct Frame(usize);

/// Only for a function that [`LEAP`] entered, and with nothing to drop.
#[inline(always)]
pub fn leap_back(frame: Frame, result: u64) -> ! {
    // SAFETY: the frame holds the address to go on at, and the code there expects no register but `rsp` and `rax`.
    unsafe {
        std::arch::asm!("mov rsp, {}", "pop rcx", "jmp rcx", in(reg) frame.0, in("rax") result, options(noreturn))
    }
}

pub struct Fiber {
    coroutine: Coroutine<(), Event, (), FiberStack>,
    stack: FiberStack,
    pub thread: &'static Thread,
}

// SAFETY: a fiber changes host threads only between kernels, when its stack holds nothing thread-local, and its
// `Thread` is touched only under the machine's lock.
unsafe impl Send for Fiber {}

impl Fiber {
    pub fn new() -> Option<Fiber> {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let start = map(0, HOST_STACK + LOCAL_SIZE as usize + PAGE, 0)?;
        // SAFETY: the first page of the mapping just made.
        if unsafe { libc::mprotect(start, PAGE, libc::PROT_NONE) } != 0 {
            return None;
        }
        // Stagger the stacks, or every thread of a warp competes for the same cache sets.
        let stagger = MADE.fetch_add(1, Relaxed) as usize * 448 % PAGE;
        let stack = FiberStack { start: start as usize, top: start as usize + HOST_STACK + stagger };
        let thread = Box::leak(Box::new(Thread::new(stack.top as u64, stack.start + HOST_STACK_RESERVE)));
        Some(Fiber { coroutine: Coroutine::with_stack(stack, run_kernels), stack, thread })
    }

    #[inline(always)]
    pub fn resume(&mut self) -> Event {
        CURRENT.store(ptr::from_ref(self.thread).cast_mut(), Relaxed);
        set_segment(LOCAL, self.stack.top as u64, LOCAL_SIZE);
        let result = self.coroutine.resume(());
        CURRENT.store(null_mut(), Relaxed);
        match result {
            CoroutineResult::Yield(event) => event,
            CoroutineResult::Return(()) => unreachable!("a fiber runs kernels for ever"),
        }
    }

    /// Abandons the kernel that the fiber is in the middle of.
    pub fn reset(&mut self) {
        // SAFETY: compiled code has no destructors, and `suspend` is called with nothing to drop.
        unsafe { self.coroutine.force_reset() };
        self.coroutine = Coroutine::with_stack(self.stack, run_kernels);
    }
}

impl Drop for Fiber {
    fn drop(&mut self) {
        // SAFETY: as in `reset`.
        unsafe { self.coroutine.force_reset() };
    }
}

fn run_kernels(yielder: &Yielder<(), Event>, (): ()) {
    let thread = current();
    thread.yielder.set(ptr::from_ref(yielder) as usize);
    loop {
        let entry = thread.entry.get();
        let kernel = entry.code.expect("a fiber is given a kernel before it is resumed");
        // SAFETY: the promise of `Entry::new`. The code checks every access against the segment table.
        unsafe { kernel(entry.host_arguments, entry.device_arguments) };
        yielder.suspend(Event::Exit);
    }
}

pub enum Argument<'a> {
    Integer(u64),
    Real(f64),
    Text(&'a CStr),
}

/// Whether the text is one directive that takes exactly this argument.
fn takes(directive: &[u8], argument: &Argument) -> bool {
    let Some(rest) = directive.strip_prefix(b"%") else { return false };
    let flags = rest.iter().take_while(|byte| b"-+ #0123456789.".contains(byte)).count();
    match (argument, &rest[flags..]) {
        (Argument::Integer(_), b"c" | b"p") | (Argument::Text(_), b"s") => true,
        (Argument::Integer(_), [length @ .., letter]) => {
            matches!(length, b"" | b"h" | b"hh" | b"ll") && b"diuoxX".contains(letter)
        }
        (Argument::Real(_), [letter]) => b"eEfFgGaA".contains(letter),
        _ => false,
    }
}

/// Formats with C's `snprintf`. Panics unless `conversion` is one directive, which takes `argument`.
pub fn format_one(conversion: &CStr, argument: &Argument) -> Vec<u8> {
    assert!(takes(conversion.to_bytes(), argument), "{conversion:?} does not fit its argument");
    // SAFETY: the directive matches the argument, and `snprintf` writes at most `size` bytes.
    let print = |to: *mut u8, size: usize| unsafe {
        match *argument {
            Argument::Integer(value) => libc::snprintf(to.cast(), size, conversion.as_ptr(), value),
            Argument::Real(value) => libc::snprintf(to.cast(), size, conversion.as_ptr(), value),
            Argument::Text(value) => libc::snprintf(to.cast(), size, conversion.as_ptr(), value.as_ptr()),
        }
    };
    let mut text = vec![0; print(null_mut(), 0).max(0) as usize + 1];
    print(text.as_mut_ptr(), text.len());
    text.pop();
    text
}

/// Writes through the program's own `stdout`, so that host and device output stay in order.
pub fn print(text: &[u8]) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    // SAFETY: `stdout` is the C library's stream, and `text` is valid for its length.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directive_must_take_exactly_its_argument() {
        let number = Argument::Integer(1);
        assert!(takes(b"%-08llx", &number) && takes(b"%.3s", &Argument::Text(c"text")));
        for directive in ["%s", "%n", "%d%d", "%*d", "%2$d", "%f", "%lc", "%", "d"] {
            assert!(!takes(directive.as_bytes(), &number), "{directive}");
        }
    }

    #[test]
    #[should_panic(expected = "device code is running")]
    fn there_is_no_current_thread_outside_a_kernel() {
        current();
    }
}
