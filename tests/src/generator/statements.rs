//! Statements other than loops.

use super::features::Stage;
use super::places::Place;
use super::types::Types;
use super::{BUFFER_WORDS, Generator};
use spirv_opt_core::grammar::MemorySemantics;
use spirv_opt_core::{Id, Op, Type, words};

const MAX_NESTING: u32 = 4;

impl Generator {
    /// Up to `count` statements. It stops early after one that leaves.
    pub(super) fn statements(&mut self, count: u32) {
        for _ in 0..count {
            if !self.is_open() || self.body.budget == 0 {
                return;
            }
            self.body.budget -= 1;
            self.body.cost += self.body.repeats;
            self.describe_line();
            self.statement();
        }
    }

    /// The statements of a branch or a loop, which may end by leaving it.
    pub(super) fn nested(&mut self, leave_percent: u32) {
        self.scoped(|this| {
            this.body.nesting += 1;
            let outer_scope = this.enter_lexical_block();
            let count = this.rng.u32(0..=3);
            this.statements(count);
            if this.is_open() && this.body.budget == 0 && this.rng.bool() {
                this.assignment();
            }
            if this.is_open() && !this.body.is_continuing && this.chance(leave_percent) {
                this.leave();
            }
            this.debug.scope = outer_scope;
            this.body.nesting -= 1;
        });
    }

    fn statement(&mut self) {
        let may_nest = self.body.nesting < MAX_NESTING && !self.body.is_straight;
        if may_nest && self.is_wide() && self.chance(40) {
            return self.feature_statement();
        }
        if may_nest && self.is_kernel() && !self.body.is_continuing && self.chance(20) {
            return if self.body.exits.is_empty() && self.rng.bool() {
                self.loop_with_two_entries()
            } else {
                self.bare_exit()
            };
        }
        match self.rng.u32(0..24) {
            _ if self.style.is_formulas => self.formulas(),
            0..=3 if may_nest => self.selection(),
            4..=6 if may_nest => self.any_loop(),
            7 | 8 if may_nest => self.switch(),
            9 if may_nest && !self.body.is_continuing => self.bare_exit(),
            10..=12 => self.declaration(),
            13 | 14 => {
                if self.call(None, 2).is_none() {
                    self.assignment();
                }
            }
            15 | 16 => self.buffer_statement(),
            17 | 18 => self.observe_something(),
            _ => self.assignment(),
        }
    }

    pub(super) fn declaration(&mut self) {
        let ty = self.any_type();
        let initializer = self.chance(15).then(|| self.constant(ty));
        let variable = self.variable(ty, initializer);
        if initializer.is_none() {
            self.initialize(variable);
        }
        let is_writable = self.chance(85);
        self.body.places.push(Place { pointer: variable, is_writable });
    }

    fn assignment(&mut self) {
        if self.body.assignable > 0 && self.rng.bool() {
            let index = self.rng.u32(..self.body.assignable as u32) as usize;
            let value = self.expression(self.ctx.type_of(self.body.registers[index]), 3);
            self.body.registers[index] = value;
            return self.describe_value(value);
        }
        let Some(target) = self.any_pointer(true) else { return self.observe_something() };
        let ty = self.ctx.pointee_of(target);
        if let Some(source) = self.chance(10).then(|| self.pointer_to(ty, false, 1)).flatten() {
            return self.perform(Op::CopyMemory, [target, source]);
        }
        let mut value = self.expression(ty, 3);
        if matches!(self.ctx.ty(self.ctx.lanes(ty).0), Type::Int { .. }) && self.chance(40) {
            let old = self.load(target);
            value = self.emit(Op::IAdd, ty, [old, value]);
        }
        self.perform(Op::Store, [target, value]);
    }

    fn buffer_statement(&mut self) {
        let (pointer, value) = (self.scratch_word(true, 2), self.expression(self.types.uint, 2));
        match self.rng.u32(0..8) {
            0 => self.atomic(pointer, value, MemorySemantics::UniformMemory),
            1 if self.may_wait_for_workgroup() => self.control_barrier(),
            _ => self.perform(Op::Store, [pointer, value]),
        }
    }

    /// A few formulas of one scalar or vector type, which share their operands.
    fn formulas(&mut self) {
        let Types { bool, integers, floats, .. } = &self.types;
        let component = self.pick(&[&[*bool; 2], &integers[..], floats].concat());
        let ty = self.ctx.vector_type(component, self.rng.u32(1..=3));
        self.body.values.clear();
        for depth in [1, 2, 2, 3] {
            let value = self.expression(ty, depth);
            self.observe(value);
        }
    }

    pub(super) fn observe_something(&mut self) {
        let value = match self.rng.u32(0..3) {
            0 => self.any_pointer(false).map(|pointer| self.load(pointer)),
            1 => self.rng.choice(&self.body.registers).copied(),
            _ => None,
        };
        let value = value.unwrap_or_else(|| {
            let ty = self.any_type();
            self.expression(ty, 3)
        });
        self.observe(value);
    }

    /// Mixes `value` into a word of the results.
    pub(super) fn observe(&mut self, value: Id) {
        let digest = self.digest(value);
        let pointer = self.buffer_word(self.globals.results, BUFFER_WORDS, 0);
        let mixed = if self.chance(85) {
            let old = self.load(pointer);
            self.mix(old, digest)
        } else {
            digest
        };
        self.perform(Op::Store, [pointer, mixed]);
    }

    fn mix(&mut self, old: Id, new: Id) -> Id {
        let scaled = self.apply(Op::IMul, old, 31);
        self.emit(Op::IAdd, self.types.uint, [scaled, new])
    }

