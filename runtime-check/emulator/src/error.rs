//! What can go wrong: a CUDA status for the program, and the reason a kernel stopped.

/// A failing `CUresult`. The runtime API uses the same numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Status(pub i32);

macro_rules! statuses {
    ($($name:ident = $code:literal, $runtime:literal, $text:literal;)*) => {
        impl Status {
            $(pub const $name: Status = Status($code);)*

            /// The driver's name for the status, the runtime's name, and a description. Each ends in a NUL.
            pub fn describe(self) -> Option<[&'static str; 3]> {
                match self {
                    Status(0) => Some(["CUDA_SUCCESS\0", "cudaSuccess\0", "no error\0"]),
                    $(Status::$name => Some([
                        concat!("CUDA_ERROR_", stringify!($name), "\0"),
                        concat!("cudaError", $runtime, "\0"),
                        concat!($text, "\0"),
                    ]),)*
                    _ => None,
                }
            }
        }
    };
}

statuses! {
    INVALID_VALUE = 1, "InvalidValue", "invalid argument";
    OUT_OF_MEMORY = 2, "MemoryAllocation", "out of memory";
    INVALID_CONFIGURATION = 9, "InvalidConfiguration", "invalid configuration argument";
    INVALID_SYMBOL = 13, "InvalidSymbol", "invalid device symbol";
    INVALID_DEVICE_FUNCTION = 98, "InvalidDeviceFunction", "invalid device function";
    INVALID_DEVICE = 101, "InvalidDevice", "invalid device ordinal";
    FILE_NOT_FOUND = 301, "FileNotFound", "file not found";
    INVALID_CONTEXT = 201, "DeviceUninitialized", "invalid device context";
    INVALID_HANDLE = 400, "InvalidResourceHandle", "invalid resource handle";
    NOT_FOUND = 500, "SymbolNotFound", "named symbol not found";
    ILLEGAL_ADDRESS = 700, "IllegalAddress", "an illegal memory access was encountered";
    LAUNCH_TIMEOUT = 702, "LaunchTimeout", "the launch timed out and was terminated";
    ASSERT = 710, "Assert", "device-side assert triggered";
    ILLEGAL_INSTRUCTION = 715, "IllegalInstruction", "an illegal instruction was encountered";
    MISALIGNED_ADDRESS = 716, "MisalignedAddress", "misaligned address";
    INVALID_ADDRESS_SPACE = 717, "InvalidAddressSpace", "operation not supported on global/shared address space";
    LAUNCH_FAILED = 719, "LaunchFailure", "unspecified launch failure";
    NOT_SUPPORTED = 801, "NotSupported", "operation not supported";
}

/// Why a kernel stopped. All but `Unsupported` are faults of the program.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Misaligned,
    OutOfBounds,
    UseAfterFree,
    InvalidAddress,
    InvalidFree,
    Trap,
    Assert,
    StackOverflow,
    StackAtomic,
    SharedLimit,
    LaunchShape,
    IllegalInstruction,
    Deadlock,
    Unsupported,
}

impl Kind {
    /// The name in reports, and the status that the program sees.
    pub fn describe(self) -> (&'static str, Status) {
        match self {
            Kind::Misaligned => ("misaligned", Status::MISALIGNED_ADDRESS),
            Kind::OutOfBounds => ("out-of-bounds", Status::ILLEGAL_ADDRESS),
            Kind::UseAfterFree => ("use-after-free", Status::ILLEGAL_ADDRESS),
            Kind::InvalidAddress => ("invalid-address", Status::ILLEGAL_ADDRESS),
            Kind::InvalidFree => ("invalid-free", Status::LAUNCH_FAILED),
            Kind::Trap => ("trap", Status::LAUNCH_FAILED),
            Kind::Assert => ("assert", Status::ASSERT),
            Kind::StackOverflow => ("stack-overflow", Status::ILLEGAL_ADDRESS),
            Kind::StackAtomic => ("stack-atomic", Status::INVALID_ADDRESS_SPACE),
            Kind::SharedLimit => ("shared-limit", Status::INVALID_VALUE),
            Kind::LaunchShape => ("launch-shape", Status::INVALID_VALUE),
            Kind::IllegalInstruction => ("illegal-instruction", Status::ILLEGAL_INSTRUCTION),
            Kind::Deadlock => ("deadlock", Status::LAUNCH_TIMEOUT),
            Kind::Unsupported => ("unsupported", Status::NOT_SUPPORTED),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Stop {
    pub kind: Kind,
    pub message: String,
}

impl Stop {
    pub fn new(kind: Kind, message: impl Into<String>) -> Stop {
        Stop { kind, message: message.into() }
    }

    pub fn unsupported(message: impl Into<String>) -> Stop {
        Stop::new(Kind::Unsupported, message)
    }
}
