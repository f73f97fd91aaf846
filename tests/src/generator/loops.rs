//! Loops. Each counts its iterations in a variable or register that nothing else writes.

use super::Generator;
use super::places::Place;
use spirv_opt_core::{Decoration, GlslOp, Id, Op, words};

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
                this.statements(2);
                this.body.is_straight = false;
                this.advance(count);
                let (condition, targets) = this.test(count, header, merge);
                this.perform(Op::LoopMerge, words![merge, header, control]);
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
        self.perform(Op::LoopMerge, words![merge, continuing, control]);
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
                self.perform(Op::SelectionMerge, words![body, 0u32]);
                self.branch_if(condition, targets);
                self.start(leaving);
                self.branch(merge);
                self.start(body);
            }
            _ => {}
        }
        self.with_exits(vec![merge, continuing], false, |this| this.nested(8));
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

    fn with_exits(&mut self, exits: Vec<Id>, is_continuing: bool, inner: impl FnOnce(&mut Self)) {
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
        let counter = if self.style.has_phis && self.chance(80) {
            self.body.registers.push(start);
            Counter::Register(self.body.registers.len() - 1)
        } else {
            let variable = self.variable(ty, None);
            self.perform(Op::Store, [variable, start]);
            self.body.places.push(Place::read_only(variable));
            Counter::Variable(variable)
        };
        Count { counter, step, test, bound }
    }

    pub(super) fn counter_value(&mut self, counter: Counter) -> Id {
        match counter {
            Counter::Variable(variable) => self.load(variable),
            Counter::Register(index) => self.body.registers[index],
        }
    }

    /// The condition and targets of a branch that goes to `again` while the loop goes on.
    fn test(&mut self, count: Count, again: Id, done: Id) -> (Id, [Id; 2]) {
        let (value, bool) = (self.counter_value(count.counter), self.types.bool);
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
