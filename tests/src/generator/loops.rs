//! Loops. Each counts its iterations in a variable or register that nothing else writes.

use super::Generator;
use super::places::Place;
use spirv_opt_core::{Capability, Decoration, GlslOp, Id, Op, words};

/// The most times that nested loops may run one statement.
const MAX_REPEATS: u32 = 48;
const MAX_TRIPS: u32 = 4;
const UNROLL: u32 = 0x1;
const DONT_UNROLL: u32 = 0x2;

/// Where a loop tests its counter.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// In a block after the header, as glslang does.
    For,
    /// In the header.
    While,
    /// In an `if` that breaks, as naga does.
    Break,
    /// In the continue construct.
    DoWhile,
    /// In its only block.
    OneBlock,
    /// Nowhere: it is `do { } while (false)`.
    Once,
}

#[derive(Clone, Copy)]
pub(super) enum Counter {
    Variable(Id),
    Register(usize),
}

/// `for (counter = start; counter test bound; counter += step)`
#[derive(Clone, Copy)]
struct Count {
    counter: Counter,
    step: i64,
    test: Op,
    bound: Id,
    /// Whether the test sees the counter saturated to the narrower type of the bound.
    saturates: bool,
}

impl Count {
    fn up_to(counter: Counter, bound: Id) -> Self {
        Self { counter, step: 1, test: Op::ULessThan, bound, saturates: false }
    }
}

impl Generator {
    pub(super) fn any_loop(&mut self) {
        use Form::{Break, DoWhile, For, Once, OneBlock, While};
        let trips = self.rng.u32(0..=MAX_TRIPS).max(self.rng.u32(0..=2));
        let form = match self.body.repeats * trips <= MAX_REPEATS {
            true => self.pick(&[For, For, For, While, Break, DoWhile, OneBlock, Once]),
            false => Once,
        };
        let (repeats, registers) = (self.body.repeats, self.body.registers.len());
        let count = (form != Once).then(|| self.count(trips, matches!(form, DoWhile | OneBlock)));
        self.body.repeats *= count.map_or(1, |_| trips.max(1));
        self.body.counters.extend(count.map(|it| it.counter));

        let [header, merge] = self.labels();
        let phis = self.start_header(header);
        let control = self.pick(&[0, 0, UNROLL, UNROLL, UNROLL, DONT_UNROLL]);
        self.scoped(|this| match count {
            Some(count) if form == OneBlock => {
                this.body.is_straight = true;
                this.enclosed(|this| this.statements(2));
                this.body.is_straight = false;
                this.advance(count);
                let (condition, targets) = this.test(count, header, merge);
                this.declare_merge(Op::LoopMerge, words![merge, header, control]);
                this.branch_if(condition, targets);
            }
            _ => this.loop_blocks(form, count, [header, merge], control),
        });
        self.close_header(header, &phis);
        self.start_merge(merge);

        if let Some(count) = count {
            self.body.counters.pop();
            if self.is_open() {
                let last = self.counter_value(count.counter);
                self.body.values.push(last);
            }
        }
        self.body.registers.truncate(registers);
        self.body.repeats = repeats;
    }

