//! Links device modules, and removes from them what holds only on a GPU.

use super::emit::{called, first_instruction, operand, type_of};
use super::{local_atomics, set_exported};
use llvm::jit::Target;
use llvm::{AttributeLoc, Context, Emitter, Function, FunctionExt, Module, Op, ParsedModule, TypeExt, Value};

/// LLVM's number for C's calling convention.
const C_CONVENTION: u32 = 0;

/// Does what nvlink does, and leaves every symbol with a name.
pub fn link<'x>(context: &'x Context, sources: &[&[u8]]) -> Result<ParsedModule<'x>, String> {
    let gpu = Target::nvptx("sm_90")?;
    let mut module = read(context, sources[0], &gpu)?;
    for source in &sources[1..] {
        module.link(read(context, source, &gpu)?)?;
    }
    module.edit(|module| {
        for alias in module.aliases() {
            alias.replace_uses_with(operand(alias, 0));
            set_exported(alias, false);
        }
    });
    module.run_passes("globaldce", &gpu)?;
    module.edit(|module| {
        let symbols: Vec<_> = module.variables().into_iter().chain(module.get_functions().map(Value::from)).collect();
        for (number, symbol) in symbols.into_iter().enumerate() {
            match symbol.name().as_str() {
                "" => symbol.rename(&format!("unnamed.{number}")),
                name if name.starts_with("llvm.") && symbol.as_global_variable().is_some() => symbol.erase(),
                _ => {}
            }
        }
    });
    Ok(module)
}

/// Parses one module, and does to it what the GPU's back end would.
fn read<'x>(context: &'x Context, source: &[u8], gpu: &Target) -> Result<ParsedModule<'x>, String> {
    let mut module = context.parse(source)?;
    if !module.triple().starts_with("nvptx64") {
        return Err(format!("its target is '{}', not nvptx64", module.triple()));
    }
    module.verify()?;
    module.retarget(gpu);
    // The back end gives functions names that PTX allows, and from those makes the symbols by which libomptarget
    // finds constructors and destructors.
    module.edit(|module| {
        for function in module.definitions().into_iter().filter(|function| function.name().contains('.')) {
            Value::from(function).rename(&function.name().replace('.', "_$_"));
        }
    });
    // It also merges neighbouring accesses, which then need the alignment that was promised for the first.
    module.run_passes("nvptx-lower-ctor-dtor,function(nvvm-reflect,load-store-vectorizer)", gpu)?;
    module.edit(|module| module.definitions().into_iter().for_each(|function| local_atomics::run(module, function)));
    Ok(module)
}

/// Makes the module a host module that means the same whether or not it is optimised.
pub fn for_host(module: &mut ParsedModule, target: &Target) {
    module.retarget(target);
    module.edit(|module| module.definitions().into_iter().for_each(|function| function_for_host(module, function)));
}

fn function_for_host<'c>(module: &Module<'c>, function: Function<'c>) {
    Value::from(function).clear_string_attributes(AttributeLoc::Function);
    function.remove_flag("optnone");
    function.remove_flag("noinline");
    // Keeps LLVM from adding loads, which could race.
    function.add_flag("sanitize_thread");
    function.set_call_conventions(C_CONVENTION);
    copy_by_value_parameters(module, function);
    for instruction in function.instructions() {
        instruction.clear_fast_math();
        // Aliasing rules and the like are for the GPU's compiler, which has had its turn.
        instruction.clear_metadata();
        match instruction.op() {
            Some(op @ (Op::FPToSI | Op::FPToUI)) => saturate(module, instruction, op == Op::FPToSI),
            Some(Op::Call) => call_for_host(module, instruction),
            _ => {}
        }
    }
}

fn call_for_host<'c>(module: &Module<'c>, call: Value<'c>) {
    let site = call.as_call().expect("a call");
    site.set_call_convention(C_CONVENTION);
    site.set_tail_call(false);
    call.clear_string_attributes(AttributeLoc::Function);
    for position in 0..site.count_arguments() {
        call.remove_attribute(AttributeLoc::Param(position), "byval");
    }
    if call.callee_name().starts_with("llvm.fmuladd.") {
        call.set_callee(module.intrinsic("llvm.fma", &[type_of(call)]));
    }
}

/// A GPU clamps a real number that does not fit the integer, and libdevice relies on it.
fn saturate<'c>(module: &Module<'c>, conversion: Value<'c>, signed: bool) {
    let name = if signed { "llvm.fptosi.sat" } else { "llvm.fptoui.sat" };
    let (input, ty) = (operand(conversion, 0), type_of(conversion));
    // Narrow results are converted to 32 bits first.
    let wide = if ty.scalar_bits().is_some_and(|bits| bits < 32) { module.int_type(32).into() } else { ty };
    let emit = Emitter::before(module, conversion);
    let clamped = emit.call(module.intrinsic(name, &[wide, type_of(input)]), &[input]);
    conversion.replace_uses_with(emit.int_cast(clamped, ty, signed));
    conversion.erase();
}

/// The host's calling convention would copy from a device address, so the callee makes the copy instead.
fn copy_by_value_parameters<'c>(module: &Module<'c>, function: Function<'c>) {
    let holder = Value::from(function);
    for (index, parameter) in function.parameters().into_iter().enumerate() {
        let Some(ty) = holder.by_value_type(index) else { continue };
        let emit = Emitter::before(module, first_instruction(function));
        let copy = emit.alloca(ty, holder.parameter_alignment(index).unwrap_or(1).max(module.align_of(ty)));
        parameter.replace_uses_with(emit.cast(Op::BitCast, copy, type_of(parameter)));
        emit.move_bytes(copy, parameter, module.i64(module.size_of(ty)));
        holder.clear_attributes(AttributeLoc::Param(index as u32));
    }
}

/// Drops attributes and metadata: after lowering, any function may switch fibers, and a device pointer is a number.
pub fn forget_facts(function: Function) {
    clear_attributes(function.into(), function.count_params());
    for instruction in function.instructions() {
        instruction.clear_metadata();
        // `accesses` needs the alignment of a copy's operands.
        if called(instruction).is_some_and(|callee| !callee.name().starts_with("llvm.mem")) {
            clear_attributes(instruction, instruction.operand_count() as u32);
        }
    }
}

fn clear_attributes(holder: Value, parameters: u32) {
    for place in (0..parameters).map(AttributeLoc::Param).chain([AttributeLoc::Return, AttributeLoc::Function]) {
        holder.clear_attributes(place);
    }
}
