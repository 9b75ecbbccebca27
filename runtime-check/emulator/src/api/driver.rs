//! The CUDA driver API, as far as libomptarget and cudarc use it.

use super::{End, In, Out, copy, fill, pack_arguments, set_text};
use crate::device::{self, EVENTS, Handles, Outcome};
use crate::error::Status;
use crate::machine::{self, memory::Origin, raw};
use crate::program::{Function, Program, Shape};
use crate::{report, settings};
use cudarc::driver::sys::{CUmemorytype, CUpointer_attribute_enum::*};
use std::cell::Cell;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const CONTEXT: usize = 0x10;
/// They say how the host waits, which it never does here.
static FLAGS: AtomicU32 = AtomicU32::new(0);
/// The primary context is active while it is retained.
static RETAINS: AtomicU32 = AtomicU32::new(0);
static MODULES: Handles<(Arc<Program>, Vec<usize>)> = Handles::new();
static FUNCTIONS: Handles<Function> = Handles::new();
pub(super) static STREAMS: Handles<()> = Handles::new();

thread_local! {
    static CURRENT_CONTEXT: Cell<usize> = const { Cell::new(0) };
}

fn code(outcome: Outcome) -> i32 {
    outcome.err().map_or(0, |status| status.0)
}

fn set_flags(flags: u32) -> Outcome {
    FLAGS.store(flags, Relaxed);
    Ok(())
}

fn retain(context: &Out<usize>) -> Outcome {
    context.set(CONTEXT)?;
    RETAINS.fetch_add(1, Relaxed);
    Ok(())
}

fn release() -> Outcome {
    RETAINS.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1)).map(drop).map_err(|_| Status::INVALID_CONTEXT)
}

/// A `CUpointer_attribute`. Some are 32 bits wide and some 64.
fn pointer_attribute(value: &Out<u64>, attribute: i32, address: u64) -> Outcome {
    let machine = machine::lock();
    let origin =
        raw::host_address(address, 1).and(machine.memory.borrow_mut().origin(address)).ok_or(Status::INVALID_VALUE)?;
    let narrow = Out(value.0.cast::<u32>());
    let known = [
        CU_POINTER_ATTRIBUTE_CONTEXT,
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
        CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CU_POINTER_ATTRIBUTE_HOST_POINTER,
        CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
    ];
    match known.into_iter().find(|&known| known as i32 == attribute) {
        Some(CU_POINTER_ATTRIBUTE_CONTEXT) => value.set(CONTEXT as u64),
        Some(CU_POINTER_ATTRIBUTE_MEMORY_TYPE) if origin == Origin::Pinned => {
            narrow.set(CUmemorytype::CU_MEMORYTYPE_HOST as u32)
        }
        Some(CU_POINTER_ATTRIBUTE_MEMORY_TYPE) => narrow.set(CUmemorytype::CU_MEMORYTYPE_DEVICE as u32),
        Some(CU_POINTER_ATTRIBUTE_DEVICE_POINTER) => value.set(address),
        Some(CU_POINTER_ATTRIBUTE_HOST_POINTER) if matches!(origin, Origin::Pinned | Origin::Managed) => {
            value.set(address)
        }
        Some(CU_POINTER_ATTRIBUTE_HOST_POINTER) => Err(Status::INVALID_VALUE),
        Some(CU_POINTER_ATTRIBUTE_IS_MANAGED) => narrow.set((origin == Origin::Managed).into()),
        Some(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) => narrow.set(0),
        _ => Err(report::unsupported(format!("the emulator does not have pointer attribute {attribute}"))),
    }
}

fn load(module: &Out<usize>, image: &[u8]) -> Outcome {
    module.set(MODULES.add((device::load(image)?, Vec::new())))
}

fn describe(status: i32, part: usize, text: &Out<*const u8>) -> Outcome {
    text.set(Status(status).describe().ok_or(Status::INVALID_VALUE)?[part].as_ptr())
}

