//! Chooses the inputs of each trial: some afresh, some by changing inputs that found something new.

use super::Settings;
use super::coverage::Coverage;
use crate::entry::Entry;
use crate::float_controls::FloatControls;
use crate::inputs::Integers::{AnyBits, Between, Boundaries, FloatBits, Mixed, Powers};
use crate::inputs::{Floats, Inputs, Integers, Style, Tweak};
use crate::lower::Specialization;
use crate::overlap::Overlap;
use crate::scalar::{mix, pick};
use spirv_opt_core::{BuiltIn, Decoration, ExecutionMode, Id, IdSet, IrContext, Op, Section, Type};
use std::collections::BTreeMap;
use std::rc::Rc;

/// Sizes, strides and counts. Real kernels do work only when these are small and mostly not zero.
const PARAMETERS: &[Integers] = &[
    Between(1, 4),
    Powers(5, 5),
    Between(0, 2),
    Powers(8, 8),
    Between(1, 1),
    Powers(0, 3),
    Boundaries,
    Between(2, 2),
    Powers(5, 8),
    Between(0, 1),
    Between(1, 9),
    Between(4, 4),
    Between(0, 40),
    FloatBits,
    Powers(7, 7),
    Mixed,
    Between(1, 100),
];
const TWEAKS: &[Integers] = &[
    Between(0, 0),
    Between(0, 0),
    Between(1, 1),
    Between(1, 1),
    Between(0, 7),
    Between(0, 40),
    Powers(0, 8),
    Powers(5, 9),
    FloatBits,
    Mixed,
];
const DATA: &[Integers] = &[
    AnyBits,
    Between(0, 3),
    Boundaries,
    Between(0, 15),
    Mixed,
    FloatBits,
    Between(0, 1),
    Between(0, 255),
    Between(1, 2),
];
const FLOATS: &[Floats] = &[
    Floats::Between(0.05, 1.0),
    Floats::Between(-1.0, 1.0),
    Floats::Switches,
    Floats::Wide,
    Floats::Between(0.5, 8.0),
    Floats::Between(0.4, 0.6),
    Floats::Between(-0.05, 0.1),
];

/// The most specializations to try, since each means lowering both modules again.
const MAX_SPECIALIZATIONS: usize = 64;
/// How many trials come before the first that is a variation.
const FRESH_AT_FIRST: usize = 4;

/// The inputs of one trial.
#[derive(Clone, Debug)]
pub(super) struct Candidate {
    /// An index into [`Search::specializations`].
    pub specialization: usize,
    pub inputs: Inputs,
}

#[derive(Clone, Copy, Debug)]
struct SpecConstant {
    /// Constants that share a `SpecId` may differ in their defaults. This is the greatest.
    default: u64,
    kind: SpecKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum SpecKind {
    Bool,
    Integer,
    Float {
        width: u32,
    },
    /// A dimension of the workgroup.
    Size {
        axis: usize,
    },
}

pub(super) struct Search {
    state: u64,
    trial: usize,
    /// How many candidates were made afresh.
    turn: u64,
    spec_constants: BTreeMap<u32, SpecConstant>,
    /// The memory that resources may share.
    overlap: Option<Rc<Overlap>>,
    /// The floats that only some modules promise to handle.
    edges: Option<Floats>,
    pub specializations: Vec<Specialization>,
    /// The candidates that made progress, oldest first.
    fruitful: Vec<Parent>,
}

struct Parent {
    candidate: Candidate,
    /// What its trial cost.
    work: u64,
    children: u64,
}

impl Search {
    pub fn new(ctx: &IrContext, entry: &Entry, settings: &Settings) -> Self {
        let spec_constants =
            if settings.vary_spec_constants { spec_constants(ctx) } else { BTreeMap::new() };
        let floats = FloatControls::of(ctx, entry.function, settings.strict_float);
        let edges = Floats::Edges { has_non_finite: floats.covers_non_finite() };
        Self {
            overlap: Overlap::of(ctx, entry).map(Rc::new),
            edges: floats.covers_edges().then_some(edges),
            state: settings.seed,
            trial: 0,
            turn: 0,
            spec_constants,
            specializations: vec![Specialization::new()],
            fruitful: Vec::new(),
        }
    }

    pub fn reward(&mut self, candidate: Candidate, work: u64) {
        self.fruitful.push(Parent { candidate, work, children: 0 });
    }

    /// The number that the next candidate to be rewarded gets.
    pub fn next_reward(&self) -> u32 {
        self.fruitful.len() as u32
    }

