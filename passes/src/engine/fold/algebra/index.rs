//! Finds the few rules that can match an instruction. The table is built at compile time.

use super::{FAMILIES, Rule, Term};
use crate::analysis::evaluate::{Operation, decode_float, sign_extend};
use spirv_opt_core::{Id, IrContext, Op, Type};

/// A hash of what the three arguments are, in 20 bits each, and of which are the same. An
/// instruction's outline has every bit that is set in the outline of a pattern that matches it.
#[derive(Clone, Copy)]
pub(super) struct Outline(u64);

const ARGUMENT_BITS: usize = 20;
const IS_CONSTANT: u64 = 1;

#[inline]
const fn hashed(key: u64) -> u64 {
    2 << (key % (ARGUMENT_BITS as u64 - 1))
}

#[inline]
const fn made_by(op: Op) -> u64 {
    hashed(op.0 as u64)
}

#[inline]
const fn literal(number: f64) -> u64 {
    IS_CONSTANT | hashed((number * 8.0) as i64 as u64)
}

/// The bit for two arguments that are the same value.
const fn same(first: usize, second: usize) -> u64 {
    1 << (3 * ARGUMENT_BITS + first + second)
}

impl Outline {
    #[inline]
    pub(super) fn of(ctx: &IrContext, [x, y, z]: [Id; 3]) -> Self {
        let of = |id: Id| match ctx.def_op(id) {
            op if op.is_constant() => first_lane(ctx, id).map_or(IS_CONSTANT, literal),
            op => made_by(op),
        };
        let mut bits = of(x) | of(y) << ARGUMENT_BITS | if x == y { same(0, 1) } else { 0 };
        if z != Id::NONE {
            bits |= of(z) << (2 * ARGUMENT_BITS);
            bits |= if x == z { same(0, 2) } else { 0 } | if y == z { same(1, 2) } else { 0 };
        }
        Self(bits)
    }

    const fn of_pattern(arguments: &[Term], is_swapped: bool) -> Self {
        let (mut bits, mut index) = (0, 0);
        while index < arguments.len() {
            let place = if is_swapped { 1 - index } else { index };
            bits |= wanted(&arguments[index]) << (place * ARGUMENT_BITS);
            let mut other = 0;
            while other < index {
                if let (Term::Value(a), Term::Value(b)) = (&arguments[other], &arguments[index])
                    && *a == *b
                {
                    bits |= same(other, index);
                }
                other += 1;
            }
            index += 1;
        }
        Self(bits)
    }

    #[inline]
    pub(super) fn covers(self, pattern: Self) -> bool {
        pattern.0 & !self.0 == 0
    }
}

const fn wanted(term: &Term) -> u64 {
    match term {
        Term::Constant(_) => IS_CONSTANT,
        Term::Literal(number) => literal(*number),
        Term::Undef => made_by(Op::Undef),
        Term::Once(term) => wanted(term),
        Term::Apply(operator, _) => match operator.operation {
            Operation::Core(op) => made_by(op),
            Operation::Glsl(_) => made_by(Op::ExtInst),
        },
        Term::Value(_) | Term::Bits(_) | Term::Width(_) => 0,
    }
}

fn first_lane(ctx: &IrContext, constant: Id) -> Option<f64> {
    let scalar = match ctx.def_op(constant) {
        Op::ConstantNull => return Some(0.0),
        Op::ConstantComposite | Op::ConstantCompositeReplicateEXT => {
            Id::new(*ctx.def_operands(constant).first()?)
        }
        _ => constant,
    };
    let bits = ctx.constant_bits(scalar)?;
    Some(match ctx.ty(ctx.type_of(scalar)) {
        Type::Int { width, .. } => sign_extend(bits, width) as f64,
        Type::Float { width } => decode_float(bits, width),
        _ => bits as f64,
    })
}

/// A rule, for one order of the operands of its root.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub(super) outline: Outline,
    pub(super) is_swapped: bool,
    family: u8,
    position: u16,
}

impl Candidate {
    #[inline]
    pub(super) const fn rule(self) -> &'static Rule {
        &FAMILIES[self.family as usize][self.position as usize]
    }
}

/// Core opcodes below this have a key, and the instructions of `GLSL.std.450` follow them.
const CORE_KEYS: usize = 256;
const KEYS: usize = CORE_KEYS + 96;

#[inline]
const fn key(operation: Operation) -> usize {
    match operation {
        Operation::Core(op) if (op.0 as usize) < CORE_KEYS => op.0 as usize,
        Operation::Core(_) => KEYS,
        Operation::Glsl(op) => CORE_KEYS.saturating_add(op.0 as usize),
    }
}

/// Candidates sorted by key, and where those of each key start.
struct Table<const N: usize> {
    starts: [u16; KEYS + 1],
    candidates: [Candidate; N],
}

/// Puts each candidate at the place for its key, if `table` has that, and advances the place.
const fn distribute(mut places: [u16; KEYS], table: &mut [Candidate]) -> [u16; KEYS] {
    let mut next = Candidate { outline: Outline(0), is_swapped: false, family: 0, position: 0 };
    while (next.family as usize) < FAMILIES.len() {
        let Term::Apply(operator, arguments) = next.rule().pattern else {
            panic!("a pattern starts with an operator")
        };
        next.outline = Outline::of_pattern(arguments, next.is_swapped);
        let place = &mut places[key(operator.operation)];
        if (*place as usize) < table.len() {
            table[*place as usize] = next;
        }
        *place += 1;
        next.is_swapped = operator.commutes() && !next.is_swapped;
        next.position += !next.is_swapped as u16;
        if next.position as usize == FAMILIES[next.family as usize].len() {
            (next.family, next.position) = (next.family + 1, 0);
        }
    }
    places
}

const STARTS: [u16; KEYS + 1] = {
    let counts = distribute([0; KEYS], &mut []);
    let (mut starts, mut key) = ([0; KEYS + 1], 0);
    while key < KEYS {
        starts[key + 1] = starts[key] + counts[key];
        key += 1;
    }
    starts
};

static TABLE: Table<{ STARTS[KEYS] as usize }> = {
    let blank = Candidate { outline: Outline(0), is_swapped: false, family: 0, position: 0 };
    let mut candidates = [blank; STARTS[KEYS] as usize];
    distribute(*STARTS.first_chunk().unwrap(), &mut candidates);
    Table { starts: STARTS, candidates }
};

/// The rules whose root is `operation`, in the order in which they are written.
#[inline]
pub(super) fn candidates(operation: Operation) -> &'static [Candidate] {
    match TABLE.starts.get(key(operation)..) {
        Some(&[start, end, ..]) => &TABLE.candidates[start.into()..end.into()],
        _ => &[],
    }
}
