//! The limits that a user's module can meet. docs/optimization.md lists them, with what happens past each.
//!
//! A bound on a search, which at worst loses one rewrite, stays beside that search.

// The budget of a run.

/// How many instructions a run may add or work through, besides a multiple of the module's own.
pub(crate) const BASE_BUDGET: usize = 500_000;

/// That multiple.
pub(crate) const BUDGET_FACTOR: usize = 8;

/// Looking at so many instructions costs as much as adding one, which every later step has to visit.
pub(crate) const WORK_PER_INSTRUCTION: usize = 4;

/// A long instruction counts once for each so many words.
pub(crate) const WORDS_PER_INSTRUCTION: usize = 5;

// Inlining and unrolling.

/// How deep inlining and dissolving wrappers may nest control flow: the limit of the specification.
pub(crate) const MAX_NESTING: u32 = 1023;

/// The trips of a loop that is unrolled only because it shrinks.
pub(crate) const MAX_UNHINTED_TRIPS: usize = 16;

/// How many instructions a marked loop of an unusual shape may add.
pub(crate) const MAX_UNUSUAL_LOOP_GROWTH: usize = 32;

// Simplifying.

/// How often the engines go round one function. Each round removes a level of loop nesting or a
/// layer of variables, and shaders need a handful. While loops are unrolled, the budget buys more.
pub(crate) const MAX_ROUNDS: usize = 24;

/// What an `if` may hold and still become selects: about what the branch itself costs.
pub(crate) const MAX_SPECULATED: usize = 8;

/// The same for one that is marked `Flatten`.
pub(crate) const MAX_SPECULATED_WHEN_ASKED: usize = 64;

/// The loads, stores or phi entries that one access to a variable may become at no cost to the budget.
pub(crate) const FREE_EXPANSION: usize = 16;

/// How many more phi entries the presets make in one function, besides one for each of its accesses.
pub(crate) const MAX_EXTRA_PHI_ENTRIES: usize = 16_384;

/// So many parts still fit in an instruction.
pub(crate) const MAX_COPIED_PARTS: usize = 16_383;

/// The most parts that an `OpCopyLogical` is spelled out into, for the consumers that misread it.
pub(crate) const MAX_LISTED_PARTS: u32 = 64;

/// The same, counting the parts of those parts at every level.
pub(crate) const MAX_LISTED_IN_ALL: u32 = 4096;

// The loop passes.

/// A loop that holds more levels of loops is left alone, which keeps the work linear.
pub(crate) const MAX_LOOP_LEVELS: usize = 8;

/// A loop inside more constructs is left alone, since SPIR-V allows only [`MAX_NESTING`].
pub(crate) const MAX_LOOP_DEPTH: u32 = 1000;

/// The most iterations in which peeling looks for the turn of a branch.
pub(crate) const MAX_COUNTED_TRIPS: usize = 1 << 16;

/// The trips that fusion and fission count by running a loop. A counter with a constant step takes
/// no running, and others rarely make affine indices.
pub(crate) const MAX_RUN_TRIPS: usize = 256;

/// Accesses are compared in pairs, so a loop with more is neither fused nor split.
pub(crate) const MAX_LOOP_ACCESSES: usize = 128;

/// Each round joins pairs, or reaches the next level of a nest.
pub(crate) const MAX_FUSION_ROUNDS: usize = 8;

/// Each round halves a loop.
pub(crate) const MAX_FISSION_ROUNDS: usize = 4;

/// Each round decides one branch of a loop.
pub(crate) const MAX_PEELING_ROUNDS: usize = 4;

/// Each round may double a loop.
pub(crate) const MAX_UNSWITCH_ROUNDS: usize = 4;

// Resources, legalization and linking.

/// The trips of a loop that is unrolled so that the module becomes legal.
pub(crate) const MAX_FORCED_TRIPS: usize = 1024;

/// The rounds of inlining `DontInline` functions so that the module becomes legal. Each may show
/// that the callers of what it inlined have to be inlined too.
pub(crate) const MAX_FORCED_INLINING_ROUNDS: usize = 8;

/// The most constants that a texel offset may be chosen from at run time. Each costs a sample.
pub(crate) const MAX_CHOSEN_OFFSETS: usize = 16;

/// The most inputs that an interpolant may be chosen from at run time. Each is interpolated.
pub(crate) const MAX_CHOSEN_INTERPOLANTS: usize = 16;

/// The most phis and selects that may make that choice. Each gets a twin.
pub(crate) const MAX_INTERPOLANT_FORKS: usize = 64;

/// The most resources chosen at run time that one instruction may use. Each nests a switch.
pub(crate) const MAX_CHOICES: usize = 8;

/// The most places that the chosen resources of one function may come from.
pub(crate) const MAX_ORIGINS: usize = 4096;

/// The most parts, at all levels, of an array or struct of resources that is loaded whole and then
/// chosen from.
pub(crate) const MAX_CHOSEN_PARTS: u32 = 1024;

/// The most module-scope variables that SPIR-V requires an implementation to accept.
pub(crate) const MAX_DESCRIPTOR_PARTS: usize = 65_535;

/// The most cases that SPIR-V requires an implementation to accept in one switch.
pub(crate) const MAX_CASES: u32 = 16_383;

/// The deepest nesting that is converted between layouts: the specification's limit for structs.
pub(crate) const MAX_CONVERTED_DEPTH: u32 = 255;

/// The most parts that one such conversion takes apart. So many still fit in one instruction.
pub(crate) const MAX_CONVERTED_PARTS: u32 = 65_000;

/// The most scalars in one input or output of a linked stage, counting every vertex.
pub(crate) const MAX_INTERFACE_SCALARS: usize = 1 << 14;

/// The most scalars and vectors in an input or output that is split, counting every vertex, times
/// its dimensions.
pub(crate) const MAX_SPLIT_INTERFACE_PARTS: u32 = 1 << 14;
