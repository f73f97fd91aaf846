//! Branches, dominance, block order and phis.

use super::structured::{Exit, Header};
use crate::analysis::Graph;
use crate::grammar::LoopControl;
use crate::validate::facts::{Fact, Kind, Shape, Site, Traits};
use crate::validate::stages::Limit;
use crate::validate::{Check, Current, Sweep, ViolationKind};
use crate::{Block, Capability, Dominators, Id, Inst, Op};

/// The control flow of the function that the sweep is in.
#[derive(Default)]
pub(crate) struct Flow {
    pub(crate) returns: Id,
    /// The site of the first block.
    first: Site,
    /// How many blocks earlier functions have taken sites for.
    numbered: u32,
    pub(crate) blocks: Vec<BlockInfo>,
    /// Absent if there is only one block.
    graphs: Option<Graphs>,
    phis: Vec<(Inst, Block)>,
}

#[derive(Clone, Copy)]
pub(crate) struct BlockInfo {
    pub(crate) label: Id,
    pub(crate) terminator: Inst,
    pub(crate) exit: Exit,
    pub(crate) header: Option<Header>,
    is_merge: bool,
    /// Scratch space, to find repeats in a list of blocks.
    stamp: usize,
}

pub(crate) struct Graphs {
    pub(crate) successors: Graph,
    pub(crate) predecessors: Graph,
    pub(crate) dominators: Dominators,
}

impl Flow {
    /// Whether `site` is in this function.
    #[inline]
    pub(crate) fn contains(&self, site: Site) -> bool {
        site >= self.first && site > Site::MODULE && self.first != Site::NOWHERE
    }

    #[inline]
    fn block(&self, site: Site) -> Block {
        Block::new((site.0 - self.first.0) as usize)
    }

    #[inline]
    pub(crate) fn is_reachable(&self, site: Site) -> bool {
        self.graphs.as_ref().is_none_or(|it| it.dominators.is_reachable(self.block(site)))
    }

    /// Whether `above` is in this function and dominates the different site `below`.
    #[inline]
    pub(crate) fn dominates(&self, above: Site, below: Site) -> bool {
        self.graphs.as_ref().is_some_and(|graphs| {
            above >= self.first && graphs.dominators.dominates(self.block(above), self.block(below))
        })
    }
}

impl<'a> Sweep<'a> {
    /// Defines the labels of `function` and checks the shape of its control flow.
    pub(crate) fn begin_flow(&mut self, function: Id, returns: Id) -> Check {
        self.flow.returns = returns;
        self.flow.first = Site(Site::MODULE.0 + 1 + self.flow.numbered);
        self.flow.blocks.clear();
        let ctx = self.ctx;
        for inst in ctx.insts(function).filter(|it| ctx.op(*it) == Op::Label) {
            self.check(inst, Self::label)?;
        }
        // A declaration takes a site too, for its parameters.
        self.flow.numbered += self.flow.blocks.len().max(1) as u32;
        self.site = self.flow.first;
        if matches!(self.flow.blocks[..], [] | [BlockInfo { exit: Exit::Leaves, .. }]) {
            return Ok(());
        }

        let mut successors = Graph::with_capacity(self.flow.blocks.len());
        let mut targets = Vec::new();
        for index in 0..self.flow.blocks.len() {
            let terminator = self.flow.blocks[index].terminator;
            self.edges(Block::new(index), &mut targets).map_err(|it| it.at(terminator))?;
            successors.push(targets.drain(..));
        }
        let predecessors = successors.reversed();
        let dominators = Dominators::new(&successors);
        for (index, info) in self.flow.blocks.iter().enumerate() {
            let later = dominators.immediate(Block::new(index)).filter(|it| it.index() > index);
            if let Some(dominator) = later {
                let dominator = self.flow.blocks[dominator.index()].label;
                reject!("the block {} stands before its dominator {dominator}", info.label);
            }
        }
        let graphs = Graphs { successors, predecessors, dominators };
        if self.features.has(Capability::Shader) {
            let (blocks, limit) = (&self.flow.blocks, self.options.max_control_flow_nesting_depth);
            let block_of = |label| self.flow.block(self.fact(label).site);
            if let Err(fault) = super::structured::check(ctx, blocks, &graphs, limit, block_of) {
                let first = self.flow.blocks[0].terminator;
                self.recover(first, fault.about(ViolationKind::ControlFlow))?;
            }
        }
        if self.features.has_maximal_reconvergence {
            self.note_free_join(&graphs);
        }
        self.flow.graphs = Some(graphs);
        Ok(())
    }

