//! Seeded random programs that are valid, terminate, and have no undefined behavior.
//!
//! They look like the unoptimized output of front ends, with or without phis. Every loop counts,
//! every index, shift and divisor is forced into range, and every variable is written before it is
//! read. Floats only ever hold small whole numbers, so all arithmetic on them is exact and any
//! correct optimizer must reproduce each result bit for bit, but for the sign of zero. Those that
//! round are kept apart from the rest.
//!
//! A compute program runs one invocation on three storage buffers of set 0: it reads binding 0,
//! puts its results in binding 1 and works in binding 2. [`Profile::Wide`] adds the other stages,
//! and the features that limit what an optimizer may do.

mod blocks;
mod buffers;
mod cells;
mod debug;
mod descriptors;
mod expressions;
mod features;
mod floats;
mod functions;
mod guards;
mod images;
mod integers;
mod interface;
mod kernels;
mod lanes;
mod linkage;
mod loops;
mod matrices;
mod places;
mod pointers;
mod rounding;
mod specialization;
mod stages;
mod statements;
mod temptations;
mod types;

use fastrand::Rng;
use features::{Feature, Features, Stage};
use spirv_opt_core::{At, Decoration, GlslOp, Id, IrContext, Op, Section, Version, words};

/// How many words of each storage buffer a program can touch.
pub const BUFFER_WORDS: u32 = 16;

/// Which programs to draw from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// Compute and fragment shaders with every type.
    Any,
    /// Compute shaders without floats.
    IntegerCompute,
    /// Like `Any`, in only the forms that naga reads. As in a front end's output, casts give each
    /// operand the signedness of its instruction.
    Portable,
    /// Like `Any` for one program in three. The others may be of more stages or kernels, and have
    /// a few such features as subgroup operations, images, aliasing or linkage.
    Wide,
}

/// The program of `seed`, from [`Profile::Any`].
pub fn generate(seed: u64) -> IrContext {
    generate_with(seed, Profile::Any)
}

/// The stage and the features of the program of `seed`, from [`Profile::Wide`].
pub fn describe(seed: u64) -> String {
    let Style { stage, features, .. } = Style::new(&mut Rng::with_seed(seed), Profile::Wide, seed);
    format!("{stage:?} {features:?}")
}

/// The program of `seed`, from `profile`.
pub fn generate_with(seed: u64, profile: Profile) -> IrContext {
    let mut rng = Rng::with_seed(seed);
    let style = Style::new(&mut rng, profile, seed);
    let mut generator = Generator {
        ctx: IrContext::new(style.version),
        rng,
        style,
        types: types::Types::default(),
        globals: interface::Globals::default(),
        debug: debug::Debug::default(),
        callees: Vec::new(),
        body: functions::Body::default(),
        may_have_ended: false,
    };
    generator.module();
    generator.ctx
}

/// The choices that hold for a whole program.
#[derive(Clone, Copy)]
struct Style {
    version: Version,
    stage: Stage,
    features: Features,
    /// How many selections and how many loops of a kernel have a merge instruction, in percent.
    merge_hints: [u32; 2],
    has_floats: bool,
    is_portable: bool,
    /// Whether some variables are SSA values, joined by phis.
    has_phis: bool,
    /// Whether the program is only short formulas, in which folding rules meet far more often.
    is_formulas: bool,
    /// How often an operand is a constant, in percent.
    constants: u32,
    /// About how many statements a function has.
    statements: u32,
    debug: debug::Level,
}

impl Style {
    fn new(rng: &mut Rng, profile: Profile, seed: u64) -> Self {
        let is_formulas = seed % 4 == 3;
        let is_any = profile != Profile::IntegerCompute;
        let is_portable = profile == Profile::Portable;
        let plain = Self {
            version: Version::new(1, rng.u8(0..=6)),
            stage: if is_any && rng.u32(0..3) == 0 { Stage::Fragment } else { Stage::Compute },
            features: Features::default(),
            merge_hints: [100; 2],
            has_floats: is_any && rng.u32(0..3) != 0,
            is_portable,
            has_phis: rng.bool(),
            is_formulas,
            constants: rng.u32(10..50),
            statements: rng.u32(3..16),
            debug: match rng.u32(0..8) {
                0 => debug::Level::Lines,
                1 if !is_portable => debug::Level::Full,
                _ => debug::Level::None,
            },
        };
        let is_wide = profile == Profile::Wide && !is_formulas && rng.u32(0..9) != 0;
        if is_wide { plain.widened(rng) } else { plain }
    }

