//! Operations that are defined, or whose decoration is true, only under a condition.

use super::Generator;
use super::features::Feature;
use spirv_opt_core::{At, Decoration, Id, Op};

#[derive(Clone, Copy)]
enum Guarded {
    /// Poison for too large an amount.
    Shift {
        value: Id,
        amount: Id,
    },
    /// Undefined behavior for a divisor of zero.
    Quotient {
        value: Id,
        divisor: Id,
    },
    /// Undefined behavior out of bounds.
    Element {
        array: Id,
        index: Id,
    },
    Component {
        vector: Id,
        index: Id,
    },
    /// `NoUnsignedWrap`, for a value that is small.
    Product(Id),
    /// `Uniform`, for a value that equals a constant.
    Uniform(Id),
    /// A descriptor that other runs need not bind.
    Descriptor,
    Texture,
}

impl Generator {
    pub(super) fn guarded_statement(&mut self) {
        let (guard, operation) = self.guard();
        match self.rng.u32(0..7) {
            // `guard ? operation : other`
            0..=2 => {
                let other = self.operand(1);
                let word = self.value_if(guard, other, |this| this.guarded_word(operation));
                self.use_later(word);
            }
            // `if (guard && operation != 0)`
            3 | 4 => {
                let other = if self.rng.bool() { guard } else { self.ctx.bool_constant(false) };
                let both = self.value_if(guard, other, |this| {
                    let word = this.guarded_word(operation);
                    this.compare(Op::INotEqual, word, 0)
                });
                self.only_if(both, Self::observe_something);
            }
            // In a loop that runs only if it may.
            5 => {
                let [some, none] = self.numbers([2, 0]);
                let trips = self.emit(Op::Select, self.types.uint, [guard, some, none]);
                self.repeat(trips, |this| this.observe_guarded(operation));
            }
            // In a branch of a loop.
            _ => {
                let trips = self.index_below(3, 0);
                self.repeat(trips, |this| {
                    this.only_if(guard, |this| this.observe_guarded(operation))
                });
            }
        }
    }

    fn compare(&mut self, op: Op, word: Id, number: u32) -> Id {
        let number = self.ctx.u32_constant(number);
        self.emit(op, self.types.bool, [word, number])
    }

    /// An operation with its operands, and the condition under which it may run.
    fn guard(&mut self) -> (Id, Guarded) {
        let (uint, value, word) = (self.types.uint, self.operand(1), self.input_word());
        let (op, bound, operation) = match self.rng.u32(0..4) {
            0 | 1 if self.has(Feature::Subgroups) => (Op::IEqual, 1, Guarded::Uniform(word)),
            0..=2 if self.has(Feature::Descriptors) => (Op::ULessThan, 2, Guarded::Descriptor),
            0..=2 if self.has(Feature::Images) => (Op::ULessThan, 2, Guarded::Texture),
            0 | 1 => (Op::ULessThan, 32, Guarded::Shift { value, amount: word }),
            _ => match self.rng.u32(0..4) {
                0 if self.since(4) => (Op::ULessThan, 3, Guarded::Product(word)),
                1 => {
                    let ty = self.ctx.vector_type(uint, 3);
                    let vector = self.expression(ty, 1);
                    (Op::ULessThan, 3, Guarded::Component { vector, index: word })
                }
                2 => {
                    let ty = self.array_type(uint, 3);
                    let array = self.variable(ty, None);
                    self.initialize(array);
                    (Op::ULessThan, 3, Guarded::Element { array, index: word })
                }
                _ => (Op::INotEqual, 0, Guarded::Quotient { value, divisor: word }),
            },
        };
        (self.compare(op, word, bound), operation)
    }

    fn guarded_word(&mut self, operation: Guarded) -> Id {
        let uint = self.types.uint;
        match operation {
            Guarded::Shift { value, amount } => {
                let op = self.pick(&[Op::ShiftLeftLogical, Op::ShiftRightLogical]);
                self.emit(op, uint, [value, amount])
            }
            Guarded::Quotient { value, divisor } => {
                let op = self.pick(&[Op::UDiv, Op::UMod]);
                self.emit(op, uint, [value, divisor])
            }
            Guarded::Element { array, index } => {
                let pointer = self.chain(array, &[index]);
                self.load(pointer)
            }
            Guarded::Component { vector, index } => {
                self.emit(Op::VectorExtractDynamic, uint, [vector, index])
            }
            Guarded::Product(value) => {
                let product = self.apply(Op::IMul, value, 0x7000_0001);
                self.ctx.decorate(product, Decoration::NoUnsignedWrap, &[]);
                product
            }
            Guarded::Uniform(value) => {
                let sum = self.apply(Op::IAdd, value, 2);
                self.ctx.decorate(sum, Decoration::Uniform, &[]);
                sum
            }
            Guarded::Descriptor => self.descriptor_word(None, 0),
            Guarded::Texture => self.texture_word(None, 0),
        }
    }

    fn observe_guarded(&mut self, operation: Guarded) {
        let word = self.guarded_word(operation);
        self.observe(word);
    }

    /// `condition ? inner : other`, with a branch.
    pub(super) fn value_if(
        &mut self,
        condition: Id,
        other: Id,
        inner: impl FnOnce(&mut Self) -> Id,
    ) -> Id {
        let mut entries = vec![other, self.body.block];
        self.only_if(condition, |this| {
            let value = inner(this);
            entries.extend([value, this.body.block]);
        });
        self.ctx.emit(At::Start(self.body.block), Op::Phi, self.ctx.type_of(other), entries)
    }
}
