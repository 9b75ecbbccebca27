//! The exported C functions, and the handling of the pointers that callers pass to them.
//!
//! Streams are ignored: every call finishes its work before it returns.
#![allow(non_snake_case, clippy::too_many_arguments)]

/// Defines exported functions whose bodies give an `Outcome`, which `$finish` turns into the C result.
/// Further names after `|` are exported with the same body.
macro_rules! export {
    ($finish:path; $(fn $($name:ident)|+ ($($parameters:tt)*) $body:block)*) => {
        $(export!(@each $finish, $($name)+, ($($parameters)*), $body);)*
    };
    (@each $finish:path, $($name:ident)+, $parameters:tt, $body:block) => {
        $(export!(@one $finish, $name, $parameters, $body);)+
    };
    (@one $finish:path, $name:ident, ($($parameter:tt: $ty:ty),* $(,)?), $body:block) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameter: $ty),*) -> i32 {
            $finish($crate::api::guarded(|| $body))
        }
    };
}

mod driver;
mod runtime;

use crate::device::{self, Outcome};
use crate::error::Status;
use crate::machine::{self, memory::Origin, raw};
use crate::program::Function;
use crate::{image, report};
use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook};
use std::sync::Once;

/// A panic is the emulator's fault, so it must not count against the program.
fn guarded(body: impl FnOnce() -> Outcome) -> Outcome {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| set_hook(Box::new(|panic| _ = report::unsupported(format!("internal error: {panic}")))));
    catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(Status::NOT_SUPPORTED))
}

/// Where the caller wants a result. Only foreign callers make one, and the CUDA API requires it to be valid or null.
#[repr(transparent)]
struct Out<T>(*mut T);

impl<T> Out<T> {
    fn set(&self, value: T) -> Outcome {
        self.set_at(0, value)
    }

    fn set_at(&self, index: usize, value: T) -> Outcome {
        if self.0.is_null() {
            return Err(Status::INVALID_VALUE);
        }
        // SAFETY: the caller passed room for its results.
        unsafe { self.0.add(index).write_unaligned(value) };
        Ok(())
    }

    fn set_if_wanted(&self, value: T) -> Outcome {
        if self.0.is_null() { Ok(()) } else { self.set(value) }
    }
}

/// What the caller passed in, under the same terms as [`Out`].
#[derive(Clone, Copy)]
#[repr(transparent)]
struct In<T>(*const T);

impl<T: Copy> In<T> {
    fn get(self, index: usize) -> Outcome<T> {
        if self.0.is_null() {
            return Err(Status::INVALID_VALUE);
        }
        // SAFETY: the caller passed as many elements as the API says that it must.
        Ok(unsafe { self.0.add(index).read_unaligned() })
    }
}

impl In<u8> {
    /// Valid until the exported function returns.
    fn bytes<'a>(self, size: usize) -> Outcome<&'a [u8]> {
        if self.0.is_null() {
            return Err(Status::INVALID_VALUE);
        }
        // SAFETY: the caller passed `size` bytes.
        Ok(unsafe { std::slice::from_raw_parts(self.0, size) })
    }

    fn text<'a>(self) -> Outcome<&'a [u8]> {
        self.get(0)?;
        // SAFETY: the caller passed a string that ends in a NUL.
        Ok(unsafe { CStr::from_ptr(self.0.cast::<c_char>()) }.to_bytes())
    }

    fn name(self) -> Outcome<String> {
        Ok(String::from_utf8_lossy(self.text()?).into_owned())
    }

    /// A cubin, a fatbin or text.
    fn image<'a>(self) -> Outcome<&'a [u8]> {
        self.get(0)?;
        image::size(|at| self.get(at).unwrap_or(0)).map_or_else(|| self.text(), |size| self.bytes(size))
    }
}

/// Packs one pointer for each parameter into the kernel's argument block.
fn pack_arguments(function: &Function, pointers: In<In<u8>>) -> Outcome<Vec<u8>> {
    let mut block = Vec::new();
    for (index, parameter) in function.kernel().parameters.iter().enumerate() {
        block.resize(parameter.offset as usize, 0);
        block.extend(pointers.get(index)?.bytes(parameter.size as usize)?);
    }
    Ok(block)
}

/// One end of a copy.
#[derive(Clone, Copy)]
enum End {
    Host(u64),
    Device(u64),
    /// Told apart by its address.
    Either(u64),
}

fn host_address(machine: &machine::Machine, end: End, size: usize) -> Outcome<*mut u8> {
    let (End::Host(address) | End::Device(address) | End::Either(address)) = end;
    match (end, machine.memory.borrow_mut().origin(address)) {
        (End::Host(_) | End::Either(_), None) if address != 0 => Ok(address as *mut u8),
        (_, None | Some(Origin::Heap | Origin::Arguments)) => Err(Status::INVALID_VALUE),
        (_, Some(_)) => raw::host_address(address, size as u64).ok_or(Status::INVALID_VALUE),
    }
}

fn copy(to: End, from: End, size: usize) -> Outcome {
    device::healthy()?;
    if size != 0 {
        let machine = machine::lock();
        let (to, from) = (host_address(&machine, to, size)?, host_address(&machine, from, size)?);
        // SAFETY: device ends were checked and stay allocated under the lock, and host ends are the caller's promise.
        unsafe { std::ptr::copy(from, to, size) };
    }
    Ok(())
}

/// Writes `pattern` `count` times.
fn fill(address: u64, pattern: &[u8], count: usize) -> Outcome {
    device::healthy()?;
    let machine = machine::lock();
    let size = count.checked_mul(pattern.len()).ok_or(Status::INVALID_VALUE)?;
    if size != 0 {
        host_address(&machine, End::Device(address), size)?;
        let written = match pattern {
            &[byte] => raw::fill(address, size as u64, byte),
            _ => raw::write(address, &pattern.repeat(count)),
        };
        written.ok_or(Status::INVALID_VALUE)?;
    }
    Ok(())
}

fn set_text(out: &Out<u8>, room: usize, text: &str) -> Outcome {
    let bytes = text.bytes().take(room.checked_sub(1).ok_or(Status::INVALID_VALUE)?).chain([0]);
    bytes.enumerate().try_for_each(|(index, byte)| out.set_at(index, byte))
}
