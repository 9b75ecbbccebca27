//! A handle that outlives its value is harmless, however the value was removed.

use inkwell::values::AsValueRef;
use warpfold_llvm::{
    BlockExt, Context, Demoted, Dominators, Emitter, Function, FunctionExt, Module, Op, Value, release, with_parsed,
};

const DIAMOND: &str = "
    define i32 @twice(i32 %x) {
      %sum = add i32 %x, %x
      ret i32 %sum
    }
    define i32 @diamond(i1 %which, i32 %x) {
    entry:
      %unused = mul i32 %x, 3
      br i1 %which, label %left, label %right
    left:
      %called = call i32 @twice(i32 %x)
      br label %join
    right:
      %negated = sub i32 0, %x
      br label %join
    join:
      %either = phi i32 [ %called, %left ], [ %negated, %right ]
      ret i32 %either
    }";

fn function<'c>(module: &Module<'c>, name: &str) -> Function<'c> {
    module.function(name).expect("a function of the test")
}

/// An instruction or a block of `@diamond`.
fn named<'c>(module: &Module<'c>, name: &str) -> Value<'c> {
    let diamond = function(module, "diamond");
    let blocks = diamond.get_basic_block_iter().map(BlockExt::value);
    diamond.instructions().into_iter().chain(blocks).find(|value| value.name() == name).expect("a name of the test")
}

fn assert_valid(module: &Module) {
    assert_eq!(module.verify().map_err(|report| report.to_string()), Ok(()));
}

fn cut_off_right_side(module: &Module) {
    let branch = named(module, "unused").next().unwrap();
    Emitter::before(module, branch).branch(named(module, "left").as_block().unwrap());
    branch.erase();
    function(module, "diamond").remove_unreachable_blocks();
}

fn bitcode(text: &str) -> Vec<u8> {
    Context::new().parse(text.as_bytes()).unwrap().bitcode()
}

#[test]
fn queries_on_an_erased_instruction_give_nothing() {
    with_parsed(DIAMOND, |module| {
        let unused = named(module, "unused");
        let x = unused.operand(0).unwrap();
        assert!(!unused.is_erased());
        unused.erase();
        assert!(unused.is_erased() && !x.users().contains(&unused));
        assert_eq!((unused.op(), unused.ty(), unused.block(), unused.next()), (None, None, None, None));
        assert!(unused.operands().is_empty() && unused.name().is_empty());
        assert_valid(module);
    });
}

#[test]
fn a_new_value_never_equals_an_erased_one() {
    with_parsed(DIAMOND, |module| {
        let unused = named(module, "unused");
        let (x, emit) = (unused.operand(0).unwrap(), Emitter::before(module, unused.next().unwrap()));
        unused.erase();
        assert!((0..100).all(|_| emit.binary(Op::Mul, x, x) != unused));
    });
}

#[test]
#[should_panic(expected = "cannot erase an erased value")]
fn erasing_twice_panics() {
    with_parsed(DIAMOND, |module| {
        let unused = named(module, "unused");
        unused.erase();
        unused.erase();
    });
}

#[test]
#[should_panic(expected = "an erased value is used")]
fn an_erased_value_cannot_become_an_operand() {
    with_parsed(DIAMOND, |module| {
        let unused = named(module, "unused");
        unused.erase();
        named(module, "negated").set_operand(1, unused);
    });
}

#[test]
#[should_panic(expected = "has been erased or moved")]
fn an_emitter_notices_that_its_position_is_erased() {
    with_parsed(DIAMOND, |module| {
        let unused = named(module, "unused");
        let emit = Emitter::before(module, unused);
        unused.erase();
        emit.load_pointer(module.null());
    });
}

#[test]
fn erasing_a_function_erases_its_parts_and_frees_its_name() {
    with_parsed(DIAMOND, |module| {
        let diamond = function(module, "diamond");
        let parts = [named(module, "either"), named(module, "left"), diamond.parameters()[0], diamond.into()];
        Value::from(diamond).erase();
        assert!(parts.iter().all(|part| part.is_erased()));
        assert!(diamond.instructions().is_empty() && function(module, "twice").direct_calls().is_empty());
        assert_eq!(module.add_function("diamond", diamond.get_type(), None).name(), "diamond");
        assert_valid(module);
    });
}

#[test]
fn unreachable_blocks_and_folded_phis_are_erased() {
    with_parsed(DIAMOND, |module| {
        let [right, negated, either] = ["right", "negated", "either"].map(|name| named(module, name));
        let (block, ret) = (right.as_block().unwrap(), either.next().unwrap());
        cut_off_right_side(module);
        assert!(right.is_erased() && negated.is_erased() && either.is_erased());
        assert!(block.instructions().is_empty() && block.get_parent().is_none());
        assert_eq!(ret.operand(0), Some(named(module, "called")));
        assert_valid(module);
    });
}

#[test]
fn inlining_erases_the_call() {
    with_parsed(DIAMOND, |module| {
        let call = named(module, "called");
        call.inline();
        assert!(call.is_erased());
        assert!(named(module, "either").operand(0).unwrap().is(Op::Add));
        assert_valid(module);
    });
}

