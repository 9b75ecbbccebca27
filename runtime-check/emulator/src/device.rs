//! The device as both CUDA APIs see it: its limits, its handles, and the checks on each request.

use crate::error::{Kind, Status, Stop};
use crate::lower::layout::Kernel;
use crate::machine::memory::{LARGEST, Origin};
use crate::machine::{self, grid::MOST_RESIDENT_THREADS};
use crate::program::{Function, PORTABLE_SHARED, Program, Shape};
use crate::{report, settings};
use cudarc::driver::sys::{CUdevice_attribute_enum::*, CUfunction_attribute_enum::*, CUlimit_enum::*};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

pub type Outcome<T = ()> = Result<T, Status>;

pub const NAME: &str = "Warpfold CPU emulator";
pub const VERSION: i32 = 12040;
pub const MEMORY_SIZE: usize = 16 << 30;
const MOST_SHARED: u32 = 227 << 10;
const THREADS_PER_MULTIPROCESSOR: u32 = 2048;

/// The opaque values that stand for objects. They start above the few that CUDA reserves.
pub struct Handles<T>(Mutex<BTreeMap<usize, T>>);

impl<T: Clone> Handles<T> {
    pub const fn new() -> Handles<T> {
        Handles(Mutex::new(BTreeMap::new()))
    }

    pub fn add(&self, value: T) -> usize {
        static NEXT: AtomicU64 = AtomicU64::new(0x100);
        let handle = NEXT.fetch_add(16, Relaxed) as usize;
        self.set(handle, value);
        handle
    }

    pub fn set(&self, handle: usize, value: T) {
        self.0.lock().insert(handle, value);
    }

    pub fn get(&self, handle: usize) -> Outcome<T> {
        self.0.lock().get(&handle).cloned().ok_or(Status::INVALID_HANDLE)
    }

    pub fn replace_all(&self, replace: impl Fn(&T) -> T) {
        self.0.lock().values_mut().for_each(|value| *value = replace(value));
    }

    pub fn remove(&self, handle: usize) -> Outcome<T> {
        self.0.lock().remove(&handle).ok_or(Status::INVALID_HANDLE)
    }
}

/// When each event was last recorded.
pub static EVENTS: Handles<Option<Instant>> = Handles::new();
static FAULT: AtomicI32 = AtomicI32::new(0);

/// Fails once a kernel has faulted, as every later call on a real context does.
pub fn healthy() -> Outcome {
    match FAULT.load(Relaxed) {
        0 => Ok(()),
        code => Err(Status(code)),
    }
}

/// Frees everything that the program allocated, and forgets a fault.
pub fn reset() {
    machine::lock().memory.borrow_mut().free_all(|origin| !matches!(origin, Origin::Variable(_) | Origin::Arguments));
    FAULT.store(0, Relaxed);
}

pub fn free_memory() -> usize {
    MEMORY_SIZE.saturating_sub(machine::lock().memory.borrow().device_used as usize)
}

pub fn check_settings() -> Outcome {
    settings::get().problem.as_ref().map_or(Ok(()), |problem| Err(report::unsupported(problem)))
}

pub fn check_ordinal(ordinal: i32) -> Outcome {
    if ordinal == 0 { Ok(()) } else { Err(Status::INVALID_DEVICE) }
}

/// A `CUdevice_attribute`. Those not listed are optional features that the device lacks.
pub fn attribute(number: i32) -> Outcome<i32> {
    let values = [
        (CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024),
        (CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024),
        (CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024),
        (CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64),
        (CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, i32::MAX),
        (CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535),
        (CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535),
        (CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, PORTABLE_SHARED as i32),
        (CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 65536),
        (CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32),
        (CU_DEVICE_ATTRIBUTE_MAX_PITCH, i32::MAX),
        (CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 65536),
        (CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1_000_000),
        (CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, 512),
        (CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, settings::get().multiprocessors as i32),
        (CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 1),
        (CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS, 1),
        (CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 1_000_000),
        (CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 64),
        (CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 1 << 20),
        (CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, THREADS_PER_MULTIPROCESSOR as i32),
        (CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 1),
        (CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9),
        (CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 228 << 10),
        (CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 65536),
        (CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 1),
        (CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, MOST_SHARED as i32),
        (CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 32),
    ];
    match values.into_iter().find(|&(attribute, _)| attribute as i32 == number) {
        Some((_, value)) => Ok(value),
        None if (1..=CU_DEVICE_ATTRIBUTE_MAX as i32).contains(&number) => Ok(0),
        None => Err(Status::INVALID_VALUE),
    }
}

