//! Types, constants, and the order of module-scope declarations.

use super::*;
use spirv_opt_core::{Decoration, Section, StorageClass, Type};

#[test]
fn interning_finds_what_exists_and_declares_the_rest_once() {
    let mut ctx = load("%1 = OpTypeInt 32 0  %2 = OpConstant %1 7");
    assert_eq!((ctx.int_type(32, false), ctx.u32_constant(7)), (id(1), id(2)));
    for _ in 0..2 {
        let vector = ctx.vector_type(id(1), 2);
        ctx.splat_constant(vector, 7);
        ctx.pointer_type(StorageClass::Private, vector);
    }
    assert_module(
        &ctx,
        "%1 = OpTypeInt 32 0  %2 = OpConstant %1 7  %3 = OpTypeVector %1 2
         %4 = OpConstantComposite %3 %2 %2  %5 = OpTypePointer Private %3",
    );
}

#[test]
fn decorations_are_part_of_a_type() {
    let mut ctx =
        load("OpDecorate %2 ArrayStride 4  %1 = OpTypeFloat 32  %2 = OpTypeRuntimeArray %1");
    assert_eq!(ctx.intern(Op::TypeRuntimeArray, Id::NONE, &[1]), id(3));
    assert_eq!(ctx.intern_decorated_like(id(2), Op::TypeRuntimeArray, Id::NONE, &[1]), id(2));
    let other = ctx.intern_decorated_like(id(2), Op::TypeRuntimeArray, Id::NONE, &[3]);
    assert_eq!(ctx.decoration_value(other, Decoration::ArrayStride), Some(4));
}

#[test]
fn structs_and_specialization_constants_are_never_shared() {
    let mut ctx = load("%1 = OpTypeInt 32 0  %2 = OpTypeStruct %1  %3 = OpSpecConstant %1 7");
    assert_eq!(ctx.intern(Op::TypeStruct, Id::NONE, &[1]), id(4));
    assert_eq!(ctx.intern(Op::SpecConstant, id(1), &[7]), id(5));
    assert_eq!((ctx.u32_constant(7), ctx.constant_bits(id(3))), (id(6), None));
}

#[test]
fn interning_follows_edits() {
    let mut ctx = load("%1 = OpTypeInt 32 0  %2 = OpConstant %1 7  %3 = OpConstant %1 8");
    ctx.set_operand(ctx.def(id(2)).unwrap(), 0, 9u32);
    ctx.kill_def(id(3));
    assert_eq!([9, 7, 8].map(|value| ctx.u32_constant(value)), [id(2), id(4), id(5)]);
    ctx.check_consistency().unwrap();
}

#[test]
fn constants_are_extended_as_their_type_requires() {
    let mut ctx = load("");
    for (width, signed, words, bits) in [
        (8, true, &[u32::MAX][..], 0xFF),
        (16, false, &[0xFFFF], 0xFFFF),
        (64, true, &[u32::MAX, u32::MAX], u64::MAX),
    ] {
        let ty = ctx.int_type(width, signed);
        let constant = ctx.scalar_constant(ty, u64::MAX);
        assert_eq!((ctx.def_operands(constant), ctx.constant_bits(constant)), (words, Some(bits)));
    }
    let truth = ctx.bool_constant(true);
    assert_eq!((ctx.def_op(truth), ctx.constant_bits(truth)), (Op::ConstantTrue, Some(1)));
}

#[test]
fn composite_types_know_their_parts() {
    let ctx = load(
        "%1 = OpTypeInt 32 1  %2 = OpConstant %1 5  %3 = OpSpecConstant %1 5
         %4 = OpTypeArray %1 %2  %5 = OpTypeArray %1 %3  %6 = OpTypeStruct %1 %4
         %7 = OpTypeFloat 16 BFloat16KHR",
    );
    assert_eq!(ctx.ty(id(4)), Type::Array { element: id(1), length: id(2) });
    assert_eq!([4, 5, 6, 1].map(|ty| ctx.part_count(id(ty))), [Some(5), None, Some(2), None]);
    assert_eq!([0, 1, 2].map(|index| ctx.part_type(id(6), index)), [id(1), id(4), Id::NONE]);
    assert_eq!((ctx.ty(id(7)), ctx.ty(id(99))), (Type::Other, Type::Other));
}

/// The results of the declarations in `text` once ordered; 0 stands for a forward pointer.
fn ordered(text: &str) -> Vec<u32> {
    let mut ctx = load(text);
    ctx.order_globals();
    ctx.check_consistency().unwrap();
    ctx.section(Section::Globals).map(|inst| ctx.result(inst).get()).collect()
}

#[test]
fn ordering_moves_up_only_what_is_needed() {
    let text = "%1 = OpTypeBool  %2 = OpTypeArray %1 %5  %3 = OpTypeVoid
                %4 = OpTypeInt 32 0  %5 = OpConstant %4 2";
    assert_eq!(ordered(text), [1, 4, 5, 2, 3]);
    assert_eq!(ordered("%1 = OpTypeStruct %2  %2 = OpTypeStruct %1"), [2, 1]);
}

const LIST: &str = "OpTypeForwardPointer %2 PhysicalStorageBuffer
                    %1 = OpTypeStruct %2  %2 = OpTypePointer PhysicalStorageBuffer %1";

#[test]
fn ordering_leaves_a_forward_pointer_forward() {
    assert_eq!(ordered(LIST), [0, 1, 2]);
}

#[test]
fn ordering_moves_a_forward_pointer_with_its_struct() {
    assert_eq!(ordered(&format!("%3 = OpTypeRuntimeArray %1 {LIST}")), [0, 1, 3, 2]);
    assert_eq!(ordered(&format!("%3 = OpUndef %2 {LIST}")), [0, 1, 2, 3]);
}

#[test]
fn ordering_lets_only_types_use_a_pointer_early() {
    assert_eq!(ordered(&LIST.replace("%2 = ", "%3 = OpUndef %2  %2 = ")), [0, 1, 2, 3]);
}

#[test]
fn ordering_a_long_chain_needs_no_stack() {
    let text: String = (1..50_000).map(|n| format!("%{n} = OpTypeStruct %{} ", n + 1)).collect();
    assert!(ordered(&text).into_iter().eq((1..50_000).rev()));
}
