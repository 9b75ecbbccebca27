//! Links device modules, and removes from them what holds only on a GPU.

use super::local_atomics;
use crate::llvm::{Builder, Context, Module, Opcode, Target, Value};

/// Does what nvlink does, and leaves every symbol with a name.
pub fn link<'c>(context: &'c Context, sources: &[&[u8]]) -> Result<Module<'c>, String> {
    let gpu = Target::gpu()?;
    let read = |source: &[u8]| {
        let module = context.parse(source)?;
        if !module.triple().starts_with("nvptx64") {
            return Err(format!("its target is '{}', not nvptx64", module.triple()));
        }
        module.verify()?;
        module.retarget(&gpu);
        // The back end gives functions names that PTX allows, and from those makes the symbols by which libomptarget
        // finds constructors and destructors.
        for function in module.definitions().into_iter().filter(|function| function.name().contains('.')) {
            function.set_name(&function.name().replace('.', "_$_"));
        }
        // It also merges neighbouring accesses, which then need the alignment that was promised for the first.
        module.run_passes("nvptx-lower-ctor-dtor,function(nvvm-reflect,load-store-vectorizer)", &gpu)?;
        module.definitions().into_iter().for_each(|function| local_atomics::run(&module, function));
        Ok(module)
    };
    let module = read(sources[0])?;
    for source in &sources[1..] {
        module.link(read(source)?)?;
    }
    for alias in module.aliases() {
        alias.replace_with(alias.operand(0));
        alias.set_exported(false);
    }
    module.run_passes("globaldce", &gpu)?;
    for (number, symbol) in module.variables().into_iter().chain(module.functions()).enumerate() {
        match symbol.name().as_str() {
            "" => symbol.set_name(&format!("unnamed.{number}")),
            name if name.starts_with("llvm.") && symbol.is_variable() => symbol.delete_variable(),
            _ => {}
        }
    }
    Ok(module)
}

/// Makes the module a host module that means the same whether or not it is optimised.
pub fn for_host(module: &Module, target: &Target) {
    module.retarget(target);
    let builder = Builder::new(module.context);
    for function in module.definitions() {
        function.clear_attributes(Value::FUNCTION_SLOT, false);
        function.remove_attribute(Value::FUNCTION_SLOT, "optnone");
        function.remove_attribute(Value::FUNCTION_SLOT, "noinline");
        function.use_c_convention();
        copy_by_value_parameters(module, &builder, function);
        for instruction in function.instructions() {
            instruction.clear_fast_math();
            // Aliasing rules and the like are for the GPU's compiler, which has had its turn.
            instruction.clear_metadata();
            if let Some(opcode @ (Opcode::LLVMFPToSI | Opcode::LLVMFPToUI)) = instruction.opcode() {
                saturate(module, &builder, instruction, opcode == Opcode::LLVMFPToSI);
                continue;
            }
            let Some(callee) = instruction.callee() else { continue };
            instruction.use_c_convention();
            instruction.clear_tail_call();
            instruction.clear_attributes(Value::FUNCTION_SLOT, false);
            (1..instruction.operand_count()).for_each(|slot| instruction.remove_attribute(slot, "byval"));
            if callee.is_function() && callee.name().starts_with("llvm.fmuladd.") {
                instruction.set_callee(module.intrinsic("llvm.fma", &[instruction.ty()]));
            }
        }
    }
}

/// A GPU clamps a real number that does not fit the integer, and libdevice relies on it.
fn saturate(module: &Module, builder: &Builder, conversion: Value, signed: bool) {
    let (name, input) = (if signed { "llvm.fptosi.sat" } else { "llvm.fptoui.sat" }, conversion.operand(0));
    // Narrow results are converted to 32 bits first.
    let ty = conversion.ty();
    let wide = if ty.scalar_bits().is_some_and(|bits| bits < 32) { module.context.int(32) } else { ty };
    let function = module.intrinsic(name, &[wide, input.ty()]);
    builder.before(conversion);
    conversion.replace_with(builder.resize(builder.call(function.value_type(), function, &[input]), ty, signed));
    conversion.erase();
}

/// The host's calling convention would copy from a device address, so the callee makes the copy instead.
fn copy_by_value_parameters(module: &Module, builder: &Builder, function: Value) {
    for (index, parameter) in (0..).zip(function.parameters()) {
        let Some(ty) = function.by_value_type(index) else { continue };
        builder.before(function.first_instruction());
        let alignment = function.parameter_alignment(index).unwrap_or(1).max(module.align_of(ty));
        let copy = builder.alloca(ty, alignment);
        parameter.replace_with(builder.cast(Opcode::LLVMBitCast, copy, parameter.ty()));
        builder.copy(copy, parameter, module.context.int(64).constant(module.size_of(ty)), 1);
        function.clear_attributes(index + 1, true);
    }
}

/// Drops attributes and metadata: after lowering, any function may switch fibers, and a device pointer is a number.
pub fn forget_facts(function: Value) {
    let clear = |holder: Value, parameters: u32| {
        (0..=parameters).chain([Value::FUNCTION_SLOT]).for_each(|slot| holder.clear_attributes(slot, true));
    };
    clear(function, function.parameters().len() as u32);
    for instruction in function.instructions() {
        instruction.clear_metadata();
        // `accesses` needs the alignment of a copy's operands.
        if instruction.callee().is_some_and(|callee| !callee.name().starts_with("llvm.mem")) {
            clear(instruction, instruction.operand_count());
        }
    }
}