    fn loop_blocks(
        &mut self,
        form: Form,
        count: Option<Count>,
        [header, merge]: [Id; 2],
        control: u32,
    ) {
        let [first, body, continuing] = self.labels();
        let header_test =
            count.filter(|_| form == Form::While).map(|it| self.test(it, first, merge));
        self.declare_merge(Op::LoopMerge, words![merge, continuing, control]);
        match header_test {
            Some((condition, targets)) => self.branch_if(condition, targets),
            None => self.branch(first),
        }
        self.start(first);
        match (form, count) {
            (Form::For, Some(count)) => {
                let (condition, targets) = self.test(count, body, merge);
                self.branch_if(condition, targets);
                self.start(body);
            }
            (Form::Break, Some(count)) => {
                let [leaving] = self.labels();
                let (condition, targets) = self.test(count, body, leaving);
                self.declare_merge(Op::SelectionMerge, words![body, 0u32]);
                self.branch_if(condition, targets);
                self.start(leaving);
                self.branch(merge);
                self.start(body);
            }
            _ => {}
        }
        // A kernel can also leave for the end of any construct around the loop.
        let outer = if self.is_kernel() { &self.body.exits[..] } else { &[] };
        self.with_exits([&[merge, continuing], outer].concat(), false, |this| this.nested(8));
        self.branch(continuing);

        if !self.start(continuing) {
            return self.branch(header);
        }
        let Some(count) = count else {
            let never = self.ctx.bool_constant(false);
            return self.branch_if(never, [header, merge]);
        };
        if self.chance(25) {
            self.with_exits(Vec::new(), true, |this| this.nested(0));
        }
        self.advance(count);
        if form == Form::DoWhile {
            let (condition, targets) = self.test(count, header, merge);
            self.branch_if(condition, targets);
        } else {
            self.branch(header);
        }
    }

    pub(super) fn with_exits(
        &mut self,
        exits: Vec<Id>,
        is_continuing: bool,
        inner: impl FnOnce(&mut Self),
    ) {
        let body = &mut self.body;
        let outer = (
            std::mem::replace(&mut body.exits, exits.clone()),
            std::mem::replace(&mut body.loop_exits, exits),
            body.is_continuing,
        );
        body.is_continuing |= is_continuing;
        inner(self);
        (self.body.exits, self.body.loop_exits, self.body.is_continuing) = outer;
    }

    /// Sets up a counter for at most `trips` iterations, or for one if it is tested at the end.
    fn count(&mut self, trips: u32, is_tested_last: bool) -> Count {
        if self.is_kernel() && trips >= 3 && self.chance(25) {
            return self.saturating_count();
        }
        let ty = match self.chance(85) {
            true => self.pick(&[self.types.int, self.types.uint]),
            false => self.pick(&self.types.integers.clone()),
        };
        let trips = i64::from(trips.max(is_tested_last.into()));
        let step = self.pick(&[1, 1, 1, 1, 2, 3, -1, -2]);
        // An unsigned test needs a counter that never goes below zero.
        let is_signed = self.rng.bool();
        let lowest =
            if is_signed { self.rng.i64(-3..2) } else { self.rng.i64(0..2) + i64::from(step < 0) };
        let start = if step > 0 { lowest } else { lowest - step * trips };
        let end = start + step * trips;
        let (test, bound) = match (self.rng.u32(0..6), step > 0, is_signed) {
            (0, ..) => (Op::INotEqual, end),
            (1, true, true) => (Op::SLessThanEqual, end - 1),
            (1, false, true) => (Op::SGreaterThanEqual, end + 1),
            (_, true, true) => (Op::SLessThan, end - self.rng.i64(0..step)),
            (_, true, false) => (Op::ULessThan, end),
            (_, false, true) => (Op::SGreaterThan, end),
            (_, false, false) => (Op::UGreaterThan, end),
        };
        let mut bound = self.number(ty, bound);
        if matches!(test, Op::SLessThan | Op::ULessThan) && end > 0 && self.chance(30) {
            let any = self.expression(ty, 1);
            let op = if is_signed { GlslOp::SMin } else { GlslOp::UMin };
            bound = self.glsl(op, ty, &[any, bound]);
        }
        let start = self.number(ty, start);
        Count { counter: self.counter(start), step, test, bound, saturates: false }
    }

    /// Three steps to a bound that a byte would wrap past, were it not saturated.
    fn saturating_count(&mut self) -> Count {
        self.ctx.add_capability(Capability::Int8);
        let (byte, start) = (self.ctx.int_type(8, false), self.ctx.u32_constant(0));
        let (step, bound) = (self.rng.i64(86..128), self.rng.i64(200..256));
        let bound = self.number(byte, bound);
        Count { counter: self.counter(start), step, test: Op::ULessThan, bound, saturates: true }
    }