/// The `extra` form of arguments: pairs of key and value that give one packed buffer and its size.
fn packed_arguments(function: &Function, extra: In<usize>) -> Outcome<Vec<u8>> {
    let (mut buffer, mut size) = (0, 0);
    for index in (0..).step_by(2) {
        match extra.get(index)? {
            0 => break,
            1 => buffer = extra.get(index + 1)?,
            2 => size = In(extra.get(index + 1)? as *const usize).get(0)?,
            _ => return Err(Status::INVALID_VALUE),
        }
    }
    match function.kernel().parameters.last().map(|last| (last.offset + last.size) as usize) {
        None => Ok(Vec::new()),
        Some(needed) if needed <= size => Ok(In(buffer as *const u8).bytes(needed)?.to_vec()),
        Some(_) => Err(Status::INVALID_VALUE),
    }
}

fn launch(function: usize, shape: Shape, pointers: In<In<u8>>, extra: In<usize>) -> Outcome {
    let function = FUNCTIONS.get(function)?;
    let arguments =
        if extra.0.is_null() { pack_arguments(&function, pointers) } else { packed_arguments(&function, extra) };
    device::launch(&function, shape, &arguments?)
}

export! { code;
    fn cuInit(_: u32) { device::check_settings() }
    fn cuDriverGetVersion(version: Out<i32>) { version.set(device::VERSION) }
    fn cuGetErrorName(status: i32, text: Out<*const u8>) { describe(status, 0, &text) }
    fn cuGetErrorString(status: i32, text: Out<*const u8>) { describe(status, 2, &text) }

    fn cuDeviceGetCount(count: Out<i32>) { count.set(1) }
    fn cuDeviceGet(device: Out<i32>, ordinal: i32) { device::check_ordinal(ordinal).and_then(|()| device.set(0)) }
    fn cuDeviceGetName(name: Out<u8>, room: i32, _: i32) { set_text(&name, room.max(0) as usize, device::NAME) }
    fn cuDeviceGetUuid | cuDeviceGetUuid_v2(uuid: Out<[u8; 16]>, _: i32) { uuid.set(*b"warpfoldemulator") }
    fn cuDeviceTotalMem | cuDeviceTotalMem_v2(size: Out<usize>, _: i32) { size.set(device::MEMORY_SIZE) }
    fn cuDeviceGetAttribute(value: Out<i32>, attribute: i32, _: i32) { value.set(device::attribute(attribute)?) }
    fn cuDeviceCanAccessPeer(can: Out<i32>, _: i32, _: i32) { can.set(0) }

    fn cuDevicePrimaryCtxRetain(context: Out<usize>, _: i32) { retain(&context) }
    fn cuDevicePrimaryCtxRelease | cuDevicePrimaryCtxRelease_v2(_: i32) { release() }
    fn cuDevicePrimaryCtxSetFlags | cuDevicePrimaryCtxSetFlags_v2(_: i32, flags: u32) { set_flags(flags) }
    fn cuDevicePrimaryCtxGetState(_: i32, flags: Out<u32>, active: Out<i32>) {
        flags.set(FLAGS.load(Relaxed)).and(active.set((RETAINS.load(Relaxed) > 0).into()))
    }
    fn cuCtxSetFlags(flags: u32) { set_flags(flags) }
    fn cuCtxGetFlags(flags: Out<u32>) { flags.set(FLAGS.load(Relaxed)) }
    fn cuCtxSetCurrent(context: usize) {
        CURRENT_CONTEXT.set(context);
        Ok(())
    }
    fn cuCtxGetCurrent(context: Out<usize>) { context.set(CURRENT_CONTEXT.get()) }
    fn cuCtxGetDevice(device: Out<i32>) { device.set(0) }
    fn cuCtxGetLimit(value: Out<u64>, limit: i32) { value.set(device::limit(limit)?) }
    fn cuCtxSetLimit(limit: i32, value: u64) { device::set_limit(limit, value) }
    fn cuCtxSynchronize() { device::healthy() }
    fn cuCtxEnablePeerAccess(_: usize, _: u32) { Err(Status::INVALID_DEVICE) }

    fn cuModuleLoadData | cuModuleLoadDataEx | cuModuleLoadFatBinary(module: Out<usize>, image: In<u8>) {
        load(&module, image.image()?)
    }
    fn cuModuleLoad(module: Out<usize>, path: In<u8>) {
        load(&module, &std::fs::read(OsStr::from_bytes(path.text()?)).map_err(|_| Status::FILE_NOT_FOUND)?)
    }
    fn cuModuleUnload(module: usize) {
        MODULES.remove(module)?.1.into_iter().try_for_each(|function| FUNCTIONS.remove(function).map(drop))
    }
    fn cuModuleGetFunction(function: Out<usize>, module: usize, name: In<u8>) {
        let (program, mut functions) = MODULES.get(module)?;
        let handle = FUNCTIONS.add(program.function(&name.name()?).ok_or(Status::NOT_FOUND)?);
        functions.push(handle);
        MODULES.set(module, (program, functions));
        function.set(handle)
    }
    fn cuModuleGetGlobal | cuModuleGetGlobal_v2(address: Out<u64>, size: Out<u64>, module: usize, name: In<u8>) {
        let variable = MODULES.get(module)?.0.variable(&name.name()?).ok_or(Status::NOT_FOUND)?;
        address.set_if_wanted(variable.address).and(size.set_if_wanted(variable.size))
    }

    fn cuFuncGetAttribute(value: Out<i32>, attribute: i32, function: usize) {
        value.set(device::function_attribute(&FUNCTIONS.get(function)?, attribute)?)
    }
    fn cuFuncSetAttribute(function: usize, attribute: i32, value: i32) {
        device::set_function_attribute(&FUNCTIONS.get(function)?, attribute, value)
    }
    fn cuFuncSetCacheConfig(function: usize, _: i32) { FUNCTIONS.get(function).map(drop) }
    fn cuOccupancyMaxActiveBlocksPerMultiprocessor | cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        blocks: Out<i32>, function: usize, threads: i32, shared: usize,
    ) {
        blocks.set(device::occupancy(&FUNCTIONS.get(function)?, threads, shared)?)
    }
    fn cuOccupancyMaxPotentialBlockSize | cuOccupancyMaxPotentialBlockSizeWithFlags(
        blocks: Out<i32>, threads: Out<i32>, function: usize, shared_for: Option<extern "C" fn(i32) -> usize>,
        shared: usize, limit: i32,
    ) {
        let function = FUNCTIONS.get(function)?;
        let size = (function.kernel().most_threads as i32).min(if limit > 0 { limit } else { i32::MAX });
        let each = device::occupancy(&function, size, shared_for.map_or(shared, |shared_for| shared_for(size)))?;
        blocks.set(each * settings::get().multiprocessors as i32).and(threads.set(size))
    }
    fn cuLaunchKernel(
        function: usize, grid_x: u32, grid_y: u32, grid_z: u32, x: u32, y: u32, z: u32, dynamic_shared_size: u32,
        _: usize, pointers: In<In<u8>>, extra: In<usize>,
    ) {
        launch(function, Shape { grid: [grid_x, grid_y, grid_z], block: [x, y, z], dynamic_shared_size }, pointers, extra)
    }
    fn cuLaunchHostFunc(_: usize, function: extern "C" fn(usize), data: usize) { device::healthy().map(|()| function(data)) }

    fn cuMemAlloc | cuMemAlloc_v2 | cuMemAllocAsync(address: Out<u64>, size: usize) {
        if size == 0 { Err(Status::INVALID_VALUE) } else { address.set(device::allocate(size, Origin::Device)?) }
    }
    fn cuMemAllocManaged(address: Out<u64>, size: usize, _: u32) { address.set(device::allocate(size, Origin::Managed)?) }
    fn cuMemAllocHost | cuMemAllocHost_v2 | cuMemHostAlloc(address: Out<u64>, size: usize) {
        address.set(device::allocate(size, Origin::Pinned)?)
    }
    fn cuMemHostGetDevicePointer | cuMemHostGetDevicePointer_v2(address: Out<u64>, host: u64, _: u32) { address.set(host) }
    fn cuMemFree | cuMemFree_v2 | cuMemFreeAsync(address: u64) { device::free(address, false) }
    fn cuPointerGetAttribute(value: Out<u64>, attribute: i32, address: u64) { pointer_attribute(&value, attribute, address) }
    fn cuPointerGetAttributes(count: u32, attributes: In<i32>, values: In<usize>, address: u64) {
        // For memory that the driver does not know, this form succeeds.
        (0..count as usize).try_for_each(|at| {
            let value = Out(values.get(at)? as *mut u64);
            pointer_attribute(&value, attributes.get(at)?, address).or_else(|_| Out(value.0.cast::<u32>()).set(0))
        })
    }
    fn cuMemFreeHost(address: u64) { device::free(address, true) }
    fn cuMemGetInfo | cuMemGetInfo_v2(free: Out<usize>, total: Out<usize>) {
        free.set(device::free_memory()).and(total.set(device::MEMORY_SIZE))
    }
    fn cuMemcpy | cuMemcpyAsync(to: u64, from: u64, size: usize) { copy(End::Either(to), End::Either(from), size) }
    fn cuMemcpyHtoD | cuMemcpyHtoD_v2 | cuMemcpyHtoDAsync | cuMemcpyHtoDAsync_v2(to: u64, from: u64, size: usize) {
        copy(End::Device(to), End::Host(from), size)
    }
    fn cuMemcpyDtoH | cuMemcpyDtoH_v2 | cuMemcpyDtoHAsync | cuMemcpyDtoHAsync_v2(to: u64, from: u64, size: usize) {
        copy(End::Host(to), End::Device(from), size)
    }
    fn cuMemcpyDtoD | cuMemcpyDtoD_v2 | cuMemcpyDtoDAsync | cuMemcpyDtoDAsync_v2(to: u64, from: u64, size: usize) {
        copy(End::Device(to), End::Device(from), size)
    }
    fn cuMemcpyPeerAsync(to: u64, _: usize, from: u64, _: usize, size: usize) { copy(End::Device(to), End::Device(from), size) }
    fn cuMemsetD8 | cuMemsetD8_v2 | cuMemsetD8Async(to: u64, value: u8, count: usize) { fill(to, &[value], count) }
    fn cuMemsetD32 | cuMemsetD32_v2 | cuMemsetD32Async(to: u64, value: u32, count: usize) { fill(to, &value.to_le_bytes(), count) }

    fn cuStreamCreate | cuStreamCreateWithPriority(stream: Out<usize>) { stream.set(STREAMS.add(())) }
    fn cuStreamDestroy | cuStreamDestroy_v2(stream: usize) { STREAMS.remove(stream) }
    fn cuStreamSynchronize | cuStreamQuery | cuStreamWaitEvent(_: usize) { device::healthy() }
    fn cuStreamIsCapturing(_: usize, status: Out<i32>) { status.set(0) }
    fn cuEventCreate(event: Out<usize>, _: u32) { event.set(EVENTS.add(None)) }
    fn cuEventDestroy | cuEventDestroy_v2(event: usize) { EVENTS.remove(event).map(drop) }
    fn cuEventRecord(event: usize, _: usize) { device::record_event(event) }
    fn cuEventSynchronize | cuEventQuery(event: usize) { EVENTS.get(event).and(device::healthy()) }
    fn cuEventElapsedTime | cuEventElapsedTime_v2(time: Out<f32>, start: usize, end: usize) {
        time.set(device::elapsed_milliseconds(start, end)?)
    }

    // libomptarget refuses a driver that lacks these, though it calls them only to record kernels for replay.
    fn cuMemAddressReserve | cuMemAddressFree | cuMemCreate | cuMemRelease | cuMemMap | cuMemUnmap | cuMemSetAccess
        | cuMemGetAllocationGranularity() {
        Err(report::unsupported("the emulator does not have virtual memory management"))
    }
}
