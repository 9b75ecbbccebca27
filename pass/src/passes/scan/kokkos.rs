//! Supplies the body of `team_scan` for Kokkos' OpenMPTarget back end.
//!
//! Kokkos documents the function as an exclusive prefix sum over the team, but in releases 3.6 to 4.6 it returns zero.
//! That is a stub in the library and no fault of the compiler. A body that does anything else is left alone.
//!
//! ```text
//! define i32 @team_scan<int>(ptr %this, ptr %value, ptr %total) {
//!   store ptr %value, ptr %value.addr                       ; for each parameter, and nothing else
//!   ret i32 0
//! ```

use llvm::{Dominators, Emitter, Function, FunctionExt, Module, Op, Type, Value, demangle};
use remarks::{KOKKOS_SCAN_IGNORES_VALUE, KOKKOS_SCAN_LEFT, KOKKOS_SCAN_SUPPLIED};

use super::helpers::byte_hooks;
use super::tiles::list_of;
use crate::analysis::{as_store, is_marker, is_plain_variable, is_unread, loaded_from};
use crate::diagnostics::{Reason, Report, require};
use crate::gpu::{Binding, Hook, Library};
use crate::marks::PREFIX;
use crate::openmp::private_copy::PrivateCopy;
use crate::openmp::runtime_state::require_known_runtime;
use crate::record::Record;

const MANGLED: &str = "_ZNK6Kokkos4Impl26OpenMPTargetExecTeamMember9team_scanI";
const NAME: &str = "Kokkos::Impl::OpenMPTargetExecTeamMember::team_scan";

/// A `team_scan` that provably returns zero.
pub struct Stub<'c> {
    function: Function<'c>,
    ret: Value<'c>,
    ty: Type<'c>,
    /// How device/scan.cpp names the type.
    number: &'static str,
}

/// `T`, if this is `T team_scan<T>(const T &, T *) const`.
fn value_type(function: Function) -> Option<String> {
    let name = Some(function.name()).filter(|name| name.starts_with(MANGLED) && function.has_final_body())?;
    let text = demangle(&name);
    let (ty, _) = text.split_once(&format!(" {NAME}<"))?;
    // Old demanglers keep closing brackets apart.
    let wanted = format!("{ty} {NAME}<{ty}>({ty} const&, {ty}*) const");
    (text.replace(' ', "") == wanted.replace(' ', "")).then(|| ty.to_owned())
}

/// The stubs of the module. Reports on every other `team_scan` that has the signature.
pub fn find<'c>(module: &Module<'c>) -> Vec<Stub<'c>> {
    let mut stubs = Vec::new();
    for function in module.get_functions() {
        let supplied = || function.instructions().iter().any(|call| call.callee_name().starts_with(PREFIX));
        let Some(ty) = value_type(function).filter(|_| !supplied()) else { continue };
        match Stub::recognise(module, function, &ty) {
            Ok(stub) => {
                let text = format!(
                    "{NAME}<{ty}> is a stub in Kokkos that returns zero; supplied the prefix sum that Kokkos documents"
                );
                module.report(KOKKOS_SCAN_SUPPLIED, function.into(), &text);
                stubs.push(stub);
            }
            Err(reason) if ignores_value(function) => {
                let text = format!(
                    "{NAME}<{ty}> ignores its value, so it gives no prefix sum, and none can be supplied: {reason}"
                );
                module.report(KOKKOS_SCAN_IGNORES_VALUE, function.into(), &text);
            }
            Err(reason) => {
                module.report(KOKKOS_SCAN_LEFT, function.into(), &format!("{NAME}<{ty}> left as it is: {reason}"))
            }
        }
    }
    stubs
}

fn ignores_value(function: Function) -> bool {
    let is_ignored = |user: Value| as_store(user).is_some_and(|(_, to)| is_unread(to));
    // A hidden parameter for the result may come first.
    function.parameters().iter().rev().nth(1).is_some_and(|value| value.users().into_iter().all(is_ignored))
}

impl<'c> Stub<'c> {
    fn recognise(module: &Module<'c>, function: Function<'c>, name: &str) -> Result<Self, Reason> {
        const NOT_A_NUMBER: Reason = "only integers of up to 64 bits, float and double are supplied";
        let ty = function.get_type().get_return_type().ok_or(NOT_A_NUMBER)?;
        let is_integer =
            name.split(' ').all(|word| matches!(word, "signed" | "unsigned" | "char" | "short" | "int" | "long"));
        let number = match (name, module.size_of(ty)) {
            ("float", 4) if ty.is_float_type() => "f32",
            ("double", 8) if ty.is_float_type() => "f64",
            (_, size @ (1 | 2 | 4 | 8)) if is_integer && ty.is_int_type() => {
                ["i8", "i16", "i32", "i64"][size.ilog2() as usize]
            }
            _ => return Err(NOT_A_NUMBER),
        };

        const DOES_MORE: Reason = "its body is not the stub that only returns zero";
        let code = function.instructions();
        let (&ret, rest) = code.split_last().ok_or(DOES_MORE)?;
        let is_idle = |&instruction: &Value<'c>| {
            let address = loaded_from(instruction).or(as_store(instruction).map(|(_, to)| to));
            instruction.is(Op::Alloca) || is_marker(instruction) || address.is_some_and(is_plain_variable)
        };
        let parameters = function.parameters();
        require(parameters.len() == 3 && parameters.iter().all(|parameter| parameter.is_pointer()), DOES_MORE)?;
        require(
            ret.is(Op::Return) && ret.operand(0).is_some_and(Value::is_null) && rest.iter().all(is_idle),
            DOES_MORE,
        )?;
        require_known_runtime(module)?;
        Ok(Self { function, ret, ty, number })
    }

    pub fn supply(&self, library: &Library<'_, 'c>) {
        let (module, ty) = (library.module, self.ty);
        let &[_, value, accumulator] = &self.function.parameters()[..] else { unreachable!("three parameters") };
        let variable = || Emitter::at_entry(module, self.function).alloca(ty, module.align_of(ty));
        let (mine, total) = (variable(), variable());
        let copies =
            [PrivateCopy::recognise(module, &Dominators::new(self.function), mine, ty, self.ret).expect("a number")];

        let helper = |name: &str| library.instantiate(&format!("{name}_{}", self.number), &Default::default());
        let mut hooks =
            byte_hooks(library, self.function, &Record::new(&copies, |_| true), helper("add"), helper("assign"));
        hooks.insert(Hook::FetchAdd, Binding::Function(helper("fetch_add")));
        hooks.insert(Hook::Exclusive, Binding::Constant(module.i32(1)));

        let emit = Emitter::before(module, self.ret);
        emit.store(emit.load(ty, value), mine);
        emit.store(ty.const_zero().into(), total);
        let scan = library.instantiate("scan_ranks", &hooks);
        scan.add_flag("alwaysinline");
        emit.call(scan, &[list_of(&emit, &[mine]), list_of(&emit, &[total]), accumulator]);
        self.ret.set_operand(0, emit.load(ty, mine));
        self.function.add_flag("convergent");
    }
}