    pub fn next(&mut self, coverage: &Coverage) -> Candidate {
        self.trial += 1;
        if self.fruitful.is_empty() || self.trial <= FRESH_AT_FIRST || self.one_in(4) {
            return self.fresh();
        }
        // Code that ran once may have had no effect, so what is rare is tried most, if it is cheap.
        let rarities = coverage.rarities(self.fruitful.len());
        let cost = |(parent, hits): &(&mut Parent, u32)| {
            (2 * u64::from(*hits) + parent.children) * parent.work.isqrt()
        };
        let Some((parent, _)) =
            self.fruitful.iter_mut().rev().zip(rarities.into_iter().rev()).min_by_key(cost)
        else {
            return self.fresh();
        };
        parent.children += 1;
        let parent = parent.candidate.clone();
        (0..=self.below(2)).fold(parent, |candidate, _| self.vary(candidate))
    }

    fn random(&mut self) -> u64 {
        self.state = mix(self.state, 1);
        self.state
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.random() % limit as u64) as usize
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        pick(self.random(), choices)
    }

    fn style(&mut self, integers: &[Integers]) -> Style {
        Style {
            seed: self.random(),
            integers: self.pick(integers),
            floats: if self.one_in(10) { Floats::Between(0.0, 100.0) } else { self.pick(FLOATS) },
        }
    }

    /// Mostly the first along each axis, since others are often past the end of the data.
    fn workgroup(&mut self) -> [u32; 3] {
        [(); 3].map(|()| self.pick(&[0, 0, 0, 0, 1, 1, 2, 3, 7, 33]))
    }

    fn tweak(&mut self) -> Tweak {
        Tweak { style: self.style(TWEAKS), one_in: self.pick(&[2, 4, 8, 16]) }
    }

    /// The lists have coprime lengths, so going round all of them at once meets every combination.
    fn fresh(&mut self) -> Candidate {
        let turn = self.turn;
        self.turn += 1;
        let mut style = |integers| Style {
            seed: self.random(),
            integers: pick(turn, integers),
            floats: pick(turn, FLOATS),
        };
        let (parameters, mut data) = (style(PARAMETERS), style(DATA));
        data.floats = self.edges.filter(|_| turn % 5 == 3).unwrap_or(data.floats);
        let tweaks = if turn >= PARAMETERS.len() as u64 { vec![self.tweak()] } else { Vec::new() };
        let inputs = Inputs {
            parameters,
            tweaks,
            data,
            buffer_tweaks: Vec::new(),
            data_tweaks: Vec::new(),
            workgroup: if self.trial > FRESH_AT_FIRST { self.workgroup() } else { [0; 3] },
            kernel_size: self.pick(&[1, 4, 32, 64]),
            buffer_size: 1 << 16,
            is_crowded: turn % 4 == 1,
            overlap: self.overlap.clone().filter(|_| turn % 4 == 2),
            given: None,
        };
        Candidate {
            specialization: if turn == 0 { 0 } else { self.fresh_specialization() },
            inputs,
        }
    }

    fn vary(&mut self, mut candidate: Candidate) -> Candidate {
        let inputs = &mut candidate.inputs;
        if self.one_in(2) {
            inputs.data.seed = self.random();
            inputs.data_tweaks.clear();
            let edges = self.edges.filter(|_| self.one_in(2));
            inputs.data.floats = edges.unwrap_or(inputs.data.floats);
        } else {
            let style = if self.one_in(2) {
                self.style(DATA)
            } else {
                Style { seed: self.random(), ..inputs.data }
            };
            inputs.data_tweaks.push(Tweak { style, one_in: self.pick(&[3, 6, 12]) });
        }
        inputs.is_crowded = self.one_in(if inputs.is_crowded { 2 } else { 6 });
        inputs.overlap = self.overlap.clone().filter(|_| self.one_in(5));
        match self.below(13) {
            12 => inputs.buffer_tweaks.push(Tweak { style: self.style(DATA), one_in: 3 }),
            0 => inputs.data = self.style(DATA),
            1 => inputs.parameters.seed = self.random(),
            2 => inputs.parameters = self.style(PARAMETERS),
            3 | 7 | 8 => {
                inputs.workgroup = self.workgroup();
                inputs.buffer_size = self.pick(&[64, 1 << 10, 1 << 16]);
            }
            4..=6 if !self.spec_constants.is_empty() => {
                candidate.specialization = self.vary_specialization(candidate.specialization);
            }
            4 | 5 => (inputs.data, inputs.parameters.seed) = (self.style(DATA), self.random()),
            _ => inputs.tweaks.push(self.tweak()),
        }
        candidate
    }

