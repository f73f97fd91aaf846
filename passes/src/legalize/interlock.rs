//! Makes the begin and the end of the fragment interlock each run exactly once.
//!
//! HLSL front ends wrap every access to a rasterizer-ordered view in its own begin and end. Here
//! they become one critical section that covers them all.
//!
//! Each point between blocks gets a [`Phase`], and a block whose two ends differ holds the begin or
//! the end. All edges that leave or enter one block share a *junction*, which has one phase, so no
//! edge is ever split and the structure of the function stays as it is.

use crate::edit::values::NO_OPERANDS;
use spirv_opt_core::{At, Block, Capability, Cfg, Id, IdSet, Inst, IrContext, Op, View};

const BEGIN: Op = Op::BeginInvocationInterlockEXT;
const END: Op = Op::EndInvocationInterlockEXT;

/// Where a point stands relative to the critical section. Along any path it only grows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Before,
    Inside,
    After,
}

/// Leaves one begin and one end on every path from an entry point to its return.
pub(super) fn place_interlock(ctx: &mut IrContext) {
    let capabilities = [
        Capability::FragmentShaderSampleInterlockEXT,
        Capability::FragmentShaderPixelInterlockEXT,
        Capability::FragmentShaderShadingRateInterlockEXT,
    ];
    if !ctx.capabilities().any(|it| capabilities.contains(&it)) {
        return;
    }
    let entries: Vec<Id> = ctx.entry_points().iter().map(|it| it.function).collect();
    let is_entry: IdSet = entries.iter().copied().collect();
    let mut locking = IdSet::new();
    for function in ctx.call_graph().bottom_up(entries) {
        let marks: Vec<Inst> =
            ctx.body(function).filter(|it| is_mark(ctx, &locking, *it)).collect();
        if marks.is_empty() {
            continue;
        }
        locking.insert(function);
        let kept = if is_entry.contains(function) { place(ctx, function, &marks) } else { vec![] };
        for mark in marks {
            if ctx.op(mark) != Op::FunctionCall && kept.binary_search(&mark).is_err() {
                ctx.kill_inst(mark);
            }
        }
    }
}

/// Whether the critical section has to cover `inst`.
fn is_mark(ctx: &IrContext, locking: &IdSet, inst: Inst) -> bool {
    match ctx.view(inst) {
        View::Call { callee, .. } => locking.contains(callee),
        _ => [BEGIN, END].contains(&ctx.op(inst)),
    }
}

/// Adds the begins and ends that `function` lacks, and returns the `marks` that stay, sorted.
fn place(ctx: &mut IrContext, function: Id, marks: &[Inst]) -> Vec<Inst> {
    let cfg = ctx.cfg(function);
    // The first and the last mark of each block.
    let mut spans: Vec<Option<(Inst, Inst)>> = vec![None; cfg.len()];
    for &mark in marks {
        if let Some(block) = ctx.block_of(mark).and_then(|label| cfg.block(label)) {
            spans[block.index()].get_or_insert((mark, mark)).1 = mark;
        }
    }
    let mut kept = Vec::new();
    for (block, entry, exit) in phases(&cfg, |block| spans[block.index()].is_some()) {
        let (label, span) = (cfg.label(block), spans[block.index()]);
        let exit = match ctx.terminator(label).map(|it| ctx.op(it)) {
            Some(op) if op.is_return() || (op.is_abort() && exit > Phase::Before) => Phase::After,
            _ => exit,
        };
        let begins = entry == Phase::Before && exit > Phase::Before;
        if begins {
            match span.map(|(first, _)| (first, ctx.op(first))) {
                Some((first, BEGIN)) => kept.push(first),
                Some((_, END)) => add(ctx, ctx.block_start(label), BEGIN),
                Some((call, _)) => add(ctx, At::Before(call), BEGIN),
                None => add(ctx, ctx.block_end(label), BEGIN),
            }
        }
        if entry < Phase::After && exit == Phase::After {
            match span.map(|(_, last)| (last, ctx.op(last))) {
                Some((last, END)) => kept.push(last),
                Some((call, Op::FunctionCall)) => add(ctx, At::After(call), END),
                None if !begins => add(ctx, ctx.block_start(label), END),
                _ => add(ctx, ctx.block_end(label), END),
            }
        }
    }
    kept.sort_unstable();
    kept
}

fn add(ctx: &mut IrContext, at: At, op: Op) {
    ctx.insert(at, op, NO_OPERANDS);
}

