//! Operations that see which lanes are active: those of subgroups and quads, and derivatives.

use super::{ILL_FORMED, Lowered, Lowering, Value};
use crate::formula::Formula::{self, Comparison, Partial, Rounded, Unsigned};
use crate::formula::group_formula;
use crate::layout::SUBGROUP_SIZE;
use crate::program::{Check, Combine, Meeting, Purpose, Step};
use crate::scalar::{Cell, Scalar};
use spirv_opt_core::grammar::{Class, GroupOperation, OperandKind, Scope};
use spirv_opt_core::{Decoration, Id, Inst, Op};

const ALL_LANES: u64 = u64::MAX >> (64 - SUBGROUP_SIZE);
const LOWEST_BIT: Formula =
    Partial(|x| (x.unsigned(0) != 0).then(|| x.unsigned(0).trailing_zeros().into()));
const HIGHEST_BIT: Formula = Partial(|x| x.unsigned(0).checked_ilog2().map(u64::from));
const BIT_AT: Formula =
    Partial(|x| (x.unsigned(1) < SUBGROUP_SIZE.into()).then(|| x.unsigned(0) >> x.unsigned(1) & 1));
const XOR: Formula = Unsigned(|a, b| a ^ b);

/// What the current block has found out about its lanes. They do not change until it calls.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Convergence {
    active: Option<Value>,
    is_quad_whole: Option<Value>,
    has_checked_subgroup: bool,
}