#[test]
fn demoting_and_promoting_erase_the_phi_and_the_stack_traffic() {
    with_parsed(DIAMOND, |module| {
        let (diamond, phi, mut demoted) = (function(module, "diamond"), named(module, "either"), Demoted::default());
        let ret = phi.next().unwrap();
        demoted.phi(phi);
        let mut traffic = diamond.instructions();
        traffic.retain(|it| matches!(it.op(), Some(Op::Alloca | Op::Load | Op::Store)));
        assert!(phi.is_erased() && traffic.len() == 4);
        demoted.promote(diamond);
        assert!(traffic.iter().all(|it| it.is_erased()));
        assert_eq!(ret.operand(0).unwrap().incoming().len(), 2);
        assert_valid(module);
    });
}

#[test]
fn slots_of_another_module_are_not_promoted() {
    let mut demoted = Demoted::default();
    with_parsed(DIAMOND, |module| demoted.phi(named(module, "either")));
    with_parsed(DIAMOND, |module| {
        let before = module.to_string();
        demoted.promote(function(module, "diamond"));
        assert_eq!(module.to_string(), before);
    });
}

#[test]
fn linking_erases_declarations_and_keeps_definitions() {
    let library = bitcode(
        "@count = global i32 7
         define i32 @missing() { ret i32 1 }
         define i32 @own() { ret i32 2 }",
    );
    let text = "
        @count = external global i32
        declare i32 @missing()
        define weak i32 @own() {
          %a = call i32 @missing()
          %b = load i32, ptr @count
          ret i32 %a
        }";
    with_parsed(text, |module| {
        let (missing, own, count) = (function(module, "missing"), function(module, "own"), module.variables()[0]);
        let code = own.instructions();
        let unlinked = module.read_bitcode(&library);
        let in_library = unlinked.get_function("missing").unwrap();
        module.link_module(unlinked);
        assert!(Value::from(missing).is_erased() && count.is_erased());
        assert_eq!(function(module, "own").instructions(), code);
        assert!(code[0].callee().unwrap().has_final_body());
        assert_eq!(code[1].operand(0).and_then(Value::initializer).and_then(Value::as_int), Some(7));
        assert_eq!(in_library.instructions().len(), 1);
        assert_valid(module);
    });
}

#[test]
fn a_constant_that_llvm_frees_is_noticed() {
    let text = "
        @a = global i64 0
        @b = global i64 0
        @to_a = global ptr getelementptr (i8, ptr @a, i64 4)
        @to_b = global ptr getelementptr (i8, ptr @b, i64 4)";
    with_parsed(text, |module| {
        let [a, b, to_a, to_b] = module.variables()[..] else { panic!("four variables") };
        let inside_a = to_a.initializer().unwrap();
        a.replace_uses_with(b);
        assert!(inside_a.is_erased() && inside_a.operands().is_empty());
        assert_eq!(to_a.initializer(), to_b.initializer());
    });
}

#[test]
fn dominators_outlive_changes_to_their_function() {
    with_parsed(DIAMOND, |module| {
        let dominators = Dominators::new(function(module, "diamond"));
        let [unused, called, either] = ["unused", "called", "either"].map(|name| named(module, name));
        let ret = either.next().unwrap();
        assert!(!dominators.dominates(called, ret));
        cut_off_right_side(module);
        assert!(dominators.dominates(unused, ret));
        assert!(!dominators.dominates(function(module, "twice").instructions()[0], ret));
    });
}

#[test]
#[should_panic(expected = "an erased value is used")]
fn dominators_refuse_an_erased_definition() {
    with_parsed(DIAMOND, |module| {
        let (dominators, unused) = (Dominators::new(function(module, "diamond")), named(module, "unused"));
        unused.erase();
        dominators.dominates(unused, named(module, "called"));
    });
}

#[test]
fn the_used_list_is_written_once_without_erased_variables() {
    let context = Context::new();
    let mut parsed = context.parse(b"@a = global i8 0\n@b = global i8 0\n@c = global i8 0").unwrap();
    let listed = |module: &Module| {
        let list = Value::from(module.get_global("llvm.compiler.used")?).initializer()?;
        Some(list.operands().into_iter().map(Value::name).collect::<Vec<_>>())
    };
    parsed.edit(|module| {
        module.variables().into_iter().for_each(Value::mark_used);
        module.variables()[1].erase();
        assert_eq!(listed(module), None);
    });
    assert_eq!(parsed.edit(listed), Some(vec!["a".into(), "c".into()]));
}

#[test]
fn a_kernel_with_a_new_bound_avoids_the_addresses_of_functions_that_earlier_borrows_erased() {
    let spares: String = (0..100).map(|number| format!("declare void @spare{number}()\n")).collect();
    let text = format!(
        r#"target triple = "nvptx64-nvidia-cuda"
        {spares}
        define void @kernel() "omp_target_thread_limit"="32" {{ ret void }}
        !nvvm.annotations = !{{!0}}
        !0 = !{{ptr @kernel, !"maxntidx", i32 32}}"#
    );
    let context = Context::new();
    let mut parsed = context.parse(text.as_bytes()).unwrap();
    let earlier = parsed.edit(|module| {
        let functions: Vec<_> = module.get_functions().collect();
        let addresses: Vec<_> = functions.iter().map(|function| function.as_value_ref()).collect();
        functions[..100].iter().for_each(|&spare| Value::from(spare).erase());
        addresses
    });
    parsed.edit(|module| {
        function(module, "kernel").set_max_threads(module, 64);
        let kernel = function(module, "kernel");
        assert_eq!(earlier.contains(&kernel.as_value_ref()), release::MAJOR >= 21);
        assert!(kernel.has_final_body() && module.to_string().contains(r#""omp_target_thread_limit"="64""#));
        assert_valid(module);
    });
}
