//! Numbers ids by what they stand for, so that similar modules have similar bytes.
//!
//! A module-scope id gets a number from a hash of its definition. Doing that in functions too would
//! fill new code with random bytes. There the numbers count up in *runs* of a few blocks, and only
//! the start of each run is hashed, so an edit renumbers little beyond its own run.
//!
//! Nothing depends on the old numbers. The constants were chosen by measuring with zstd.

use spirv_opt_core::{Id, IdMap, Inst, IrContext, Op, Result, Section};

/// Runs start on a page boundary, which makes the low bytes of their ids predictable.
const PAGE: u32 = 256;
/// Together these keep the ids of all but huge modules within two bytes.
const GLOBAL_PAGES: u32 = 64;
const LOCAL_PAGES: u32 = 192;
/// A block starts a new run once the current one has this many ids.
const SHORTEST_RUN: usize = 8;
/// How many instructions decide where a run starts.
const RUN_SAMPLE: usize = 5;
/// How many instructions stand for a function that has no name.
const FUNCTION_SAMPLE: usize = 32;

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    let mut numbering = Numbering::default();
    for inst in Section::ALL.iter().flat_map(|section| ctx.section(*section)) {
        numbering.add_global(ctx, inst);
    }
    ctx.functions().for_each(|function| numbering.add_body(ctx, function));
    // Ids that are never defined get theirs here.
    ctx.renumber_ids(|id| Id::new(numbering.assign(id, 1)));
    Ok(())
}

#[derive(Default)]
struct Numbering {
    /// The hash of each module-scope id, and 0 for any other.
    hashes: IdMap<u32>,
    numbers: IdMap<u32>,
    /// For each number that is taken, a higher one with none free in between. Otherwise 0.
    skip_to: IdMap<u32>,
}

impl Numbering {
    fn add_global(&mut self, ctx: &IrContext, inst: Inst) {
        let Some(id) = ctx.result(inst).some() else { return };
        let op = ctx.op(inst);
        // The words of these say little about which one it is.
        let is_nominal = op.is_variable() || matches!(op, Op::Function | Op::TypeStruct);
        let shape = self.shape(ctx, inst);
        let hash = match ctx.name(id).filter(|name| is_nominal && !name.is_empty()) {
            Some(name) => hash(name.bytes().map(u32::from)),
            None => {
                let code = ctx.body(id).take(FUNCTION_SAMPLE).map(|it| ctx.op(it).into());
                let decorations = ctx.decorations(id).map(|it| self.shape(ctx, it.inst));
                hash([shape].into_iter().chain(code).chain(decorations))
            }
        };
        self.hashes[id] = hash;
        self.assign(id, hash % (GLOBAL_PAGES * PAGE));
    }

    fn add_body(&mut self, ctx: &IrContext, function: Id) {
        let mut next = run_start(self.hashes[function]);
        let mut run_length = 0;
        for inst in ctx.body(function) {
            let Some(id) = ctx.result(inst).some() else { continue };
            run_length += 1;
            if ctx.op(inst) == Op::Label && run_length >= SHORTEST_RUN {
                let sample = std::iter::successors(Some(inst), |it| following(ctx, *it));
                next = run_start(hash(sample.take(RUN_SAMPLE).map(|it| self.shape(ctx, it))));
                run_length = 0;
            }
            next = self.assign(id, next);
        }
    }

    /// A hash of `inst` in which all ids of functions' contents are alike.
    fn shape(&self, ctx: &IrContext, inst: Inst) -> u32 {
        let operands = ctx.operands(inst).iter().zip(ctx.id_mask(inst));
        let operands =
            operands.map(|(&word, &is_id)| if is_id { self.hashes[Id::new(word)] } else { word });
        hash([ctx.op(inst).into(), self.hashes[ctx.result_type(inst)]].into_iter().chain(operands))
    }

    /// Gives `id` the first free number from `wanted` on, unless it has one, and returns its number.
    fn assign(&mut self, id: Id, wanted: u32) -> u32 {
        if self.numbers[id] == 0 {
            let mut number = Id::new(wanted.max(1));
            while self.skip_to[number] != 0 {
                let higher = Id::new(self.skip_to[number]);
                // Halving the path keeps crowds of equal hashes from taking quadratic time.
                self.skip_to[number] = self.skip_to[higher].max(higher.get());
                number = Id::new(self.skip_to[number]);
            }
            self.skip_to[number] = number.get() + 1;
            self.numbers[id] = number.get();
        }
        self.numbers[id]
    }
}

/// The instruction after `inst` in the binary, within its function.
fn following(ctx: &IrContext, inst: Inst) -> Option<Inst> {
    match ctx.block_of(inst) {
        Some(block) => ctx.next(inst).or_else(|| ctx.next(ctx.def(block)?)),
        None => ctx.insts(ctx.result(inst)).next(),
    }
}

fn run_start(hash: u32) -> u32 {
    (GLOBAL_PAGES + hash % LOCAL_PAGES) * PAGE
}

/// A hash that is the same on every host and in every release, unlike those of the libraries.
fn hash(words: impl Iterator<Item = u32>) -> u32 {
    const GOLDEN_RATIO: u32 = 0x9E37_79B1;
    words.fold(1, |hash: u32, word| {
        let mixed = (hash.rotate_left(5) ^ word).wrapping_mul(GOLDEN_RATIO);
        mixed ^ (mixed >> 15)
    })
}
