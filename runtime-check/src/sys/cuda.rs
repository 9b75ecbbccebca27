//! The part of the CUDA driver API that the checker uses, through cudarc.
//!
//! It keeps to the synchronous calls of the default stream, which every driver and the emulator have. Handles live
//! until the process ends.

use std::ffi::{CString, c_void};

use anyhow::{Result, anyhow, bail, ensure};
use cudarc::driver::result::{self, DriverError};
use cudarc::driver::sys;

fn named(error: DriverError) -> anyhow::Error {
    let text = error.error_string().map(|text| text.to_string_lossy());
    anyhow!("{} ({:?})", text.unwrap_or_default(), error.0)
}

/// The first device of an initialised driver.
pub struct Gpu(sys::CUdevice);

impl Gpu {
    pub fn open() -> Result<Self> {
        // SAFETY: loads the library named libcuda, whose initialisers have no preconditions.
        if !unsafe { sys::is_culib_present() } {
            bail!("no NVIDIA driver: libcuda.so was not found");
        }
        // A stub library has no error strings either, so the code is given as it is.
        result::init().map_err(|error| anyhow!("the NVIDIA driver did not start: {:?}", error.0))?;
        ensure!(result::device::get_count().map_err(named)? > 0, "the NVIDIA driver sees no GPU");
        result::device::get(0).map(Self).map_err(named)
    }

    pub fn name(&self) -> Result<String> {
        result::device::get_name(self.0).map_err(named)
    }

    /// The compute capability as one number, such as 90.
    pub fn capability(&self) -> Result<u32> {
        use sys::CUdevice_attribute::*;
        let major = self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        Ok(major * 10 + self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?)
    }

    fn attribute(&self, which: sys::CUdevice_attribute) -> Result<u32> {
        // SAFETY: the handle came from `device::get`.
        let value = unsafe { result::device::get_attribute(self.0, which) };
        Ok(value.map_err(named)? as u32)
    }

    pub fn multiprocessors(&self) -> Result<u32> {
        self.attribute(sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
    }

    /// The most shared memory that a block can be allowed.
    pub fn shared_bytes(&self) -> Result<u32> {
        self.attribute(sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
    }

    /// Makes the device's context current on this thread and loads a cubin into it.
    pub fn load(&self, cubin: &[u8]) -> Result<Module> {
        object::File::parse(cubin).map_err(|error| anyhow!("not a cubin: {error}"))?;
        self.load_image(cubin)
    }

    pub fn load_ptx(&self, ptx: &str) -> Result<Module> {
        self.load_image(CString::new(ptx)?.as_bytes_with_nul())
    }

    fn load_image(&self, image: &[u8]) -> Result<Module> {
        // SAFETY: the handles come from the driver. The image delimits itself: it is text that ends in NUL, or an ELF
        // file whose tables lie within it.
        let module = unsafe {
            let context = result::primary_ctx::retain(self.0).map_err(named)?;
            result::ctx::set_current(context).map_err(named)?;
            result::module::load_data(image.as_ptr().cast())
        };
        let event = || result::event::create(sys::CUevent_flags::CU_EVENT_DEFAULT).map_err(named);
        Ok(Module { handle: module.map_err(named)?, start: event()?, end: event()? })
    }
}

pub struct Module {
    handle: sys::CUmodule,
    start: sys::CUevent,
    end: sys::CUevent,
}

impl Module {
    pub fn function(&self, name: &str) -> Result<Function<'_>> {
        // SAFETY: the module is never unloaded.
        let handle = unsafe { result::module::get_function(self.handle, CString::new(name)?) };
        Ok(Function { module: self, handle: handle.map_err(named)? })
    }

    /// A global variable, if the module has it.
    pub fn global(&self, name: &str) -> Option<Memory> {
        let name = CString::new(name).ok()?;
        let (mut address, mut size) = (0, 0);
        // SAFETY: the module is never unloaded, and all three pointers outlive the call.
        let status = unsafe { sys::cuModuleGetGlobal_v2(&mut address, &mut size, self.handle, name.as_ptr()) };
        status.result().ok().map(|()| Memory { address, size })
    }

    pub fn allocate(&self, size: usize) -> Result<Memory> {
        // SAFETY: the memory is only ever copied to and from, never referenced by the host.
        let address = unsafe { result::malloc_sync(size.max(1)) }.map_err(named)?;
        Ok(Memory { address, size })
    }
}

pub struct Memory {
    pub address: u64,
    size: usize,
}

impl Memory {
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        ensure!(bytes.len() <= self.size, "write past the end of device memory");
        // SAFETY: the copy is synchronous and stays within the allocation.
        unsafe { result::memcpy_htod_sync(self.address, bytes) }.map_err(named)
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.size];
        // SAFETY: the copy is synchronous and both sides have `size` bytes.
        unsafe { result::memcpy_dtoh_sync(&mut bytes, self.address) }.map_err(named)?;
        Ok(bytes)
    }
}

pub struct Function<'a> {
    module: &'a Module,
    handle: sys::CUfunction,
}

/// Why a launch gave no result.
pub enum LaunchError {
    /// The driver refused the shape or the resources.
    Refused(anyhow::Error),
    /// The kernel started and faulted.
    Faulted(anyhow::Error),
}

/// No kernel has more parameters than fit in the 4 KiB that a launch can pass.
const PARAMETER_BYTES: usize = 4096;

impl Function<'_> {
    pub fn max_threads(&self) -> Result<u32> {
        let which = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
        // SAFETY: the handle belongs to a module that is never unloaded.
        let value = unsafe { result::function::get_function_attribute(self.handle, which) };
        Ok(value.map_err(named)? as u32)
    }

    /// Lifts the default limit of 48 KiB on dynamic shared memory.
    pub fn allow_shared(&self, bytes: u32) -> Result<()> {
        let which = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the handle belongs to a module that is never unloaded.
        unsafe { result::function::set_function_attribute(self.handle, which, bytes.try_into()?) }.map_err(named)
    }

    /// Runs the kernel to its end, and gives the time between two device events in microseconds.
    pub fn launch(&self, blocks: u32, threads: u32, shared_bytes: u32, arguments: &[u64]) -> Result<f64, LaunchError> {
        // The driver reads as many pointers, and as many bytes behind each, as the kernel declares. Padding both
        // keeps those reads inside this memory whatever the kernel is.
        let mut values = arguments.to_vec();
        values.resize(arguments.len() + PARAMETER_BYTES, 0);
        let first = values.as_mut_ptr();
        let mut pointers: Vec<*mut c_void> =
            (0..PARAMETER_BYTES).map(|at| first.wrapping_add(at.min(arguments.len())).cast()).collect();
        let (stream, Module { start, end, .. }) = (result::stream::null(), self.module);
        let refused = |error| LaunchError::Refused(named(error));
        let faulted = |error| LaunchError::Faulted(named(error));
        // SAFETY: the handles are live, the argument memory is as above, and the kernel is given no host address.
        unsafe {
            result::event::record(*start, stream).map_err(refused)?;
            result::launch_kernel(self.handle, (blocks, 1, 1), (threads, 1, 1), shared_bytes, stream, &mut pointers)
                .map_err(|error| match error.0 {
                    sys::CUresult::CUDA_ERROR_INVALID_VALUE | sys::CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES => {
                        refused(error)
                    }
                    _ => faulted(error),
                })?;
            result::event::record(*end, stream).map_err(faulted)?;
            result::ctx::synchronize().map_err(faulted)?;
            Ok(f64::from(result::event::elapsed(*start, *end).map_err(faulted)?) * 1000.0)
        }
    }
}
