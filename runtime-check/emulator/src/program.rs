//! A loaded module: its variables on the device, and its kernels ready to launch.

use crate::error::Stop;
use crate::lower::layout::{Kernel, Layout, Variable};
use crate::lower::{self, Compiled};
use crate::machine::grid::{self, Launch, Tier};
use crate::machine::memory::Origin;
use crate::machine::raw::{self, SHARED};
use crate::settings::{self, Optimize};
use crate::{image, machine, openmp, report};
use llvm::Context;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// The work after which optimising a kernel has probably paid for itself.
const HOT: u64 = 12_000_000;
/// The shared memory that every GPU grants a block. Only dynamic memory may go beyond it, and only on request.
pub const PORTABLE_SHARED: u32 = 48 << 10;

/// Returns a module's variables to the device when it is unloaded or fails to load.
#[derive(Default)]
struct Variables(Vec<u64>);

impl Drop for Variables {
    fn drop(&mut self) {
        for &address in &self.0 {
            machine::lock().memory.borrow_mut().free(address, |_| true).expect("only its module frees a variable");
        }
    }
}

pub struct Program {
    /// The linked module before lowering, from which hot kernels are compiled.
    bitcode: Vec<u8>,
    layout: Layout,
    /// One for each of the layout's kernels.
    states: Vec<KernelState>,
    _variables: Variables,
}

struct KernelState {
    quick: Arc<Tier>,
    optimized: OnceLock<Result<Arc<Tier>, Stop>>,
    work: AtomicU64,
    dynamic_shared_limit: AtomicU32,
}

impl Program {
    pub fn load(image: &[u8]) -> Result<Program, Stop> {
        Program::compile(&image::modules(image)?)
            .map_err(|why| Stop::unsupported(format!("cannot load the module: {}", why.trim())))
    }

    fn compile(sources: &[&[u8]]) -> Result<Program, String> {
        static FUNCTIONS: AtomicU64 = AtomicU64::new(1);
        // LLVM is then about to end the process, and that must not count against the program.
        llvm::jit::before_fatal_error(|reason| {
            report::unsupported(format!("LLVM cannot compile the module for the host: {reason}"));
        });
        let context = Context::new();
        let mut module = lower::link(&context, sources)?;
        let mut variables = Variables::default();
        let allocate = |name: &str, size| {
            let address = machine::lock().memory.borrow_mut().allocate(size, Origin::Variable(name.into()));
            variables.0.extend(address);
            address.ok_or_else(|| format!("no room for the {size}-byte variable {name}"))
        };
        let mut layout = module.edit(|module| Layout::read(module, allocate))?;
        layout.first_function = FUNCTIONS.fetch_add(layout.functions.len() as u64, Relaxed);
        let bitcode = module.bitcode();

        let Compiled { code, addressed, initialized } = lower::compile_all(module, &layout)?;
        for name in initialized {
            let Variable { address, size } = layout.variables[&name];
            let bytes = code.variable(&lower::initializer_name(&name))?;
            raw::write(address, &bytes[..bytes.len().min(size as usize)]).expect("the variable was just allocated");
        }
        let code = Arc::new(code);
        let mut functions = vec![0; layout.functions.len()];
        for number in addressed {
            functions[number] = code.address(&lower::function_name(number))?;
        }
        let functions: Arc<[usize]> = functions.into();
        let state = |kernel: &Kernel| {
            let entry = code.address(&lower::entry_name(&kernel.name))?;
            let quick = Tier {
                entry,
                functions: functions.clone(),
                first_function: layout.first_function,
                _code: code.clone(),
            };
            Ok(KernelState {
                quick: Arc::new(quick),
                optimized: OnceLock::new(),
                work: AtomicU64::new(0),
                dynamic_shared_limit: AtomicU32::new(PORTABLE_SHARED.saturating_sub(kernel.static_shared_size())),
            })
        };
        let states = layout.kernels.iter().map(state).collect::<Result<_, String>>()?;
        Ok(Program { bitcode, layout, states, _variables: variables })
    }

    pub fn variable(&self, name: &str) -> Option<Variable> {
        self.layout.variables.get(name).copied().filter(|variable| variable.address >> 32 != SHARED)
    }

    pub fn function(self: &Arc<Program>, name: &str) -> Option<Function> {
        let index = self.layout.kernels.iter().position(|kernel| kernel.name == name)?;
        Some(Function { program: self.clone(), index })
    }
}

/// One kernel of a program.
#[derive(Clone)]
pub struct Function {
    program: Arc<Program>,
    index: usize,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared_size: u32,
}

impl Function {
    pub fn kernel(&self) -> &Kernel {
        &self.program.layout.kernels[self.index]
    }

    pub fn dynamic_shared_limit(&self) -> &AtomicU32 {
        &self.program.states[self.index].dynamic_shared_limit
    }

    /// Runs the kernel to its end. `arguments` are packed as the kernel's parameters say.
    pub fn run(&self, shape: Shape, arguments: &[u8]) -> Result<(), Stop> {
        let mut machine = machine::lock();
        let size = arguments.len() as u64;
        let address = machine.memory.borrow_mut().allocate(size, Origin::Arguments);
        let address = address.ok_or_else(|| Stop::unsupported("no room for the kernel's arguments"))?;
        raw::write(address, arguments).expect("the arguments were just allocated");
        let dynamic_start = self.program.layout.static_shared_size;
        let shared_size = dynamic_start + u64::from(shape.dynamic_shared_size);
        let mut shared_variables: Vec<_> =
            self.kernel().shared.iter().map(|variable| (&*variable.name, variable.range.clone())).collect();
        shared_variables.push(("dynamic memory", dynamic_start..shared_size));
        let launch = Launch {
            name: &self.kernel().name,
            grid: shape.grid,
            block: shape.block,
            shared_size,
            dynamic_shared_size: shape.dynamic_shared_size.into(),
            shared_variables,
            runtime: openmp::runtime(self.kernel(), arguments),
            arguments: address,
            work: &self.program.states[self.index].work,
            tier: &|| self.tier(),
        };
        let outcome = grid::run(&mut machine, &launch);
        machine.memory.borrow_mut().free(address, |_| true).expect("only the launch frees its arguments");
        outcome.map_err(|stop| {
            Stop::new(stop.kind, format!("{}; kernel {}", stop.message, llvm::demangle(&self.kernel().name)))
        })
    }

    fn tier(&self) -> Result<Arc<Tier>, Stop> {
        let state = &self.program.states[self.index];
        match settings::get().optimize {
            Optimize::Never => return Ok(state.quick.clone()),
            Optimize::WhenHot if state.work.load(Relaxed) < HOT => return Ok(state.quick.clone()),
            _ => {}
        }
        let optimize = || {
            self.optimize(&state.quick).map_err(|why| Stop::unsupported(format!("cannot optimise the kernel: {why}")))
        };
        state.optimized.get_or_init(optimize).clone()
    }

    /// Functions that the kernel reaches only through pointers from elsewhere keep their quick code.
    fn optimize(&self, quick: &Tier) -> Result<Arc<Tier>, String> {
        let Compiled { code, addressed, .. } =
            lower::compile_hot(&self.program.bitcode, &self.program.layout, self.kernel())?;
        let mut functions = quick.functions.to_vec();
        for number in addressed {
            functions[number] = code.address(&lower::function_name(number))?;
        }
        let entry = code.address(&lower::entry_name(&self.kernel().name))?;
        Ok(Arc::new(Tier {
            entry,
            functions: functions.into(),
            first_function: quick.first_function,
            _code: Arc::new(code),
        }))
    }
}