    fn counter(&mut self, start: Id) -> Counter {
        if self.style.has_phis && self.chance(80) {
            self.body.registers.push(start);
            return Counter::Register(self.body.registers.len() - 1);
        }
        self.counter_variable(start)
    }

    fn counter_variable(&mut self, start: Id) -> Counter {
        let variable = self.variable(self.ctx.type_of(start), None);
        self.perform(Op::Store, [variable, start]);
        self.body.places.push(Place::read_only(variable));
        Counter::Variable(variable)
    }

    /// `for (i = 0; i < trips; i++) { inner }`, for at most two `trips`.
    pub(super) fn repeat(&mut self, trips: Id, inner: impl FnOnce(&mut Self)) {
        let (registers, zero) = (self.body.registers.len(), self.ctx.u32_constant(0));
        let count = Count::up_to(self.counter(zero), trips);
        let [header, body, continuing, merge] = self.labels();
        let phis = self.start_header(header);
        let (condition, targets) = self.test(count, body, merge);
        self.declare_merge(Op::LoopMerge, words![merge, continuing, 0u32]);
        self.branch_if(condition, targets);
        self.start(body);
        self.body.repeats *= 2;
        self.enclosed(inner);
        self.body.repeats /= 2;
        self.branch(continuing);
        self.start(continuing);
        self.advance(count);
        self.branch(header);
        self.close_header(header, &phis);
        self.start(merge);
        self.body.registers.truncate(registers);
    }

    /// A kernel's cycle of two parts, either of which may run first. It assigns no register.
    pub(super) fn loop_with_two_entries(&mut self) {
        let [zero, trips] = self.numbers([0, 2]);
        let count = Count::up_to(self.counter_variable(zero), trips);
        let (condition, [first, second, done]) = (self.input_condition(), self.labels());
        self.branch_if(condition, [first, second]);
        let assignable = std::mem::take(&mut self.body.assignable);
        self.body.repeats *= 2;
        self.start(first);
        self.enclosed(|this| this.statements(1));
        self.branch(second);
        self.start(second);
        self.enclosed(|this| this.statements(1));
        self.advance(count);
        let (condition, targets) = self.test(count, first, done);
        self.branch_if(condition, targets);
        self.close_header(first, &[]);
        self.start(done);
        self.body.repeats /= 2;
        self.body.assignable = assignable;
    }

    pub(super) fn counter_value(&mut self, counter: Counter) -> Id {
        match counter {
            Counter::Variable(variable) => self.load(variable),
            Counter::Register(index) => self.body.registers[index],
        }
    }

    /// The condition and targets of a branch that goes to `again` while the loop goes on.
    fn test(&mut self, count: Count, again: Id, done: Id) -> (Id, [Id; 2]) {
        let (mut value, bool) = (self.counter_value(count.counter), self.types.bool);
        if count.saturates {
            value = self.emit(Op::UConvert, self.ctx.type_of(count.bound), [value]);
            self.ctx.decorate(value, Decoration::SaturatedConversion, &[]);
        }
        let goes_on = self.emit(count.test, bool, [value, count.bound]);
        match self.chance(80) {
            true => (goes_on, [again, done]),
            false => (self.emit(Op::LogicalNot, bool, [goes_on]), [done, again]),
        }
    }

    fn advance(&mut self, count: Count) {
        let value = self.counter_value(count.counter);
        let next = match self.chance(if count.step > 0 { 90 } else { 30 }) {
            true => self.apply(Op::IAdd, value, count.step),
            false => self.apply(Op::ISub, value, -count.step),
        };
        if self.since(4) {
            self.maybe_decorate(20, next, Decoration::NoSignedWrap);
        }
        match count.counter {
            Counter::Variable(variable) => self.perform(Op::Store, [variable, next]),
            Counter::Register(index) => self.body.registers[index] = next,
        }
    }
}
