//! The call graph.

use super::*;
use spirv_opt_core::At;

/// A module in which function `n`, counted from 1, calls `callees[n - 1]`.
fn calling(callees: &[Vec<u32>]) -> IrContext {
    let mut text = String::new();
    for (caller, callees) in (1..).zip(callees) {
        text += &format!("%{caller} = OpFunction %void None %type %entry{caller} = OpLabel\n");
        for (index, callee) in callees.iter().enumerate() {
            text += &format!("%call{caller}_{index} = OpFunctionCall %void %{callee}\n");
        }
        text += "OpReturn OpFunctionEnd\n";
    }
    load(&text)
}

fn sorted(functions: impl IntoIterator<Item = Id>) -> Vec<u32> {
    let mut numbers: Vec<u32> = functions.into_iter().map(Id::get).collect();
    numbers.sort_unstable();
    numbers
}

#[test]
fn callees_come_once_and_before_their_callers() {
    let graph = calling(&[vec![2, 3, 2], vec![3], vec![], vec![1]]).call_graph();
    assert_eq!(sorted(graph.callees(id(1))), [2, 3]);
    assert_eq!(graph.bottom_up([id(1), id(2), id(99)]), [id(3), id(2), id(1)]);
    assert_eq!(graph.recursive_functions(), []);
}

#[test]
fn direct_and_mutual_recursion_are_found() {
    let graph = calling(&[vec![2, 4], vec![3], vec![2], vec![4]]).call_graph();
    assert_eq!(sorted(graph.recursive_functions()), [2, 3, 4]);
    assert_eq!(sorted(graph.bottom_up([id(1)])), [1, 2, 3, 4]);
}

#[test]
fn the_graph_follows_edits_to_calls() {
    let mut ctx = calling(&[vec![2], vec![], vec![]]);
    let call = first(&ctx, Op::FunctionCall);
    ctx.set_operand(call, 0, id(3));
    assert_eq!(sorted(ctx.call_graph().callees(id(1))), [3]);
    ctx.move_inst(call, At::Start(ctx.entry_block(id(2)).unwrap()));
    assert_eq!(ctx.call_graph().bottom_up([id(1), id(2)]), [id(1), id(3), id(2)]);
    ctx.kill_inst(call);
    assert_eq!(ctx.call_graph().bottom_up([id(2)]), [id(2)]);
}

#[test]
fn a_deep_chain_needs_no_stack() {
    let count = 30_000;
    let graph = calling(&(1..=count).map(|n| vec![n % count + 1]).collect::<Vec<_>>()).call_graph();
    assert_eq!(graph.bottom_up([id(1)])[0], id(count));
    assert_eq!(graph.recursive_functions().len(), count as usize);
}
