//! The CUDA runtime API that ordinary programs use, and the entry points that clang's generated code calls.
//!
//! NVIDIA's runtime needs undocumented tables from the driver, so it cannot run on top of the emulator.

use super::driver::STREAMS;
use super::{End, In, Out, copy, fill, pack_arguments, set_text};
use crate::device::{self, EVENTS, Handles, Outcome};
use crate::error::Status;
use crate::machine::memory::Origin;
use crate::program::{Function, Program, Shape};
use crate::report;
use cudarc::driver::sys::{CUdevice_attribute, CUdevice_attribute_enum::*};
use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::sync::{Arc, OnceLock};

/// A registered fatbin. It is compiled when it is first used.
struct Binary {
    image: Outcome<Vec<u8>>,
    program: OnceLock<Outcome<Arc<Program>>>,
}

static BINARIES: Handles<Arc<Binary>> = Handles::new();
/// For the host address of each kernel and variable, its binary and its name there.
static SYMBOLS: Handles<(usize, String)> = Handles::new();

#[derive(Clone, Copy)]
#[repr(C)]
struct Dim3([u32; 3]);

/// Grid, block, dynamic shared memory and stream.
type Configuration = (Dim3, Dim3, usize, usize);

thread_local! {
    static LAST_ERROR: Cell<i32> = const { Cell::new(0) };
    /// Never dropped, because the destructors of static objects may still launch kernels.
    static CONFIGURATIONS: RefCell<ManuallyDrop<Vec<Configuration>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

fn remember(outcome: Outcome) -> i32 {
    outcome.inspect_err(|status| LAST_ERROR.set(status.0)).err().map_or(0, |status| status.0)
}

fn symbol(address: usize, unknown: Status) -> Outcome<(Arc<Program>, String)> {
    let (binary, name) = SYMBOLS.get(address).map_err(|_| unknown)?;
    let binary = BINARIES.get(binary)?;
    let program = binary.program.get_or_init(|| device::load(binary.image.as_ref().map_err(|status| *status)?));
    Ok((program.clone()?, name))
}

fn function(address: usize) -> Outcome<Function> {
    let (program, name) = symbol(address, Status::INVALID_DEVICE_FUNCTION)?;
    program.function(&name).ok_or(Status::INVALID_DEVICE_FUNCTION)
}

/// The device address and size of a variable.
fn variable(address: usize) -> Outcome<(u64, u64)> {
    let (program, name) = symbol(address, Status::INVALID_SYMBOL)?;
    program.variable(&name).map(|variable| (variable.address, variable.size)).ok_or(Status::INVALID_SYMBOL)
}

fn inside_variable(address: usize, offset: u64) -> Outcome<End> {
    let (start, size) = variable(address)?;
    if offset <= size { Ok(End::Device(start + offset)) } else { Err(Status::INVALID_VALUE) }
}

fn describe(status: i32, part: usize) -> *const u8 {
    Status(status).describe().map_or("unrecognized error code\0", |parts| parts[part]).as_ptr()
}

/// Fills the fields of CUDA 12's `cudaDeviceProp` that have an attribute, by their offsets.
fn properties(out: &Out<u8>) -> Outcome {
    const SIZE: usize = 1032;
    const TOTAL_MEMORY: usize = 288;
    const INTS: [(usize, CUdevice_attribute); 23] = [
        (304, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
        (308, CU_DEVICE_ATTRIBUTE_WARP_SIZE),
        (320, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        (324, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
        (328, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
        (332, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z),
        (336, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
        (340, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
        (344, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z),
        (348, CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
        (360, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
        (364, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
        (388, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        (400, CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY),
        (576, CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS),
        (604, CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING),
        (608, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
        (612, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
        (616, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
        (624, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
        (648, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
        (652, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY),
        (712, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
    ];
    const SIZES: [(usize, CUdevice_attribute); 6] = [
        (296, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
        (312, CU_DEVICE_ATTRIBUTE_MAX_PITCH),
        (352, CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY),
        (368, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT),
        (640, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
        (696, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
    ];
    let mut bytes = [0; SIZE];
    bytes[TOTAL_MEMORY..][..8].copy_from_slice(&device::MEMORY_SIZE.to_le_bytes());
    // Sizes are wider, but their values fit in the low half.
    for (offset, attribute) in INTS.into_iter().chain(SIZES) {
        bytes[offset..][..4].copy_from_slice(&device::attribute(attribute as i32)?.to_le_bytes());
    }
    bytes.into_iter().enumerate().try_for_each(|(index, byte)| out.set_at(index, byte))?;
    set_text(out, 256, device::NAME)
}

/// `wrapper` holds a magic number and a version, then the fatbin's address.
#[unsafe(no_mangle)]
extern "C" fn __cudaRegisterFatBinary(wrapper: In<In<u8>>) -> usize {
    let image = wrapper.get(1).and_then(In::image).map(<[u8]>::to_vec);
    BINARIES.add(Arc::new(Binary { image, program: OnceLock::new() }))
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetLastError() -> i32 {
    device::healthy().err().map_or(LAST_ERROR.take(), |status| status.0)
}

#[unsafe(no_mangle)]
extern "C" fn cudaPeekAtLastError() -> i32 {
    device::healthy().err().map_or(LAST_ERROR.get(), |status| status.0)
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorName(status: i32) -> *const u8 {
    describe(status, 1)
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorString(status: i32) -> *const u8 {
    describe(status, 2)
}

export! { remember;
    // The process is ending when a binary is unregistered, so its code is left for the system to free.
    fn __cudaRegisterFatBinaryEnd | __cudaUnregisterFatBinary(_: usize) { Ok(()) }
    fn __cudaRegisterFunction | __cudaRegisterVar(binary: usize, host: usize, _: usize, name: In<u8>) {
        SYMBOLS.set(host, (binary, name.name()?));
        Ok(())
    }
    fn __cudaRegisterManagedVar | __cudaRegisterSurface | __cudaRegisterTexture() {
        Err(report::unsupported("the emulator does not have managed variables, surfaces or textures"))
    }
    fn __cudaPushCallConfiguration(grid: Dim3, block: Dim3, shared: usize, stream: usize) {
        CONFIGURATIONS.with_borrow_mut(|stack| stack.push((grid, block, shared, stream)));
        Ok(())
    }
    fn __cudaPopCallConfiguration(grid: Out<Dim3>, block: Out<Dim3>, shared: Out<usize>, stream: Out<usize>) {
        let top = CONFIGURATIONS.with_borrow_mut(|stack| stack.pop()).ok_or(Status::INVALID_CONFIGURATION)?;
        grid.set(top.0).and(block.set(top.1)).and(shared.set(top.2)).and(stream.set(top.3))
    }
    fn cudaLaunchKernel(kernel: usize, grid: Dim3, block: Dim3, pointers: In<In<u8>>, shared: usize, _: usize) {
        let function = function(kernel)?;
        let shape = Shape { grid: grid.0, block: block.0, dynamic_shared_size: shared.try_into().unwrap_or(u32::MAX) };
        device::launch(&function, shape, &pack_arguments(&function, pointers)?).map_err(|status| {
            if status == Status::INVALID_VALUE && shared == 0 { Status::INVALID_CONFIGURATION } else { status }
        })
    }
    fn cudaLaunchHostFunc(_: usize, function: extern "C" fn(usize), data: usize) { device::healthy().map(|()| function(data)) }
    fn cudaFuncSetAttribute(kernel: usize, attribute: i32, value: i32) {
        device::set_function_attribute(&function(kernel)?, attribute, value)
    }
    fn cudaFuncSetCacheConfig(kernel: usize, _: i32) { function(kernel).map(drop) }
    fn cudaOccupancyMaxActiveBlocksPerMultiprocessor | cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        blocks: Out<i32>, kernel: usize, threads: i32, shared: usize,
    ) {
        blocks.set(device::occupancy(&function(kernel)?, threads, shared)?)
    }

    fn cudaDriverGetVersion | cudaRuntimeGetVersion(version: Out<i32>) { version.set(device::VERSION) }
    fn cudaGetDeviceCount(count: Out<i32>) { count.set(1) }
    fn cudaGetDevice(device: Out<i32>) { device.set(0) }
    fn cudaSetDevice(ordinal: i32) { device::check_ordinal(ordinal) }
    fn cudaSetDeviceFlags | cudaDeviceSetCacheConfig(_: u32) { Ok(()) }
    fn cudaDeviceGetAttribute(value: Out<i32>, attribute: i32, ordinal: i32) {
        device::check_ordinal(ordinal).and_then(|()| value.set(device::attribute(attribute)?))
    }
    fn cudaGetDeviceProperties_v2(out: Out<u8>, ordinal: i32) { device::check_ordinal(ordinal).and_then(|()| properties(&out)) }
    fn cudaDeviceGetLimit(value: Out<u64>, limit: i32) { value.set(device::limit(limit)?) }
    fn cudaDeviceSetLimit(limit: i32, value: u64) { device::set_limit(limit, value) }
    fn cudaDeviceSynchronize | cudaThreadSynchronize() { device::healthy() }
    fn cudaDeviceReset() {
        device::reset();
        BINARIES.replace_all(|binary| Arc::new(Binary { image: binary.image.clone(), program: OnceLock::new() }));
        LAST_ERROR.take();
        Ok(())
    }

    fn cudaMalloc | cudaMallocAsync(address: Out<u64>, size: usize) {
        address.set(if size == 0 { 0 } else { device::allocate(size, Origin::Device)? })
    }
    fn cudaMallocManaged(address: Out<u64>, size: usize, _: u32) { address.set(device::allocate(size, Origin::Managed)?) }
    fn cudaMallocHost | cudaHostAlloc(address: Out<u64>, size: usize) { address.set(device::allocate(size, Origin::Pinned)?) }
    fn cudaHostGetDevicePointer(address: Out<u64>, host: u64, _: u32) { address.set(host) }
    fn cudaFree | cudaFreeAsync(address: u64) { device::free(address, false) }
    fn cudaFreeHost(address: u64) { device::free(address, true) }
    fn cudaMemGetInfo(free: Out<usize>, total: Out<usize>) { free.set(device::free_memory()).and(total.set(device::MEMORY_SIZE)) }
    fn cudaMemPrefetchAsync | cudaMemAdvise() { device::healthy() }
    fn cudaMemset | cudaMemsetAsync(to: u64, value: i32, size: usize) { fill(to, &[value as u8], size) }
    fn cudaMemcpy | cudaMemcpyAsync(to: u64, from: u64, size: usize, direction: i32) {
        match direction {
            1 => copy(End::Device(to), End::Host(from), size),
            2 => copy(End::Host(to), End::Device(from), size),
            3 => copy(End::Device(to), End::Device(from), size),
            _ => copy(End::Either(to), End::Either(from), size),
        }
    }
    fn cudaMemcpyToSymbol | cudaMemcpyToSymbolAsync(symbol: usize, from: u64, size: usize, offset: u64) {
        copy(inside_variable(symbol, offset)?, End::Either(from), size)
    }
    fn cudaMemcpyFromSymbol | cudaMemcpyFromSymbolAsync(to: u64, symbol: usize, size: usize, offset: u64) {
        copy(End::Either(to), inside_variable(symbol, offset)?, size)
    }
    fn cudaGetSymbolAddress(address: Out<u64>, symbol: usize) { address.set(variable(symbol)?.0) }
    fn cudaGetSymbolSize(size: Out<u64>, symbol: usize) { size.set(variable(symbol)?.1) }

    fn cudaStreamCreate | cudaStreamCreateWithFlags | cudaStreamCreateWithPriority(stream: Out<usize>) {
        stream.set(STREAMS.add(()))
    }
    fn cudaStreamDestroy(stream: usize) { STREAMS.remove(stream) }
    fn cudaStreamSynchronize | cudaStreamQuery | cudaStreamWaitEvent(_: usize) { device::healthy() }
    fn cudaEventCreate | cudaEventCreateWithFlags(event: Out<usize>) { event.set(EVENTS.add(None)) }
    fn cudaEventDestroy(event: usize) { EVENTS.remove(event).map(drop) }
    fn cudaEventRecord(event: usize, _: usize) { device::record_event(event) }
    fn cudaEventSynchronize | cudaEventQuery(event: usize) { EVENTS.get(event).and(device::healthy()) }
    fn cudaEventElapsedTime(time: Out<f32>, start: usize, end: usize) { time.set(device::elapsed_milliseconds(start, end)?) }
}
