//! What the back end, ptxas or the device's libraries lack, and no pass of the plugin lowers.

use llvm::{AttributeLoc, Module, Op, Type, Value};

/// The back end would call the C library for these intrinsics.
const LIBRARY_MATHS: [&str; 23] = [
    "acos", "asin", "atan", "atan2", "cos", "cosh", "exp", "exp10", "exp2", "frexp", "ldexp", "llrint", "llround",
    "log", "log10", "log2", "lrint", "lround", "pow", "powi", "sin", "sinh", "tan",
];

/// How the names of other intrinsics start that it cannot select.
const FOR_HOSTS: [&str; 9] =
    ["addressofreturnaddress", "clear_cache", "eh", "frameaddress", "get", "returnaddress", "set", "thread", "x86"];

pub fn is_wide_float<'c>(module: &Module<'c>, ty: Type<'c>) -> bool {
    ty.is_float_type() && module.size_of(ty) > 8
}

/// Whether PTX can name a symbol, and spell a function's parameters.
pub fn can_declare<'c>(module: &Module<'c>, symbol: Value<'c>) -> bool {
    let name = symbol.name();
    let is_spelt =
        name.starts_with("llvm.") || name.bytes().all(|it| it.is_ascii_alphanumeric() || b"_$".contains(&it));
    let is_thread_local = symbol.as_global_variable().is_some_and(|it| it.is_thread_local());
    let types = symbol.as_function().into_iter().flat_map(|function| {
        function.get_param_iter().map(|parameter| parameter.get_type()).chain(function.get_type().get_return_type())
    });
    let is_odd = |ty: Type| ty.is_int_type() && !matches!(ty.into_int_type().get_bit_width(), 0..=64 | 128);
    (is_spelt || !symbol.is_declaration())
        && !is_thread_local
        && !types.into_iter().any(|ty| is_wide_float(module, ty) || (is_odd(ty) && !name.starts_with("llvm.")))
}

/// What an instruction needs that the device lacks.
pub fn lacked_by<'c>(module: &Module<'c>, at: Value<'c>) -> Option<String> {
    let types = || at.operands().into_iter().chain([at]).filter_map(Value::ty);
    if types().any(|ty| is_wide_float(module, ty)) {
        return Some("long double".into());
    }
    if at.is_atomic() && types().any(|ty| !ty.is_struct_type() && module.size_of(ty) > 8) {
        return Some("an atomic operation on more than 8 bytes".into());
    }
    if matches!(at.op(), Some(Op::IndirectBr | Op::CallBr)) || at.operands().into_iter().any(Value::is_block_address) {
        return Some("a computed goto".into());
    }
    if at.called_value().and_then(Value::as_inline_assembly).is_some_and(|it| !is_ptx(&it.code)) {
        return Some("the host's assembly".into());
    }
    let name = at.callee_name();
    let family = name.strip_prefix("llvm.")?.split('.').next()?;
    (FOR_HOSTS.contains(&family) || (LIBRARY_MATHS.contains(&family) && !is_approximated(at)))
        .then(|| format!("'{name}'"))
}

/// An instruction of PTX ends in a semicolon, and has its type after a dot.
fn is_ptx(code: &str) -> bool {
    let code = code.trim_end_matches([' ', '\t', '\n', '}']);
    code.is_empty() || (code.ends_with(';') && code.contains('.'))
}

fn is_approximated(call: Value) -> bool {
    let allows = call.function().and_then(|it| it.get_string_attribute(AttributeLoc::Function, "unsafe-fp-math"));
    ["llvm.sin.f32", "llvm.cos.f32"].contains(&call.callee_name().as_str())
        && allows.is_some_and(|it| it.get_string_value() == c"true")
}
