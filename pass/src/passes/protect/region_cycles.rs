//! Keeps the runtime's function that starts regions from calling itself. LLVM 19 needs this.
//!
//! OpenMPOpt has it call each region of the program by name. If LLVM inlines one that starts a further region, the function
//! is recursive and cannot be inlined. It then has the frames of all the regions, and the driver cannot work out the
//! stack of any kernel that calls it.

use llvm::FunctionExt;
use remarks::REGION_KEPT_APART;

use crate::diagnostics::Report;
use crate::openmp::thread_states::leading_to;
use crate::openmp::{Model, Runtime};

pub fn prevent(model: &Model) {
    let forking = leading_to(model.module, |call| Runtime::Parallel.is_called_by(call));
    for region in model.regions() {
        if forking.contains(region.outlined) && !region.outlined.has_attribute("noinline") {
            region.outlined.remove_flag("alwaysinline");
            region.outlined.add_flag("noinline");
            let text = "region is not inlined into the runtime, which it calls again";
            model.module.report(REGION_KEPT_APART, region.call, text);
        }
    }
}
