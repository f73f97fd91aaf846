//! Which functions refer to which.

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
    pub(crate) fn new(ctx: &IrContext) -> Self {
        let mut graph = DiGraph::new();
        let nodes: FxHashMap<Id, NodeIndex> =
            ctx.functions().map(|it| (it, graph.add_node(it))).collect();
        let mut last_caller = vec![None; graph.node_count()];
        for caller in graph.node_indices() {
            let callees = ctx.body(graph[caller]).flat_map(|inst| ctx.referenced_functions(inst));
            for &callee in callees.filter_map(|callee| nodes.get(&callee)) {
                if last_caller[callee.index()].replace(caller) != Some(caller) {
                    graph.add_edge(caller, callee, ());
                }
            }
        }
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

impl IrContext {
    /// The functions that `inst` may call.
    #[inline]
    pub(crate) fn referenced_functions(&self, inst: Inst) -> impl Iterator<Item = Id> + '_ {
        let op = self.op(inst);
        let may_call =
            op.effects().is_all() && !op.is_ext_inst() && !op.is_branch() && !op.is_merge();
        let operands = may_call.then(|| self.id_operands(inst)).into_iter().flatten();
        operands.filter(|id| self.def_op(*id) == Op::Function)
    }
}
