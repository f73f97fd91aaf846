//! What a logical pointer that is chosen at run time may point to.
//!
//! What is known about each pointer flows along phis, selections, calls and variables until nothing
//! changes. It can only grow three times, so that takes linear time.

use super::contents::Contents;
use crate::validate::facts::Traits;
use crate::validate::{Check, Current, Sweep, ViolationKind, each_id};
use crate::{Capability, Id, Inst, Op, Section};
use rustc_hash::FxHashMap;

/// A pointer, or the pointers that a variable holds or a function returns.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Value(Id),
    Held(Id),
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Origin {
    #[default]
    Unknown,
    Variable(Id),
    Several,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Knowledge {
    is_chosen: bool,
    in_matrix: bool,
    origin: Origin,
}

impl Knowledge {
    fn join(self, other: Self) -> Self {
        Self {
            is_chosen: self.is_chosen | other.is_chosen,
            in_matrix: self.in_matrix | other.in_matrix,
            origin: match (self.origin, other.origin) {
                (Origin::Unknown, origin) | (origin, Origin::Unknown) => origin,
                (first, second) if first == second => first,
                _ => Origin::Several,
            },
        }
    }
}

#[derive(Default)]
struct Graph {
    known: FxHashMap<Node, Knowledge>,
    edges: FxHashMap<Node, Vec<Node>>,
    pending: Vec<(Node, Knowledge)>,
}

impl Graph {
    fn flow(&mut self, from: Node, to: Node) {
        self.edges.entry(from).or_default().push(to);
    }

    fn solve(&mut self) {
        while let Some((node, news)) = self.pending.pop() {
            let known = self.known.entry(node).or_default();
            let joined = known.join(news);
            if std::mem::replace(known, joined) != joined {
                self.pending
                    .extend(self.edges.get(&node).into_iter().flatten().map(|to| (*to, joined)));
            }
        }
    }

    fn of(&self, pointer: Id) -> Knowledge {
        self.known.get(&Node::Value(pointer)).copied().unwrap_or_default()
    }
}

impl<'a> Sweep<'a> {
    pub(crate) fn conform_variable_pointers(&mut self) {
        let ctx = self.ctx;
        let bodies = ctx.functions().flat_map(|function| ctx.body(function));
        let insts: Vec<Inst> = ctx.section(Section::Globals).chain(bodies).collect();
        let mut graph = Graph::default();
        for &inst in &insts {
            self.add_flows(&self.current(inst), &mut graph);
        }
        graph.solve();
        for inst in insts {
            self.note_rule(inst, ViolationKind::Memory, |this| {
                this.chosen_pointer(&this.current(inst), &graph)
            });
        }
    }

    fn is_logical_pointer(&self, value: Id) -> bool {
        self.has(self.type_of(value), Traits::LOGICAL_POINTER)
    }

    fn add_flows(&mut self, it: &Current<'a>, graph: &mut Graph) {
        let (ctx, [first, second], result) = (self.ctx, it.ids(), Node::Value(it.result));
        match it.op {
            Op::Store if self.is_logical_pointer(second) => {
                graph.flow(Node::Value(second), Node::Held(self.root(first)));
            }
            Op::ReturnValue if self.is_logical_pointer(first) => {
                graph.flow(
                    Node::Value(first),
                    Node::Held(ctx.function_of(it.inst).unwrap_or_default()),
                );
            }
            Op::FunctionCall => {
                for (argument, parameter) in each_id(&it.operands[1..]).zip(ctx.parameters(first)) {
                    if self.is_logical_pointer(argument) {
                        let (outer, inner) =
                            (Node::Held(self.root(argument)), Node::Held(parameter));
                        graph.flow(Node::Value(argument), Node::Value(parameter));
                        graph.flow(outer, inner);
                        graph.flow(inner, outer);
                    }
                }
            }
            _ => {}
        }
        if !self.is_logical_pointer(it.result) {
            return;
        }
        let mut news = Knowledge { is_chosen: true, ..Knowledge::default() };
        match it.op {
            Op::Variable | Op::UntypedVariableKHR => {
                news = Knowledge { origin: Origin::Variable(it.result), ..Knowledge::default() };
                let initializer = self.as_variable(it.result).map_or(Id::NONE, |it| it.initializer);
                graph.flow(Node::Value(initializer), Node::Held(it.result));
            }
            Op::Phi | Op::Select => {
                let choices = ctx.id_operands(it.inst).filter(|id| self.is_logical_pointer(*id));
                choices.for_each(|choice| graph.flow(Node::Value(choice), result));
            }
            Op::Load => graph.flow(Node::Held(self.root(first)), result),
            Op::FunctionCall => graph.flow(Node::Held(first), result),
            Op::ConstantNull => {}
            op => {
                let (base, ty, indices) = match op {
                    Op::CopyObject => (first, Id::NONE, 1),
                    Op::AccessChain | Op::InBoundsAccessChain => (first, ctx.pointee_of(first), 1),
                    Op::PtrAccessChain => (first, ctx.pointee_of(first), 2),
                    Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => {
                        (second, first, 2)
                    }
                    Op::UntypedPtrAccessChainKHR => (second, first, 3),
                    _ => return,
                };
                self.derive_pointer(it, base);
                graph.flow(Node::Value(base), result);
                news.is_chosen = matches!(op, Op::PtrAccessChain | Op::UntypedPtrAccessChainKHR);
                news.in_matrix = self.enters_matrix(ty, &it.operands[indices..]);
            }
        }
        graph.pending.push((result, news));
    }

    fn enters_matrix(&self, mut ty: Id, indices: &[u32]) -> bool {
        each_id(indices).any(|index| {
            let part = self.ctx.part_type(ty, self.ctx.constant_u32(index).unwrap_or_default());
            self.op_of(std::mem::replace(&mut ty, part)) == Op::TypeMatrix
        })
    }

    fn chosen_pointer(&self, it: &Current<'a>, graph: &Graph) -> Check {
        let [first, second] = it.ids();
        let is_chosen = |pointer| graph.of(pointer).is_chosen;
        // An untyped pointer shows what it points to only where it is used.
        let (pointer, ty) = match it.op {
            Op::ArrayLength | Op::UntypedArrayLengthKHR => {
                let pointer = if it.op == Op::ArrayLength { first } else { second };
                require!(!is_chosen(pointer), "{pointer} cannot be a variable pointer here");
                return Ok(());
            }
            Op::Load if !self.is_logical_pointer(it.result) => (first, it.ty),
            Op::Store => (first, self.type_of(second)),
            Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR
            | Op::UntypedPtrAccessChainKHR => {
                (if is_chosen(second) { second } else { it.result }, first)
            }
            _ if self.is_logical_pointer(it.result) => (it.result, self.ctx.pointee_of(it.result)),
            _ => return Ok(()),
        };
        let known = graph.of(pointer);
        if !known.is_chosen {
            return Ok(());
        }
        require!(!self.is_block_array(ty), "a variable pointer cannot point to an array of blocks");
        require!(
            !self.holds(ty, Contents::MATRIX) && !known.in_matrix,
            "a variable pointer cannot point to a matrix, into one or to what holds one"
        );
        require!(
            !matches!(it.op, Op::Phi | Op::Select)
                || known.origin != Origin::Several
                || self.features.has(Capability::VariablePointers),
            "without VariablePointers, all choices must point into the same buffer"
        );
        Ok(())
    }
}
