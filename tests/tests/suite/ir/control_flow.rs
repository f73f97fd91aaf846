//! Control-flow graphs, dominators and structured constructs.

use super::*;
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};
use spirv_opt_core::{Block, Cfg, ConstructKind};

const FUNCTION: Id = id(900_000);

fn function(blocks: &str) -> IrContext {
    load(&format!("{FUNCTION} = OpFunction %void None %type {blocks} OpFunctionEnd"))
}

fn labels(cfg: &Cfg, blocks: &[Block]) -> Vec<u32> {
    blocks.iter().map(|block| cfg.label(*block).get()).collect()
}

/// A loop around a switch around an `if`, with an unreachable merge block (7) and a stray block (10).
const NESTED: &str = "
    %1 = OpLabel OpBranch %2
    %2 = OpLabel OpLoopMerge %9 %8 None OpBranch %3
    %9 = OpLabel OpReturn
    %8 = OpLabel OpBranchConditional %c %2 %9
    %3 = OpLabel OpSelectionMerge %6 None OpSwitch %s %6 1 %4 2 %4
    %4 = OpLabel OpSelectionMerge %7 None OpBranchConditional %c %5 %6
    %5 = OpLabel OpBranch %9
    %7 = OpLabel OpUnreachable
    %6 = OpLabel OpBranch %8
    %10 = OpLabel OpBranch %9";

#[test]
fn edges_count_once_and_include_unreachable_sources() {
    let cfg = function(NESTED).cfg(FUNCTION);
    let block = |label| cfg.block(id(label)).unwrap();
    assert_eq!(labels(&cfg, cfg.successors(block(3))), [6, 4]);
    assert_eq!(labels(&cfg, cfg.predecessors(block(4))), [3]);
    assert_eq!(labels(&cfg, cfg.predecessors(block(9))), [8, 5, 10]);
}

#[test]
fn structured_order_keeps_constructs_together() {
    let cfg = function(NESTED).cfg(FUNCTION);
    assert_eq!(labels(&cfg, &cfg.structured_order()), [1, 2, 3, 4, 5, 7, 6, 8, 9]);
    assert_eq!(labels(&cfg, &cfg.reverse_postorder()), [1, 2, 3, 4, 5, 6, 8, 9]);
}

#[test]
fn an_edit_renews_the_graph_and_leaves_snapshots_alone() {
    let mut ctx = function(NESTED);
    let before = ctx.cfg(FUNCTION);
    ctx.set_operand(ctx.terminator(id(1)).unwrap(), 0, id(9));
    let after = ctx.cfg(FUNCTION);
    assert_eq!(labels(&before, before.successors(Block::ENTRY)), [2]);
    assert_eq!(labels(&after, &after.reverse_postorder()), [1, 9]);
    ctx.check_consistency().unwrap();
}

#[test]
fn a_declaration_has_an_empty_graph() {
    let ctx = function("");
    assert!(ctx.cfg(FUNCTION).is_empty() && ctx.dominators(FUNCTION).preorder().is_empty());
    assert!(ctx.structure(FUNCTION).order().is_empty());
}

#[test]
fn each_block_knows_the_constructs_around_it() {
    let ctx = function(NESTED);
    let (cfg, structure) = (ctx.cfg(FUNCTION), ctx.structure(FUNCTION));
    let block = |label| cfg.block(id(label)).unwrap();
    let label = |block: Option<Block>| block.map_or(0, |it| cfg.label(it).get());
    // The innermost construct, loop and breakable construct, and the depth.
    for (inside, expected) in [
        (2, [0, 0, 0, 0]),
        (3, [2, 2, 2, 1]),
        (4, [3, 2, 3, 2]),
        (5, [4, 2, 3, 3]),
        (7, [3, 2, 3, 2]),
        (6, [2, 2, 2, 1]),
        (8, [2, 2, 2, 1]),
        (9, [0, 0, 0, 0]),
    ] {
        let it = block(inside);
        let headers =
            [structure.parent(it), structure.enclosing_loop(it), structure.enclosing_breakable(it)];
        let [parent, in_loop, breakable] = headers.map(label);
        assert_eq!([parent, in_loop, breakable, structure.depth(it)], expected, "block {inside}");
        assert_eq!(structure.is_in_continue(it), inside == 8);
    }

    let kinds = [2, 3, 4].map(|header| cfg.construct(block(header)).unwrap().kind);
    let the_loop = ConstructKind::Loop { continue_target: block(8) };
    assert_eq!(kinds, [the_loop, ConstructKind::Switch, ConstructKind::If]);
    let switch = cfg.construct(block(3)).unwrap();
    let members: Vec<Block> = cfg.blocks().filter(|it| structure.contains(switch, *it)).collect();
    assert_eq!(labels(&cfg, &members), [3, 4, 5, 7]);
}