impl Lowering<'_> {
    pub(super) fn meet(&mut self, purpose: Purpose) {
        let needs = &mut self.program.needs;
        match purpose {
            // A kernel says too little about which lanes are together for a check to hold.
            Purpose::Check(_) if !self.program.is_structured => return,
            Purpose::Check(_) => needs.checks = true,
            _ => needs.exchanges = true,
        }
        self.emit(Step::Meet(Box::new(Meeting { site: self.site, purpose })));
    }

    pub(super) fn scope(&self, id: Id) -> Option<Scope> {
        self.known(id).map(|value| Scope(value as u32))
    }

    /// Lowers `inst` if it exchanges values within a subgroup, and returns whether it does.
    pub(super) fn subgroup(&mut self, inst: Inst) -> Lowered<bool> {
        let ctx = self.ctx;
        let (op, mut operands) = (ctx.op(inst), ctx.operands(inst));
        if !matches!(op.class(), Class::NonUniform | Class::Group | Class::Derivative) {
            return Ok(false);
        }
        let first = op.info().and_then(|info| info.operands().first());
        if first.is_some_and(|operand| operand.kind == OperandKind::IdScope) {
            let [execution] = ctx.ids(inst);
            if self.scope(execution) != Some(Scope::Subgroup) {
                return Ok(false);
            }
            operands = &operands[1..];
        }
        let result = ctx.result(inst);
        let scalar = self.layouts[self.layout_of(result)].scalar;
        let value = if op.class() == Class::Derivative {
            Some(self.derivative(op, self.values(operands)?)?)
        } else if let Some(combination) = group_formula(op, scalar) {
            Some(self.reduction(combination, operands)?)
        } else if let Some(source) = self.source_lane(op, operands)? {
            let [value] = self.values(operands)?;
            Some(self.read_lane(value, source)?)
        } else {
            self.vote(op, scalar, operands)?
        };
        value.map_or(Ok(false), |value| self.alias(result, value).map(|()| true))
    }

    /// The lane whose value `op` reads, if it is a broadcast or a shuffle.
    fn source_lane(&mut self, op: Op, operands: &[u32]) -> Lowered<Option<Value>> {
        let formula = match op {
            Op::GroupNonUniformBroadcastFirst | Op::SubgroupFirstInvocationKHR => {
                return self.first_lane().map(Some);
            }
            Op::GroupNonUniformRotateKHR => {
                let (lane, [_, delta]) = (self.subgroup_lane()?, self.values(operands)?);
                let whole = self.immediate(Scalar::WORD, SUBGROUP_SIZE.into())?;
                let cluster = self.values(operands).map_or(whole, |[_, _, cluster]| cluster);
                let rotate = Partial(|x| {
                    let [lane, delta, cluster] = [0, 1, 2].map(|index| x.unsigned(index));
                    Some(lane - lane.checked_rem(cluster)? + lane.wrapping_add(delta) % cluster)
                });
                return self.mapped(rotate, [lane, delta, cluster]).map(Some);
            }
            Op::GroupNonUniformBroadcast
            | Op::GroupNonUniformShuffle
            | Op::GroupBroadcast
            | Op::SubgroupReadInvocationKHR
            | Op::SubgroupShuffleINTEL => Unsigned(|_, source| source),
            Op::GroupNonUniformShuffleXor | Op::SubgroupShuffleXorINTEL => XOR,
            Op::GroupNonUniformShuffleUp => Partial(|x| x.unsigned(0).checked_sub(x.unsigned(1))),
            Op::GroupNonUniformShuffleDown => Unsigned(u64::saturating_add),
            Op::GroupNonUniformQuadBroadcast => {
                Partial(|x| (x.unsigned(1) < 4).then(|| x.unsigned(0) & !3 | x.unsigned(1)))
            }
            // The directions are horizontal, vertical and diagonal.
            Op::GroupNonUniformQuadSwap => Unsigned(|lane, direction| lane ^ (direction % 3 + 1)),
            _ => return Ok(None),
        };
        let (lane, [_, operand]) = (self.subgroup_lane()?, self.values(operands)?);
        self.mapped_to(Scalar::Int(64), formula, [lane, operand.lane(0)?]).map(Some)
    }

    /// The result of `op`, whose scalars are `scalar`, if it is a vote or works on a ballot.
    fn vote(&mut self, op: Op, scalar: Scalar, operands: &[u32]) -> Lowered<Option<Value>> {
        Ok(Some(match op {
            Op::GroupNonUniformElect => {
                let lanes = [self.subgroup_lane()?, self.first_lane()?];
                self.mapped_to(Scalar::Bool, Formula::EQUAL, lanes)?
            }
            Op::GroupNonUniformAll | Op::GroupAll | Op::SubgroupAllKHR => {
                self.poll(Formula::AND, self.values(operands)?, Unsigned(|_, _| ALL_LANES))?
            }
            Op::GroupNonUniformAny | Op::GroupAny | Op::SubgroupAnyKHR => {
                self.poll(Formula::Or, self.values(operands)?, Unsigned(|_, _| ALL_LANES))?
            }
            Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR => {
                let formula =
                    if op == Op::GroupNonUniformQuadAllKHR { Formula::AND } else { Formula::Or };
                self.poll(formula, self.values(operands)?, Unsigned(|lane, _| 0xF << (lane & 28)))?
            }
            Op::GroupNonUniformAllEqual | Op::SubgroupAllEqualKHR => {
                let ([value], first) = (self.values(operands)?, self.first_lane()?);
                let is_float = value.scalar.is_float();
                let equal = if is_float { Comparison(|a, b| a == b) } else { Formula::EQUAL };
                let theirs = self.read_lane(value, first)?;
                let components = self.mapped_to(Scalar::Bool, equal, [value, theirs])?;
                let agrees = self.temporary(Scalar::Bool, 1)?;
                self.reduce(Formula::AND, agrees, components)?;
                self.poll(Formula::AND, [agrees], Unsigned(|_, _| ALL_LANES))?
            }
            Op::GroupNonUniformBallot | Op::SubgroupBallotKHR => {
                let (words, [condition]) =
                    (self.temporary(Scalar::WORD, 4)?, self.values(operands)?);
                self.fill(words, Cell::new(0));
                self.meet(Purpose::Ballot { to: words.first, condition: condition.single()? });
                words
            }
            Op::GroupNonUniformInverseBallot => {
                let ([ballot], lane) = (self.values(operands)?, self.subgroup_lane()?);
                self.mapped_to(Scalar::Bool, BIT_AT, [ballot.lane(0)?, lane])?
            }
            Op::GroupNonUniformBallotBitExtract => {
                let [ballot, index] = self.values(operands)?;
                self.mapped_to(Scalar::Bool, BIT_AT, [ballot.lane(0)?, index])?
            }
            Op::GroupNonUniformBallotBitCount => {
                let (operation, rest) = operands.split_first().ok_or(ILL_FORMED)?;
                let ([ballot], members) = (self.values(rest)?, self.members(*operation, None)?);
                let count = Unsigned(|ballot, members| (ballot & members).count_ones().into());
                self.mapped_to(scalar, count, [ballot.lane(0)?, members])?
            }
            Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => {
                let [ballot] = self.values(operands)?;
                let find =
                    if op == Op::GroupNonUniformBallotFindLSB { LOWEST_BIT } else { HIGHEST_BIT };
                self.mapped_to(scalar, find, [ballot.lane(0)?])?
            }
            _ => return Ok(None),
        }))
    }

    /// Combines `condition` over the lanes that `members` makes of each lane's number.
    fn poll(
        &mut self,
        formula: Formula,
        [condition]: [Value; 1],
        members: Formula,
    ) -> Lowered<Value> {
        let lane = self.subgroup_lane()?;
        let members = self.mapped(members, [lane])?;
        self.fold((formula, 0), condition, members)
    }

    fn reduction(&mut self, combination: (Formula, u64), operands: &[u32]) -> Lowered<Value> {
        let (operation, rest) = operands.split_first().ok_or(ILL_FORMED)?;
        let ([value], extra) = (self.values(rest)?, self.values(rest).ok().map(|[_, extra]| extra));
        let members = self.members(*operation, extra)?;
        self.fold(combination, value, members)
    }

    /// The lanes that a `GroupOperation` takes in. `extra` is the cluster size or the partition.
    fn members(&mut self, operation: u32, extra: Option<Value>) -> Lowered<Value> {
        let lane = self.subgroup_lane()?;
        let extra =
            extra.map_or_else(|| self.immediate(Scalar::WORD, ALL_LANES), |it| it.lane(0))?;
        let formula = match GroupOperation(operation) {
            GroupOperation::Reduce | GroupOperation::PartitionedReduceEXT => {
                Unsigned(|_, partition| partition)
            }
            GroupOperation::InclusiveScan | GroupOperation::PartitionedInclusiveScanEXT => {
                Unsigned(|lane, partition| partition & ((2 << lane) - 1))
            }
            GroupOperation::ExclusiveScan | GroupOperation::PartitionedExclusiveScanEXT => {
                Unsigned(|lane, partition| partition & ((1 << lane) - 1))
            }
            _ => Partial(|x| {
                let (lane, size) = (x.unsigned(0), x.unsigned(1));
                let fits = size.is_power_of_two() && size <= SUBGROUP_SIZE.into();
                fits.then(|| ((1 << size) - 1) << (lane - lane % size))
            }),
        };
        self.mapped(formula, [lane, extra])
    }

    fn fold(&mut self, combination: (Formula, u64), from: Value, members: Value) -> Lowered<Value> {
        let (to, count) = (self.temporary(from.scalar, from.cells)?, from.cells);
        let ((formula, identity), rules) =
            (combination, self.float_rules(from.scalar, from.scalar));
        self.meet(Purpose::Fold {
            to: to.lanes(count)?,
            from: from.lanes(count)?,
            count,
            members: members.single()?,
            combine: Combine { formula, rules, identity },
        });
        Ok(to)
    }

    fn read_lane(&mut self, from: Value, source: Value) -> Lowered<Value> {
        let (to, source) = (self.temporary(from.scalar, from.cells)?, source.single()?);
        self.meet(Purpose::Read { to: to.first, from: from.first, count: from.cells, source });
        Ok(to)
    }

    /// One bit for each active lane.
    pub(super) fn active_lanes(&mut self) -> Lowered<Value> {
        if let Some(active) = self.convergence.active {
            return Ok(active);
        }
        let (active, yes) = (self.temporary(Scalar::WORD, 1)?, self.immediate(Scalar::Bool, 1)?);
        self.meet(Purpose::Ballot { to: active.first, condition: yes.first });
        Ok(*self.convergence.active.insert(active))
    }

    fn first_lane(&mut self) -> Lowered<Value> {
        let active = self.active_lanes()?;
        self.mapped(LOWEST_BIT, [active])
    }

    /// The lanes of a quad go left to right and then down. It is up to the implementation whether
    /// a derivative is fine or coarse where the instruction does not say, and here it is fine.
    fn derivative(&mut self, op: Op, [value]: [Value; 1]) -> Lowered<Value> {
        const ACROSS: u64 = 1;
        const DOWN: u64 = 2;
        let mut lane = self.subgroup_lane()?;
        if matches!(op, Op::DPdxCoarse | Op::DPdyCoarse | Op::FwidthCoarse) {
            lane = self.mapped(Unsigned(|lane, _| lane & !3), [lane])?;
        }
        let mut slope = |direction: u64| {
            let direction = self.immediate(Scalar::WORD, direction)?;
            let far = self.mapped(Formula::Or, [lane, direction])?;
            let near = self.mapped(XOR, [far, direction])?;
            let ends = [self.read_lane(value, far)?, self.read_lane(value, near)?];
            self.mapped(Formula::FLOAT_SUBTRACT, ends)
        };
        let derivative = match op {
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => slope(ACROSS)?,
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => slope(DOWN)?,
            _ => {
                let slopes = [slope(ACROSS)?, slope(DOWN)?];
                self.mapped(Rounded(|x, y, _| x.abs() + y.abs()), slopes)?
            }
        };
        self.require_whole_quad(derivative)?;
        Ok(derivative)
    }

    /// Makes `value` undefined in the lanes whose quad is not all active.
    pub(super) fn require_whole_quad(&mut self, value: Value) -> Lowered {
        let is_whole = match self.convergence.is_quad_whole {
            Some(flag) => flag,
            None => {
                let flag = self.immediate(Scalar::Bool, 1)?;
                self.meet(Purpose::Check(Check::WholeQuad { flag: flag.first }));
                *self.convergence.is_quad_whole.insert(flag)
            }
        };
        let undefined = self.temporary(value.scalar, 1)?;
        self.fill(undefined, Cell::UNDEFINED);
        self.select(value, [is_whole, value, undefined])
    }

    /// Checks what `inst`, which has just been lowered, demands of the active lanes.
    pub(super) fn check_lanes(&mut self, inst: Inst) -> Lowered {
        let (ctx, result) = (self.ctx, self.ctx.result(inst));
        if !self.convergence.has_checked_subgroup && self.is_cooperative(inst) {
            self.convergence.has_checked_subgroup = true;
            self.meet(Purpose::Check(Check::WholeSubgroup));
        }
        let scope = ctx.decoration_value(result, Decoration::UniformId).map(Id::new);
        if ctx.has_decoration(result, Decoration::Uniform)
            || scope.is_some_and(|scope| self.scope(scope) != Some(Scope::Invocation))
        {
            let value = self.value(result)?;
            self.meet(Purpose::Check(Check::Uniform { first: value.first, count: value.cells }));
        }
        Ok(())
    }

    /// Whether `inst` works on a cooperative matrix as a whole, and not on one lane's share.
    fn is_cooperative(&self, inst: Inst) -> bool {
        let (ctx, op) = (self.ctx, self.ctx.op(inst));
        let ty = match op {
            Op::CooperativeMatrixStoreKHR
            | Op::CooperativeMatrixStoreNV
            | Op::CooperativeMatrixStoreTensorNV => return true,
            _ => ctx.def_op(ctx.result_type(inst)),
        };
        matches!(ty, Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV)
            && (matches!(op.class(), Class::Arithmetic | Class::Conversion)
                || op.info().is_some_and(|info| info.name().starts_with("OpCooperativeMatrix")))
    }
}