const STACK_LIMIT: i32 = CU_LIMIT_STACK_SIZE as i32;
const PRINTF_LIMIT: i32 = CU_LIMIT_PRINTF_FIFO_SIZE as i32;
const HEAP_LIMIT: i32 = CU_LIMIT_MALLOC_HEAP_SIZE as i32;

static PRINTF_SIZE: AtomicU64 = AtomicU64::new(1 << 20);

/// A `CUlimit`. The size of `printf`'s buffer has no effect.
pub fn limit(number: i32) -> Outcome<u64> {
    match number {
        STACK_LIMIT => Ok(machine::lock().memory.borrow().stack_limit),
        PRINTF_LIMIT => Ok(PRINTF_SIZE.load(Relaxed)),
        HEAP_LIMIT => Ok(machine::lock().memory.borrow().heap_limit),
        _ => Err(report::unsupported(format!("the emulator does not have context limit {number}"))),
    }
}

pub fn set_limit(number: i32, value: u64) -> Outcome {
    match number {
        STACK_LIMIT => machine::lock().memory.borrow_mut().stack_limit = value,
        PRINTF_LIMIT => PRINTF_SIZE.store(value, Relaxed),
        HEAP_LIMIT => machine::lock().memory.borrow_mut().heap_limit = value,
        _ => return limit(number).map(drop),
    }
    Ok(())
}

pub fn allocate(size: usize, origin: Origin) -> Outcome<u64> {
    healthy()?;
    if size as u64 > LARGEST && size <= MEMORY_SIZE {
        return Err(report::unsupported(format!("an allocation of {size} bytes; the emulator's largest is {LARGEST}")));
    }
    machine::lock().memory.borrow_mut().allocate(size as u64, origin).ok_or(Status::OUT_OF_MEMORY)
}

/// Frees what the host allocated: pinned memory, or else device and managed memory.
pub fn free(address: u64, pinned: bool) -> Outcome {
    let may_free = |origin: &Origin| {
        if pinned { *origin == Origin::Pinned } else { matches!(origin, Origin::Device | Origin::Managed) }
    };
    if address != 0 {
        machine::lock().memory.borrow_mut().free(address, may_free).map_err(|_| Status::INVALID_VALUE)?;
    }
    healthy()
}

pub fn load(image: &[u8]) -> Outcome<Arc<Program>> {
    check_settings()?;
    Program::load(image).map(Arc::new).map_err(|stop| report::stop(&stop))
}

/// A `CUfunction_attribute`.
pub fn function_attribute(function: &Function, number: i32) -> Outcome<i32> {
    let values = [
        (CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function.kernel().most_threads),
        (CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function.kernel().static_shared_size()),
        // Few enough that they never limit a launch.
        (CU_FUNC_ATTRIBUTE_NUM_REGS, 32),
        (CU_FUNC_ATTRIBUTE_PTX_VERSION, 90),
        (CU_FUNC_ATTRIBUTE_BINARY_VERSION, 90),
        (CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function.dynamic_shared_limit().load(Relaxed)),
    ];
    match values.into_iter().find(|&(attribute, _)| attribute as i32 == number) {
        Some((_, value)) => Ok(value as i32),
        None if (0..CU_FUNC_ATTRIBUTE_MAX as i32).contains(&number) => Ok(0),
        None => Err(Status::INVALID_VALUE),
    }
}

