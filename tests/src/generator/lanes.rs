//! Several invocations side by side, and the operations that see which of them are active.

use super::Generator;
use super::features::{Feature, Stage};
use spirv_opt_core::grammar::{GroupOperation, Scope};
use spirv_opt_core::{BuiltIn, Capability, Decoration, Id, Op, StorageClass, words};

/// The size of subgroup that programs are written for.
pub(super) const MAX_LANES: u32 = 32;

impl Generator {
    /// How many invocations a workgroup has. Over 1 in any stage, each needs memory of its own.
    pub(super) fn lane_count(&self) -> u32 {
        let picks_descriptors = self.has(Feature::Descriptors) || self.has(Feature::Images);
        match self.style.stage {
            _ if self.has(Feature::CooperativeMatrices) => MAX_LANES,
            _ if self.has(Feature::Subgroups) => 4,
            Stage::Fragment if picks_descriptors => 4,
            _ => 1,
        }
    }

    pub(super) fn declare_lanes(&mut self) {
        let lane = self.global(StorageClass::Input, self.types.uint, None);
        let built_in = if self.style.stage == Stage::Fragment {
            self.ctx.add_capability(Capability::GroupNonUniform);
            self.ctx.decorate(lane, Decoration::Flat, &[]);
            BuiltIn::SubgroupLocalInvocationId
        } else {
            BuiltIn::LocalInvocationIndex
        };
        self.ctx.decorate(lane, Decoration::BuiltIn, &[built_in.0]);
        self.globals.lane = Some(lane);
    }

    pub(super) fn lane_or_zero(&mut self) -> Id {
        self.body.lane.unwrap_or_else(|| self.ctx.u32_constant(0))
    }

    /// Whether all invocations are known to be active at the start of the next statement.
    pub(super) fn is_converged(&self) -> bool {
        self.body.is_entry_point && self.body.nesting == 0 && !self.may_have_ended
    }

    fn across_lanes(&mut self, capability: Capability, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.ctx.add_capability(capability);
        let scope = self.ctx.u32_constant(Scope::Subgroup.0);
        self.emit(op, ty, [&[scope.get()], operands].concat())
    }

    fn first_lanes(&mut self, value: Id) -> Id {
        let (op, uint) = (Op::GroupNonUniformBroadcastFirst, self.types.uint);
        let first = self.across_lanes(Capability::GroupNonUniformBallot, op, uint, &[value.get()]);
        self.maybe_decorate(20, first, Decoration::Uniform);
        first
    }

    /// The result of an operation that is defined for any set of active lanes.
    pub(super) fn subgroup_word(&mut self, depth: u32) -> Id {
        let (uint, bool, value) = (self.types.uint, self.types.bool, self.operand(depth));
        match self.rng.u32(0..8) {
            0 => self.first_lanes(value),
            1 => {
                let lane = self.lane_or_zero();
                let operands = words![value, self.first_lanes(lane)];
                let op = Op::GroupNonUniformShuffle;
                self.across_lanes(Capability::GroupNonUniformShuffle, op, uint, &operands)
            }
            2 | 3 => {
                let is_constant = self.rng.bool();
                let vote = match is_constant {
                    true => self.ctx.bool_constant(true),
                    false => self.scalar_from_word(value, bool),
                };
                let (op, ty) = (Op::GroupNonUniformBallot, self.ctx.vector_type(uint, 4));
                let ballot =
                    self.across_lanes(Capability::GroupNonUniformBallot, op, ty, &[vote.get()]);
                self.emit(Op::CompositeExtract, uint, words![ballot, 0u32])
            }
            4 => {
                let vote = self.scalar_from_word(value, bool).get();
                let op = self.pick(&[
                    Op::GroupNonUniformAny,
                    Op::GroupNonUniformAll,
                    Op::GroupNonUniformAllEqual,
                    Op::GroupNonUniformElect,
                ]);
                let operands = if op == Op::GroupNonUniformElect { &[][..] } else { &[vote] };
                let holds = self.across_lanes(Capability::GroupNonUniformVote, op, bool, operands);
                self.digest(holds)
            }
            _ => {
                let op = self.pick(&[
                    Op::GroupNonUniformIAdd,
                    Op::GroupNonUniformUMin,
                    Op::GroupNonUniformUMax,
                    Op::GroupNonUniformBitwiseXor,
                ]);
                let operation = self.pick(&[
                    GroupOperation::Reduce,
                    GroupOperation::InclusiveScan,
                    GroupOperation::ExclusiveScan,
                ]);
                let operands = words![operation, value];
                self.across_lanes(Capability::GroupNonUniformArithmetic, op, uint, &operands)
            }
        }
    }

    /// The result of an operation that needs its whole quad.
    pub(super) fn neighbor_word(&mut self) -> Id {
        let (uint, value) = (self.types.uint, self.operand(1));
        if self.style.stage == Stage::Fragment && self.chance(70) {
            self.ctx.add_capability(Capability::DerivativeControl);
            let float = self.ctx.float_type(32);
            let whole = self.float_from_integer(value, float);
            let op = self.pick(&[Op::DPdxFine, Op::DPdyFine, Op::FwidthFine]);
            let slope = self.emit(op, float, [whole]);
            return self.digest(slope);
        }
        let (capability, op) = self.pick(&[
            (Capability::GroupNonUniformQuad, Op::GroupNonUniformQuadSwap),
            (Capability::GroupNonUniformQuad, Op::GroupNonUniformQuadBroadcast),
            (Capability::GroupNonUniformShuffle, Op::GroupNonUniformShuffleXor),
        ]);
        let neighbor = self.ctx.u32_constant(self.rng.u32(0..3));
        self.across_lanes(capability, op, uint, &words![value, neighbor])
    }

    /// `for (;;) if (key == subgroupBroadcastFirst(key)) { work; break; }`, in which the key is
    /// uniform during the work and not after it.
    pub(super) fn waterfall(&mut self) {
        let key = self.input_word();
        let key = self.apply(Op::BitwiseAnd, key, 3);
        let [header, test, work, other, continuing, merge] = self.labels();
        let phis = self.start_header(header);
        self.perform(Op::LoopMerge, words![merge, continuing, 0u32]);
        self.branch(test);
        self.start(test);
        let first = self.first_lanes(key);
        let is_mine = self.emit(Op::IEqual, self.types.bool, [first, key]);
        // The branch either breaks, or continues around the work.
        let breaks = self.rng.bool();
        self.perform(Op::SelectionMerge, words![if breaks { other } else { work }, 0u32]);
        self.branch_if(is_mine, [work, other]);
        self.start(other);
        self.branch(continuing);

        self.start(work);
        let mut word = first;
        self.enclosed(|this| {
            this.body.values.push(first);
            let count = this.rng.u32(0..3) / 2;
            this.statements(count);
            word = match this.rng.u32(0..4) {
                0..=2 if this.has(Feature::Descriptors) => this.descriptor_word(Some(first), 0),
                0..=2 if this.has(Feature::Images) => this.texture_word(Some(first), 0),
                0 | 1 => this.subgroup_word(0),
                _ => {
                    let scaled = this.apply(Op::IMul, first, 3);
                    this.maybe_decorate(70, scaled, Decoration::Uniform);
                    scaled
                }
            };
        });
        self.branch(merge);
        self.start(continuing);
        self.branch(header);
        self.close_header(header, &phis);
        self.start(merge);
        self.use_later(word);
    }
}