/// Each reachable block, with the phase at its start and at its end.
fn phases(cfg: &Cfg, is_marked: impl Fn(Block) -> bool) -> Vec<(Block, Phase, Phase)> {
    let blocks = cfg.reverse_postorder();
    let (start, end) = (|it: Block| 2 * it.index(), |it: Block| 2 * it.index() + 1);
    // Links within a junction go both ways, and links through a block one way.
    let mut forward = vec![Vec::new(); 2 * cfg.len()];
    let mut backward = forward.clone();
    let mut link = |from: usize, to: usize| {
        forward[from].push(to);
        backward[to].push(from);
    };
    for &block in &blocks {
        link(start(block), end(block));
        for &successor in cfg.successors(block) {
            link(end(block), start(successor));
            link(start(successor), end(block));
        }
    }
    let marked = || blocks.iter().copied().filter(|block| is_marked(*block));
    let follows_mark = flood(&forward, marked().map(end).collect());
    let leads_to_mark = flood(&backward, marked().map(start).collect());
    let phase = |point: usize| match (follows_mark[point], leads_to_mark[point]) {
        (false, _) => Phase::Before,
        (true, true) => Phase::Inside,
        (true, false) => Phase::After,
    };
    blocks.iter().map(|&block| (block, phase(start(block)), phase(end(block)))).collect()
}

/// Which points `links` lead to from `pending`.
fn flood(links: &[Vec<usize>], mut pending: Vec<usize>) -> Vec<bool> {
    let mut reached = vec![false; links.len()];
    while let Some(point) = pending.pop() {
        if !std::mem::replace(&mut reached[point], true) {
            pending.extend(&links[point]);
        }
    }
    reached
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Places the interlock in a module whose `%main` starts with `code`. Gives the labels (`|`),
    /// begins (`[`), ends (`]`), stores (`s`) and calls (`c`) of the result.
    fn outline(code: &str) -> String {
        let code = code
            .replace('[', "OpBeginInvocationInterlockEXT")
            .replace(']', "OpEndInvocationInterlockEXT")
            .replace("STORE", "OpStore %flag %true");
        let source = format!(
            r#"OpCapability Shader
            OpCapability FragmentShaderPixelInterlockEXT
            OpExtension "SPV_EXT_fragment_shader_interlock"
            OpMemoryModel Logical GLSL450
            OpEntryPoint Fragment %main "main" %flag
            OpExecutionMode %main OriginUpperLeft
            OpExecutionMode %main PixelInterlockOrderedEXT
            %void = OpTypeVoid
            %bool = OpTypeBool
            %true = OpConstantTrue %bool
            %pointer = OpTypePointer Private %bool
            %flag = OpVariable %pointer Private
            %signature = OpTypeFunction %void
            %main = OpFunction %void None %signature
            %entry = OpLabel
            {code}
            OpReturn
            OpFunctionEnd"#
        );
        let mut ctx = IrContext::from_words(spirv_opt_text::assemble(&source).unwrap()).unwrap();
        place_interlock(&mut ctx);
        ctx.validate().unwrap();
        let symbol = |inst| match ctx.op(inst) {
            Op::Label => Some('|'),
            BEGIN => Some('['),
            END => Some(']'),
            Op::Store => Some('s'),
            Op::FunctionCall => Some('c'),
            _ => None,
        };
        ctx.instructions().filter_map(symbol).collect()
    }

    #[test]
    fn sections_in_one_block_become_one() {
        assert_eq!(outline("STORE [ STORE ] STORE [ STORE ] STORE"), "|s[sss]s");
    }

    #[test]
    fn the_other_arm_of_a_selection_gets_its_own_pair() {
        let code = "OpSelectionMerge %join None OpBranchConditional %true %then %else
            %then = OpLabel [ STORE ] OpBranch %join
            %else = OpLabel STORE OpBranch %join
            %join = OpLabel STORE";
        assert_eq!(outline(code), "||[s]|s[]|s");
    }

    #[test]
    fn a_selection_with_one_arm_is_covered_whole() {
        let code = "STORE OpSelectionMerge %join None OpBranchConditional %true %then %join
            %then = OpLabel [ STORE ] OpBranch %join
            %join = OpLabel STORE";
        assert_eq!(outline(code), "|s[|s|]s");
    }

    #[test]
    fn a_loop_is_covered_whole_and_a_return_in_it_ends_the_section() {
        let code = "OpBranch %header
            %header = OpLabel OpLoopMerge %exit %latch None OpBranchConditional %true %body %exit
            %body = OpLabel [ STORE ] OpSelectionMerge %latch0 None
                OpBranchConditional %true %early %latch0
            %early = OpLabel OpReturn
            %latch0 = OpLabel OpBranch %latch
            %latch = OpLabel OpBranch %header
            %exit = OpLabel STORE";
        assert_eq!(outline(code), "|[||s|]|||]s");
    }

    #[test]
    fn a_section_in_a_callee_moves_around_the_calls() {
        let code = "STORE %a = OpFunctionCall %void %callee %b = OpFunctionCall %void %callee STORE
            OpReturn OpFunctionEnd
            %callee = OpFunction %void None %signature %start = OpLabel [ STORE ]";
        assert_eq!(outline(code), "|s[cc]s|s");
    }

    #[test]
    fn a_discard_before_the_section_stays_outside() {
        let code = "OpSelectionMerge %join None OpBranchConditional %true %discard %join
            %discard = OpLabel OpKill
            %join = OpLabel [ STORE ]";
        assert_eq!(outline(code), "|||[s]");
    }
}
