//! Functions, blocks, phis and branches.

use super::structure::Sites;
use super::subgroup::Convergence;
use super::{ILL_FORMED, Lowered, Lowering, Value};
use crate::address::Space;
use crate::entry::{has_attribute, linkage_type};
use crate::program::{Access, Block, BlockIndex, Compute, Program, Purpose, Step};
use crate::scalar::{Cell, Scalar};
use rustc_hash::FxHashMap;
use spirv_opt_core::grammar::{FunctionParameterAttribute, LinkageType, Scope};
use spirv_opt_core::{Id, Inst, Op, View};

/// For each block, the phis of its successors and the value that it hands to each.
type Handovers = FxHashMap<Id, Vec<(Id, Id)>>;

impl Lowering<'_> {
    /// Lowers the reachable blocks of `function`, whose callees are lowered.
    pub(super) fn function(&mut self, function: Id) -> Lowered {
        let ctx = self.ctx;
        let cfg = ctx.cfg(function);
        if cfg.is_empty() {
            return Ok(());
        }
        for id in ctx.parameters(function).chain([function]) {
            self.define(id)?;
        }
        let labels: Vec<Id> =
            cfg.reverse_postorder().into_iter().map(|block| cfg.label(block)).collect();
        let mut handovers = Handovers::default();
        for &label in &labels {
            self.blocks[label] = Some(self.program.blocks.len() as BlockIndex);
            self.program.blocks.push(Block { label, ..Block::default() });
            // Debug scopes may stand between phis.
            for phi in ctx.insts(label).filter(|inst| ctx.op(*inst) == Op::Phi) {
                let result = ctx.result(phi);
                self.incoming[result] = Some(self.allocate(self.layout_of(result))?);
                for (value, predecessor) in ctx.phi_entries(phi) {
                    handovers.entry(predecessor).or_default().push((result, value));
                }
            }
        }
        let sites = self.sites(&cfg)?;
        for &label in &labels {
            self.block(function, label, &sites, handovers.get(&label).map_or(&[], Vec::as_slice))?;
        }
        self.blocks[function] = labels.first().and_then(|first| self.blocks[*first]);
        Ok(())
    }

    pub(super) fn finish(mut self) -> Lowered<Program> {
        let (ctx, function) = (self.ctx, self.entry.function);
        self.program.start = self.blocks[function].ok_or("its function has no body")?;
        self.program.parameters =
            ctx.parameters(function).map(|id| self.aggregate(id)).collect::<Lowered<_>>()?;
        self.program.returned = Some(self.aggregate(function)?);
        Ok(self.program)
    }

    fn block(&mut self, function: Id, label: Id, sites: &Sites, handovers: &[(Id, Id)]) -> Lowered {
        let ctx = self.ctx;
        let first_step = self.program.steps.len();
        let terminator = ctx.terminator(label).ok_or("a block has no terminator")?;
        let mut instructions = 1;
        self.convergence = Convergence::default();
        self.enter_site(sites, label)?;
        if ctx.entry_block(function) == Some(label) {
            ctx.parameters(function).try_for_each(|parameter| self.receive(parameter))?;
        }
        for inst in ctx.insts(label).filter(|inst| *inst != terminator) {
            let op = ctx.op(inst);
            let is_silent = op.is_merge()
                || matches!(op, Op::Nop | Op::Line | Op::NoLine)
                || ctx
                    .ext_inst(inst)
                    .is_some_and(|it| it.set.is_debug_info() || it.set.is_non_semantic());
            if !is_silent {
                instructions += u32::from(!op.is_variable());
                self.licence = self.licence_of(inst);
                self.follow_descriptors(inst)?;
                self.instruction(inst)?;
                self.check_lanes(inst)?;
            }
        }
        // A phi reads these only on entry, so it does no harm to serve every successor.
        for &(phi, value) in handovers {
            self.copy(self.incoming[phi].ok_or(ILL_FORMED)?, self.value(value)?)?;
        }
        self.follow_descriptors(terminator)?;
        self.terminator(function, terminator)?;

        let work = self.program.steps[first_step..].iter().map(work).fold(0, u32::saturating_add);
        let index = self.target(label)? as usize;
        self.program.blocks[index] =
            Block { label, first_step: first_step as u32, instructions, work };
        Ok(())
    }

    /// Applies what the decorations of `parameter` say to the argument that it got.
    fn receive(&mut self, parameter: Id) -> Lowered {
        let (argument, tags) = (self.value(parameter)?, self.watch_of(parameter));
        if !matches!(argument.scalar, Scalar::Pointer | Scalar::Handle) || argument.cells != 1 {
            return Ok(());
        }
        if has_attribute(self.ctx, parameter, &[FunctionParameterAttribute::ByVal]) {
            let layout = self.pointee(parameter);
            let (address, contents) = (self.place(Space::Private, layout)?, self.allocate(layout)?);
            self.load(contents, argument, layout, Access::Plain)?;
            self.fill(argument, Cell::new(address.0));
            self.store(argument, layout, contents, Access::Plain)?;
        }
        if !tags.is_empty() {
            let (to, base) = (argument.first, argument.first);
            self.compute(Compute::Offset { to, base, bytes: 0, indices: Box::default(), tags });
        }
        Ok(())
    }

    fn instruction(&mut self, inst: Inst) -> Lowered {
        let ctx = self.ctx;
        let (op, result, operands) = (ctx.op(inst), ctx.result(inst), ctx.operands(inst));
        match op {
            _ if op.is_terminator() => return Err("a block goes on after its terminator"),
            Op::Phi => {
                let to = self.define(result)?;
                self.copy(to, self.incoming[result].ok_or(ILL_FORMED)?)?;
            }
            Op::Undef | Op::PoisonKHR => {
                let to = self.define(result)?;
                self.fill(to, if op == Op::Undef { Cell::UNDEFINED } else { Cell::POISON });
            }
            Op::FunctionCall => self.call(inst)?,
            Op::CooperativeMatrixPerElementOpEXT => self.call_per_element(result, operands)?,
            Op::ControlBarrier => {
                self.order(op, operands)?;
                self.program.needs.barriers = true;
                let [execution] = ctx.ids(inst);
                match self.scope(execution) {
                    Some(Scope::Subgroup) if self.program.is_structured => {
                        self.meet(Purpose::Barrier)
                    }
                    _ => self.emit(Step::Barrier),
                }
            }
            // Invocations take turns, so memory is always coherent.
            Op::MemoryBarrier => self.order(op, operands)?,
            Op::LifetimeStart | Op::LifetimeStop | Op::AssumeTrueKHR => {}
            Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => {
                self.program.needs.interlock = true;
                self.emit(Step::Interlock { begins: op == Op::BeginInvocationInterlockEXT });
            }
            Op::DemoteToHelperInvocation => self.emit(Step::Demote),
            Op::IsHelperInvocationEXT => {
                let to = self.define(result)?.single()?;
                self.emit(Step::IsHelper { to });
            }
            Op::EmitVertex | Op::EmitStreamVertex => {
                self.emit(Step::EmitVertex);
                self.uninterpreted(inst)?;
            }
            _ => {
                if !(self.access(inst)?
                    || self.pure(op, result, operands)?
                    || self.extended(inst)?
                    || self.image(inst)?
                    || self.subgroup(inst)?)
                {
                    self.uninterpreted(inst)?;
                }
            }
        }
        Ok(())
    }

    /// Adds the event of `op` with these scopes and memory semantics.
    pub(super) fn order(&mut self, op: Op, operands: &[u32]) -> Lowered {
        let operands =
            self.value_list(operands)?.iter().map(|it| it.single()).collect::<Lowered<_>>()?;
        self.emit(Step::Order { op, operands });
        Ok(())
    }

    fn call(&mut self, inst: Inst) -> Lowered {
        let ctx = self.ctx;
        let View::Call { callee, arguments } = ctx.view(inst) else { return Err(ILL_FORMED) };
        // The linker may put another body in the place of a weak one.
        if ctx.entry_block(callee).is_none()
            || linkage_type(ctx, callee) == Some(LinkageType::WeakAMD)
        {
            return self.uninterpreted(inst);
        }
        let arguments = self.value_list(arguments)?;
        let to = self.define(ctx.result(inst))?;
        self.call_with(callee, &arguments, to)
    }

    fn call_with(&mut self, callee: Id, arguments: &[Value], to: Value) -> Lowered {
        let target = self.blocks[callee].ok_or("it is recursive")?;
        for (parameter, argument) in self.ctx.parameters(callee).zip(arguments) {
            self.copy(self.value(parameter)?, *argument)?;
        }
        self.emit(Step::Call { target, site: self.site });
        self.convergence = Convergence::default();
        self.copy(to, self.value(callee)?)
    }

    /// Calls a function on each element that the invocation has of a cooperative matrix, as if
    /// those were the row with the number of its lane.
    fn call_per_element(&mut self, result: Id, operands: &[u32]) -> Lowered {
        let [matrix, callee, extra @ ..] = operands else { return Err(ILL_FORMED) };
        let (to, matrix, extra) =
            (self.define(result)?, self.value(Id::new(*matrix))?, self.value_list(extra)?);
        let row = self.subgroup_lane()?;
        let parameters: Vec<Id> = self.ctx.parameters(Id::new(*callee)).skip(3).collect();
        for index in 0..to.cells {
            let mut arguments =
                vec![row, self.immediate(Scalar::WORD, index.into())?, matrix.lane(index)?];
            for (value, parameter) in extra.iter().zip(&parameters) {
                let is_element = self.value(*parameter)?.cells < value.cells;
                arguments.push(if is_element { value.lane(index)? } else { *value });
            }
            self.call_with(Id::new(*callee), &arguments, to.lane(index)?)?;
        }
        Ok(())
    }

    fn target(&self, label: Id) -> Lowered<BlockIndex> {
        self.blocks[label]
            .filter(|_| self.ctx.def_op(label) == Op::Label)
            .ok_or("a branch has no target")
    }

    fn terminator(&mut self, function: Id, inst: Inst) -> Lowered {
        let ctx = self.ctx;
        let step = match (ctx.op(inst), ctx.view(inst)) {
            (_, View::Branch { target }) => Step::Jump(self.target(target)?),
            (_, View::BranchConditional { condition, if_true, if_false }) => Step::Branch {
                condition: self.value(condition)?.single()?,
                if_true: self.target(if_true)?,
                if_false: self.target(if_false)?,
            },
            (_, View::Switch { selector, default }) => {
                self.switch(inst, self.value(selector)?, default)?
            }
            (Op::Return, _) => Step::Return,
            (Op::ReturnValue, _) => {
                let [returned] = ctx.ids(inst);
                self.copy(self.value(function)?, self.value(returned)?)?;
                Step::Return
            }
            (Op::Unreachable, _) => Step::Unreachable,
            (Op::Kill | Op::TerminateInvocation, _) => {
                self.emit(Step::Demote);
                Step::Exit
            }
            _ => {
                self.uninterpreted(inst)?;
                Step::Exit
            }
        };
        self.emit(step);
        Ok(())
    }

    fn switch(&self, inst: Inst, selector: Value, default: Id) -> Lowered<Step> {
        let case = |(literal, label): (u64, Id)| {
            Ok((literal & selector.scalar.mask(), self.target(label)?))
        };
        let mut cases: Box<[_]> = self.ctx.switch_cases(inst).map(case).collect::<Lowered<_>>()?;
        cases.sort_unstable();
        Ok(Step::Switch { selector: selector.single()?, default: self.target(default)?, cases })
    }
}

/// What a step costs, in units of about one scalar instruction.
fn work(step: &Step) -> u32 {
    let scalars = match step {
        Step::Compute(
            Compute::Map { count, .. }
            | Compute::Dot { count, .. }
            | Compute::Select { count, .. }
            | Compute::Repack { count, .. },
        ) => *count as usize,
        Step::Compute(Compute::Copy { count, .. } | Compute::Fill { count, .. }) => {
            *count as usize / 4
        }
        Step::Load { leaves, .. } | Step::Store { leaves, .. } => leaves.len(),
        Step::Forget(bytes) => bytes.len() / 64,
        Step::Uninterpreted(call) => {
            let values = call.operands.iter().chain([&call.result]).map(|it| it.leaves.len());
            4 * values.chain(call.pointees.iter().map(|it| it.leaves.len())).sum::<usize>()
        }
        Step::Meet(meeting) => match meeting.purpose {
            Purpose::Check(_) => 0,
            Purpose::Read { count, .. } | Purpose::Fold { count, .. } => 8 + 2 * count as usize,
            _ => 8,
        },
        _ => 0,
    };
    u32::try_from(1 + scalars / 2).unwrap_or(u32::MAX)
}
