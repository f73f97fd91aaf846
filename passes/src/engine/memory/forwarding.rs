//! What a walk down the dominator tree knows about memory.
//!
//! Each region has a chain of *versions*, one for each write that may have changed it. A load goes
//! back along the chain, past stores that cannot overlap it, to either a store that gives its value
//! or a version to be numbered with. Where paths with different writes meet, a new version starts.

use crate::analysis::Facts;
use crate::analysis::frontier::Frontiers;
use crate::analysis::legality::{Behavior, Overlap, Region, behavior, is_plain, overlap, region};
use crate::analysis::pointers::{path, root};
use crate::limits::FREE_EXPANSION;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv_opt_core::{Block, Cfg, Dominators, Id, Inst, IrContext, Op, View};
use std::cmp::Reverse;

/// How many stores a load looks past.
const MAX_STEPS: usize = 24;

/// How many joins the regions of a function may have besides those that their writes pay for.
const SPARE_JOINS: usize = 4096;

/// Regions are numbered. These two exist in every function: the first is written by what may write
/// anywhere, and the second, for pointers of unknown origin, by every write.
const EVERYTHING: usize = 0;
const UNKNOWN: usize = 1;

#[derive(Clone, Copy, Default)]
struct Version {
    previous: u32,
    /// The plain store that made it, if one did.
    store: Option<Inst>,
    /// Something has read the region since.
    is_read: bool,
}

/// What is known about the value of a load.
pub(crate) enum Forwarded {
    /// It is this part of a value that was stored.
    Stored(Id, SmallVec<[u32; 6]>),
    /// It equals any load of the same pointer that has the same version.
    Version(u32),
    Nothing,
}

pub(crate) struct MemoryState {
    /// The region of each root, and its number if it can be written.
    regions: FxHashMap<Id, (Region, usize)>,
    numbers: FxHashMap<Region, usize>,
    versions: Vec<Version>,
    current: Vec<u32>,
    /// The regions that get a new version where a block starts, by the block's position in the
    /// pre-order. Those of the next block to enter are last.
    joins: Vec<(usize, usize)>,
    /// What to undo on leaving each block's subtree: the block, a region and its old version.
    trail: Vec<(Block, usize, u32)>,
    block: Block,
    /// The first version made in this block, and the first made since anything may have been read.
    unread_from: u32,
}

impl MemoryState {
    pub(crate) fn new(ctx: &IrContext, facts: &Facts, cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut state = Self {
            regions: FxHashMap::default(),
            numbers: FxHashMap::default(),
            versions: vec![Version::default()],
            current: vec![0; 2],
            joins: Vec::new(),
            trail: Vec::new(),
            block: Block::ENTRY,
            unread_from: 0,
        };
        if cfg.len() > 1 {
            state.find_joins(ctx, facts, cfg, dominators);
        }
        state
    }

    fn find_joins(&mut self, ctx: &IrContext, facts: &Facts, cfg: &Cfg, dominators: &Dominators) {
        let mut writes = Vec::new();
        for block in cfg.blocks() {
            for inst in ctx.insts(cfg.label(block)) {
                if let Some(number) = self
                    .written_by(ctx, facts, inst)
                    .filter(|it| writes.last() != Some(&(*it, block)))
                {
                    writes.extend([(UNKNOWN, block), (number, block)]);
                }
            }
        }
        if writes.is_empty() {
            return;
        }
        writes.sort_unstable();
        let (mut frontiers, mut joins) = (Frontiers::new(cfg, dominators), Vec::new());
        let position = |block: Block| dominators.span(block).start;
        // Many regions may each meet in many places. Past a limit, all of memory meets there instead.
        let (mut spare, mut of_everything) = (SPARE_JOINS, Vec::new());
        for of_region in writes.chunk_by(|a, b| a.0 == b.0) {
            let (number, blocks) = (of_region[0].0, of_region.iter().map(|it| it.1));
            let share = FREE_EXPANSION * of_region.len();
            if !frontiers.iterate(blocks.clone(), |_| true, share + spare, &mut joins) {
                of_everything.extend(blocks);
            } else {
                self.joins.extend(joins.iter().map(|block| (position(*block), number)));
            }
            spare = spare.saturating_sub(joins.len().saturating_sub(share));
        }
        frontiers.iterate(of_everything.into_iter(), |_| true, usize::MAX, &mut joins);
        self.joins.extend(joins.iter().map(|block| (position(*block), EVERYTHING)));
        self.joins.sort_unstable_by_key(|join| Reverse(*join));
    }

    /// The region of `pointer`, and its number.
    pub(crate) fn region(
        &mut self,
        ctx: &IrContext,
        facts: &Facts,
        pointer: Id,
    ) -> (Region, usize) {
        let root = root(ctx, pointer);
        *self.regions.entry(root).or_insert_with(|| {
            let region = region(ctx, facts, root);
            let number = match region {
                Region::Own(_) | Region::Shared(_) | Region::Buffers => {
                    *self.numbers.entry(region).or_insert_with(|| {
                        self.current.push(0);
                        self.current.len() - 1
                    })
                }
                Region::ReadOnly | Region::ReadOnlyBuffer | Region::Volatile | Region::Unknown => {
                    UNKNOWN
                }
            };
            (region, number)
        })
    }

