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
mod races;
mod symbols;
mod updates;
mod variadics;

use crate::machine::{calls, raw};
use emit::Emitter;
use layout::{Kernel, Layout};
use llvm::jit::{Code, Target};
use llvm::{Context, FunctionExt, Linkage, Module, ParsedModule, Value};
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
pub fn compile_all(mut module: ParsedModule, layout: &Layout) -> Result<Compiled, String> {
    let target = Target::host(false)?;
    prepare::for_host(&mut module, &target);
    module.run_passes("function(mem2reg)", &target)?;
    lower(module, layout, &layout.kernels, &target, false)
}

/// Compiles one kernel of a linked module, well.
pub fn compile_hot(bitcode: &[u8], layout: &Layout, kernel: &Kernel) -> Result<Compiled, String> {
    let context = Context::new();
    let mut module = context.parse(bitcode)?;
    let target = Target::host(true)?;
    // A variable is internal only while dead ones are dropped: the host and other kernels can change its value.
    module.edit(|module| {
        for function in module.definitions() {
            set_exported(function.into(), function.name() == kernel.name);
        }
        export_variables(module, false);
    });
    module.run_passes("globaldce", &target)?;
    module.edit(|module| export_variables(module, true));
    prepare::for_host(&mut module, &target);
    let tidy = "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg";
    let pipeline = format!("function({tidy}),cgscc(devirt<4>(inline,function({tidy}))),function({tidy}),globaldce");
    module.run_passes(&pipeline, &target)?;
    lower(module, layout, std::slice::from_ref(kernel), &target, true)
}

/// Makes a definition an ordinary external or internal symbol.
fn set_exported(symbol: Value, exported: bool) {
    symbol.make_plain_symbol(if exported { Linkage::External } else { Linkage::Internal });
}

fn export_variables(module: &Module, exported: bool) {
    for variable in module.variables().into_iter().filter(|variable| !variable.is_declaration()) {
        set_exported(variable, exported);
    }
}

fn link_inline_check(module: &mut ParsedModule, target: &Target) -> Result<(), String> {
    let text = include_str!("resolve.ll")
        .replace("LAST_SEGMENT", &(raw::SEGMENTS - 1).to_string())
        .replace("TABLE", &(raw::TABLE.as_ptr() as usize).to_string())
        .replace("BAD_ACCESS", &(calls::bad_access as *const () as usize).to_string());
    let mut check = module.context.parse(text.as_bytes())?;
    check.retarget(target);
    module.link(check)
}

fn lower_functions(module: &Module, layout: &Layout, optimize: bool) {
    let emitter = Emitter::new(module, optimize);
    for function in module.definitions().into_iter().filter(|function| function.name() != RESOLVE) {
        prepare::forget_facts(function);
        variadics::run(&emitter, function);
        intrinsics::run(&emitter, function);
        races::run(&emitter, function, layout);
        accesses::run(&emitter, function, layout);
        frames::run(&emitter, function);
    }
}

fn lower(
    mut module: ParsedModule,
    layout: &Layout,
    kernels: &[Kernel],
    target: &Target,
    optimize: bool,
) -> Result<Compiled, String> {
    if optimize {
        link_inline_check(&mut module, target)?;
    }
    module.edit(|module| lower_functions(module, layout, optimize));
    module.strip_debug_info();
    let (addressed, initialized) = module.edit(|module| {
        if let Some(resolve) = module.function(RESOLVE) {
            set_exported(resolve.into(), false);
        }
        symbols::run(&Emitter::new(module, optimize), layout, kernels, !optimize)
    });
    let pipeline = if optimize {
        "function(lower-atomic),always-inline,globaldce,function(early-cse<memssa>,instcombine<no-verify-fixpoint>,\
         simplifycfg,loop-mssa(licm),early-cse<memssa>)"
    } else {
        "function(lower-atomic),globaldce"
    };
    module.verify()?;
    module.run_passes(pipeline, target)?;
    Ok(Compiled { code: Code::compile(module, target)?, addressed, initialized })
}