pub fn set_function_attribute(function: &Function, number: i32, value: i32) -> Outcome {
    const DYNAMIC_SHARED: i32 = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES as i32;
    const CARVEOUT: i32 = CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT as i32;
    match (number, u32::try_from(value)) {
        (DYNAMIC_SHARED, Ok(size)) if size.saturating_add(function.kernel().static_shared_size()) <= MOST_SHARED => {
            function.dynamic_shared_limit().store(size, Relaxed);
            Ok(())
        }
        (CARVEOUT, _) => Ok(()),
        _ => Err(Status::INVALID_VALUE),
    }
}

/// Blocks on a multiprocessor, but no more than the emulator can keep resident on all of them.
pub fn occupancy(function: &Function, threads: i32, dynamic_shared_size: usize) -> Outcome<i32> {
    let threads = u32::try_from(threads).ok().filter(|&threads| threads > 0).ok_or(Status::INVALID_VALUE)?;
    if threads > function.kernel().most_threads {
        return Ok(0);
    }
    let room = THREADS_PER_MULTIPROCESSOR.min(MOST_RESIDENT_THREADS as u32 / settings::get().multiprocessors);
    let shared = dynamic_shared_size.saturating_add(function.kernel().static_shared_size() as usize + 1024);
    Ok((room / threads.next_multiple_of(32)).clamp(1, 32).min(((228 << 10) / shared) as u32) as i32)
}

/// Runs the kernel now. A fault is kept for the next call that would wait for the kernel.
pub fn launch(function: &Function, shape: Shape, arguments: &[u8]) -> Outcome {
    healthy()?;
    check_shape(function, shape)
        .and(check_shared_memory(function, shape.dynamic_shared_size))
        .map_err(|stop| report::stop(&stop))?;
    report::launch(&function.kernel().name, shape.grid, shape.block);
    if let Err(stop) = function.run(shape, arguments) {
        poison(&stop);
    }
    Ok(())
}

fn check_shape(function: &Function, Shape { grid, block, .. }: Shape) -> Result<(), Stop> {
    let within =
        |sizes: [u32; 3], limits: [u32; 3]| sizes.iter().zip(limits).all(|(size, limit)| (1..=limit).contains(size));
    let Kernel { name, most_threads, .. } = function.kernel();
    if within(grid, [i32::MAX as u32, 65535, 65535])
        && within(block, [1024, 1024, 64])
        && block.iter().product::<u32>() <= *most_threads
    {
        return Ok(());
    }
    let refused =
        format!("a GPU refuses {grid:?} blocks of {block:?} threads, of which {most_threads} may share a block");
    Err(Stop::new(Kind::LaunchShape, format!("{refused}; kernel {}", llvm::demangle(name))))
}

/// A refusal leaves the context usable, as on a GPU.
fn check_shared_memory(function: &Function, dynamic: u32) -> Result<(), Stop> {
    let (fixed, allowed) = (function.kernel().static_shared_size(), function.dynamic_shared_limit().load(Relaxed));
    let excess = if fixed > PORTABLE_SHARED {
        format!("{fixed} bytes of static shared memory, above the portable {PORTABLE_SHARED}")
    } else if dynamic > allowed {
        let limit = fixed + allowed;
        format!("{fixed} bytes of static and {dynamic} of dynamic shared memory, above the kernel's limit of {limit}")
    } else {
        return Ok(());
    };
    Err(Stop::new(Kind::SharedLimit, format!("{excess}; kernel {}", llvm::demangle(&function.kernel().name))))
}

fn poison(stop: &Stop) {
    let status = report::stop(stop);
    if stop.kind == Kind::Unsupported || healthy().is_ok() {
        FAULT.store(status.0, Relaxed);
    }
}

pub fn record_event(event: usize) -> Outcome {
    EVENTS.get(event).map(|_| EVENTS.set(event, Some(Instant::now())))
}

pub fn elapsed_milliseconds(start: usize, end: usize) -> Outcome<f32> {
    let (start, end) = EVENTS.get(start)?.zip(EVENTS.get(end)?).ok_or(Status::INVALID_HANDLE)?;
    Ok((end.saturating_duration_since(start).as_secs_f32() - start.saturating_duration_since(end).as_secs_f32()) * 1e3)
}