    /// An unsigned integer that depends on `value`, or on some of its parts so that others are dead.
    pub(super) fn digest(&mut self, value: Id) -> Id {
        let (ty, uint) = (self.ctx.type_of(value), self.types.uint);
        match self.ctx.ty(ty) {
            Type::Bool => {
                let [one, zero] = [1, 0].map(|it| self.ctx.u32_constant(it));
                self.emit(Op::Select, uint, [value, one, zero])
            }
            Type::Int { width: 64, .. } => {
                let high = self.apply(Op::ShiftRightLogical, value, 32);
                let [low, high] = [value, high].map(|half| self.convert_integer(half, uint));
                self.mix(high, low)
            }
            Type::Int { .. } => self.convert_integer(value, uint),
            Type::Float { .. } => {
                let whole = self.emit(Op::ConvertFToS, self.types.int, [value]);
                self.convert_integer(whole, uint)
            }
            _ => {
                let mut parts: Vec<(u32, Id)> = (0..).zip(self.parts(ty)).collect();
                self.rng.shuffle(&mut parts);
                parts.truncate(self.rng.u32(1..=3) as usize);
                let mut digest = None;
                for (index, ty) in parts {
                    let part = self.emit(Op::CompositeExtract, ty, words![value, index]);
                    let part = self.digest(part);
                    digest = Some(digest.map_or(part, |digest| self.mix(digest, part)));
                }
                digest.expect("a composite has a part")
            }
        }
    }

    /// Ends the block with a `break`, `continue`, `return` or `discard`.
    fn leave(&mut self) {
        match self.pick_any(&self.body.exits.clone()).filter(|_| self.chance(70)) {
            Some(target) => self.branch(target),
            None if self.style.stage == Stage::Fragment && self.chance(15) => {
                self.may_have_ended = true;
                let op = if self.since(6) && self.rng.bool() {
                    Op::TerminateInvocation
                } else {
                    Op::Kill
                };
                self.terminate(op, [0u32; 0], &[]);
            }
            None => {
                self.may_have_ended |= self.body.is_entry_point;
                self.return_statement();
            }
        }
    }

    /// A conditional `break` or `continue` with no construct of its own, as optimizers leave them.
    fn bare_exit(&mut self) {
        let Some(exit) = self.pick_any(&self.body.exits.clone()) else { return self.selection() };
        let (condition, [next]) = (self.expression(self.types.bool, 2), self.labels());
        let mut targets = [exit, next];
        self.rng.shuffle(&mut targets);
        self.branch_if(condition, targets);
        self.start(next);
    }

    fn selection(&mut self) {
        let condition = self.expression(self.types.bool, 3);
        let [then, otherwise, merge] = self.labels();
        let arms = self.pick(&[
            [then, otherwise],
            [then, otherwise],
            [then, merge],
            [then, merge],
            [merge, then],
        ]);
        // None, Flatten or DontFlatten.
        let control: u32 = self.pick(&[0, 0, 0, 0, 1, 2]);
        self.declare_merge(Op::SelectionMerge, words![merge, control]);
        self.branch_if(condition, arms);
        // A kernel can go to the end of any construct around it.
        let outer_exits = self.body.exits.len();
        self.body.exits.extend(self.is_kernel().then_some(merge));
        for arm in arms.into_iter().filter(|arm| *arm != merge) {
            self.start(arm);
            self.nested(30);
            self.branch(merge);
        }
        self.body.exits.truncate(outer_exits);
        self.start_merge(merge);
    }

    /// A switch. With no case but the default, it is the wrapper that front ends break out of.
    fn switch(&mut self) {
        let ty = self.pick(&self.types.integers.clone());
        let cases: Vec<Id> = (0..self.rng.u32(1..=4)).map(|_| self.ctx.fresh_id()).collect();
        let is_wrapper = cases.len() == 1 && self.chance(80);
        let selector = if is_wrapper {
            self.number(ty, 0)
        } else {
            let value = self.expression(ty, 2);
            self.apply(Op::BitwiseAnd, value, 7)
        };
        let [merge] = self.labels();
        // naga takes the default for the last case, and for one with no literal.
        let has_default = is_wrapper || (self.chance(70) && !self.style.is_portable);
        let default = if has_default { self.pick(&cases) } else { merge };
        let mut literals: Vec<u32> = (0..10).collect();
        self.rng.shuffle(&mut literals);
        let mut operands = words![selector, default].to_vec();
        for &case in &cases {
            let count = self.rng.u32(1..=2) - u32::from(case == default);
            for literal in literals.drain(..if is_wrapper { 0 } else { count as usize }) {
                let high = (self.ctx.scalar_width(ty) == Some(64)).then_some(0);
                operands.extend([literal].into_iter().chain(high).chain([case.get()]));
            }
        }
        self.declare_merge(Op::SelectionMerge, words![merge, 0u32]);
        self.terminate(Op::Switch, operands, &[&cases[..], &[default]].concat());

        // A switch hides the merge block of an outer switch, but not the exits of the loop.
        let inner = [&self.body.loop_exits[..], &[merge, merge]].concat();
        let outer = std::mem::replace(&mut self.body.exits, inner);
        for (index, &case) in cases.iter().enumerate() {
            self.start(case);
            self.nested(15);
            let next = cases.get(index + 1).filter(|_| self.chance(30));
            self.branch(*next.unwrap_or(&merge));
        }
        self.body.exits = outer;
        self.start_merge(merge);
    }
}
