//! Which functions refer to which.

use super::DefUse;
use crate::{Id, Inst, IrContext, Op};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;
use rustc_hash::FxHashMap;

/// An edge for each function that another calls or passes to an instruction, as to
/// `OpEnqueueKernel`.
#[derive(Clone, Debug)]
pub struct CallGraph {
    graph: DiGraph<Id, ()>,
    nodes: FxHashMap<Id, NodeIndex>,
}

impl CallGraph {
    pub(crate) fn new(ctx: &IrContext, def_use: &DefUse) -> Self {
        let mut graph = DiGraph::new();
        let nodes: FxHashMap<Id, NodeIndex> =
            ctx.functions().map(|it| (it, graph.add_node(it))).collect();
        let mut edges = Vec::new();
        for callee in graph.node_indices() {
            let calls = def_use
                .slots(graph[callee])
                .map(|(_, user)| user)
                .filter(|user| may_call(ctx.op(*user)));
            edges.extend(
                calls.filter_map(|call| Some((*nodes.get(&ctx.function_of(call)?)?, callee))),
            );
        }
        edges.sort_unstable();
        edges.dedup();
        graph.extend_with_edges(edges);
        Self { graph, nodes }
    }

    /// The functions that `function` refers to, each once.
    pub fn callees(&self, function: Id) -> impl Iterator<Item = Id> + '_ {
        let node = self.nodes.get(&function);
        node.into_iter().flat_map(|node| self.graph.neighbors(*node)).map(|node| self.graph[node])
    }

    /// The functions that can be reached from `roots`, callees before their callers.
    pub fn bottom_up(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        let mut walk = DfsPostOrder::empty(&self.graph);
        let mut order = Vec::new();
        for root in roots.into_iter().filter_map(|root| self.nodes.get(&root)) {
            walk.move_to(*root);
            order
                .extend(std::iter::from_fn(|| walk.next(&self.graph)).map(|node| self.graph[node]));
        }
        order
    }

    /// The functions that can reach themselves.
    pub fn recursive_functions(&self) -> Vec<Id> {
        let components = petgraph::algo::kosaraju_scc(&self.graph).into_iter();
        let cycles = components.filter(|it| it.len() > 1 || self.graph.contains_edge(it[0], it[0]));
        cycles.flatten().map(|node| self.graph[node]).collect()
    }
}

impl PartialEq for CallGraph {
    fn eq(&self, other: &Self) -> bool {
        let sorted_callees = |graph: &CallGraph, function: Id| {
            let mut callees: Vec<Id> = graph.callees(function).collect();
            callees.sort_unstable();
            callees
        };
        self.nodes == other.nodes
            && self.nodes.keys().all(|it| sorted_callees(self, *it) == sorted_callees(other, *it))
    }
}

/// Whether an instruction runs the functions among its operands.
#[inline]
fn may_call(op: Op) -> bool {
    op.effects().is_all() && !op.is_ext_inst() && !op.is_branch() && !op.is_merge()
}

impl IrContext {
    /// Whether `inst` makes an edge of the call graph.
    #[inline]
    pub(crate) fn calls_a_function(&self, inst: Inst) -> bool {
        may_call(self.op(inst)) && self.id_operands(inst).any(|id| self.def_op(id) == Op::Function)
    }
}
