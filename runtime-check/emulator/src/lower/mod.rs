//! Rewrites NVPTX IR into host IR that runs on the machine.
//!
//! A module is compiled twice at most. At load, all of it is compiled quickly and as written. A kernel that turns out
//! hot is compiled again with inlining and optimisation. Both give variables and functions the same device addresses
//! and round alike, so blocks of one launch can use either.

mod accesses;
mod assembly;
mod emit;
mod frames;
mod intrinsics;
pub mod layout;
mod local_atomics;
mod maths;
mod prepare;
mod symbols;
mod variadics;

use crate::llvm::{Code, Context, Module, Target};
use crate::machine::{calls, raw};
use emit::Emitter;
use layout::{Kernel, Layout};
pub use prepare::link;
pub use symbols::{entry_name, function_name, initializer_name};

const RESOLVE: &str = "warpfold.resolve";

pub struct Compiled {
    pub code: Code,
    /// The numbers of the functions whose address the code takes.
    pub addressed: Vec<usize>,
    /// The variables that have an initial value in the code.
    pub initialized: Vec<String>,
}

/// Compiles a whole linked module, quickly.
pub fn compile_all(module: &Module, layout: &Layout) -> Result<Compiled, String> {
    let target = Target::host(false)?;
    prepare::for_host(module, &target);
    module.run_passes("function(mem2reg)", &target)?;
    lower(module, layout, &layout.kernels, &target, false)
}

/// Compiles one kernel of a linked module, well.
pub fn compile_hot(bitcode: &[u8], layout: &Layout, kernel: &Kernel) -> Result<Compiled, String> {
    let context = Context::new();
    let module = context.parse(bitcode)?;
    let target = Target::host(true)?;
    // A variable is internal only while dead ones are dropped: the host and other kernels can change its value.
    let export_variables = |exported| {
        module
            .variables()
            .iter()
            .filter(|variable| !variable.is_declaration())
            .for_each(|variable| variable.set_exported(exported));
    };
    module.definitions().iter().for_each(|function| function.set_exported(function.name() == kernel.name));
    export_variables(false);
    module.run_passes("globaldce", &target)?;
    export_variables(true);
    prepare::for_host(&module, &target);
    let tidy = "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg";
    let pipeline = format!("function({tidy}),cgscc(devirt<4>(inline,function({tidy}))),function({tidy}),globaldce");
    module.run_passes(&pipeline, &target)?;
    lower(&module, layout, std::slice::from_ref(kernel), &target, true)
}

fn lower(
    module: &Module,
    layout: &Layout,
    kernels: &[Kernel],
    target: &Target,
    optimize: bool,
) -> Result<Compiled, String> {
    let functions = module.definitions();
    if optimize {
        let text = include_str!("resolve.ll")
            .replace("LAST_SEGMENT", &(raw::SEGMENTS - 1).to_string())
            .replace("TABLE", &(raw::TABLE.as_ptr() as usize).to_string())
            .replace("BAD_ACCESS", &(calls::bad_access as *const () as usize).to_string());
        let helper = module.context.parse(text.as_bytes())?;
        helper.retarget(target);
        module.link(helper)?;
    }
    let emitter = Emitter::new(module, optimize);
    for &function in &functions {
        prepare::forget_facts(function);
        variadics::run(&emitter, function);
        intrinsics::run(&emitter, function);
        accesses::run(&emitter, function, layout);
        frames::run(&emitter, function);
    }
    module.strip_debug_info();
    let (addressed, initialized) = symbols::run(&emitter, layout, kernels, !optimize);
    let pipeline = match module.function(RESOLVE) {
        Some(resolve) => {
            resolve.set_exported(false);
            "function(lower-atomic),always-inline,globaldce,function(early-cse<memssa>,instcombine<no-verify-fixpoint>,\
             simplifycfg,loop-mssa(licm),early-cse<memssa>)"
        }
        None => "function(lower-atomic),globaldce",
    };
    module.verify()?;
    module.run_passes(pipeline, target)?;
    Ok(Compiled { code: Code::compile(module, target)?, addressed, initialized })
}
