//! Which instructions hear of an edit.

use super::*;

/// `%2` to `%6` are a chain, and `%7` shares `%2` with `%3`.
fn settled() -> IrContext {
    let mut ctx = load(
        "%100 = OpTypeInt 32 0 %101 = OpConstant %100 1 %102 = OpConstant %100 2
         %103 = OpFunction %void None %type %1 = OpLabel
         %2 = OpNot %100 %101 %3 = OpNot %100 %2 %4 = OpNot %100 %3
         %5 = OpNot %100 %4 %6 = OpNot %100 %5 %7 = OpSNegate %100 %2
         OpReturn OpFunctionEnd",
    );
    assert!(!ctx.is_unused(id(2)));
    assert_eq!(take_news(&mut ctx), [2, 3, 4, 5, 6, 7]);
    ctx
}

fn take_news(ctx: &mut IrContext) -> Vec<u32> {
    (2..=7).filter(|it| ctx.def(id(*it)).is_some_and(|inst| ctx.take_news(inst))).collect()
}

#[test]
fn news_goes_three_steps_and_is_taken_once() {
    let mut ctx = settled();
    assert!(take_news(&mut ctx).is_empty());
    ctx.set_operand(ctx.def(id(2)).unwrap(), 0, id(102));
    assert_eq!(take_news(&mut ctx), [2, 3, 4, 5, 7]);
    assert!(take_news(&mut ctx).is_empty());
}

#[test]
fn the_last_user_of_a_value_hears_of_it() {
    let mut ctx = settled();
    ctx.kill_def(id(7));
    assert_eq!(take_news(&mut ctx), [3, 4, 5]);
}

#[test]
fn the_users_of_a_declaration_hear_of_its_edit() {
    let mut ctx = settled();
    ctx.set_operand(ctx.def(id(101)).unwrap(), 0, 5u32);
    assert_eq!(take_news(&mut ctx), [2, 3, 4, 5, 7]);
}