    #[inline(always)]
    fn written_by(&mut self, ctx: &IrContext, facts: &Facts, inst: Inst) -> Option<usize> {
        let op = ctx.op(inst);
        if op == Op::Store {
            let (_, number) = self.region(ctx, facts, ctx.pointer(inst));
            return Some(if number == UNKNOWN { EVERYTHING } else { number });
        }
        let is_control = op.is_merge() || op.is_terminator() || ctx.debug_op(inst).is_some();
        (!is_control && behavior(ctx, facts, inst).contains(Behavior::WRITES)).then_some(EVERYTHING)
    }

    /// Blocks must be entered in the dominator tree's pre-order.
    pub(crate) fn enter(&mut self, dominators: &Dominators, block: Block) {
        while let Some((_, number, old)) =
            self.trail.pop_if(|it| !dominators.dominates(it.0, block))
        {
            self.current[number] = old;
        }
        self.block = block;
        let here = dominators.span(block).start;
        while let Some((position, number)) = self.joins.pop_if(|join| join.0 <= here) {
            if position == here {
                self.advance(number, None);
            }
        }
        self.unread_from = self.versions.len() as u32;
    }

    fn advance(&mut self, number: usize, store: Option<Inst>) {
        let previous = std::mem::replace(&mut self.current[number], self.versions.len() as u32);
        self.versions.push(Version { previous, store, is_read: false });
        self.trail.push((self.block, number, previous));
    }

    /// Takes note of an instruction that is not a load. For a store, returns an earlier one that it
    /// overwrites before anything could read it.
    #[inline]
    pub(crate) fn execute(&mut self, ctx: &IrContext, facts: &Facts, inst: Inst) -> Option<Inst> {
        let View::Store { pointer, access, .. } = ctx.view(inst) else {
            if behavior(ctx, facts, inst).contains(Behavior::READS) && ctx.debug_op(inst).is_none()
            {
                self.unread_from = self.versions.len() as u32;
            }
            if self.written_by(ctx, facts, inst).is_some() {
                self.advance(EVERYTHING, None);
            }
            return None;
        };
        let (region, number) = self.region(ctx, facts, pointer);
        let is_trackable = is_plain(access)
            && region != Region::Volatile
            && !behavior(ctx, facts, inst).contains(Behavior::OBSERVED);
        let overwritten = self.overwritten_by(ctx, number, pointer).filter(|_| {
            is_trackable && matches!(region, Region::Own(_)) && ctx.pointee_of(pointer) != Id::NONE
        });
        self.advance(if number == UNKNOWN { EVERYTHING } else { UNKNOWN }, None);
        self.advance(number, is_trackable.then_some(inst));
        overwritten
    }

    fn overwritten_by(&self, ctx: &IrContext, number: usize, pointer: Id) -> Option<Inst> {
        let mut version = self.current[number];
        for _ in 0..MAX_STEPS {
            let Version { previous, store, is_read } = self.versions[version as usize];
            let store = store.filter(|_| !is_read && version >= self.unread_from)?;
            if ctx.is_alive(store) && ctx.pointer(store) == pointer {
                return Some(store);
            }
            version = previous;
        }
        None
    }

    /// What a load of `pointer` would give here.
    pub(crate) fn load(
        &mut self,
        ctx: &IrContext,
        facts: &Facts,
        pointer: Id,
        access: &[u32],
    ) -> Forwarded {
        let (region, number) = self.region(ctx, facts, pointer);
        if !matches!(region, Region::ReadOnly | Region::ReadOnlyBuffer) {
            self.versions[self.current[number] as usize].is_read = true;
            if number == UNKNOWN {
                self.unread_from = self.versions.len() as u32;
            }
        }
        match region {
            _ if !is_plain(access) => return Forwarded::Nothing,
            Region::Volatile => return Forwarded::Nothing,
            Region::ReadOnly | Region::ReadOnlyBuffer => return Forwarded::Version(0),
            _ => {}
        }
        let mut version = self.current[number];
        let mut loaded = None;
        for _ in 0..MAX_STEPS {
            let Version { previous, store: Some(store), .. } = self.versions[version as usize]
            else {
                break;
            };
            if version < self.current[EVERYTHING] || !ctx.is_alive(store) {
                break;
            }
            let [stored_to, value] = ctx.ids(store);
            let loaded = loaded.get_or_insert_with(|| path(ctx, pointer));
            match overlap(ctx, facts, &path(ctx, stored_to), loaded) {
                Overlap::None => version = previous,
                // A store past the end of a buffer may be dropped, and a load there may give zero.
                Overlap::Within(part) if region != Region::Buffers => {
                    return Forwarded::Stored(value, part);
                }
                _ => break,
            }
        }
        Forwarded::Version(version.max(self.current[EVERYTHING]))
    }
}