    /// Notes a block where branches join although no merge instruction or switch says so.
    fn note_free_join(&mut self, graphs: &Graphs) {
        let blocks = &self.flow.blocks;
        let mut may_join: Vec<bool> = blocks.iter().map(|it| it.is_merge).collect();
        for (index, info) in blocks.iter().enumerate() {
            if let Some(target) = info.header.and_then(|it| it.continue_target) {
                (may_join[index], may_join[target.index()]) = (true, true);
            } else if info.exit == Exit::Switch {
                graphs
                    .successors
                    .edges(Block::new(index))
                    .iter()
                    .for_each(|case| may_join[case.index()] = true);
            }
        }
        for index in (0..blocks.len()).filter(|index| !may_join[*index]) {
            if let [_, second, ..] = graphs.predecessors.edges(Block::new(index)) {
                self.usage.limit(Limit::FREE_JOIN, blocks[second.index()].terminator);
            }
        }
    }

    fn label(&mut self, it: &Current<'a>) -> Check {
        let site = Site(self.flow.first.0 + self.flow.blocks.len() as u32);
        let traits = Traits::NOT_A_VALUE;
        self.record(it, Fact { ty: Id::NONE, site, shape: Shape::OTHER, traits, op: it.op })?;
        let Some(terminator) = self.ctx.terminator(it.result) else {
            reject!("the block does not end with a branch or another terminator");
        };
        let exit = match self.ctx.op(terminator) {
            Op::Branch => Exit::Branch,
            Op::BranchConditional => Exit::Conditional,
            Op::Switch => Exit::Switch,
            _ => Exit::Leaves,
        };
        let (label, header) = (it.result, None);
        self.flow.blocks.push(BlockInfo {
            label,
            terminator,
            exit,
            header,
            is_merge: false,
            stamp: 0,
        });
        Ok(())
    }

    #[inline]
    fn block_named(&self, label: Id) -> Check<Block> {
        let fact = self.fact(label);
        require!(
            fact.op == Op::Label && self.flow.contains(fact.site),
            "{label} is not a block of this function"
        );
        Ok(self.flow.block(fact.site))
    }

    /// Lists the distinct successors of `block` in `targets`, and records its merge instruction.
    fn edges(&mut self, block: Block, targets: &mut Vec<Block>) -> Check {
        let (ctx, label) = (self.ctx, self.flow.blocks[block.index()].label);
        for target in ctx.successors(label) {
            let target = self.block_named(target)?;
            require!(target != Block::ENTRY, "nothing can branch to the function's first block");
            let stamp = block.index() + 1;
            if std::mem::replace(&mut self.flow.blocks[target.index()].stamp, stamp) != stamp {
                targets.push(target);
            }
        }
        let Some(merge) = ctx.merge(label) else { return Ok(()) };
        self.check(merge.inst, |this, _| {
            let header = Header {
                merge: this.block_named(merge.block)?,
                continue_target: merge
                    .continue_target
                    .map(|it| this.block_named(it))
                    .transpose()?,
            };
            if let Some(target) = header.continue_target {
                require!(
                    header.merge != target && header.merge != block,
                    "a loop's merge block cannot be its header or its continue target"
                );
            }
            require!(
                !std::mem::replace(&mut this.flow.blocks[header.merge.index()].is_merge, true),
                "{} is already the merge block of another header",
                merge.block
            );
            this.flow.blocks[block.index()].header = Some(header);
            Ok(())
        })
    }