    /// The defaults with a useful workgroup size, often with all sizes cut down alike, since tile
    /// sizes have to fit each other.
    fn fresh_specialization(&mut self) -> usize {
        let cap = pick(self.turn, &[32, u64::MAX, 32, 32, u64::MAX, 16, 32, 32]);
        let mut values = Specialization::new();
        for (id, constant) in self.spec_constants.clone() {
            let value = match constant.kind {
                // A default of 1 is a placeholder for the host to fill in.
                SpecKind::Size { axis: 0 } if constant.default == 1 => {
                    self.pick(&[32, 128]).min(cap)
                }
                SpecKind::Size { axis: 0 } if cap == u64::MAX => {
                    (constant.default << self.below(2)).min(128.max(constant.default))
                }
                SpecKind::Size { .. } | SpecKind::Integer => constant.default.min(cap),
                _ => constant.default,
            };
            values.insert(id, value);
        }
        let plain = self.intern(values);
        // The first trials of a kernel go to finding sizes that work at all.
        let has_size =
            self.spec_constants.values().any(|it| matches!(it.kind, SpecKind::Size { .. }));
        if self.turn.is_multiple_of(2) && (self.trial > FRESH_AT_FIRST || !has_size) {
            self.vary_specialization(plain)
        } else {
            plain
        }
    }

    fn vary_specialization(&mut self, parent: usize) -> usize {
        let mut values = self.specializations[parent].clone();
        let odds = self.spec_constants.len().div_ceil(2).max(2);
        for (id, constant) in self.spec_constants.clone() {
            if self.one_in(odds) {
                values.insert(id, self.spec_value(constant));
            }
        }
        self.intern(values)
    }

    fn intern(&mut self, values: Specialization) -> usize {
        match self.specializations.iter().position(|known| *known == values) {
            Some(index) => index,
            None if self.specializations.len() == MAX_SPECIALIZATIONS => {
                self.below(MAX_SPECIALIZATIONS)
            }
            None => {
                self.specializations.push(values);
                self.specializations.len() - 1
            }
        }
    }

    fn spec_value(&mut self, SpecConstant { default, kind }: SpecConstant) -> u64 {
        match kind {
            SpecKind::Bool => self.random() & 1,
            SpecKind::Size { axis: 0 } => self.pick(&[2, 4, 8, 32, 32, 64, 128]),
            SpecKind::Size { .. } => self.pick(&[1, 1, 2, 4]),
            SpecKind::Integer if default < 4 => self.pick(&[0, 1, 1, 2, 2, 3, 4, 8, 16]),
            SpecKind::Integer => self.pick(&[
                0,
                1,
                2,
                4,
                default / 4,
                default / 2,
                default / 2,
                default.wrapping_mul(2),
                default.wrapping_add(1),
            ]),
            SpecKind::Float { width } => {
                use crate::scalar::Scalar::{Double, Half, Single};
                let scalar =
                    [Half, Single].into_iter().find(|it| it.width() == width).unwrap_or(Double);
                self.style(DATA).value(0, scalar)
            }
        }
    }
}

fn spec_constants(ctx: &IrContext) -> BTreeMap<u32, SpecConstant> {
    let mut axes: [IdSet; 3] = Default::default();
    let mut note_size =
        |ids: &[u32]| axes.iter_mut().zip(ids).for_each(|(axis, id)| _ = axis.insert(Id::new(*id)));
    for inst in ctx.section(Section::ExecutionModes) {
        if let [_, mode, ids @ ..] = ctx.operands(inst)
            && *mode == ExecutionMode::LocalSizeId.0
        {
            note_size(ids);
        }
    }
    let declared = || ctx.section(Section::Globals).filter(|inst| ctx.op(*inst).is_spec_constant());
    for inst in declared().filter(|inst| {
        ctx.decoration_value(ctx.result(*inst), Decoration::BuiltIn)
            == Some(BuiltIn::WorkgroupSize.0)
    }) {
        note_size(ctx.operands(inst));
    }

    let mut found = BTreeMap::new();
    for inst in declared() {
        let id = ctx.result(inst);
        let Some(spec_id) = ctx.decoration_value(id, Decoration::SpecId) else { continue };
        let literal =
            ctx.operands(inst).iter().take(2).rfold(0, |high, low| high << 32 | u64::from(*low));
        let (kind, default) = match ctx.ty(ctx.result_type(inst)) {
            Type::Bool => (SpecKind::Bool, (ctx.op(inst) == Op::SpecConstantTrue).into()),
            Type::Float { width } => (SpecKind::Float { width }, literal),
            _ => (
                axes.iter()
                    .position(|axis| axis.contains(id))
                    .map_or(SpecKind::Integer, |axis| SpecKind::Size { axis }),
                literal,
            ),
        };
        let known = found.entry(spec_id).or_insert(SpecConstant { default, kind });
        *known = SpecConstant { default: known.default.max(default), kind: known.kind.max(kind) };
    }
    found
}
