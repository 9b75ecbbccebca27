//! The off switches. Each is an LLVM option that is on by default: `-warpfold-reduce=false`.

use std::ffi::CStr;

macro_rules! switches {
    ($($variant:ident $name:literal $help:literal,)*) => {
        #[derive(Clone, Copy)]
        pub enum Switch { $($variant,)* }

        /// The name and help text of each switch, in the order of [`Switch`].
        pub const SWITCHES: &[(&CStr, &CStr)] = &[$(($name, $help),)*];
    };
}

switches! {
    Reduce c"warpfold-reduce" c"Replace OpenMP reductions",
}

impl Switch {
    pub fn name(self) -> &'static CStr {
        SWITCHES[self as usize].0
    }

    pub fn is_on(self) -> bool {
        crate::ir::switch_is_on(self)
    }
}