/// A function whose block `n` has the label `n + 1` and branches to `edges[n]`.
fn with_edges(edges: &[Vec<usize>]) -> IrContext {
    let block = |(index, targets): (usize, &Vec<usize>)| {
        let cases: String = targets.iter().map(|to| format!(" {to} %{}", to + 1)).collect();
        match targets.first() {
            Some(default) => {
                format!("%{} = OpLabel OpSwitch %s %{}{cases}\n", index + 1, default + 1)
            }
            None => format!("%{} = OpLabel OpReturn\n", index + 1),
        }
    };
    function(&edges.iter().enumerate().map(block).collect::<String>())
}

#[test]
fn dominators_of_random_graphs_are_those_of_petgraph() {
    for seed in 0..1500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = random.usize(1..30);
        // Graphs with few edges that go back take the other algorithm.
        let backward = [1.0, 0.1, 0.0][seed as usize % 3];
        let mut targets = |from: usize| {
            let degree = random.u8(..4);
            let mut target = |_| {
                let first = if random.f32() < backward { 0 } else { from };
                random.usize(first..count)
            };
            (0..degree).map(&mut target).collect()
        };
        let edges: Vec<Vec<usize>> = (0..count).map(&mut targets).collect();

        let mut graph = DiGraph::<(), ()>::new();
        let nodes: Vec<NodeIndex> = edges.iter().map(|_| graph.add_node(())).collect();
        for (from, targets) in edges.iter().enumerate() {
            graph.extend_with_edges(targets.iter().map(|to| (nodes[from], nodes[*to])));
        }
        let oracle = simple_fast(&graph, nodes[0]);

        let ctx = with_edges(&edges);
        let (cfg, ours) = (ctx.cfg(FUNCTION), ctx.dominators(FUNCTION));
        let preorder = ours.preorder();
        for block in cfg.blocks() {
            let node = nodes[block.index()];
            let immediate = oracle.immediate_dominator(node).map(NodeIndex::index);
            assert_eq!(ours.immediate(block).map(Block::index), immediate, "seed {seed}");

            let chain = oracle.dominators(node).into_iter().flatten();
            let mut expected: Vec<usize> = chain.map(NodeIndex::index).collect();
            expected.reverse();
            let above = preorder.iter().filter(|other| ours.dominates(**other, block));
            assert_eq!(above.map(|it| it.index()).collect::<Vec<_>>(), expected, "seed {seed}");
            assert_eq!(ours.is_reachable(block), !expected.is_empty(), "seed {seed}");
        }
    }
}

#[test]
fn a_long_chain_needs_no_stack() {
    let count = 100_000;
    let ctx = with_edges(&(0..count).map(|n| vec![(n + 1) % count, 1]).collect::<Vec<_>>());
    let last = ctx.cfg(FUNCTION).blocks().next_back().unwrap();
    assert_eq!(ctx.dominators(FUNCTION).immediate(last).map(Block::index), Some(count - 2));
}

#[test]
fn the_rest_of_a_block_moves_at_once() {
    let mut ctx = function(
        "%1 = OpLabel %11 = OpUndef %t %12 = OpUndef %t %13 = OpUndef %t OpBranch %3
         %2 = OpLabel %21 = OpUndef %t OpReturn
         %3 = OpLabel OpReturn",
    );
    let results = |ctx: &IrContext, block| -> Vec<u32> {
        ctx.insts(id(block)).map(|inst| ctx.result(inst).get()).collect()
    };
    ctx.kill_inst(ctx.terminator(id(2)).unwrap());
    ctx.cfg(FUNCTION);
    ctx.move_rest(ctx.def(id(12)).unwrap(), id(2));
    assert_eq!((results(&ctx, 1), results(&ctx, 2)), (vec![11], vec![21, 12, 13, 0]));
    assert_eq!(ctx.predecessors(id(3)).collect::<Vec<_>>(), [id(2)]);
    ctx.check_consistency().unwrap();

    ctx.move_rest(ctx.def(id(21)).unwrap(), id(1));
    assert_eq!((results(&ctx, 1), results(&ctx, 2)), (vec![11, 21, 12, 13, 0], vec![]));
    assert_eq!(ctx.prev(ctx.terminator(id(1)).unwrap()), ctx.def(id(13)));
}