    pub(crate) fn merge(&self, it: &Current<'a>) -> Check {
        let next = self.ctx.next(it.inst).map(|next| self.ctx.op(next));
        if let (Op::LoopMerge, &[_, _, control, ..]) = (it.op, it.operands) {
            require!(
                matches!(next, Some(Op::Branch | Op::BranchConditional)),
                "OpBranch or OpBranchConditional must follow at once"
            );
            let control = LoopControl(control);
            require!(
                !(control.has(LoopControl::Unroll) && control.has(LoopControl::DontUnroll)),
                "Unroll and DontUnroll exclude each other"
            );
        } else {
            require!(
                matches!(next, Some(Op::BranchConditional | Op::Switch)),
                "OpBranchConditional or OpSwitch must follow at once"
            );
        }
        Ok(())
    }

    pub(crate) fn conditional_branch(&mut self, it: &Current<'a>) -> Check {
        let [condition, if_true, if_false] = it.ids();
        self.operand(it, condition)?;
        if it.op == Op::Switch {
            // An edit may have changed the selector's width since the cases were read.
            if let Err(error) = self.ctx.decode_operands(it.inst, drop) {
                reject!("{error}");
            }
            return self.expect_scalar(condition, Kind::Int);
        }
        require!(matches!(it.operands.len(), 3 | 5), "there must be two branch weights or none");
        require!(
            if_true != if_false || !self.features.since(6),
            "since SPIR-V 1.6 the two targets must differ"
        );
        self.expect_scalar(condition, Kind::Bool)
    }

    /// Defines a phi. Its entries can refer forward, so they are checked at the end of the function.
    pub(crate) fn begin_phi(&mut self, it: &Current<'a>) -> Check {
        self.flow.phis.push((it.inst, self.flow.block(self.site)));
        self.define(it)?;
        let op = self.op_of(it.ty);
        require!(op != Op::TypeVoid, "a phi cannot be void");
        require!(
            !matches!(op, Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
                || self.options.before_hlsl_legalization
                || self.features.has(Capability::BindlessTextureNV),
            "a phi cannot choose between images or samplers"
        );
        if self.has(it.ty, Traits::LOGICAL_POINTER) {
            self.logical_pointers(it)?;
        }
        require!(
            op != Op::TypePointer || self.features.has_variable_pointers(),
            "a phi of pointers needs variable pointers"
        );
        Ok(())
    }

    pub(crate) fn end_flow(&mut self) -> Check {
        if let Some(graphs) = self.flow.graphs.take() {
            let mut phis = std::mem::take(&mut self.flow.phis);
            for (index, (phi, block)) in phis.drain(..).enumerate() {
                let stamp = self.flow.blocks.len() + index + 1;
                self.check_and_go_on(phi, |this, it| this.phi_entries(it, block, &graphs, stamp))?;
            }
            self.flow.phis = phis;
        }
        (self.site, self.flow.first) = (Site::MODULE, Site::NOWHERE);
        Ok(())
    }

    fn phi_entries(
        &mut self,
        it: &Current<'a>,
        block: Block,
        graphs: &Graphs,
        stamp: usize,
    ) -> Check {
        let (predecessors, dominators) = (graphs.predecessors.edges(block), &graphs.dominators);
        require!(
            it.operands.len() == 2 * predecessors.len(),
            "a phi needs one entry for each of its block's {} predecessor(s)",
            predecessors.len()
        );
        for predecessor in predecessors {
            self.flow.blocks[predecessor.index()].stamp = stamp;
        }
        for (value, label) in self.ctx.phi_entries(it.inst) {
            let from = self.block_named(label)?;
            require!(
                std::mem::take(&mut self.flow.blocks[from.index()].stamp) == stamp,
                "{label} is listed twice, or is not a predecessor"
            );
            self.expect_defined(value)?;
            self.expect_type(value, it.ty)?;
            self.restricted_use(it, value)?;
            let site = self.fact(value).site;
            if site != Site::MODULE {
                require!(self.flow.contains(site), "{value} is defined in another function");
                require!(
                    !dominators.is_reachable(from)
                        || dominators.dominates(self.flow.block(site), from),
                    "the definition of {value} does not dominate the predecessor {label}"
                );
            }
        }
        Ok(())
    }
}