    fn widened(self, rng: &mut Rng) -> Self {
        let stage = match rng.u32(0..16) {
            0 => Stage::Geometry,
            1 => Stage::RayGeneration,
            2..=5 => Stage::Kernel,
            6..=8 => Stage::Fragment,
            _ => Stage::Compute,
        };
        let features = Features::draw(rng, stage);
        let least =
            features.least_minor_version().max(if stage == Stage::Fragment { 3 } else { 0 });
        let is_described = stage != Stage::Kernel || self.debug != debug::Level::Full;
        Self {
            version: self.version.max(Version::new(1, least)),
            stage,
            features,
            merge_hints: [(); 2].map(|()| 50 * rng.u32(0..4).min(2)),
            statements: rng.u32(2..10),
            debug: if is_described { self.debug } else { debug::Level::Lines },
            ..self
        }
    }
}

/// A program being made. Each file of this module adds one part of the language to it.
struct Generator {
    ctx: IrContext,
    rng: Rng,
    style: Style,
    types: types::Types,
    globals: interface::Globals,
    debug: debug::Debug,
    callees: Vec<functions::Callee>,
    body: functions::Body,
    /// Whether some invocations may have returned from the entry point or been discarded.
    may_have_ended: bool,
}

impl Generator {
    fn module(&mut self) {
        self.declare_models();
        self.declare_types();
        self.declare_globals();
        self.declare_debug_info();
        for _ in 0..self.rng.u32(0..4) {
            self.helper_function();
        }
        let count = if self.has(Feature::EntryPoints) { self.rng.u32(2..=3) } else { 1 };
        for name in ["main", "second", "third"].into_iter().take(count as usize) {
            let main = self.main_function();
            self.declare_entry_point(main, name);
        }
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(0..100) < percent
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.u32(..choices.len() as u32) as usize]
    }

    fn pick_any<T: Copy>(&mut self, choices: &[T]) -> Option<T> {
        (!choices.is_empty()).then(|| self.pick(choices))
    }

    fn since(&self, minor: u8) -> bool {
        self.style.version >= Version::new(1, minor)
    }

    /// Appends an instruction with a result to the current block.
    fn emit(&mut self, op: Op, ty: Id, operands: impl IntoIterator<Item: Into<u32>>) -> Id {
        let mut operands: Vec<u32> = operands.into_iter().map(Into::into).collect();
        let computed = self.match_signedness(op, ty, &mut operands);
        let value = self.ctx.emit(At::End(self.body.block), op, computed, operands);
        if computed == ty { value } else { self.emit(Op::Bitcast, ty, [value.get()]) }
    }

    /// Appends an instruction with no result to the current block.
    fn perform(&mut self, op: Op, operands: impl IntoIterator<Item: Into<u32>>) {
        self.ctx.insert(At::End(self.body.block), op, operands);
    }

    fn emit_global(&mut self, op: Op, ty: Id, operands: impl IntoIterator<Item: Into<u32>>) -> Id {
        self.ctx.emit(At::Section(Section::Globals), op, ty, operands)
    }

    /// Calls `op`, or in a kernel its counterpart.
    fn glsl(&mut self, op: GlslOp, ty: Id, arguments: &[Id]) -> Id {
        let head = match self.is_kernel() {
            true => words![self.ctx.import("OpenCL.std"), kernels::opencl_op(op)],
            false => words![self.ctx.import("GLSL.std.450"), op],
        };
        self.emit(Op::ExtInst, ty, head.into_iter().chain(arguments.iter().map(|it| it.get())))
    }

    fn maybe_decorate(&mut self, percent: u32, target: Id, decoration: Decoration) {
        if self.chance(percent) {
            self.ctx.decorate(target, decoration, &[]);
        }
    }
}
