//! Queries whose answers depend on the kind of a value.

use warpfold_llvm::{AttributeLoc, FunctionExt, Op, TypeExt, Value, with_parsed};

#[test]
fn branches_are_told_from_other_terminators() {
    let text = "
        define void @f(i1 %which, i32 %x) {
          br i1 %which, label %a, label %b
        a:
          br label %b
        b:
          switch i32 %x, label %a []
        }";
    with_parsed(text, |module| {
        let function = module.function("f").unwrap();
        let ends = function.instructions();
        assert_eq!(ends.iter().map(|end| end.is_branch()).collect::<Vec<_>>(), [true, true, false]);
        let conditions: Vec<_> = ends.iter().map(|end| end.branch_condition()).collect();
        assert_eq!(conditions, [Some(function.parameters()[0]), None, None]);
    });
}

#[test]
fn a_call_of_another_type_has_a_called_value_but_no_callee() {
    let text = "
        declare void @g(ptr)
        define void @f() {
          call void @g(ptr @g)
          call void @g()
          ret void
        }";
    with_parsed(text, |module| {
        let (g, calls) = (module.function("g").unwrap(), module.function("f").unwrap().instructions());
        assert_eq!((calls[0].callee(), calls[1].callee()), (Some(g), None));
        assert_eq!(calls[1].called_value(), Some(g.into()));
        assert_eq!(Value::from(g).users(), calls[..2]);
        assert!(calls[2].is(Op::Return) && calls[2].operand(0).is_none());
    });
}

#[test]
fn string_attributes_can_be_cleared_alone() {
    with_parsed(r#"declare void @f(ptr byval({ i8, i32 }) align 8) nounwind "target-cpu"="sm_80""#, |module| {
        let function = module.function("f").unwrap();
        let value = Value::from(function);
        let ty = value.by_value_type(0).unwrap();
        assert_eq!((module.size_of(ty), module.offset_of(ty, 1), module.offset_of(ty, 2)), (8, Some(4), None));
        assert_eq!((ty.element(1).and_then(TypeExt::scalar_bits), value.parameter_alignment(0)), (Some(32), Some(8)));
        value.clear_string_attributes(AttributeLoc::Function);
        value.clear_attributes(AttributeLoc::Param(0));
        assert!(function.has_attribute("nounwind") && !function.has_attribute("target-cpu"));
        assert_eq!(value.by_value_type(0), None);
    });
}
