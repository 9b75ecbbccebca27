//! The transformations. Each plans and then rewrites, and none uses another: they share facts only through the IR.

pub mod abi;
pub mod launch;
pub mod reduce;
pub mod regions;
pub mod scan;
pub mod sequential;
pub mod virtual_calls;
